package gh_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"planlane/internal/gh"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAComparisonThatLeavesOutItsFilesDoesNotSayThatNoneChanged(t *testing.T) {
	for files, want := range map[string]map[string]bool{``: nil, `, "files": []`: {}} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"base_commit": {"sha": "a"}, "merge_base_commit": {"sha": "a"}`+files+`}`)
		}))
		t.Cleanup(server.Close)
		client, err := gh.New(gh.Options{URL: server.URL, Authenticated: server.Client().Transport}, "acme/shop")
		require.NoError(t, err)
		comparison, err := client.Compare(t.Context(), "a", "b")
		require.NoError(t, err)
		assert.Equal(t, want, comparison.Paths)
	}
}
