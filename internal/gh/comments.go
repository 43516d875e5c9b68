package gh

import (
	"context"

	"github.com/google/go-github/v66/github"
)

// CreateComment adds a comment to a pull request.
func (c *Client) CreateComment(ctx context.Context, pull int, body string) error {
	_, _, err := c.rest.Issues.CreateComment(ctx, c.owner, c.name, pull, &github.IssueComment{Body: &body})
	return err
}

// DeleteComment removes a comment.
func (c *Client) DeleteComment(ctx context.Context, id int64) error {
	_, err := c.rest.Issues.DeleteComment(ctx, c.owner, c.name, id)
	return IgnoreNotFound(err)
}

// RemoveLabel takes a label off a pull request.
func (c *Client) RemoveLabel(ctx context.Context, pull int, label string) error {
	_, err := c.rest.Issues.RemoveLabelForIssue(ctx, c.owner, c.name, pull, label)
	return IgnoreNotFound(err)
}
