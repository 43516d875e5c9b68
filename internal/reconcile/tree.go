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

// fetcher returns what loads files of a commit into its tree, for plan.Load.
func (l *loader) fetcher(tree *plan.Tree, listing *gh.Tree, commit string) func(paths []string) error {
	size := 0
	return func(paths []string) error {
		entries := listing.Entries(paths)
		ids := make([]string, len(paths))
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
			size += len(tree.Content[path])
			if size > gh.MaxTextBytes {
				return gh.ErrTooMuchText
			}
		}
		return nil
	}
}
