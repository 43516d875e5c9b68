package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// planlane runs the program in the clone as the admin, and requires it to succeed.
func (c *client) planlane(args ...string) string {
	cmd := exec.Command(c.Planlane, args...)
	cmd.Dir, cmd.Env = c.clone, []string{"PATH=" + os.Getenv("PATH"), "GITHUB_API_URL=" + c.APIURL, "GH_TOKEN=" + c.Tokens["admin"]}
	output, err := cmd.CombinedOutput()
	require.NoError(c, err, "%s", output)
	return string(output)
}

func TestAnEmptyRepositoryGoesFromInitToALandedWave(t *testing.T) {
	t.Parallel()
	for host, flags := range map[string][]string{"action": nil, "app": {"--app", "planlane"}} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			c := serve(t, "--empty", "--host", host, "--latency", "20ms")

			c.planlane(append([]string{"init", "--action", c.Action, "--executors", "opus48", "--reviewers", "opus48,sol", "--github"}, flags...)...)
			written, err := os.ReadFile(filepath.Join(c.clone, ".github/planlane.yml"))
			require.NoError(t, err)
			write(t, c.clone, ".github/planlane.yml", string(written)+c.Config)
			c.git("add", ".github")
			c.git("commit", "--message", "Set up Planlane")
			c.git("push", strings.Replace(c.GitURL, "author:"+c.Tokens["author"], "admin:"+c.Tokens["admin"], 1), "HEAD:main")
			assert.Contains(t, c.planlane("doctor"), " 0 fail, 0 unknown")

			head := c.open(task("1", "Create: `hello.txt`", "test -s hello.txt"))
			c.comment("writer", "/planlane approve "+head)
			c.post("maintainer", "~/issues/1/labels", `{"labels": ["planlane:run"]}`)
			c.await("~/commits/topic/status", "Every lane")

			c.git("pull", "--ff-only", "origin", "topic")
			assert.Equal(t, "scripted edit", c.git("show", "HEAD:hello.txt"))
			assert.Contains(t, c.planlane("doctor"), "no record is missing")
			// The ruleset lets a writer merge only a commit with the status from this host's bot.
			c.git("push", "origin", "HEAD:main")

			assert.Regexp(t, `(?s)ok +live dispatch.* 0 fail, 0 unknown`, c.planlane("doctor", "--live", "--yes"))
		})
	}
}
