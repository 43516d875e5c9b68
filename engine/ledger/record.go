// Package ledger is what Planlane remembers about a pull request, and the
// form in which it is stored. It holds facts; every phase is derived from them.
package ledger

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"planlane/engine/command"
)

// Record is one pull request's history. Entries are only ever appended or completed.
type Record struct {
	Version     int `json:"version"`
	PullRequest int `json:"pull_request"`
	// Sequence counts the writes of this record.
	Sequence  int        `json:"sequence"`
	Closed    bool       `json:"closed,omitempty"`
	Revisions []Revision `json:"revisions"`
	Commands  []Command  `json:"commands,omitempty"`
	// Orders are stored by storedRecord.
	Orders []Order `json:"-"`
	Bills  []Bill  `json:"bills,omitempty"`
	// Debt is nil until an agent's code is made into a commit. Unlike the entries, it is replaced as things change.
	Debt      *Debt         `json:"debt,omitempty"`
	Inherited []Inheritance `json:"inherited,omitempty"`
}

// Revision is a head commit that Planlane did not make, with all that a
// decision about it depends on.
type Revision struct {
	Number int    `json:"number"`
	Base   string `json:"base"`
	// Plan is empty while one of several plans has yet to be chosen.
	Plan string `json:"plan,omitempty"`
	// Digest is empty once the pull request holds no plan.
	Digest string `json:"digest,omitempty"`
	Policy string `json:"policy"`
	// Heads starts with the revision's commit. Landings and plain updates from the base follow.
	Heads []Head `json:"heads"`
	// ShownAt is when the plan check or the comment first showed this revision.
	ShownAt time.Time `json:"shown_at,omitzero"`
}

// Head is a commit at the tip of the pull request's branch.
type Head struct {
	Commit    string `json:"commit"`
	MergeBase string `json:"merge_base"`
	// Diff hashes the paths, modes and blobs in which Commit differs from MergeBase.
	Diff string `json:"diff"`
}

// Command is a command together with its effect.
type Command struct {
	// Event is the id of the comment, timeline event, review or delivery that carried it.
	Event  string       `json:"event"`
	Via    command.Via  `json:"via"`
	Actor  string       `json:"actor"`
	At     time.Time    `json:"at"`
	Verb   command.Verb `json:"verb,omitempty"`
	Target string       `json:"target,omitempty"`
	Names  []string     `json:"names,omitempty"`
	Reason string       `json:"reason,omitempty"`
	// Revision is the one that was current when the command was handled.
	Revision int    `json:"revision"`
	Effect   Effect `json:"effect"`
	// Schedule is set on an approval that was given once the reviewers' order was shown: it is the id of their review.
	Schedule string `json:"schedule,omitempty"`
	// Among is set on a use: it lists the plans that the choice was made among.
	Among []string `json:"among,omitempty"`
	// Feedback is set on a fix.
	Feedback Feedback `json:"feedback,omitzero"`
	// Allowance is set on a command that asked for work, where runs pause for their cost.
	Allowance *Allowance `json:"allowance,omitempty"`
	// Reply is what the actor is told, and Retry the command that they can paste instead.
	Reply string `json:"reply,omitempty"`
	Retry string `json:"retry,omitempty"`
}

// Spell gives the command back as a person would type it.
func (c *Command) Spell() string {
	target := c.Target
	if c.Verb != command.Use {
		target = command.Quote(target)
	}
	return c.Verb.With(slices.DeleteFunc([]string{target, command.Quote(c.Names...), c.Reason}, func(word string) bool { return word == "" })...)
}

// Effect is what became of a command.
type Effect string

// A questioned approval did not count, but the same person's repeat will.
const (
	Accepted   Effect = "accepted"
	Refused    Effect = "refused"
	Questioned Effect = "questioned"
)

// Commit is the commit that the revision started with.
func (r *Revision) Commit() string { return r.Heads[0].Commit }

// Tip is the latest head that the revision was carried to.
func (r *Revision) Tip() Head { return r.Heads[len(r.Heads)-1] }

// Has reports whether the commit is one of the revision's heads.
func (r *Revision) Has(commit string) bool {
	return slices.ContainsFunc(r.Heads, func(h Head) bool { return h.Commit == commit })
}

// SamePlan reports whether two revisions put the same plan to the same base under the same policy.
func (r *Revision) SamePlan(other *Revision) bool {
	return r.Base == other.Base && r.Digest == other.Digest && r.Policy == other.Policy
}

// ChangesSince says, for a message, what differs from an earlier revision.
func (r *Revision) ChangesSince(from *Revision) string {
	var changes []string
	if from.Digest != r.Digest {
		changes = append(changes, "the plan changed")
	}
	if from.Base != r.Base {
		changes = append(changes, fmt.Sprintf("the base branch changed from %s to %s", from.Base, r.Base))
	}
	if from.Policy != r.Policy {
		changes = append(changes, "Planlane's config changed")
	}
	if was, is := from.Tip().Commit, r.Commit(); was != is {
		changes = append(changes, fmt.Sprintf("a push moved the head from %.7s to %.7s", was, is))
	}
	if len(changes) == 0 {
		return "the pull request changed and changed back"
	}
	return strings.Join(changes, ", and ")
}

// Current is the latest revision. A stored record always has one.
func (r *Record) Current() *Revision { return &r.Revisions[len(r.Revisions)-1] }

// Revision returns the revision with this number.
func (r *Record) Revision(number int) *Revision { return &r.Revisions[number-1] }

// Key names the current revision in the checks that show it.
func (r *Record) Key() string {
	rev := r.Current()
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", rev.Commit(), rev.Base, rev.Digest, rev.Policy))
	return fmt.Sprintf("%d-%d-%x", r.PullRequest, rev.Number, sum[:6])
}

// OpenOrders returns the orders that have yet to end, oldest first.
func (r *Record) OpenOrders() []*Order { return r.OrdersWhere((*Order).Open) }

// OrdersWhere returns the orders that match, oldest first.
func (r *Record) OrdersWhere(match func(*Order) bool) []*Order {
	var orders []*Order
	for i := range r.Orders {
		if match(&r.Orders[i]) {
			orders = append(orders, &r.Orders[i])
		}
	}
	return orders
}

// Order returns the order with this id, or nil.
func (r *Record) Order(id string) *Order {
	return r.LastOrder(func(o *Order) bool { return o.ID == id })
}

// LastOrder returns the latest order that matches, or nil.
func (r *Record) LastOrder(match func(*Order) bool) *Order {
	for i := len(r.Orders) - 1; i >= 0; i-- {
		if match(&r.Orders[i]) {
			return &r.Orders[i]
		}
	}
	return nil
}

// Last returns the latest accepted command with one of the verbs, or nil.
func (r *Record) Last(verbs ...command.Verb) *Command {
	for i := len(r.Commands) - 1; i >= 0; i-- {
		if c := &r.Commands[i]; c.Effect == Accepted && slices.Contains(verbs, c.Verb) {
			return c
		}
	}
	return nil
}

// Accepted yields the accepted commands from this index on, each with its index.
func (r *Record) Accepted(from int) iter.Seq2[int, *Command] {
	return func(yield func(int, *Command) bool) {
		for i := from; i < len(r.Commands); i++ {
			if r.Commands[i].Effect == Accepted && !yield(i, &r.Commands[i]) {
				return
			}
		}
	}
}

// Handled returns the ids of the events that are recorded.
func (r *Record) Handled() map[string]bool {
	handled := make(map[string]bool, len(r.Commands))
	for _, c := range r.Commands {
		handled[c.Event] = true
	}
	return handled
}

// Clone returns a copy in which entries can be appended and their fields set.
func (r *Record) Clone() *Record {
	clone := *r
	clone.Revisions = slices.Clone(r.Revisions)
	clone.Commands = slices.Clone(r.Commands)
	clone.Orders = slices.Clone(r.Orders)
	clone.Bills = slices.Clone(r.Bills)
	for i := range clone.Revisions {
		clone.Revisions[i].Heads = slices.Clip(clone.Revisions[i].Heads)
	}
	for i := range clone.Orders {
		clone.Orders[i].Dispatches = slices.Clip(clone.Orders[i].Dispatches)
	}
	return &clone
}
