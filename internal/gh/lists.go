package gh

import (
	"context"
	"time"

	"github.com/google/go-github/v66/github"
	"github.com/shurcooL/githubv4"

	"planlane/checks"
)

// OpenPull is the little that a sweep reads of every open pull request.
type OpenPull struct {
	Number    int
	Base      string
	UpdatedAt time.Time
	Queued    bool
	Status    checks.Status
}

// OpenPulls lists the open pull requests, a hundred to a request.
func (c *Client) OpenPulls(ctx context.Context) ([]OpenPull, error) {
	type node struct {
		Number         int
		UpdatedAt      time.Time
		BaseRefName    string
		IsInMergeQueue bool
		Commits        list[struct{ Commit statusNode }] `graphql:"commits(last: 1)"`
	}
	type reply struct {
		PullRequests connection[node] `graphql:"pullRequests(states: OPEN, first: 100, after: $after)"`
	}
	nodes, err := allPages(func(after *githubv4.String) (connection[node], error) {
		data, _, err := query[reply](ctx, c, "OpenPulls", variables{"after": after})
		return data.PullRequests, err
	})
	pulls := make([]OpenPull, len(nodes))
	for i, n := range nodes {
		pulls[i] = OpenPull{Number: n.Number, Base: n.BaseRefName, UpdatedAt: n.UpdatedAt, Queued: n.IsInMergeQueue}
		for _, last := range n.Commits.Nodes {
			pulls[i].Status = c.status(last.Commit)
		}
	}
	return pulls, err
}

// PullsAt finds the open pull requests whose head is the commit, or the branch given as OWNER:NAME.
func (c *Client) PullsAt(ctx context.Context, branch, commit string) ([]int, error) {
	// A review's run may name the base repository's owner for a fork's branch. The review has just updated its pull request.
	for _, options := range []github.PullRequestListOptions{{Head: branch}, {Sort: "updated", Direction: "desc"}} {
		options.State = "open"
		options.PerPage = pageSize
		pulls, _, err := c.rest.PullRequests.List(ctx, c.owner, c.name, &options)
		var numbers []int
		for _, pull := range pulls {
			if options.Head != "" || pull.GetHead().GetSHA() == commit {
				numbers = append(numbers, pull.GetNumber())
			}
		}
		if err != nil || len(numbers) > 0 {
			return numbers, err
		}
	}
	return nil, nil
}
