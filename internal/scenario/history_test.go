package scenario

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"planlane/engine/ledger"
	"planlane/internal/fakegithub"
)

// history plays what people and jobs do, at random. Two with one seed do the same things.
type history struct {
	*world
	oracle *oracle
	random *rand.Rand
	mode   string
	// racy is set where people also act while Planlane is at work.
	racy bool
	// planOf maps each commit to the plan in it, for a review that ends after a push.
	planOf map[string]int
	// text is the plan, with its ticks, as it last was while whole.
	text string
	log  []string
}

func (h *history) settings() string {
	return fmt.Sprintf("%smerge: %s\nbranches: [main, 'base-*']\nbudget: {timeout: 5h}\nsetup: echo %d\n", models, h.mode, h.oracle.policy)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (h *history) note(format string, arguments ...any) {
	h.log = append(h.log, fmt.Sprintf(format, arguments...))
}

// act does one thing that a person might.
func (h *history) act() {
	o := h.oracle
	login := pick(h.random, "maintainer", "maintainer", "maintainer", "maintainer", "writer", "writer", "author", "triage", "stranger")
	person, writes := h.As(login), login != "triage" && login != "stranger"
	roll, variant := h.random.IntN(100), h.random.IntN(4)
	o.mu.Lock()
	defer o.mu.Unlock()
	// Half the time somebody does what is missing, or few histories would get as far as a landing.
	if h.random.IntN(2) == 0 && !o.broken && !o.closed {
		login, person, writes, roll = "maintainer", h.maintainer, true, 0
		if len(o.approvers[o.content]) > 0 {
			roll = 30
		}
	}
	switch {
	// No sweep looks at a closed pull request, so a lost command there has no one outcome.
	case o.closed && (!h.racy || roll >= 67) || roll >= 67 && roll < 71:
		h.note("closed: %t", !o.closed)
		if o.closed = !o.closed; o.closed {
			h.author.Close(h.pull)
		} else {
			h.author.Reopen(h.pull)
		}
	case roll < 20:
		form := []string{"sha", "bare", "label", "review"}[variant]
		h.note("%s approves by %s", login, form)
		o.approve(login)
		forms[form](h.world, person)
	case roll < 45:
		verb := []string{"run", "run", "wave", "wave"}[variant]
		h.note("%s asks for %s (%d)", login, verb, variant)
		o.requested[o.content] = o.requested[o.content] || login == "maintainer"
		if variant%2 == 0 {
			person.Label(h.pull, "planlane:"+verb)
		} else {
			person.Comment(h.pull, "/planlane "+verb)
		}
	case roll < 53:
		h.note("%s revokes", login)
		if login == "maintainer" || login == "writer" || login == "author" {
			o.revoke(login)
		}
		person.Comment(h.pull, "/planlane revoke")
	case roll < 60:
		h.note("%s stops", login)
		if writes {
			o.requested[o.content], o.running, o.stops = false, false, o.stops+1
		}
		person.Comment(h.pull, "/planlane stop")
	case roll < 66:
		h.note("%s asks for a review", login)
		person.Comment(h.pull, "/planlane review")
	case roll < 67:
		h.note("%s dismisses", login)
		o.dismissed = o.dismissed || login == "maintainer"
		person.Comment(h.pull, "/planlane dismiss no need")
	default:
		h.change(roll)
	}
}

// change alters what the pull request holds, or what it is judged by.
func (h *history) change(roll int) {
	o := h.oracle
	if !o.broken {
		h.text = h.File(branch, planPath)
	}
	stamp := fmt.Sprintln(len(h.log))
	switch {
	case o.broken || roll < 76:
		h.note("the plan changes")
		o.pushes, o.plan, o.broken = o.pushes+1, o.plan+1, false
		h.push(map[string]string{planPath: strings.Replace(h.text, "# Coupons", "# Coupons\n\nNote "+stamp, 1)})
	case roll < 78:
		h.note("the plan breaks (%d)", roll)
		o.pushes, o.plan, o.broken = o.pushes+1, o.plan+1, true
		if roll%2 == 0 {
			h.author.Push(branch, fakegithub.Change{Delete: []string{planPath}})
		} else {
			h.push(map[string]string{planPath: h.text + task("4", "x.txt", "99")})
		}
	case roll < 87:
		h.note("other code is pushed")
		o.pushes++
		h.author.Push(branch, fakegithub.Change{Files: map[string]string{"shop.txt": stamp}, Date: h.now().Add(-time.Hour)})
	case roll < 94:
		h.note("the base is merged in")
		base := h.Pull(h.pull).Base
		h.admin.Push(base, fakegithub.Change{Files: map[string]string{"README.md": stamp}})
		h.author.Push(branch, fakegithub.Change{Merge: base})
	case roll < 97:
		h.note("the config changes")
		o.policy++
		h.configure(h.settings())
	default:
		h.note("the base changes")
		o.base++
		base := fmt.Sprint("base-", o.base)
		h.admin.Reset(base, h.Pull(h.pull).Base)
		h.author.Retarget(h.pull, base)
	}
	h.planOf[h.head()] = o.plan
}

// script decides how the next paid run turns out.
func (h *history) script() {
	roll, lane := h.random.IntN(100), pick(h.random, "1", "2", "3")
	h.note("runs end (%d, lane %s)", roll, lane)
	h.jobs = func(order *ledger.Order, made results) {
		switch review := made[ledger.ReviewArtifact]; {
		case roll < 5:
			clear(made)
		case review != nil && roll < 10:
			review.Answers[0].Problem = "the provider is down"
		case review != nil && roll < 15:
			finding(blocker)(order, made)
		case roll < 30:
			failing(lane)(order, made)
		}
		h.oracle.update(func() { h.oracle.result(order, h.planAt(order.Commit), made) })
	}
}

// planAt finds the plan in a commit, which may be one of Planlane's own.
func (h *history) planAt(commit string) int {
	for {
		if plan, known := h.planOf[commit]; known {
			return plan
		}
		commit = h.commits(commit)[0].Parents[0]
	}
}
