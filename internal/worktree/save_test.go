package worktree_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/internal/worktree"
)

func TestSaveWritesNothingOverWhatWasWrittenMeanwhile(t *testing.T) {
	for _, name := range []string{"loaded.md", "new.md"} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "loaded.md"), []byte("old"), 0o644))
		repository, err := worktree.Open(dir)
		require.NoError(t, err)
		require.NoError(t, repository.Load([]string{"loaded.md"}))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o644))

		err = repository.Save([]ledger.Change{{Path: "first.md"}, {Path: name, Content: []byte("theirs")}})
		assert.ErrorContains(t, err, name+" changed while the planner worked")
		assert.NoFileExists(t, filepath.Join(dir, "first.md"))
	}
}
