package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	stateOpen   = "open"
	stateClosed = "closed"
)

// NewPull describes a pull request to open. Head is "owner:branch" for a fork,
// and Base is the default branch unless set.
type NewPull struct {
	Head, Base  string
	Title, Body string
	Draft       bool
}

// Pull is a pull request as a test reads it.
type Pull struct {
	NewPull
	Number int
	Author string
	// State is "open" or "closed".
	State                          string
	Merged                         bool
	Labels                         []string
	CreatedAt, UpdatedAt, ClosedAt time.Time
}

type pull struct {
	Pull
	id      int64
	isIssue bool
	headRef string
	// head and base are the commits as of the last synchronize, and may lag the branches.
	head, base plumbing.Hash
	lagging    bool
	pusher     string
	editedAt   time.Time
	timeline   []node
	threads    []*Thread
	compared   *comparison
	stack      []int
	// mergeable is GraphQL's MergeableState, or "" for MERGEABLE.
	mergeable string
}

// Open opens a pull request, and returns its number.
func (p Person) Open(spec NewPull) int {
	defer p.g.lock()()
	spec.Title = cmp.Or(spec.Title, spec.Head)
	return must(p.g.openPull(p.login, spec)).Number
}

// Describe edits the pull request's description.
func (p Person) Describe(number int, body string) {
	p.onPull(number, func(sender string, pr *pull) {
		was := fields{"body": fields{"from": pr.Body}}
		pr.Body, pr.editedAt = body, p.g.now()
		p.g.pullChanged(sender, pr, "edited", fields{"changes": was})
	})
}

// Close closes the pull request, if it is open.
func (p Person) Close(number int) { p.onPull(number, p.g.closePull) }

// Reopen reopens the pull request, if GitHub would.
func (p Person) Reopen(number int) { p.onPull(number, p.g.reopenPull) }

// Retarget changes the pull request's base branch.
func (p Person) Retarget(number int, base string) {
	p.onPull(number, func(sender string, pr *pull) { check(p.g.retarget(sender, pr, base)) })
}

// SetDraft makes the pull request a draft, or ready for review.
func (p Person) SetDraft(number int, draft bool) {
	p.onPull(number, func(sender string, pr *pull) {
		if pr.Draft == draft {
			return
		}
		pr.Draft = draft
		action := "ready_for_review"
		if draft {
			action = "converted_to_draft"
		}
		p.g.pullChanged(sender, pr, action, nil)
	})
}

// Merge merges the pull request with a merge commit, whatever its checks say.
func (p Person) Merge(number int) {
	p.onPull(number, func(sender string, pr *pull) {
		if pr.State == stateOpen {
			p.g.moveRef(sender, branchRef(pr.Base), p.g.mergeCommit(sender, p.g.revision(pr.Base), pr))
		}
	})
}

// Label adds a label, unless the pull request has it.
func (p Person) Label(number int, name string) {
	p.onPull(number, func(sender string, pr *pull) { p.g.label(sender, pr, name) })
}

// Unlabel removes a label, if the pull request has it.
func (p Person) Unlabel(number int, name string) {
	p.onPull(number, func(sender string, pr *pull) { p.g.unlabel(sender, pr, name) })
}

func (p Person) onPull(number int, act func(sender string, pr *pull)) {
	defer p.g.lock()()
	act(p.login, must(p.g.pull(number)))
}

// LagHead keeps the pull request's head where it is, whatever is pushed to its
// branch, until CatchUp.
func (g *GitHub) LagHead(number int) {
	defer g.lock()()
	must(g.pull(number)).lagging = true
}

// CatchUp ends LagHead, and sends the synchronize event that was held back.
func (g *GitHub) CatchUp(number int) {
	defer g.lock()()
	pr := must(g.pull(number))
	pr.lagging = false
	g.synchronize(pr)
}

// SetMergeable says that a pull request is MERGEABLE or CONFLICTING, or UNKNOWN while GitHub works that out.
// One that conflicts has no merge commit, so its pull_request events start no workflow.
func (g *GitHub) SetMergeable(number int, state string) {
	defer g.lock()()
	must(g.pull(number)).mergeable = state
}

// Pull returns a pull request.
func (g *GitHub) Pull(number int) Pull {
	defer g.lock()()
	return must(g.pull(number)).Pull
}

func (g *GitHub) pull(number int) (*pull, error) {
	if number < 1 || number > len(g.pulls) {
		return nil, errNotFound
	}
	return g.pulls[number-1], nil
}

func (g *GitHub) openPull(author string, spec NewPull) (*pull, error) {
	spec.Head, spec.Base = strings.TrimPrefix(spec.Head, Owner+":"), cmp.Or(spec.Base, DefaultBranch)
	pr := &pull{
		Pull:    Pull{NewPull: spec, Number: len(g.pulls) + 1, Author: author, State: stateOpen, CreatedAt: g.now()},
		headRef: branchRef(spec.Head), base: g.git.refs[branchRef(spec.Base)],
	}
	head := g.git.refs[pr.headRef]
	switch {
	case head.IsZero():
		return nil, invalid("head: there is no branch %q", spec.Head)
	case pr.base.IsZero():
		return nil, invalid("base: there is no branch %q", spec.Base)
	case g.hasOpenPull(spec.Head, spec.Base):
		return nil, invalid("A pull request already exists for %s.", spec.Head)
	case g.git.descends(pr.base, head):
		return nil, invalid("No commits between %s and %s", spec.Base, spec.Head)
	case g.git.mergeBase(pr.base, head).IsZero():
		return nil, invalid("The %s branch has no history in common with %s", spec.Head, spec.Base)
	}
	pr.id = g.nextID()
	g.pulls = append(g.pulls, pr)
	g.followBranches(pr)
	g.pullChanged(author, pr, "opened", nil)
	return pr, nil
}

func (g *GitHub) hasOpenPull(head, base string) bool {
	return slices.ContainsFunc(g.pulls, func(pr *pull) bool { return pr.State == stateOpen && pr.Head == head && pr.Base == base })
}

func (g *GitHub) followBranches(pr *pull) {
	pr.head, pr.base = g.git.refs[pr.headRef], g.git.refs[branchRef(pr.Base)]
	g.git.setRef(fmt.Sprintf("refs/pull/%d/head", pr.Number), pr.head)
}

func (g *GitHub) synchronize(pr *pull) {
	before := pr.head
	if pr.lagging || pr.State != stateOpen || before == g.git.refs[pr.headRef] {
		return
	}
	g.dequeue(pr.pusher, pr)
	g.followBranches(pr)
	g.pullChanged(pr.pusher, pr, "synchronize", fields{"before": before.String(), "after": pr.head.String()})
}

func (g *GitHub) closePull(sender string, pr *pull) {
	if pr.State == stateOpen {
		g.dequeue(sender, pr)
		pr.State, pr.ClosedAt = stateClosed, g.now()
		g.pullChanged(sender, pr, "closed", nil)
	}
}

func (g *GitHub) reopenPull(sender string, pr *pull) {
	branchesExist := !g.git.refs[pr.headRef].IsZero() && !g.git.refs[branchRef(pr.Base)].IsZero()
	if branchesExist && !pr.Merged && !g.hasOpenPull(pr.Head, pr.Base) {
		pr.State, pr.ClosedAt = stateOpen, time.Time{}
		g.followBranches(pr)
		g.pullChanged(sender, pr, "reopened", nil)
	}
}

func (g *GitHub) retarget(sender string, pr *pull, base string) error {
	tip := g.git.refs[branchRef(base)]
	if tip.IsZero() {
		return invalid("base: there is no branch %q", base)
	}
	if base != pr.Base {
		was := fields{"ref": fields{"from": pr.Base}, "sha": fields{"from": pr.base.String()}}
		g.dequeue(sender, pr)
		pr.Base, pr.base = base, tip
		pr.timeline = append(pr.timeline, record{"BaseRefChangedEvent", fields{"id": nodeID("BRCE", g.nextID())}})
		g.pullChanged(sender, pr, "edited", fields{"changes": fields{"base": was}})
	}
	return nil
}

func (g *GitHub) mergeCommit(author string, onto plumbing.Hash, pr *pull) plumbing.Hash {
	return g.signedCommit(author, fmt.Sprintf("Merge pull request #%d", pr.Number), g.git.mergeTrees(onto, pr.head), onto, pr.head)
}

func (pr *pull) labelIndex(name string) int {
	return slices.IndexFunc(pr.Labels, func(label string) bool { return strings.EqualFold(label, name) })
}

func (g *GitHub) label(sender string, pr *pull, name string) {
	if pr.labelIndex(name) < 0 {
		pr.Labels = append(slices.Clip(pr.Labels), name)
		pr.timeline = append(pr.timeline, record{"LabeledEvent", fields{
			"id": nodeID("LE", g.nextID()), "createdAt": g.now(), "actor": actorNode(sender), "label": labelNode(name),
		}})
		g.pullChanged(sender, pr, "labeled", fields{"label": g.labelJSON(name)})
	}
}

func (g *GitHub) unlabel(sender string, pr *pull, name string) bool {
	i := pr.labelIndex(name)
	if i >= 0 {
		pr.Labels = slices.Concat(pr.Labels[:i], pr.Labels[i+1:])
		g.pullChanged(sender, pr, "unlabeled", fields{"label": g.labelJSON(name)})
	}
	return i >= 0
}

// touch marks the pull request as updated, and returns a copy for a lazy payload.
func (g *GitHub) touch(pr *pull) *pull {
	pr.UpdatedAt = g.now()
	then := *pr
	return &then
}

func (g *GitHub) pullChanged(sender string, pr *pull, action string, extra fields) {
	then := g.touch(pr)
	g.emit(Event{Name: "pull_request", Action: action, Sender: sender, Pull: pr.Number}, func() fields {
		return fields{"number": then.Number, "pull_request": g.pullJSON(then)}.with(extra)
	})
}

// changes returns the commits and files of the pull request.
func (g *GitHub) changes(pr *pull) *comparison {
	if pr.compared == nil || pr.compared.base != pr.base || pr.compared.head != pr.head {
		pr.compared = g.git.compare(pr.base, pr.head)
	}
	return pr.compared
}

// headOwner and headBranch split Head.
func (pr *pull) headOwner() string {
	if owner, _, fork := strings.Cut(pr.Head, ":"); fork {
		return owner
	}
	return Owner
}

func (pr *pull) headBranch() string { return strings.TrimPrefix(pr.Head, pr.headOwner()+":") }

// timelineOf returns the timeline's items of one type.
func timelineOf[T node](pr *pull) []T {
	var items []T
	for _, item := range pr.timeline {
		if typed, ok := item.(T); ok {
			items = append(items, typed)
		}
	}
	return items
}
