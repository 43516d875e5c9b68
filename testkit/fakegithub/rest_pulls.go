package fakegithub

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

var reactionContents = []string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}

func (c *call) listPulls() (any, error) {
	query := c.r.URL.Query()
	state := cmp.Or(query.Get("state"), stateOpen)
	pulls := filter(c.pulls, func(pr *pull) bool {
		// GitHub ignores a head that names no owner.
		atHead := !strings.Contains(query.Get("head"), ":") || query.Get("head") == pr.headOwner()+":"+pr.headBranch()
		return !pr.isIssue && (state == "all" || state == pr.State) && atHead && pr.Base == cmp.Or(query.Get("base"), pr.Base)
	})
	if query.Get("sort") == "updated" {
		slices.SortStableFunc(pulls, func(a, b *pull) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	}
	if query.Get("direction") != "asc" {
		pulls = newestFirst(pulls)
	}
	return each(page(c, pulls), c.pullJSON), nil
}

func (c *call) createPull() (any, error) {
	spec, err := decode[NewPull](c)
	if err != nil {
		return nil, err
	}
	if c.actionsOpenNoPulls && c.who.login == ActionsBot {
		return nil, errActionsOpenNoPulls
	}
	spec.Draft = spec.Draft && c.quirk != IgnoresDraft
	pr, err := c.openPull(c.who.login, spec)
	if err != nil {
		return nil, err
	}
	return c.pullJSON(pr), nil
}

func (c *call) getPull(pr *pull) (any, error) {
	if pr.isIssue {
		return nil, errNotFound
	}
	return c.pullJSON(pr), nil
}

// mayEdit admits a thing's author, and writers.
func (c *call) mayEdit(author string) error {
	if c.who.login != author && !isBot(c.who.login) && !c.hasRole(c.who.login, "write") {
		return refuse(http.StatusForbidden, "Must have push access")
	}
	return nil
}

func (c *call) updatePull(pr *pull) (any, error) {
	body, err := decode[struct{ Title, Body, State, Base string }](c)
	if err = cmp.Or(err, c.mayEdit(pr.Author)); err != nil {
		return nil, err
	}
	pr.Title, pr.Body = cmp.Or(body.Title, pr.Title), cmp.Or(body.Body, pr.Body)
	if body.State == stateClosed {
		c.closePull(c.who.login, pr)
	} else if body.State == stateOpen && pr.State != stateOpen {
		c.reopenPull(c.who.login, pr)
	}
	if body.Base != "" {
		err = c.retarget(c.who.login, pr, body.Base)
	}
	return c.pullJSON(pr), err
}

func (g *GitHub) listedFiles(pr *pull) []fileChange { return capped(g.changes(pr).files, maxPullFiles) }

func (c *call) listPullFiles(pr *pull) (any, error) {
	return each(page(c, c.listedFiles(pr)), c.fileJSON), nil
}

func (c *call) listPullCommits(pr *pull) (any, error) {
	return each(page(c, capped(c.changes(pr).commits, maxPullCommits)), c.commitJSON), nil
}

func (c *call) listReviews(pr *pull) (any, error) {
	return each(page(c, timelineOf[*review](pr)), c.reviewJSON), nil
}

func (c *call) createReview(pr *pull) (any, error) {
	body, err := decode[struct {
		Body, Event string
		CommitID    string `json:"commit_id"`
		Comments    []lineComment
	}](c)
	state := map[string]string{"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}[body.Event]
	commit, ok := c.resolve(cmp.Or(body.CommitID, pr.head.String()))
	switch {
	case err != nil:
		return nil, err
	case state == "" || !ok:
		return nil, refuse(http.StatusUnprocessableEntity, "The review needs an event, and a commit that exists")
	case state != "COMMENTED" && c.who.login == pr.Author:
		return nil, refuse(http.StatusUnprocessableEntity, "Can not approve or request changes on your own pull request")
	}
	added, err := c.addReviewWith(pr, review{author: c.who.login, state: state, body: body.Body, commit: commit}, body.Comments)
	if err != nil {
		return nil, err
	}
	return c.reviewJSON(added), nil
}

func (c *call) createDismissal(*pull) (any, error) {
	r, err := lookUp(c.reviews, c.pathID("id"))
	if err != nil {
		return nil, err
	}
	c.dismissReview(c.who.login, r)
	return c.reviewJSON(r), nil
}

func (c *call) getIssue(pr *pull) (any, error) { return c.issueJSON(pr), nil }

// underIssue serves an issue's lists, and /issues/comments/ID, whose route would clash with theirs.
func (c *call) underIssue() (any, error) {
	list := c.r.PathValue("list")
	if c.r.PathValue("number") == "comments" {
		comment, err := lookUp(c.comments, c.pathID("list"))
		if err != nil {
			return nil, err
		}
		return c.commentJSON(comment), nil
	}
	pr, err := c.pull(int(c.pathID("number")))
	switch {
	case err != nil:
		return nil, err
	case list == "comments":
		return each(page(c, timelineOf[*Comment](pr)), c.commentJSON), nil
	case list == "labels":
		return each(page(c, pr.Labels), c.labelJSON), nil
	}
	return nil, c.unknownRoute()
}

func (c *call) createComment(pr *pull) (any, error) {
	body, err := decode[struct{ Body string }](c)
	if err = cmp.Or(err, c.mayDiscuss(pr)); err != nil {
		return nil, err
	}
	comment, err := c.addComment(c.who.login, pr, body.Body)
	if err != nil {
		return nil, err
	}
	return c.commentJSON(comment), nil
}

func (c *call) updateComment(comment *Comment) (any, error) {
	body, err := decode[struct{ Body string }](c)
	if err = cmp.Or(err, c.mayEdit(comment.Author)); err == nil {
		err = c.editComment(c.who.login, comment, body.Body)
	}
	return c.commentJSON(comment), err
}

func (c *call) removeComment(comment *Comment) (any, error) {
	err := c.mayEdit(comment.Author)
	if err == nil {
		c.deleteComment(c.who.login, comment)
	}
	return nil, err
}

// addLabels takes the names as a list, or under "labels".
func (c *call) addLabels(pr *pull) (any, error) {
	var body struct{ Labels []string }
	if json.Unmarshal(c.body, &body.Labels) != nil && json.Unmarshal(c.body, &body) != nil {
		return nil, invalid("labels must be a list of names")
	}
	for _, name := range body.Labels {
		c.label(c.who.login, pr, name)
	}
	return each(pr.Labels, c.labelJSON), nil
}

func (c *call) removeLabel(pr *pull) (any, error) {
	if !c.unlabel(c.who.login, pr, c.r.PathValue("name")) {
		return nil, refuse(http.StatusNotFound, "Label does not exist")
	}
	return each(pr.Labels, c.labelJSON), nil
}

func (g *GitHub) reactionJSON(r Reaction) fields {
	return fields{"id": r.ID, "node_id": nodeID("REA", r.ID), "user": g.userJSON(r.User), "content": r.Content, "created_at": r.CreatedAt}
}

func (c *call) listReactions(comment *Comment) (any, error) {
	return each(page(c, comment.Reactions), c.reactionJSON), nil
}

func (c *call) createReaction(comment *Comment) (any, error) {
	body, err := decode[struct{ Content string }](c)
	if err != nil || !slices.Contains(reactionContents, body.Content) {
		return nil, invalid("content is not included in the list")
	}
	if i := comment.reactionIndex(c.who.login, body.Content); i >= 0 {
		c.status = http.StatusOK
		return c.reactionJSON(comment.Reactions[i]), nil
	}
	reaction := Reaction{c.nextID(), c.who.login, body.Content, c.now()}
	comment.Reactions = append(slices.Clip(comment.Reactions), reaction)
	return c.reactionJSON(reaction), nil
}
