package dialect

import (
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// This file reads the parts of a lane that have no known label by their shape.

// runOn reads the line below a field, which may be another field that has lost its colon.
func (d *describer) runOn(b *markdown.Block) {
	_, below, found := strings.Cut(b.Value, "\n")
	if !found || d.context() != otherField {
		return
	}
	d.orderIn(below, b.Line+1)
	if kindOf(b.Label) != filesField {
		d.unknownField(&markdown.Block{Line: b.Line + 1, Text: below})
	}
}

// fileTable reads a table that has a column of files, and returns the index of the block after it.
func (d *describer) fileTable(i int) int {
	t := tableAt(d.body, i)
	column := t.column("file", "文件")
	if column < 0 || d.context() != otherField {
		return t.end
	}
	for j, row := range t.rows {
		for _, file := range prose.ListedFiles("", cell(row, column), false) {
			d.entries = append(d.entries, mention{file, t.blocks[j].Line})
		}
	}
	return t.end
}

// maxOrderWords is the length of "Stap 1, 2 en 3".
const maxOrderWords = 5

// unknownField goes by a line's shape where its label says nothing: it may list files, or name lanes.
func (d *describer) unknownField(b *markdown.Block) {
	if d.context() != otherField {
		return
	}
	for _, file := range entryFiles(b) {
		d.entries = append(d.entries, mention{file, b.Line})
		if b.Item && prose.IsWriteLabel(b.Label) {
			d.strayEntries = append(d.strayEntries, mention{file, b.Line})
		}
	}
	switch {
	case b.Kind != markdown.Text, strings.Contains(b.Label, "parallel"):
	case namesLaneOutright(b.Value):
		d.lane.hinted = append(d.lane.hinted, referencesIn(b.Value)...)
	case d.exact && strings.Count(b.Value, " ") < maxOrderWords:
		// Where a lane that is silent waits for nothing, a number in a short field is taken for a lane too.
		d.lane.hinted = append(d.lane.hinted, prose.AllIDs(b.Value)...)
	}
}

// namesLaneOutright reports whether a value starts with a lane, as "Task 2" does and "2" does not.
func namesLaneOutright(value string) bool {
	if len(value) > maxTitle || !strings.ContainsAny(value, digits) {
		return false
	}
	references, whole := prose.References(value)
	return whole && len(references) > 0 && isPlainlyLane(references[0])
}
