package dialect

import (
	"fmt"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// kiro is Kiro's tasks.md: numbered boxes, in order, whose subtasks are the lanes. A graph in JSON may give waves.
var kiro = format{
	name:           "kiro",
	places:         []string{"**/.kiro/specs/*/tasks.md"},
	projectFolders: map[string]string{".kiro": ".kiro"},
	markdown:       &markdownReader{detect: detectKiro, read: (*reading).readKiro},
	delay:          (*reading).moveToWaves,
	writeOrder:     (*reading).appendWaveGraph,
	keepsListOrder: true,
}

func detectKiro(s *survey) match {
	m := match{likelihood: possible, lanes: s.numbered}
	m.outranksHeadings = s.has(func(b *markdown.Block) bool { return b.Depth > 1 && citesRequirements(b) })
	switch {
	case len(s.numbered) > 0 && s.has(isWaveGraph):
		m.likelihood = certain
	case len(s.numbered) == 0 && s.has(citesRequirements):
		m.lanes = numberByPosition(outermost(s.boxes), func(candidate) string { return "" })
	}
	return m
}

// readKiro leaves out each parent that only groups its subtasks.
func (r *reading) readKiro(p page, items []candidate) []candidate {
	var lanes, parents []candidate
	for i, c := range items {
		for len(parents) > 0 && !isParent(parents[len(parents)-1], c) {
			parents = parents[:len(parents)-1]
		}
		if i+1 < len(items) {
			end := min(c.end, items[i+1].start)
			if isParent(c, items[i+1]) && !slices.ContainsFunc(p.Blocks[c.start+1:end], isWork) {
				parents = append(parents, c)
				continue
			}
			c.end = end
		}
		if len(parents) > 0 {
			parent := parents[len(parents)-1]
			// A parent's subtasks are a section of their own, with a number that no heading has.
			c.section = -parent.start - 1
			c.parentTitle = parent.title
		}
		lanes = append(lanes, c)
	}
	return r.readItems(p, lanes)
}

func citesRequirements(b *markdown.Block) bool {
	return b.Depth > 0 && strings.HasPrefix(b.Text, "_") && slices.Contains([]string{"requirements", "要件", "需求"}, b.Label)
}

func isParent(c, other candidate) bool {
	return other.start < c.end || strings.HasPrefix(other.id, c.id+".")
}

// isWork reports whether a block below a parent asks for work that none of its
// subtasks would do. Such a parent is a lane too: its subtasks are often just its tests.
func isWork(b markdown.Block) bool { return b.Item && prose.LeadsWithWrite(b.Text) }

// appendWaveGraph writes Kiro's graph of waves, since a dependency there only adds to the order of the list.
func (r *reading) appendWaveGraph(o newOrder) []edit {
	if r.numbering.restarts > 0 {
		// Outside a lane, an id could be that of any phase.
		return nil
	}
	var rows []string
	for i, wave := range o.waves {
		rows = append(rows, fmt.Sprintf(`    {"id": %d, "tasks": %s}`, i, quotedList(wave.Lanes())))
	}
	graph := "\n\n## Task Dependency Graph\n\n```json\n{\n  \"waves\": [\n" + strings.Join(rows, ",\n") + "\n  ]\n}\n```"
	p := r.lanes[0].page
	end := len(strings.TrimRight(p.Source, "\r\n"))
	return []edit{{p.name, end, end, strings.ReplaceAll(graph, "\n", lineEnding(p.Source))}}
}
