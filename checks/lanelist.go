package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// A plan of more than maxUnfolded lanes is folded away, but for the first few lanes that fail or are at work.
const (
	maxUnfolded   = 8
	maxPressing   = 3
	laneListBytes = 18_000
)

// showLanes lists the lanes so that the comment fits a phone's screen.
func (p Pull) showLanes(body *page, stages []stage) {
	lines := p.laneLines(stages)
	if len(p.Lanes) <= maxUnfolded {
		body.lines(lines, laneListBytes)
		return
	}
	failed := p.lanesConcluding(failure)
	atWork := p.lanesConcluding(inProgress)
	pressing := slices.Concat(failed, atWork)
	body.list("Now", wording.Each(pressing[:min(len(pressing), maxPressing)], func(id string) string {
		return strings.TrimPrefix(p.linkedLaneLine(id), "- ")
	}))

	var counts []string
	count := func(ids []string, what string) {
		if len(ids) > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", len(ids), what))
		}
	}
	isPressing := map[string]bool{}
	for _, id := range pressing {
		isPressing[id] = true
	}
	count(failed, "failed")
	count(atWork, "at work")
	count(p.IDs(func(l *state.Lane) bool { return l.Done && !isPressing[l.ID] }), "done")
	count(p.IDs(func(l *state.Lane) bool { return l.ToDo() && !isPressing[l.ID] }), "to do")
	count(p.IDs(func(l *state.Lane) bool { return l.Phase == state.Skipped }), "skipped")
	list := summary.Part{Lines: lines}.Markdown(laneListBytes)
	body.block(fold(fmt.Sprintf("All %d lanes", len(p.Lanes)), strings.Join(counts, ", "), list))
}

func (p Pull) lanesConcluding(conclusion string) []string {
	return p.IDs(func(lane *state.Lane) bool {
		shown, _ := p.describe(lane)
		return shown == conclusion
	})
}

// doneLine links each lane that is done to its check or its commit.
func (p Pull) doneLine(done []string) string {
	const shown = 60
	link := func(id string) string { return cmp.Or(p.laneLink(escape.Phrase(id), p.Lane(id)), escape.Phrase(id)) }
	line := "**Done:** " + strings.Join(wording.Each(done[:min(len(done), shown)], link), ", ")
	if len(done) > shown {
		line += fmt.Sprintf(" and %d more", len(done)-shown)
	}
	return line
}

// showGraph folds the graph of a large plan away. That of one stage would only repeat its list.
func (p Pull) showGraph(body *page, stages []stage) {
	graph := flowchart(p.Plan, stages)
	switch {
	case graph == "" || len(stages) == 1:
	case len(p.Lanes) <= maxUnfolded:
		body.block(escape.Fence(graph, "mermaid"))
	default:
		body.block(fold("Graph", "what waits for what", escape.Fence(graph, "mermaid")))
	}
}
