//go:build linux

package workspace_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
)

func TestABaselineRestsOnTheLastScanOnlyUntilNoticeOfAWrite(t *testing.T) {
	w, _ := checkout(t, "mkdir a b; touch a/f b/f")
	// sees writes a file behind the workspace's back, and reports whether a baseline then has it.
	sees := func(name string, notify func()) bool {
		shell(t, w.Dir, "touch "+name)
		notify()
		baseline, err := w.Baseline(func(string) bool { return false })
		require.NoError(t, err)
		return baseline.Has(func(path string) bool { return path == name })
	}
	assert.True(t, sees("a/unwatched", func() {}))

	notify := w.ExpectNotice()

	assert.False(t, sees("a/untold", func() {}))
	assert.True(t, sees("a/told", notify))
}

func TestOwnWritesNeedNoNoticeAndChangesRestOnNone(t *testing.T) {
	w, _ := checkout(t, "mkdir -p a/b c; touch a/b/f c/f")
	w.ExpectNotice()
	applied := []ledger.Change{{Path: "a/b/f", Deleted: true}, {Path: "d/e/new", Mode: ledger.ModeFile}}
	require.NoError(t, w.Apply(applied))

	baseline, err := w.Baseline(func(string) bool { return false })

	require.NoError(t, err)
	assert.Empty(t, baseline.FirstMissing(applied))
	shell(t, w.Dir, "echo untold > c/f")
	assert.Equal(t, []string{"c/f"}, changed(t, baseline, nil))
	shell(t, w.Dir, "echo untold > d/e/new")
	rewritten, err := baseline.Rewritten()
	require.NoError(t, err)
	assert.Len(t, rewritten, 2)
}

func TestChangesAreFoundInFoldersWhoseNamesWereRemembered(t *testing.T) {
	t.Parallel()
	w, _ := checkout(t, "for d in added backdated deleted one same two; do mkdir $d; echo $d > $d/f; done")
	// Only a folder that has been still for so long is remembered.
	time.Sleep(2100 * time.Millisecond)
	w, baseline := open(t, w.Dir)

	shell(t, w.Dir, `touch added/new; touch -r same added; rm deleted/f; mv one three; mv two one; mv three two
		cp -p backdated/f .git/copy; echo BACKDATED > backdated/f; touch -r .git/copy backdated/f`)

	assert.Equal(t, []string{"added/new", "backdated/f", "deleted/f", "one/f", "two/f"}, changed(t, baseline, nil))
}
