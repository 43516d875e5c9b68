package fakegithub

import (
	"fmt"
	"strconv"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// move is one entry of the repository's Activity page.
type move struct {
	id            int
	actor, ref    string
	before, after plumbing.Hash
	at            time.Time
}

func (g *GitHub) activityType(m move) string {
	switch {
	case m.before.IsZero():
		return "branch_creation"
	case m.after.IsZero():
		return "branch_deletion"
	case g.git.descends(m.after, m.before):
		return "push"
	}
	return "force_push"
}

// listActivity gives the newest first, and pages by cursor and not by number.
func (c *call) listActivity() (any, error) {
	query := c.r.URL.Query()
	ref, kind := query.Get("ref"), query.Get("activity_type")
	cursor, _ := strconv.Atoi(query.Get("after"))
	moves := filter(newestFirst(c.activity), func(m move) bool {
		return (cursor == 0 || m.id < cursor) && (ref == "" || m.ref == ref || m.ref == headsPrefix+ref) && (kind == "" || c.activityType(m) == kind)
	})
	shown := page(c, moves)
	if len(shown) < len(moves) {
		query.Set("after", strconv.Itoa(shown[len(shown)-1].id))
		c.header.Set("Link", fmt.Sprintf(`<%s?%s>; rel="next"`, c.repoURL("/activity"), query.Encode()))
	}
	return each(shown, func(m move) fields {
		return fields{
			"id": m.id, "node_id": nodeID("PSH", m.id), "ref": m.ref, "before": m.before.String(), "after": m.after.String(),
			"timestamp": m.at, "activity_type": c.activityType(m), "actor": c.userJSON(m.actor),
		}
	}), nil
}
