package workspace

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Origin is the repository that a checkout came from.
type Origin struct {
	URL string
	// Token may read it.
	Token string
}

// History reads commits that a shallow checkout lacks. It is a repository of its
// own, with no files, so the checkout stays as it is and its attributes hide
// nothing. It holds the token: close it before untrusted code runs.
type History struct {
	workspace *Workspace
	dir       string
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// History fetches the commits, without their ancestors.
func (w *Workspace) History(ctx context.Context, origin Origin, commits ...string) (*History, error) {
	if i := slices.IndexFunc(commits, func(id string) bool { return !commitID.MatchString(id) }); i >= 0 {
		return nil, fmt.Errorf("%q is not a commit's id", commits[i])
	}
	dir, err := os.MkdirTemp("", "planlane-history-")
	if err != nil {
		return nil, err
	}
	h := &History{w, dir}
	if err := h.fetch(ctx, origin, commits); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *History) fetch(ctx context.Context, origin Origin, commits []string) error {
	w, git := h.workspace, filepath.Join(h.dir, ".git")
	credentials := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + origin.Token))
	err := errors.Join(w.borrow(git, w.path(".git/objects"), "shallow"), writeFiles(git, map[string][]byte{
		// With this ref, the server sends only what differs from the checkout.
		"refs/heads/checkout": []byte(w.Commit + "\n"),
		// A file, because any user of the machine can read a command line.
		"config": fmt.Appendf(nil, "[core]\nquotePath = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[http %q]\nextraHeader =\nextraHeader = Authorization: Basic %s\n", origin.URL, credentials),
	}))
	wanted := slices.DeleteFunc(slices.Clone(commits), func(id string) bool { return id == w.Commit })
	if err != nil || len(wanted) == 0 {
		return err
	}
	cmd := exec.CommandContext(ctx, w.git, append([]string{"fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", origin.URL}, wanted...)...)
	// The runner's own settings say which proxy and certificates lead to GitHub.
	cmd.Dir, cmd.Env = h.dir, append(os.Environ(), "GIT_DIR=.git", "GIT_TERMINAL_PROMPT=0")
	_, err = output(cmd)
	return err
}

// Close removes the repository.
func (h *History) Close() { _ = os.RemoveAll(h.dir) }

// Diff returns the patch from one commit to another, less the files to omit.
func (h *History) Diff(ctx context.Context, from, to string, omit []string) (string, error) {
	args := []string{"diff-tree", "-r", "--patch", "--find-renames", from, to, "--", "."}
	for _, name := range omit {
		args = append(args, ":(exclude,literal)"+name)
	}
	return h.workspace.runGit(ctx, h.dir, "", args...)
}

// File returns the text at a path of the commit, following symlinks within the
// repository. It is empty if there is no such file.
func (h *History) File(ctx context.Context, commit, name string) (string, error) {
	reply, err := h.workspace.runGit(ctx, h.dir, commit+":"+name+"\n", "cat-file", "--follow-symlinks", "--batch=%(objecttype) %(objectsize)")
	header, body, _ := strings.Cut(reply, "\n")
	length, isFile := strings.CutPrefix(header, "blob ")
	if err != nil || !isFile {
		return "", err
	}
	size, err := strconv.Atoi(length)
	return body[:size], err
}

// Changed lists the paths that differ between two commits.
func (h *History) Changed(ctx context.Context, from, to string) ([]string, error) {
	listing, err := h.workspace.runGit(ctx, h.dir, "", "diff-tree", "-r", "-z", "--name-only", from, to)
	return strings.FieldsFunc(listing, isNUL), err
}
