package app_test

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualHasEveryFlagAndMetric(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/app.md")
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "serve", "--help")
	cmd.Env = []string{asProgram + "=1"}
	help, err := cmd.Output()
	require.NoError(t, err)
	github := newGitHub(t, nil)
	a := start(t, github)
	subscribe(t, github, a)
	openPlan(github, "cart")

	all := func(pattern, text string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		require.NotEmpty(t, found, pattern)
		return found
	}
	assert.ElementsMatch(t, all(`(?m)^ +(--[a-z-]+)`, string(help)), all("(?m)^\\| `(--[a-z-]+)`", string(manual)))
	assert.ElementsMatch(t, all(`# TYPE (planlane_\w+)`, metrics(a)), all("(?m)^\\| `(planlane_\\w+)`", string(manual)))
}
