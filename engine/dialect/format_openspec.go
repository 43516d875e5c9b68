package dialect

import "planlane/engine/dialect/internal/markdown"

// openspec is the tasks.md of an OpenSpec change: numbered groups of boxes, in order.
var openspec = format{
	name: "openspec",
	// A finished change lies one folder deeper, in changes/archive.
	places:         []string{"**/openspec/changes/*/tasks.md"},
	projectFolders: map[string]string{"openspec": "openspec"},
	markdown:       &markdownReader{detect: detectOpenspec, read: (*reading).readGroups, goesByPlace: true},
	delay:          (*reading).moveToWaves,
	writeOrder:     needsLines(""),
}

func detectOpenspec(s *survey) match {
	if s.saysMoreThanGroups() {
		return match{}
	}
	isWork := map[int]bool{}
	for _, box := range s.boxes {
		isWork[box.start] = true
	}
	// The tool counts a numbered box as a task under any title, "Acceptance" too.
	var boxes []candidate
	for i := range s.Blocks {
		if !s.Blocks[i].IsCheckbox() {
			continue
		}
		id, title := splitItem(s.Blocks[i].Text)
		if isWork[i] || id != "" && isDigit(id[0]) {
			boxes = append(boxes, candidate{id: id, title: title, start: i, end: markdown.End(s.Blocks, i)})
		}
	}
	return match{likelihood: possible, lanes: lanesOf(s.page, filter(groupsOf(s.page, boxes), (*group).hasBoxes))}
}
