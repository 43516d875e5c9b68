package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"planlane/checks"
	"planlane/engine/escape"
	"planlane/testkit/fakegithub"
)

// maxShownLines cuts a long comment or check short.
const maxShownLines = 60

// page prints a pull request's page, as it changes.
type page struct {
	github *fakegithub.GitHub
	out    io.Writer
	pull   int
	branch string
	// issue is set if the pull request is to be opened for one.
	issue int
	// shown holds what was last printed of each thing on the page.
	shown map[string]string
	head  string
}

func newPage(g *fakegithub.GitHub, out io.Writer, head string) *page {
	return &page{github: g, out: out, branch: branch, shown: map[string]string{}, head: head}
}

func (p *page) status() fakegithub.Status { return p.github.Status(p.head, checks.StatusContext) }

func (p *page) show(kind, key, text string) {
	if key = kind + " " + key; p.shown[key] != text {
		p.shown[key] = text
		fmt.Fprintf(p.out, "%-8s %s\n", kind, escape.LogLine(text))
	}
}

func (p *page) showNews() {
	if p.issue != 0 {
		p.showIssue()
	}
	if p.pull == 0 {
		return
	}
	p.showLandings()
	for _, run := range p.github.Runs() {
		if kind := run.Inputs["kind"]; kind != "" {
			p.show("workflow", run.Title, fmt.Sprintf("run %s (%s): %s", run.Inputs["order"], kind, cmp.Or(run.Conclusion, "started")))
		}
	}
	for _, check := range p.github.Checks(p.head) {
		p.show("check", check.Name, fmt.Sprintf("%s: %s - %s", check.Name, cmp.Or(check.Conclusion, check.Status), check.Title))
	}
	for _, comment := range p.ownComments() {
		line, _, _ := strings.Cut(comment.Body, "\n")
		p.show("comment", fmt.Sprint(comment.ID), rendered(line))
	}
	if status := p.status(); status.State != "" {
		p.show("status", "", fmt.Sprintf("%s: %s - %s", status.Context, status.State, status.Description))
	}
}

// showIssue prints Planlane's answers, and turns to the pull request once there is one.
func (p *page) showIssue() {
	for _, comment := range p.github.Comments(p.issue) {
		if line, _, _ := strings.Cut(comment.Body, "\n"); strings.HasSuffix(comment.Author, "[bot]") {
			p.show("issue", fmt.Sprint(comment.ID), rendered(line))
		}
	}
	for _, number := range p.github.PullsFrom(p.branch) {
		p.pull = number
		pull := p.github.Pull(number)
		p.show("pull", "", fmt.Sprintf("#%d %s, by %s (draft: %t)", number, pull.Title, pull.Author, pull.Draft))
	}
}

func (p *page) showLandings() {
	if p.github.Head(p.branch) == p.head {
		return
	}
	log := p.github.Log(p.branch)
	known := slices.IndexFunc(log, func(c fakegithub.Commit) bool { return c.SHA == p.head })
	for _, commit := range slices.Backward(log[:known]) {
		subject, _, _ := strings.Cut(commit.Message, "\n")
		p.show("commit", commit.SHA, commit.SHA[:7]+" "+subject)
		before, after := p.github.Files(p.head), p.github.Files(commit.SHA)
		for _, name := range slices.Sorted(maps.Keys(after)) {
			if before[name] != after[name] {
				p.show("", commit.SHA+name, "  "+name)
			}
		}
		p.head = commit.SHA
	}
}

func (p *page) ownComments() []fakegithub.Comment {
	if p.pull == 0 {
		return nil
	}
	return slices.DeleteFunc(p.github.Comments(p.pull), func(c fakegithub.Comment) bool { return !strings.HasSuffix(c.Author, "[bot]") })
}

// showEnd opens what a user would open last: the first check that failed, and the comment.
func (p *page) showEnd() {
	all := p.github.Checks(p.head)
	if i := slices.IndexFunc(all, func(c fakegithub.Check) bool { return c.Conclusion == "failure" }); i >= 0 {
		p.showText("the check "+all[i].Name, all[i].Summary+"\n"+all[i].Text)
	}
	for _, comment := range p.ownComments() {
		if _, isTheOne := checks.CommentSequence(comment.Body); isTheOne {
			p.showText("Planlane's comment", comment.Body)
		}
	}
}

func (p *page) showText(title, markdown string) {
	fmt.Fprintf(p.out, "\n== %s\n", escape.LogLine(title))
	lines := strings.Split(strings.TrimSpace(escape.Plain(rendered(markdown))), "\n")
	if more := len(lines) - maxShownLines; more > 0 {
		lines = append(lines[:maxShownLines], fmt.Sprintf("… and %d more lines", more))
	}
	for _, line := range lines {
		fmt.Fprintln(p.out, strings.TrimRight("  "+line, " "))
	}
}

// markup is what a browser would not show as text: graphs, hidden comments, tags, bold, the backslash of an escape, and a link's address.
var markup = regexp.MustCompile("(?s)```+mermaid\n.*?\n```+|<!--.*?-->|</?(?:details|summary|b)>|\\*\\*|" + `\\([[:punct:]])|\[([^]\n]*)]\(http[^)\s]*\)`)

func rendered(markdown string) string { return markup.ReplaceAllString(markdown, "$1$2") }
