package dialect

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/dialect/internal/jsondoc"
)

// moves gives the new wave of each lane that changes waves.
type moves map[*draft]int

// mover rewrites one of the places that put lanes in waves. A plan may have
// several, and all must stay in step.
type mover func(moves) []edit

// span is a range of a source's text.
type span struct{ start, end int }

// member is where a wave lists a lane. The lane is nil for anything else in the list.
type member struct {
	lane *draft
	span
}

// renumber moves a lane whose own field gives its wave.
func renumber(lane *draft, number span) mover {
	return func(m moves) []edit {
		if to, moved := m[lane]; moved {
			return []edit{{lane.Source, number.start, number.end, strconv.Itoa(to)}}
		}
		return nil
	}
}

// lineGroup is a wave whose lanes are runs of whole lines: a section or a branch of a tree.
type lineGroup struct {
	number int
	// title is the wave's own line, up to its number.
	title   string
	members []member
	// end is where another lane would go, and after is where another wave would.
	end, after int
	// spaced is set when a blank line follows the title.
	spaced bool
}

func moveLines(source, text string, groups []*lineGroup) mover {
	return func(m moves) []edit {
		var edits []edit
		newline := lineEnding(text)
		arriving := map[int][]string{}
		existing := map[int]*lineGroup{}
		for _, group := range groups {
			if existing[group.number] == nil || len(group.members) > 0 {
				existing[group.number] = group
			}
			for _, member := range group.members {
				if to, moved := m[member.lane]; moved {
					lines, gap := withoutTrailingBlanks(text[member.start:member.end])
					if gap != "" && len(group.members) > 1 && member == group.members[len(group.members)-1] {
						member.end = member.start + len(lines)
					}
					edits = append(edits, edit{source, member.start, member.end, ""})
					if lines = strings.TrimRight(lines, "\r\n") + newline; strings.Contains(lines, newline+newline) || lines[0] == '#' {
						lines = newline + lines
					}
					arriving[to] = append(arriving[to], lines)
				}
			}
		}
		for _, number := range slices.Sorted(maps.Keys(arriving)) {
			lines := strings.Join(arriving[number], "")
			if group := existing[number]; group != nil {
				edits = append(edits, insertLines(source, text, group.end, lines))
				continue
			}
			last := groups[0]
			for _, group := range groups {
				if group.number < number && (len(group.members) > 0 || len(last.members) == 0) {
					last = group
				}
			}
			title := newline + last.title + strconv.Itoa(number) + newline
			if last.spaced {
				title += newline
			}
			edits = append(edits, insertLines(source, text, last.after, title+strings.TrimLeft(lines, "\r\n")))
		}
		return settleInsertions(edits)
	}
}

// settleInsertions moves an insertion that falls inside a deletion to its end.
func settleInsertions(edits []edit) []edit {
	var deletions []edit
	for _, e := range edits {
		if e.start < e.end {
			deletions = append(deletions, e)
		}
	}
	slices.SortFunc(deletions, func(a, b edit) int { return a.start - b.start })
	for i, e := range edits {
		at, _ := slices.BinarySearchFunc(deletions, e.start, func(d edit, offset int) int { return d.start - offset })
		if e.start == e.end && at > 0 && deletions[at-1].end > e.start {
			edits[i].start, edits[i].end = deletions[at-1].start, deletions[at-1].start
		}
	}
	return edits
}

func insertLines(source, text string, at int, lines string) edit {
	if at == len(text) && !strings.HasSuffix(text, "\n") {
		lines = lineEnding(text) + lines
	}
	return edit{source, at, at, lines}
}

func lineEnding(text string) string {
	if end := strings.IndexByte(text, '\n'); end > 0 && text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func withoutTrailingBlanks(lines string) (content, gap string) {
	end := len(strings.TrimRight(lines, " \t\r\n"))
	if newline := strings.IndexByte(lines[end:], '\n'); newline >= 0 {
		return lines[:end+newline+1], lines[end+newline+1:]
	}
	return lines, ""
}

// jsonGroup is a wave that is a JSON object with a number and an array of lanes.
type jsonGroup struct {
	number                int
	object, counter, list *jsondoc.Value
	lanes                 map[*jsondoc.Value]*draft
}

// moveJSON edits the groups of the JSON that starts at offset base of a source.
func moveJSON(source, text string, base int, groups []jsonGroup) mover {
	return func(m moves) []edit {
		text := text[base:]
		arriving := map[int][]string{}
		for _, group := range groups {
			for _, item := range group.list.Items {
				if to, moved := m[group.lanes[item]]; moved {
					arriving[to] = append(arriving[to], text[item.Start:item.End])
				}
			}
		}
		var edits []edit
		for _, group := range groups {
			var items []string
			for _, item := range group.list.Items {
				if _, moved := m[group.lanes[item]]; !moved {
					items = append(items, text[item.Start:item.End])
				}
			}
			if len(items) < len(group.list.Items) || arriving[group.number] != nil {
				array := arrayLike(text, group.list, append(items, arriving[group.number]...))
				edits = append(edits, edit{source, base + group.list.Start, base + group.list.End, array})
				delete(arriving, group.number)
			}
		}
		for _, number := range slices.Sorted(maps.Keys(arriving)) {
			model := groups[0]
			for _, group := range groups {
				if group.number < number {
					model = group
				}
			}
			edits = append(edits, edit{source, base + model.object.End, base + model.object.End, model.sibling(text, number, arriving[number])})
		}
		return edits
	}
}

// sibling writes a new group in the layout of g, to follow it.
func (g jsonGroup) sibling(text string, number int, items []string) string {
	members := []string{text[g.list.KeyStart:g.list.Start] + arrayLike(text, g.list, items)}
	if g.counter != nil {
		members = slices.Insert(members, 0, text[g.counter.KeyStart:g.counter.Start]+strconv.Itoa(number))
	}
	lead := spaceBefore(text, g.object.Items[0].KeyStart)
	return separator(spaceBefore(text, g.object.Start)) + "{" + lead + strings.Join(members, separator(lead)) + spaceBefore(text, g.object.End-1) + "}"
}

// arrayLike writes items with the spacing of an existing array.
func arrayLike(text string, model *jsondoc.Value, items []string) string {
	if len(items) == 0 || len(model.Items) == 0 {
		return "[" + strings.Join(items, ", ") + "]"
	}
	lead := spaceBefore(text, model.Items[0].Start)
	between := separator(lead)
	if len(model.Items) > 1 {
		between = text[model.Items[0].End:model.Items[1].Start]
	}
	return "[" + lead + strings.Join(items, between) + spaceBefore(text, model.End-1) + "]"
}

func separator(lead string) string {
	if lead == "" {
		return ", "
	}
	return "," + lead
}

func spaceBefore(text string, offset int) string {
	return text[len(strings.TrimRight(text[:offset], " \t\r\n")):offset]
}

// setMember gives an object's member a new value, adding the member if need be.
func setMember(source, text string, object *jsondoc.Value, key, value string) edit {
	if old := object.Get(key); old != nil {
		return edit{source, old.Start, old.End, value}
	}
	// Next to the first member, so that no other line gains a comma.
	first := object.Items[0]
	return edit{source, first.KeyStart, first.KeyStart, strconv.Quote(key) + ": " + value + separator(spaceBefore(text, first.KeyStart))}
}
