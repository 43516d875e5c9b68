package gh

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
	"github.com/shurcooL/githubv4"

	"planlane/engine/planning"
)

const issueBranchPrefix = "planlane/issue-"

// IssueBranch is the one branch on which an issue is planned.
func IssueBranch(issue int) string { return issueBranchPrefix + strconv.Itoa(issue) }

// IssueOfBranch undoes IssueBranch. It is zero for any other branch.
func IssueOfBranch(branch string) int {
	issue, err := strconv.ParseInt(strings.TrimPrefix(branch, issueBranchPrefix), 10, 32)
	if err != nil || issue < 1 || branch != IssueBranch(int(issue)) {
		return 0
	}
	return int(issue)
}

// Issue is an issue, with its branch.
type Issue struct {
	planning.Issue
	Number     int
	Closed     bool
	Repository *Repository
	// Timeline has the last hundred comments. A command among them has its answer among them too.
	Timeline
	// BranchHead is empty if there is no branch. Pull is the branch's open pull request, or zero, and PullBase its base.
	BranchHead string
	Pull       int
	PullBase   string
}

type issueNode struct {
	State, Title, Body string
	LastEditedAt       time.Time
	Renames            list[renameNode] `graphql:"renames: timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT])"`
	Comments           list[struct {
		ID string
		commentNode
	}] `graphql:"comments(last: 100)"`
}

type renameNode struct {
	renameEvent `graphql:"... on RenamedTitleEvent"`
}

type renameEvent struct{ CreatedAt time.Time }

type issueReply struct {
	repositoryNode
	Issue  *issueNode `graphql:"issue(number: $number)"`
	Branch struct {
		Target                 object
		AssociatedPullRequests list[struct {
			Number            int
			BaseRefName       string
			IsCrossRepository bool
		}] `graphql:"associatedPullRequests(states: OPEN, first: 100)"`
	} `graphql:"branch: ref(qualifiedName: $branch)"`
}

// Issue loads an issue in one request. It is nil if the repository has none of that number.
func (c *Client) Issue(ctx context.Context, number int) (*Issue, error) {
	data, now, err := query[issueReply](ctx, c, "Issue", variables{
		"number": githubv4.Int(number), "record": recordPath(0), "branch": githubv4.String("refs/heads/" + IssueBranch(number)),
	})
	if fault, ok := errors.AsType[*graphQLError](err); ok && fault.Type == "NOT_FOUND" {
		return nil, nil
	}
	node := data.Issue
	if err != nil || node == nil {
		return nil, err
	}
	issue := &Issue{
		Issue:  planning.Issue{Title: node.Title, Body: node.Body, EditedAt: node.LastEditedAt},
		Number: number, Closed: node.State != "OPEN", BranchHead: data.Branch.Target.OID,
		Timeline: Timeline{Unanswered: map[string]string{}},
	}
	for _, rename := range node.Renames.Nodes {
		if rename.CreatedAt.After(issue.EditedAt) {
			issue.EditedAt = rename.CreatedAt
		}
	}
	for _, comment := range node.Comments.Nodes {
		c.addComment(&issue.Timeline, comment.ID, comment.commentNode)
	}
	for _, pull := range data.Branch.AssociatedPullRequests.Nodes {
		// Anyone can open a pull request from this branch into a fork of their own.
		if !pull.IsCrossRepository {
			issue.Pull = pull.Number
			issue.PullBase = pull.BaseRefName
		}
	}
	issue.Repository, err = c.repository(ctx, &data.repositoryNode, 0, now)
	return issue, err
}

// StartBranch puts a branch one empty commit ahead of the default branch, as a pull request needs a commit.
// It fails unless the branch is still at from, which is empty for one that does not exist.
func (c *Client) StartBranch(ctx context.Context, repo *Repository, branch, from, message string) error {
	base, _, err := c.rest.Git.GetCommit(ctx, c.owner, c.name, repo.DefaultHead)
	if err != nil {
		return err
	}
	empty := &github.Commit{Message: &message, Tree: base.Tree, Parents: []*github.Commit{{SHA: &repo.DefaultHead}}}
	commit, _, err := c.rest.Git.CreateCommit(ctx, c.owner, c.name, empty, nil)
	if err != nil {
		return err
	}
	return c.updateBranch(ctx, repo, branch, cmp.Or(from, NoCommit), commit.GetSHA(), new(githubv4.Boolean(true)))
}

// OpenDraft opens a draft pull request from a branch into the default one, and returns its number.
func (c *Client) OpenDraft(ctx context.Context, repo *Repository, branch, title, description string) (int, error) {
	pull, _, err := c.rest.PullRequests.Create(ctx, c.owner, c.name, &github.NewPullRequest{
		Title: &title, Body: &description, Head: &branch, Base: &repo.DefaultBranch, Draft: new(true),
	})
	if rest, ok := errors.AsType[*github.ErrorResponse](err); ok && len(rest.Errors) > 0 {
		// The message itself is only "Validation Failed".
		rest.Message = cmp.Or(rest.Errors[0].Message, rest.Message)
		if strings.Contains(rest.Message, "already exists") {
			return 0, errors.New("GitHub does not show the branch's pull request yet")
		}
	}
	return pull.GetNumber(), err
}

// DispatchIssue starts a run that answers the issue's commands, in its concurrency group.
func (c *Client) DispatchIssue(ctx context.Context, defaultBranch string, issue int) error {
	_, err := c.dispatch(ctx, defaultBranch, LoopWorkflow, map[string]string{"pr": strconv.Itoa(issue), "issue": "true"})
	return err
}
