package worktree

import (
	"encoding/base64"
	"fmt"
)

// IsAt reports whether dir is in a work tree that has this commit checked out.
func IsAt(dir, commit string) bool {
	head, err := git(dir, nil, "rev-parse", "HEAD")
	return err == nil && head == commit+"\n"
}

// Fetch makes the empty folder dir a work tree of one commit of the repository
// at url. The token is sent to that URL alone, and is not written to disk.
func Fetch(dir, url, commit, token string) error {
	credentials := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	environment := []string{
		"GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=http." + url + ".extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic " + credentials,
		// A plan's digest is over the committed bytes.
		"GIT_CONFIG_KEY_1=core.autocrlf", "GIT_CONFIG_VALUE_1=false",
	}
	for _, args := range [][]string{
		{"init", "--quiet"},
		{"fetch", "--quiet", "--depth=1", "--no-tags", "--end-of-options", url, commit},
		{"checkout", "--quiet", "--detach", "FETCH_HEAD"},
	} {
		if _, err := git(dir, environment, args...); err != nil {
			return fmt.Errorf("fetching %s: %w", url, err)
		}
	}
	return nil
}
