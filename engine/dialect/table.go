package dialect

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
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
		tasks, waves := t.column("id", "#", "task", "todo", "step", "任务"), t.column("wave", "波次")
		switch {
		case tasks < 0:
		case waves >= 0 && waves < tasks && t.column("depend", "blocked") < 0 && r.plan.Dialect != Speckit:
			r.readDispatchTable(p, t, waves, tasks)
		default:
			r.readTaskTable(p, t, waves, tasks)
		}
	}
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
		if w != nil && r.plan.Dialect != Speckit {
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
			lane.Files, lane.FileLines, lane.Existing, lane.named, lane.inferred = nil, nil, nil, nil, false
			r.addFiles(lane, line, listed)
		}
	}
}

// stateNeeds gives lanes the dependencies that a table or matrix lists for
// them. Such lists are loose, so an id that names no lane is passed over.
func (r *reading) stateNeeds(lanes []*draft, value string, line int) {
	references, whole := prose.References(value)
	if len(references) == 0 && !prose.SaysNone(value) && value != "" {
		return
	}
	var awaited []string
	for _, other := range r.known(references) {
		awaited = append(awaited, other.ID)
	}
	for _, lane := range lanes {
		if lane.DependsLine == 0 && r.spend(len(awaited)) {
			lane.DependsOn = slices.DeleteFunc(slices.Clone(awaited), func(id string) bool { return id == lane.ID })
			lane.DependsLine = line
			lane.stated = whole && len(awaited) >= len(references) && r.plan.Dialect != Speckit && r.plan.Dialect != Kiro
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

func (r *reading) readDispatchTable(p page, t table, waves, tasks int) {
	dispatch := dispatchTable{table: t, page: p, waves: waves, tasks: tasks, lanes: make([][]*draft, len(t.rows))}
	for i, row := range t.rows {
		if w := parseWave(waveValue, cell(row, waves)); w != nil {
			dispatch.lanes[i] = r.known(referencesIn(strings.ReplaceAll(cell(row, tasks), "·", ",")))
			assign(dispatch.lanes[i], w)
		}
	}
	r.movers = append(r.movers, func(m moves) []edit { return dispatch.move(m, r.lookup()) })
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
		cells, end := make([][]string, len(t.header)), t.endOfRow(len(t.rows)-1)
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

// looseIDPattern only finds where ids are. References then reads them.
const looseIDPattern = `[A-Za-z]*\d(?:[\w.]*\w)?`

var (
	idList        = `((?:(?i:tasks?) )?\**` + looseIDPattern + `\**(?: ?(?:,|/|and|&|-|–|, and) ?(?:(?i:tasks?) )?` + looseIDPattern + `)*)\**`
	orderSentence = regexp.MustCompile(`(?:^|[.;:] |\n)` + idList + `(?: \([^)]*\))?:? (?:(?i:(depends? on|requires?))|(?i:blocks?|before|must (?:complete|finish|be done) before)) ([^.;\n]*(?:\.\d[^.;\n]*)?)`)
	matrixRow     = regexp.MustCompile(`^\**` + idList + `[:：]\**\s*(.*)`)
	matrixColumns = regexp.MustCompile(`\s[—–|-]\s|\s*[→;|]|,? [Bb]locks`)
)

// readOrderNotes reads a dependency matrix, and sentences such as "T005 depends on T001".
func (r *reading) readOrderNotes(blocks []markdown.Block) {
	matrixEnd := 0
	for i := range blocks {
		b := &blocks[i]
		if b.Kind == markdown.Heading && strings.Contains(b.Label, "dependency matrix") {
			matrixEnd = markdown.End(blocks, i)
		}
		if b.Kind != markdown.Text || !strings.ContainsAny(b.Text, digits) || r.plan.Oversized {
			continue
		}
		if i >= matrixEnd || !r.readMatrixRow(b) {
			r.readOrderSentences(b)
		}
	}
}

func (r *reading) readMatrixRow(b *markdown.Block) bool {
	row := matrixRow.FindStringSubmatch(b.Text)
	if row != nil {
		r.stateNeeds(r.known(referencesIn(row[1])), cmp.Or(matrixColumns.Split(row[2], 2)[0], "none"), b.Line)
	}
	return row != nil
}

func (r *reading) readOrderSentences(b *markdown.Block) {
	if !containsAny(b.Text, "depend", "require", "block", "before") {
		return
	}
	for _, match := range orderSentence.FindAllStringSubmatch(strings.ReplaceAll(b.Text, ":** ", ": "), -1) {
		subjects, objects := referencesIn(match[1]), referencesIn(match[3])
		if len(subjects) == 0 || !isPlainlyLane(subjects[0]) {
			continue
		}
		for _, lane := range r.known(subjects) {
			switch {
			case !r.spend(len(objects)):
				return
			case match[2] == "":
				lane.precedes = append(lane.precedes, objects...)
			default:
				lane.mentioned, lane.mentionLine = append(lane.mentioned, objects...), b.Line
			}
		}
	}
}

// isPlainlyLane is for sentences, where a bare number is rarely a lane.
func isPlainlyLane(reference prose.Reference) bool {
	return reference.Named || !isDigit(reference.First[0]) || strings.Contains(reference.First, ".")
}

// containsAny looks for lower-case words in any case. It spares most text a slower pattern.
func containsAny(text string, words ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
