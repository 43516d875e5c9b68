package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// MaxContentBytes is the most that a job's changes may hold. Base64 and the
// rest of a result take it to the ledger's limit.
const MaxContentBytes = ledger.MaxResultBytes / 8 * 5

// clockTick is longer than a step of the clock that the kernel stamps files with.
const clockTick = 12 * time.Millisecond

// Baseline is a workspace as it was at one moment.
type Baseline struct {
	// FollowsIgnoreFiles has Changes go by the .gitignore files as they now are, as `git add` does, and not as they were.
	FollowsIgnoreFiles bool

	workspace *Workspace
	discard   func(path string) bool
	stamps    map[string]stamp
	rules     map[string][]byte
	// sums covers the commit's files, but for those that were known to be its blobs. Any other file that is written counts as changed.
	sums map[string]checksum
}

// Baseline records the workspace as it is now. Paths that discard accepts never count as changed.
func (w *Workspace) Baseline(discard func(path string) bool) (*Baseline, error) {
	stamps, err := w.scan()
	if err != nil {
		return nil, err
	}
	// A write in the same tick as the last one could leave the same stamp.
	nextTick := time.After(clockTick)

	b := &Baseline{workspace: w, discard: discard, stamps: stamps, sums: map[string]checksum{}}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name, s := range stamps {
		kind := w.known[name]
		if (kind == plan.File || kind == plan.Symlink) && !w.isBlob(name, s) {
			group.Go(func() error {
				sum, err := w.sum(name, s)
				mu.Lock()
				defer mu.Unlock()
				b.sums[name] = sum
				return err
			})
		}
	}
	b.rules, err = w.ignoreRules(stamps)
	<-nextTick
	return b, errors.Join(err, group.Wait())
}

// Has reports whether the path of any file or symlink of the baseline matches, ignored ones too.
func (b *Baseline) Has(matches func(path string) bool) bool {
	for name := range b.stamps {
		if matches(name) {
			return true
		}
	}
	return false
}

// FirstMissing returns the path of the first change that the baseline does not hold byte for byte, or "".
func (b *Baseline) FirstMissing(changes []ledger.Change) string {
	for _, change := range changes {
		found, exists := b.stamps[change.Path]
		sameFile := found.mode == change.Mode && b.sums[change.Path] == sha256.Sum256(change.Content)
		if exists == change.Deleted || exists && !sameFile {
			return change.Path
		}
	}
	return ""
}

// Rewritten returns those files of the commit, and of the changes applied to it, that are no longer as they were.
func (b *Baseline) Rewritten() ([]ledger.Change, error) {
	now, err := b.workspace.scan()
	if err != nil {
		return nil, err
	}
	names, err := b.differing(now)
	if err != nil {
		return nil, err
	}
	return b.workspace.load(names, now)
}

// differing lists the commit's files whose bytes or mode are not the baseline's.
func (b *Baseline) differing(now map[string]stamp) ([]string, error) {
	var names []string
	for name := range b.workspace.known {
		before := b.stamps[name]
		after := now[name]
		if before == after || b.discard(name) {
			continue
		}
		if before.mode == after.mode && before.size == after.size {
			same, err := b.hasSameBytes(name, after)
			if err != nil {
				return nil, err
			}
			if same {
				continue
			}
		}
		names = append(names, name)
	}
	return names, nil
}

func (b *Baseline) hasSameBytes(name string, now stamp) (bool, error) {
	w := b.workspace
	if before, summed := b.sums[name]; summed {
		sum, err := w.sum(name, now)
		return sum == before, err
	}
	content, err := w.read(name, now.mode)
	return blobID(content) == w.blobs[name].id, err
}

// Changes returns what was written and deleted since the baseline, sorted by
// path, less the new files that git ignores.
//
// A new file for which isByproduct is true is left out too, now and later, unless
// it is written again. isByproduct may be nil.
func (b *Baseline) Changes(ctx context.Context, isByproduct func(path string) bool) ([]ledger.Change, error) {
	now, err := b.workspace.scan()
	if err != nil {
		return nil, err
	}
	names, err := b.differing(now)
	if err != nil {
		return nil, err
	}
	var added []string
	for name, after := range now {
		if b.workspace.known[name] == 0 && after != b.stamps[name] && !b.discard(name) {
			added = append(added, name)
		}
	}
	if b.FollowsIgnoreFiles {
		if b.rules, err = b.workspace.ignoreRules(now); err != nil {
			return nil, err
		}
	}
	ignored, err := b.workspace.ignoredAmong(ctx, added, b.rules)
	if err != nil {
		return nil, err
	}
	for _, name := range added {
		switch {
		case ignored[name]:
		case isByproduct != nil && isByproduct(name):
			b.stamps[name] = now[name]
		default:
			names = append(names, name)
		}
	}
	return b.workspace.load(names, now)
}

func (w *Workspace) load(names []string, stamps map[string]stamp) ([]ledger.Change, error) {
	const next = "split the lane, or list generated files in .gitignore or under `discard:` in .github/planlane.yml"
	slices.Sort(names)
	if len(names) > ledger.MaxChanges {
		return nil, fmt.Errorf("%d files changed, such as %q, and the limit is %d; %s", len(names), names[len(names)/2], ledger.MaxChanges, next)
	}
	var total int64
	changes := make([]ledger.Change, len(names))
	for i, name := range names {
		if !utf8.ValidString(name) {
			return nil, fmt.Errorf("the name %q is not UTF-8, so GitHub's API cannot carry it; rename the file", name)
		}
		s, exists := stamps[name]
		if s.size > MaxContentBytes-total {
			return nil, fmt.Errorf("%q takes the changed files past the limit of %d MiB; %s", name, MaxContentBytes>>20, next)
		}
		total += s.size
		changes[i] = ledger.Change{Path: name, Deleted: !exists, Mode: s.mode}
		if exists {
			var err error
			if changes[i].Content, err = w.read(name, s.mode); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}
