package markdown

import (
	"bytes"
	"fmt"
	"strings"
)

// Limits keep goldmark's time and memory in proportion to the input.
const (
	maxLines = 500_000
	// maxElements bounds list items, quotes, headings, rules and fences together.
	maxElements = 200_000
	// maxIndentation bounds the columns before all lines' text: goldmark keeps a record for each line and level.
	maxIndentation = 1_500_000
	// maxPrefix is the widest run of indentation and list or quote markers.
	maxPrefix = 128
	// maxParagraph bounds the text that readers split into words at once.
	maxParagraph = 256 << 10
)

// blanks are the spaces that editors and word processors leave in a line.
const blanks = " \t\u00a0\u3000\u200b\ufeff"

var spaceReplacer = strings.NewReplacer("\u00a0", " ", "\u3000", " ", "\u200b", "", "\ufeff", "")

func isNotASCII(r rune) bool { return r > '~' }

func plainSpaces(s string) string {
	if !strings.ContainsFunc(s, isNotASCII) {
		return s
	}
	return spaceReplacer.Replace(s)
}

// LimitError says that a document is too large or too deep to read.
type LimitError struct {
	Line  int
	Cause string
}

func (e *LimitError) Error() string { return e.Cause }

// line is a range of the source, without its line ending.
type line struct{ start, end int }

func splitLines(source string) ([]line, error) {
	lines := make([]line, 0, min(strings.Count(source, "\n")+1, maxLines))
	for start := 0; start < len(source); {
		if len(lines) == maxLines {
			return nil, &LimitError{maxLines + 1, fmt.Sprintf("the file has more than %d lines", maxLines)}
		}
		content, _, _ := strings.Cut(source[start:], "\n")
		lines = append(lines, line{start, start + len(strings.TrimSuffix(content, "\r"))})
		start += len(content) + 1
	}
	return lines, nil
}

func (d *Document) text(index int) string { return d.Source[d.lines[index].start:d.lines[index].end] }

// outline is the document as goldmark sees it, line for line. Plans break
// CommonMark's rules for fences, HTML and bullets so often that a strict
// reading loses lanes, so those are settled first.
type outline struct {
	text []byte
	// ends holds the offset in text at which each line ends.
	ends []int
	// filled counts the lines that are not blank.
	filled int
	// masked holds the fences and rules, by the index of their first line.
	masked map[int]Block
}

func (o *outline) add(parts ...string) {
	o.filled += min(len(parts), 1)
	for _, part := range parts {
		o.text = append(o.text, part...)
	}
	if bytes.HasSuffix(o.text, []byte("\n\n")) {
		// A second blank line says nothing, but would cost goldmark a step for each open list.
		o.ends = append(o.ends, len(o.text)-1)
		return
	}
	o.ends = append(o.ends, len(o.text))
	o.text = append(o.text, '\n')
}

// tally counts what costs goldmark more than its bytes suggest.
type tally struct{ elements, indentation int }

// excess names the limit that has been passed, if any.
func (t tally) excess() string {
	switch {
	case t.elements > maxElements:
		return fmt.Sprintf("the file has more than %d list items, headings, rules and code blocks", maxElements)
	case t.indentation > maxIndentation:
		return fmt.Sprintf("the file's lines are indented by more than %d columns in all", maxIndentation)
	}
	return ""
}

// placeholder stands for a masked block. A heading interrupts any paragraph.
const placeholder = "# x"

func (d *Document) outline(isTitle func(string) bool) (*outline, error) {
	o := &outline{text: make([]byte, 0, len(d.Source)+1), masked: map[int]Block{}}
	fences := fenceFinder{doc: d}
	hidden := d.frontMatter()
	last := len(d.lines) - 1
	if opener, closer := fences.wrapper(); closer > 0 {
		hidden = opener + 1
		last = closer - 1
	}
	var used tally
	for i := range d.lines {
		if i < hidden || i > last {
			o.add()
			continue
		}
		if cause := used.excess(); cause != "" {
			return nil, &LimitError{i, cause}
		}
		content := d.text(i)
		if isRule(content, i == 0 || strings.TrimSpace(d.text(i-1)) == "") {
			o.masked[i] = Block{Kind: Rule, Line: i + 1, LastLine: i + 1}
			o.add(placeholder)
			used.elements++
			continue
		}
		prefix, rest, count := splitPrefix(content)
		used.elements += count
		if rest != "" {
			used.indentation += min(len(prefix), maxPrefix) + 3*strings.Count(prefix, "\t")
		}
		if count > 0 && len(prefix) > maxPrefix {
			return nil, &LimitError{i + 1, fmt.Sprintf("lists or quotes are nested more than %d columns deep", maxPrefix)}
		}
		if fence, ok := fences.at(i); ok {
			o.masked[i] = fence
			hidden = fence.LastLine
			o.add(prefix, placeholder)
			used.elements++
			continue
		}
		switch hashes := len(rest) - len(strings.TrimLeft(rest, "#")); {
		case rest == "" && count == 0:
			o.add()
		case strings.HasPrefix(rest, "<") && !strings.HasPrefix(rest, "<!--"):
			// Markdown inside <details> or <task> is still the plan.
			o.add(prefix, "x", rest[1:])
		case hashes > 0 && strings.TrimLeft(rest[hashes:], blanks) != rest[hashes:], hashes > 1:
			o.add(prefix, rest[:hashes], " ", strings.TrimLeft(rest[hashes:], blanks))
			used.elements++
		case isTitle != nil && prefix == "" && isTitle(rest):
			o.add("###### ", rest)
			used.elements++
		default:
			o.add(prefix, rest)
		}
	}
	return o, nil
}

// frontMatter records the front matter, and returns the index of the line after it.
func (d *Document) frontMatter() int {
	first := 0
	for first < len(d.lines) && strings.TrimSpace(d.text(first)) == "" {
		first++
	}
	if first+1 >= len(d.lines) || strings.TrimSpace(d.text(first)) != "---" {
		return 0
	}
	if key, _, ok := strings.Cut(d.text(first+1), ":"); !ok || strings.ContainsAny(key, " #*") {
		return 0
	}
	for i := first + 1; i < len(d.lines); i++ {
		if strings.TrimRight(d.text(i), blanks) == "---" {
			d.FrontMatter = d.Source[d.lines[first+1].start:d.lines[i].start]
			d.FrontLine = first + 2
			return i + 1
		}
	}
	return 0
}

// isRule takes three dashes as a rule even under text, where writers mean one
// and CommonMark sees a heading.
func isRule(content string, afterBlank bool) bool {
	content = strings.TrimRight(content, blanks)
	if len(content) < 3 || !strings.ContainsAny(content[:1], "-*_") || strings.Trim(content, content[:1]+" ") != "" {
		return false
	}
	return afterBlank || len(content) == 3 || content[0] != '-'
}

// splitPrefix returns a line's indentation and markers in CommonMark's
// spelling, what follows them, and the number of markers.
func splitPrefix(content string) (prefix, rest string, markers int) {
	rest = strings.TrimLeft(content, blanks)
	for len(content)-len(rest) <= maxPrefix || markers == 0 {
		width := markerWidth(rest)
		if strings.HasPrefix(rest, ">") {
			width = 1
		}
		if width == 0 {
			break
		}
		rest = strings.TrimLeft(rest[width:], blanks)
		markers++
	}
	prefix = content[:len(content)-len(rest)]
	if strings.ContainsFunc(prefix, isNotASCII) {
		prefix = bulletReplacer.Replace(spaceReplacer.Replace(prefix))
	}
	return prefix, rest, markers
}

var (
	bullets        = []string{"-", "*", "+", "•", "◦", "▪", "–"}
	bulletReplacer = strings.NewReplacer("•", "-", "◦", "-", "▪", "-", "–", "-")
)

// markerWidth returns the length of the list marker that starts s, with its spaces.
func markerWidth(s string) int {
	width := len(s) - len(strings.TrimLeft(s, "0123456789"))
	if width > 0 {
		if width > 9 || width == len(s) || !strings.ContainsAny(s[width:width+1], ".)") {
			return 0
		}
		width++
	}
	for _, bullet := range bullets {
		if width == 0 && strings.HasPrefix(s, bullet) {
			width = len(bullet)
		}
	}
	rest := strings.TrimLeft(s[width:], blanks)
	if width == 0 || len(rest) == len(s)-width {
		return 0
	}
	return len(s) - len(rest)
}
