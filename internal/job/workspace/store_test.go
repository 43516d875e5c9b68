//go:build linux

package workspace_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
