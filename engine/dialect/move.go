package dialect

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// moves gives the new wave of each lane that changes waves.
type moves map[*draft]int

// mover rewrites one of the places that put lanes in waves. A plan may have
// several, and all must stay in step. It adds to the edits of those before it.
type mover func(m moves, edits []edit) []edit

// span is a range of a source's text.
type span struct{ start, end int }

// member is where a wave lists a lane. The lane is nil for anything else in the list.
type member struct {
	lane *draft
	span
}

// renumber moves a lane whose own field gives its wave.
func renumber(lane *draft, number span) mover {
	return func(m moves, edits []edit) []edit {
		if to, moved := m[lane]; moved {
			return append(edits, edit{lane.Source, number.start, number.end, strconv.Itoa(to)})
		}
		return edits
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
	return func(m moves, earlier []edit) []edit {
		slices.SortStableFunc(earlier, compareEdits)
		carried := make([]bool, len(earlier))
		var edits []edit
		arriving := map[int][]string{}
		for _, group := range groups {
			for _, member := range group.members {
				to, moved := m[member.lane]
				if !moved {
					continue
				}
				content := withoutTrailingBlanks(text[member.start:member.end])
				if member.start+len(content) == group.end {
					// The blank lines after a wave's last lane set off what follows.
					member.end = group.end
				}
				edits = append(edits, edit{source, member.start, member.end, ""})
				// The lane's own wave field is renumbered on the way.
				var inner []edit
				at, _ := slices.BinarySearchFunc(earlier, edit{source: source, start: member.start}, compareEdits)
				for ; at < len(earlier) && earlier[at].source == source && earlier[at].end <= member.start+len(content); at++ {
					e := earlier[at]
					inner = append(inner, edit{source, e.start - member.start, e.end - member.start, e.text})
					carried[at] = true
				}
				content, _ = splice(content, inner)
				arriving[to] = append(arriving[to], asBlock(content, lineEnding(text)))
			}
		}
		edits = settleInsertions(edits, placeLines(source, text, groups, arriving))
		for i, e := range earlier {
			if !carried[i] {
				edits = append(edits, e)
			}
		}
		return edits
	}
}

// asBlock ends a lane's lines, and sets them off unless they are a tight item.
func asBlock(lines, newline string) string {
	lines = strings.TrimRight(lines, "\r\n") + newline
	if strings.Contains(lines, newline+newline) || strings.HasPrefix(lines, "#") {
		return newline + lines
	}
	return lines
}

// placeLines adds lanes to the end of their waves. A new wave follows the last one before it.
func placeLines(source, text string, groups []*lineGroup, arriving map[int][]string) []edit {
	// A wave may have two headings, of which only one lists its lanes.
	byNumber := map[int]*lineGroup{}
	for _, group := range groups {
		if byNumber[group.number] == nil || len(group.members) > 0 {
			byNumber[group.number] = group
		}
	}
	numbers := slices.Sorted(maps.Keys(byNumber))
	newline := lineEnding(text)
	var edits []edit
	for _, number := range slices.Sorted(maps.Keys(arriving)) {
		lines := strings.Join(arriving[number], "")
		at, exists := slices.BinarySearch(numbers, number)
		if exists {
			edits = append(edits, insertLines(source, text, byNumber[number].end, lines))
			continue
		}
		previous := byNumber[numbers[max(at-1, 0)]]
		title := newline + previous.title + strconv.Itoa(number) + newline
		if previous.spaced {
			title += newline
		}
		edits = append(edits, insertLines(source, text, previous.after, title+strings.TrimLeft(lines, "\r\n")))
	}
	return edits
}

// settleInsertions moves an insertion that falls inside a deletion to its start.
func settleInsertions(deletions, insertions []edit) []edit {
	slices.SortFunc(deletions, compareEdits)
	for i, e := range insertions {
		if at, _ := slices.BinarySearchFunc(deletions, e, compareEdits); at > 0 && deletions[at-1].end > e.start {
			insertions[i].start, insertions[i].end = deletions[at-1].start, deletions[at-1].start
		}
	}
	return append(deletions, insertions...)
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

func withoutTrailingBlanks(lines string) string {
	end := len(strings.TrimRight(lines, " \t\r\n"))
	if newline := strings.IndexByte(lines[end:], '\n'); newline >= 0 {
		return lines[:end+newline+1]
	}
	return lines
}
