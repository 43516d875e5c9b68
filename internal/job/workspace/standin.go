package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// objectsPath is where a jailed program finds the checkout's git objects. A submodule's have a number after it.
const objectsPath = "/run/planlane/objects"

// recentCommits is as much history as a checkout of one commit is given.
const recentCommits = 50

// Deepen gives a checkout of one commit some history, the tags in that, and the default branch,
// for commands such as `git describe` and `git diff origin/main...`. Call it only before untrusted code has run.
func (w *Workspace) Deepen(ctx context.Context, origin Origin, defaultBranch, defaultHead string) error {
	if !bytes.Contains(w.shallow, []byte(w.Commit)) || !commitID.MatchString(defaultHead) {
		return nil
	}
	const variable = "PLANLANE_GIT_HEADER"
	header := "http." + origin.URL + ".extraHeader="
	_, err := repository(w.Dir).gitWithEnv(ctx, append(os.Environ(), "GIT_TERMINAL_PROMPT=0", variable+"="+origin.header()), "",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", header, "--config-env="+header+variable,
		"fetch", "--quiet", fmt.Sprint("--depth=", recentCommits), "--no-recurse-submodules",
		"--", origin.URL, w.Commit, "+"+defaultHead+":refs/remotes/origin/"+defaultBranch)
	// With the whole history there is no such file.
	w.shallow, _ = os.ReadFile(w.path(".git/shallow"))
	return err
}

// WriteGitStandIn makes a throwaway git folder, to show in place of the real one. It has the real one's refs and
// submodules, but none of its config or hooks. It returns the folders of objects that it borrows, by where it expects each.
func (w *Workspace) WriteGitStandIn(ctx context.Context, gitFolder, originURL string) (borrowed map[string]string, err error) {
	modules, err := w.submoduleGitFolders()
	if err != nil {
		return nil, err
	}
	borrowed = map[string]string{}
	for i, name := range append([]string{"."}, modules...) {
		objects := objectsPath
		if i > 0 {
			objects += fmt.Sprint("-", i)
		}
		from := filepath.Join(w.path(".git"), name)
		borrowed[objects] = filepath.Join(from, "objects")
		if err := copyGitFolder(ctx, from, filepath.Join(gitFolder, name), objects); err != nil {
			return nil, err
		}
	}
	if originURL != "" {
		// A submodule's URL may be relative to this one.
		config := fmt.Appendf(nil, "[remote \"origin\"]\nurl = %q\nfetch = +refs/heads/*:refs/remotes/origin/*\n", originURL)
		err = writeFiles(gitFolder, map[string][]byte{"config": config})
	}
	return borrowed, errors.Join(err, w.ShowUncommitted(gitFolder))
}

// submoduleGitFolders lists those of the submodules that are checked out, at any depth, from the checkout's own.
func (w *Workspace) submoduleGitFolders() (names []string, _ error) {
	gitFolder := os.DirFS(w.path(".git"))
	err := fs.WalkDir(gitFolder, "modules", func(name string, _ fs.DirEntry, err error) error {
		parent, isObjects := strings.CutSuffix(name, "/objects")
		if !isObjects {
			return err
		}
		if _, err := fs.Stat(gitFolder, parent+"/index"); err == nil {
			names = append(names, parent)
			return fs.SkipDir
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// copyGitFolder copies HEAD, the refs and the index. The copy borrows its objects from the folder objects.
func copyGitFolder(ctx context.Context, from, to, objects string) error {
	refs, err := repository(from).git(ctx, "", "--git-dir=.", "show-ref", "--head")
	if err != nil {
		return err
	}
	ids := map[string]string{}
	branches := map[string]string{}
	for line := range strings.Lines(refs) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		ids[name] = id
		// Commands say main as often as origin/main.
		if branch, isRemote := strings.CutPrefix(name, "refs/remotes/origin/"); isRemote && branch != "HEAD" {
			branches["refs/heads/"+branch] = id
		}
	}
	maps.Copy(ids, branches)
	files := map[string][]byte{"HEAD": []byte(ids["HEAD"] + "\n"), "objects/info/alternates": []byte(objects + "\n")}
	delete(ids, "HEAD")
	for name, id := range ids {
		files["packed-refs"] = fmt.Appendf(files["packed-refs"], "%s %s\n", id, name)
	}
	for _, name := range []string{"shallow", "index"} {
		if content, err := os.ReadFile(filepath.Join(from, name)); err == nil {
			files[name] = content
		}
	}
	return errors.Join(os.MkdirAll(filepath.Join(to, "refs"), 0o755), writeFiles(to, files))
}
