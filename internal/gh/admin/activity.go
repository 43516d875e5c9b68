package admin

import (
	"context"
	"net/http"
	"net/url"
)

// Kinds of Move. Push is a fast-forward, and the others take commits off a branch.
const (
	Push      = "push"
	ForcePush = "force_push"
	Deletion  = "branch_deletion"
)

// Move is one change of a branch's head. Actor is who GitHub saw make it, whatever its commits claim.
type Move struct {
	Before, After string
	Kind          string `json:"activity_type"`
	Actor         struct{ Login string }
}

// Moves returns a branch's moves from the repository's activity log, the newest first.
// kind narrows them unless it is empty. It reads no further page once it has enough.
func (c *Client) Moves(ctx context.Context, branch, kind string, enough int) ([]Move, error) {
	query := url.Values{"ref": {"refs/heads/" + branch}, "per_page": {"100"}}
	if kind != "" {
		query.Set("activity_type", kind)
	}
	var moves []Move
	for {
		var page []Move
		response, err := c.call(ctx, http.MethodGet, "activity?"+query.Encode(), nil, &page)
		moves = append(moves, page...)
		if err != nil || response.After == "" || len(moves) >= enough {
			return moves, err
		}
		query.Set("after", response.After)
	}
}
