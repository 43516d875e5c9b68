package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"planlane/engine/ledger"
)

const pipeGrace = 10 * time.Second

// findGit looks once, before untrusted code could put a git of its own in a folder on PATH.
var findGit = sync.OnceValues(func() (string, error) { return exec.LookPath("git") })

var subcommand = regexp.MustCompile(`^\w[\w-]*$`)

// repository is a folder that has a .git folder.
type repository string

// scratch returns a new repository, for the caller to remove. It is at the commit and borrows the checkout's objects,
// but has none of its config, hooks or index, and no files but these.
func (w *Workspace) scratch(files map[string][]byte) (repository, error) {
	dir, err := os.MkdirTemp("", "planlane-git-")
	if err != nil {
		return "", err
	}
	r := repository(dir)
	if err := errors.Join(w.writeGitFolder(r.path(".git"), w.path(".git/objects")), writeFiles(dir, files)); err != nil {
		r.remove()
		return "", err
	}
	return r, nil
}

// writeGitFolder writes the least that git accepts as one. It borrows its objects from the folder objects.
func (w *Workspace) writeGitFolder(dir, objects string) error {
	files := map[string][]byte{"HEAD": []byte(w.Commit + "\n"), "objects/info/alternates": []byte(objects + "\n")}
	if w.shallow != nil {
		files["shallow"] = w.shallow
	}
	return errors.Join(os.MkdirAll(filepath.Join(dir, "refs"), 0o755), writeFiles(dir, files))
}

func (r repository) remove() { _ = os.RemoveAll(string(r)) }

func (r repository) path(name string) string { return filepath.Join(string(r), name) }

// git runs git without the job's environment or the machine's config.
func (r repository) git(ctx context.Context, input string, args ...string) (string, error) {
	return r.gitWithEnv(ctx, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_FLUSH=0"}, input, args...)
}

func (r repository) gitWithEnv(ctx context.Context, env []string, input string, args ...string) (string, error) {
	git, err := findGit()
	if err != nil {
		return "", fmt.Errorf("%w; install git on the runner", err)
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, git, args...)
	cmd.Dir = string(r)
	cmd.Env = slices.Concat(env, []string{"GIT_DIR=.git"})
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	// Git's transport is a child, which may hold the pipes open after git is killed.
	cmd.WaitDelay = pipeGrace
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("git %s: %s: %w", args[slices.IndexFunc(args, subcommand.MatchString)], strings.TrimSpace(stderr.String()), err)
	}
	return stdout.String(), nil
}

// catFiles returns the content of each object.
func (r repository) catFiles(ctx context.Context, objects []string) ([][]byte, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	rest, err := r.git(ctx, strings.Join(objects, "\n")+"\n", "cat-file", "--batch=%(objectsize)")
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

var quotePath = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// anonymous is the committer where no person is known.
const anonymous = "Planlane <planlane@localhost>"

// commit moves HEAD to a new commit of the changes, byte for byte. Its objects are in one pack.
func (r repository) commit(ctx context.Context, parent string, changes []ledger.Change) error {
	input := importStream(parent, anonymous, "The work under test\n", changes)
	// A scratch repository need not outlast a crash, so it does not wait for the disk.
	_, err := r.git(ctx, input, "-c", "fastimport.unpackLimit=0", "-c", "core.fsync=none", "fast-import", "--quiet", "--date-format=now")
	return err
}

// importStream is the input with which git fast-import makes one commit, as HEAD and as mark 1.
func importStream(parent, committer, message string, changes []ledger.Change) string {
	// Deletions go first, because a file may take the place of a folder, or a folder that of a file.
	var deletions, writes strings.Builder
	for _, change := range changes {
		if change.Deleted {
			fmt.Fprintf(&deletions, "D \"%s\"\n", quotePath.Replace(change.Path))
		} else {
			fmt.Fprintf(&writes, "M %s inline \"%s\"\ndata %d\n%s\n", change.Mode, quotePath.Replace(change.Path), len(change.Content), change.Content)
		}
	}
	header := fmt.Sprintf("commit HEAD\nmark :1\ncommitter %s now\ndata %d\n%s\nfrom %s\n", committer, len(message), message, parent)
	return header + deletions.String() + writes.String()
}

func isNUL(r rune) bool { return r == 0 }

func joinNUL(names []string) string { return strings.Join(names, "\x00") + "\x00" }

// writeFiles replaces whatever has a file's name, which untrusted code may have made a pipe or a link.
func writeFiles(dir string, files map[string][]byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.RemoveAll(name), root.WriteFile(name, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
