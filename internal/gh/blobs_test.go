package gh_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"planlane/engine/plan"
	"planlane/internal/gh"

	"github.com/stretchr/testify/require"
)

func TestFilesThatAreTooLargeTogetherAreRefusedUnread(t *testing.T) {
	var ids, blobs []string
	for i := range 50 {
		ids = append(ids, fmt.Sprintf("%040d", i))
		blobs = append(blobs, fmt.Sprintf(`"o%d": {"oid": %q, "byteSize": %d}`, i, ids[i], plan.MaxFileBytes))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": {"repository": {`+strings.Join(blobs, ",")+`}}}`)
	}))
	defer server.Close()
	client, err := gh.New(gh.Options{URL: server.URL, Authenticated: server.Client().Transport}, "acme/shop")
	require.NoError(t, err)
	_, err = client.Blobs(t.Context(), ids, plan.MaxFileBytes)
	require.ErrorIs(t, err, gh.ErrTooMuchText)
	require.LessOrEqual(t, client.Requests(), 1)
}
