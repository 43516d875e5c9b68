package scenario

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"
)

// history plays what people and jobs do, at random. Two with one seed do the same things.
type history struct {
	*world
	oracle *oracle
	random *rand.Rand
	// mode, schedule and pack are the config's.
	mode, schedule string
	pack           int
	// racy is set where people also act while Planlane is at work.
	racy bool
	// mishaps scales the odds that a job goes wrong. At 0, none does.
	mishaps int
	// careless is set where reviewers miss the needs that a plan does not state.
	careless bool
	// laneSeconds is how long each lane says that it took.
	laneSeconds int
	// text is the plan, with its ticks, as it last was while whole.
	text     string
	findings []string
	expired  map[int64]bool
	log      []string
}

const ampleBudget = 1000 * jobTokens

func newHistory(seed uint64) *history {
	random := rand.New(rand.NewPCG(seed, 1))
	h := &history{
		random: random, oracle: newOracle(pick(random, simPlans...), pick[int64](random, 5*jobTokens, 10*jobTokens, ampleBudget, ampleBudget, ampleBudget)),
		mode: pick(random, "checked", "checked", "approved", "executed"), schedule: pick(random, "waves", "eager"), pack: pick(random, 1, 2, 8, 8),
		racy: random.IntN(4) > 0, mishaps: pick(random, 1, 2, 2, 4), expired: map[int64]bool{},
	}
	h.oracle.scope = pick(random, "open", "open", "listed")
	h.oracle.pauses = h.oracle.budget == ampleBudget && seed%3 == 0
	h.laneSeconds = 60
	if h.oracle.lanes.unordered() {
		h.schedule = pick(random, "auto", "waves")
		h.careless = random.IntN(3) > 0
		// Far below or above what a job costs, so that no delay from a fault changes which lanes share one.
		h.laneSeconds = pick(random, 1, 3600, 3600)
	}
	return h
}

func (h *history) settings() string {
	catalog := models
	ownCap := fmt.Sprintf(", pull_request: {tokens: %d}", h.oracle.budget)
	if h.oracle.pauses {
		catalog = priced
		ownCap = ""
	}
	return fmt.Sprintf("%smerge: %s\nschedule: %s\npack: %d\nbranches: [main, 'base-*']\nbudget: {timeout: 5h, tokens: 2000%s}\nsetup: echo %d\nscope: %s\n",
		catalog, h.mode, h.schedule, h.pack, ownCap, h.oracle.policy, h.oracle.scope)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (h *history) note(format string, arguments ...any) {
	h.log = append(h.log, fmt.Sprintf(format, arguments...))
}

// deed lets one person do one thing.
func (h *history) deed(do func()) {
	h.oracle.update(func() {
		do()
		h.oracle.did()
		if h.oracle.lanes.unordered() {
			// GitHub's times are in seconds, so within one nobody can tell whether an approval or the order came first.
			h.wait(time.Second)
		}
	})
}

// act does one thing that a person might. Half the time it is what Planlane asks for, or few histories would get far.
func (h *history) act() {
	h.deed(func() {
		if h.oracle.tree(h.head()).holdsAgentsWork() && !h.oracle.closed && h.random.IntN(5) == 0 {
			h.askForFix(pick(h.random, "maintainer", "maintainer", "maintainer", "writer"))
		} else if o := h.oracle; h.random.IntN(2) == 0 || o.closed || o.broken || !h.obey() {
			h.improvise()
		}
	})
}

func (h *history) improvise() {
	o := h.oracle
	login := pick(h.random, "maintainer", "maintainer", "maintainer", "maintainer", "maintainer", "maintainer", "writer", "author", "triage", "stranger")
	lane, other := pick(h.random, o.lanes...).id, pick(h.random, o.lanes...).id
	switch roll := h.random.IntN(100); {
	// No sweep looks at a closed pull request, so a lost command there has no one outcome.
	case o.closed && (!h.racy || roll >= 50) || roll < 3:
		h.toggle()
	case roll < 9:
		h.approve(pick(h.random, login, "writer"))
	case roll < 13:
		h.press(login, pick(h.random, "run", "wave"))
	case roll < 34:
		h.command(login, pick(h.random, "run", "wave", "run "+lane, "run "+lane+" "+other, "verify", "revoke", "stop", "review", "fix GUIDANCE"))
	case roll < 62:
		h.command(login, pick(h.random, "retry "+lane, "retry "+lane+" GUIDANCE", "skip "+lane+" REASON", "skip "+lane+" REASON", "done "+lane+" REASON",
			"allow "+lane+" "+pick(h.random, "extra.txt", "tax.txt")))
	case roll < 69:
		last := append([]string{"f-0"}, h.findings...)[len(h.findings)]
		h.command(login, pick(h.random, "waive "+last+" REASON", "waive "+last+" REASON", "waive "+lane+" REASON", "retry "+last))
	case roll < 70:
		h.command(login, "dismiss REASON")
	case roll < 73:
		h.expire()
	case o.broken:
		h.changePlan()
	case roll < 79:
		h.command(login, pick(h.random, "plan GUIDANCE", "plan GUIDANCE", "use "+planPath))
	default:
		pick(h.random, h.changePlan, h.editFirstLane, h.breakPlan, h.untick, h.pushCode, h.pushCode, h.writeLanes, h.writeLanes, h.mergeBase, h.mergeBase, h.changePolicy, h.changeBase)()
	}
}

var (
	offeredCommand = regexp.MustCompile("`/planlane ([^`]+)`")
	placeholders   = strings.NewReplacer("REASON", "so be it", "GUIDANCE", "round up", "ANSWER", "euros")
)

// commandIn returns the words of the command that a next step offers, if any.
func commandIn(step string) []string {
	return strings.Fields(append(offeredCommand.FindStringSubmatch(step), "", "")[1])
}

// obey does what the comment asks for or, now and then, the other thing that the same state allows. It reports whether there was anything.
func (h *history) obey() bool {
	if len(h.own()) == len(h.replies()) {
		return false
	}
	step := h.nextStep()
	offered := commandIn(step)
	otherwise := h.mishaps > 0 && h.random.IntN(3) == 0
	if strings.HasPrefix(step, "**Paused") {
		h.oracle.reached["paused for its cost"]++
	}
	switch {
	case otherwise && h.oracle.commentSays("**Order:** as written"):
		h.approve("maintainer")
	case strings.Contains(step, "Raise budget"):
		h.note("the budget is raised")
		h.oracle.reached["the budget ran out"]++
		h.oracle.budget *= 2
		h.configure(h.settings())
	case len(offered) == 0:
		return false
	case offered[0] == "approve" && otherwise:
		h.approve("writer")
	case offered[0] == "approve":
		h.note("maintainer approves as asked")
		h.oracle.approve("maintainer")
		h.maintainer.Comment(h.pull, "/planlane "+strings.Join(offered, " "))
	case !otherwise:
		h.command("maintainer", strings.Join(offered, " "))
	case offered[0] == "review" || offered[0] == "waive":
		h.command("maintainer", "stop")
	case offered[0] == "run":
		h.press("maintainer", pick(h.random, "run", "wave"))
	case offered[0] == "skip":
		h.command("maintainer", "run "+offered[1])
	case offered[0] == "retry" && strings.HasPrefix(offered[1], "f-"):
		h.command("maintainer", "waive "+offered[1]+" REASON")
	case offered[0] == "retry" && h.random.IntN(3) == 0:
		// The other lanes of the wave may have passed.
		pick(h.random, h.pushCode, h.changePlan, h.editFirstLane)()
	case offered[0] == "retry" && h.random.IntN(3) > 0:
		h.command("maintainer", "skip "+offered[1]+" REASON")
	case offered[0] == "retry" || offered[0] == "allow":
		h.expire()
		h.command("maintainer", strings.Join(offered, " "))
	default:
		h.writeLanes()
		h.command("maintainer", "verify")
	}
	return true
}

func (h *history) approve(login string) {
	form := pick(h.random, "sha", "bare", "label", "review")
	h.note("%s approves by %s", login, form)
	h.oracle.approve(login)
	forms[form](h.world, h.As(login))
}

func (h *history) command(login, line string) {
	o, words := h.oracle, strings.Fields(line)
	h.note("%s: %s", login, line)
	given := word{verb: words[0], on: o.content, comment: h.As(login).Comment(h.pull, "/planlane "+placeholders.Replace(line))}
	given.names = slices.DeleteFunc(words[1:], func(name string) bool { return placeholders.Replace(name) != name })
	if given.is("skip") {
		beingTicked := slices.ContainsFunc(o.said, func(w word) bool { return w.is("verify") || w.is("done") && w.names[0] == given.names[0] })
		given.ofDone = beingTicked || o.tree(h.head()).ticked(given.names[0])
	}
	switch writes := login != "triage" && login != "stranger"; {
	case given.is("revoke") && writes:
		o.revoke(login)
	case login == "maintainer" || given.is("stop") && writes:
		o.said = append(slices.Clip(o.said), given)
	}
}

func (h *history) press(login, verb string) {
	o := h.oracle
	h.note("%s adds the label %s", login, verb)
	given := word{verb: verb, on: o.content, refusals: o.refusedLabels()}
	if slices.Contains(h.Pull(h.pull).Labels, "planlane:"+verb) {
		// Adding a label that is there does nothing, unless Planlane removes it just then.
		given.refusals = -1
	}
	if h.As(login).Label(h.pull, "planlane:"+verb); login == "maintainer" {
		o.said = append(slices.Clip(o.said), given)
	}
}

func (h *history) toggle() {
	o := h.oracle
	h.note("closed: %t", !o.closed)
	if o.closed = !o.closed; o.closed {
		h.author.Close(h.pull)
	} else {
		h.author.Reopen(h.pull)
	}
}

// expire ends the retention of all that failed orders left.
func (h *history) expire() {
	h.note("artifacts expire")
	for _, run := range h.Runs() {
		if id := run.Inputs["order"]; id != "" && h.record(h.pull).Order(id).Outcome == ledger.Failed {
			h.ExpireArtifacts(run.ID)
			h.expired[run.ID] = true
		}
	}
	clear(h.oracle.passes)
}

// pushed notes a person's commit.
func (h *history) pushed(what string, change fakegithub.Change) {
	h.note("%s", what)
	h.oracle.origins[h.author.Push(branch, change)] = h.oracle.content
}

func (h *history) stamp() string { return fmt.Sprintln(h.oracle.deeds) }

// revisePlan starts a new plan, and returns the text to make it from.
func (h *history) revisePlan(broken bool) string {
	o := h.oracle
	if !o.broken {
		h.text = h.File(branch, planPath)
	}
	o.pushes, o.plan, o.broken = o.pushes+1, o.plan+1, broken
	return strings.Replace(h.text, "# Coupons", "# Coupons\n\nNote "+h.stamp(), 1)
}

func (h *history) changePlan() {
	h.pushed("the plan changes", fakegithub.Change{Files: map[string]string{planPath: h.revisePlan(false)}})
}

func (h *history) breakPlan() {
	text := strings.Replace(h.revisePlan(true), "### Task 1", task("9", "x.txt", "99")+"### Task 1", 1)
	h.pushed("the plan breaks", pick(h.random, fakegithub.Change{Delete: []string{planPath}}, fakegithub.Change{Files: map[string]string{planPath: text}}))
}

// untick takes back the first tick, if there is one. The plan stays the same.
func (h *history) untick() {
	h.oracle.pushes++
	h.pushed("a lane is unticked", fakegithub.Change{Files: map[string]string{planPath: strings.Replace(h.File(branch, planPath), "[x]", "[ ]", 1), "shop.txt": h.stamp()}})
}

func (h *history) pushCode() {
	h.oracle.pushes++
	h.pushed("other code is pushed", fakegithub.Change{Files: map[string]string{"shop.txt": h.stamp()}, Date: h.now().Add(-time.Hour)})
}

// writeLanes has a person write every lane's file.
func (h *history) writeLanes() {
	files := map[string]string{}
	for _, lane := range h.oracle.lanes {
		if lane.file != "" {
			files[lane.file] = h.File(branch, lane.file) + "by hand " + h.stamp()
		}
	}
	h.oracle.pushes++
	h.pushed("the lanes are written by hand", fakegithub.Change{Files: files})
}

func (h *history) mergeBase() {
	base := h.Pull(h.pull).Base
	h.admin.Push(base, fakegithub.Change{Files: map[string]string{"README.md": h.stamp()}})
	h.pushed("the base is merged in", fakegithub.Change{Merge: base})
}

func (h *history) changePolicy() {
	h.note("the config changes")
	h.oracle.policy++
	h.configure(h.settings())
}

func (h *history) changeBase() {
	h.note("the base changes")
	h.oracle.base++
	base := fmt.Sprint("base-", h.oracle.base)
	h.admin.Reset(base, h.Pull(h.pull).Base)
	h.author.Retarget(h.pull, base)
}
