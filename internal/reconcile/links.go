package reconcile

import (
	"maps"
	"sync"

	"planlane/checks"
)

// madePages holds the ids that GitHub gave a pass's check runs and workflow runs, so that linking to them costs no request.
type madePages struct {
	mu     sync.Mutex
	checks map[string]int64
	runs   map[string]int64
}

func (m *madePages) noteCheck(name string, id int64) { m.note(&m.checks, name, id) }

func (m *madePages) noteRun(order string, id int64) { m.note(&m.runs, order, id) }

// note skips the zero of a write that failed.
func (m *madePages) note(ids *map[string]int64, name string, id int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if *ids == nil {
		*ids = map[string]int64{}
	}
	if id != 0 {
		(*ids)[name] = id
	}
}

// links leads to the pages that were loaded, or to those that the pass has made since.
func (v *view) links() checks.Links {
	ids := map[string]int64{}
	for _, run := range v.pull.Checks {
		if checks.PullOf(run.ExternalID) == v.Pull.Number {
			ids[run.Name] = run.ID
		}
	}
	v.made.mu.Lock()
	defer v.made.mu.Unlock()
	maps.Copy(ids, v.made.checks)
	return checks.Links{Repository: v.pull.Repository.URL, Checks: ids, Dispatched: maps.Clone(v.made.runs)}
}
