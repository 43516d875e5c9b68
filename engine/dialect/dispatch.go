package dialect

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

func (r *reading) readDispatchTable(p page, t table, waves, tasks int) {
	dispatch := dispatchTable{table: t, page: p, waves: waves, tasks: tasks, lanes: make([][]*draft, len(t.rows))}
	for i, row := range t.rows {
		if w := parseWave(waveValue, cell(row, waves)); w != nil {
			dispatch.lanes[i] = r.known(referencesIn(strings.ReplaceAll(cell(row, tasks), "·", ",")))
			assign(dispatch.lanes[i], w)
		}
	}
	r.movers = append(r.movers, func(m moves, edits []edit) []edit { return append(edits, dispatch.move(m, r.lookup())...) })
}

// dispatchTable has a row for each wave. Its other cells may hold a note for
// each lane: "T1: subagent · T2: coordinator".
type dispatchTable struct {
	table
	page
	waves, tasks int
	lanes        [][]*draft
}

const noteSeparator = " · "

func (t dispatchTable) move(m moves, lanes *index) []edit {
	// arriving holds, for each wave, what each of its cells gains.
	arriving := map[int][][]string{}
	kept := map[int][][]string{}
	for i := range t.rows {
		if slices.ContainsFunc(t.lanes[i], func(lane *draft) bool { _, moved := m[lane]; return moved }) {
			kept[i] = t.divide(i, m, lanes, arriving)
		}
	}
	var edits []edit
	for i, row := range t.rows {
		var gained [][]string
		if w := parseWave(waveValue, cell(row, t.waves)); w != nil && w.number != nil {
			gained = arriving[*w.number]
			delete(arriving, *w.number)
		}
		if kept[i] != nil || gained != nil {
			if kept[i] == nil {
				kept[i] = t.divide(i, m, lanes, arriving)
			}
			edits = append(edits, edit{t.name, t.blocks[i].Offset, t.endOfRow(i), t.render(kept[i], gained)})
		}
	}
	for _, number := range slices.Sorted(maps.Keys(arriving)) {
		cells := make([][]string, len(t.header))
		end := t.endOfRow(len(t.rows) - 1)
		cells[t.waves] = []string{strconv.Itoa(number)}
		edits = append(edits, edit{t.name, end, end, lineEnding(t.Source) + t.render(cells, arriving[number])})
	}
	return edits
}

// divide returns what stays in each cell of a row, and adds the rest to arriving.
func (t dispatchTable) divide(row int, m moves, lanes *index, arriving map[int][][]string) [][]string {
	kept := make([][]string, len(t.header))
	place := func(lane *draft, column int, text string) {
		to, moved := m[lane]
		if !moved {
			kept[column] = append(kept[column], text)
			return
		}
		if arriving[to] == nil {
			arriving[to] = make([][]string, len(t.header))
		}
		arriving[to][column] = append(arriving[to][column], text)
	}
	for column := range t.header {
		if column == t.tasks {
			for _, lane := range t.lanes[row] {
				place(lane, column, lane.ID)
			}
			continue
		}
		for note := range strings.SplitSeq(cell(t.rows[row], column), noteSeparator) {
			if id, _, labelled := strings.Cut(note, ":"); labelled {
				place(lanes.find(plain(id)), column, note)
			} else if note != "" {
				place(nil, column, note)
			}
		}
	}
	return kept
}

func (t dispatchTable) render(kept, gained [][]string) string {
	row := "|"
	for column, parts := range kept {
		if gained != nil {
			parts = append(parts, gained[column]...)
		}
		between := noteSeparator
		if column == t.tasks {
			between = ", "
		}
		row += " " + strings.Join(parts, between) + " |"
	}
	return row
}

func (t dispatchTable) endOfRow(i int) int {
	return len(strings.TrimRight(t.Source[:t.LineStart(t.blocks[i].Line+1)], "\r\n"))
}
