package fakegithub

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// actorNode spells a bot's login as GraphQL does, without its suffix.
func actorNode(login string) any {
	switch {
	case login == "":
		return nil
	case isBot(login):
		return record{"Bot", fields{"login": strings.TrimSuffix(login, botSuffix)}}
	}
	return record{"User", fields{"login": login}}
}

func (g *GitHub) holds(pr *pull, commit plumbing.Hash) bool {
	return pr.head == commit || slices.Contains(g.changes(pr).commits, commit)
}

func (pr *pull) graphState() string {
	if pr.Merged {
		return "MERGED"
	}
	return strings.ToUpper(pr.State)
}

func (c *call) connectPulls(args arguments, keep func(*pull) bool) any {
	return c.permitted("pull_requests", func() any {
		pulls := filter(c.pulls, func(pr *pull) bool { return !pr.isIssue && keep(pr) && args.admits("states", pr.graphState()) })
		if order, given := args.value("orderBy").(map[string]any); given {
			if order["field"] != "UPDATED_AT" || order["direction"] != "DESC" {
				return errUnknownField
			}
			pulls = newestFirst(pulls)
			slices.SortStableFunc(pulls, func(a, b *pull) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
		}
		return connect("PullRequestConnection", pulls, args, func(pr *pull) node { return pr })
	})
}

func (*pull) typeName() string { return "PullRequest" }

func (pr *pull) field(c *call, name string, args arguments) any {
	switch name {
	case "id":
		return nodeID("PR", pr.id)
	case "number":
		return pr.Number
	case "state":
		return pr.graphState()
	case "body":
		return pr.Body
	case "lastEditedAt":
		return orNull(pr.editedAt)
	case "isDraft":
		return pr.Draft
	case "isCrossRepository":
		return pr.headOwner() != Owner
	case "isInMergeQueue":
		return c.queuePosition(pr) >= 0
	case "mergeable":
		return cmp.Or(pr.mergeable, "MERGEABLE")
	case "stack":
		return c.stackNode(pr)
	case "updatedAt":
		return pr.UpdatedAt
	case "author":
		return actorNode(pr.Author)
	case "baseRepository":
		return repositoryNode{}
	case "baseRefName":
		return pr.Base
	case "baseRefOid":
		return pr.base.String()
	case "baseRef":
		return c.refNode(branchRef(pr.Base))
	case "headRefName":
		return pr.headBranch()
	case "headRefOid":
		return pr.head.String()
	case "headRef":
		if pr.headOwner() != Owner && isBot(c.who.login) {
			return forkRefNode
		}
		return c.refNode(pr.headRef)
	case "changedFiles":
		return len(c.changes(pr).files)
	case "files":
		return connect("PullRequestChangedFileConnection", c.listedFiles(pr), args, func(f fileChange) node {
			kind := map[string]string{"added": "ADDED", "removed": "DELETED", "renamed": "RENAMED", "modified": "MODIFIED"}[f.status()]
			return record{"PullRequestChangedFile", fields{"path": f.path, "changeType": kind}}
		})
	case "labels":
		return connect("LabelConnection", pr.Labels, args, labelNode)
	case "commits":
		return connect("PullRequestCommitConnection", c.changes(pr).commits, args, func(hash plumbing.Hash) node {
			return record{"PullRequestCommit", fields{"commit": commitNode(hash)}}
		})
	case "reviewThreads":
		return connect("PullRequestReviewThreadConnection", pr.threads, args, func(t *Thread) node { return c.threadNode(pr, t) })
	case "timelineItems":
		admitted := map[string]bool{
			"IssueComment": args.admits("itemTypes", "ISSUE_COMMENT"), "LabeledEvent": args.admits("itemTypes", "LABELED_EVENT"),
			"PullRequestReview": args.admits("itemTypes", "PULL_REQUEST_REVIEW"), "BaseRefChangedEvent": args.admits("itemTypes", "BASE_REF_CHANGED_EVENT"),
		}
		items := filter(pr.timeline, func(n node) bool { return admitted[n.typeName()] })
		// A cursor names an item, and so outlives the deletion of those before it.
		return connectBy("PullRequestTimelineItemsConnection", items, args, itself, func(i int) int {
			_, number, _ := strings.Cut(items[i].field(c, "id", args).(string), "_")
			return must(strconv.Atoi(number))
		})
	}
	return errUnknownField
}

func labelNode(name string) node { return record{"Label", fields{"name": name}} }

func (*Comment) typeName() string { return "IssueComment" }

func (comment *Comment) field(c *call, name string, _ arguments) any {
	switch name {
	case "id":
		return nodeID("IC", comment.ID)
	case "fullDatabaseId":
		return strconv.FormatInt(comment.ID, 10)
	case "body":
		return comment.Body
	case "createdAt":
		return comment.CreatedAt
	case "lastEditedAt":
		return orNull(comment.EditedAt)
	case "author":
		return actorNode(comment.Author)
	case "editor":
		return actorNode(comment.Editor)
	case "reactionGroups":
		return each(reactionContents, func(content string) node { return reactionGroup(comment.reactionIndex(c.who.login, content) >= 0) })
	}
	return errUnknownField
}

// reactionGroup is whether the caller gave one kind of reaction.
type reactionGroup bool

func (reactionGroup) typeName() string { return "ReactionGroup" }

func (r reactionGroup) field(_ *call, name string, _ arguments) any {
	if name == "viewerHasReacted" {
		return bool(r)
	}
	return errUnknownField
}

func (*review) typeName() string { return "PullRequestReview" }

func (r *review) field(_ *call, name string, _ arguments) any {
	switch name {
	case "id":
		return nodeID("PRR", r.id)
	case "state":
		return r.state
	case "body":
		return r.body
	case "lastEditedAt":
		return orNull(r.editedAt)
	case "submittedAt":
		return r.at
	case "author":
		return actorNode(r.author)
	case "commit":
		return commitNode(r.commit)
	}
	return errUnknownField
}
