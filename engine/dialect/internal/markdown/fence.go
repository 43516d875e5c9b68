package markdown

import "strings"

// fenceLine is a line that may open or close a fence.
type fenceLine struct {
	run, info string
	column    int
}

// fenceFinder pairs fences. Unlike CommonMark it lets a fence hold others of
// the same length, as long as they name a language.
type fenceFinder struct {
	doc *Document
	// flat is set once nesting has failed to pair a fence, and stuck once
	// nothing could. Neither search is then repeated, so time stays linear.
	flat, stuck bool
}

func (f *fenceFinder) line(index int) (fenceLine, bool) {
	content := f.doc.text(index)
	if !strings.Contains(content, "```") && !strings.Contains(content, "~~~") {
		return fenceLine{}, false
	}
	prefix, rest, _ := splitPrefix(content)
	if !strings.HasPrefix(rest, "```") && !strings.HasPrefix(rest, "~~~") {
		return fenceLine{}, false
	}
	info := strings.TrimLeft(rest, rest[:1])
	return fenceLine{rest[:len(rest)-len(info)], strings.Trim(info, blanks), len(prefix)}, !strings.Contains(info, rest[:1])
}

// at returns the fence that a line opens.
func (f *fenceFinder) at(index int) (Block, bool) {
	opener, ok := f.line(index)
	if !ok || f.stuck {
		return Block{}, false
	}
	closer := f.closer(index, opener)
	if closer == 0 && !f.flat {
		f.flat = true
		closer = f.closer(index, opener)
	}
	if closer == 0 {
		f.stuck, f.doc.Unclosed = true, index+1
		return Block{}, false
	}
	language, _, _ := strings.Cut(strings.ToLower(opener.info), " ")
	start := f.doc.lines[index+1].start
	return Block{
		Kind: Fence, Line: index + 1, LastLine: closer + 1, Label: language,
		Offset: start, Text: f.doc.Source[start:f.doc.lines[closer].start],
	}, true
}

func (f *fenceFinder) closer(index int, opener fenceLine) int {
	depth := 0
	for i := index + 1; i < len(f.doc.lines); i++ {
		other, ok := f.line(i)
		switch {
		case !ok || !strings.HasPrefix(other.run, opener.run) || other.column > opener.column+3:
		case other.info != "":
			if !f.flat {
				depth++
			}
		case depth == 0:
			return i
		default:
			depth--
		}
	}
	return 0
}

// wrapper returns the lines of a Markdown fence around the whole file, as is
// left when a plan is pasted from a chat.
func (f *fenceFinder) wrapper() (first, last int) {
	last = len(f.doc.lines) - 1
	for first < last && strings.TrimSpace(f.doc.text(first)) == "" {
		first++
	}
	for last > first && strings.TrimSpace(f.doc.text(last)) == "" {
		last--
	}
	if last <= first {
		return 0, 0
	}
	opener, opens := f.line(first)
	closer, closes := f.line(last)
	if opens && closes && closer.info == "" && (opener.info == "markdown" || opener.info == "md") {
		return first, last
	}
	return 0, 0
}
