package reconcile

import (
	"cmp"
	"maps"
	"slices"

	"planlane/internal/gh"
)

const (
	// listedFiles is how many changed files come with a pull request.
	listedFiles = 100
	// maxRememberedPeople bounds the reads that a guess can waste.
	maxRememberedPeople = 6
)

// Hint is what an event says of a pull request. It only starts reads early, beside the one that
// asks GitHub what is true. A hint that is late, lost or wrong costs time and nothing else.
type Hint struct {
	// Actor is the person who gave a command or a review.
	Actor    string `json:"actor,omitempty"`
	Head     string `json:"head,omitempty"`
	Base     string `json:"base,omitempty"`
	Comments int    `json:"comments,omitempty"`
	Files    int    `json:"files,omitempty"`
	// Before is the commit that a push moved its branch from.
	Before string `json:"before,omitempty"`
}

// Hint returns what the event says of its pull request.
func (e *Event) Hint() Hint {
	pull := e.PullRequest
	hint := Hint{Head: pull.Head.SHA, Base: pull.Base.Ref, Comments: max(pull.Comments, e.Issue.Comments), Files: pull.ChangedFiles, Before: e.Before}
	if slices.Contains([]string{"created", "labeled", "submitted", "requested_action"}, e.Action) {
		hint.Actor = e.Sender.person()
	}
	return hint
}

func (a account) person() string {
	if a.Type == "User" {
		return a.Login
	}
	return ""
}

// passSummary is what the last pass over a pull request read. The next is likely to need the same.
type passSummary struct {
	timelineItems int
	// The rest is set only for an open pull request with a plan.
	hasPlan    bool
	head, base string
	// branch is set if it matters whether the branch is protected.
	branch string
	// author is set if a push could start a review.
	author               string
	people, teams, files []string
}

func (v *view) summary() passSummary {
	if v.Record == nil || v.Pull.Closed {
		return passSummary{timelineItems: v.pull.Items}
	}
	last := passSummary{timelineItems: v.pull.Items, hasPlan: true, head: v.Pull.Head, base: v.Pull.Base, teams: v.Config.Approve.Teams}
	if v.mayLand() {
		last.branch = v.Pull.Branch
	}
	if v.Reviewing() {
		last.author = v.Pull.Author
	}
	after := *v.snapshot
	after.Record = v.Record
	last.people = firstOf(distinct(neededPeople(&after)), maxRememberedPeople)
	files := slices.Collect(maps.Keys(v.content.tree.Content))
	for _, report := range v.Plans {
		files = append(files, report.Plan.Sources...)
	}
	last.files = firstOf(distinct(files), maxGuessedFiles)
	return last
}

func firstOf(names []string, n int) []string { return slices.Clone(names[:min(len(names), n)]) }

// prefetch starts the reads that the pass will probably need, and says what to expect of the pull request.
// It spends nothing on a push to a pull request that has shown no plan, as most never will.
func (l *loader) prefetch(trigger Trigger) gh.Expect {
	hint := trigger.Hint
	last, seen := l.cache.lastPass(pullKey{l.github.FullName(), trigger.Pull})
	expect := gh.Expect{Plan: last.hasPlan || !seen && hint.Actor != "" || trigger.Settling != 0, TimelineItems: max(last.timelineItems, hint.Comments)}
	if trigger.last.loader != nil {
		// The pass before has read all that can be guessed.
		return expect
	}
	if expect.Plan {
		for _, login := range distinct(append([]string{hint.Actor}, last.people...)) {
			l.person(login, last.teams)
		}
	}
	if last.branch != "" {
		l.protected(last.branch)
	}
	head := cmp.Or(hint.Head, last.head)
	base := cmp.Or(hint.Base, last.base)
	switch {
	case last.hasPlan && head != last.head:
		l.compareEarly(base, head)
		l.open(head, last.files)
		if last.author != "" {
			l.person(last.author, last.teams)
		}
	case last.hasPlan && hint.Actor != "", !last.hasPlan && hint.Files > listedFiles:
		// The base may have moved since the last pass, or the pull request's own list of files will not do.
		l.compareEarly(base, head)
	}
	if hint.Files >= gh.ComparedFiles && head != last.head {
		l.tree(head)
	}
	return expect
}
