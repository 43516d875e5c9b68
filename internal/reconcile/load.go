package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/internal/gh"

	"golang.org/x/sync/errgroup"
)

const concurrentLoads = 12

// view loads a pull request and decides on it. With an error, the view has no decision, or is nil.
func (r *Reconciler) view(ctx context.Context, trigger Trigger, refused refusals) (*view, error) {
	pull, err := r.GitHub.Pull(ctx, trigger.Pull)
	if err != nil {
		return nil, err
	}
	v := &view{pull: pull, snapshot: newSnapshot(pull, trigger.Clicks), content: &content{}, clicks: trigger.Clicks}
	s := v.snapshot
	s.Refusals = refused
	posted := v.postedSequence()
	if s.ConfigError == nil && (s.Record != nil || !pull.Closed && mayHoldPlan(pull, s.Config)) {
		if err := r.loadRest(ctx, v, trigger); err != nil {
			return v, err
		}
	}
	if posted > 0 || len(s.Plans) > 0 {
		s.LedgerDamage = damage(pull.Repository.Ledger, posted)
	}
	// The pull request that mends a broken config must be able to merge.
	if s.Record == nil && posted == 0 && onlyConfig(pull.Files) {
		s.ConfigError = nil
	}
	v.Decision = engine.Decide(s)
	return v, nil
}

func newSnapshot(pull *gh.Pull, clicks []command.Event) *engine.Snapshot {
	repo := pull.Repository
	s := &engine.Snapshot{
		Facts: gate.Facts{Pull: pull.Pull, Record: repo.Ledger.Record, DismissedReviews: pull.DismissedReviews},
		Now:   repo.Now, Events: slices.Concat(clicks, pull.Events),
	}
	slices.SortStableFunc(s.Events, func(a, b command.Event) int { return a.At.Compare(b.At) })
	var err error
	if s.Config, err = config.Load(repo.Config, repo.ThunderkitConfig); err != nil {
		s.Config, s.ConfigError = config.Default(), &config.Error{Path: config.Path, Line: 1, Message: err.Error()}
		errors.As(err, &s.ConfigError)
	}
	if s.Record != nil {
		s.ShownAt = shownAt(pull, s.Record)
	}
	return s
}

// shownAt is when the plan check or the comment first showed the record's current revision, or zero if neither does.
func shownAt(pull *gh.Pull, record *ledger.Record) time.Time {
	var times []time.Time
	for _, check := range pull.Checks {
		if check.Name == checks.PlanCheck && checks.RevisionOf(check.ExternalID) == record.Key() {
			times = append(times, check.StartedAt)
		}
	}
	for _, comment := range pull.Own {
		if sequence, _ := checks.CommentSequence(comment.Body); sequence == record.Sequence && !comment.Tampered {
			times = append(times, comment.WrittenAt)
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// loadRest reads, side by side, all that only a pull request with a plan needs.
func (r *Reconciler) loadRest(ctx context.Context, v *view, trigger Trigger) error {
	s, pull := v.snapshot, v.pull
	var group errgroup.Group
	if !pull.Closed {
		group.Go(func() (err error) {
			if v.content, err = r.content(ctx, pull, s.Config); err == nil {
				s.Head, s.Tree, s.Plans = v.content.head, v.content.tree, v.content.plans
			}
			return err
		})
	}
	if s.Record == nil {
		// Most pull requests that might hold a plan do not, and need no more.
		if err := group.Wait(); err != nil || len(s.Plans) == 0 {
			return err
		}
	}
	group.Go(func() (err error) {
		s.People, err = r.people(ctx, engine.People(s), s.Config.Approve.Teams)
		return err
	})
	group.Go(func() error { return r.loadRuns(ctx, v, trigger.Settling) })
	if !pull.Closed && !trigger.verdictOnly {
		group.Go(func() (err error) {
			v.elsewhere, err = r.claims(ctx, pull)
			return err
		})
	}
	if !pull.Closed && !pull.Fork && len(s.Config.Classes.Executors) > 0 {
		group.Go(func() (err error) {
			s.Pull.Protected, err = r.GitHub.Protected(ctx, pull.Branch)
			return err
		})
	}
	return group.Wait()
}

func (r *Reconciler) people(ctx context.Context, logins, teams []string) (map[string]gate.Person, error) {
	var mu sync.Mutex
	people := map[string]gate.Person{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentLoads)
	for _, login := range slices.Compact(slices.Sorted(slices.Values(logins))) {
		if login == "" {
			continue
		}
		group.Go(func() error {
			person, err := r.GitHub.Person(ctx, login, teams)
			mu.Lock()
			defer mu.Unlock()
			people[login] = person
			return err
		})
	}
	return people, group.Wait()
}

func (r *Reconciler) claims(ctx context.Context, pull *gh.Pull) (map[int][]string, error) {
	claims, err := r.GitHub.Claims(ctx, pull.Repository.Ledger)
	paths := map[int][]string{}
	for number, text := range claims {
		if number != pull.Number && strings.TrimSpace(text) != "" {
			paths[number] = strings.Split(strings.TrimSpace(text), "\n")
		}
	}
	return paths, err
}

// postedSequence is how many writes the record had when Planlane last wrote its comment.
func (v *view) postedSequence() int {
	posted := 0
	for _, comment := range v.pull.Own {
		if sequence, ok := checks.CommentSequence(comment.Body); ok && !comment.Tampered {
			posted = max(posted, sequence)
		}
	}
	return posted
}

// damage says why the ledger cannot be trusted, or "". The comment is written
// after the record, so a comment that is ahead means that writes were lost.
func damage(state gh.Ledger, posted int) string {
	if stored := state.RecordSequence(); state.Damage == "" && stored < posted {
		return fmt.Sprintf("it holds %d of this pull request's %d writes, so it was deleted or rewound", stored, posted)
	}
	return state.Damage
}

func onlyConfig(files []string) bool {
	return len(files) > 0 && !slices.ContainsFunc(files, func(name string) bool { return !isConfig(name) })
}
