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
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// These bound the checks that one commit costs. In a plan of more lanes, only failures follow the head, and one check stands for all.
const (
	maxLaneChecks = 30
	// While Planlane is at work, the head will soon move on or its checks will change.
	maxLaneChecksAtWork = 8
)

func laneCheckName(id string) string { return escape.Label(lanePrefix+id, maxTitle) }

// shownLane is a lane with what describe says of it.
type shownLane struct {
	*state.Lane
	conclusion, words string
}

func (p Pull) laneChecks() []*Check {
	var lanes []shownLane
	for _, lane := range p.Lanes {
		if conclusion, words := p.describe(lane); words != "" || p.hasCheck(lane) {
			lanes = append(lanes, shownLane{lane, conclusion, words})
		}
	}
	slices.SortStableFunc(lanes, func(a, b shownLane) int { return a.urgency() - b.urgency() })
	var all []*Check
	large := len(p.Lanes) > maxLaneChecks || len(p.Open) > 0 && len(p.Lanes) > maxLaneChecksAtWork
	for _, lane := range lanes {
		worthACheck := len(all) < maxLaneChecks && (lane.conclusion == failure || p.isOnOwnCommit(lane.Lane))
		// One that is there already is kept true.
		if !large || worthACheck || p.hasCheck(lane.Lane) {
			all = append(all, p.laneCheck(lane))
		}
	}
	if large && len(lanes) > 0 || p.Posted[lanesCheck] {
		all = append(all, p.allLanesCheck(lanes))
	}
	return all
}

func (p Pull) hasCheck(lane *state.Lane) bool {
	return len(p.Posted) > 0 && p.Posted[laneCheckName(lane.ID)]
}

func (lane shownLane) urgency() int {
	return slices.Index([]string{failure, inProgress, cancelled, neutral, skipped, success}, lane.conclusion)
}

// isOnOwnCommit reports whether the head is the commit that the lane started from, or landed as.
func (p Pull) isOnOwnCommit(lane *state.Lane) bool {
	startedHere := lane.Try != nil && lane.Try.Is(ledger.KindWave) && lane.Try.Commit == p.Pull.Head
	return startedHere || lane.Landing != nil && lane.Landing.Landing == p.Pull.Head
}

func (p Pull) laneCheck(lane shownLane) *Check {
	if lane.words == "" {
		// Its earlier tries say nothing of this commit.
		lane.Lane = &state.Lane{Lane: lane.Lane.Lane, Commands: lane.Commands}
		lane.words = "Not run or verified on this commit"
	}
	check := &Check{Name: laneCheckName(lane.ID), Conclusion: lane.conclusion, Title: lane.words}
	retry := command.Retry.With(command.Quote(lane.ID))
	step := gate.Verdict{Reason: sentence(lane.words)}
	switch lane.conclusion {
	case failure:
		step = gate.Recovery(p.State, lane.Try, lane.Result, step.Reason)
		if step.Command == retry {
			check.Buttons = []Button{{"Retry lane", "Run this lane again", command.Retry}}
		}
	case skipped:
		step.Next = "To take that back, " + p.Maintainer() + " can comment"
		step.Command = retry
	}
	var body page
	body.block(nextStep(step))
	body.block(escape.Title(cmp.Or(lane.Title, lane.Acceptance), escape.MaxPhrase))
	commands := lane.Commands
	if lane.Result != nil && lane.Result.Command != "" {
		commands = []string{lane.Result.Command}
	}
	// The output must fit, however many commands there are.
	shown, _ := wording.Fit(wording.Each(commands, func(script string) string { return escape.Fence(script, "sh") }), maxPageBytes/2)
	body.block(shown)
	if lane.Result != nil {
		if lane.Result.Output != "" {
			body.block(escape.Fence(lane.Result.Output, "text"))
		}
		body.list("Outside its files", wording.Each(p.StillWanted(lane.Result), escape.Name))
	}
	// What only verified a lane has no account of its work.
	if lane.Result != nil && lane.Try.Is(ledger.KindWave) && !lane.Done {
		showAccount(&body, lane.Result)
		p.showDiff(&body, lane.Try, lane.Result)
	} else if lane.Work != nil && lane.Done {
		showAccount(&body, lane.Work)
		p.showDiff(&body, lane.Landing, lane.Work)
	}
	check.Summary = body.String()
	return check
}

func showAccount(body *page, lane *ledger.LaneRecord) {
	if lane.Summary != "" {
		body.block("**The agent says:** " + escape.Markdown(escape.ModelText(lane.Summary)))
	}
	showWork(body, lane)
	body.list("Deviations", wording.Each(lane.Deviations, escape.Phrase))
	body.list("Discoveries", wording.Each(lane.Discoveries, escape.Phrase))
	switch u := lane.Usage; {
	case u.Observed == "":
	case u.Requests == 0:
		body.block("The work of " + escape.Name(u.Observed) + ", kept from an earlier try.")
	default:
		used := fmt.Sprintf("%s with %s tokens in and %s out", wording.Count(u.Requests, "request"), wording.Thousands(u.InputTokens), wording.Thousands(u.OutputTokens))
		if u.USD > 0 {
			used += ", for " + escape.Markdown(wording.Dollars(u.USD))
		}
		body.block("The work of " + escape.Name(u.Observed) + ", in " + used + ".")
	}
}

// allLanesCheck is green only when every lane is verified on the head, or skipped.
func (p Pull) allLanesCheck(lanes []shownLane) *Check {
	counts := map[string]int{}
	for _, lane := range lanes {
		counts[lane.conclusion]++
	}
	check := &Check{Name: lanesCheck, Conclusion: neutral}
	switch {
	case counts[failure] > 0:
		check.Conclusion = failure
	case counts[inProgress] > 0:
		check.Conclusion = inProgress
	case counts[success] > 0 && counts[success]+counts[skipped] == len(p.Lanes):
		check.Conclusion = success
	}
	parts := []string{fmt.Sprintf("%d of %d lanes verified on this commit", counts[success], len(p.Lanes))}
	for _, kind := range [][2]string{{failure, "failed"}, {inProgress, "at work"}, {skipped, "skipped"}} {
		if counts[kind[0]] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind[0]], kind[1]))
		}
	}
	check.Title = strings.Join(parts, ", ")
	var body page
	body.block("**" + check.Title + ".** A lane that has no check here has one on the commits that it ran on and landed as.")
	body.lines(wording.Each(lanes, func(lane shownLane) string { return p.laneLine(lane.ID) }), maxPageBytes)
	check.Summary = body.String()
	return check
}

// laneLine is a lane as an item of a list.
func (p Pull) laneLine(id string) string {
	lane := p.Lane(id)
	line := "- " + escape.Name(id)
	if title := lane.Title; title != "" && title != id {
		line += " " + escape.Title(title, 100)
	}
	if conclusion, words := p.describe(lane); words != "" {
		icon := map[string]string{inProgress: "⏳ ", success: "✅ ", failure: "❌ "}[conclusion]
		line += " — " + icon + "*" + escape.Markdown(escape.Label(words, 200)) + "*"
	}
	if paths := lane.ManualPaths; len(paths) > 0 && lane.ToDo() {
		line += " — no model may write " + escape.Names(paths, 3)
	}
	return line
}

// linkedLaneLine is laneLine for the comment, which is written once the checks and the runs have their addresses.
func (p Pull) linkedLaneLine(id string) string {
	lane := p.Lane(id)
	if try := lane.Try; try != nil && try.Open() {
		return withLinks(p.laneLine(id), p.Links.liveLogOf(try, id))
	}
	text := "details"
	if lane.Phase == state.Held && lane.Result.Diff != nil {
		text = "see the diff"
	}
	return withLinks(p.laneLine(id), p.laneLink(text, lane))
}

// laneLink leads to the lane's check or, where a large plan leaves the head without one, to its commit.
func (p Pull) laneLink(text string, lane *state.Lane) string {
	name := laneCheckName(lane.ID)
	conclusion, _ := p.describe(lane)
	switch {
	case p.Links.Checks[name] != 0 || p.Links.Checks == nil && conclusion == failure:
		return p.Links.check(text, name)
	case lane.Landing != nil:
		return p.Links.commit(text, lane.Landing.Landing)
	}
	return ""
}

// showWork is the part of a lane's check on how its work differs from the plan.
func showWork(page *page, lane *ledger.LaneRecord) {
	if lane.Proof != "" && lane.Problem == "" {
		page.block(summary.ProofLine(lane.Proof))
	}
	beyond := wording.Each(summary.Departures(lane), func(departure string) string { return "It " + departure })
	for _, correction := range lane.Corrections {
		beyond = append(beyond, "It corrected a command "+summary.CorrectionWords(correction))
	}
	page.list("Beyond the plan", beyond)
}
