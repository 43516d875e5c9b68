package reconcile

import (
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/internal/gh"
)

const modeSubmodule = "160000"

func newTree(listing *gh.Tree) *plan.Tree {
	tree := &plan.Tree{Kinds: make(map[string]plan.Kind, listing.Files), Content: map[string][]byte{}}
	for path, mode := range listing.Modes() {
		switch mode {
		case ledger.ModeSymlink:
			tree.Kinds[path] = plan.Symlink
		case modeSubmodule:
			tree.Kinds[path] = plan.Submodule
		default:
			tree.Kinds[path] = plan.File
		}
	}
	return tree
}

// fill loads into the tree what wants asks for, for all the plans together.
func (l *reads) fill(tree *plan.Tree, commit string, plans []string, wants func(path string) []string) error {
	listing, err := l.tree(commit)()
	if err != nil {
		return err
	}
	all := func() (paths []string) {
		for _, path := range plans {
			paths = append(paths, wants(path)...)
		}
		return paths
	}
	size := 0
	return plan.Load(tree, all, func(paths []string) error {
		ids, entries := make([]string, len(paths)), listing.Entries(paths)
		for i, path := range paths {
			ids[i] = entries[path].SHA
		}
		blobs, err := l.blobs(commit, ids)
		if err != nil {
			return err
		}
		for _, path := range paths {
			// One blob is read once, but parsed for each path that has it.
			tree.Content[path] = blobs[entries[path].SHA]
			if size += len(tree.Content[path]); size > gh.MaxTextBytes {
				return gh.ErrTooMuchText
			}
		}
		return nil
	})
}
