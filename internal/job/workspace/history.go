package workspace

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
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
	// Store is set if it is on this machine. Nothing is then fetched.
	Store *Store
}

// Open returns the checkout whose root is dir. One that the Store made need not be read again.
func (o Origin) Open(ctx context.Context, dir string) (*Workspace, error) {
	if o.Store != nil {
		return o.Store.pool.workspaceAt(dir)
	}
	return Open(ctx, dir)
}

func (o Origin) header() string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+o.Token))
}

// History reads commits that a shallow checkout lacks. It is a repository of its
// own, with no files, so the checkout stays as it is and its attributes hide
// nothing. It holds the token: close it before untrusted code runs.
type History struct{ repository }

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// History fetches the commits, without their ancestors.
func (w *Workspace) History(ctx context.Context, origin Origin, commits ...string) (*History, error) {
	if i := slices.IndexFunc(commits, func(id string) bool { return !commitID.MatchString(id) }); i >= 0 {
		return nil, fmt.Errorf("%q is not a commit's id", commits[i])
	}
	if origin.Store != nil {
		r, err := w.scratch(map[string][]byte{
			".git/objects/info/alternates": []byte(origin.Store.objects + "\n"),
			".git/config":                  []byte("[core]\nquotePath = false\n"),
		})
		return &History{r}, err
	}
	r, err := w.scratch(map[string][]byte{
		// With this ref, the server sends only what differs from the checkout.
		".git/refs/heads/checkout": []byte(w.Commit + "\n"),
		// A file, because any user of the machine can read a command line.
		".git/config": fmt.Appendf(nil, "[core]\nquotePath = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[http %q]\nextraHeader =\nextraHeader = %s\n", origin.URL, origin.header()),
	})
	if err != nil {
		return nil, err
	}
	if wanted := slices.DeleteFunc(slices.Clone(commits), func(id string) bool { return id == w.Commit }); len(wanted) > 0 {
		args := append([]string{"fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", origin.URL}, wanted...)
		// The runner's own settings say which proxy and certificates lead to GitHub.
		if _, err := r.gitWithEnv(ctx, append(os.Environ(), "GIT_TERMINAL_PROMPT=0"), "", args...); err != nil {
			r.remove()
			return nil, err
		}
	}
	return &History{r}, nil
}

// Close removes the repository.
func (h *History) Close() { h.remove() }

// Diff returns the patch from one commit to another, less the files to omit.
func (h *History) Diff(ctx context.Context, from, to string, omit []string) (string, error) {
	args := []string{"diff-tree", "-r", "--patch", "--find-renames", from, to, "--", "."}
	for _, name := range omit {
		args = append(args, ":(exclude,literal)"+name)
	}
	return h.git(ctx, "", args...)
}

// File returns the text at a path of the commit, following symlinks within the
// repository. It is empty if there is no such file.
func (h *History) File(ctx context.Context, commit, name string) (string, error) {
	reply, err := h.git(ctx, commit+":"+name+"\n", "cat-file", "--follow-symlinks", "--batch=%(objecttype) %(objectsize)")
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
	names, err := h.git(ctx, "", "diff-tree", "-r", "-z", "--name-only", from, to)
	return strings.FieldsFunc(names, isNUL), err
}
