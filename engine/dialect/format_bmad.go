package dialect

import (
	"regexp"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// bmad is a BMAD story. Its lanes are under "Tasks / Subtasks", in order, and the rest explains them.
var bmad = format{
	name:             "bmad",
	places:           []string{"**/{docs/stories,sprint-artifacts,implementation-artifacts}/**/{,story-}[0-9]*[-.][0-9]*.md"},
	archives:         "**/" + archiveFolder + "/**",
	projectFolders:   map[string]string{"_bmad-output": "_bmad-output"},
	markdown:         &markdownReader{detect: detectBMAD, read: (*reading).readGroups, goesByPlace: true},
	delay:            (*reading).moveToWaves,
	writeOrder:       needsLines("Task"),
	explainsItsLanes: true,
}

var namesTasks = regexp.MustCompile(`(?i)` + prose.TaskWords)

func detectBMAD(s *survey) match {
	boxes := boxesUnder(s, func(heading *markdown.Block) bool {
		return heading.Level > 1 && namesTasks.MatchString(headOf(heading))
	})
	m := match{likelihood: possible, lanes: lanesOf(s.page, filter(groupsOf(s.page, boxes), (*group).hasBoxes))}
	// A task's heading holds its steps. One in the notes below holds none of the boxes.
	if len(s.taskHeadings) > 0 && (len(boxes) == 0 || countOutside(boxes[:1], s.taskHeadings) == 0) {
		m.lanes = withOddHeadings(s.page, s.taskHeadings)
	}
	if s.has(func(b *markdown.Block) bool { return b.Kind == markdown.Heading && b.Text == "Tasks / Subtasks" }) {
		m.likelihood = certain
	}
	return m
}

// boxesUnder returns the boxes in the sections whose headings pass a test.
func boxesUnder(s *survey, test func(heading *markdown.Block) bool) []candidate {
	// Blocks before next have been looked at, and end is that of the last section that passed.
	var next, end int
	return filter(s.boxes, func(box candidate) bool {
		for ; next < box.start; next++ {
			if b := &s.Blocks[next]; next >= end && b.Kind == markdown.Heading && test(b) {
				end = markdown.End(s.Blocks, next)
			}
		}
		return box.start < end
	})
}
