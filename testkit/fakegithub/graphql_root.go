package fakegithub

import (
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// root is both Query and Mutation.
type root struct{}

func (root) typeName() string { return "Query" }

func (root) field(c *call, name string, args arguments) any {
	m, isMutation := mutationNamed(name)
	switch {
	case name == "repository" && isThisRepo(args.text("owner"), args.text("name")):
		return repositoryNode{}
	case name == "repository":
		return queryFault("NOT_FOUND", "Could not resolve to a Repository.")
	case !isMutation || !c.query.isMutation():
		return errUnknownField
	case c.authorize(c.who, writes(m.scope, "write")) != nil:
		return errForbiddenField
	}
	return m.mutate(c, args)
}

type repositoryNode struct{}

func (repositoryNode) typeName() string { return "Repository" }

func (repositoryNode) field(c *call, name string, args arguments) any {
	switch name {
	case "id":
		return nodeID("R", RepoID)
	case "databaseId":
		return RepoID
	case "url":
		return c.htmlURL()
	case "defaultBranchRef":
		return c.permitted("contents", func() any { return c.refNode(branchRef(DefaultBranch)) })
	case "ref":
		return c.permitted("contents", func() any {
			return c.refNode(headsPrefix + strings.TrimPrefix(args.text("qualifiedName"), headsPrefix))
		})
	case "object":
		return c.permitted("contents", func() any {
			if oid := args.text("oid"); oid != "" {
				return c.objectNode(plumbing.NewHash(oid))
			}
			return c.objectAt(args.text("expression"))
		})
	case "issue":
		return c.issueNode(args.number("number"))
	case "pullRequest":
		pr, err := c.pull(args.number("number"))
		if err != nil || pr.isIssue {
			return queryFault("NOT_FOUND", "Could not resolve to a PullRequest with the number of %d.", args.number("number"))
		}
		return c.permitted("pull_requests", func() any { return pr })
	case "pullRequests":
		return c.connectPulls(args, func(*pull) bool { return true })
	case "mergeQueue":
		if _, exists := c.queues[args.text("branch")]; !exists {
			return nil
		}
		// A workflow cannot give its token this scope.
		return c.permitted("merge_queues", func() any { return queueNode(args.text("branch")) })
	case "refs":
		return c.permitted("contents", func() any { return c.connectRefs(args) })
	}
	return errUnknownField
}

type queueNode string

func (queueNode) typeName() string { return "MergeQueue" }

func (q queueNode) field(c *call, name string, args arguments) any {
	if name != "entries" {
		return errUnknownField
	}
	return connect("MergeQueueEntryConnection", c.queues[string(q)], args, func(e QueueEntry) node {
		pr := must(c.pull(e.Pull))
		return record{"MergeQueueEntry", fields{"position": c.queuePosition(pr) + 1, "pullRequest": pr, "headCommit": commitNode(c.revision(e.Commit))}}
	})
}

func (c *call) createCommitOnBranch(args arguments) any {
	type file struct {
		Path     string
		Contents []byte
	}
	in, err := input[struct {
		Branch          struct{ RepositoryNameWithOwner, BranchName string }
		ExpectedHeadOID string
		Message         struct{ Headline, Body string }
		FileChanges     struct{ Additions, Deletions []file }
	}](args)
	ref := headsPrefix + in.Branch.BranchName
	head := c.git.refs[ref]
	switch {
	case err != nil:
		return err
	case head.IsZero() || !strings.EqualFold(in.Branch.RepositoryNameWithOwner, Repo):
		return queryFault("NOT_FOUND", "Could not resolve to a branch named %q.", in.Branch.BranchName)
	case head.String() != in.ExpectedHeadOID && c.git.movedAt[ref] > c.arrived:
		// The branch moved while this request was under way, after GitHub's own check of it.
		return queryFault("FORBIDDEN", "is at %s but expected %s", head, in.ExpectedHeadOID)
	case head.String() != in.ExpectedHeadOID:
		return queryFault("STALE_DATA", "Expected branch to point to %q but it did not. Pull and try again.", in.ExpectedHeadOID)
	case c.mayMove(c.who.login, ref) != nil:
		return queryFault("FORBIDDEN", "%v", c.mayMove(c.who.login, ref))
	}
	tree, changes := c.git.treeOf(head), map[string]entry{}
	for _, deleted := range in.FileChanges.Deletions {
		if c.git.find(tree, deleted.Path) == (entry{}) {
			return queryFault("UNPROCESSABLE", "A path was requested for deletion which does not exist as of commit oid `%s`", head)
		}
		changes[deleted.Path] = entry{}
	}
	for _, added := range in.FileChanges.Additions {
		if !c.mayWritePath(added.Path) {
			return errForbiddenField
		}
		changes[added.Path] = c.git.rewrite(tree, added.Path, added.Contents)
	}
	commit := c.signedCommit(c.who.login, strings.TrimSpace(in.Message.Headline+"\n\n"+in.Message.Body), c.git.edit(tree, changes), head)
	c.moveRef(c.who.login, ref, commit)
	return record{"CreateCommitOnBranchPayload", fields{"commit": commitNode(commit)}}
}

// updateRefs moves all of its refs or none.
func (c *call) updateRefs(args arguments) any {
	in, err := input[struct {
		RepositoryID string
		RefUpdates   []struct {
			Name, BeforeOID, AfterOID string
			Force                     bool
		}
	}](args)
	if err != nil {
		return err
	} else if in.RepositoryID != nodeID("R", RepoID) {
		return queryFault("NOT_FOUND", "Could not resolve to a node with the global id of %q.", in.RepositoryID)
	}
	for _, update := range in.RefUpdates {
		now, after := c.git.refs[update.Name], plumbing.NewHash(update.AfterOID)
		switch {
		case update.BeforeOID != "" && update.BeforeOID != now.String() && c.quirk != IgnoresBeforeOID:
			// GitHub gives this failure no type of its own.
			return queryFault("", "Something went wrong while executing your query.")
		case c.mayMoveTo(c.who.login, update.Name, after) != nil:
			return queryFault("FORBIDDEN", "%v", c.mayMoveTo(c.who.login, update.Name, after))
		case !after.IsZero() && (c.git.commit(after) == nil || !update.Force && !now.IsZero() && !c.git.descends(after, now)):
			return queryFault("UNPROCESSABLE", "The update of %s is not a fast forward.", update.Name)
		}
	}
	for _, update := range in.RefUpdates {
		c.moveRef(c.who.login, update.Name, plumbing.NewHash(update.AfterOID))
	}
	return record{"UpdateRefsPayload", fields{"clientMutationId": nil}}
}
