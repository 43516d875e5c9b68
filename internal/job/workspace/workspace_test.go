//go:build linux

package workspace_test

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/engine/ledger"
	"planlane/internal/job/workspace"
)

func shell(t require.TestingT, dir, script string) string {
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// checkout commits what a script writes.
func checkout(t *testing.T, script string) (*workspace.Workspace, *workspace.Baseline) {
	dir := t.TempDir()
	shell(t, dir, "git init -q\n"+script+"\ngit add -Af; git -c user.name=writer -c user.email=writer@example.com commit -qm start")
	return open(t, dir)
}

func open(t *testing.T, dir string) (*workspace.Workspace, *workspace.Baseline) {
	w, err := workspace.Open(t.Context(), dir)
	require.NoError(t, err)
	baseline, err := w.Baseline(func(path string) bool { return strings.HasSuffix(path, ".tmp") })
	require.NoError(t, err)
	return w, baseline
}

func changed(t *testing.T, baseline *workspace.Baseline, litter func(string) bool) (paths []string) {
	changes, err := baseline.Changes(t.Context(), litter)
	require.NoError(t, err)
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

func TestOnlyDifferentBytesOrModesCount(t *testing.T) {
	w, baseline := checkout(t, "for f in touched same backdated mode swapped other; do echo ${f:0:2} > $f; done; mkdir a b; echo a > a/f; echo b > b/f")

	shell(t, w.Dir, `touch touched; cp same copy; mv copy same; chmod g+w other; mkdir empty; mkfifo pipe
		cp -p backdated copy; echo xx > backdated; touch -r copy backdated; rm copy
		chmod +x mode; rm swapped; mkfifo swapped; mv a c; mv b a; mv c b`)

	assert.Equal(t, []string{"a/f", "b/f", "backdated", "mode", "swapped"}, changed(t, baseline, nil))
}

func TestOnlyTheCommitsIgnoreRulesApply(t *testing.T) {
	w, baseline := checkout(t, `printf '\xef\xbb\xbf*.log\r\n!keep.log\r\nbuild/\r\n' > .gitignore
		mkdir sub; echo /local > sub/.gitignore; echo old > tracked.log; echo old > tracked.tmp`)

	shell(t, w.Dir, `mkdir -p build/deep sub/build new; git init -q build/clone
		touch a.log keep.log build/deep/x sub/build/x sub/local local ':(top)odd' ':odd.log' x.tmp hidden excluded new/inner
		echo new > tracked.log; echo new > tracked.tmp
		echo hidden > .gitignore; echo '*' > new/.gitignore; echo excluded > .git/info/exclude`)

	assert.Equal(t, []string{".gitignore", ":(top)odd", "excluded", "hidden", "keep.log", "local", "new/.gitignore", "new/inner", "tracked.log"},
		changed(t, baseline, nil))
}

func TestLitterStaysOutUntilItIsWrittenAgain(t *testing.T) {
	w, baseline := checkout(t, "touch file")
	shell(t, w.Dir, "touch coverage kept")

	assert.Equal(t, []string{"kept"}, changed(t, baseline, func(path string) bool { return path != "kept" }))
	assert.Equal(t, []string{"kept"}, changed(t, baseline, nil))
	shell(t, w.Dir, "echo again > coverage")
	assert.Equal(t, []string{"coverage", "kept"}, changed(t, baseline, nil))
}

func TestChangesPastALimitAreRefused(t *testing.T) {
	for want, script := range map[string]string{
		"2001 files changed":       "seq 2001 | xargs touch",
		"past the limit of 40 MiB": "dd if=/dev/null of=file bs=1 seek=1099511627776",
		"is not UTF-8":             `touch $'caf\xe9'`,
	} {
		w, baseline := checkout(t, "touch file")
		shell(t, w.Dir, script)
		_, err := baseline.Changes(t.Context(), nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestApplyNeverWritesThroughASymlinkOrOutside(t *testing.T) {
	outside := t.TempDir()
	w, _ := checkout(t, "mkdir real; echo old > real/file; ln -s real inside; ln -s real/file link; ln -s "+outside+" outside")
	file := func(path string) ledger.Change {
		return ledger.Change{Path: path, Mode: ledger.ModeFile, Content: []byte("new")}
	}

	for _, changes := range [][]ledger.Change{
		{file("inside/file")}, {file("outside/file")}, {file("../file")}, {file(outside + "/file")}, {file("real")},
		{{Path: "inside/file", Deleted: true}},
		{{Path: "fresh", Mode: ledger.ModeSymlink, Content: []byte("real")}, file("fresh/file")},
	} {
		assert.ErrorContains(t, w.Apply(changes), "cannot apply", changes)
	}
	require.NoError(t, w.Apply([]ledger.Change{file("link")}))

	assert.Equal(t, "old\nnew", shell(t, w.Dir, "cat real/file link; ls "+outside))
}

func describe(t require.TestingT, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			if entry.Name() == ".git" {
				return fs.SkipDir
			}
			return err
		}
		info, _ := entry.Info()
		content, _ := os.ReadFile(name)
		if target, err := os.Readlink(name); err == nil {
			content = []byte(target)
		}
		files[name[len(dir):]] = (info.Mode() & (fs.ModeSymlink | 0o100)).String() + string(content)
		return nil
	}))
	return files
}

func TestAppliedChangesReproduceAnyEdits(t *testing.T) {
	if testing.Short() {
		t.Skip("this test starts hundreds of processes")
	}
	origin, _ := checkout(t, "mkdir -p a/b; echo 1 > a/a; echo 2 > a/b/c; echo 3 > b; ln -s b c")
	path := rapid.SampledFrom([]string{"a", "b", "c", "a/a", "a/b", "a/b/c", "b/a", "d/d/d"})
	verb := rapid.SampledFrom([]string{"echo x >>", "echo 3 >", "rm -rf", "mkdir -p", "chmod u+x", "ln -s b", "mv b", "mv a"})
	require.NoError(t, errors.Join(flag.Set("rapid.checks", "30"), flag.Set("rapid.seed", "1")))

	rapid.Check(t, func(r *rapid.T) {
		dir := t.TempDir()
		script := "cp -RP " + origin.Dir + " edited; cp -RP " + origin.Dir + " clean"
		shell(r, dir, script)
		edited, baseline := open(t, dir+"/edited")
		script = "set +e\n"
		for range rapid.IntRange(1, 8).Draw(r, "edits") {
			script += verb.Draw(r, "verb") + " " + path.Draw(r, "path") + "\n"
		}
		shell(r, edited.Dir, script+"true")

		changes, err := baseline.Changes(t.Context(), nil)
		require.NoError(r, err)
		clean, before := open(t, dir+"/clean")
		require.Equal(r, len(changes) == 0, before.FirstMissing(changes) == "")
		require.NoError(r, clean.Apply(changes))

		require.Equal(r, describe(r, edited.Dir), describe(r, clean.Dir))
		after, err := clean.Baseline(nil)
		require.NoError(r, err)
		require.Empty(r, after.FirstMissing(changes))
	})
}
