package dialect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

// order turns what each lane says, or leaves unsaid, into stages and edges.
func (r *reading) order() {
	for _, lane := range r.lanes {
		if lane.restarts > 0 {
			r.localize(lane)
		}
		r.resolveNeeds(lane)
		r.resolveHints(lane)
		r.followNamed(lane)
		r.checkCited(lane)
		for _, other := range r.known(lane.blocks) {
			// A "Blocks" line that its own waves contradict orders nothing.
			if other != lane && !inEarlierWave(other, lane) {
				other.After = append(other.After, lane.ID)
			}
		}
		for _, other := range r.known(lane.precedes) {
			if follows(other, lane) {
				other.After = append(other.After, lane.ID)
			}
		}
		for _, other := range r.known(lane.together) {
			if other != lane {
				lane.Together = append(lane.Together, other.ID)
			}
		}
		if green := r.known(lane.greenAfter); len(green) > 0 && follows(green[len(green)-1], lane) {
			lane.Red = true
			lane.GreenAfter = green[len(green)-1].ID
		}
	}
	r.findSilent()
	sequence := r.sequence()
	switch {
	case slices.ContainsFunc(r.lanes, func(l *draft) bool { return l.wave != nil }):
		r.stageByWave(sequence)
		r.followUnclearInWaves(sequence)
	case slices.ContainsFunc(r.lanes, func(l *draft) bool { return l.StatesNeeds }):
		followEarlier(sequence)
		for _, lane := range r.lanes[1:] {
			if lane.unclearLine > 0 {
				r.reportUnclearOrder(lane)
			}
		}
	default:
		stageInSequence(sequence)
	}
	for _, lane := range r.lanes {
		lane.After, lane.Together = plan.Distinct(lane.After), plan.Distinct(lane.Together)
	}
}

// findSilent marks the lanes that say nothing of what they wait for, in a plan that has no waves or marks to say it for them.
func (r *reading) findSilent() {
	traits := r.plan.Traits
	isOrdered := traits.Strict || traits.ParallelMark != "" || slices.ContainsFunc(r.lanes, func(l *draft) bool { return l.wave != nil })
	for _, lane := range r.lanes {
		saysSomething := lane.StatesNeeds || len(lane.needs) > 0 || lane.unclearLine > 0
		lane.Silent = !isOrdered && !saysSomething
		lane.StatedAfter = slices.Clip(lane.After)
	}
}

func (r *reading) resolveNeeds(lane *draft) {
	for _, reference := range lane.needs {
		if reference.Foreign {
			// It may be any earlier phase's: wait for all before.
			lane.StatesNeeds = false
			continue
		}
		lanes, unknown := r.resolve(reference)
		namesOther := slices.ContainsFunc(lanes, func(other *draft) bool { return other != lane })
		if reference.MayBeAmount && !namesOther {
			lane.unclearLine = lane.DependsLine
			continue
		}
		for _, other := range lanes {
			if reference.Doubtful && !follows(lane, other) {
				lane.StatesNeeds = false
				continue
			}
			// "Tasks 1-8" in task 8 means the others.
			if other != lane || len(lanes) == 1 {
				lane.DependsOn = append(lane.DependsOn, other.ID)
			}
		}
		for _, id := range unknown {
			if r.isMeantAsID(reference, id) {
				lane.DependsOn = append(lane.DependsOn, id)
				continue
			}
			lane.StatesNeeds = false
			// Others, such as "S3" or "2 GB", name things and not work.
			if reference.Named || reference.IsIssue || isNumber(id) && !reference.Doubtful {
				lane.outside = append(lane.outside, id)
			}
		}
	}
	for _, other := range r.known(lane.mentioned) {
		if follows(lane, other) {
			lane.DependsOn = append(lane.DependsOn, other.ID)
			lane.DependsLine = cmp.Or(lane.DependsLine, lane.mentionLine)
		}
	}
	lane.DependsOn = plan.Distinct(lane.DependsOn)
	if len(lane.outside) > 0 && !lane.Done && !r.toldOfOutside {
		r.noteUnread(lane.Source, lane.DependsLine, fmt.Sprintf("lane %s waits for %.60q, which is not in this plan and is not known to be done", lane.ID, lane.outside[0]),
			"see that what the plan needs from elsewhere is done before you approve it")
		r.toldOfOutside = true
	}
	if len(lane.DependsOn) == 0 {
		lane.DependsLine = 0
	}
}

// resolveHints makes a lane wait for an earlier one that it names in words which were not
// understood. It may then mean others too, so it is no longer free of those above it.
func (r *reading) resolveHints(lane *draft) {
	awaited := map[string]bool{}
	for _, id := range lane.DependsOn {
		awaited[id] = true
	}
	for _, other := range r.known(lane.hinted) {
		if !awaited[other.ID] && follows(lane, other) {
			lane.After = append(lane.After, other.ID)
			lane.unclearLine = cmp.Or(lane.unclearLine, lane.DependsLine, lane.Line)
		}
	}
	if lane.unclearLine > 0 {
		lane.StatesNeeds = false
		lane.isParallel = false
	}
}

func (r *reading) reportUnclearOrder(lane *draft) {
	r.noteUnread(lane.Source, lane.unclearLine, "what lane "+lane.ID+" waits for was not fully understood, so it follows every lane above it",
		"to let it start sooner, write `Depends on:` with only ids, or `none`")
}

// followUnclearInWaves puts a lane whose needs were not understood after the lanes above it in its own wave.
// Naming only those since the last such lane keeps the edges linear.
func (r *reading) followUnclearInWaves(sequence []*draft) {
	since := map[int][]string{}
	for _, lane := range sequence {
		if lane.wave != nil && lane.unclearLine > 0 && len(since[lane.Stage]) > 0 {
			awaited := len(plan.Distinct(slices.Concat(lane.DependsOn, lane.After)))
			lane.After = append(lane.After, since[lane.Stage]...)
			since[lane.Stage] = nil
			if len(plan.Distinct(slices.Concat(lane.DependsOn, lane.After))) > awaited {
				r.reportUnclearOrder(lane)
			}
		}
		since[lane.Stage] = append(since[lane.Stage], lane.ID)
	}
}

// followNamed makes a lane that is free to start early wait for each earlier lane that its text speaks of,
// in whatever words. Declared waves say more than that does, but for a file that is "created in Task 1".
func (r *reading) followNamed(lane *draft) {
	text := lane.Text
	if lane.wave != nil {
		text = strings.Join(lane.fileEntries, "\n")
	}
	isFree := lane.wave != nil || lane.StatesNeeds || lane.isParallel
	if !isFree || r.format.ignoresMentions || r.plan.Oversized {
		return
	}
	settled := map[*draft]bool{}
	for _, other := range r.known(lane.parallelWith) {
		settled[other] = true
	}
	r.eachAwaited(lane, func(other *draft) { settled[other] = true })
	for _, other := range r.earlierNamedIn(lane, text) {
		if !settled[other] {
			lane.After = append(lane.After, other.ID)
		}
	}
}

// earlierNamedIn returns, once each, the earlier lanes that some of a lane's text speaks of.
func (r *reading) earlierNamedIn(lane *draft, text string) (named []*draft) {
	seen := map[*draft]bool{}
	for reference := range prose.NamedLanes(text, r.format.lanesAreSteps) {
		r.countReferences(1, lane.Source, lane.Line)
		if r.plan.Oversized {
			return nil
		}
		reference.First = qualify(lane.restarts, reference.First)
		reference.Last = qualify(lane.restarts, reference.Last)
		for _, other := range r.known([]prose.Reference{reference}) {
			if !seen[other] && follows(lane, other) {
				seen[other] = true
				named = append(named, other)
			}
		}
	}
	return named
}

func (r *reading) checkCited(lane *draft) {
	for _, cited := range lane.cited {
		_, unknown := r.resolve(cited.Reference)
		if len(unknown) > 0 && lane.restarts == 0 && r.isMeantAsID(cited.Reference, unknown[0]) {
			r.report(plan.Finding{
				Rule: "unknown-dependency", Severity: plan.Warning, Lanes: []string{lane.ID}, Path: lane.Source, Line: cited.line,
				Message: "lane " + lane.ID + " names lane " + unknown[0] + ", which this plan does not have", Next: "correct the id, or remove it",
			})
		}
	}
}

// follows reports whether a lane comes after another in the document, and in no earlier wave.
func follows(lane, other *draft) bool {
	isLater := lane.Line > other.Line
	if lane.Source != other.Source {
		isLater = compareNaturally(lane.Source, other.Source) > 0
	}
	return isLater && !inEarlierWave(lane, other)
}

func inEarlierWave(lane, other *draft) bool {
	return lane.wave != nil && other.wave != nil && lane.wave.rank < other.wave.rank
}

// isMeantAsID tells a mistyped lane from "S3" or "US1", which name other things,
// and from task 5 of an earlier plan, when this one starts at 6.
func (r *reading) isMeantAsID(reference prose.Reference, id string) bool {
	first := looseID(r.lanes[0].ID)
	isOfEarlierPlan := first != "1" && isDigit(first[0]) && compareNaturally(looseID(id), first) < 0
	if reference.Doubtful || isOfEarlierPlan {
		return false
	}
	isVersion := strings.Count(id, ".") > strings.Count(r.lanes[0].ID, ".")+1
	return reference.Named || !isVersion && r.isSpeltAsLanes(id)
}

func (r *reading) eachAwaited(lane *draft, visit func(*draft)) {
	for _, ids := range [][]string{lane.DependsOn, lane.After} {
		for _, id := range ids {
			if other := r.lookup().exact[id]; other != nil {
				visit(other)
			}
		}
	}
}

// sequence is document order, except that a lane comes after those it waits
// for. Order that is inferred from it then never contradicts what is stated.
func (r *reading) sequence() []*draft {
	sequence := make([]*draft, 0, len(r.lanes))
	seen := make(map[*draft]bool, len(r.lanes))
	var visit func(*draft)
	visit = func(lane *draft) {
		if !seen[lane] {
			seen[lane] = true
			r.eachAwaited(lane, visit)
			sequence = append(sequence, lane)
		}
	}
	for _, lane := range r.lanes {
		visit(lane)
	}
	return sequence
}

// stageInSequence runs one lane at a time, but for neighbours marked parallel.
func stageInSequence(sequence []*draft) {
	for i := 1; i < len(sequence); i++ {
		lane, previous := sequence[i], sequence[i-1]
		lane.Stage = previous.Stage
		if !lane.isParallel || !previous.isParallel || lane.section != previous.section {
			lane.Stage++
		}
	}
}

// followEarlier puts each lane that is silent on order after all before it.
// Naming only those since the last such lane keeps the edges linear.
func followEarlier(sequence []*draft) {
	var since []string
	for _, lane := range sequence {
		if !lane.StatesNeeds {
			lane.After = append(lane.After, since...)
			since = nil
		}
		since = append(since, lane.ID)
	}
}

// stageByWave gives waves the even stages. A lane in no wave takes the odd one
// after the waves that it follows in the document.
func (r *reading) stageByWave(sequence []*draft) {
	// In a serial wave, each lane takes a turn of its own.
	type turn struct{ rank, place int }
	compare := func(a, b turn) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.place, b.place)) }
	turnOf := map[*draft]turn{}
	for place, lane := range sequence {
		switch {
		case lane.wave == nil:
		case r.serialWaves[lane.wave.rank]:
			turnOf[lane] = turn{lane.wave.rank, place}
		default:
			turnOf[lane] = turn{rank: lane.wave.rank}
		}
	}
	turns := slices.Compact(slices.SortedFunc(maps.Values(turnOf), compare))
	latest := 0
	for _, lane := range sequence {
		if lane.wave == nil {
			lane.Stage = latest + 1
			continue
		}
		position, _ := slices.BinarySearchFunc(turns, turnOf[lane], compare)
		lane.Stage = 2*position + 2
		lane.DeclaredWave = lane.wave.number
		latest = max(latest, lane.Stage)
	}
	between := map[int][]*draft{}
	for _, lane := range slices.Backward(sequence) {
		r.eachAwaited(lane, func(other *draft) {
			if other.DeclaredWave == nil && other.Stage > lane.Stage {
				other.Stage = lane.Stage - 1 + lane.Stage%2
			}
		})
		if lane.wave == nil {
			between[lane.Stage] = append(between[lane.Stage], lane)
		}
	}
	for _, lanes := range between {
		slices.Reverse(lanes)
		followEarlier(lanes)
	}
}
