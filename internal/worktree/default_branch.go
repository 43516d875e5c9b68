package worktree

import (
	"fmt"
	"os/exec"
	"strings"
)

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
	// In a repository of one branch and no remote, that branch is the default whatever its name.
	tips, _ := git(w.Root, nil, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes")
	commit, name, _ := strings.Cut(strings.TrimSpace(tips), " ")
	if strings.HasPrefix(name, "refs/heads/") && !strings.Contains(name, "\n") {
		return commit
	}
	return ""
}

// FileAt returns a file's content in a commit, or "" if the commit has no such file. It follows symlinks within the commit.
func (w *Worktree) FileAt(commit, name string) (string, error) {
	command := exec.Command("git", "cat-file", "--follow-symlinks", "--batch=%(objecttype)")
	command.Dir = w.Root
	command.Stdin = strings.NewReader(commit + ":" + name + "\n")
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git cat-file: %w", err)
	}
	content, isFile := strings.CutPrefix(string(output), "blob\n")
	if !isFile {
		return "", nil
	}
	return strings.TrimSuffix(content, "\n"), nil
}
