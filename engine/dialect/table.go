package dialect

import (
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// table is a run of rows, less its header and the dashes below that.
type table struct {
	header []string
	rows   [][]string
	blocks []markdown.Block
	// end is the index of the block after it.
	end int
}

func tableAt(blocks []markdown.Block, start int) table {
	t := table{header: blocks[start].Cells(), end: start + 1}
	for t.end < len(blocks) && blocks[t.end].Kind == markdown.Row && blocks[t.end].Line == blocks[t.end-1].Line+1 {
		t.end++
	}
	t.blocks = blocks[min(start+2, t.end):t.end]
	for i := range t.blocks {
		t.rows = append(t.rows, t.blocks[i].Cells())
	}
	return t
}

// column returns the first column whose title starts with one of prefixes, or -1.
func (t table) column(prefixes ...string) int {
	for _, prefix := range prefixes {
		if at := slices.IndexFunc(t.header, func(title string) bool { return strings.HasPrefix(strings.ToLower(plain(title)), prefix) }); at >= 0 {
			return at
		}
	}
	return -1
}

var taskTitles = []string{"task", "todo", "step", "任务"}

// laneColumn returns the column that names lanes, or -1. One titled "#" may only count the rows.
func (t table) laneColumn() int {
	if ids := t.column("id"); ids >= 0 {
		return ids
	}
	tasks, numbers := t.column(taskTitles...), t.column("#")
	namesLanes := func(row []string) bool { return len(leadingReferences(cell(row, tasks))) > 0 }
	switch {
	case numbers < 0, len(t.rows) > 0 && namesLanes(t.rows[0]):
		return tasks
	case tasks < 0 && t.column("commit", "message") >= 0:
		return -1
	case tasks >= 0, t.column("depend", "blocked", "deps", "依赖", "wave", "波次") >= 0:
		return numbers
	}
	return -1
}

func cell(row []string, column int) string {
	if column < 0 || column >= len(row) {
		return ""
	}
	return row[column]
}

// readTables reads dispatch plans, and tables that give each task's
// dependencies, wave or files. What a lane says of itself comes first.
func (r *reading) readTables(p page, blocks []markdown.Block) {
	for i := 0; i < len(blocks); i++ {
		if blocks[i].Kind != markdown.Row {
			continue
		}
		t := tableAt(blocks, i)
		i = t.end - 1
		tasks := t.laneColumn()
		waves := t.column("wave", "波次")
		hasRowPerWave := waves >= 0 && waves < tasks && t.column("depend", "blocked") < 0
		switch {
		case tasks < 0:
		case r.countsOtherThings(t):
			r.noteUnread(p.name, t.blocks[0].Line, "the rows of this table do not look like the plan's tasks, so it gives them no order",
				"if they are its tasks, title the `#` column `Task`")
		case hasRowPerWave && r.format.hasWaves():
			r.readDispatchTable(p, t, waves, tasks)
		default:
			r.readTaskTable(p, t, waves, tasks)
		}
	}
}

// countsOtherThings reports whether a table has only its row numbers to tie it to the lanes,
// and most rows share no word with the lane of their number, as in a table of risks.
func (r *reading) countsOtherThings(t table) bool {
	if len(t.header) <= 2 || t.column(taskTitles...) >= 0 || t.column("id", "wave", "波次", "file", "文件") >= 0 {
		return false
	}
	alike := 0
	numbers := t.laneColumn()
	for _, row := range t.rows {
		lanes := r.known(leadingReferences(cell(row, numbers)))
		if len(lanes) > 0 && repeatsTitle(row, lanes[0].Title) {
			alike++
		}
	}
	return 2*alike < len(t.rows)
}

func repeatsTitle(row []string, title string) bool {
	isShort := func(word string) bool { return len(word) <= len("the") }
	words := slices.DeleteFunc(strings.Fields(strings.ToLower(title)), isShort)
	return slices.Contains(row, title) || containsAny(strings.Join(row, " "), words...)
}

func (r *reading) readTaskTable(p page, t table, waves, tasks int) {
	needs, files := t.column("depend", "blocked", "deps", "依赖"), t.column("file", "文件")
	for i, row := range t.rows {
		lanes := r.known(leadingReferences(cell(row, tasks)))
		line := t.blocks[i].Line
		if needs >= 0 {
			r.stateNeeds(lanes, cell(row, needs), line)
		}
		w := parseWave(waveValue, cell(row, waves))
		if w != nil && r.format.hasWaves() {
			assign(lanes, w)
		}
		if len(lanes) != 1 {
			continue
		}
		if w != nil {
			if start := cellOffset(p, &t.blocks[i], waves); strings.HasPrefix(p.Source[start:], row[waves]) {
				r.movers = append(r.movers, renumber(lanes[0], span{start + w.at.start, start + w.at.end}))
			}
		}
		if listed := prose.ListedFiles("", cell(row, files), false); len(listed) > 0 && lanes[0].inferred {
			lane := lanes[0]
			lane.forgetFiles()
			lane.inferred = false
			lane.unknownNames = nil
			r.addFiles(lane, line, listed)
		}
	}
}

// stateNeeds gives lanes the dependencies that a table or matrix lists for
// them. Such lists are loose, so an id that names no lane is passed over.
func (r *reading) stateNeeds(lanes []*draft, value string, line int) {
	references, whole := prose.References(value)
	if len(lanes) == 1 {
		lanes[0].addHints(value, references)
	}
	namesNothing := len(references) == 0 && !prose.SaysNone(value) && value != ""
	for _, lane := range lanes {
		isSilent := lane.DependsLine == 0 && !lane.StatesNeeds
		if isSilent && value != "" && (namesNothing || !whole) {
			lane.unclearLine = line
		}
	}
	if namesNothing {
		return
	}
	var awaited []string
	for _, other := range r.known(references) {
		awaited = append(awaited, other.ID)
	}
	for _, lane := range lanes {
		if lane.DependsLine == 0 && r.countEdges(len(awaited)) {
			lane.DependsOn = slices.DeleteFunc(slices.Clone(awaited), func(id string) bool { return id == lane.ID })
			lane.DependsLine = line
			lane.StatesNeeds = whole && len(awaited) >= len(references) && !r.format.keepsListOrder
		}
	}
}

func cellOffset(p page, row *markdown.Block, column int) int {
	raw := markdown.SplitOutsideCode(p.Source[row.Offset:p.LineStart(row.Line+1)], "|")
	offset := row.Offset
	for _, before := range raw[:min(column+1, len(raw)-1)] {
		offset += len(before) + 1
	}
	return len(p.Source) - len(strings.TrimLeft(p.Source[offset:], " \t"))
}
