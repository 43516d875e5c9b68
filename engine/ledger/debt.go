package ledger

import (
	"crypto/sha1"
	"fmt"
	"regexp"
	"slices"

	"planlane/engine/command"
)

// DebtsFolder has a file for each pull request whose Debt is outstanding, so that one read finds them all.
const DebtsFolder = "unsettled"

// maxLandedFiles bounds a file of DebtsFolder, which every pull request reads.
const maxLandedFiles = 200

// DebtPath is a pull request's file in DebtsFolder.
func DebtPath(pull int) string { return fmt.Sprintf("%s/%d", DebtsFolder, pull) }

// Debt is what the code that agents landed in one pull request still owes, and how to know that code in another.
type Debt struct {
	Pull   int    `json:"pull_request"`
	Branch string `json:"branch,omitempty"`
	Closed bool   `json:"closed,omitempty"`
	// Merged is set once the work is where it was to go, and can owe nothing more.
	Merged bool `json:"merged,omitempty"`
	// Landings counts the commits that hold the code.
	Landings int `json:"landings"`
	// Reason says what is owed. It is empty once the work is settled: verified, reviewed and with no serious finding open.
	Reason string       `json:"reason,omitempty"`
	Files  []LandedFile `json:"files,omitempty"`
}

// LandedFile is one version of a file that an agent wrote.
type LandedFile struct {
	Path string `json:"path"`
	Blob string `json:"blob"`
	// Replaced is set if the work was settled with another version. This one may hold the fault that was fixed.
	Replaced bool `json:"replaced,omitempty"`
}

// Outstanding reports whether another pull request could be held back by the debt, which may be nil.
func (d *Debt) Outstanding() bool {
	if d == nil {
		return false
	}
	return d.Reason != "" || slices.ContainsFunc(d.Files, func(file LandedFile) bool { return file.Replaced })
}

// AddFiles notes the files that a landing writes. Empty ones would match anyone's.
func (d *Debt) AddFiles(changes []Change) {
	for _, change := range changes {
		// A change with no mode is a tick in the plan.
		byAgent := change.Mode != "" && len(change.Content) > 0
		if byAgent && len(d.Files) < maxLandedFiles {
			d.Files = append(d.Files, LandedFile{Path: change.Path, Blob: ObjectID("blob", change.Content)})
		}
	}
}

// Paths returns the path of each of the debt's files. The debt may be nil.
func (d *Debt) Paths() []string {
	if d == nil {
		return nil
	}
	paths := make([]string, len(d.Files))
	for i, file := range d.Files {
		paths[i] = file.Path
	}
	return paths
}

// ObjectID is the id that git gives to a blob or a tree.
func ObjectID(kind string, content []byte) string {
	hash := sha1.New()
	_, _ = fmt.Fprintf(hash, "%s %d\x00", kind, len(content))
	hash.Write(content)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Inheritance notes when a pull request was first seen to hold another's debt. Only a later dismiss excuses it.
type Inheritance struct {
	Pull     int `json:"pull_request"`
	Landings int `json:"landings"`
	// CommandCount is how many commands had been recorded by then.
	CommandCount int `json:"command_count,omitempty"`
}

// InheritanceOf returns the record's note of a debt, or nil. More landings make it another debt.
func (r *Record) InheritanceOf(debt Debt) *Inheritance {
	for i, noted := range r.Inherited {
		if noted.Pull == debt.Pull && noted.Landings == debt.Landings {
			return &r.Inherited[i]
		}
	}
	return nil
}

// CodeLandings returns the orders whose code was made into a commit, whether or not it reached the branch.
func (r *Record) CodeLandings() []*Order {
	return r.OrdersWhere(func(o *Order) bool { return o.WritesCode() && o.Landing != "" })
}

// CurrentDebt returns a copy of the record's Debt. Before format 3 none was kept,
// and such work counts as settled only if its summary landed or it was dismissed.
func (r *Record) CurrentDebt() Debt {
	if r.Debt != nil {
		debt := *r.Debt
		debt.Files = slices.Clone(debt.Files)
		return debt
	}
	debt := Debt{Pull: r.PullRequest, Closed: r.Closed, Landings: len(r.CodeLandings())}
	last := r.LastOrder(func(o *Order) bool { return o.Landing != "" && (o.WritesCode() || o.Is(KindSummary)) })
	decision := r.Last(command.Dismiss, command.Wave, command.Run, command.Verify)
	dismissed := decision != nil && decision.Verb == command.Dismiss
	if last != nil && last.WritesCode() && !dismissed {
		debt.Reason = "Its run did not come to a clean final review."
	}
	return debt
}

// DebtOf returns what a copy of only these orders' landings owes. Settled work is settled as a whole.
func (r *Record) DebtOf(orders []string) Debt {
	debt := r.CurrentDebt()
	last := r.LastOrder(func(o *Order) bool { return o.WritesCode() && o.Landed() })
	lacksLast := last != nil && !slices.Contains(orders, last.ID)
	if lacksLast && r.Debt != nil && !debt.Merged && debt.Reason == "" {
		debt.Reason = "It was settled with a later landing than those here."
	}
	return debt
}

// A squash may indent the messages that it joins, or make a list of them.
var orderTrailer = regexp.MustCompile(`(?m)^[ \t*-]*Planlane-Order: (\d{1,9}-\d{1,9}-[0-9a-f]{8})\b`)

// OrdersIn returns the ids of the models' orders that a commit message names in its trailers.
func OrdersIn(message string) []string {
	var ids []string
	for _, match := range orderTrailer.FindAllStringSubmatch(message, -1) {
		ids = append(ids, match[1])
	}
	return ids
}
