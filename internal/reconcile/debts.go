package reconcile

import (
	"encoding/json"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/internal/gh"
)

// maxNamedPulls bounds the records that one pull request's trailers can make Planlane read. Any more count as unknown.
const maxNamedPulls = 100

// loadInherited finds the unsettled work of other pull requests that this one holds.
// As a rule the first query has shown that there is none, and nothing is read.
// unstored, unless it is nil, is another pull request's record that is about to be written.
func (v *view) loadInherited(unstored *ledger.Record) error {
	debts := maps.Clone(v.pull.Debts)
	delete(debts, v.pull.Number)
	trailers, err := v.loader.trailers(v.pull)
	if err != nil {
		return err
	}
	held, err := v.debtsByTrailer(ordersOfOthers(trailers.Orders, v.pull.Number), unstored)
	if err != nil {
		return err
	}
	if unstored != nil && unstored.Debt != nil {
		debts[unstored.PullRequest] = *unstored.Debt
	}
	holdings := state.Holdings{Landings: map[int]bool{}, Changed: map[string]bool{}}
	for number, debt := range debts {
		// A commit that was not read may name any of them.
		if trailers.CutShort && debt.Reason != "" {
			debt.Reason += " This pull request has too many commits to rule out that it holds that work."
			debts[number] = debt
			holdings.Landings[number] = true
		}
	}
	for number, debt := range held {
		debts[number] = debt
		holdings.Landings[number] = true
	}
	if len(debts) == 0 {
		return nil
	}
	changed, err := v.loader.changedPaths(v.pull)
	if err != nil {
		return err
	}
	for _, path := range changed {
		holdings.Changed[path] = true
	}
	maps.DeleteFunc(debts, func(_ int, debt ledger.Debt) bool { return !state.MayInherit(v.pull.Pull, holdings, debt) })
	if err := v.loadBlobs(&holdings, debts); err != nil {
		return err
	}
	for _, number := range slices.Sorted(maps.Keys(debts)) {
		if debt, owed := state.Inherit(v.snapshot.Record, v.pull.Pull, holdings, debts[number]); owed {
			v.snapshot.Inherited = append(v.snapshot.Inherited, debt)
		}
	}
	return nil
}

// debtsByTrailer returns the debt of each other pull request whose landed code a commit here names.
func (v *view) debtsByTrailer(named map[int][]string, unstored *ledger.Record) (map[int]ledger.Debt, error) {
	if len(named) == 0 {
		return nil, nil
	}
	numbers := slices.Sorted(maps.Keys(named))
	records, err := v.loader.github.RecordsOf(v.loader.ctx, v.pull.Repository.Ledger, numbers[:min(len(numbers), maxNamedPulls)])
	if err != nil {
		return nil, err
	}
	if unstored != nil {
		records[unstored.PullRequest] = unstored
	}
	debts := map[int]ledger.Debt{}
	for number, ids := range named {
		record := records[number]
		// A record that lacks the landing may be a stale read, and would show no debt.
		unknown := func(id string) bool {
			return record == nil || record.Order(id) == nil || record.Order(id).Landing == ""
		}
		writesCode := func(id string) bool { return record.Order(id).WritesCode() }
		switch {
		case slices.ContainsFunc(ids, unknown):
			debts[number] = ledger.Debt{Pull: number, Landings: len(ids), Reason: "The ledger has no record of a landing that a commit here names."}
		case slices.ContainsFunc(ids, writesCode):
			debts[number] = record.DebtOf(ids)
		}
	}
	return debts, nil
}

// trailers reads the pull request's commits, unless it is known that they name no other's order.
func (l *loader) trailers(pull *gh.Pull) (gh.Trailers, error) {
	if pull.AllCommitsListed && len(ordersOfOthers(pull.Orders, pull.Number)) == 0 {
		return gh.Trailers{}, nil
	}
	// The pull request's own list is cut short, or may hold commits that the base has since gained.
	key := l.key("orders", pull.BaseHead+"..."+pull.Head)
	if trailers, known := cached[gh.Trailers](l.cache, key); known {
		return trailers, nil
	}
	trailers, err := l.github.TrailersBetween(l.ctx, pull.BaseHead, pull.Head)
	if err == nil {
		l.cache.put(key, trailers, pathBytes*len(trailers.Orders))
	}
	return trailers, err
}

func ordersOfOthers(ids []string, own int) map[int][]string {
	byPull := map[int][]string{}
	for _, id := range distinct(ids) {
		if number, ok := ledger.PullRequestOf(id); ok && number != own {
			byPull[number] = append(byPull[number], id)
		}
	}
	return byPull
}

// loadBlobs reads what the head and the base hold at the debts' paths.
func (v *view) loadBlobs(holdings *state.Holdings, debts map[int]ledger.Debt) error {
	var paths []string
	for _, debt := range debts {
		paths = append(paths, debt.Paths()...)
	}
	paths = distinct(paths)
	var group errgroup.Group
	group.Go(func() (err error) {
		holdings.Head, err = v.loader.github.BlobIDs(v.loader.ctx, v.pull.Head, paths)
		return err
	})
	group.Go(func() (err error) {
		holdings.Base, err = v.loader.github.BlobIDs(v.loader.ctx, v.pull.BaseHead, paths)
		return err
	})
	return group.Wait()
}

// landedBlobs returns what the head holds at the paths of the record's debt.
func landedBlobs(record *ledger.Record, listing *gh.Tree) map[string]string {
	if record == nil || record.Debt == nil {
		return nil
	}
	blobs := map[string]string{}
	for path, entry := range listing.Entries(record.Debt.Paths()) {
		blobs[path] = entry.SHA
	}
	return blobs
}

// addDebtFile keeps the pull request's file in the folder of debts for as long as its debt is outstanding.
func (v *view) addDebtFile(files map[string][]byte) (err error) {
	path := ledger.DebtPath(v.Pull.Number)
	_, listed := v.pull.Debts[v.Pull.Number]
	if v.Record.Debt.Outstanding() {
		files[path], err = json.Marshal(v.Record.Debt)
	} else if listed {
		files[path] = nil
	}
	return err
}
