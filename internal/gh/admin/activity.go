package admin

import (
	"context"
	"iter"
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

// Moves yields a branch's moves from the repository's activity log, the newest
// first. kind narrows them unless it is empty. It reads only as far as it is asked to.
func (c *Client) Moves(ctx context.Context, branch, kind string) iter.Seq2[Move, error] {
	return func(yield func(Move, error) bool) {
		query := url.Values{"ref": {"refs/heads/" + branch}, "per_page": {"100"}}
		if kind != "" {
			query.Set("activity_type", kind)
		}
		for {
			var moves []Move
			response, err := c.call(ctx, http.MethodGet, "activity?"+query.Encode(), nil, &moves)
			if err != nil {
				yield(Move{}, err)
				return
			}
			for _, move := range moves {
				if !yield(move, nil) {
					return
				}
			}
			if response.After == "" {
				return
			}
			query.Set("after", response.After)
		}
	}
}
