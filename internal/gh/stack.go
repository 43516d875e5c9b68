package gh

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/shurcooL/githubv4"
)

// LoadStack fills in the pull request's place in one of GitHub's stacks. As a rule it cannot be in one, and nothing is read.
// It is a query of its own because a GitHub that has no stacks refuses the whole of any query that asks about them.
func (c *Client) LoadStack(ctx context.Context, pull *Pull) error {
	mayBeLayer := pull.Base != pull.DefaultBranch || pull.isBase
	if pull.Closed || pull.Fork || !mayBeLayer {
		return nil
	}
	type entry struct {
		Position    int
		PullRequest struct{ Number int }
	}
	type reply struct {
		PullRequest struct {
			Stack struct {
				BaseRefName string
				Entries     list[entry] `graphql:"entries(first: 100)"`
			}
		} `graphql:"pullRequest(number: $number)"`
	}
	data, _, err := query[reply](ctx, c, "Stack", variables{"number": githubv4.Int(pull.Number)})
	if fault, ok := errors.AsType[*graphQLError](err); ok && strings.Contains(fault.Message, "doesn't exist on type") {
		return nil
	}
	stack := data.PullRequest.Stack
	slices.SortFunc(stack.Entries.Nodes, func(a, b entry) int { return a.Position - b.Position })
	var layers []int
	for _, entry := range stack.Entries.Nodes {
		layers = append(layers, entry.PullRequest.Number)
	}
	// A pull request is gone with its author's account.
	layers = slices.DeleteFunc(layers, func(number int) bool { return number == 0 })
	if own := slices.Index(layers, pull.Number); own >= 0 {
		pull.StackBase = stack.BaseRefName
		pull.Below = layers[:own]
		pull.Above = layers[own+1:]
	}
	return err
}
