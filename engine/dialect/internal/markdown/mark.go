package markdown

import (
	"regexp"
	"strings"
)

// Mark is a sign of progress. Marks come from a closed vocabulary, so that
// ignoring one never ignores an instruction.
type Mark struct {
	// Start and End are offsets in the source.
	Start, End int
	Done       bool
	// Blank replaces the range to undo all progress, and Ticked to finish it.
	Blank, Ticked string
	// Status is set on the value of a "Status:" line.
	Status bool
}

// HeadingMark is what is put before a heading's text to say that it is done.
const HeadingMark = "[x] "

// Only "x" is done. The other states mean started or queued.
var boxes = []string{"[ ]", "[x]", "[X]", "[-]", "[~]", "[/]", "[]", "[\u00a0]"}

var statusLine = regexp.MustCompile(`(?i)^[*_]*status[*_]*: ?[*_]* *((?:✅ )?(?:(done|completed?)|pending|to ?do|not started|in[ -]progress))$`)

// takeMarks moves the marks out of a block's text.
func (b *Block) takeMarks() {
	switch {
	case b.Kind == Heading:
		b.takeHeadingMarks()
	case b.Item && boxWidth(b.Text) > 0:
		width := boxWidth(b.Text)
		b.Marks = []Mark{{Start: b.Offset + 1, End: b.Offset + width - 1, Done: isTick(b.Text[1]), Blank: " ", Ticked: "x"}}
		b.skip(width)
	case b.Item && strings.HasPrefix(b.Text, "[") && oddBox.MatchString(b.Text):
		b.takeOddBox()
	case b.Kind == Text && len(b.Text) < len("**Status:** ✅ not started  "):
		if at := statusLine.FindStringSubmatchIndex(b.Text); at != nil {
			b.Marks = []Mark{{Start: b.Offset + at[2], End: b.Offset + at[3], Done: at[4] >= 0, Blank: "pending", Ticked: "done", Status: true}}
			b.Text = b.Text[:at[2]] + "pending"
		}
	}
}

// oddBox matches a box that holds any other signs, as [!] and [??] do, or a letter before a task's id.
// [P] marks a task as parallel.
var oddBox = regexp.MustCompile(`^\[(x?)(?:([\pP\pS \x{fe0f}]{1,3}?)\][ *]|[a-wyzA-OQ-WYZ]\] \**T?\d)`)

// takeOddBox leaves the sign in the digest, since it may say more than how far the work is.
// A tick goes before it: [x!].
func (b *Block) takeOddBox() {
	box := oddBox.FindStringSubmatch(b.Text)
	tick, sign := box[1], box[2]
	done := tick != "" || strings.ContainsAny(sign, "✓✔✅☑")
	b.Marks = []Mark{{Start: b.Offset + 1, End: b.Offset + 1 + len(tick), Done: done, Ticked: "x"}}
	b.skip(len("[") + len(tick) + max(len(sign), 1) + len("]"))
}

func (b *Block) takeHeadingMarks() {
	const check = "✅"
	// "### - [ ] T001" keeps the bullet of the list that it was made from.
	if bullet := markerWidth(b.Text); bullet > 0 && boxWidth(b.Text[bullet:]) > 0 {
		b.skip(bullet)
	}
	switch {
	case boxWidth(b.Text) == len("[ ]") && strings.HasPrefix(b.Text[3:], " "):
		b.Marks = []Mark{{Start: b.Offset, End: b.Offset + len(HeadingMark), Done: isTick(b.Text[1]), Ticked: HeadingMark}}
		b.skip(len(HeadingMark))
	case strings.HasPrefix(b.Text, check+" "):
		b.Marks = []Mark{{Start: b.Offset, End: b.Offset + len(check+" "), Done: true}}
		b.skip(len(check + " "))
	}
	if text, ok := strings.CutSuffix(b.Text, " "+check); ok {
		b.Marks = append(b.Marks, Mark{Start: b.Offset + len(text), End: b.Offset + len(b.Text), Done: true})
		b.Text = text
	}
}

func (b *Block) skip(width int) {
	text := strings.TrimLeft(b.Text[width:], blanks)
	b.Offset = b.Offset + len(b.Text) - len(text)
	b.Text = text
}

// boxWidth returns the length of the checkbox that starts s, or 0.
func boxWidth(s string) int {
	for _, box := range boxes {
		if rest, ok := strings.CutPrefix(s, box); ok && !strings.HasPrefix(rest, "(http") {
			return len(box)
		}
	}
	return 0
}

func isTick(state byte) bool { return state == 'x' || state == 'X' }

// HasStatus reports whether the block is a "Status:" line.
func (b *Block) HasStatus() bool { return len(b.Marks) > 0 && b.Marks[0].Status }

// IsCheckbox reports whether the block is a list item with a box.
func (b *Block) IsCheckbox() bool { return b.Kind == Text && len(b.Marks) > 0 && !b.HasStatus() }

// Unmarked returns the source from start to end with Unix line endings and
// with the marks of blocks, which must lie in that range, undone.
func (d *Document) Unmarked(start, end int, blocks []Block) string {
	var out strings.Builder
	out.Grow(end - start)
	for i := range blocks {
		for _, mark := range blocks[i].Marks {
			out.WriteString(d.Source[start:mark.Start])
			out.WriteString(mark.Blank)
			start = mark.End
		}
	}
	out.WriteString(d.Source[start:end])
	return strings.ReplaceAll(out.String(), "\r\n", "\n")
}
