package sandbox

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strings"

	"planlane/internal/gh"
	"planlane/testkit/fakegithub"
)

// playGoal starts from an issue, or from a pull request that has nothing but a description.
func (s *sandbox) playGoal(ctx context.Context, out io.Writer) error {
	g := s.github
	page := newPage(g, out, g.Head(fakegithub.DefaultBranch))
	ask := s.askOnPull
	if s.onIssue {
		ask = s.askOnIssue
	}
	err := s.take(ctx, page, []step{
		ask(page),
		{"writer approves the commit that holds the plan", func() { g.As("writer").Comment(page.pull, "/planlane approve "+page.head) }},
		{"maintainer adds the label planlane:run", func() { g.As("maintainer").Label(page.pull, "planlane:run") }},
	})
	if err == nil && maps.Equal(g.Files(page.head), g.Files(fakegithub.DefaultBranch)) {
		fmt.Fprintln(out, "It is green only because no plan was written.")
		return errBlocked
	}
	return err
}

func (s *sandbox) askOnPull(page *page) step {
	g := s.github
	return step{"author opens a pull request with only a description, and maintainer comments /planlane plan", func() {
		page.head = g.As("author").Push(branch, fakegithub.Change{Message: "Start"})
		page.pull = g.As("author").Open(fakegithub.NewPull{Head: branch, Title: "A goal", Body: s.goal})
		g.As("maintainer").Comment(page.pull, "/planlane plan")
	}}
}

func (s *sandbox) askOnIssue(page *page) step {
	g := s.github
	return step{"stranger opens an issue, and maintainer comments /planlane plan", func() {
		title, body, _ := strings.Cut(s.goal, "\n")
		page.issue = g.As("stranger").OpenIssue(title, body)
		page.branch = gh.IssueBranch(page.issue)
		g.As("maintainer").Comment(page.issue, "Good idea.\n\n/planlane plan")
	}}
}
