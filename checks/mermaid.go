package checks

import (
	"fmt"
	"strings"
	"unicode"

	"planlane/engine/plan"
)

// Mermaid's defaults for maxTextSize and maxEdges.
const (
	maxMermaidText  = 50_000
	maxMermaidEdges = 500
)

// Mermaid returns a flowchart of the lanes still to do, with a box for each
// wave, numbered from firstWave. It is empty if there are none, or too many for Mermaid to draw.
func Mermaid(report *plan.Report, firstWave int) string {
	if len(report.Waves) == 0 {
		return ""
	}
	var graph strings.Builder
	// The graph is scaled to the page's width, which on a phone is little, so its longer side runs down.
	direction := "LR"
	if widest, _ := report.MaxParallelism(); len(report.Waves) > widest {
		direction = "TB"
	}
	graph.WriteString("flowchart " + direction + "\n")
	lanes, nodes := lanesByID(report), map[string]int{}
	var edges []string
	for i, wave := range report.Waves {
		fmt.Fprintf(&graph, "  subgraph w%d [\"Wave %d\"]\n", i+1, firstWave+i)
		for _, id := range wave.Lanes() {
			nodes[id] = len(nodes) + 1
			fmt.Fprintf(&graph, "    n%d[\"%s\"]\n", nodes[id], nodeLabel(lanes[id]))
			for _, need := range report.Needs[id] {
				if from, drawn := nodes[need]; drawn {
					edges = append(edges, fmt.Sprintf("  n%d --> n%d\n", from, nodes[id]))
				}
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

// nodeLabel writes all that could be syntax as entity codes.
func nodeLabel(lane *plan.Lane) string {
	const width = 48
	text := lane.ID
	if lane.Title != "" && lane.Title != lane.ID {
		text += " · " + lane.Title
	}
	var label strings.Builder
	for _, r := range clip(text, width) {
		if unicode.In(r, unicode.Letter, unicode.Digit) || strings.ContainsRune(" ,/·…", r) {
			label.WriteRune(r)
		} else {
			fmt.Fprintf(&label, "#%d;", r)
		}
	}
	// Mermaid takes any line that holds "direction LR" for that statement.
	return strings.ReplaceAll(label.String(), "direction ", "direction#32;")
}
