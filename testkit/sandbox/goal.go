package sandbox

import (
	"context"
	"fmt"
	"io"

	"planlane/testkit/fakegithub"
)

// playGoal starts from a pull request that has nothing but a description.
func (s *sandbox) playGoal(ctx context.Context, out io.Writer) error {
	g := s.github
	start := g.As("author").Push(branch, fakegithub.Change{Message: "Start"})
	page := newPage(g, out, start)
	err := s.take(ctx, page, []step{
		{"author opens a pull request with only a description, and maintainer comments /planlane plan", func() {
			page.pull = g.As("author").Open(fakegithub.NewPull{Head: branch, Title: "A goal", Body: s.goal})
			g.As("maintainer").Comment(page.pull, "/planlane plan")
		}},
		{"writer approves the commit that holds the plan", func() { g.As("writer").Comment(page.pull, "/planlane approve "+page.head) }},
		{"maintainer adds the label planlane:run", func() { g.As("maintainer").Label(page.pull, "planlane:run") }},
	})
	if err == nil && page.head == start {
		fmt.Fprintln(out, "It is green only because no plan was written.")
		return errBlocked
	}
	return err
}
