package gh_test

import (
	"fmt"
	"testing"

	"planlane/internal/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATruncatedTreeIsListedWholeWhereverItIsCut(t *testing.T) {
	f := failing(t)
	files := map[string]string{"src.txt": "", "src-2/x": "", "z": ""}
	for i := range 30 {
		files[fmt.Sprintf("src/%d/%d/%d", i%10, i%2, i)] = fmt.Sprint(i)
	}
	head := f.As("author").Push("topic", fakegithub.Change{Files: files})
	whole, err := f.client.List(t.Context(), head)
	require.NoError(t, err)
	require.Len(t, whole, len(f.Files(head)))

	for limit := 1; limit < 56; limit++ {
		f.LimitTrees(limit)
		before := f.client.Requests()
		listing, err := f.client.List(t.Context(), head)
		require.NoError(t, err)
		assert.Equal(t, whole, listing, "cut at %d", limit)
		if limit == 55 {
			assert.Equal(t, 3, f.client.Requests()-before, "only the last directory is asked for again")
		}
	}
}
