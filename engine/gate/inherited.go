package gate

import (
	"fmt"
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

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
	return h.Landings[debt.Pull] || changesFile || len(debt.Files) == 0 && onBranchOf(pull, debt)
}

func onBranchOf(pull Pull, debt ledger.Debt) bool { return !pull.Fork && pull.Branch == debt.Branch }

// Inherit returns what the pull request owes for a debt that MayInherit passed, and whether it owes anything.
func Inherit(f *Facts, h Holdings, debt ledger.Debt) (ledger.Debt, bool) {
	var own ledger.Debt
	if f.Record != nil {
		own = f.Record.CurrentDebt()
	}
	for _, file := range debt.Files {
		// What an agent wrote again here has this pull request's own reviews.
		if !h.Changed[file.Path] || h.Head[file.Path] == h.Base[file.Path] || slices.Contains(own.Paths(), file.Path) {
			continue
		}
		sameVersion := h.Head[file.Path] == file.Blob
		if debt.Reason != "" && (sameVersion || onBranchOf(f.Pull, debt)) && !h.baseHas(debt) {
			return debt, true
		}
		if debt.Reason == "" && sameVersion && file.Replaced {
			debt.Reason = fmt.Sprintf("It was settled with a later version of %s than the one here.", file.Path)
			return debt, true
		}
	}
	holdsWork := h.Landings[debt.Pull] || len(debt.Files) == 0 && onBranchOf(f.Pull, debt)
	return debt, debt.Reason != "" && holdsWork && !h.baseHas(debt)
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

// InheritanceOf returns the record's note of a debt, or nil. More landings make it another debt.
func InheritanceOf(record *ledger.Record, debt ledger.Debt) *ledger.Inheritance {
	for i, noted := range record.Inherited {
		if noted.Pull == debt.Pull && noted.Landings == debt.Landings {
			return &record.Inherited[i]
		}
	}
	return nil
}

// DebtDismissal returns the dismiss command that excuses an inherited debt, or nil. It outlasts pushes.
func DebtDismissal(f *Facts, debt ledger.Debt) *ledger.Command {
	noted := InheritanceOf(f.Record, debt)
	if noted == nil {
		return nil
	}
	for i, c := range f.Record.Commands {
		if i >= noted.CommandCount && c.Verb == command.Dismiss && c.Effect == ledger.Accepted {
			return &f.Record.Commands[i]
		}
	}
	return nil
}

// inherited passes when a maintainer has dismissed each debt that the pull request holds of others.
func inherited(f *Facts) Verdict {
	var worst Verdict
	for _, debt := range f.Inherited {
		v := debtVerdict(f, debt)
		if worst.Reason == "" || v.State > worst.State {
			worst = v
		}
	}
	return worst
}

func debtVerdict(f *Facts, debt ledger.Debt) Verdict {
	if c := DebtDismissal(f, debt); c != nil {
		return verdict(Passed, "The unsettled work of pull request %d was dismissed by %s: %s", debt.Pull, c.Actor, c.Reason)
	}
	v := verdict(Waiting, "This holds unsettled work of pull request %d. %s", debt.Pull, wording.Sentence(debt.Reason))
	next := "Settle it there and take its latest commits"
	if debt.Closed {
		v.State = Failed
		next = "Reopen that one if it was not merged, settle it there and take its latest commits"
	}
	return v.then(next+", or "+f.Maintainer()+" can comment here", command.Dismiss.With("REASON"))
}
