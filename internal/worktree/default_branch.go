package worktree

import "strings"

// defaultBranchRefs are where a clone keeps the default branch, the surest first.
var defaultBranchRefs = []string{
	"refs/remotes/origin/HEAD",
	"refs/remotes/origin/main",
	"refs/remotes/origin/master",
	"refs/heads/main",
	"refs/heads/master",
}

// DefaultBranch returns the commit at the tip of the default branch, or "" if git knows of none.
func (w *Worktree) DefaultBranch() string {
	for _, ref := range defaultBranchRefs {
		commit, err := git(w.Root, nil, "rev-parse", "--verify", "--quiet", ref)
		if err == nil {
			return strings.TrimSpace(commit)
		}
	}
	return ""
}

// FileAt returns a file's content in a commit, or "" if the commit has no such file.
func (w *Worktree) FileAt(commit, name string) (string, error) {
	blob, err := git(w.Root, nil, "ls-tree", "--object-only", "--end-of-options", commit, name)
	if err != nil || blob == "" {
		return "", err
	}
	return git(w.Root, nil, "cat-file", "blob", strings.TrimSpace(blob))
}
