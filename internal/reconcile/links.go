package reconcile

import (
	"maps"

	"planlane/checks"
)

// madePages holds the ids that GitHub gave a pass's check runs and workflow runs, so that linking to them costs no request.
type madePages struct {
	checks map[string]int64
	runs   map[string]int64
}

// linksChecksByID reports whether the comment links to each check's own page. It must then be written after any
// new check, in a request of its own, which is not worth it while Planlane is at work and the head will soon move on.
func (v *view) linksChecksByID() bool { return v.Record != nil && len(v.Record.OpenOrders()) == 0 }

// links leads to the pages that were loaded, or to those that the pass has made since.
func (v *view) links() checks.Links {
	links := checks.Links{Repository: v.pull.Repository.URL, Head: v.Pull.Head, Dispatched: v.made.runs}
	if !v.linksChecksByID() {
		return links
	}
	links.Checks = map[string]int64{}
	for _, run := range v.pull.Checks {
		if v.owns(run) {
			links.Checks[run.Name] = run.ID
		}
	}
	maps.Copy(links.Checks, v.made.checks)
	return links
}
