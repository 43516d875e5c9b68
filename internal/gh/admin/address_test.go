package admin_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/internal/gh/admin"
)

func TestEachKindOfGitHubHasItsSite(t *testing.T) {
	for api, want := range map[string]string{
		"https://api.github.com":         "https://github.com",
		"https://api.acme.ghe.com/":      "https://acme.ghe.com",
		"https://api.example.com/api/v3": "https://api.example.com",
		"http://127.0.0.1:8080":          "http://127.0.0.1:8080",
	} {
		site, err := admin.Site(api)

		require.NoError(t, err)
		assert.Equal(t, want, site.String())
	}
	for _, api := range []string{"", "github.com", "http://github.example.com/api/v3", "https://user:password@github.com"} {
		_, err := admin.Site(api)

		require.Error(t, err, api)
	}
}
