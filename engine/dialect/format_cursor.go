package dialect

import (
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/plan"
)

// cursor is a plan of Cursor's Plan Mode. Its lanes are the todos of its front matter, and the page explains them.
var cursor = format{
	name:             "cursor",
	places:           []string{"*.plan.md", "**/.cursor/*.plan.md", "**/{,.}plans/**/*.plan.md"},
	archives:         "**/" + archiveFolder + "/**",
	projectFolders:   map[string]string{".cursor": ".cursor"},
	markdown:         &markdownReader{detect: detectCursor, read: (*reading).readCursor, goesByPlace: true},
	delay:            (*reading).moveToWaves,
	writeOrder:       laneByLane((*reading).writeTodoNeeds),
	explainsItsLanes: true,
}

func detectCursor(s *survey) match {
	var lanes []candidate
	for i, todo := range todosOf(s.page) {
		// readCursor puts a block for each before those of the page.
		lanes = append(lanes, candidate{id: todo.text("id"), title: todo.text("content"), start: i, end: i + 1})
	}
	if len(lanes) > 0 {
		return match{likelihood: certain, lanes: numberByPosition(lanes, func(candidate) string { return "" })}
	}
	// Earlier versions list them as boxes at the end.
	boxes := boxesUnder(s, func(heading *markdown.Block) bool { return heading.Text == "To-dos" })
	if len(boxes) > 0 {
		return match{likelihood: possible, lanes: lanesOf(s.page, []*group{{boxes: outermost(boxes)}})}
	}
	return match{likelihood: possible, lanes: detectPhases(s).lanes}
}

func (r *reading) readCursor(p page, candidates []candidate) []candidate {
	todos := todosOf(p)
	if len(todos) == 0 {
		return r.readGroups(p, candidates)
	}
	var boxes []markdown.Block
	for _, todo := range todos {
		boxes = append(boxes, r.boxOf(p, todo))
	}
	below := filter(p.Blocks, func(b markdown.Block) bool { return b.Line > todos[len(todos)-1].lastLine })
	p.Blocks = slices.Concat(boxes, below)
	// The digest is taken again, now that each status is a mark.
	r.digest.Reset()
	r.addToDigest(p.Unmarked(0, len(p.Source), p.Blocks))

	lanes := r.readItems(p, candidates)
	for i, todo := range todos {
		lane := r.lanes[i]
		lane.todo = todo
		// The lines between the last todo and the page are not its own.
		lane.Text = strings.TrimSpace(p.Unmarked(p.LineStart(todo.line), p.LineStart(todo.lastLine+1), boxes[i:i+1]))
		lane.Manual = lane.Manual || statuses[todo.text("status")].parked
		isBadID := strings.ContainsFunc(lane.ID, isControl) || len(lane.ID) > maxTitle
		if isBadID || todo.members[0].key == "" || todo.text("content") == "" {
			r.syntaxError(p.name, todo.line, "this todo has no usable id or no content", "write `- id: add-cart`, and `content: Add the cart` below it")
		}
		for _, member := range todo.members {
			switch {
			case member.key == "dependencies":
				lane.DependsOn = member.list()
				lane.DependsLine = member.line
				lane.StatesNeeds = true
				r.countReferences(len(lane.DependsOn), p.name, member.line)
			case !slices.Contains([]string{"id", "content", "status"}, member.key), todo.member(member.key) != member:
				r.blockUnread(p.name, member.line, "this line of todo "+lane.ID+" was not read", "give each todo one id, content, status and dependencies")
			}
		}
	}
	return lanes
}

// boxOf makes a todo into a box whose mark is its whole status line, so that one with no status can gain it.
func (r *reading) boxOf(p page, todo *todo) markdown.Block {
	mark := markdown.Mark{Start: p.lineEnd(todo.lastLine), End: p.lineEnd(todo.lastLine)}
	mark.Ticked = lineEnding(p.Source) + strings.Repeat(" ", todo.indent) + "status: completed"
	if member := todo.member("status"); member != nil {
		status, isKnown := statuses[member.text()]
		switch {
		case !isKnown || len(member.lines) > 1:
			r.syntaxError(p.name, member.line, "this status is not one of the format's", "write pending, in_progress, completed or cancelled") //nolint:misspell // The format's own spelling.
		case member.line == todo.line:
			r.syntaxError(p.name, member.line, "this todo starts with its status", "put its id first")
		default:
			mark.Start = len(strings.TrimRight(p.Source[:p.LineStart(member.line)], "\r\n"))
			mark.End = p.lineEnd(member.line)
			mark.Done = status.done
		}
	}
	return markdown.Block{
		Item: true, Depth: 1, Line: todo.line, LastLine: todo.lastLine, Offset: p.LineStart(todo.line),
		Text: todo.text("content"), Marks: []markdown.Mark{mark},
	}
}

func (r *reading) writeTodoNeeds(lane *draft, waits, beside []*draft) []edit {
	if lane.todo == nil {
		return writeOrderLines(lane, waits, beside, "")
	}
	text := "dependencies: " + quotedList(plan.Distinct(slices.Concat(lane.DependsOn, idsOf(waits))))
	p := lane.page
	if old := lane.todo.member("dependencies"); old != nil {
		return []edit{{p.name, p.LineStart(old.line) + lane.todo.indent, p.lineEnd(old.line + len(old.lines) - 1), text}}
	}
	end := p.lineEnd(lane.todo.lastLine)
	return []edit{{p.name, end, end, lineEnding(p.Source) + strings.Repeat(" ", lane.todo.indent) + text}}
}
