package job

import (
	"context"
	"slices"

	"planlane/engine/ledger"
	"planlane/engine/run"
)

// keepDraft hands back the edits of an assignment that was cut short, for its retry to start from. It returns the failure.
func (t *attempt) keepDraft(ctx context.Context, f *failure) error {
	if isCancelled(ctx) {
		return f
	}
	ctx = context.WithoutCancel(ctx)
	found, err := t.collect(ctx, nil)
	if err != nil || len(found.own) == 0 || !t.hasRoom(t.result.Changes, found.own) {
		return f
	}
	base, err := t.baseOf(ctx, found.own)
	if err != nil {
		return f
	}
	t.result.Draft = &ledger.Draft{Changes: found.own, Base: base}
	f.cause = ledger.Unfinished
	f.problem += "; a retry starts from its edits"
	return f
}

// baseOf identifies the changes' paths as they are before the assignment's work.
func (t *attempt) baseOf(ctx context.Context, changes []ledger.Change) (string, error) {
	versions, err := t.workspace.Versions(ctx, t.soFar(), pathsOf(changes))
	return ledger.Fingerprint(versions), err
}

// fetchDraft looks for what the last try at one of the assignments left unfinished. Without it, the work starts afresh.
func (e *editJob) fetchDraft(ctx context.Context) {
	for _, record := range e.result.Lanes {
		order := e.lastOrderOf(record.ID)
		if order == nil || order.Digest != e.Order.Digest || order.Lane(record.ID).Cause != ledger.Unfinished {
			continue
		}
		index := slices.IndexFunc(order.Jobs(), func(lanes []string) bool {
			return record.ID == ledger.FixLane || slices.Contains(lanes, record.ID)
		})
		results, err := e.fetchReused(ctx, []ledger.Reused{{Job: e.Index, Order: order.ID, RunID: order.RunID, Index: index}})
		if err == nil && results[0].files.Draft != nil {
			e.draft = results[0].files.Draft
			e.draftOf = record.ID
			return
		}
		e.log.printf("The edits that the last try at %s left cannot be fetched, so it starts afresh.", record.ID)
	}
}

// lastOrderOf returns the latest order in which a model worked on this lane, or on these faults, or nil.
func (j *job) lastOrderOf(id string) *ledger.Order {
	for _, order := range j.earlierOrders(j.Order.Kind()) {
		if reachedModel(order.Lane(id)) && subjectOf(order) == subjectOf(j.Order) {
			return order
		}
	}
	return nil
}

func subjectOf(order *ledger.Order) string {
	if order.Fix().Requested {
		return "requested"
	}
	if order.Round() == nil {
		return ""
	}
	return order.Round().Subject
}

// resume puts the assignment's draft in the checkout, unless one of its files has changed since.
func (t *attempt) resume(ctx context.Context) bool {
	if t.draftOf != t.record.ID {
		return false
	}
	base, err := t.baseOf(ctx, t.draft.Changes)
	if err == nil && base != t.draft.Base {
		t.log.printf("The files that the last try edited have changed since, so the work starts afresh.")
		return false
	}
	if err == nil {
		_, err = run.Unlisted(t.report, t.scope, t.draft.Changes)
	}
	if err == nil {
		_, err = t.workspace.CheckOut(ctx, t.draft.Changes)
	}
	if err != nil {
		t.log.printf("The edits of the last try cannot be used: %v", err)
	}
	return err == nil
}
