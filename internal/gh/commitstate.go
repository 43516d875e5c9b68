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

// annotationsPerRequest is GitHub's limit. Later requests append.
const annotationsPerRequest = 50

// CommitState is what Planlane has put on a commit.
type CommitState struct {
	// Status is the commit's planlane status. It has no State unless Planlane posted the latest.
	Status checks.Status
	// Checks are Planlane's check runs, oldest first.
	Checks []CheckRun
	// Sharers are the open pull requests whose head is the commit.
	Sharers []int
}

// CheckRun is a check run that Planlane made.
type CheckRun struct {
	ID         int64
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

// checkNode is zero for a status, which GitHub lists among a commit's check runs.
type checkNode struct {
	checkRunNode `graphql:"... on CheckRun"`
}

type checkRunNode struct {
	DatabaseID               int64
	Name, ExternalID, Status string
	StartedAt                time.Time
	CheckSuite               struct{ App struct{ Slug string } }
}

type commitStateNode struct {
	statusNode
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
	state := CommitState{Status: c.status(node.statusNode)}
	for _, pull := range node.AssociatedPullRequests.Nodes {
		if pull.State == "OPEN" && pull.HeadRefOID == commit && pull.BaseRepository.DatabaseID == repository {
			state.Sharers = append(state.Sharers, pull.Number)
		}
	}
	state.Checks, err = c.checkRuns(ctx, commit, node)
	return state, err
}

// ChecksOn returns Planlane's check runs on a commit, oldest first.
func (c *Client) ChecksOn(ctx context.Context, commit string) ([]CheckRun, error) {
	node, err := c.queryCommit(ctx, commit, nil)
	if err != nil {
		return nil, err
	}
	return c.checkRuns(ctx, commit, node)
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

func (c *Client) checkRuns(ctx context.Context, commit string, first commitStateNode) (own []CheckRun, err error) {
	runs, err := first.StatusCheckRollup.Contexts.all(func(after *githubv4.String) (connection[checkNode], error) {
		next, err := c.queryCommit(ctx, commit, after)
		return next.StatusCheckRollup.Contexts, err
	})
	for _, run := range runs {
		if run.CheckSuite.App.Slug == c.app {
			own = append(own, CheckRun{run.DatabaseID, run.Name, run.ExternalID, run.Status == "COMPLETED", run.StartedAt})
		}
	}
	slices.SortFunc(own, func(a, b CheckRun) int { return cmp.Compare(a.ID, b.ID) })
	return own, err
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

// PutCheck makes a check run show check. It updates the run with this id, or creates one if id is zero, and returns the run's id.
// The check's own external id goes with the last request, so a run that was left half written is known as such.
func (c *Client) PutCheck(ctx context.Context, commit string, id int64, check *checks.Check) (int64, error) {
	batches := slices.Collect(slices.Chunk(check.Annotations, annotationsPerRequest))
	if len(batches) == 0 {
		batches = append(batches, nil)
	}
	for i, batch := range batches {
		update := checkUpdate(check, batch)
		if i < len(batches)-1 {
			update.ExternalID = github.String(check.PartialID())
		}
		var run *github.CheckRun
		var err error
		if id != 0 {
			run, _, err = c.rest.Checks.UpdateCheckRun(ctx, c.owner, c.name, id, update)
		} else {
			run, _, err = c.rest.Checks.CreateCheckRun(ctx, c.owner, c.name, github.CreateCheckRunOptions{
				Name: update.Name, HeadSHA: commit, ExternalID: update.ExternalID, Status: update.Status,
				Conclusion: update.Conclusion, Output: update.Output, Actions: update.Actions,
			})
		}
		if err != nil {
			return id, err
		}
		id = run.GetID()
	}
	return id, nil
}

func checkUpdate(check *checks.Check, annotations []checks.Annotation) github.UpdateCheckRunOptions {
	update := github.UpdateCheckRunOptions{
		Name: check.Name, ExternalID: github.String(check.ExternalID()), Status: github.String("in_progress"),
		Output: &github.CheckRunOutput{Title: &check.Title, Summary: &check.Summary},
	}
	if check.Conclusion != "" {
		update.Status = github.String("completed")
		update.Conclusion = &check.Conclusion
	}
	for _, a := range annotations {
		update.Output.Annotations = append(update.Output.Annotations, &github.CheckRunAnnotation{
			Path: &a.Path, StartLine: &a.Line, EndLine: &a.Line, AnnotationLevel: &a.Level, Title: &a.Title, Message: &a.Message,
		})
	}
	for _, b := range check.Buttons {
		update.Actions = append(update.Actions, &github.CheckRunAction{Label: b.Label, Description: b.Description, Identifier: string(b.Verb)})
	}
	return update
}
