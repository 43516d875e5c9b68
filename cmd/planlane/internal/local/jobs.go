package local

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/internal/agent/activity"
	"planlane/internal/folder"
	"planlane/internal/job"
	"planlane/internal/job/workspace"
)

// orderRun does an order's jobs, as a run of the work workflow would.
type orderRun struct {
	cancel context.CancelFunc
	// endedAt and err may be read once done is closed. err is the host's own, never that of a job's work.
	done    chan struct{}
	endedAt time.Time
	err     error
}

// end returns a zero time while the run is at work, and for a nil run, which has yet to start.
func (r *orderRun) end() (time.Time, error) {
	if r == nil {
		return time.Time{}, nil
	}
	select {
	case <-r.done:
		return r.endedAt, r.err
	default:
		return time.Time{}, nil
	}
}

// atWork yields the orders that wait for their jobs, each with the id of its run: its place in the record.
func atWork(record *ledger.Record) iter.Seq2[int64, *ledger.Order] {
	return func(yield func(int64, *ledger.Order) bool) {
		for i := range record.Orders {
			order := &record.Orders[i]
			if order.Open() && order.NeedsRun() && order.Landing == "" && !yield(int64(i+1), order) {
				return
			}
		}
	}
}

// tendRuns ends the runs whose orders are over and, if it may, starts those that are missing.
func (h *Host) tendRuns(ctx context.Context, mayStart bool) {
	for id := range h.runs {
		if !h.record.Order(id).Open() {
			h.stopRun(id)
		}
	}
	record := h.record
	for id, order := range atWork(record) {
		if h.runs[order.ID] != nil || !mayStart {
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		r := &orderRun{cancel: cancel, done: make(chan struct{})}
		h.runs[order.ID] = r
		spec := h.jobSpec(record, order, id)
		go func() {
			r.err = h.doOrder(ctx, spec)
			r.endedAt = now()
			close(r.done)
			select {
			case h.runEnded <- struct{}{}:
			default:
			}
		}()
	}
}

func (h *Host) stopRun(order string) {
	h.runs[order].cancel()
	<-h.runs[order].done
	delete(h.runs, order)
}

func (h *Host) stopRuns() {
	for _, r := range h.runs {
		r.cancel()
	}
	for order := range h.runs {
		h.stopRun(order)
	}
}

// jobSpec returns what all of an order's jobs share.
func (h *Host) jobSpec(record *ledger.Record, order *ledger.Order, runID int64) job.Spec {
	return job.Spec{
		Order: order, Record: record, Config: h.config, Local: true, WorkTree: h.repository.Root,
		Getenv: os.Getenv, ResultsIn: h.files.runFolder(runID),
		Remote: job.Remote{
			Origin:      workspace.Origin{Store: h.store},
			DefaultHead: cmp.Or(h.repository.DefaultBranch(), h.start.Base),
			Results: func(_ context.Context, runID int64, names []string) (run.Results, error) {
				return h.files.results(runID, names)
			},
			Retry: func(_ context.Context, try func() error) error { return try() },
		},
	}
}

// doOrder does the review job, or else the lane jobs side by side and then the verify job.
func (h *Host) doOrder(ctx context.Context, spec job.Spec) error {
	if spec.Order.IsReview() {
		spec.Kind = job.Review
		return h.doJob(ctx, spec, ledger.ReviewArtifact)
	}
	var lanes errgroup.Group
	for _, index := range spec.Order.Matrix() {
		lane := spec
		lane.Kind = job.Lane
		lane.Index = index
		lanes.Go(func() error { return h.doJob(ctx, lane, ledger.LaneArtifact(index)) })
	}
	if err := lanes.Wait(); err != nil {
		return err
	}
	spec.Kind = job.Verify
	return h.doJob(ctx, spec, ledger.VerifyArtifact)
}

// doJob does a job, unless an earlier process did all of it.
func (h *Host) doJob(ctx context.Context, spec job.Spec, artifact string) (err error) {
	dir := filepath.Join(spec.ResultsIn, artifact)
	spec.ResultOut = filepath.Join(dir, ledger.ResultFile)
	endMark := filepath.Join(dir, "ended")
	if _, err := os.Stat(endMark); err != nil {
		// A job that was interrupted has a result too, but no mark.
		if err := cmp.Or(h.runJob(ctx, spec), ctx.Err()); err != nil {
			return err
		}
		if err := folder.Replace(endMark, nil); err != nil {
			return err
		}
	}
	result, err := job.ReadResult(spec.ResultOut)
	h.board.jobEnded(spec, result)
	return err
}

func (h *Host) runJob(ctx context.Context, spec job.Spec) error {
	select {
	case h.jobSlots <- struct{}{}:
		defer func() { <-h.jobSlots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	h.board.jobBegan(spec)
	dir := filepath.Dir(spec.ResultOut)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(dir, "log.txt"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	var release func()
	if spec.Dir, release, err = h.store.CheckOut(ctx, spec.Order.Commit); err != nil {
		return err
	}
	defer release()
	spec.Log = log
	spec.Watch = func(e activity.Event) { h.board.hear(spec, e) }

	failed := job.Run(ctx, spec)
	if _, err := os.Stat(spec.ResultOut); err != nil {
		return errors.Join(failed, err)
	}
	// The engine judges the result, whether or not the work passed.
	return nil
}
