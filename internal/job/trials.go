package job

import (
	"context"
	"fmt"
	"time"

	"planlane/engine/ledger"
	"planlane/internal/job/workspace"
)

// trials runs commands on other files than those that land. Each set of files gets a clean checkout and
// the set-up, so that nothing built from a lane's work is left to stand in for it.
type trials struct {
	*job
	clean *workspace.Snapshot
	// limit is the time that one trial may take.
	limit time.Duration

	// current is the fingerprint of the changes in the checkout, and passed holds the commands that have passed on them.
	current string
	passed  map[string]bool

	checkouts int
	took      time.Duration
}

// newTrials takes the time that the real commands needed. A test may well hang without the work that it waits for.
func newTrials(j *job, clean *workspace.Snapshot, needed time.Duration) *trials {
	return &trials{job: j, clean: clean, limit: time.Minute + 3*needed}
}

// run returns the failure of the first command that fails with these changes, or nil.
// Its error says that the commands could not be tried, or did not end.
func (t *trials) run(ctx context.Context, changes []ledger.Change, commands []string) (failed *failure, err error) {
	began := time.Now()
	defer func() { t.took += time.Since(began) }()
	ctx, cancel := context.WithTimeoutCause(ctx, t.limit, fmt.Errorf("it did not end within %s", t.limit.Round(time.Second)))
	defer cancel()

	err = t.timed(ctx, "the run", func(ctx context.Context) error {
		if err := t.checkOut(ctx, changes); err != nil {
			return err
		}
		for _, command := range commands {
			if t.passed[command] {
				continue
			}
			err := t.runner.shell(ctx, "verify", command)
			if err == nil {
				t.passed[command] = true
				continue
			}
			if f := explain(ctx, err); !f.stopped && f.cause == "" {
				failed = f
				return nil
			}
			return err
		}
		return nil
	})
	return failed, err
}

func (t *trials) checkOut(ctx context.Context, changes []ledger.Change) error {
	fingerprint := ledger.Fingerprint(changes)
	if fingerprint == t.current {
		return nil
	}
	t.checkouts++
	t.current = ""
	t.passed = map[string]bool{}
	if err := t.clean.Reset(ctx, changes); err != nil {
		return err
	}
	if err := t.showCommitted(ctx, changes); err != nil {
		return err
	}
	if err := t.setUp(ctx); err != nil {
		return err
	}
	t.current = fingerprint
	return nil
}
