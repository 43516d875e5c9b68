package fakegithub

import (
	"net/http"
)

// issue is a pull with no branches. The two share their numbers and their comments, as on GitHub.
type issue struct{ *pull }

// OpenIssue opens an issue, and returns its number. Comment, Comments and Pull take that number too.
func (p Person) OpenIssue(title, body string) int {
	defer p.g.lock()()
	g := p.g
	opened := Pull{NewPull: NewPull{Title: title, Body: body}, Number: len(g.pulls) + 1, Author: p.login, State: stateOpen, CreatedAt: g.now()}
	g.pulls = append(g.pulls, &pull{Pull: opened, id: g.nextID(), isIssue: true})
	return opened.Number
}

// EditIssue replaces an issue's title and body. Only a new body counts as an edit; a new title goes in the timeline.
func (p Person) EditIssue(number int, title, body string) {
	p.onPull(number, func(_ string, pr *pull) {
		if title != pr.Title {
			pr.timeline = append(pr.timeline, record{"RenamedTitleEvent", fields{"createdAt": p.g.now()}})
		}
		if body != pr.Body {
			pr.editedAt = p.g.now()
		}
		pr.Title = title
		pr.Body = body
	})
}

// CloseIssue closes an issue.
func (p Person) CloseIssue(number int) {
	p.onPull(number, func(_ string, pr *pull) { pr.State = stateClosed })
}

// PullsFrom returns the numbers of the pull requests from a branch, open or closed.
func (g *GitHub) PullsFrom(branch string) []int {
	defer g.lock()()
	return each(filter(g.pulls, func(pr *pull) bool { return pr.Head == branch }), func(pr *pull) int { return pr.Number })
}

// ForbidActionsPulls turns off the setting that lets a workflow's token open pull requests. On GitHub it starts out off.
func (g *GitHub) ForbidActionsPulls() {
	defer g.lock()()
	g.actionsOpenNoPulls = true
}

var errActionsOpenNoPulls = refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")

// mayDiscuss holds a bot to its permission for issues, where its route has asked only for that for pull requests.
func (c *call) mayDiscuss(pr *pull) error {
	if pr.isIssue {
		return c.authorize(c.who, writes("issues", "read"))
	}
	return nil
}

func (c *call) issueNode(number int) any {
	pr, err := c.pull(number)
	if err != nil || !pr.isIssue {
		return queryFault("NOT_FOUND", "Could not resolve to an Issue with the number of %d.", number)
	}
	return c.permitted("issues", func() any { return issue{pr} })
}

func (issue) typeName() string { return "Issue" }

func (i issue) field(c *call, name string, args arguments) any {
	switch name {
	case "title":
		return i.Title
	case "state", "body", "lastEditedAt":
		return i.pull.field(c, name, args)
	case "comments":
		return connect("IssueCommentConnection", timelineOf[*Comment](i.pull), args, func(comment *Comment) node { return comment })
	case "timelineItems":
		if args.admits("itemTypes", "ISSUE_COMMENT") {
			return errUnknownField
		}
		return connect("IssueTimelineItemsConnection", filter(i.timeline, func(n node) bool { return n.typeName() == "RenamedTitleEvent" }), args, itself)
	}
	return errUnknownField
}
