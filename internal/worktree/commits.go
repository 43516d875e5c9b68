package worktree

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// IsAt reports whether dir is in a work tree that has this commit checked out.
func IsAt(dir, commit string) bool { return commit != "" && head(dir) == commit }

// Head returns the commit that is checked out, or "" if there is none.
func (w *Worktree) Head() string { return head(w.Root) }

func head(dir string) string {
	commit, err := git(dir, nil, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(commit)
}

// ChangedSince lists the tracked files that differ from a commit. It is false if git does not have that commit.
func (w *Worktree) ChangedSince(commit string) ([]string, bool) {
	listing, err := git(w.Root, nil, "diff", "--name-only", "-z", "--no-ext-diff", "--no-renames", "--end-of-options", commit+"^{commit}", "--")
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 }), err == nil
}

// Diff returns the changes since the work tree left a branch or commit, with the new files that git does not ignore.
func (w *Worktree) Diff(since string) (string, error) {
	scratch, err := os.MkdirTemp("", "planlane-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	// Git compares only what an index lists, so new files are added to a copy of the user's.
	index := filepath.Join(scratch, "index")
	environment := []string{"GIT_INDEX_FILE=" + index}
	if err := w.copyIndex(index); err != nil {
		return "", fmt.Errorf("cannot diff against %q: %w\n  run this in a git repository that has a commit", since, err)
	}
	if _, err := git(w.Root, environment, "add", "--intent-to-add", "--all"); err != nil {
		return "", err
	}
	diff, err := git(w.Root, environment, "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--merge-base", "--end-of-options", since, "--")
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return "", fmt.Errorf("cannot diff against %q: %s\n  give a branch or commit of this git repository", since, reason)
	}
	return diff, nil
}

// copyIndex keeps the index's time, by which git tells whether to trust the times of files.
func (w *Worktree) copyIndex(to string) error {
	from, err := git(w.Root, nil, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return err
	}
	from = strings.TrimSuffix(from, "\n")
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, content, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// Fetch makes the empty folder dir a work tree of one commit of the repository
// at url. The token is sent to that URL alone, and is not written to disk.
func Fetch(dir, url, commit, token string) error {
	credentials := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	environment := []string{
		"GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=http." + url + ".extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic " + credentials,
		// A plan's digest is over the committed bytes.
		"GIT_CONFIG_KEY_1=core.autocrlf", "GIT_CONFIG_VALUE_1=false",
	}
	for _, args := range [][]string{
		{"init", "--quiet"},
		{"fetch", "--quiet", "--depth=1", "--no-tags", "--end-of-options", url, commit},
		{"checkout", "--quiet", "--detach", "FETCH_HEAD"},
	} {
		if _, err := git(dir, environment, args...); err != nil {
			return fmt.Errorf("fetching %s: %w", url, err)
		}
	}
	return nil
}
