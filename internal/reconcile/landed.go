package reconcile

import (
	"maps"

	"planlane/engine/ledger"
	"planlane/internal/gh"
)

// noteLanding caches what a landing holds, which follows from its parent and its changes, so that no pass has to ask GitHub.
func (v *view) noteLanding(made gh.MadeCommit, changes []ledger.Change, before map[string]gh.Entry) {
	l := v.loader
	root, directories := v.content.listing.Edited(changes)
	if root != made.Tree {
		// A name that is not UTF-8 cannot be hashed from GitHub's listing.
		return
	}
	for id, directory := range directories {
		l.PutDirectory(id, directory)
	}
	l.PutDirectory(made.ID, directories[root])
	for _, change := range changes {
		if _, wasRead := v.content.tree.Content[change.Path]; wasRead && !change.Deleted {
			l.cache.put(l.key("blob", ledger.ObjectID("blob", change.Content)), change.Content, len(change.Content))
		}
	}
	if parent, found := cached[*gh.Comparison](l.cache, l.comparisonKey(v.pull.BaseHead, v.pull.Head)); found {
		if comparison := comparisonAfter(parent, changes, before); comparison != nil {
			l.cacheComparison(made.ID, comparison)
		}
	}
}

// comparisonAfter returns the comparison of a commit that makes the changes on top of the compared head, whose entries are before.
// It is nil if that takes the base's files: a second change to one of them may have undone the first.
func comparisonAfter(parent *gh.Comparison, changes []ledger.Change, before map[string]gh.Entry) *gh.Comparison {
	if parent.Paths == nil {
		return nil
	}
	paths := maps.Clone(parent.Paths)
	for _, change := range changes {
		isNew, differs := parent.Paths[change.Path]
		entry, exists := before[change.Path]
		switch {
		case differs && !isNew:
			return nil
		case differs && change.Deleted:
			delete(paths, change.Path)
		case differs:
		case change.Deleted || entry != gh.Entry{Mode: change.Mode, SHA: ledger.ObjectID("blob", change.Content)}:
			paths[change.Path] = !exists
		}
	}
	return &gh.Comparison{Base: parent.Base, MergeBase: parent.MergeBase, Paths: paths}
}
