package fakegithub

import (
	"fmt"
	"strings"
)

// Cost is what some requests take of GitHub's limits.
type Cost struct {
	// REST counts all that is not GraphQL, downloads too. Writes counts both kinds, and Changes the things that they change.
	REST, Writes, Changes int
	Points                int
}

// CostOf adds up Planlane's own requests.
func CostOf(requests []Request) (cost Cost) {
	for _, r := range filter(requests, Request.IsPlanlanes) {
		if r.Points == 0 {
			cost.REST++
		}
		if r.Write {
			cost.Writes++
		}
		cost.Changes += r.Changes
		cost.Points += r.Points
	}
	return cost
}

func (c Cost) String() string {
	return fmt.Sprintf("%d REST, %d writes of %d things, %d GraphQL points", c.REST, c.Writes, c.Changes, c.Points)
}

// IsPlanlanes reports whether the App or a job sent the request. Artifacts come from a signed link, with no token.
func (r Request) IsPlanlanes() bool {
	return r.Actor == AppBot || r.Actor == ActionsBot || r.Actor == "" && strings.HasPrefix(r.Path, StoragePath)
}
