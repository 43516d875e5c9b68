package gh

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"planlane/checks"

	"github.com/google/go-github/v66/github"
	"github.com/shurcooL/githubv4"
)

// CommitState is what Planlane has put on a commit, and which other checks fail there.
type CommitState struct {
	// Status is the commit's planlane status. It has no State unless Planlane posted the latest.
	Status checks.Status
	// Checks are Planlane's check runs, oldest first.
	Checks []CheckRun
	Failed []FailedCheck
	// Sharers are the open pull requests whose head is the commit.
	Sharers []int

	headTree string
}

// CheckRun is a check run that Planlane made.
type CheckRun struct {
	ID         int64
	NodeID     string
	Name       string
	ExternalID string
	Completed  bool
	StartedAt  time.Time
}

// statusNode is a commit with its planlane status.
type statusNode struct {
	OID    string
	Status struct {
		Context struct {
			State, Description string
			Creator            actor
		} `graphql:"context(name: \"planlane\")"`
	}
}

// checkNode is a check run, or else a status, which GitHub lists among them.
type checkNode struct {
	checkRunNode `graphql:"... on CheckRun"`
	contextNode  `graphql:"... on StatusContext"`
}

type contextNode struct{ Context, State, Description string }

type checkRunNode struct {
	DatabaseID                   int64
	ID, Name, ExternalID, Status string
	StartedAt                    time.Time
	Conclusion                   string
	CheckSuite                   struct {
		App         struct{ Slug string }
		WorkflowRun struct {
			// ResourcePath ends in the run's id, which is too large for GraphQL's Int.
			ResourcePath string
			Workflow     struct{ Name, ResourcePath string }
		}
	}
}

type commitStateNode struct {
	statusNode
	Tree              object
	StatusCheckRollup struct {
		Contexts connection[checkNode] `graphql:"contexts(first: 100, after: $checksAfter)"`
	}
	AssociatedPullRequests connection[struct {
		Number            int
		State, HeadRefOID string
		BaseRepository    struct{ DatabaseID int64 }
	}] `graphql:"associatedPullRequests(first: 100)"`
}

func (c *Client) status(node statusNode) checks.Status {
	if posted := node.Status.Context; c.isSelf(posted.Creator) {
		return checks.Status{State: strings.ToLower(posted.State), Description: posted.Description}
	}
	return checks.Status{}
}

// commitState completes node, or loads the commit anew if node is empty.
func (c *Client) commitState(ctx context.Context, repository int64, commit string, node commitStateNode) (_ CommitState, err error) {
	if node.OID == "" {
		node, err = c.queryCommit(ctx, commit, nil)
		if err != nil {
			return CommitState{}, err
		}
	}
	if node.AssociatedPullRequests.PageInfo.HasNextPage {
		return CommitState{}, fmt.Errorf("more than %d pull requests hold commit %.7s: close some, or push another commit", pageSize, commit)
	}
	state := CommitState{Status: c.status(node.statusNode), headTree: node.Tree.OID}
	for _, pull := range node.AssociatedPullRequests.Nodes {
		if pull.State == "OPEN" && pull.HeadRefOID == commit && pull.BaseRepository.DatabaseID == repository {
			state.Sharers = append(state.Sharers, pull.Number)
		}
	}
	nodes, err := c.checkNodes(ctx, commit, node)
	state.Checks = c.ownRuns(nodes)
	state.Failed = failedChecks(nodes)
	return state, err
}

// ChecksOn returns Planlane's check runs on a commit, oldest first.
func (c *Client) ChecksOn(ctx context.Context, commit string) ([]CheckRun, error) {
	node, err := c.queryCommit(ctx, commit, nil)
	if err != nil {
		return nil, err
	}
	nodes, err := c.checkNodes(ctx, commit, node)
	return c.ownRuns(nodes), err
}

func (c *Client) queryCommit(ctx context.Context, commit string, checksAfter *githubv4.String) (commitStateNode, error) {
	type reply struct {
		Object struct {
			commitStateNode `graphql:"... on Commit"`
		} `graphql:"object(oid: $commit)"`
	}
	data, _, err := query[reply](ctx, c, "CommitState", variables{"commit": githubv4.GitObjectID(commit), "checksAfter": checksAfter})
	return data.Object.commitStateNode, err
}

func (c *Client) checkNodes(ctx context.Context, commit string, first commitStateNode) ([]checkNode, error) {
	return first.StatusCheckRollup.Contexts.all(func(after *githubv4.String) (connection[checkNode], error) {
		next, err := c.queryCommit(ctx, commit, after)
		return next.StatusCheckRollup.Contexts, err
	})
}

func (c *Client) ownRuns(nodes []checkNode) (own []CheckRun) {
	for _, run := range nodes {
		if run.CheckSuite.App.Slug == c.app {
			own = append(own, CheckRun{run.DatabaseID, run.ID, run.Name, run.ExternalID, run.Status == "COMPLETED", run.StartedAt})
		}
	}
	slices.SortFunc(own, func(a, b CheckRun) int { return cmp.Compare(a.ID, b.ID) })
	return own
}

// PostStatus sets the planlane status of a commit.
func (c *Client) PostStatus(ctx context.Context, commit string, status checks.Status, link string) error {
	posted := &github.RepoStatus{Context: github.String(checks.StatusContext), State: &status.State, Description: &status.Description}
	if link != "" {
		posted.TargetURL = &link
	}
	_, _, err := c.rest.Repositories.CreateStatus(ctx, c.owner, c.name, commit, posted)
	return err
}
