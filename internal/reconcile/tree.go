package reconcile

import (
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/internal/gh"
)

const modeSubmodule = "160000"

func newTree(listing gh.Listing) *plan.Tree {
	tree := &plan.Tree{Kinds: make(map[string]plan.Kind, len(listing)), Content: map[string][]byte{}}
	for path, entry := range listing {
		switch entry.Mode {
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
	listing, err := l.listing(commit)
	if err != nil {
		return err
	}
	all := func() (paths []string) {
		for _, path := range plans {
			paths = append(paths, wants(path)...)
		}
		return paths
	}
	return plan.Load(tree, all, func(paths []string) error {
		ids := make([]string, len(paths))
		for i, path := range paths {
			ids[i] = listing[path].SHA
		}
		blobs, err := l.blobs(commit, ids)
		if err != nil {
			return err
		}
		for _, path := range paths {
			tree.Content[path] = blobs[listing[path].SHA]
		}
		return nil
	})
}
