package scenario

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

var statesToReach = []string{
	"the quota ran low", "work waited for the quota",
	"faults", "crashes", "races", "a wave landed", "a chain landed", "a lane that writes nothing landed", "orders side by side", "landed onto other work",
	"a lane fails", "a question", "a missing tool", "a request for scope", "a lane held", "a job hands back a stray file", "a proof fails",
	"a lane's artifact lost", "a verify job's artifact lost", "a review's artifact lost",
	"a passing lane kept", "a held lane kept", "a kept result expired",
	"a finding in a wave", "a finding in the whole diff", "a finding repeated", "a reviewer fails", "a fix landed", "a fix fails", "a fix on request",
	"accepted: retry", "accepted: skip", "accepted: done", "accepted: allow", "accepted: waive", "accepted: run LANE", "accepted: verify", "accepted: stop",
	"a skip overridden", "ticked by done", "ticked by verify", "the budget ran out", "paused for its cost", "went on past a pause",
	"a lane writes an unlisted file", "lanes met in a file", "an agent does nothing", "an agent guts a test", "advice to a lane", "a question is not cleared",
	"green with a ruling on unlisted files", "green with a ruling on changed tests", "green with a ruling on work left out", "green after a stop",
	"a new pull request held back", "a new pull request green", "green after a run", "green with lanes left out", "green by a fix", "green by a waiver",
	"a lane ran ahead of its turn", "approved before the order was shown", "the order taken up by another approval", "verified again on a new head",
	"a reviewer gives no needs", "a reviewer leaves a lane out", "a reviewer adds a need",
	"accepted: use", "a part of a plan from the base may merge", "accepted: plan", "a planner's revision landed", "work outlived a push",
	"accepted: fix", "a thread answered", "a fix is given a failing check", "a requested fix changes nothing", "findings posted in a review", "a review done ahead counts",
	"green after: " + lacksWork, "green after: " + lanesClash, "green after: jobs fail together",
}

// tally counts the histories that reached each state, and all their requests, faults and paid runs.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(s *simulation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, w := range s.oracle.heard(s.oracle.truth).said {
		if w.is("run") && len(w.names) > 0 {
			w.verb += " LANE"
		}
		if w.sure {
			s.oracle.reached["accepted: "+w.verb]++
		}
	}
	for state := range s.oracle.reached {
		t.counts[state]++
	}
	t.counts["histories"]++
	t.counts["requests"] += len(s.Requests())
	t.counts["faults"] += int(s.faults.Load())
	t.counts["crashes"] += int(s.crashes.Load())
	t.counts["races"] += int(s.races.Load())
	t.counts["paid runs"] += len(s.paid)
}

func (t *tally) missing() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(statesToReach), func(state string) bool { return t.counts[state] > 0 })
}

func (t *tally) String() (text string) {
	for _, state := range slices.Sorted(maps.Keys(t.counts)) {
		text += fmt.Sprintf("\n%9d %s", t.counts[state], state)
	}
	return text
}
