package command

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	// MaxPerComment is the most commands that one comment may carry.
	MaxPerComment = 10
	// maxReadBytes bounds the Markdown parser's work on a stranger's comment.
	maxReadBytes = 8 << 10
)

var (
	// Only code spans and raw HTML can hide the start of a line in a paragraph.
	markdown = parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewRawHTMLParser(), 200),
		),
	)
	commandLine = regexp.MustCompile(`(?im)^[\pZ\x{200b}\x{feff}]*/planlane(?:[\s\pZ]|$)`)
	// Mail clients that do not quote with ">" put one of these above the text they repeat.
	repeatedMail = regexp.MustCompile(`(?im)^(?:On .{1,200}(?:\n.{0,200})?wrote:|-{2,} ?(?:Original|Forwarded) Message ?-{2,}|_{20,}|\**From:\** .*@.*)[ \t]*$`)
	signature    = regexp.MustCompile(`(?m)^-- ?$`)
	quotingTag   = regexp.MustCompile(`(?i)<(?:blockquote|pre|code|details|q|kbd|samp|tt|del|s|strike)[\s>]`)
)

// ParseComment returns the commands in a comment: the lines of its own text
// that start with the prefix. Quotes, code, lists, HTML and repeated mail hold none.
func ParseComment(body string) []Command {
	if !commandLine.MatchString(body) {
		return nil
	}
	source := []byte(strings.ReplaceAll(body[:min(len(body), maxReadBytes)], "\r\n", "\n"))
	if at := repeatedMail.FindIndex(source); at != nil {
		source = source[:at[0]]
	}
	var commands []Command
	end := len(source)
	for _, start := range slices.Backward(ownLines(source)) {
		line, below, _ := bytes.Cut(source[start:end], []byte("\n"))
		if at := commandLine.FindIndex(line); at != nil {
			commands = append(commands, ParseLine(string(line[at[1]:])).continued(string(below)))
			end = start
		}
	}
	slices.Reverse(commands)
	switch {
	case len(commands) > 0 && len(body) > maxReadBytes:
		return []Command{{Problem: "A comment with commands may be 8 KiB long at most. Give them in a comment of their own."}}
	case len(commands) > MaxPerComment:
		return []Command{{Problem: "A comment may hold ten commands at most. Split them over several comments."}}
	}
	return commands
}

// continued adds the lines below a command to a plan's goal or a retry's guidance, up to any signature.
func (c Command) continued(below string) Command {
	below = signature.Split(below, 2)[0]
	spec, _ := c.Verb.Spec()
	if spec.Arguments.addLines != nil && c.Problem == "" && strings.TrimSpace(below) != "" {
		c.Reason = spec.Arguments.addLines(c.Reason, below)
	}
	return c
}

// ownLines returns the offsets of the lines that start as plain text in a
// top-level paragraph, up to the first HTML tag that could be quoting the rest.
func ownLines(source []byte) []int {
	var lines []int
	for block := markdown.Parse(text.NewReader(source)).FirstChild(); block != nil; block = block.NextSibling() {
		switch block.Kind() {
		case ast.KindHTMLBlock:
			if quotingTag.Match(block.Lines().Value(source)) {
				return lines
			}
		// A signature's "--" turns the paragraph above it into a heading.
		case ast.KindParagraph, ast.KindHeading:
			for inline := block.FirstChild(); inline != nil; inline = inline.NextSibling() {
				if html, ok := inline.(*ast.RawHTML); ok && quotingTag.Match(html.Segments.Value(source)) {
					return lines
				}
				if plain, ok := inline.(*ast.Text); ok && plain.Segment.Len() > 0 && startsLine(source, plain.Segment.Start) {
					lines = append(lines, plain.Segment.Start)
				}
			}
		}
	}
	return lines
}

// startsLine reports whether at most three spaces come before offset on its line.
func startsLine(source []byte, offset int) bool {
	before := bytes.TrimRight(source[:offset], " ")
	return offset-len(before) < 4 && (len(before) == 0 || before[len(before)-1] == '\n')
}
