// Package docs_test holds the manual together. Each reference is checked
// against the code by a test beside that code.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

func read(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

func glob(t *testing.T, pattern string) []string {
	names, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, names)
	return names
}

var notInAnAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// outline returns a page's links, and the anchors that GitHub gives its headings.
func outline(t *testing.T, name string) (links, anchors []string) {
	source := []byte(read(t, name))
	require.NoError(t, ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Heading:
			title := strings.ToLower(string(node.Lines().Value(source)))
			anchors = append(anchors, strings.ReplaceAll(notInAnAnchor.ReplaceAllString(title, ""), " ", "-"))
		}
		return ast.WalkContinue, nil
	}))
	return links, anchors
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	for _, page := range slices.Concat(glob(t, "../*.md"), glob(t, "*.md")) {
		links, _ := outline(t, page)
		for _, link := range links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, page) && anchor != "" {
				_, anchors := outline(t, target)
				assert.Contains(t, anchors, anchor, "%s links to %s", page, link)
			}
		}
	}
}

func TestTheREADMELeadsToEveryPage(t *testing.T) {
	links, _ := outline(t, "../README.md")
	for _, page := range glob(t, "*.md") {
		assert.Contains(t, links, "docs/"+page)
	}
}

func TestTheREADMEShowsEveryPicture(t *testing.T) {
	var shown []string
	for _, image := range regexp.MustCompile(`<img src="docs/(.+?)"`).FindAllStringSubmatch(read(t, "../README.md"), -1) {
		shown = append(shown, image[1])
	}
	assert.ElementsMatch(t, glob(t, "*.png"), shown)
}
