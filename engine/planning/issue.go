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
	body := withoutHidden(textfile.Text([]byte(i.Body)))
	shown := strings.Map(dropUnseen, i.Title+"\n\n"+strings.TrimSpace(body))
	return strings.TrimSpace(strings.TrimSpace(shown) + "\n\n" + strings.TrimSpace(words))
}

// dropUnseen keeps, of the characters that take no room, only the two joiners that some scripts need.
func dropUnseen(r rune) rune {
	if unicode.In(r, unicode.Cf, unicode.Variation_Selector) && !unicode.Is(unicode.Join_Control, r) {
		return -1
	}
	return r
}

var (
	// markup matches a comment, character data, a tag with its attributes, or whatever else a browser takes for a comment.
	markup = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)|<!\[CDATA\[.*?(?:]]>|$)|<[a-zA-Z/!?](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*>?`)
	// Only code can keep what looks like markup from being that.
	markdown = parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewRawHTMLParser(), 200)),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)
)

// withoutHidden cuts HTML's markup and the definitions of links out of Markdown. What is in code is shown, and stays.
func withoutHidden(source string) string {
	var kept strings.Builder
	copied := 0
	// The function returns no error.
	_ = ast.Walk(markdown.Parse(text.NewReader([]byte(source))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if start, end := rawExtent(node); entering && start >= copied && end > start {
			kept.WriteString(source[copied:start])
			if node.Kind() != ast.KindLinkReferenceDefinition {
				kept.WriteString(markup.ReplaceAllString(source[start:end], ""))
			}
			copied = end
		}
		return ast.WalkContinue, nil
	})
	return kept.String() + source[copied:]
}

// rawExtent returns where raw HTML or the definition of a link lies in its source. It is empty for any other node.
func rawExtent(node ast.Node) (start, end int) {
	var lines *text.Segments
	switch raw := node.(type) {
	case *ast.RawHTML:
		lines = raw.Segments
	case *ast.HTMLBlock:
		lines = raw.Lines()
		end = raw.ClosureLine.Stop
	case *ast.LinkReferenceDefinition:
		lines = raw.Lines()
	default:
		return 0, 0
	}
	return lines.At(0).Start, max(lines.At(lines.Len()-1).Stop, end)
}
