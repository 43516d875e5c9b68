package gh

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"planlane/engine/command"
)

// Timeline is what people told Planlane on a pull request, and what it said.
type Timeline struct {
	// Events are the commands that people gave, oldest first.
	Events []command.Event
	// Unanswered maps the event of each comment with commands and no reaction from Planlane to the comment's id.
	Unanswered map[string]int64
	// InReviews lists the events of commands in the bodies of reviews, which are answered in words.
	InReviews []string
	// LastLabelled maps each command's label to the event that last added it.
	LastLabelled     map[command.Verb]string
	DismissedReviews map[string]bool
	Own              []Comment
	// Items counts the comments, labels and reviews that were read.
	Items int
}

// Comment is one of Planlane's own comments.
type Comment struct {
	ID        int64
	Body      string
	WrittenAt time.Time
	// Tampered is set if someone else edited it last.
	Tampered bool
}

type timelineNode struct {
	Type           string `json:"__typename"`
	ID             string
	FullDatabaseID json.Number
	Author, Editor actor
	Body           string
	CreatedAt      time.Time
	LastEditedAt   *time.Time
	ReactionGroups []reactionGroup
	Label          struct{ Name string }
	State          string
	SubmittedAt    time.Time
	Commit         object
}

type reactionGroup struct{ ViewerHasReacted bool }

func (c *Client) timeline(ctx context.Context, number int, first timelinePage, ahead []timelinePage) (Timeline, error) {
	nodes, err := c.timelineNodes(ctx, number, first, ahead)
	t := Timeline{Items: len(nodes), Unanswered: map[string]int64{}, LastLabelled: map[command.Verb]string{}, DismissedReviews: map[string]bool{}}
	retargeted := 0
	for _, node := range nodes {
		event := command.Event{ID: node.ID, Actor: node.Author.person(), At: node.CreatedAt}
		switch node.Type {
		case "IssueComment":
			id, _ := node.FullDatabaseID.Int64()
			if c.isSelf(node.Author) {
				t.Own = append(t.Own, Comment{ID: id, Body: node.Body, WrittenAt: *cmp.Or(node.LastEditedAt, &node.CreatedAt), Tampered: node.LastEditedAt != nil && !c.isSelf(node.Editor)})
			}
			// Any writer can edit anyone's comment, so an edited one speaks for nobody.
			if event.Actor != "" && node.LastEditedAt == nil {
				event.Via, event.Commands = command.ViaComment, command.ParseComment(node.Body)
			}
			if len(event.Commands) > 0 && !slices.Contains(node.ReactionGroups, reactionGroup{true}) {
				t.Unanswered[node.ID] = id
			}
		case "BaseRefChangedEvent", "AutomaticBaseChangeSucceededEvent":
			retargeted = len(t.Events)
		case "LabeledEvent":
			if given, ok := command.ParseLabel(node.Label.Name); ok {
				event.Via, event.Commands, t.LastLabelled[given.Verb] = command.ViaLabel, []command.Command{given}, node.ID
			}
		case "PullRequestReview":
			event.Via, event.At, event.Commit = command.ViaReview, node.SubmittedAt, node.Commit.OID
			switch {
			case node.State == "APPROVED" && event.Commit != "":
				event.Commands = []command.Command{{Verb: command.Approve}}
			case node.State == "CHANGES_REQUESTED":
				event.Commands = []command.Command{{Verb: command.Revoke}}
			case node.State == "DISMISSED":
				t.DismissedReviews[node.ID] = true
			}
		}
		if event.Actor != "" && len(event.Commands) > 0 {
			t.Events = append(t.Events, event)
		}
		if node.Type == "PullRequestReview" {
			t.addReviewBody(node)
		}
	}
	for i := range retargeted {
		t.Events[i].OnEarlierBase = true
	}
	return t, err
}

// addReviewBody takes the body of a submitted review as a comment on the reviewed commit.
func (t *Timeline) addReviewBody(node timelineNode) {
	event := command.Event{
		ID: node.ID + "-body", Via: command.ViaComment, Actor: node.Author.person(), At: node.SubmittedAt,
		Commit: node.Commit.OID, Commands: command.ParseComment(node.Body),
	}
	speaks := event.Actor != "" && node.State != "PENDING" && node.LastEditedAt == nil
	if !speaks || len(event.Commands) == 0 {
		return
	}
	t.Events = append(t.Events, event)
	t.InReviews = append(t.InReviews, event.ID)
	t.DismissedReviews[event.ID] = node.State == "DISMISSED"
}
