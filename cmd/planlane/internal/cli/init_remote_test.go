package cli

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/cmd/planlane/internal/install"
)

func TestTheRemoteNamesTheRepository(t *testing.T) {
	t.Setenv("GITHUB_API_URL", "")
	root := t.TempDir()
	require.NoError(t, exec.Command("git", "init", root).Run())
	for address, want := range map[string]string{
		"https://github.com/acme/widgets":                 "acme/widgets",
		"https://user:p@ss@GitHub.com/acme/widgets.js/":   "acme/widgets.js",
		"git@github.com:acme/.github.git":                 "acme/.github",
		"github.com:123/widgets.git":                      "123/widgets",
		"ssh://git@ssh.github.com:443/acme/widgets.git":   "acme/widgets",
		"https://github.com.example.com/acme/widgets.git": "the remote origin is on github.com.example.com",
		"git@work:acme/widgets.git":                       "the remote origin is on work",
		"https://github.com/acme/..":                      "is not a repository",
		"/srv/git/widgets.git":                            "no remote origin",
	} {
		require.NoError(t, exec.Command("git", "-C", root, "config", "remote.origin.url", address).Run())

		found, err := remoteOptions{}.locate(t.Context(), install.Folder(root))

		if err != nil {
			require.ErrorContains(t, err, want, address)
		} else {
			assert.Equal(t, want, found.repository, address)
		}
	}
}
