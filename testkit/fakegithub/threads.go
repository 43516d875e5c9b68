package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Thread is a thread of review comments on a line of a pull request's diff.
type Thread struct {
	// ID is that of its first comment.
	ID       int64
	Path     string
	Line     int
	Resolved bool
	Comments []*Comment

	commit plumbing.Hash
	// reviews holds, by comment, the review that it came with.
	reviews map[int64]*review
}

// lineComment is a comment in the request for a review.
type lineComment struct {
	Path, Body, Side string
	Line             int
}

// CommentOnLine submits a review with one comment on a line of the diff, and returns the id of its thread.
func (p Person) CommentOnLine(number int, path string, line int, body string) int64 {
	defer p.g.lock()()
	pr := must(p.g.pull(number))
	must(p.g.addReviewWith(pr, review{author: p.login, state: "COMMENTED", commit: pr.head}, []lineComment{{Path: path, Line: line, Body: body}}))
	return pr.threads[len(pr.threads)-1].ID
}

// ReplyInThread adds a comment to a thread, and returns the comment's id.
func (p Person) ReplyInThread(number int, thread int64, body string) int64 {
	defer p.g.lock()()
	pr := must(p.g.pull(number))
	return must(p.g.replyInThread(p.login, pr, must(pr.thread(thread)), body)).ID
}

// EditInThread replaces the text of anyone's review comment.
func (p Person) EditInThread(number int, id int64, body string) {
	defer p.g.lock()()
	for _, thread := range must(p.g.pull(number)).threads {
		for _, comment := range filter(thread.Comments, func(c *Comment) bool { return c.ID == id }) {
			comment.Body = body
			comment.Editor = p.login
			comment.EditedAt = p.g.now()
		}
	}
}

// DeleteReply removes a reply from its thread, and leaves no trace of it.
func (p Person) DeleteReply(number int, thread, id int64) {
	defer p.g.lock()()
	found := must(must(p.g.pull(number)).thread(thread))
	found.Comments = filter(found.Comments, func(c *Comment) bool { return c.ID != id })
}

// ResolveThread marks a thread as resolved.
func (p Person) ResolveThread(number int, thread int64) {
	defer p.g.lock()()
	must(must(p.g.pull(number)).thread(thread)).Resolved = true
}

// Threads returns the review threads of a pull request, oldest first.
func (g *GitHub) Threads(number int) []Thread {
	defer g.lock()()
	threads := copies(must(g.pull(number)).threads)
	for i := range threads {
		threads[i].Comments = each(copies(threads[i].Comments), func(c Comment) *Comment { return &c })
	}
	return threads
}

// ReviewBodies returns the bodies of someone's reviews that have one, oldest first.
func (g *GitHub) ReviewBodies(number int, author string) []string {
	defer g.lock()()
	reviews := filter(timelineOf[*review](must(g.pull(number))), func(r *review) bool { return r.author == author && r.body != "" })
	return each(reviews, func(r *review) string { return r.body })
}

func (pr *pull) thread(id int64) (*Thread, error) {
	if at := slices.IndexFunc(pr.threads, func(t *Thread) bool { return t.ID == id }); at >= 0 {
		return pr.threads[at], nil
	}
	return nil, errNotFound
}

// addReviewWith takes all of a review or none of it. Each comment must be on a line that the diff shows.
func (g *GitHub) addReviewWith(pr *pull, r review, comments []lineComment) (*review, error) {
	for _, comment := range comments {
		if err := validateComment(comment.Body); err != nil {
			return nil, err
		}
		shown := slices.ContainsFunc(g.git.compare(pr.base, r.commit).files, func(file fileChange) bool {
			return file.path == comment.Path && g.hunkOf(file).shows(comment.Line)
		})
		if !shown {
			return nil, refuse(http.StatusUnprocessableEntity, "Line could not be resolved")
		}
	}
	added := g.addReview(pr, r)
	for _, comment := range comments {
		thread := &Thread{Path: comment.Path, Line: comment.Line, commit: r.commit, reviews: map[int64]*review{}}
		thread.ID = g.addToThread(thread, added, comment.Body).ID
		pr.threads = append(pr.threads, thread)
	}
	return added, nil
}

// replyInThread makes a review of its own for the reply, as GitHub does.
func (g *GitHub) replyInThread(author string, pr *pull, thread *Thread, body string) (*Comment, error) {
	if err := validateComment(body); err != nil {
		return nil, err
	}
	return g.addToThread(thread, g.addReview(pr, review{author: author, state: "COMMENTED", commit: pr.head}), body), nil
}

func (g *GitHub) addToThread(thread *Thread, r *review, body string) *Comment {
	comment := &Comment{ID: g.nextID(), Pull: r.pull, Author: r.author, Body: body, CreatedAt: r.at}
	thread.Comments = append(thread.Comments, comment)
	thread.reviews[comment.ID] = r
	return comment
}

// hunk is a file's change as one run of lines, with three of context on each side.
type hunk struct {
	first, oldCount, newCount int
	lines                     []string
}

// maxPatchBytes stands for the size past which GitHub shows no patch of a file.
const maxPatchBytes = 20 << 10

func (g *GitHub) hunkOf(file fileChange) (h hunk) {
	const context = 3
	was, is := g.git.blob(file.before.hash), g.git.blob(file.after.hash)
	if len(was)+len(is) > maxPatchBytes || file.before.hash == file.after.hash {
		return h
	}
	before, after := slices.Collect(strings.Lines(string(was))), slices.Collect(strings.Lines(string(is)))
	start, end := 0, 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for end < min(len(before), len(after))-start && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	add := func(mark string, lines []string) {
		h.lines = append(h.lines, each(lines, func(line string) string { return mark + strings.TrimSuffix(line, "\n") })...)
	}
	above, below := min(start, context), min(end, context)
	add(" ", after[start-above:start])
	add("-", before[start:len(before)-end])
	add("+", after[start:len(after)-end])
	add(" ", after[len(after)-end:len(after)-end+below])
	h.first = start - above + 1
	h.oldCount = above + len(before) - start - end + below
	h.newCount = above + len(after) - start - end + below
	return h
}

func (h hunk) shows(line int) bool { return h.first <= line && line < h.first+h.newCount }

func (h hunk) patch() string {
	span := func(count int) string {
		switch count {
		case 0:
			return fmt.Sprint(h.first-1, ",0")
		case 1:
			return strconv.Itoa(h.first)
		}
		return fmt.Sprint(h.first, ",", count)
	}
	return fmt.Sprintf("@@ -%s +%s @@\n%s", span(h.oldCount), span(h.newCount), strings.Join(h.lines, "\n"))
}

func (c *call) createReply(pr *pull) (any, error) {
	body, err := decode[struct{ Body string }](c)
	if err != nil {
		return nil, err
	}
	thread, err := pr.thread(c.pathID("id"))
	if err != nil {
		return nil, err
	}
	comment, err := c.replyInThread(c.who.login, pr, thread, body.Body)
	if err != nil {
		return nil, err
	}
	return c.threadCommentJSON(thread, comment), nil
}

func (c *call) listThreadComments(pr *pull) (any, error) {
	var all []fields
	for _, thread := range pr.threads {
		all = append(all, each(thread.Comments, func(comment *Comment) fields { return c.threadCommentJSON(thread, comment) })...)
	}
	return each(page(c, all), func(f fields) fields { return f }), nil
}

func (g *GitHub) threadCommentJSON(thread *Thread, comment *Comment) fields {
	self := g.repoURL("/pulls/comments/%d", comment.ID)
	link := fields{"href": self}
	shown := g.links(fields{
		"id": comment.ID, "node_id": nodeID("PRRC", comment.ID), "pull_request_review_id": thread.reviews[comment.ID].id,
		"path": thread.Path, "line": thread.Line, "diff_hunk": "", "commit_id": thread.commit.String(), "original_commit_id": thread.commit.String(),
		"user": g.userJSON(comment.Author), "author_association": association, "body": comment.Body,
		"created_at": comment.CreatedAt, "updated_at": slices.MaxFunc([]time.Time{comment.CreatedAt, comment.EditedAt}, time.Time.Compare),
		"_links": fields{"self": link, "html": link, "pull_request": link},
	}, self, "html_url pull_request_url")
	if comment.ID != thread.ID {
		shown["in_reply_to_id"] = thread.ID
	}
	return shown
}

// threadNode takes a thread to be outdated once its file has changed.
func (c *call) threadNode(pr *pull, thread *Thread) node {
	fileAt := func(commit plumbing.Hash) entry { return c.git.find(c.git.treeOf(commit), thread.Path) }
	return threadOnHead{thread, fileAt(thread.commit) != fileAt(pr.head)}
}

type threadOnHead struct {
	*Thread
	outdated bool
}

func (threadOnHead) typeName() string { return "PullRequestReviewThread" }

func (t threadOnHead) field(_ *call, name string, args arguments) any {
	switch name {
	case "id":
		return nodeID("PRRT", t.ID)
	case "path":
		return t.Path
	case "line":
		if t.outdated {
			return nil
		}
		return t.Line
	case "originalLine":
		return t.Line
	case "isResolved":
		return t.Resolved
	case "isOutdated":
		return t.outdated
	case "comments":
		return connect("PullRequestReviewCommentConnection", t.Comments, args, func(c *Comment) node {
			return record{"PullRequestReviewComment", fields{
				"fullDatabaseId": strconv.FormatInt(c.ID, 10), "author": actorNode(c.Author), "editor": actorNode(c.Editor), "body": c.Body,
				"createdAt": c.CreatedAt, "lastEditedAt": orNull(c.EditedAt), "pullRequestReview": t.reviews[c.ID],
			}}
		})
	}
	return errUnknownField
}
