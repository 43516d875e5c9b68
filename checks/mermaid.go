package checks

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"planlane/engine/escape"
	"planlane/engine/plan"
)

// Mermaid's defaults for maxTextSize and maxEdges.
const (
	maxMermaidText  = 50_000
	maxMermaidEdges = 500
)

// Mermaid returns a flowchart of the lanes still to do, with a box for each
// wave. It is empty if there are none, or too many for Mermaid to draw.
func Mermaid(report *plan.Report) string {
	stages := make([]stage, len(report.Waves))
	for i, wave := range report.Waves {
		stages[i] = stage{fmt.Sprint("Wave ", i+1), wave}
	}
	return flowchart(report, stages)
}

func flowchart(report *plan.Report, stages []stage) string {
	if len(stages) == 0 {
		return ""
	}
	var graph strings.Builder
	// The graph is scaled to the page's width, which on a phone is little, so its longer side runs down.
	direction := "LR"
	length := 0
	width := 0
	for _, stage := range stages {
		length += len(slices.MaxFunc(stage.Jobs, func(a, b []string) int { return len(a) - len(b) }))
		width = max(width, len(stage.Jobs))
	}
	if length > width {
		direction = "TB"
	}
	graph.WriteString("flowchart " + direction + "\n")
	lanes := report.Plan.LanesByID()
	nodes := map[string]int{}
	waits := waitsOf(report)
	var edges []string
	for i, stage := range stages {
		fmt.Fprintf(&graph, "  subgraph w%d [\"%s\"]\n", i+1, stage.title)
		before := map[string]string{}
		for _, job := range stage.Jobs {
			for j, id := range job[1:] {
				before[id] = job[j]
			}
		}
		for _, id := range stage.Lanes() {
			nodes[id] = len(nodes) + 1
			fmt.Fprintf(&graph, "    n%d[\"%s\"]\n", nodes[id], nodeLabel(lanes[id]))
			for _, need := range waits[id] {
				if from, drawn := nodes[need.lane]; drawn {
					edges = append(edges, fmt.Sprintf("  n%d %s n%d\n", from, need.arrow(), nodes[id]))
				}
			}
			// The lanes of a job run in turn, whether or not the plan says that they must.
			if previous, follows := before[id]; follows && !slices.ContainsFunc(waits[id], func(w wait) bool { return w.lane == previous }) {
				edges = append(edges, fmt.Sprintf("  n%d -.-> n%d\n", nodes[previous], nodes[id]))
			}
			if graph.Len() > maxMermaidText || len(edges) >= maxMermaidEdges {
				return ""
			}
		}
		graph.WriteString("  end\n")
		if i > 0 {
			edges = append(edges, fmt.Sprintf("  w%d -.-> w%d\n", i, i+1))
		}
	}
	graph.WriteString(strings.Join(edges, ""))
	if graph.Len() > maxMermaidText {
		return ""
	}
	return graph.String()
}

func (w wait) arrow() string {
	if w.why == statedInPlan {
		return "-->"
	}
	return "-.->"
}

// nodeLabel writes all that could be syntax as entity codes.
func nodeLabel(lane *plan.Lane) string {
	const width = 48
	text := lane.ID
	if lane.Title != "" && lane.Title != lane.ID {
		text += " · " + strings.ReplaceAll(lane.Title, "`", "")
	}
	var label strings.Builder
	for _, r := range escape.Clip(text, width) {
		if unicode.In(r, unicode.Letter, unicode.Digit) || strings.ContainsRune(" ,/·…", r) {
			label.WriteRune(r)
		} else {
			fmt.Fprintf(&label, "#%d;", r)
		}
	}
	// Mermaid takes any line that holds "direction LR" for that statement.
	return strings.ReplaceAll(label.String(), "direction ", "direction#32;")
}
