package gh

import (
	"context"
	"errors"
	"slices"

	"planlane/checks"

	"github.com/shurcooL/githubv4"
)

type openHead struct {
	Number      int
	HeadRefOID  string
	BaseRefName string
}

// sharers adds, to the pull requests that GitHub associates with the head, those from forks,
// which it leaves out. recent are the open pull requests that changed last: as a rule, all of them.
func (c *Client) sharers(ctx context.Context, pull *Pull, recent connection[openHead]) (numbers []int, err error) {
	heads := recent.Nodes
	switch {
	case !recent.PageInfo.HasNextPage:
	case pull.Fork:
		// Anyone can open a fork's pull request on any commit, so it is held against every other.
		type reply struct {
			PullRequests connection[openHead] `graphql:"pullRequests(states: OPEN, first: 100, after: $after)"`
		}
		heads, err = allPages(func(after *githubv4.String) (connection[openHead], error) {
			data, _, err := query[reply](ctx, c, "OpenHeads", variables{"after": after})
			return data.PullRequests, err
		})
	default:
		heads, err = c.withCheckOwners(ctx, pull, heads)
	}
	numbers = pull.Sharers
	for _, head := range heads {
		if head.HeadRefOID == pull.Head {
			numbers = append(numbers, head.Number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), err
}

// withCheckOwners adds the open pull requests that have a check on the head.
// Only one with a plan can have a worse verdict than another, and a plan leaves a check.
func (c *Client) withCheckOwners(ctx context.Context, pull *Pull, heads []openHead) ([]openHead, error) {
	known := map[int]bool{0: true, pull.Number: true}
	for _, number := range pull.Sharers {
		known[number] = true
	}
	for _, head := range heads {
		known[head.Number] = true
	}
	for _, check := range pull.Checks {
		number := checks.PullOf(check.ExternalID)
		if known[number] {
			continue
		}
		known[number] = true
		type reply struct {
			PullRequest struct{ State, HeadRefOID string } `graphql:"pullRequest(number: $number)"`
		}
		data, _, err := query[reply](ctx, c, "PullHead", variables{"number": githubv4.Int(number)})
		// A pull request is gone with its author's account.
		if fault, ok := errors.AsType[*graphQLError](err); err != nil && (!ok || fault.Type != "NOT_FOUND") {
			return nil, err
		}
		if data.PullRequest.State == "OPEN" {
			heads = append(heads, openHead{Number: number, HeadRefOID: data.PullRequest.HeadRefOID})
		}
	}
	return heads, nil
}
