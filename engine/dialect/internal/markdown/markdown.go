// Package markdown flattens a Markdown file into blocks with positions, which
// is all the structure that the plan readers need.
package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Kind is what a block is.
type Kind uint8

// Text is a paragraph, or the part of one that starts with a label.
const (
	Text Kind = iota
	Heading
	Fence
	Row
	Rule
)

// Block is one piece of a document.
type Block struct {
	Kind Kind
	// Item is set on the first block of a list item.
	Item bool
	// Level is a heading's level, and Depth the number of list items around the block.
	Level, Depth int
	// Line and LastLine count from 1.
	Line, LastLine int
	// Offset is where Text starts in the source.
	Offset int
	// Text is the content, less list markers and progress marks.
	Text string
	// Label is the lower-case name in "**Name:** value", or a fence's language.
	Label, Value string
	// Marks are the block's checkbox or other signs of progress.
	Marks []Mark
}

// Document is a parsed file.
type Document struct {
	Source string
	Blocks []Block
	// FrontMatter is the text between the opening "---" lines, which starts on FrontLine.
	FrontMatter string
	FrontLine   int
	// Unclosed is the line of a fence that never ends and was read as text, or 0.
	Unclosed int
	// OpenComments are the comments that lack an end of their own, with the text that each hides.
	OpenComments []Block

	lines []line
}

// blockParser leaves inline markup alone: readers need it as written.
var blockParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(parser.NewSetextHeadingParser(), 100),
	util.Prioritized(parser.NewThematicBreakParser(), 200),
	util.Prioritized(parser.NewListParser(), 300),
	util.Prioritized(parser.NewListItemParser(), 400),
	util.Prioritized(parser.NewCodeBlockParser(), 500),
	util.Prioritized(parser.NewATXHeadingParser(), 600),
	util.Prioritized(parser.NewBlockquoteParser(), 800),
	util.Prioritized(parser.NewHTMLBlockParser(), 900),
	util.Prioritized(parser.NewParagraphParser(), 1000),
))

// loneReturns rewrites the line endings of old Macs, and keeps every offset.
var loneReturns = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

// Parse reads source. Its only error is a *LimitError. isTitle, if not nil,
// picks further lines to read as headings of the lowest level.
func Parse(source string, isTitle func(line string) bool) (*Document, error) {
	if strings.Count(source, "\r") != strings.Count(source, "\r\n") {
		source = loneReturns.Replace(source)
	}
	lines, err := splitLines(source)
	if err != nil {
		return nil, err
	}
	doc := &Document{Source: source, lines: lines}
	outline, err := doc.outline(isTitle)
	if err != nil {
		return nil, err
	}
	doc.Blocks = make([]Block, 0, outline.filled)
	f := flattener{doc: doc, outline: outline}
	f.walk(blockParser.Parse(text.NewReader(outline.text)), 0)
	f.flush()
	for i := range doc.Blocks {
		if b := &doc.Blocks[i]; b.Kind != Fence && len(b.Text) > maxParagraph {
			return nil, &LimitError{b.Line, "a paragraph is longer than 256 KiB"}
		}
	}
	return doc, nil
}

// flattener turns goldmark's tree into blocks, in one pass over the lines.
type flattener struct {
	doc     *Document
	outline *outline
	// line is the index of the line last seen.
	line int
	// item is set while the next block opens a list item.
	item bool
	// columns holds where the content of each open list item starts.
	columns []int
	// open is the text block that the next line may continue.
	open    Block
	wrapped []string
}

func (f *flattener) walk(node ast.Node, depth int) {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		switch child := child.(type) {
		case *ast.ListItem:
			column := child.Offset
			if depth > 0 {
				column += f.columns[depth-1]
			}
			f.item = true
			f.columns = append(f.columns[:depth], column)
			f.walk(child, depth+1)
			f.item = false
		case *ast.List, *ast.Blockquote:
			f.walk(child, depth)
		case *ast.HTMLBlock:
			// The outline leaves only comments as HTML.
			f.comment(child)
		case *ast.Heading:
			f.leaf(child, Block{Kind: Heading, Level: child.Level, Depth: depth})
		default:
			f.leaf(child, Block{Depth: depth})
		}
	}
}

// seek moves to the line that holds an offset of the outline.
func (f *flattener) seek(offset int) {
	for f.outline.ends[f.line] < offset {
		f.line++
	}
}

// comment records one that runs to the end of the file, or to the end of another comment.
func (f *flattener) comment(node *ast.HTMLBlock) {
	segments := node.Lines()
	if segments.Len() == 0 {
		return
	}
	f.seek(segments.At(0).Start)
	first := f.line
	if node.HasClosure() {
		f.seek(node.ClosureLine.Start)
	} else {
		f.seek(segments.At(segments.Len() - 1).Start)
	}
	last := f.line + 1
	for line := first; line <= f.line; line++ {
		// A fence inside it is one line to goldmark.
		last = max(last, f.outline.masked[line].LastLine)
	}
	source := f.doc.Source[f.doc.lines[first].start:f.doc.lines[last-1].end]
	hidden, _, closed := strings.Cut(source, "-->")
	if !closed || strings.Count(hidden, "<!--") > 1 {
		f.doc.OpenComments = append(f.doc.OpenComments, Block{Line: first + 1, LastLine: last, Text: hidden})
	}
}

func (f *flattener) leaf(node ast.Node, template Block) {
	segments := node.Lines()
	for i := range segments.Len() {
		segment := segments.At(i)
		f.seek(segment.Start)
		// The outline changes only how lines start, so count from the end.
		source := f.doc.lines[f.line]
		cut := f.outline.ends[f.line]
		end := source.end - max(cut-segment.Stop, 0)
		block := template
		if i > 0 && block.Depth > 1 {
			block.Depth = f.depthByIndent(block.Depth)
		}
		f.add(block, min(max(source.end-(cut-segment.Start), source.start), end), end)
	}
	f.flush()
}

// depthByIndent gives a field that follows a sublist back to the outer item.
// CommonMark would have it go on with the sublist's last paragraph.
func (f *flattener) depthByIndent(depth int) int {
	content := f.doc.text(f.line)
	rest := strings.TrimLeft(content, " ")
	if label, _ := SplitLabel(rest); label == "" || strings.ContainsAny(rest[:1], "\t>") || markerWidth(rest) > 0 {
		return depth
	}
	for depth > 1 && f.columns[depth-1] > len(content)-len(rest) {
		depth--
	}
	return depth
}

func (f *flattener) add(block Block, start, end int) {
	block.Line, block.LastLine = f.line+1, f.line+1
	if masked, ok := f.outline.masked[f.line]; ok {
		f.flush()
		masked.Depth = block.Depth
		masked.Item = f.item
		f.item = false
		f.doc.Blocks = append(f.doc.Blocks, masked)
		return
	}
	raw := strings.TrimLeft(f.doc.Source[start:end], blanks)
	block.Offset = end - len(raw)
	raw = strings.TrimRight(raw, blanks)
	if raw == "" {
		f.flush()
		return
	}
	if block.Kind == Text && raw[0] == '|' {
		block.Kind = Row
	}
	// An over-indented item reaches here with its marker.
	isInsideText := block.Kind == Text && len(f.wrapped)+block.Depth > 0 && !f.item
	if width := markerWidth(raw); width > 0 && isInsideText {
		block.Depth++
		block.Offset += width
		raw = raw[width:]
		f.item = true
	}
	block.Item = f.item
	f.item = false
	block.Text = raw
	block.takeMarks()
	if len(f.wrapped) > 0 && block.continues(&f.open) {
		f.wrapped = append(f.wrapped, block.Text)
		f.open.LastLine = block.Line
		return
	}
	f.flush()
	f.open = block
	f.wrapped = append(f.wrapped, block.Text)
}

func (b *Block) continues(previous *Block) bool {
	startsAnew := b.Item || b.Text == "" || b.Text[0] == '<' || previous.HasStatus()
	if b.Kind != Text || previous.Kind != Text || startsAnew {
		return false
	}
	label, _ := SplitLabel(b.Text)
	return label == ""
}

func (f *flattener) flush() {
	if len(f.wrapped) == 0 {
		return
	}
	block := f.open
	block.Text = plainSpaces(strings.Join(f.wrapped, "\n"))
	if block.Kind != Row {
		block.Label, block.Value = SplitLabel(block.Text)
	}
	if block.Kind == Heading && block.Label == "" {
		block.Label = labelOf(block.Text)
	}
	f.doc.Blocks = append(f.doc.Blocks, block)
	f.wrapped = f.wrapped[:0]
}

// End returns the index after the last block that belongs to blocks[i]: a
// heading's section, an item's content, or the list that a paragraph introduces.
func End(blocks []Block, i int) int {
	head := &blocks[i]
	for end := i + 1; end < len(blocks); end++ {
		b := &blocks[end]
		var inside bool
		switch {
		case head.Kind == Heading:
			inside = b.Kind != Heading || b.Level > head.Level
		case head.Kind != Text && !head.Item:
		case head.Item:
			inside = b.Depth > head.Depth || b.Depth == head.Depth && !b.Item
		case b.Kind == Text && b.Depth == head.Depth && !b.Item:
			inside = end == i+1 && head.Value == "" && b.Label == ""
		case b.Depth == head.Depth:
			inside = b.Kind == Fence || b.Kind == Row
		default:
			inside = b.Depth > head.Depth
		}
		if !inside {
			return end
		}
	}
	return len(blocks)
}

// Cells splits a table row. Pipes that are escaped or in code stay in their cell.
func (b *Block) Cells() []string {
	cells := SplitOutsideCode(strings.TrimSuffix(strings.TrimPrefix(b.Text, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// SplitOutsideCode splits s at each separator that is neither escaped nor in a code span.
func SplitOutsideCode(s, separator string) []string {
	var parts []string
	start, code := 0, false
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case s[i] == '`':
			code = !code
		case !code && strings.HasPrefix(s[i:], separator):
			parts = append(parts, s[start:i])
			start = i + len(separator)
			i = start - 1
		}
	}
	return append(parts, s[start:])
}

// LineStart returns the offset of a line, or the source's length past the last.
func (d *Document) LineStart(line int) int {
	if line > len(d.lines) {
		return len(d.Source)
	}
	return d.lines[line-1].start
}
