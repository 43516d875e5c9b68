package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// judgement is the check of one order's results.
type judgement struct {
	*Finished
	state *state.State
	order *ledger.Order
	// report has the scopes and the commands that the order's jobs were given.
	report  *plan.Report
	changes *ChangeSet
	verify  ledger.Result
	// reported holds the records that the lane jobs handed back, as they were.
	reported []ledger.LaneRecord
}

// Judge checks the results of an order that ran lanes or proofs, against the head's tree. It
// returns what to keep of each lane and, unless all of it may land, the reason why not.
// If it may, the order is marked with the corrections and the project's check that it was verified with.
func Judge(s *state.State, tree *plan.Tree, order *ledger.Order, results *Finished) (lanes []ledger.LaneRecord, failure string) {
	report, err := state.Correct(rules.Widen(s.Plan, order.Allowed()), order.Checks().Corrections)
	if err != nil {
		return nil, "The order cannot be judged: " + wording.Sentence(err.Error())
	}
	j := &judgement{
		Finished: results, state: s, order: order, report: report,
		changes: NewChangeSet(report, tree), verify: results.Results.of(order.ID, ledger.VerifyArtifact),
	}
	lanes = j.judgeJobs()
	j.excuseEarlyLanes(lanes)
	if !slices.ContainsFunc(lanes, failed) {
		lanes = j.judgeProofs(lanes)
		if !slices.ContainsFunc(lanes, failed) {
			failure = j.judgeWhole(lanes)
		}
		if order.Is(ledger.KindWave) && s.Reordered() {
			lanes = j.judgeTogether(lanes)
		}
	}
	j.excuseStaleWork(lanes)
	var failing []string
	var cause *ledger.LaneRecord
	for i := range lanes {
		lanes[i] = sanitizeLane(lanes[i])
		if len(failing) >= maxOutputs {
			lanes[i].Output = ""
		}
		lane := &lanes[i]
		if failed(*lane) && !lane.Cause.FollowsAnother() {
			failing = append(failing, lane.ID)
			cause = cmp.Or(cause, lane)
		}
	}
	if at := slices.IndexFunc(lanes, failed); cause == nil && at >= 0 {
		cause = &lanes[at]
	}
	if cause != nil {
		return lanes, describe(order, failing, cause)
	}
	if failure == "" {
		order.NewCorrections = NewCorrections(report, j.reported)
		order.ProjectChecked = len(report.ProjectCheck) > 0 && order.Checks().CheckPutOff == ""
	}
	return lanes, failure
}

func describe(order *ledger.Order, failing []string, first *ledger.LaneRecord) string {
	what := gate.Trouble(first)
	switch {
	case first.Cause == ledger.FailedBefore:
		return "The project's own check fails before any work is done, so no model was paid: " + wording.Sentence(first.Command)
	case first.Cause == ledger.TooEarly:
		return "Lane " + first.ID + " started too early, and runs again in its turn: " + wording.Sentence(first.Problem)
	case first.Cause == ledger.Collided:
		return "It runs again, because " + wording.Sentence(first.Problem)
	case first.Cause.GoesOn():
		return "It is verified again, because " + wording.Sentence(first.Problem)
	case order.Kind() == ledger.KindFix && first.Cause == ledger.Asked:
		what = "The fix has a question"
	case order.Kind() == ledger.KindFix:
		what = "The fix failed"
	case len(failing) > 1:
		what = fmt.Sprintf("Lanes %s failed", wording.List(failing))
	}
	if order.Kind() == ledger.KindWave {
		what += fmt.Sprintf(", so wave %d did not land", order.WaveNumber())
	}
	return what + ": " + wording.Sentence(first.Problem)
}

func failed(lane ledger.LaneRecord) bool { return lane.Problem != "" }

// judgeJobs takes reused jobs first: of two that meet in a file, it is the one that was just run that runs again.
func (j *judgement) judgeJobs() []ledger.LaneRecord {
	byJob := make([][]ledger.LaneRecord, len(j.order.Jobs()))
	for _, fresh := range []bool{false, true} {
		for job := range j.order.Jobs() {
			if isFresh := len(j.order.ToRun(job)) > 0; isFresh == fresh {
				byJob[job] = j.judgeJob(job)
			}
		}
	}
	return slices.Concat(byJob...)
}

func (j *judgement) judgeJob(job int) []ledger.LaneRecord {
	result := j.job(j.order, job)
	lanes := slices.Concat(j.reusedLanes(job), j.freshLanes(job, result))
	j.nameUnlisted(job, lanes, result.Changes)
	if j.order.Is(ledger.KindWave) && len(j.order.ToRun(job)) > 0 {
		noteWritten(j.order, job, slices.Concat(result.Changes, result.Held))
	}
	cause, problem := j.refusal(job, result, lanes)
	for i := range lanes {
		if problem != "" && !failed(lanes[i]) {
			lanes[i].Problem = problem
			lanes[i].Cause = cause
		}
	}
	return lanes
}

// freshLanes returns the records of the lanes that the job ran, less all that is not a lane job's to say.
func (j *judgement) freshLanes(job int, result ledger.Result) (lanes []ledger.LaneRecord) {
	reported := byID(result.Lanes)
	var own []ledger.LaneRecord
	for _, id := range j.order.Records(job) {
		lane, found := reported[id]
		if !found {
			lane = ledger.LaneRecord{ID: id, Problem: cmp.Or(result.Problem, "its job did not run it")}
		}
		own = append(own, lane)
		// Only the verify job, in which no model writes, can vouch for a lane.
		lane.Verified = false
		lane.Proof = ""
		lane.ChangedTests = nil
		lane.Problem = cmp.Or(lane.Problem, result.Problem)
		notItsToSay := lane.Cause.GoesOn() || lane.Cause == ledger.FailedBefore && !j.order.Wave().CheckFirst
		if !failed(lane) || notItsToSay {
			lane.Cause = ""
		}
		j.judgeWants(&lane)
		lanes = append(lanes, lane)
	}
	j.reported = append(j.reported, own...)
	valid := NewCorrections(j.report, own)
	for i := range lanes {
		lanes[i].Corrections = slices.DeleteFunc(sanitizeList(lanes[i].Corrections, maxCorrections, sanitizeCorrection), func(c ledger.Correction) bool {
			return !slices.Contains(valid, c)
		})
	}
	return lanes
}

// nameUnlisted makes sure that each file outside the job's lists is named by one of its lanes, whatever the job says.
func (j *judgement) nameUnlisted(job int, lanes []ledger.LaneRecord, changes []ledger.Change) {
	changed := make(map[string]bool, len(changes))
	for _, change := range changes {
		changed[change.Path] = true
	}
	named := map[string]bool{}
	last := 0
	for i := range lanes {
		lane := &lanes[i]
		scope := []string{lane.ID}
		if j.order.Kind() == ledger.KindFix {
			scope = j.order.Jobs()[job]
		}
		lane.Unlisted = slices.DeleteFunc(slices.Clone(lane.Unlisted), func(path string) bool { return rules.MayWrite(j.report, scope, path) == nil })
		if failed(*lane) {
			continue
		}
		last = i
		lane.Unlisted = slices.DeleteFunc(lane.Unlisted, func(path string) bool { return !changed[path] })
		for _, path := range lane.Unlisted {
			named[path] = true
		}
	}
	// A path that no lane may write is for refusal to report.
	unlisted, _ := Unlisted(j.report, j.order.Jobs()[job], changes)
	for _, change := range unlisted {
		if !named[change.Path] {
			lanes[last].Unlisted = append(lanes[last].Unlisted, change.Path)
		}
	}
	for i := range lanes {
		lanes[i].Added = slices.DeleteFunc(slices.Clone(lanes[i].Unlisted), func(path string) bool { return j.changes.tree.Kinds[path] != 0 })
	}
}

// reusedLanes carries over the accounts of the lanes that were not run again, less what they cost.
func (j *judgement) reusedLanes(job int) (lanes []ledger.LaneRecord) {
	reused := j.order.ReusedFor(job)
	if reused == nil {
		return nil
	}
	for _, id := range j.order.Jobs()[job][:reused.Lanes] {
		was := cmp.Or(j.state.ReusedRecord(reused, id), &ledger.LaneRecord{})
		lanes = append(lanes, accountOf(id, was))
	}
	return lanes
}

// accountOf returns what a lane said of its work, with no verdict on it and no cost.
func accountOf(id string, was *ledger.LaneRecord) ledger.LaneRecord {
	return ledger.LaneRecord{
		ID: id, Summary: was.Summary, Deviations: was.Deviations, Discoveries: was.Discoveries, Diff: was.Diff,
		Unlisted: was.Unlisted, Corrections: was.Corrections, Unchanged: was.Unchanged, Missing: was.Missing, Excuse: was.Excuse,
		Usage: ledger.Usage{Model: was.Usage.Model, Requested: was.Usage.Requested, Observed: was.Usage.Observed},
	}
}

// judgeWants keeps the paths that a lane wants only if it lacks them all, and a maintainer could allow them all.
func (j *judgement) judgeWants(lane *ledger.LaneRecord) {
	cannotBeAllowed := func(path string) bool {
		refusal, refused := errors.AsType[*rules.Refusal](rules.MayWriteIn(j.report, lane.ID, path))
		return !refused || !refusal.OutOfScope || sanitizeLine(path) != path
	}
	stoppedForFiles := lane.Cause == ledger.Held || lane.Cause == ledger.NeedsScope
	if !stoppedForFiles || len(lane.Wants) > ledger.MaxChanges || slices.ContainsFunc(lane.Wants, cannotBeAllowed) {
		lane.Wants = nil
	}
}

// refusal says why a job's files may not land. The problem is "" if they may.
func (j *judgement) refusal(job int, result ledger.Result, lanes []ledger.LaneRecord) (_ ledger.Cause, problem string) {
	// Each file must be as its lane found it. Reused work was done on an earlier commit.
	madeOn := map[string][]ledger.Change{j.order.Commit: result.Changes}
	if reused := j.order.ReusedFor(job); reused != nil {
		source := j.source(reused)
		if source.Order == "" {
			return ledger.Rejected, "its kept work is gone: " + source.Problem
		}
		madeOn[reused.Commit] = slices.Concat(madeOn[reused.Commit], reused.Changes(source))
	}
	for _, commit := range slices.Sorted(maps.Keys(madeOn)) {
		for _, change := range madeOn[commit] {
			if j.Moved[commit][change.Path] {
				return ledger.Collided, change.Path + " changed on the branch after the lane had read it"
			}
		}
	}
	err := j.changes.Add(j.order.Jobs()[job], result.Changes)
	if collision, met := errors.AsType[*Collision](err); met {
		return ledger.Collided, "another lane of its wave also wrote " + collision.Path
	}
	if err != nil {
		return ledger.Rejected, err.Error()
	}
	allPassed := !slices.ContainsFunc(lanes, failed)
	// The lanes before one that failed are judged too, or the next try would be paid for on top of them.
	for i := 0; i < len(lanes) && !failed(lanes[i]); i++ {
		lanes[i].Unchanged = lanes[i].Unchanged || allPassed && len(result.Changes) == 0
		if problem := j.shortfall(&lanes[i]); problem != "" {
			return ledger.Rejected, problem
		}
	}
	if !allPassed {
		return "", ""
	}
	tested := len(j.verify.Applied) == len(j.order.Jobs()) && j.verify.Applied[job] == ledger.Fingerprint(result.Changes)
	if j.verify.Problem == "" && !tested {
		return ledger.Rejected, "its files are not the ones that the verify job tested"
	}
	return "", ""
}

// shortfall says what a lane that its job calls done has left unexplained, or gone too far in.
func (j *judgement) shortfall(lane *ledger.LaneRecord) string {
	if j.order.Kind() == ledger.KindWave && j.state.Lane(lane.ID).ReadOnly {
		lane.Unchanged = false
	}
	explained := strings.TrimSpace(lane.Excuse) != ""
	if j.order.Kind() == ledger.KindFix {
		mayRebut := j.order.Round() != nil || j.order.Fix().Requested
		explained = mayRebut && strings.TrimSpace(lane.Rebuttal) != "" || len(lane.Corrections) > 0
	}
	switch {
	case len(lane.Unlisted) > ledger.MaxUnlisted:
		return fmt.Sprintf("it wrote more than %d files that it does not list", ledger.MaxUnlisted)
	case lane.Unchanged && !explained:
		return "it changed nothing, and did not say why"
	case len(lane.Missing) > 0 && !explained:
		return "it did not create " + lane.Missing[0] + ", and did not say why"
	}
	return ""
}

func byID(lanes []ledger.LaneRecord) map[string]ledger.LaneRecord {
	index := make(map[string]ledger.LaneRecord, len(lanes))
	for _, lane := range lanes {
		index[lane.ID] = lane
	}
	return index
}
