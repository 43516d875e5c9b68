package run

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// Wave collects the changes of an order's jobs. It refuses those outside their
// lanes' scope, and those that git would apply by touching a path they do not name.
type Wave struct {
	report *plan.Report
	tree   *plan.Tree
	// written maps each changed path to whether it still exists afterwards.
	written map[string]bool
	// below counts the files under each directory.
	below map[string]int
}

// NewWave starts a wave of the plan on top of the tree.
func NewWave(report *plan.Report, tree *plan.Tree) *Wave {
	w := &Wave{report: report, tree: tree, written: map[string]bool{}, below: map[string]int{}}
	for name := range tree.Kinds {
		w.count(name, 1)
	}
	return w
}

func (w *Wave) count(name string, files int) {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		w.below[dir] += files
	}
}

// Collision is a path that two jobs changed.
type Collision struct{ Path string }

func (c *Collision) Error() string { return c.Path + " was changed twice in this wave" }

// Add takes in one job's changes, or says why they may not land. After a *Collision the wave is as it was.
func (w *Wave) Add(lanes []string, changes []ledger.Change) error {
	if len(changes) > ledger.MaxChanges {
		return fmt.Errorf("it changed more than %d files", ledger.MaxChanges)
	}
	unlisted, err := Unlisted(w.report, lanes, changes)
	if err != nil {
		return err
	}
	if held := NeedLeave(w.report, lanes, unlisted, len(lanes)*MaxUnlisted); len(held) > 0 {
		return rules.MayWrite(w.report, lanes, held[0])
	}
	for _, change := range changes {
		if _, twice := w.written[change.Path]; twice {
			return &Collision{change.Path}
		}
	}
	for _, change := range changes {
		if err := w.apply(change); err != nil {
			return err
		}
	}
	for _, change := range changes {
		if change.Deleted {
			continue
		}
		if w.below[change.Path] > 0 {
			return fmt.Errorf("%s would replace a directory", change.Path)
		}
		for dir := path.Dir(change.Path); dir != "."; dir = path.Dir(dir) {
			if w.exists(dir) {
				return fmt.Errorf("%s lies below %s, which is not a directory", change.Path, dir)
			}
		}
	}
	return nil
}

func (w *Wave) apply(change ledger.Change) error {
	_, twice := w.written[change.Path]
	kind, existed := w.tree.Kinds[change.Path]
	switch {
	case twice:
		return fmt.Errorf("%s was changed twice in this wave", change.Path)
	case kind == plan.Submodule:
		return fmt.Errorf("%s is a submodule", change.Path)
	case change.Deleted && !existed:
		return fmt.Errorf("it deleted %s, which is not a file in the repository", change.Path)
	case change.Deleted:
		w.count(change.Path, -1)
	case !slices.Contains([]string{ledger.ModeFile, ledger.ModeExecutable, ledger.ModeSymlink}, change.Mode):
		return fmt.Errorf("%s is neither a file nor a symlink", change.Path)
	case change.Mode == ledger.ModeSymlink && !contained(change.Path, string(change.Content)):
		return fmt.Errorf("the symlink %s points outside the repository's files", change.Path)
	case !existed:
		w.count(change.Path, 1)
	}
	w.written[change.Path] = !change.Deleted
	return nil
}

// contained reports whether a link stays among the repository's files. The
// target must be clean: a ".." after a name could climb out through another link.
func contained(link, target string) bool {
	target = strings.TrimSuffix(strings.TrimPrefix(target, "./"), "/")
	resolved := path.Join(path.Dir(link), target)
	return target == path.Clean(target) && !path.IsAbs(target) && fs.ValidPath(resolved) && resolved != "." &&
		!slices.Contains(strings.Split(strings.ToLower(resolved), "/"), ".git")
}

func (w *Wave) exists(name string) bool {
	if exists, changed := w.written[name]; changed {
		return exists
	}
	_, exists := w.tree.Kinds[name]
	return exists
}
