package fakegithub

import (
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const maxCommentBytes = 262_144

// Comment is a comment on a pull request.
type Comment struct {
	ID           int64
	Pull         int
	Author, Body string
	// Editor and EditedAt describe the last edit, if there was one.
	Editor              string
	CreatedAt, EditedAt time.Time
	Reactions           []Reaction
}

// Reaction is one person's emoji on a comment, named as in REST: "+1", "eyes".
type Reaction struct {
	ID            int64
	User, Content string
	CreatedAt     time.Time
}

type review struct {
	id                  int64
	pull                int
	author, state, body string
	commit              plumbing.Hash
	at, editedAt        time.Time
}

// Comment comments on the pull request, and returns the comment's id.
func (p Person) Comment(number int, body string) int64 {
	defer p.g.lock()()
	return must(p.g.addComment(p.login, must(p.g.pull(number)), body)).ID
}

// EditComment replaces the text of anyone's comment.
func (p Person) EditComment(id int64, body string) {
	defer p.g.lock()()
	check(p.g.editComment(p.login, must(lookUp(p.g.comments, id)), body))
}

// DeleteComment deletes anyone's comment.
func (p Person) DeleteComment(id int64) {
	defer p.g.lock()()
	p.g.deleteComment(p.login, must(lookUp(p.g.comments, id)))
}

// Review submits a review of the pull request's head, and returns its id. The
// state is APPROVED, CHANGES_REQUESTED or COMMENTED.
func (p Person) Review(number int, state string) int64 { return p.ReviewSaying(number, state, "") }

// ReviewSaying is Review with a body.
func (p Person) ReviewSaying(number int, state, body string) int64 {
	defer p.g.lock()()
	pr := must(p.g.pull(number))
	return p.g.addReview(pr, review{author: p.login, state: state, body: body, commit: pr.head}).id
}

// EditReview replaces the body of anyone's review.
func (p Person) EditReview(id int64, body string) {
	defer p.g.lock()()
	r := must(lookUp(p.g.reviews, id))
	r.body = body
	r.editedAt = p.g.now()
}

// DismissReview dismisses anyone's review.
func (p Person) DismissReview(id int64) {
	defer p.g.lock()()
	p.g.dismissReview(p.login, must(lookUp(p.g.reviews, id)))
}

// MoveReview makes a review name another commit, as GitHub may after a forced push.
func (g *GitHub) MoveReview(id int64, revision string) {
	defer g.lock()()
	must(lookUp(g.reviews, id)).commit = g.revision(revision)
}

// Comments returns the comments of a pull request, oldest first.
func (g *GitHub) Comments(number int) []Comment {
	defer g.lock()()
	return copies(timelineOf[*Comment](must(g.pull(number))))
}

func validateComment(body string) error {
	switch {
	case strings.TrimSpace(body) == "":
		return invalid("Body cannot be blank")
	case len(body) > maxCommentBytes:
		return invalid("Body is too long (maximum is 65536 characters)")
	}
	return nil
}

func (g *GitHub) addComment(author string, pr *pull, body string) (*Comment, error) {
	if err := validateComment(body); err != nil {
		return nil, err
	}
	comment := &Comment{ID: g.nextID(), Pull: pr.Number, Author: author, Body: body, CreatedAt: g.now()}
	g.comments[comment.ID] = comment
	pr.timeline = append(pr.timeline, comment)
	g.commentChanged(author, *comment, "created", nil)
	return comment, nil
}

func (g *GitHub) editComment(editor string, comment *Comment, body string) error {
	if err := validateComment(body); err != nil || body == comment.Body {
		return err
	}
	changes := fields{"changes": fields{"body": fields{"from": comment.Body}}}
	comment.Body, comment.Editor, comment.EditedAt = body, editor, g.now()
	g.commentChanged(editor, *comment, "edited", changes)
	return nil
}

func (g *GitHub) deleteComment(sender string, comment *Comment) {
	pr := must(g.pull(comment.Pull))
	pr.timeline = filter(pr.timeline, func(item node) bool { other, _ := item.(*Comment); return other != comment })
	delete(g.comments, comment.ID)
	g.commentChanged(sender, *comment, "deleted", nil)
}

func (g *GitHub) commentChanged(sender string, comment Comment, action string, extra fields) {
	then := g.touch(must(g.pull(comment.Pull)))
	g.emit(Event{Name: "issue_comment", Action: action, Sender: sender, Pull: comment.Pull}, func() fields {
		return fields{"issue": g.issueJSON(then), "comment": g.commentJSON(&comment)}.with(extra)
	})
}

func (g *GitHub) addReview(pr *pull, r review) *review {
	r.id, r.pull, r.at = g.nextID(), pr.Number, g.now()
	g.reviews[r.id] = &r
	pr.timeline = append(pr.timeline, &r)
	g.reviewChanged(r.author, r, "submitted")
	return &r
}

func (g *GitHub) dismissReview(sender string, r *review) {
	r.state = "DISMISSED"
	g.reviewChanged(sender, *r, "dismissed")
}

func (g *GitHub) reviewChanged(sender string, r review, action string) {
	then := g.touch(must(g.pull(r.pull)))
	g.emit(Event{Name: "pull_request_review", Action: action, Sender: sender, Pull: r.pull}, func() fields {
		// Webhooks spell the state in lower case, and REST in upper.
		return fields{"pull_request": g.pullJSON(then), "review": g.reviewJSON(&r).with(fields{"state": strings.ToLower(r.state)})}
	})
}

func (c *Comment) reactionIndex(user, content string) int {
	return slices.IndexFunc(c.Reactions, func(r Reaction) bool { return r.User == user && r.Content == content })
}
