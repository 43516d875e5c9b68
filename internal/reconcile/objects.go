package reconcile

import (
	"context"
	"maps"

	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/internal/gh"
)

const modeSubmodule = "160000"

// objects reads git objects once for all the passes of a reconcile.
type objects struct {
	github      *gh.Client
	listings    map[string]gh.Listing
	comparisons map[[2]string]*gh.Comparison
	blobs       map[string][]byte
}

func newObjects(github *gh.Client) *objects {
	return &objects{github, map[string]gh.Listing{}, map[[2]string]*gh.Comparison{}, map[string][]byte{}}
}

func remembered[K comparable, V any](memory map[K]V, key K, load func() (V, error)) (V, error) {
	value, known := memory[key]
	if known {
		return value, nil
	}
	value, err := load()
	if err == nil {
		memory[key] = value
	}
	return value, err
}

func (o *objects) list(ctx context.Context, commit string) (gh.Listing, error) {
	return remembered(o.listings, commit, func() (gh.Listing, error) { return o.github.List(ctx, commit) })
}

func (o *objects) compare(ctx context.Context, base, head string) (*gh.Comparison, error) {
	return remembered(o.comparisons, [2]string{base, head}, func() (*gh.Comparison, error) { return o.github.Compare(ctx, base, head) })
}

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
func (o *objects) fill(ctx context.Context, tree *plan.Tree, listing gh.Listing, plans []string, wants func(path string) []string) error {
	all := func() (paths []string) {
		for _, path := range plans {
			paths = append(paths, wants(path)...)
		}
		return paths
	}
	return plan.Load(tree, all, func(paths []string) error {
		var missing []string
		for _, path := range paths {
			if _, known := o.blobs[listing[path].SHA]; !known {
				missing = append(missing, listing[path].SHA)
			}
		}
		blobs, err := o.github.Blobs(ctx, missing, plan.MaxFileBytes)
		if err != nil {
			return err
		}
		maps.Copy(o.blobs, blobs)
		for _, path := range paths {
			tree.Content[path] = o.blobs[listing[path].SHA]
		}
		return nil
	})
}
