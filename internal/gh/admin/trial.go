package admin

import (
	"context"
	"errors"
	"slices"

	"github.com/google/go-github/v66/github"

	"planlane/internal/gh"
)

// Comment comments on a pull request, and returns the comment's id.
func (c *Client) Comment(ctx context.Context, pull int, body string) (int64, error) {
	comment, _, err := c.rest.Issues.CreateComment(ctx, c.Owner, c.Name, pull, &github.IssueComment{Body: &body})
	return comment.GetID(), err
}

// HasReacted reports whether an App's bot has reacted to a comment.
func (c *Client) HasReacted(ctx context.Context, app string, comment int64) (bool, error) {
	reactions, _, err := c.rest.Reactions.ListIssueCommentReactions(ctx, c.Owner, c.Name, comment, nil)
	return slices.ContainsFunc(reactions, func(r *github.Reaction) bool { return r.GetUser().GetLogin() == app+"[bot]" }), err
}

// HasCheck reports whether an App has posted a check of this name on a commit. GraphQL would not name a private App to a person.
func (c *Client) HasCheck(ctx context.Context, app, commit, name string) (bool, error) {
	found, _, err := c.rest.Checks.ListCheckRunsForRef(ctx, c.Owner, c.Name, commit, &github.ListCheckRunsOptions{CheckName: &name})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(found.CheckRuns, func(run *github.CheckRun) bool { return run.GetApp().GetSlug() == app }), nil
}

// Run is a workflow run. It has no Conclusion until it has ended.
type Run struct{ Title, Status, Conclusion, URL string }

func runOf(run *github.WorkflowRun) Run {
	return Run{run.GetDisplayTitle(), run.GetStatus(), run.GetConclusion(), run.GetHTMLURL()}
}

// Run is zero if GitHub does not show the run.
func (c *Client) Run(ctx context.Context, id int64) (Run, error) {
	run, _, err := c.rest.Actions.GetWorkflowRunByID(ctx, c.Owner, c.Name, id)
	return runOf(run), gh.IgnoreNotFound(err)
}

// LatestRun is a workflow's newest run that was not skipped, or zero.
func (c *Client) LatestRun(ctx context.Context, file string) (Run, error) {
	found, _, err := c.rest.Actions.ListWorkflowRunsByFileName(ctx, c.Owner, c.Name, file, nil)
	if err != nil {
		return Run{}, err
	}
	for _, run := range found.WorkflowRuns {
		if run.GetConclusion() != "skipped" {
			return runOf(run), nil
		}
	}
	return Run{}, nil
}

// Discard closes a branch's pull requests and deletes it. Either may be missing.
// It goes by the branch, as the reply that gave a pull request's number may have been lost.
func (c *Client) Discard(ctx context.Context, branch string) error {
	pulls, _, err := c.rest.PullRequests.List(ctx, c.Owner, c.Name, &github.PullRequestListOptions{Head: c.Owner + ":" + branch})
	for _, pull := range pulls {
		_, _, unclosed := c.rest.PullRequests.Edit(ctx, c.Owner, c.Name, pull.GetNumber(), &github.PullRequest{State: new("closed")})
		err = errors.Join(err, unclosed)
	}
	_, undeleted := c.rest.Git.DeleteRef(ctx, c.Owner, c.Name, "heads/"+branch)
	if message, _ := gh.Refusal(undeleted); message == "Reference does not exist" {
		return err
	}
	return errors.Join(err, undeleted)
}
