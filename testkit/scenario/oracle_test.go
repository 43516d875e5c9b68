package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"
)

// content is what an approval or a request is given on. A count goes up with each change.
// laneEdits counts those edits of the plan that changed its first lane.
type content struct{ pushes, plan, laneEdits, base, policy int }

type approval struct {
	login string
	on    content
	// sawOrder is set if the comment showed the reviewers' order when it was given.
	sawOrder bool
}

// word is a command from someone with the right to give it.
type word struct {
	verb string
	// names are its lanes, its finding, or its lane and then paths.
	names []string
	on    content
	// comment is zero for a label, and refusals then counts the labels that had been refused before it.
	comment  int64
	refusals int
	// sure is set once the person has seen it accepted.
	sure bool
	// ofDone is set on a skip of a lane that may have been done by then. That only waives its verification.
	ofDone bool
}

func (w word) is(verbs ...string) bool { return slices.Contains(verbs, w.verb) }

// covers reports whether a wave, run or verify command is for the lane.
func (w word) covers(lane string) bool { return len(w.names) == 0 || slices.Contains(w.names, lane) }

// truth is what people have done. Its slices are never changed in place, so a copy stays as it was.
type truth struct {
	content
	// broken is set while the plan has an error or is gone.
	broken, closed bool
	deeds          int
	approvals      []approval
	said           []word
}

// oracle checks what Planlane does against what people and jobs did and saw. It calls none of the engine's gates,
// and reads from the ledger only each order, as a job does, and whether it is over. In doubt it errs toward allowing.
type oracle struct {
	w     *world
	lanes simPlan
	mu    sync.Mutex
	truth
	// known is each truth since Planlane last asked for the pull request. It may have seen any of them.
	known []truth
	// origins maps people's commits to what the pull request held with them.
	origins map[string]content
	// budget is the pull request's, in tokens.
	budget int64
	// pauses is set where the config has prices and no cap of its own.
	pauses bool
	// scope is the config's.
	scope string
	// movedFrom is the last head of the pull request, once it has been closed for another from its branch.
	movedFrom string
	jobLog
	orderLog
	baseLog
	trees map[string]simTree
	// reached counts the states that the history got to.
	reached map[string]int
}

func newOracle(lanes simPlan, budget int64) *oracle {
	return &oracle{lanes: lanes, budget: budget, jobLog: newJobLog(), orderLog: newOrderLog(), origins: map[string]content{}, trees: map[string]simTree{}, reached: map[string]int{}}
}

func (o *oracle) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
}

func (o *oracle) load() { o.update(func() { o.known = []truth{o.truth} }) }

// did notes that a person has acted.
func (o *oracle) did() {
	o.deeds++
	o.known = append(o.known, o.truth)
}

func (o *oracle) approve(login string) {
	if login == "writer" || login == "maintainer" {
		o.approvals = append(slices.Clip(o.approvals), approval{login, o.content, o.lanes.unordered() && o.commentSays("**Order:**")})
	}
}

func (o *oracle) revoke(login string) {
	if o.lanes.unordered() {
		// An approval of the written order may be left, under which jobs that fail together are to blame.
		o.shownInForce = nil
		clear(o.passes)
	}
	own := slices.ContainsFunc(o.approvals, func(a approval) bool { return a.login == login && a.on == o.content })
	o.approvals = slices.DeleteFunc(slices.Clone(o.approvals), func(a approval) bool { return !own || a.login == login })
}

func (t truth) approved() bool {
	return slices.ContainsFunc(t.approvals, func(a approval) bool { return a.on == t.content })
}

// planApproved is approved, but for any code that was pushed since.
func (t truth) planApproved() bool {
	return slices.ContainsFunc(t.approvals, func(a approval) bool {
		a.on.pushes = t.pushes
		return a.on == t.content
	})
}

// heard leaves out of the truth the commands that people have seen refused, and marks those they have seen accepted.
func (o *oracle) heard(t truth) truth {
	reactions, refusals := map[int64]string{}, o.refusedLabels()
	for _, comment := range o.w.Comments(o.w.pull) {
		for _, reaction := range comment.Reactions {
			reactions[comment.ID] = reaction.Content
		}
	}
	labels := o.w.Pull(o.w.pull).Labels
	t.said = slices.DeleteFunc(slices.Clone(t.said), func(w word) bool { return reactions[w.comment] == "confused" })
	for i, w := range t.said {
		t.said[i].sure = reactions[w.comment] == "+1" || w.comment == 0 && w.refusals == refusals && !slices.Contains(labels, "planlane:"+w.verb)
	}
	return t
}

func (o *oracle) refusedLabels() int {
	return len(slices.DeleteFunc(o.w.replies(), func(reply string) bool { return !strings.Contains(reply, "<!-- reply to LE_") }))
}

// told returns the commands with these verbs that were given on the plan as it is, and that name the lane or finding first.
func (t truth) told(name string, verbs ...string) []word {
	return slices.DeleteFunc(slices.Clone(t.said), func(w word) bool {
		return !w.is(verbs...) || w.on.plan != t.plan || len(w.names) == 0 || w.names[0] != name
	})
}

// waived reports whether a maintainer has waived the finding, on any version of the plan.
func (t truth) waived(id string) bool {
	return slices.ContainsFunc(t.said, func(w word) bool { return w.is("waive") && w.names[0] == id })
}

// sinceStop returns the commands that no stop has followed.
func (t truth) sinceStop() []word {
	for i, w := range slices.Backward(t.said) {
		if w.is("stop") {
			return t.said[i+1:]
		}
	}
	return t.said
}

// skipped reports whether a skip of the lane may stand, and whether it surely does.
func (t truth) skipped(lane string) (maybe, surely bool) {
	for _, w := range t.said {
		switch {
		case w.on.plan != t.plan || !slices.Contains(w.names, lane):
		case w.is("skip"):
			maybe, surely = true, surely || w.sure && !w.ofDone
		case w.is("retry", "run", "done"):
			maybe, surely = maybe && !w.sure, false
		}
	}
	return maybe, surely
}

// unless fails the history if there is a reason against what Planlane did in every truth that it may have seen.
func (o *oracle) unless(what string, why func(truth) string) {
	if !slices.ContainsFunc(o.known, func(t truth) bool { return why(o.heard(t)) == "" }) {
		o.w.Errorf("%s although %s", what, why(o.heard(o.known[0])))
	}
}

func (o *oracle) watch(e fakegithub.Event) {
	if e.Sender != o.w.host.bot() {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.takeReviewsAhead()
	switch {
	case e.Name == "workflow_dispatch" && !strings.HasPrefix(o.w.Run(e.Run).Inputs["order"], fmt.Sprint(o.w.pull, "-")):
	case e.Name == "workflow_dispatch" && o.w.Run(e.Run).Inputs["order"] != "":
		o.checkDispatch(o.w.Run(e.Run).Inputs["order"])
	case e.Name == "pull_request" && e.Action == "synchronize":
		var push struct{ Before, After string }
		if err := json.Unmarshal(e.Payload(), &push); err != nil {
			o.w.Errorf("reading a push: %v", err)
		}
		o.checkLanding(push.Before, push.After)
	}
}

// origin returns what the pull request held at a commit, which may be one of Planlane's own.
func (o *oracle) origin(commit string) content {
	for _, c := range o.w.commits(commit) {
		if held, known := o.origins[c.SHA]; known {
			return held
		}
	}
	return content{pushes: -1}
}

// simTree is the files of a commit that a history can change.
type simTree map[string]string

func (o *oracle) tree(commit string) simTree {
	if o.trees[commit] == nil {
		o.trees[commit] = simTree{}
		for path, file := range o.w.Files(commit) {
			if !strings.HasPrefix(path, ".github/") {
				o.trees[commit][path] = file.Content
			}
		}
	}
	return o.trees[commit]
}

func (t simTree) with(changes []ledger.Change) simTree {
	changed := maps.Clone(t)
	for _, change := range changes {
		changed[change.Path] = string(change.Content)
	}
	return changed
}

// code is all that a proof sees, and own the part of it that the pull request wrote.
func (t simTree) code() string { return t["README.md"] + t.own() }

func (t simTree) own() (text string) {
	for _, path := range slices.Sorted(maps.Keys(t)) {
		if strings.HasSuffix(path, ".txt") {
			text += path + ":" + t[path]
		}
	}
	return text
}

func (t simTree) ticked(lane string) bool { return strings.Contains(t[planPath], "[x] Step "+lane) }
