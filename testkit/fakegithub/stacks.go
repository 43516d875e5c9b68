package fakegithub

import (
	"slices"
)

// Stack links pull requests, the lowest first, as one of GitHub's own stacks.
func (g *GitHub) Stack(numbers ...int) {
	defer g.lock()()
	for _, number := range numbers {
		must(g.pull(number)).stack = numbers
	}
}

func (c *call) stackNode(pr *pull) any {
	if pr.stack == nil {
		return nil
	}
	return stackNode(pr.stack)
}

type stackNode []int

func (stackNode) typeName() string { return "PullRequestStack" }

func (s stackNode) field(c *call, name string, args arguments) any {
	switch name {
	case "baseRefName":
		return must(c.pull(s[0])).Base
	case "entries":
		return connect("PullRequestStackEntryConnection", s, args, func(number int) node {
			return record{"PullRequestStackEntry", fields{"position": slices.Index(s, number) + 1, "pullRequest": must(c.pull(number))}}
		})
	}
	return errUnknownField
}
