//go:build linux

package workspace_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
)

func TestGitShowsTheChangesAsCommittedAndAllElseAsItIs(t *testing.T) {
	file := func(path string) ledger.Change {
		return ledger.Change{Path: path, Mode: ledger.ModeFile, Content: []byte("new\n")}
	}
	deletion := func(path string) ledger.Change { return ledger.Change{Path: path, Deleted: true} }
	for name, c := range map[string]struct {
		changes      []ledger.Change
		script, want string
	}{
		"writes":              {changes: []ledger.Change{file("file"), file("d/added")}, script: "touch -d 2001-01-01 other"},
		"deletions":           {changes: []ledger.Change{deletion("file"), deletion("a/f"), deletion("other"), file("a"), file("other/f")}},
		"edits that stay out": {changes: []ledger.Change{file("file")}, script: "echo OLD > other; rm a/f; touch new", want: "a/f\nother\n D a/f\n M other\n?? new\n"},
	} {
		w, baseline := checkout(t, "mkdir a; for f in file other a/f; do echo old > $f; done")
		require.NoError(t, w.Apply(c.changes))
		shell(t, w.Dir, c.script)
		changed(t, baseline, nil)

		require.NoError(t, w.ShowCommitted(t.Context(), filepath.Join(w.Dir, ".git"), c.changes))

		assert.Equal(t, c.want, shell(t, w.Dir, "git diff-index --name-only HEAD; git status --short"), name)
	}
}
