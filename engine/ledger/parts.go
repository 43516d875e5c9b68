package ledger

import "slices"

// This file reads the parts that several kinds of work share. Each is empty for a kind that lacks it.

// Kind is the kind of the order's work.
func (o *Order) Kind() Kind { return o.Work.Kind() }

// Is reports whether the order's work is of one of the kinds.
func (o *Order) Is(kinds ...Kind) bool { return slices.Contains(kinds, o.Kind()) }

// IsReview reports whether models review something for the order.
func (o *Order) IsReview() bool { return o.Is(KindPlanReview, KindDiffReview) }

// Writes reports whether a model writes files for the order.
func (o *Order) Writes() bool { return o.Is(KindWave, KindFix, KindPlanning) }

// WritesCode reports whether the order's landing holds an agent's code, and not only a plan, its ticks or a summary.
func (o *Order) WritesCode() bool { return o.Is(KindWave, KindFix) }

// WorkflowJobs is the input that picks the jobs of the work workflow. It is "" for work that needs no run.
func (o *Order) WorkflowJobs() string {
	switch {
	case o.IsReview():
		return "review"
	case o.Writes():
		return "lanes"
	case o.Is(KindVerification):
		return "verify"
	}
	return ""
}

// NeedsRun reports whether a run of the work workflow carries out the order.
func (o *Order) NeedsRun() bool { return o.WorkflowJobs() != "" }

// Wave returns the order's work if it is a wave.
func (o *Order) Wave() Wave {
	wave, _ := o.Work.(Wave)
	return wave
}

// Fix returns the order's work if it is a fix.
func (o *Order) Fix() Fix {
	fix, _ := o.Work.(Fix)
	return fix
}

// Planning returns the order's work if it is to write a plan.
func (o *Order) Planning() Planning {
	planning, _ := o.Work.(Planning)
	return planning
}

// WaveNumber is that of a wave, or of the wave that a review or a fix is for.
func (o *Order) WaveNumber() int {
	switch work := o.Work.(type) {
	case DiffReview:
		return work.Wave
	case Fix:
		return work.Wave
	}
	return o.Wave().Number
}

// Panel returns the reviewers of a review.
func (o *Order) Panel() Panel {
	if review, ok := o.Work.(interface{ panel() Panel }); ok {
		return review.panel()
	}
	return Panel{}
}

// Checks returns what the order's verify job runs.
func (o *Order) Checks() Checks {
	if verified, ok := o.Work.(interface{ checks() Checks }); ok {
		return verified.checks()
	}
	return Checks{}
}

// Round returns the round of a diff's review, or of the fix for one.
func (o *Order) Round() *Round {
	switch work := o.Work.(type) {
	case DiffReview:
		return &work.Round
	case Fix:
		return work.Round
	}
	return nil
}

// Allowed returns, by lane, the paths that are added to its scope.
func (o *Order) Allowed() map[string][]string {
	if fix, ok := o.Work.(Fix); ok {
		return fix.Allowed
	}
	return o.Wave().Allowed
}

// MarksDone returns the lanes that people did, which are marked done if the order passes.
func (o *Order) MarksDone() []string {
	switch work := o.Work.(type) {
	case Verification:
		return work.MarkDone
	case MarkDone:
		return work.Lanes
	}
	return nil
}

// Jobs returns, for each matrix job, the lanes whose files it may write.
func (o *Order) Jobs() [][]string {
	switch work := o.Work.(type) {
	case Wave:
		return work.Jobs
	case Fix:
		return [][]string{work.Lanes}
	case Planning:
		return [][]string{{PlanLane}}
	}
	return nil
}

// LaneIDs returns the lanes of all the order's jobs.
func (o *Order) LaneIDs() []string { return slices.Concat(o.Jobs()...) }

// HasLane reports whether the lane is in one of the order's jobs.
func (o *Order) HasLane(id string) bool {
	return slices.ContainsFunc(o.Jobs(), func(job []string) bool { return slices.Contains(job, id) })
}

// ReusedFor returns the reused result of the job at this index, or nil.
func (o *Order) ReusedFor(job int) *Reused {
	all := o.Wave().Reused
	if i := slices.IndexFunc(all, func(r Reused) bool { return r.Job == job }); i >= 0 {
		return &all[i]
	}
	return nil
}

// ToRun returns the lanes of the job at this index that no reused result covers.
func (o *Order) ToRun(job int) []string {
	if reused := o.ReusedFor(job); reused != nil {
		return o.Jobs()[job][reused.Lanes:]
	}
	return o.Jobs()[job]
}

// Matrix returns the indexes of the jobs that have lanes to run.
func (o *Order) Matrix() []int {
	indexes := []int{}
	for job := range o.Jobs() {
		if len(o.ToRun(job)) > 0 {
			indexes = append(indexes, job)
		}
	}
	return indexes
}

// Records returns the ids of the lane records that the job at this index hands back.
func (o *Order) Records(job int) []string {
	if o.Is(KindFix) {
		return []string{FixLane}
	}
	return o.ToRun(job)
}

// Budgets counts the times that the order may spend its Budget.
func (o *Order) Budgets() int {
	count := len(o.Panel().Reviewers) + len(o.Ahead.Reviewers)
	for job := range o.Jobs() {
		count += len(o.Records(job))
	}
	return count
}
