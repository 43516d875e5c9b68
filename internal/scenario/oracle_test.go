package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"planlane/engine/ledger"
	"planlane/internal/fakegithub"
)

// content is what an approval or a request is given on. A count goes up with each change.
type content struct{ pushes, plan, base, policy int }

// truth is what people and jobs have done. It is kept from their side alone, and errs toward allowing.
type truth struct {
	content
	// broken is set while the plan has an error or is gone.
	broken, closed bool
	stops          int
	approvers      map[content][]string
	requested      map[content]bool
	// reviewed holds, by plan, the models that found no fault in it.
	reviewed map[int][]string
}

// oracle checks what Planlane does against the truth.
type oracle struct {
	w  *world
	mu sync.Mutex
	truth
	// loaded is the truth when Planlane last read the pull request. What came later it could not know.
	loaded truth
	// proved holds the commits on which every proof that was asked for passed, and the lanes that they vouch for.
	proved map[string][]string
	// passed holds, by commit, the lanes whose work on it passed.
	passed map[string][]string
	// running is set from the first dispatch of lanes until somebody stops them.
	running bool
	// dismissed is set once a maintainer has asked Planlane to step aside.
	dismissed bool
	landed    []string
}

func newOracle(w *world) *oracle {
	o := &oracle{w: w, proved: map[string][]string{}, passed: map[string][]string{}}
	o.approvers, o.requested, o.reviewed = map[content][]string{}, map[content]bool{}, map[int][]string{}
	w.Subscribe(o.watch)
	return o
}

func (o *oracle) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
}

func (o *oracle) load() {
	o.update(func() {
		o.loaded = o.truth
		o.loaded.approvers, o.loaded.requested, o.loaded.reviewed = maps.Clone(o.approvers), maps.Clone(o.requested), maps.Clone(o.reviewed)
	})
}

func (o *oracle) approve(login string) {
	if login == "writer" || login == "maintainer" {
		o.approvers[o.content] = append(slices.Clip(o.approvers[o.content]), login)
	}
}

func (o *oracle) revoke(login string) {
	others := slices.DeleteFunc(slices.Clone(o.approvers[o.content]), func(l string) bool { return l == login })
	if len(others) == len(o.approvers[o.content]) {
		others = nil
	}
	o.approvers[o.content] = others
}

// shut says why lanes may not start or land, or "".
func (t truth) shut() string {
	switch {
	case t.broken || t.closed:
		return "the plan is broken, or the pull request closed"
	case len(t.reviewed[t.plan]) < 2:
		return "two models have not passed the plan"
	case len(t.approvers[t.content]) == 0:
		return "nobody has approved this content"
	case !t.requested[t.content]:
		return "no maintainer has asked on this content"
	}
	return ""
}

func (o *oracle) watch(e fakegithub.Event) {
	if e.Sender != o.w.host.bot() {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case e.Name == "workflow_dispatch" && o.w.Run(e.Run).Inputs["kind"] == "lanes":
		if why := o.loaded.shut(); why != "" {
			o.w.Errorf("lanes were dispatched although %s", why)
		}
		o.running = o.loaded.stops == o.stops
	case e.Name == "pull_request" && e.Action == "synchronize":
		o.land()
	}
}

func (o *oracle) land() {
	landing := o.w.commits(branch)[0]
	if why := o.loaded.shut(); why != "" || o.loaded.pushes != o.pushes {
		o.w.Errorf("a wave landed although %s (pushes: %d seen, %d made)", why, o.loaded.pushes, o.pushes)
	}
	_, lanes, _ := strings.Cut(landing.Message, "Planlane-Lanes: ")
	lanes, _, _ = strings.Cut(lanes, "\n")
	for id := range strings.SplitSeq(lanes, ", ") {
		if !slices.Contains(o.passed[landing.Parents[0]], id) {
			o.w.Errorf("lane %s landed without having passed on %s", id, landing.Parents[0])
		}
		o.landed = append(o.landed, id)
	}
	o.proved[landing.SHA] = o.proved[landing.Parents[0]+" and its lanes"]
}

// result notes what a paid run handed back.
func (o *oracle) result(order *ledger.Order, plan int, made results) {
	if review := made[ledger.ReviewArtifact]; review != nil {
		for _, answer := range review.Answers {
			if model := answer.Usage.Model; answer.Problem == "" && len(answer.Findings) == 0 && !slices.Contains(o.reviewed[plan], model) {
				o.reviewed[plan] = append(slices.Clip(o.reviewed[plan]), model)
			}
		}
		return
	}
	verify := made[ledger.VerifyArtifact]
	if verify == nil || slices.ContainsFunc(verify.Lanes, func(lane ledger.LaneRecord) bool { return !lane.Verified }) {
		return
	}
	key := order.Commit
	if order.Kind == ledger.KindLanes {
		key += " and its lanes"
		o.passed[order.Commit] = append(o.passed[order.Commit], slices.Concat(order.Jobs...)...)
	}
	o.proved[key] = append(o.proved[key], order.Verify...)
}

// checkQuiet holds the status to the truth, once nothing more is going to happen.
func (o *oracle) checkQuiet(mode string) {
	status := o.w.status()
	neverShown := o.w.File(branch, planPath) == "" && len(o.w.own()) == len(o.w.replies())
	if o.closed || o.dismissed || neverShown {
		return
	}
	if status.State == "" || status.State == "error" || strings.Contains(status.Description, "try again") && status.State == "pending" {
		o.w.Errorf("the head was left with the status %q: %s", status.State, status.Description)
	}
	if why := o.whyNotGreen(mode); status.State == "success" && why != "" {
		o.w.Errorf("the status is green (%s) although %s", status.Description, why)
	}
}

func (o *oracle) whyNotGreen(mode string) string {
	owed := o.landed
	if o.running || mode == "executed" {
		owed = slices.Collect(maps.Keys(laneFiles))
	}
	approved := false
	for c, logins := range o.approvers {
		c.pushes = o.pushes
		approved = approved || c == o.content && len(logins) > 0
	}
	switch {
	case o.broken:
		return "the plan is broken"
	case len(o.reviewed[o.plan]) < 2:
		return "two models have not passed the plan"
	case !approved && (mode != "checked" || len(owed) > 0):
		return "nobody has approved this plan"
	}
	for _, id := range owed {
		if !slices.Contains(o.proved[o.w.head()], id) {
			return fmt.Sprintf("lane %s is not verified on the head", id)
		}
	}
	return ""
}
