package gh

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"planlane/checks"
	"planlane/engine/command"
)

// Timeline is what people told Planlane on a pull request, and what it said.
type Timeline struct {
	// Events are the commands that people gave, oldest first.
	Events []command.Event
	// Unanswered maps the event of each comment with commands and no reaction from Planlane to the comment's node id.
	Unanswered map[string]string
	// InReviews lists the events of commands in the bodies of reviews, which are answered in words.
	InReviews []string
	// LastLabelled maps each command's label to the event that last added it.
	LastLabelled     map[command.Verb]string
	DismissedReviews map[string]bool
	Own              []Comment
	// PostedFindings holds the ids of the findings in Planlane's own reviews.
	PostedFindings []string
	// Items counts the comments, labels and reviews that were read.
	Items int
}

// Comment is one of Planlane's own comments.
type Comment struct {
	ID        int64
	NodeID    string
	Body      string
	WrittenAt time.Time
	// Tampered is set if someone else edited it last.
	Tampered bool
}

// timelineNode is one item of any type. Fields that two types share have aliases, so that each is decoded into one place.
type timelineNode struct {
	Type        string `graphql:"__typename" json:"__typename"`
	ID          string `graphql:"... on Node { id }"`
	commentNode `graphql:"... on IssueComment"`
	labelNode   `graphql:"... on LabeledEvent"`
	reviewNode  `graphql:"... on PullRequestReview"`
}

type commentNode struct {
	FullDatabaseID json.Number
	Author, Editor actor
	Body           string
	CreatedAt      time.Time
	LastEditedAt   *time.Time
	ReactionGroups []reactionGroup
}

type reactionGroup struct{ ViewerHasReacted bool }

type labelNode struct {
	Actor      actor
	LabelledAt time.Time `graphql:"labelledAt: createdAt"`
	Label      struct{ Name string }
}

type reviewNode struct {
	Reviewer       actor      `graphql:"reviewer: author"`
	ReviewBody     string     `graphql:"reviewBody: body"`
	ReviewEditedAt *time.Time `graphql:"reviewEditedAt: lastEditedAt"`
	State          string
	SubmittedAt    time.Time
	Commit         object
}

func (c *Client) timeline(ctx context.Context, number int, first timelinePage, ahead []timelinePage) (Timeline, error) {
	nodes, err := c.timelineNodes(ctx, number, first, ahead)
	t := Timeline{Items: len(nodes), Unanswered: map[string]string{}, LastLabelled: map[command.Verb]string{}, DismissedReviews: map[string]bool{}}
	beforeBaseChange := 0
	for _, node := range nodes {
		switch node.Type {
		case "IssueComment":
			c.addComment(&t, node.ID, node.commentNode)
		case "LabeledEvent":
			t.addLabel(node.ID, node.labelNode)
		case "PullRequestReview":
			t.addReview(node.ID, node.reviewNode)
			if c.isSelf(node.Reviewer) {
				t.PostedFindings = append(t.PostedFindings, checks.FindingsIn(node.ReviewBody)...)
			}
		case "BaseRefChangedEvent", "AutomaticBaseChangeSucceededEvent":
			beforeBaseChange = len(t.Events)
		}
	}
	for i := range beforeBaseChange {
		t.Events[i].OnEarlierBase = true
	}
	return t, err
}

// add records an event only if it holds a command and a person gave it. It reports whether it did.
func (t *Timeline) add(event command.Event) bool {
	if event.Actor == "" || len(event.Commands) == 0 {
		return false
	}
	t.Events = append(t.Events, event)
	return true
}

func (c *Client) addComment(t *Timeline, id string, comment commentNode) {
	databaseID, _ := comment.FullDatabaseID.Int64()
	edited := comment.LastEditedAt != nil
	if c.isSelf(comment.Author) {
		writtenAt := *cmp.Or(comment.LastEditedAt, &comment.CreatedAt)
		t.Own = append(t.Own, Comment{ID: databaseID, NodeID: id, Body: comment.Body, WrittenAt: writtenAt, Tampered: edited && !c.isSelf(comment.Editor)})
	}
	if comment.Author.person() == "" {
		return
	}
	event := command.Event{ID: id, Via: command.ViaComment, Actor: comment.Author.person(), At: comment.CreatedAt, Commands: command.ParseComment(comment.Body)}
	if edited {
		// Any writer can edit anyone's comment, so it can only brake, and does so in the editor's name.
		event.ID = fmt.Sprint(id, "-edit-", comment.LastEditedAt.Unix())
		event.Actor = comment.Editor.person()
		event.At = *comment.LastEditedAt
		event.Commands = command.ParseEdited(comment.Body)
	}
	if t.add(event) && !slices.Contains(comment.ReactionGroups, reactionGroup{true}) {
		t.Unanswered[event.ID] = id
	}
}

func (t *Timeline) addLabel(id string, label labelNode) {
	if given, ok := command.ParseLabel(label.Label.Name); ok {
		t.LastLabelled[given.Verb] = id
		t.add(command.Event{ID: id, Via: command.ViaLabel, Actor: label.Actor.person(), At: label.LabelledAt, Commands: []command.Command{given}})
	}
}

func (t *Timeline) addReview(id string, review reviewNode) {
	event := command.Event{ID: id, Via: command.ViaReview, Actor: review.Reviewer.person(), At: review.SubmittedAt, Commit: review.Commit.OID}
	switch {
	case review.State == "APPROVED" && event.Commit != "":
		event.Commands = []command.Command{{Verb: command.Approve}}
	case review.State == "CHANGES_REQUESTED":
		event.Commands = []command.Command{{Verb: command.Revoke}}
	case review.State == "DISMISSED":
		t.DismissedReviews[id] = true
	}
	t.add(event)

	// The body of a submitted review counts as a comment on the reviewed commit.
	if review.State == "PENDING" || review.ReviewEditedAt != nil {
		return
	}
	event.ID += "-body"
	event.Via = command.ViaComment
	event.Commands = command.ParseComment(review.ReviewBody)
	if t.add(event) {
		t.InReviews = append(t.InReviews, event.ID)
		t.DismissedReviews[event.ID] = review.State == "DISMISSED"
	}
}
