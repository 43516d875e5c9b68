package gh

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"planlane/checks"
	"planlane/engine/state"

	"github.com/shurcooL/githubv4"
)

type threadNode struct {
	ID, Path               string
	Line, OriginalLine     int
	IsResolved, IsOutdated bool
	// The last comments hold Planlane's answer, by which it is posted once.
	Comments struct {
		TotalCount int
		Nodes      []threadCommentNode
	} `graphql:"comments(last: 100)"`
}

type threadCommentNode struct {
	FullDatabaseID          json.Number
	Author, Editor          actor
	Body                    string
	CreatedAt, LastEditedAt time.Time
	// A comment is created as a draft, and others see it once its review is submitted.
	PullRequestReview struct{ SubmittedAt time.Time }
}

// threads returns the unresolved review threads, of which first is the first page.
func (c *Client) threads(ctx context.Context, number int, first connection[threadNode]) (threads []state.ReviewThread, err error) {
	type reply struct {
		PullRequest struct {
			ReviewThreads connection[threadNode] `graphql:"reviewThreads(first: 100, after: $after)"`
		} `graphql:"pullRequest(number: $number)"`
	}
	nodes, err := first.all(func(after *githubv4.String) (connection[threadNode], error) {
		data, _, err := query[reply](ctx, c, "PullThreads", variables{"number": githubv4.Int(number), "after": after})
		return data.PullRequest.ReviewThreads, err
	})
	for _, node := range nodes {
		if node.IsResolved || len(node.Comments.Nodes) == 0 {
			continue
		}
		thread := state.ReviewThread{
			ID: node.ID, Path: node.Path, Line: cmp.Or(node.Line, node.OriginalLine), Outdated: node.IsOutdated,
			CutShort: node.Comments.TotalCount > len(node.Comments.Nodes),
		}
		for _, comment := range node.Comments.Nodes {
			thread.Comments = append(thread.Comments, c.reviewComment(comment))
		}
		threads = append(threads, thread)
	}
	return threads, err
}

func (c *Client) reviewComment(node threadCommentNode) state.ReviewComment {
	id, _ := node.FullDatabaseID.Int64()
	untouched := node.LastEditedAt.IsZero() || c.isSelf(node.Editor)
	return state.ReviewComment{
		ID: id, Author: node.Author.person(), Editor: node.Editor.person(), Text: node.Body,
		Own: c.isSelf(node.Author) && untouched && checks.IsOwnThreadComment(node.Body),
		At:  cmp.Or(node.PullRequestReview.SubmittedAt, node.CreatedAt), EditedAt: node.LastEditedAt,
	}
}

// AnswerThread replies in a review thread.
func (c *Client) AnswerThread(ctx context.Context, pull int, answer checks.ThreadAnswer) error {
	path := fmt.Sprintf("repos/%s/%s/pulls/%d/comments/%d/replies", c.owner, c.name, pull, answer.FirstComment)
	request, err := c.rest.NewRequest(http.MethodPost, path, map[string]string{"body": answer.Body})
	if err != nil {
		return err
	}
	_, err = c.rest.Do(ctx, request, nil)
	return err
}
