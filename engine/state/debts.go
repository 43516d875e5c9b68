package state

import (
	"fmt"
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
)

// Debt is another pull request's unsettled work that this one holds.
type Debt struct {
	ledger.Debt
	// Dismissal is the dismiss command that excuses it, or nil. It outlasts pushes.
	Dismissal *ledger.Command
}

func (s *State) readDebts() {
	for _, debt := range s.Inherited {
		s.Debts = append(s.Debts, Debt{debt, s.dismissalOf(debt)})
	}
}

// dismissalOf counts only a dismiss that was given after the debt was first seen here.
func (s *State) dismissalOf(debt ledger.Debt) *ledger.Command {
	noted := s.record.InheritanceOf(debt)
	if noted == nil {
		return nil
	}
	for _, c := range s.record.Accepted(noted.CommandCount) {
		if c.Verb == command.Dismiss {
			return c
		}
	}
	return nil
}

// Holdings is what a pull request holds, as far as it takes to know another's landed work in it.
type Holdings struct {
	// Landings is set for each pull request that the trailer of a commit here names.
	Landings map[int]bool
	// Changed is set for each path that the pull request changes.
	Changed map[string]bool
	// Head and Base give the blob of each landed path, on the head and on the tip of the base branch.
	Head, Base map[string]string
}

// MayInherit reports whether Inherit could find the debt here, whatever the blobs are.
func MayInherit(pull Pull, h Holdings, debt ledger.Debt) bool {
	if debt.Pull == pull.Number || !debt.Outstanding() {
		return false
	}
	changesFile := slices.ContainsFunc(debt.Files, func(file ledger.LandedFile) bool { return h.Changed[file.Path] })
	return changesFile || h.namesWork(pull, debt)
}

// namesWork reports whether a trailer here names the debt's work or, if none of its files is known, the branch does.
func (h Holdings) namesWork(pull Pull, debt ledger.Debt) bool {
	return h.Landings[debt.Pull] || len(debt.Files) == 0 && onBranchOf(pull, debt)
}

func onBranchOf(pull Pull, debt ledger.Debt) bool { return !pull.Fork && pull.Branch == debt.Branch }

// Inherit returns what the pull request owes for a debt that MayInherit passed, and whether it owes anything. Its record may be nil.
func Inherit(record *ledger.Record, pull Pull, h Holdings, debt ledger.Debt) (ledger.Debt, bool) {
	var own ledger.Debt
	if record != nil {
		own = record.CurrentDebt()
	}
	for _, file := range debt.Files {
		// What an agent wrote again here has this pull request's own reviews.
		if !h.Changed[file.Path] || h.Head[file.Path] == h.Base[file.Path] || slices.Contains(own.Paths(), file.Path) {
			continue
		}
		sameVersion := h.Head[file.Path] == file.Blob
		fromAgent := sameVersion || onBranchOf(pull, debt)
		if debt.Reason != "" && fromAgent && !h.baseHas(debt) {
			return debt, true
		}
		if debt.Reason == "" && sameVersion && file.Replaced {
			debt.Reason = fmt.Sprintf("It was settled with a later version of %s than the one here.", file.Path)
			return debt, true
		}
	}
	return debt, debt.Reason != "" && h.namesWork(pull, debt) && !h.baseHas(debt)
}

// baseHas reports whether the base branch holds the last version of each landed file, as after a squash merge.
func (h Holdings) baseHas(debt ledger.Debt) bool {
	last := map[string]string{}
	for _, file := range debt.Files {
		last[file.Path] = file.Blob
	}
	for path, blob := range last {
		if h.Base[path] != blob {
			return false
		}
	}
	return len(last) > 0
}
