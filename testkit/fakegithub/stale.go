package fakegithub

import (
	"maps"
	"slices"
	"time"
)

// Stale has a read served by a replica that is behind. Writes, and reads of a commit by its id, are never stale.
type Stale struct {
	// Branches read as they were By ago.
	Branches []string
	By       time.Duration
}

// rewindRefs makes the branches read as they were, until restore is called.
func (g *GitHub) rewindRefs(stale Stale) (restore func()) {
	current := g.git.refs
	g.git.refs = maps.Clone(current)
	since := g.now().Add(-stale.By)
	for _, moved := range slices.Backward(g.activity) {
		if !moved.at.After(since) {
			break
		}
		if slices.Contains(each(stale.Branches, branchRef), moved.ref) {
			g.git.refs[moved.ref] = moved.before
		}
	}
	return func() { g.git.refs = current }
}
