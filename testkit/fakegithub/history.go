package fakegithub

import (
	"cmp"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// fileChange is one row of a diff. previous is set for a rename.
type fileChange struct {
	path, previous string
	before, after  entry
}

func (f fileChange) status() string {
	switch {
	case f.previous != "":
		return "renamed"
	case f.before == entry{}:
		return "added"
	case f.after == entry{}:
		return "removed"
	}
	return "modified"
}

// comparison is what head adds to base: git's base...head.
type comparison struct {
	base, head, mergeBase plumbing.Hash
	// commits are oldest first.
	commits []plumbing.Hash
	files   []fileChange
}

// ancestors lists tip and what it descends from, parents first, less those in
// seen, to which it adds them.
func (s *store) ancestors(tip plumbing.Hash, seen map[plumbing.Hash]bool) []plumbing.Hash {
	var found []plumbing.Hash
	var visit func(plumbing.Hash)
	visit = func(hash plumbing.Hash) {
		if seen[hash] {
			return
		}
		seen[hash] = true
		for _, parent := range s.commit(hash).ParentHashes {
			visit(parent)
		}
		found = append(found, hash)
	}
	visit(tip)
	return found
}

func (s *store) reachable(tip plumbing.Hash) map[plumbing.Hash]bool {
	seen := map[plumbing.Hash]bool{}
	s.ancestors(tip, seen)
	return seen
}

func (s *store) descends(tip, ancestor plumbing.Hash) bool {
	return slices.Contains(s.commit(tip).ParentHashes, ancestor) || s.reachable(tip)[ancestor]
}

// mergeBase is zero for commits that share no history.
func (s *store) mergeBase(a, b plumbing.Hash) plumbing.Hash {
	inA := s.reachable(a)
	for _, hash := range slices.Backward(s.ancestors(b, map[plumbing.Hash]bool{})) {
		if inA[hash] {
			return hash
		}
	}
	return plumbing.ZeroHash
}

func (s *store) treeOf(commit plumbing.Hash) plumbing.Hash {
	if commit.IsZero() {
		return plumbing.ZeroHash
	}
	return s.commit(commit).TreeHash
}

func (s *store) compare(base, head plumbing.Hash) *comparison {
	mergeBase := s.mergeBase(base, head)
	return &comparison{
		base: base, head: head, mergeBase: mergeBase,
		commits: s.ancestors(head, s.reachable(base)),
		files:   pairRenames(s.diff(s.treeOf(mergeBase), s.treeOf(head), "")),
	}
}

// diff lists the files that differ between two trees, by path.
func (s *store) diff(before, after plumbing.Hash, prefix string) []fileChange {
	if before == after {
		return nil
	}
	sides := map[string][2]entry{}
	for side, tree := range []plumbing.Hash{before, after} {
		for _, e := range s.entries(tree) {
			pair := sides[e.Name]
			pair[side] = entry{e.Mode, e.Hash}
			sides[e.Name] = pair
		}
	}
	var changes []fileChange
	for name, files := range sides {
		var folders [2]plumbing.Hash
		for side, e := range files {
			if e.mode == filemode.Dir {
				folders[side], files[side] = e.hash, entry{}
			}
		}
		if files[0] != files[1] {
			changes = append(changes, fileChange{path: prefix + name, before: files[0], after: files[1]})
		}
		changes = append(changes, s.diff(folders[0], folders[1], prefix+name+"/")...)
	}
	slices.SortFunc(changes, func(a, b fileChange) int { return cmp.Compare(a.path, b.path) })
	return changes
}

// pairRenames joins a removed file to an added one with the same content.
// GitHub also pairs files that are merely alike.
func pairRenames(changes []fileChange) []fileChange {
	removed := map[plumbing.Hash][]fileChange{}
	for _, change := range changes {
		if change.after == (entry{}) {
			removed[change.before.hash] = append(removed[change.before.hash], change)
		}
	}
	moved := map[string]bool{}
	for i, change := range changes {
		if sources := removed[change.after.hash]; change.before == (entry{}) && len(sources) > 0 {
			changes[i].previous, changes[i].before = sources[0].path, sources[0].before
			moved[sources[0].path] = true
			removed[change.after.hash] = sources[1:]
		}
	}
	return slices.DeleteFunc(changes, func(change fileChange) bool { return moved[change.path] })
}

// mergeTrees merges two commits file by file. Where both changed a file, ours stays.
func (s *store) mergeTrees(ours, theirs plumbing.Hash) plumbing.Hash {
	taken := map[string]entry{}
	for _, change := range s.diff(s.treeOf(s.mergeBase(ours, theirs)), s.treeOf(theirs), "") {
		if s.find(s.treeOf(ours), change.path) == change.before {
			taken[change.path] = change.after
		}
	}
	return s.edit(s.treeOf(ours), taken)
}
