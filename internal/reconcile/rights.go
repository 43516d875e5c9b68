package reconcile

import (
	"slices"
	"time"

	"planlane/engine"
	"planlane/engine/ledger"
	"planlane/internal/gh"
)

// rightsLife is for how long the passes of one reconcile share what was read of people's rights and the branch's protection.
const rightsLife = 10 * time.Second

// adoptRights takes over those reads from the pass before, unless they are too old by now.
// The pass that moves the branch asks anew what people may do.
func (l *loader) adoptRights(earlier *loader, pull *gh.Pull) {
	repo := pull.Repository
	l.rightsReadAt = repo.Now
	if earlier == nil || repo.Now.Sub(earlier.rightsReadAt) >= rightsLife {
		return
	}
	l.rightsReadAt = earlier.rightsReadAt
	kinds := []string{"protected"}
	awaitsMove := func(o *ledger.Order) bool { return o.Open() && o.Landing != "" && o.Landing != pull.Head }
	if record := repo.Ledger.Record; record == nil || record.LastOrder(awaitsMove) == nil {
		kinds = append(kinds, "role", "member")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range earlier.succeeded {
		if slices.Contains(kinds, key.kind) {
			l.started[key] = earlier.started[key]
			l.succeeded = append(l.succeeded, key)
		}
	}
}

// The author's role says only whether the plan's review starts by itself. mayNeedAuthor guesses
// beforehand whether that is in question, and needsAuthor knows it once the pass has decided.
func mayNeedAuthor(s *engine.Snapshot) bool {
	if !s.Reviewing() || s.Pull.Author == "" {
		return false
	}
	if s.Record == nil {
		return true
	}
	current := s.Record.Current()
	isLanding := func(o *ledger.Order) bool { return o.Landing == s.Pull.Head }
	reviews := func(o *ledger.Order) bool { return o.Is(ledger.KindPlanReview) && o.Digest == current.Digest }
	pushed := current.Tip().Commit != s.Pull.Head && s.Record.LastOrder(isLanding) == nil
	return pushed || s.Record.LastOrder(reviews) == nil
}

func (v *view) needsAuthor() bool {
	_, known := v.People[v.Pull.Author]
	unreviewed := v.State != nil && v.State.Reviewing() && !hasPlanReview(v.snapshot.Record, v.State.PlanReview.Orders)
	return unreviewed && !known && v.Pull.Author != ""
}

// hasPlanReview reports whether one of the reviews was ordered before this pass.
func hasPlanReview(stored *ledger.Record, reviews []*ledger.Order) bool {
	return stored != nil && slices.ContainsFunc(reviews, func(o *ledger.Order) bool { return stored.Order(o.ID) != nil })
}

// neededPeople lists those whose rights the pass will probably ask about.
func neededPeople(s *engine.Snapshot) []string {
	if mayNeedAuthor(s) {
		return append(engine.People(s), threadAuthors(s)...)
	}
	return append(engine.Actors(s), threadAuthors(s)...)
}

// decide asks the engine, and once more if the author's role turns out to matter.
func (v *view) decide() error {
	s := v.snapshot
	if err := v.loadLogs(); err != nil {
		return err
	}
	v.Decision = engine.Decide(s)
	if !v.needsAuthor() {
		return nil
	}
	var err error
	if s.People, err = v.loader.people(append(neededPeople(s), s.Pull.Author), s.Config.Approve.Teams); err == nil {
		v.Decision = engine.Decide(s)
	}
	return err
}
