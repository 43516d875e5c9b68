package main

import (
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"path/filepath"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

// goldenState starts with a comment that a scenario holds Planlane to.
const goldenState = "testkit/scenario/testdata/states/running.md"

//go:embed comment.html
var commentTemplate string

// commentPage lays the comment out much as GitHub does.
func commentPage() (string, error) {
	state, err := os.ReadFile(goldenState)
	if err != nil {
		return "", err
	}
	comment, _, found := strings.Cut(string(state), "<!-- marker -->")
	if !found {
		return "", fmt.Errorf("%s has no comment; choose another state", goldenState)
	}
	mermaid, err := os.ReadFile(filepath.Join(os.Getenv("PLANLANE_NODE_MODULES"), "mermaid/dist/mermaid.min.js"))
	if err != nil {
		return "", fmt.Errorf("%w; run tools/pictures, which installs Mermaid", err)
	}
	var body, page strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(comment), &body); err != nil {
		return "", err
	}
	err = template.Must(template.New("").Parse(commentTemplate)).Execute(&page, struct {
		Body    template.HTML
		Mermaid template.JS
	}{template.HTML(body.String()), template.JS(mermaid)})
	return page.String(), err
}
