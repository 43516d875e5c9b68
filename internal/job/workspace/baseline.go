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
// A scan that others are compared with waits it out: a write in the same tick as the last one could leave the same stamp.
const clockTick = 12 * time.Millisecond

// Baseline is a workspace as it was at one moment.
type Baseline struct {
	// FollowsIgnoreFiles has Changes go by the .gitignore files as they now are, as `git add` does, and not as they were.
	FollowsIgnoreFiles bool

	workspace *Workspace
	discard   func(path string) bool
	stamps    listing
	rules     map[string][]byte
	// byproducts holds the new files that Changes has left out, as they were then.
	byproducts map[string]stamp
	// sums covers the commit's files, but for those that were known to be its blobs. Any other file that is written counts as changed.
	sums map[string]checksum
}

// Baseline records the workspace as it is now. Paths that discard accepts never count as changed.
func (w *Workspace) Baseline(discard func(path string) bool) (*Baseline, error) {
	stamps, err := w.scan(nil)
	if err != nil {
		return nil, err
	}
	nextTick := time.After(clockTick)

	b := &Baseline{workspace: w, discard: discard, stamps: stamps, byproducts: map[string]stamp{}, sums: map[string]checksum{}}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name, s := range stamps.files() {
		if w.isBlob(name, s) {
			continue
		}
		if kind := w.known(name); kind == plan.File || kind == plan.Symlink {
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
	for name := range b.stamps.files() {
		if matches(name) {
			return true
		}
	}
	return false
}

// FirstMissing returns the path of the first change that the baseline does not hold byte for byte, or "".
func (b *Baseline) FirstMissing(changes []ledger.Change) string {
	for _, change := range changes {
		found := b.stamps.stamp(change.Path)
		exists := found.isFile()
		sameFile := found.mode() == change.Mode && b.sums[change.Path] == sha256.Sum256(change.Content)
		if exists == change.Deleted || exists && !sameFile {
			return change.Path
		}
	}
	return ""
}

// Rewritten returns those files of the commit, and of the changes applied to it, that are no longer as they were.
func (b *Baseline) Rewritten() ([]ledger.Change, error) {
	now, err := b.workspace.rescan()
	if err != nil {
		return nil, err
	}
	names, _, err := b.differing(now)
	if err != nil {
		return nil, err
	}
	return b.workspace.load(names, now)
}

// differing lists the commit's files whose bytes or mode are not the baseline's, and all other files that were written.
func (b *Baseline) differing(now listing) (changed, added []string, _ error) {
	for _, name := range b.stamps.differences(now) {
		before := b.stamps.stamp(name)
		after := now.stamp(name)
		switch {
		case !before.isFile() && !after.isFile():
		case b.discard(name):
		case b.workspace.known(name) == 0:
			if after.isFile() && after != b.byproducts[name] {
				added = append(added, name)
			}
		case before.mode() != after.mode() || before.size != after.size:
			changed = append(changed, name)
		default:
			same, err := b.hasSameBytes(name, after)
			if err != nil {
				return nil, nil, err
			}
			if !same {
				changed = append(changed, name)
			}
		}
	}
	return changed, added, nil
}

func (b *Baseline) hasSameBytes(name string, now stamp) (bool, error) {
	w := b.workspace
	if before, summed := b.sums[name]; summed {
		sum, err := w.sum(name, now)
		return sum == before, err
	}
	content, err := w.read(name, now.mode())
	return blobID(content) == w.blobs[name].id, err
}

// Changes returns what was written and deleted since the baseline, sorted by
// path, less the new files that git ignores.
//
// A new file for which isByproduct is true is left out too, now and later, unless
// it is written again. isByproduct may be nil.
func (b *Baseline) Changes(ctx context.Context, isByproduct func(path string) bool) ([]ledger.Change, error) {
	now, err := b.workspace.rescan()
	if err != nil {
		return nil, err
	}
	names, added, err := b.differing(now)
	if err != nil {
		return nil, err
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
			b.byproducts[name] = now.stamp(name)
		default:
			names = append(names, name)
		}
	}
	return b.workspace.load(names, now)
}

func (w *Workspace) load(names []string, stamps listing) ([]ledger.Change, error) {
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
		s := stamps.stamp(name)
		if s.size > MaxContentBytes-total {
			return nil, fmt.Errorf("%q takes the changed files past the limit of %d MiB; %s", name, MaxContentBytes>>20, next)
		}
		total += s.size
		changes[i] = ledger.Change{Path: name, Deleted: !s.isFile(), Mode: s.mode()}
		if s.isFile() {
			var err error
			if changes[i].Content, err = w.read(name, s.mode()); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}
