package worktree

import (
	"path/filepath"
	"strings"
)

// Branch is a branch of the repository.
type Branch struct {
	// Tip is "" if there is no such branch.
	Tip string
	// CheckedOutIn is the work tree that has it checked out, or "".
	CheckedOutIn string
}

// Branch reads the branch of this name.
func (w *Worktree) Branch(name string) (Branch, error) {
	ref := "refs/heads/" + name
	listing, err := git(w.Root, nil, "for-each-ref", "--count=1", "--format=%(refname) %(objectname) %(worktreepath)", ref)
	rest, found := strings.CutPrefix(listing, ref+" ")
	if !found {
		return Branch{}, err
	}
	tip, folder, _ := strings.Cut(strings.TrimSuffix(rest, "\n"), " ")
	return Branch{Tip: tip, CheckedOutIn: folder}, nil
}

// MoveBranch moves a branch if it is still at from, or with an empty from makes it. It runs no hook.
func (w *Worktree) MoveBranch(name, from, to string) error {
	settings := []string{
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=core.hooksPath", "GIT_CONFIG_VALUE_0=/dev/null",
		"GIT_CONFIG_KEY_1=core.fsync", "GIT_CONFIG_VALUE_1=reference",
	}
	_, err := git(w.Root, settings, "update-ref", "--no-deref", "-m", "planlane run", "refs/heads/"+name, to, from)
	return err
}

// GitFolders returns the git folder that all of the repository's work trees share, and its folder of objects.
func (w *Worktree) GitFolders() (shared, objects string, err error) {
	listing, err := git(w.Root, nil, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-path", "objects")
	shared, objects, _ = strings.Cut(strings.TrimSuffix(listing, "\n"), "\n")
	return filepath.FromSlash(shared), filepath.FromSlash(objects), err
}

// MergeBase returns the latest commit that the first shares with any of the others, or "".
func (w *Worktree) MergeBase(commits ...string) string {
	base, _ := git(w.Root, nil, append([]string{"merge-base"}, commits...)...)
	return strings.TrimSpace(base)
}

// Contains reports whether the earlier commit is in the history of the later, or is the same.
func (w *Worktree) Contains(later, earlier string) bool {
	return w.MergeBase(later, earlier) == earlier
}

// Committer returns the user as "NAME <EMAIL>", or "" if git does not know them.
func (w *Worktree) Committer() string {
	identity, _ := git(w.Root, nil, "var", "GIT_COMMITTER_IDENT")
	return identity[:strings.LastIndexByte(identity, '>')+1]
}

// Uncommitted lists the files that are not as HEAD has them, new ones included. It leaves the index as it is.
func (w *Worktree) Uncommitted() ([]string, error) {
	listing, err := git(w.Root, []string{"GIT_OPTIONAL_LOCKS=0"}, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	var paths []string
	for entry := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		paths = append(paths, entry[len("XY "):])
	}
	return paths, err
}
