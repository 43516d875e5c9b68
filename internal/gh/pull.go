package gh

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/engine/state"

	"github.com/google/go-github/v66/github"
	"github.com/shurcooL/githubv4"
)

// Pull is a pull request, and all that Planlane has put on it.
type Pull struct {
	// Pull.Protected is not filled in.
	state.Pull
	Repository *Repository
	nodeID     string
	Queued     bool
	Mergeable  githubv4.MergeableState
	// Below and Above are the other layers of its stack, lowest first. LoadStack fills them in.
	Below, Above []int
	// isBase is set if another pull request is known to be into its branch.
	isBase bool
	// ListedHead is the head as the pull request has it, which may lag the branch or be ahead of a stale read of it.
	ListedHead string
	// BaseHead is the tip of the base branch.
	BaseHead string
	// Files are the changed paths. They are nil unless GitHub listed all of them for Head.
	Files []string
	// Changes maps each of Files to whether it is new. It is nil if one was renamed, as GraphQL does not say from what.
	Changes map[string]bool
	Labels  []string
	// Claims are what Client.Claims would return. They are nil unless a plan was expected.
	Claims map[int]string
	// Debts are the ledger's outstanding ones, by pull request.
	Debts map[int]ledger.Debt
	// Orders are those that the trailers of its commits name. There may be more unless AllCommitsListed is set.
	Orders           []string
	AllCommitsListed bool
	Timeline
	CommitState
}

// What Pull.Mergeable may be, other than mergeable.
const (
	Conflicting      = githubv4.MergeableStateConflicting
	MergeableUnknown = githubv4.MergeableStateUnknown
)

// Expect is what a pull request is likely to hold. A good guess saves time, and a bad one changes nothing.
type Expect struct {
	Plan          bool
	TimelineItems int
}

type pullNode struct {
	ID                string
	State             string
	IsDraft           bool
	IsCrossRepository bool
	IsInMergeQueue    bool
	Mergeable         githubv4.MergeableState
	Body              string
	LastEditedAt      time.Time
	Author            actor
	BaseRefName       string
	BaseRefOID        string
	BaseRef           struct{ Target object }
	HeadRefName       string
	HeadRefOID        string
	HeadRef           struct {
		Target                 object
		AssociatedPullRequests list[struct {
			Number         int
			BaseRepository struct{ DatabaseID int64 }
		}] `graphql:"associatedPullRequests(states: OPEN, first: 100)"`
	}
	ChangedFiles  int
	Files         list[changedFile]                                     `graphql:"files(first: 100)"`
	Labels        list[struct{ Name string }]                           `graphql:"labels(first: 100)"`
	Commits       list[struct{ Commit commitStateNode }]                `graphql:"commits(last: 1)"`
	Messages      connection[struct{ Commit struct{ Message string } }] `graphql:"messages: commits(first: 100)"`
	ReviewThreads connection[threadNode]                                `graphql:"reviewThreads(first: 100)"`
	TimelineItems timelinePage                                          `graphql:"timelineItems(first: 100, itemTypes: [ISSUE_COMMENT, LABELED_EVENT, PULL_REQUEST_REVIEW, BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT])"`
}

type changedFile struct{ Path, ChangeType string }

type pullReply struct {
	repositoryNode
	Claims      folderObject         `graphql:"claims: object(expression: $claimsFolder) @include(if: $withClaims)"`
	Recent      connection[openHead] `graphql:"recent: pullRequests(states: OPEN, first: 100, orderBy: {field: UPDATED_AT, direction: DESC})"`
	PullRequest *pullNode            `graphql:"pullRequest(number: $number)"`
}

// Pull loads a pull request, as a rule in one request.
func (c *Client) Pull(ctx context.Context, number int, expect Expect) (*Pull, error) {
	var ahead []timelinePage
	var early sync.WaitGroup
	early.Go(func() {
		// After a failed guess, the pages are read once they are known to be needed.
		if pages, err := c.pagesAhead(ctx, number, nil, expect.TimelineItems); err == nil {
			ahead = pages
		}
	})
	data, now, err := query[pullReply](ctx, c, "Pull", variables{
		"number": githubv4.Int(number), "record": recordPath(number), "checksAfter": (*githubv4.String)(nil),
		"claimsFolder": claimsFolder, "withClaims": githubv4.Boolean(expect.Plan),
	})
	early.Wait()
	node := data.PullRequest
	if err != nil || node == nil {
		return nil, cmp.Or(err, fmt.Errorf("GitHub has no pull request %d", number))
	}
	pull := newPull(data.DatabaseID, number, node)
	pull.DefaultBranch = data.DefaultBranchRef.Name
	pull.isBase = slices.ContainsFunc(data.Recent.Nodes, func(other openHead) bool { return other.BaseRefName == pull.Branch })
	var head commitStateNode
	if commits := node.Commits.Nodes; len(commits) == 1 && commits[0].Commit.OID == pull.Head {
		head = commits[0].Commit
	}
	group, groupCtx := newGroup(ctx)
	group.Go(func() (err error) {
		pull.Repository, err = c.repository(groupCtx, &data.repositoryNode, number, now)
		return err
	})
	group.Go(func() (err error) {
		pull.Timeline, err = c.timeline(groupCtx, number, node.TimelineItems, ahead)
		return err
	})
	group.Go(func() (err error) {
		pull.Threads, err = c.threads(groupCtx, number, node.ReviewThreads)
		return err
	})
	group.Go(func() (err error) {
		pull.CommitState, err = c.commitState(groupCtx, data.DatabaseID, pull.Head, head)
		if err != nil {
			return err
		}
		pull.Sharers, err = c.sharers(groupCtx, pull, data.Recent)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, check := range pull.Failed {
		pull.FailedChecks = append(pull.FailedChecks, check.FailedCheck)
	}
	if expect.Plan {
		pull.Claims = data.Claims.claims(pull.Repository.Ledger)
	}
	pull.Debts, err = c.debts(ctx, data.Ledger.Target.Debts.Object, pull.Repository.Ledger)
	return pull, err
}

// Glance reads a pull request's head, base and status over REST, for when GraphQL fails.
func (c *Client) Glance(ctx context.Context, number int) (*Pull, error) {
	reply, _, err := c.rest.PullRequests.Get(ctx, c.owner, c.name, number)
	if err != nil {
		return nil, err
	}
	pull := &Pull{Pull: state.Pull{
		Number: number, Closed: reply.GetState() != "open", Head: reply.GetHead().GetSHA(),
		Base: reply.GetBase().GetRef(), DefaultBranch: reply.GetBase().GetRepo().GetDefaultBranch(),
	}}
	combined, _, err := c.rest.Repositories.GetCombinedStatus(ctx, c.owner, c.name, pull.Head, &github.ListOptions{PerPage: pageSize})
	if err != nil {
		return nil, err
	}
	for _, status := range combined.Statuses {
		if status.GetContext() == checks.StatusContext {
			pull.Status = checks.Status{State: status.GetState(), Description: status.GetDescription()}
		}
	}
	return pull, nil
}

func newPull(repository int64, number int, node *pullNode) *Pull {
	pull := &Pull{
		Pull: state.Pull{
			Number: number, Author: node.Author.person(), Closed: node.State != "OPEN", Draft: node.IsDraft,
			Fork: node.IsCrossRepository, Base: node.BaseRefName, Branch: node.HeadRefName, Head: node.HeadRefOID,
			Description: node.Body, DescriptionEditedAt: node.LastEditedAt, Merged: node.State == "MERGED",
		},
		nodeID: node.ID, ListedHead: node.HeadRefOID, Queued: node.IsInMergeQueue, Mergeable: node.Mergeable,
		BaseHead: cmp.Or(node.BaseRef.Target.OID, node.BaseRefOID),
	}
	// headRefOid lags a push; the branch does not. A fork's newest commit may not be readable from here yet.
	if !pull.Closed && !pull.Fork {
		pull.Head = cmp.Or(node.HeadRef.Target.OID, pull.Head)
	}
	for _, other := range node.HeadRef.AssociatedPullRequests.Nodes {
		// Anyone can open a pull request from this branch into a fork of their own.
		if other.Number != number && other.BaseRepository.DatabaseID == repository {
			pull.SharesBranchWith = other.Number
		}
	}
	if pull.Head == node.HeadRefOID && len(node.Files.Nodes) == node.ChangedFiles {
		pull.Changes = map[string]bool{}
		for _, file := range node.Files.Nodes {
			pull.Files = append(pull.Files, file.Path)
			pull.Changes[file.Path] = file.ChangeType == "ADDED"
		}
		if slices.ContainsFunc(node.Files.Nodes, func(file changedFile) bool { return file.ChangeType == "RENAMED" }) {
			pull.Changes = nil
		}
	}
	pull.AllCommitsListed = pull.Head == node.HeadRefOID && !node.Messages.PageInfo.HasNextPage
	for _, listed := range node.Messages.Nodes {
		pull.Orders = append(pull.Orders, ledger.OrdersIn(listed.Commit.Message)...)
	}
	for _, label := range node.Labels.Nodes {
		pull.Labels = append(pull.Labels, label.Name)
	}
	return pull
}
