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

// ChangeSet collects the changes of an order's jobs. It refuses those outside their
// lanes' scope, and those that git would apply by touching a path they do not name.
type ChangeSet struct {
	report *plan.Report
	tree   *plan.Tree
	// written maps each changed path to whether it still exists afterwards.
	written map[string]bool
	// below counts the files under each directory.
	below map[string]int
}

// NewChangeSet starts an empty set on top of the tree.
func NewChangeSet(report *plan.Report, tree *plan.Tree) *ChangeSet {
	c := &ChangeSet{report: report, tree: tree, written: map[string]bool{}, below: map[string]int{}}
	for name := range tree.Kinds {
		c.count(name, 1)
	}
	return c
}

func (c *ChangeSet) count(name string, files int) {
	for i := range len(name) {
		if name[i] == '/' {
			c.below[name[:i]] += files
		}
	}
}

// Collision is a path that two jobs changed.
type Collision struct{ Path string }

func (e *Collision) Error() string { return e.Path + " was changed twice in this wave" }

// Add takes in one job's changes, or says why they may not land. After a *Collision the set is as it was.
func (c *ChangeSet) Add(lanes []string, changes []ledger.Change) error {
	if len(changes) > ledger.MaxChanges {
		return fmt.Errorf("it changed more than %d files", ledger.MaxChanges)
	}
	unlisted, err := Unlisted(c.report, lanes, changes)
	if err != nil {
		return err
	}
	if held := NeedAllowing(c.report, lanes, unlisted, len(lanes)*ledger.MaxUnlisted); len(held) > 0 {
		return rules.MayWrite(c.report, lanes, held[0])
	}
	for _, change := range changes {
		if _, twice := c.written[change.Path]; twice {
			return &Collision{change.Path}
		}
	}
	for _, change := range changes {
		if err := c.apply(change); err != nil {
			return err
		}
	}
	for _, change := range changes {
		if change.Deleted {
			continue
		}
		if c.below[change.Path] > 0 {
			return fmt.Errorf("%s would replace a directory", change.Path)
		}
		for dir := path.Dir(change.Path); dir != "."; dir = path.Dir(dir) {
			if c.exists(dir) {
				return fmt.Errorf("%s lies below %s, which is not a directory", change.Path, dir)
			}
		}
	}
	return nil
}

func (c *ChangeSet) apply(change ledger.Change) error {
	_, twice := c.written[change.Path]
	kind, existed := c.tree.Kinds[change.Path]
	switch {
	case twice:
		return fmt.Errorf("%s was changed twice in this wave", change.Path)
	case kind == plan.Submodule:
		return fmt.Errorf("%s is a submodule", change.Path)
	case change.Deleted && !existed:
		return fmt.Errorf("it deleted %s, which is not a file in the repository", change.Path)
	case change.Deleted:
		c.count(change.Path, -1)
	case !slices.Contains([]string{ledger.ModeFile, ledger.ModeExecutable, ledger.ModeSymlink}, change.Mode):
		return fmt.Errorf("%s is neither a file nor a symlink", change.Path)
	case change.Mode == ledger.ModeSymlink && !contained(change.Path, string(change.Content)):
		return fmt.Errorf("the symlink %s points outside the repository's files", change.Path)
	case !existed:
		c.count(change.Path, 1)
	}
	c.written[change.Path] = !change.Deleted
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

func (c *ChangeSet) exists(name string) bool {
	if exists, changed := c.written[name]; changed {
		return exists
	}
	_, exists := c.tree.Kinds[name]
	return exists
}
