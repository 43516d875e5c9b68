package reconcile

import (
	"maps"
	"slices"

	"planlane/engine/plan"
	"planlane/internal/gh"
)

const (
	// maxGuessedFiles keeps a guess to one request.
	maxGuessedFiles = 50
	// A tree of fewer files comes sooner in one reply than level by level.
	largeTree = 10_000
)

func (l *loader) key(kind, id string) objectKey {
	return objectKey{repository: l.github.FullName(), kind: kind, id: id}
}

// Directory and PutDirectory make the loader a gh.TreeCache.
func (l *loader) Directory(id string) (gh.Directory, bool) {
	return cached[gh.Directory](l.cache, l.key("directory", id))
}

func (l *loader) PutDirectory(id string, directory gh.Directory) {
	l.cache.put(l.key("directory", id), directory, len(directory))
}

// tree reads a commit's tree. changed are paths in which it probably differs from those that were read before.
func (l *loader) tree(commit string, changed ...string) pending[*gh.Tree] {
	return start(l, readKey{kind: "tree", of: commit}, func() (*gh.Tree, error) {
		files, _ := cached[int](l.cache, l.key("files", ""))
		tree, err := l.github.Tree(l.ctx, commit, l, gh.TreeGuess{MostlyCached: files >= largeTree, Changed: changed})
		if err == nil {
			l.cache.put(l.key("files", ""), tree.Files, 0)
		}
		return tree, err
	})
}

// open begins to read a commit: its tree and, beside that, the files that are likely to be wanted.
func (l *loader) open(commit string, likely []string) {
	likely = firstOf(likely, maxGuessedFiles)
	if _, known := l.Directory(commit); !known && len(likely) > 0 {
		start(l, readKey{kind: "files", of: commit}, func() (map[string][]byte, error) {
			return l.cacheBlobs(l.github.BlobsAt(l.ctx, commit, likely, plan.MaxFileBytes))
		})
	}
	l.tree(commit, likely...)
}

// differing maps each path that differs between two commits to whether it is new.
func (l *loader) differing(from, to string) (map[string]bool, error) {
	// Both are read side by side.
	after := l.tree(to)
	old, err := l.tree(from)()
	if err != nil {
		return nil, err
	}
	now, err := after()
	if err != nil {
		return nil, err
	}
	return now.Since(old), nil
}

// changes maps each path that a pull request changes to whether it is new.
func (l *loader) changes(pull *gh.Pull) (map[string]bool, error) {
	return start(l, readKey{kind: "changes"}, func() (map[string]bool, error) {
		comparison, err := l.comparison(pull)
		if err != nil {
			return nil, err
		} else if comparison.Paths != nil {
			return comparison.Paths, nil
		}
		return l.differing(comparison.MergeBase, pull.Head)
	})()
}

// changedPaths makes no request if GitHub listed them all with the pull request.
func (l *loader) changedPaths(pull *gh.Pull) ([]string, error) {
	if pull.Files != nil {
		return pull.Files, nil
	}
	changes, err := l.changes(pull)
	return slices.Collect(maps.Keys(changes)), err
}

// blobs returns, by id, the content of blobs of a commit.
func (l *loader) blobs(commit string, ids []string) (map[string][]byte, error) {
	var guessed map[string][]byte
	if guess, found := underWay[map[string][]byte](l, readKey{kind: "files", of: commit}); found {
		// What a failed guess lacks is asked for by id.
		guessed, _ = guess()
	}
	contents := map[string][]byte{}
	var missing []string
	for _, id := range distinct(ids) {
		contents[id] = guessed[id]
		if contents[id] == nil {
			contents[id], _ = cached[[]byte](l.cache, l.key("blob", id))
		}
		if contents[id] == nil {
			missing = append(missing, id)
		}
	}
	read, err := l.cacheBlobs(l.github.Blobs(l.ctx, missing, plan.MaxFileBytes))
	maps.Copy(contents, read)
	return contents, err
}

func (l *loader) cacheBlobs(contents map[string][]byte, err error) (map[string][]byte, error) {
	for id, content := range contents {
		l.cache.put(l.key("blob", id), content, len(content))
	}
	return contents, err
}

// compareEarly compares a head with a base branch whose tip is not known yet.
func (l *loader) compareEarly(branch, head string) {
	l.compare("refs/heads/"+branch, head)
}

func (l *loader) compare(base, head string) pending[*gh.Comparison] {
	return start(l, readKey{"comparison", head, base}, func() (*gh.Comparison, error) {
		if known, found := cached[*gh.Comparison](l.cache, l.comparisonKey(base, head)); found {
			return known, nil
		}
		comparison, err := l.github.Compare(l.ctx, base, head)
		if err == nil {
			l.cacheComparison(head, comparison)
		}
		return comparison, err
	})
}

func (l *loader) comparisonKey(base, head string) objectKey {
	return l.key("comparison", base+"..."+head)
}

func (l *loader) cacheComparison(head string, comparison *gh.Comparison) {
	l.cache.put(l.comparisonKey(comparison.Base, head), comparison, pathBytes*len(comparison.Paths))
}

// comparison says how a pull request's head differs from its base.
func (l *loader) comparison(pull *gh.Pull) (*gh.Comparison, error) {
	if early, found := underWay[*gh.Comparison](l, readKey{"comparison", pull.Head, "refs/heads/" + pull.Base}); found {
		if comparison, err := early(); err == nil && comparison.Base == pull.BaseHead {
			return comparison, nil
		}
	}
	l.recallComparison(pull)
	return l.compare(pull.BaseHead, pull.Head)()
}

// recallComparison caches the comparison that the record was made from, if neither branch has moved
// since the head left the base, and the pull request's own list of files has the recorded fingerprint.
func (l *loader) recallComparison(pull *gh.Pull) {
	record := pull.Repository.Ledger.Record
	if record == nil || pull.Changes == nil {
		return
	}
	tip := record.Current().Tip()
	if tip.Commit != pull.Head || tip.MergeBase != pull.BaseHead {
		return
	}
	changed := slices.Sorted(maps.Keys(pull.Changes))
	if listing, err := l.tree(pull.Head)(); err == nil && fingerprint(changed, listing.Entries(changed)) == tip.Diff {
		l.cacheComparison(pull.Head, &gh.Comparison{Base: pull.BaseHead, MergeBase: tip.MergeBase, Paths: pull.Changes})
	}
}
