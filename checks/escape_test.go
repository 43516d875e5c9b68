package checks_test

import (
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"planlane/engine/escape"
)

var awkwardTexts = []string{
	"@org/team and #12", "<img src=x> <!--", "a | b \\| c \\", "`` ` ```", "**bold** _it_ ~~no~~ $x$", "[link](http://example.test) www.example.test",
	"line\n::error::x\r\n# heading", "::warning::x ##[error]y", "\x1b[2J\u202e", "${{ secrets.KEY }} {0}", "1. item", "- item", "&amp; 日本語",
	`"] --> x["`, "end", "direction TB", "%%{init: {}}%%", "style n1 fill:#f00;", "click n1 call x()", "ghp_" + strings.Repeat("0123456789abcdef", 2),
}

func render(t require.TestingT, markdown string) string {
	var out strings.Builder
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(markdown), &out))
	return strings.TrimSpace(out.String())
}

// shown returns what a reader sees between two tags, and fails if it holds others.
func shown(t require.TestingT, markdown, opening, closing string) string {
	_, inner, opened := strings.Cut(render(t, markdown), opening)
	inner, _, closed := strings.Cut(inner, closing)
	require.True(t, opened && closed, "%q gives %s", markdown, render(t, markdown))
	require.NotContains(t, inner, "<")
	return strings.ReplaceAll(html.UnescapeString(inner), "\u200b", "")
}

func TestUntrustedTextShowsAsItself(t *testing.T) {
	piece := rapid.SampledFrom(append(strings.Split("\\`*_~[]()|<>&#@!-+=.:$ a1", ""), "```", "http://a.io", "www.a.io", "a@b.io", "&lt;", "<b>"))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.TrimSpace(strings.Join(rapid.SliceOfN(piece, 1, 8).Draw(t, "pieces"), ""))
		if text == "" {
			t.Skip()
		}
		const table = "| h | i |\n|---|---|\n| "
		require.Equal(t, text, shown(t, escape.Markdown(text), "<p>", "</p>"))
		require.Equal(t, text, shown(t, table+escape.Markdown(text)+" | x |", "<td>", "</td>\n<td>x"))
		require.Equal(t, text, shown(t, escape.Code(text), "<p><code>", "</code></p>"))
		require.Equal(t, text, shown(t, table+escape.Cell(text)+" | x |", "<td><code>", "</code></td>\n<td>x"))
		require.Equal(t, text+"\n"+text+"\n", shown(t, escape.Fence(text+"\n"+text, ""), "<pre><code>", "</code></pre>"))
	})
}

func TestATitleKeepsItsCodeSpansAndNothingElse(t *testing.T) {
	assert.Equal(t, "<p>Have <code>a_b&lt;T&gt;</code> use *x*, `</p>", render(t, escape.Title("Have `a_b<T>` use *x*, `", 100)))
	piece := rapid.SampledFrom([]string{"`", "`", "`", `\`, "a", "*", "<b>", "[a](b)", "www.a.io", "- a", "#"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 1, 10).Draw(t, "pieces"), "") + "."
		page := strings.NewReplacer("<code>", "`", "</code>", "`").Replace(render(t, escape.Title(text, 100)))
		require.Equal(t, 2, strings.Count(page, "<"), page)
		require.Equal(t, "<p>"+text+"</p>", strings.ReplaceAll(html.UnescapeString(page), "\u200b", ""))
	})
}

func TestEscapeBreaksMentionsAndReferences(t *testing.T) {
	assert.NotRegexp(t, `@\w|#\d|GH-\d`, render(t, escape.Markdown("@org/team #12 org/repo#3 GH-4")))
}
