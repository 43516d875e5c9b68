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

// A box holds one of these. Only "x" is done: the rest mean started or queued.
const boxStates = " xX-~/"

var statusLine = regexp.MustCompile(`(?i)^[*_]*status[*_]*: ?[*_]* *((?:✅ )?(?:(done|completed?)|pending|to ?do|not started|in[ -]progress))$`)

// takeMarks moves the marks out of a block's text.
func (b *Block) takeMarks() {
	switch {
	case b.Kind == Heading:
		b.takeHeadingMarks()
	case b.Item && isBox(b.Text):
		b.Marks = []Mark{{Start: b.Offset + 1, End: b.Offset + 2, Done: isTick(b.Text[1]), Blank: " ", Ticked: "x"}}
		b.skip(len("[ ]"))
	case b.Item && strings.HasPrefix(b.Text, "[] "):
		b.Marks = []Mark{{Start: b.Offset + 1, End: b.Offset + 1, Blank: " ", Ticked: "x"}}
		b.skip(len("[]"))
	case b.Kind == Text && len(b.Text) < len("**Status:** ✅ not started  "):
		if at := statusLine.FindStringSubmatchIndex(b.Text); at != nil {
			b.Marks = []Mark{{Start: b.Offset + at[2], End: b.Offset + at[3], Done: at[4] >= 0, Blank: "pending", Ticked: "done", Status: true}}
			b.Text = b.Text[:at[2]] + "pending"
		}
	}
}

func (b *Block) takeHeadingMarks() {
	const check = "✅"
	switch {
	case isBox(b.Text) && strings.HasPrefix(b.Text[3:], " "):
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
	b.Offset, b.Text = b.Offset+len(b.Text)-len(text), text
}

func isBox(s string) bool {
	return len(s) >= 3 && s[0] == '[' && s[2] == ']' && strings.Contains(boxStates, s[1:2]) && !strings.HasPrefix(s[3:], "(http")
}

func isTick(state byte) bool { return state == 'x' || state == 'X' }

func (b *Block) hasStatus() bool { return len(b.Marks) > 0 && b.Marks[0].Status }

// IsCheckbox reports whether the block is a list item with a box.
func (b *Block) IsCheckbox() bool { return b.Kind == Text && len(b.Marks) > 0 && !b.hasStatus() }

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
