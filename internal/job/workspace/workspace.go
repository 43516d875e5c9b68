// Package workspace finds out what changed in a checkout, and applies changes
// to one. It consults the checkout's git folder only at the start, before any
// untrusted code has run. After that it reads only the files themselves and the
// commit's objects, so no git config, hook or attribute that a lane writes has
// any effect.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

const pipeGrace = 10 * time.Second

// Workspace is a checkout of one commit.
type Workspace struct {
	// Dir is the real, absolute path of the checkout.
	Dir    string
	Commit string
	// Tree is the commit's.
	Tree *plan.Tree

	git string
	// blobs holds the mode and object id of each path of the commit.
	blobs map[string]blob
	// hasAttributes is set when the commit has a .gitattributes file.
	hasAttributes bool
	// ignoreFiles holds the commit's .gitignore files, by path.
	ignoreFiles map[string][]byte
	// known holds the paths of the commit, and those that Track added.
	known map[string]plan.Kind
}

type blob struct{ mode, id string }

// Open reads the checkout whose root is dir.
func Open(ctx context.Context, dir string) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{
		Tree:  &plan.Tree{Kinds: map[string]plan.Kind{}, Content: map[string][]byte{}},
		blobs: map[string]blob{}, ignoreFiles: map[string][]byte{},
	}
	if info, err := os.Lstat(filepath.Join(dir, ".git")); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s has no .git folder; check the order's commit out there with actions/checkout", dir)
	}
	if w.Dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	if w.git, err = exec.LookPath("git"); err != nil {
		return nil, fmt.Errorf("%w; install git on the runner", err)
	}
	head, err := w.runGit(ctx, w.Dir, "", "rev-parse", "--verify", "HEAD")
	if err != nil {
		return nil, err
	}
	w.Commit = strings.TrimSpace(head)
	return w, w.readTree(ctx)
}

func (w *Workspace) readTree(ctx context.Context) error {
	listing, err := w.runGit(ctx, w.Dir, "", "ls-tree", "-r", "-z", w.Commit)
	if err != nil {
		return err
	}
	var ignoreFiles []string
	for entry := range strings.FieldsFuncSeq(listing, isNUL) {
		details, name, _ := strings.Cut(entry, "\t")
		mode, _, _ := strings.Cut(details, " ")
		w.blobs[name] = blob{mode: mode, id: details[strings.LastIndexByte(details, ' ')+1:]}
		w.hasAttributes = w.hasAttributes || isAttributes(name)
		switch mode {
		case ledger.ModeSymlink:
			w.Tree.Kinds[name] = plan.Symlink
		case "160000":
			w.Tree.Kinds[name] = plan.Submodule
		default:
			w.Tree.Kinds[name] = plan.File
			if isIgnoreFile(name) {
				ignoreFiles = append(ignoreFiles, name)
			}
		}
	}
	w.known = maps.Clone(w.Tree.Kinds)
	return w.readBlobs(ctx, ignoreFiles, w.ignoreFiles)
}

// Fetch puts the commit's bytes for these paths in Tree.Content. They are what
// GitHub serves, whatever .gitattributes made of them on disk. Call it only
// before untrusted code has run.
func (w *Workspace) Fetch(ctx context.Context, paths []string) error {
	return w.readBlobs(ctx, paths, w.Tree.Content)
}

func (w *Workspace) readBlobs(ctx context.Context, paths []string, into map[string][]byte) error {
	ids := make([]string, len(paths))
	for i, name := range paths {
		ids[i] = w.blobs[name].id
	}
	contents, err := w.catFiles(ctx, w.Dir, ids)
	for i, content := range contents {
		into[paths[i]] = content[:min(len(content), plan.MaxFileBytes+1)]
	}
	return err
}

// catFiles returns the content of each object, from the repository at dir.
func (w *Workspace) catFiles(ctx context.Context, dir string, objects []string) ([][]byte, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	rest, err := w.runGit(ctx, dir, strings.Join(objects, "\n")+"\n", "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	contents := make([][]byte, len(objects))
	for i, object := range objects {
		header, body, _ := strings.Cut(rest, "\n")
		size, err := strconv.Atoi(header)
		if err != nil {
			return nil, fmt.Errorf("the checkout lacks the content of %q; check out the whole commit, with no filter", object)
		}
		contents[i] = []byte(body[:size])
		rest = body[size+1:]
	}
	return contents, nil
}

// WriteGitStandIn makes a throwaway git folder at dir, to show in place of the
// real one. It borrows its objects from the folder objects. With it `git diff`
// works, and so do build tools that ask git for a version.
func (w *Workspace) WriteGitStandIn(dir, objects string) error {
	return w.borrow(dir, objects, "index", "shallow")
}

// borrow makes a git folder that uses the objects in another, and has copies of these files of the real one.
func (w *Workspace) borrow(dir, objects string, copies ...string) error {
	files := map[string][]byte{"objects/info/alternates": []byte(objects + "\n")}
	for _, name := range copies {
		content, err := os.ReadFile(w.path(".git/" + name))
		if err == nil {
			files[name] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errors.Join(w.writeGitFolder(dir), writeFiles(dir, files))
}

// writeGitFolder writes the least that git accepts as one.
func (w *Workspace) writeGitFolder(dir string) error {
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "refs"), 0o755),
		os.MkdirAll(filepath.Join(dir, "objects"), 0o755),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte(w.Commit+"\n"), 0o644),
	)
}

// runGit runs git without the job's environment or the machine's config.
func (w *Workspace) runGit(ctx context.Context, dir, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, w.git, args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	cmd.Env = []string{"GIT_DIR=.git", "GIT_CONFIG_NOSYSTEM=1", "GIT_FLUSH=0"}
	return output(cmd)
}

func output(git *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	// Git's transport is a child, which may hold the pipes open after git is killed.
	git.Stdout, git.Stderr, git.WaitDelay = &stdout, &stderr, pipeGrace
	if err := git.Run(); err != nil {
		return "", fmt.Errorf("git %s: %s: %w", git.Args[1], strings.TrimSpace(stderr.String()), err)
	}
	return stdout.String(), nil
}

func (w *Workspace) path(name string) string { return filepath.Join(w.Dir, filepath.FromSlash(name)) }

func isNUL(r rune) bool { return r == 0 }

func writeFiles(dir string, files map[string][]byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
