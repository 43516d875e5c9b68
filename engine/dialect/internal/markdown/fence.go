package markdown

import (
	"cmp"
	"strings"
)

// fenceLine is a line that may open or close a fence.
type fenceLine struct {
	run, info string
	column    int
}

// fenceFinder pairs fences. Unlike CommonMark it lets a fence hold others of
// the same length, as long as they name a language.
type fenceFinder struct {
	doc *Document
	// misses counts the searches that ran to the end of the file.
	misses int
}

// maxMisses keeps time linear in a file of fences that never close.
const maxMisses = 16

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
	if !ok {
		return Block{}, false
	}
	closer := f.closer(index, opener, true)
	if closer == 0 {
		closer = f.closer(index, opener, false)
	}
	if closer == 0 {
		f.doc.Unclosed = cmp.Or(f.doc.Unclosed, index+1)
		return Block{}, false
	}
	language, _, _ := strings.Cut(strings.ToLower(opener.info), " ")
	start := f.doc.lines[index+1].start
	return Block{
		Kind: Fence, Line: index + 1, LastLine: closer + 1, Label: language,
		Offset: start, Text: f.doc.Source[start:f.doc.lines[closer].start],
	}, true
}

func (f *fenceFinder) closer(index int, opener fenceLine, nests bool) int {
	// Nesting is given up first, so that plain fences still pair.
	if f.misses >= 2*maxMisses || nests && f.misses >= maxMisses {
		return 0
	}
	depth := 0
	for i := index + 1; i < len(f.doc.lines); i++ {
		other, ok := f.line(i)
		switch {
		case !ok || !strings.HasPrefix(other.run, opener.run) || other.column > opener.column+3:
		case other.info != "":
			if nests {
				depth++
			}
		case depth == 0:
			return i
		default:
			depth--
		}
	}
	f.misses++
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
	isMarkdown := opener.info == "markdown" || opener.info == "md"
	if opens && closes && closer.info == "" && isMarkdown {
		return first, last
	}
	return 0, 0
}
