package worktree

import "strings"

// Load puts the content of these listed paths in the tree.
func (w *Worktree) Load(names []string) error { return w.fetch(names) }

// Head returns the commit that is checked out, or "" if there is none.
func (w *Worktree) Head() string {
	head, err := git(w.Root, nil, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(head)
}

// ChangedSince lists the tracked files that differ from a commit. It is false if git does not have that commit.
func (w *Worktree) ChangedSince(commit string) ([]string, bool) {
	listing, err := git(w.Root, nil, "diff", "--name-only", "-z", "--no-ext-diff", "--no-renames", "--end-of-options", commit+"^{commit}", "--")
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 }), err == nil
}
