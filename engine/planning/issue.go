package planning

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"planlane/catalog/textfile"
)

// Issue is an issue to plan for. Its text may be a stranger's.
type Issue struct {
	Title, Body string
	// EditedAt is when either last changed, or zero.
	EditedAt time.Time
}

// Goal is the issue as a maintainer saw it on its page, followed by the words of their command.
func (i Issue) Goal(words string) string {
	body := withoutComments(textfile.Text([]byte(i.Body)))
	shown := strings.Map(dropUnseen, i.Title+"\n\n"+strings.TrimSpace(body))
	return strings.TrimSpace(strings.TrimSpace(shown) + "\n\n" + strings.TrimSpace(words))
}

// dropUnseen keeps, of the characters that take no room, only the two joiners that some scripts need.
func dropUnseen(r rune) rune {
	if unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r) {
		return -1
	}
	return r
}

var (
	htmlComment = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)`)
	// Only code can keep what looks like a comment from being one.
	markdown = parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewRawHTMLParser(), 200)),
	)
)

// withoutComments cuts the HTML comments out of Markdown. Those in code are shown, and stay.
func withoutComments(source string) string {
	var kept strings.Builder
	copied := 0
	// The function returns no error.
	_ = ast.Walk(markdown.Parse(text.NewReader([]byte(source))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if start, end := htmlExtent(node); entering && start >= copied && end > start {
			kept.WriteString(source[copied:start])
			kept.WriteString(htmlComment.ReplaceAllString(source[start:end], ""))
			copied = end
		}
		return ast.WalkContinue, nil
	})
	return kept.String() + source[copied:]
}

// htmlExtent returns where a node of raw HTML lies in its source. It is empty for any other node.
func htmlExtent(node ast.Node) (start, end int) {
	switch html := node.(type) {
	case *ast.RawHTML:
		return html.Segments.At(0).Start, html.Segments.At(html.Segments.Len() - 1).Stop
	case *ast.HTMLBlock:
		lines := html.Lines()
		return lines.At(0).Start, max(lines.At(lines.Len()-1).Stop, html.ClosureLine.Stop)
	}
	return 0, 0
}
