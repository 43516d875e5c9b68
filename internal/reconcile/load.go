package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/state"
	"planlane/internal/gh"
)

// view loads a pull request and decides on it. With an error, the view has no decision, or is nil.
func (r *Reconciler) view(ctx context.Context, trigger Trigger) (*view, error) {
	l := r.newLoader(ctx)
	defer l.stop()
	pull, err := r.readPull(ctx, trigger, l.prefetch(trigger))
	if err != nil {
		return nil, err
	}
	if err := r.GitHub.LoadStack(ctx, pull); err != nil {
		return nil, err
	}
	l.adoptRights(trigger.last.loader, pull)
	issue, onIssue, err := l.fromIssue(pull)
	// Like a click, a command on the issue is not in the pull request's timeline.
	clicks := slices.Concat(trigger.Clicks, onIssue)
	v := &view{pull: pull, loader: l, snapshot: newSnapshot(pull, clicks), content: &content{}, clicks: clicks}
	if err != nil {
		return v, err
	}
	s := v.snapshot
	s.Issue = issue
	s.ReviewsAhead = r.ActionOnly
	s.Refusals = trigger.last.refusals
	posted := v.postedSequence()
	if s.ConfigError == nil && s.Record == nil {
		// As a rule nobody has asked for a plan, and nothing is read.
		if s.People, err = l.people(engine.PlanAskers(s), nil); err != nil {
			return v, err
		}
	}
	s.SetAside = !pull.Closed && pull.Status.SetsAside()
	if s.ConfigError == nil && !s.SetAside {
		err := r.loadRest(ctx, v, trigger)
		if limit, past := errors.AsType[plan.LimitError](err); past {
			s.TooLarge = string(limit)
			s.Tree = nil
			s.Plans = nil
			v.content = &content{}
		} else if err != nil {
			return v, err
		}
	}
	if posted > 0 || engine.NeedsRecord(s) {
		s.LedgerDamage = damage(pull.Repository.Ledger, posted)
	}
	// The pull request that mends a broken config must be able to merge.
	if s.Record == nil && posted == 0 && onlyConfig(pull.Files) {
		s.ConfigError = nil
	}
	s.Quota.Left, s.Quota.Reset = r.GitHub.Quota(s.Now)
	if err := v.decide(); err != nil {
		return v, err
	}
	r.Cache.setLastPass(pullKey{r.GitHub.FullName(), trigger.Pull}, v.summary())
	return v, nil
}

func newSnapshot(pull *gh.Pull, clicks []command.Event) *engine.Snapshot {
	repo := pull.Repository
	s := &engine.Snapshot{
		Facts: state.Facts{Pull: pull.Pull, DismissedReviews: pull.DismissedReviews}, Record: repo.Ledger.Record,
		Now: repo.Now, Events: slices.Concat(clicks, pull.Events),
	}
	slices.SortStableFunc(s.Events, func(a, b command.Event) int { return a.At.Compare(b.At) })
	s.Config, s.ConfigError = loadConfig(repo)
	if asker := state.IssueAsker(s.Record); asker != "" {
		// Otherwise, asking on an issue would be a way to approve one's own pull request.
		s.Pull.Author = cmp.Or(s.Pull.Author, asker)
	}
	if s.Record != nil {
		s.CommentWrittenAt = commentWrittenAt(pull, s.Record)
		s.ShownAt = shownAt(pull, s.Record)
	}
	return s
}

// loadConfig gives the default config with its error.
func loadConfig(repo *gh.Repository) (*config.Config, *config.Error) {
	cfg, err := config.LoadFiles(repo.ConfigFiles)
	if err == nil {
		return cfg, nil
	}
	fault := &config.Error{Path: config.Path, Line: 1, Message: err.Error()}
	errors.As(err, &fault)
	return config.Default(), fault
}

// commentWrittenAt is when the comment was last written, or zero if it does not show this record.
func commentWrittenAt(pull *gh.Pull, record *ledger.Record) time.Time {
	for _, comment := range pull.Own {
		if sequence, _ := checks.CommentSequence(comment.Body); sequence == record.Sequence && !comment.Tampered {
			return comment.WrittenAt
		}
	}
	return time.Time{}
}

// shownAt is when the plan check or the comment first showed the record's current revision, or zero if neither does.
func shownAt(pull *gh.Pull, record *ledger.Record) time.Time {
	var times []time.Time
	for _, check := range pull.Checks {
		if check.Name == checks.PlanCheck && checks.RevisionOf(check.ExternalID) == record.Key() && !check.StartedAt.IsZero() {
			times = append(times, check.StartedAt)
		}
	}
	if written := commentWrittenAt(pull, record); !written.IsZero() {
		times = append(times, written)
	}
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// loadRest reads, side by side, all that only a pull request with a plan, or with another's landed work, needs.
func (r *Reconciler) loadRest(ctx context.Context, v *view, trigger Trigger) error {
	s := v.snapshot
	pull := v.pull
	if !pull.Closed {
		if err := v.loadInherited(trigger.unstored); err != nil {
			return err
		}
	}
	// The content is not loaded yet, so this is true only if the pull request needs a record even without a plan.
	needsRecord := engine.NeedsRecord(s)
	if !needsRecord {
		if pull.Closed {
			return nil
		}
		// Most pull requests change no file that could belong to a plan, and need no more than this.
		changed, err := v.loader.changedPaths(pull)
		if err != nil || len(planFiles(changed, s.Config)) == 0 {
			return err
		}
	}
	var group errgroup.Group
	if !pull.Closed {
		group.Go(v.loadContent)
	}
	if !needsRecord {
		if pull.Files != nil {
			// A changed file has the name of a plan, so the other reads will probably be needed.
			v.startRest(trigger)
		}
		if err := group.Wait(); err != nil || !engine.NeedsRecord(s) {
			return err
		}
	}
	claims, protected := v.startRest(trigger)
	group.Go(func() (err error) {
		s.People, err = v.loader.people(neededPeople(s), s.Config.Approve.Teams)
		return err
	})
	group.Go(func() error { return r.loadRuns(ctx, v, trigger.Settling) })
	group.Go(func() error {
		files, err := claims()
		v.elsewhere = claimedPaths(files, pull.Number)
		return err
	})
	group.Go(func() (err error) {
		s.Pull.Protected, err = protected()
		return err
	})
	if err := group.Wait(); err != nil || pull.Closed {
		return err
	}
	if err := v.loadNamed(); err != nil {
		return err
	}
	return v.loadChangedSince()
}

// loadContent parses untrusted text in a goroutine of its own, where a panic would otherwise end the process.
func (v *view) loadContent() (err error) {
	defer Recover(&err)
	c, err := v.loader.content(v.pull, v.snapshot.Config)
	if err != nil {
		return err
	}
	v.content = c
	s := v.snapshot
	s.Head = c.head
	s.Tree = c.tree
	s.Plans = c.plans
	s.Unread = c.unread
	s.LandedBlobs = landedBlobs(s.Record, c.listing)
	return nil
}

// startRest starts the small reads that a pull request with a plan needs.
func (v *view) startRest(trigger Trigger) (claims pending[map[int]string], protected pending[bool]) {
	pull := v.pull
	claims = unneeded
	protected = unneeded
	if mayNeedAuthor(v.snapshot) {
		v.loader.person(v.snapshot.Pull.Author, v.snapshot.Config.Approve.Teams)
	}
	if !pull.Closed && !trigger.statusOnly {
		claims = v.loader.claims(pull)
	}
	if v.mayLand() {
		protected = v.loader.protected(pull.Branch)
	}
	return claims, protected
}

func unneeded[T any]() (zero T, _ error) { return zero, nil }

// mayLand reports whether anything could come to land on the branch. verify and done need no model for that.
func (v *view) mayLand() bool {
	s := v.snapshot
	asks := func(event command.Event) bool {
		return slices.ContainsFunc(event.Commands, func(c command.Command) bool { return c.Verb == command.Verify || c.Verb == command.Done })
	}
	hasWritingModel := len(s.Config.Classes.Executors) > 0 || s.Config.Classes.Planner != ""
	requested := s.Record != nil && state.LastRequest(s.Record) != nil || slices.ContainsFunc(s.Events, asks)
	writable := !v.pull.Closed && !v.pull.Fork
	return writable && (hasWritingModel || requested)
}

// claimedPaths returns the paths that the plans of pull requests other than own write.
func claimedPaths(claims map[int]string, own int) map[int][]string {
	paths := map[int][]string{}
	for number, text := range claims {
		if number != own && strings.TrimSpace(text) != "" {
			paths[number] = strings.Split(strings.TrimSpace(text), "\n")
		}
	}
	return paths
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
