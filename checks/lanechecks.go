package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/wording"
)

// maxLaneChecks bounds the requests that one commit costs. In a plan of more
// lanes than this, only failures follow the head, and one check stands for all.
const maxLaneChecks = 30

func laneCheckName(id string) string { return escape.Label(lanePrefix+id, maxTitle) }

func (s *scene) laneChecks() []*Check {
	lanes := slices.DeleteFunc(slices.Clone(s.Report.Plan.Lanes), func(lane plan.Lane) bool {
		return s.lanes[lane.ID].words == "" && (len(s.Posted) == 0 || !s.Posted[laneCheckName(lane.ID)])
	})
	slices.SortStableFunc(lanes, func(a, b plan.Lane) int { return s.lanes[a.ID].urgency() - s.lanes[b.ID].urgency() })
	var all []*Check
	large := len(s.Lanes) > maxLaneChecks
	for _, lane := range lanes {
		// One that is there already is kept true.
		if state := s.lanes[lane.ID]; !large || s.Posted[laneCheckName(lane.ID)] || len(all) < maxLaneChecks && (state.conclusion == failure || s.isOnOwnCommit(state)) {
			all = append(all, s.laneCheck(lane))
		}
	}
	if large && (len(lanes) > 0 || s.Posted[lanesCheck]) {
		all = append(all, s.allLanesCheck(lanes))
	}
	return all
}

func (state laneState) urgency() int {
	return slices.Index([]string{failure, inProgress, cancelled, neutral, skipped, success}, state.conclusion)
}

// isOnOwnCommit reports whether the head is the commit that the lane started from, or landed as.
func (s *scene) isOnOwnCommit(state laneState) bool {
	head := s.Pull.Pull.Head
	return state.try != nil && state.try.Kind() == ledger.KindWave && state.try.Commit == head || state.landed != nil && state.landed.Landing == head
}

func (s *scene) laneCheck(lane plan.Lane) *Check {
	state, known := s.lanes[lane.ID]
	if !known {
		state.conclusion, state.words = neutral, "Not run or verified on this commit"
	}
	check := &Check{Name: laneCheckName(lane.ID), Conclusion: state.conclusion, Title: state.words}
	step := gate.Verdict{Reason: sentence(state.words)}
	switch state.conclusion {
	case failure:
		step = s.Recovery(state.try, state.result, step.Reason)
		if step.Command == command.Retry.With(command.Quote(lane.ID)) {
			check.Buttons = []Button{{"Retry lane", "Run this lane again", command.Retry}}
		}
	case skipped:
		step.Next, step.Command = "To take that back, "+s.Maintainer()+" can comment", command.Retry.With(command.Quote(lane.ID))
	}
	var summary page
	summary.block(nextStep(step))
	summary.block(escape.Phrase(cmp.Or(lane.Title, lane.Acceptance)))
	commands := s.corrected.Proofs[lane.ID].Commands
	if result := state.result; result != nil && result.Command != "" {
		commands = []string{result.Command}
	}
	// The output must fit, however many commands there are.
	shown, _ := fitting(convert(commands, func(script string) string { return escape.Fence(script, "sh") }), maxPageBytes/2)
	summary.block(shown)
	if result := state.result; result != nil {
		if result.Output != "" {
			summary.block(escape.Fence(result.Output, "text"))
		}
		summary.list("Outside its files", convert(s.StillWanted(result), escape.Name))
	}
	// What only verified a lane has no account of its work.
	if state.result != nil && state.try.Kind() == ledger.KindWave && !lane.Done {
		showAccount(&summary, state.result)
	} else if state.work != nil && lane.Done {
		showAccount(&summary, state.work)
	}
	check.Summary = summary.String()
	return check
}

func showAccount(summary *page, lane *ledger.LaneRecord) {
	if lane.Summary != "" {
		summary.block("**Its account:** " + escape.Markdown(escape.ModelText(lane.Summary)))
	}
	showWork(summary, lane)
	summary.list("Deviations", convert(lane.Deviations, escape.Phrase))
	summary.list("Discoveries", convert(lane.Discoveries, escape.Phrase))
	switch u := lane.Usage; {
	case u.Observed == "":
	case u.Requests == 0:
		summary.block("The work of " + escape.Name(u.Observed) + ", kept from an earlier try.")
	default:
		summary.block(fmt.Sprintf("The work of %s, in %s with %s tokens in and %s out.", escape.Name(u.Observed), wording.Count(u.Requests, "request"), wording.Thousands(u.InputTokens), wording.Thousands(u.OutputTokens)))
	}
}

// allLanesCheck is green only when every lane is verified on the head, or skipped.
func (s *scene) allLanesCheck(lanes []plan.Lane) *Check {
	counts := map[string]int{}
	for _, state := range s.lanes {
		counts[state.conclusion]++
	}
	check := &Check{Name: lanesCheck, Conclusion: neutral}
	switch {
	case counts[failure] > 0:
		check.Conclusion = failure
	case counts[inProgress] > 0:
		check.Conclusion = inProgress
	case counts[success] > 0 && counts[success]+counts[skipped] == len(s.Lanes):
		check.Conclusion = success
	}
	parts := []string{fmt.Sprintf("%d of %d lanes are verified on this commit", counts[success], len(s.Lanes))}
	for _, kind := range [][2]string{{failure, "failed"}, {inProgress, "at work"}, {skipped, "skipped"}} {
		if counts[kind[0]] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind[0]], kind[1]))
		}
	}
	check.Title = strings.Join(parts, ", ")
	var summary page
	summary.block("**" + check.Title + ".** In a plan this large, a lane's own check is on the commits that it ran on and landed as.")
	summary.lines(convert(lanes, func(lane plan.Lane) string { return s.laneLine(lane.ID) }), maxPageBytes)
	check.Summary = summary.String()
	return check
}

// laneLine is a lane as an item of a list.
func (s *scene) laneLine(id string) string {
	line := "- " + escape.Name(id)
	if title := s.Lanes[id].Title; title != "" && title != id {
		line += " " + escape.Markdown(escape.Label(title, 100))
	}
	if state, known := s.lanes[id]; known {
		icon := map[string]string{inProgress: "⏳ ", success: "✅ ", failure: "❌ "}[state.conclusion]
		line += " — " + icon + "*" + escape.Markdown(escape.Label(state.words, 200)) + "*"
	}
	if paths := s.Lanes[id].ManualPaths; len(paths) > 0 && s.ToDo(id) {
		line += " — no model may write " + escape.Names(paths, 3)
	}
	return line
}
