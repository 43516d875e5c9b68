package workspace

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/ledger"
)

// Diff compares changes with the files as the earlier changes had left them. No attribute of the checkout hides anything.
func (w *Workspace) Diff(ctx context.Context, earlier, changes []ledger.Change) (diff ledger.Diff, err error) {
	if len(changes) == 0 {
		return diff, nil
	}
	r, err := w.scratch(nil)
	if err != nil {
		return diff, err
	}
	defer r.remove()
	changed := map[string]bool{}
	for _, change := range changes {
		changed[change.Path] = true
	}
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(c ledger.Change) bool { return !changed[c.Path] })
	parent := w.Commit
	if len(earlier) > 0 {
		if err := r.commit(ctx, parent, earlier); err != nil {
			return diff, err
		}
		parent = "HEAD^0"
	}
	if err := r.commit(ctx, parent, changes); err != nil {
		return diff, err
	}
	output, err := r.git(ctx, "", "-c", "core.quotePath=false", "diff-tree", "-r", "-z", "--numstat", "--patch", "HEAD^", "HEAD")
	counts, patch, _ := strings.Cut(output, "\x00\x00")
	diff.Patch = patch
	for _, entry := range strings.FieldsFunc(counts, isNUL) {
		diff.Files = append(diff.Files, readCounts(entry))
	}
	return diff, err
}

// readCounts reads an entry of --numstat, which has dashes for the counts of a binary file.
func readCounts(entry string) (file ledger.FileDiff) {
	added, rest, _ := strings.Cut(entry, "\t")
	removed, path, _ := strings.Cut(rest, "\t")
	file.Path = path
	file.Binary = added == "-"
	file.Added, _ = strconv.Atoi(added)
	file.Removed, _ = strconv.Atoi(removed)
	return file
}
