//go:build linux

package workspace_test

import (
	"errors"
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/engine/ledger"
	"planlane/internal/job/workspace"
)

func TestACheckoutThatIsUsedAgainHoldsNothingOfItsLastJob(t *testing.T) {
	own, _ := checkout(t, "mkdir a b; echo one > a/f; echo two > b/f; echo run > run; chmod +x run; ln -s a link; echo '*.o' > .gitignore")
	stashed := strings.TrimSpace(shell(t, own.Dir, "echo private | git hash-object -w --stdin"))
	store, err := workspace.NewStore(filepath.Join(own.Dir, ".git/objects"), t.TempDir())
	require.NoError(t, err)
	const list = "find . -path ./.git -prune -o -printf '%p %y %m\\n' | sort; cat a/f b/f run; git status --short; git log --format='%s by %an'"

	first, release, err := store.CheckOut(t.Context(), own.Commit)
	require.NoError(t, err)
	clean := shell(t, first, list)
	shell(t, first, "! git cat-file -e "+stashed)
	shell(t, first, `cp -p a/f copy; echo ONE > a/f; touch -r copy a/f; rm -r b; ln -s a b; chmod -x run; touch x.o
		git init -q a; chmod 500 a; git update-index --skip-worktree a/f; git config core.trustctime false`)
	release()

	second, release, err := store.CheckOut(t.Context(), own.Commit)
	require.NoError(t, err)
	assert.Equal(t, first, second)
	assert.Equal(t, clean, shell(t, second, list))
	release()

	next, err := store.Commit(t.Context(), own.Commit, "Writer <writer@example.com>", "next\n", []ledger.Change{
		{Path: ".gitattributes", Mode: ledger.ModeFile, Content: []byte("a/f eol=crlf\n")},
		{Path: "link", Deleted: true},
	})
	require.NoError(t, err)
	third, _, err := store.CheckOut(t.Context(), next)
	require.NoError(t, err)
	assert.Equal(t, "one\r\nnext by Writer\n", shell(t, third, "! test -e link; cat a/f; git status --short; git log --format='%s by %an'"))
	assert.Equal(t, own.Commit+"\n", shell(t, own.Dir, "git fsck --no-dangling; git status --short; git rev-parse "+next+"^"))
}

func TestABaselineThatReadsNoUntouchedFileFindsTheSameChanges(t *testing.T) {
	own, _ := checkout(t, "for f in touched backdated crlf prepared last; do echo ${f:0:2} > $f; done; echo 'crlf eol=crlf' > .gitattributes")
	store, err := workspace.NewStore(filepath.Join(own.Dir, ".git/objects"), t.TempDir())
	require.NoError(t, err)
	dir, _, err := store.CheckOut(t.Context(), own.Commit)
	require.NoError(t, err)
	// So small a checkout is written within one tick of the clock, and a large one is not.
	shell(t, dir, "sleep 0.02; touch .git/index")
	w, err := workspace.Open(t.Context(), dir)
	require.NoError(t, err)
	require.NoError(t, w.AssumeUntouched(t.Context()))
	shell(t, dir, "echo PR > prepared")
	baseline, err := w.Baseline(func(string) bool { return false })
	require.NoError(t, err)

	shell(t, dir, "touch touched crlf prepared; cp -p backdated .git/copy; echo xx > backdated; touch -r .git/copy backdated")

	assert.Equal(t, []string{"backdated"}, changed(t, baseline, nil))
}

// A checkout that is used again, and one that a snapshot has reset, must be as a new one would be.
func TestAnyEditsArePutBack(t *testing.T) {
	if testing.Short() {
		t.Skip("this test starts hundreds of processes")
	}
	own, _ := checkout(t, `mkdir -p a/b; echo 1 > a/a; echo 2 > a/b/c; echo 3 > b; ln -s b c; git init -q module
		git -C module -c user.name=writer -c user.email=writer@example.com commit -qm start --allow-empty`)
	newStore := func(t require.TestingT, dir string) *workspace.Store {
		store, err := workspace.NewStore(filepath.Join(own.Dir, ".git/objects"), dir)
		require.NoError(t, err)
		return store
	}
	const list = "find . -path ./.git -prune -o -printf '%p %y %m %l\\n' | sort; grep -r --exclude-dir=.git . | sort"
	const listWithGit = list + "; git diff-index HEAD; git ls-files --stage; git rev-parse HEAD"
	// In the next commit, a file and a folder have changed places.
	next, err := newStore(t, t.TempDir()).Commit(t.Context(), own.Commit, "", "next\n", []ledger.Change{
		{Path: "a/b/c", Deleted: true}, {Path: "a/b", Mode: ledger.ModeExecutable}, {Path: "b", Deleted: true}, {Path: "b/a", Mode: ledger.ModeFile},
	})
	require.NoError(t, err)
	fresh := map[string]string{}
	for _, commit := range []string{own.Commit, next} {
		fresh[commit], _, err = newStore(t, t.TempDir()).CheckOut(t.Context(), commit)
		require.NoError(t, err)
	}
	path := rapid.SampledFrom([]string{"a", "b", "c", "a/a", "a/b", "a/b/c", "b/a", "d/d/d", "module", "module/a"})
	verb := rapid.SampledFrom([]string{"echo 9 | dd conv=notrunc oflag=nonblock of=", "rm -rf ", "mkdir -p ", "chmod g+w ", "ln -sT a ", "mkfifo ", "mv b ", "mv a "})
	edit := func(r *rapid.T, dir string) {
		script := "set +e\n"
		for range rapid.IntRange(1, 6).Draw(r, "edits") {
			script += verb.Draw(r, "verb") + path.Draw(r, "path") + "\n"
		}
		shell(r, dir, script+"true")
	}
	require.NoError(t, errors.Join(flag.Set("rapid.checks", "10"), flag.Set("rapid.seed", "1")))

	rapid.Check(t, func(r *rapid.T) {
		store := newStore(r, t.TempDir())
		for range 3 {
			commit := rapid.SampledFrom([]string{own.Commit, next}).Draw(r, "commit")
			dir, release, err := store.CheckOut(t.Context(), commit)
			require.NoError(r, err)
			require.Equal(r, shell(r, fresh[commit], listWithGit), shell(r, dir, listWithGit))
			w, err := workspace.Origin{Store: store}.Open(t.Context(), dir)
			require.NoError(r, err)
			notify := w.ExpectNotice()
			clean, err := w.Snapshot()
			require.NoError(r, err)

			edit(r, dir)
			notify()
			require.NoError(r, clean.Reset(t.Context(), nil))
			require.Equal(r, shell(r, fresh[commit], list), shell(r, dir, list))

			edit(r, dir)
			notify()
			release()
		}
	})
}

func TestACheckoutThatIsUsedAgainKeepsTheFilesThatNoJobTouched(t *testing.T) {
	own, _ := checkout(t, "touch kept written")
	store, err := workspace.NewStore(filepath.Join(own.Dir, ".git/objects"), t.TempDir())
	require.NoError(t, err)
	next, err := store.Commit(t.Context(), own.Commit, "", "next\n", []ledger.Change{{Path: "added", Mode: ledger.ModeFile}})
	require.NoError(t, err)
	dir, release, err := store.CheckOut(t.Context(), own.Commit)
	require.NoError(t, err)
	before := shell(t, dir, "echo job > written; stat -c %z kept")
	release()

	dir, _, err = store.CheckOut(t.Context(), next)

	require.NoError(t, err)
	assert.Equal(t, before, shell(t, dir, "cat added written; stat -c %z kept"))
}
