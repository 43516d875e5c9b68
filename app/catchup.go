package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"planlane/app/queue"
	"planlane/internal/reconcile"

	"github.com/google/go-github/v66/github"
)

const (
	// GitHub never tries a delivery twice, but keeps a log of them for three days.
	catchUpInterval = 5 * time.Minute
	// catchUpOverlap allows for a delivery that shows in the log late. To take one twice does no harm.
	catchUpOverlap = 2 * time.Minute
	// maxDeliveryPages keeps catching up within a quarter of the App's own hourly requests.
	maxDeliveryPages = 100
)

// catchUp queues a fetch of each delivery that failed since it last ran. That time, on GitHub's clock, is its note to itself.
func (a *App) catchUp(ctx context.Context, try *attempt) (queue.Result, error) {
	var last, now time.Time
	if len(try.notes) > 0 {
		if err := json.Unmarshal(try.notes[len(try.notes)-1], &last); err != nil {
			return queue.Result{}, err
		}
	}
	// A new queue starts with a sweep, and has missed nothing else.
	tooOld := func(d *github.HookDelivery) bool {
		return last.IsZero() || d.GetDeliveredAt().Before(last.Add(-catchUpOverlap))
	}
	// The log is newest first, and a redelivery has the id of the first attempt.
	seen := map[string]bool{}
	page := &github.ListCursorOptions{PerPage: 100}
	for pages := 1; ; pages++ {
		deliveries, response, err := a.github.rest.Apps.ListHookDeliveries(ctx, page)
		if err == nil && pages == 1 {
			now, err = http.ParseTime(response.Header.Get("Date"))
		}
		if err != nil {
			return queue.Result{}, fmt.Errorf("listing the App's deliveries: %w", err)
		}
		page.Cursor = response.Cursor
		var missed []queue.Wake
		for _, d := range deliveries {
			if tooOld(d) {
				page.Cursor = ""
				break
			}
			if !seen[d.GetGUID()] && d.GetStatusCode()/100 != 2 && reconcile.MayConcern(d.GetEvent(), d.GetAction()) {
				missed = append(missed, task{Missed: d.GetID()}.background())
			}
			seen[d.GetGUID()] = true
		}
		if err := a.queue.Wake(ctx, missed...); err != nil {
			return queue.Result{}, err
		}
		if page.Cursor == "" {
			break
		} else if pages == maxDeliveryPages {
			try.log.WarnContext(ctx, "there are more deliveries than one look reads; sweeps make good the older ones", "read", len(seen))
			break
		}
	}
	return queue.Result{Again: catchUpInterval, Note: encode(now)}, nil
}

// fetchMissed takes a delivery from GitHub's log. Unlike asking for it again, that works while the webhook's URL or secret is still wrong.
func (a *App) fetchMissed(ctx context.Context, id int64) error {
	logged, response, err := a.github.rest.Apps.GetHookDelivery(ctx, id)
	switch {
	case response != nil && response.StatusCode == http.StatusNotFound:
		// It has expired.
		return nil
	case err != nil:
		return fmt.Errorf("fetching delivery %d: %w", id, err)
	case logged.Request == nil || logged.Request.RawPayload == nil:
		return nil
	}
	_, err = a.accept(ctx, delivery{id: logged.GetGUID(), name: logged.GetEvent(), at: logged.GetDeliveredAt().Time, payload: *logged.Request.RawPayload})
	if errors.Is(err, errNotAnEvent) {
		return nil
	}
	return err
}
