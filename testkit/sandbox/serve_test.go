package sandbox_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These bound waits on a loaded machine. No passing test takes them up.
const (
	patience   = time.Minute
	firstBuild = 9 * time.Minute
)

// client knows the sandbox only by the first line that it prints.
type client struct {
	*testing.T
	APIURL string            `json:"api_url"`
	GitURL string            `json:"git_url"`
	Repo   string            `json:"repo"`
	Tokens map[string]string `json:"tokens"`
	clone  string
	// output is what follows the first line.
	output *bufio.Reader
	// These are set under --empty.
	Planlane, Action, Config string
}

// serve starts the sandbox, and makes a clone with a branch to work on.
func serve(t *testing.T, args ...string) *client {
	c := start(t, append(args, "--serve")...)
	c.clone = t.TempDir()
	c.git("clone", c.GitURL, ".")
	c.git("switch", "--create", "topic")
	return c
}

func start(t *testing.T, args ...string) *client {
	cmd := command(t, args...)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	lines := bufio.NewReader(output)
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		rest, _ := io.ReadAll(lines)
		assert.NoError(t, cmd.Wait())
		assert.NotContains(t, string(rest), "level=")
	})
	first, _ := lines.ReadString('\n')
	c := &client{T: t, output: lines}
	require.NoError(t, json.Unmarshal([]byte(first), c), first)
	return c
}

func (c *client) git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=author", "-c", "user.email=author@example.com"}, args...)...)
	cmd.Dir, cmd.Env = c.clone, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	output, err := cmd.CombinedOutput()
	require.NoError(c, err, string(output))
	return strings.TrimSpace(string(output))
}

func (c *client) push(name, content string) string {
	write(c.T, c.clone, name, content)
	c.git("add", name)
	c.git("commit", "--message", "Write "+name)
	c.git("push", "origin", "topic")
	return c.git("rev-parse", "HEAD")
}

func (c *client) request(login, method, path, body string) []byte {
	request, err := http.NewRequest(method, c.APIURL+strings.Replace(path, "~", "/repos/"+c.Repo, 1), strings.NewReader(body))
	require.NoError(c, err)
	request.Header.Set("Authorization", "Bearer "+c.Tokens[login])
	response, err := http.DefaultClient.Do(request)
	require.NoError(c, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(c, err)
	require.Less(c, response.StatusCode, 300, string(reply))
	return reply
}

func (c *client) post(login, path, body string) { c.request(login, http.MethodPost, path, body) }

func (c *client) comment(login, body string) {
	c.post(login, "~/issues/1/comments", `{"body": "`+body+`"}`)
}

func (c *client) get(path string) []byte { return c.request("stranger", http.MethodGet, path, "") }

func (c *client) await(path, words string) {
	c.Helper()
	for deadline := time.Now().Add(patience); !bytes.Contains(c.get(path), []byte(words)); {
		if time.Now().After(deadline) {
			require.Contains(c, string(c.get(path)), words)
		}
	}
}

func (c *client) awaitComment(words string) {
	c.Helper()
	c.await("~/issues/1/comments", words)
}

func (c *client) open(plan string) string {
	head := c.push("PLAN.md", "# A plan\n\n"+plan)
	c.post("author", "~/pulls", `{"title": "A plan", "head": "topic", "base": "main"}`)
	c.awaitComment("/planlane approve " + head)
	return head
}

func TestAPlainClientTakesAPlanThroughTheGates(t *testing.T) {
	t.Parallel()
	c := serve(t, "--latency", "20ms")
	assert.Len(t, c.Tokens, 6)
	first := c.open(task("1", "Create: `greetings/it.txt`", "sh test.sh it"))
	c.await("~/commits/"+first+"/check-runs", "planlane / review")

	c.comment("stranger", "/planlane approve "+first)
	c.awaitComment("@stranger, your `approve` was refused")
	assert.NotContains(t, string(c.get("~/issues/1/comments")), "Waiting for a maintainer")
	c.comment("writer", "/planlane approve "+first)
	c.awaitComment("Waiting for a maintainer")

	second := c.push("other.txt", "A change that nobody approved.\n")
	c.awaitComment("/planlane approve " + second)
	c.post("maintainer", "~/issues/1/labels", `{"labels": ["planlane:run"]}`)
	c.await("~/commits/"+second+"/status", `"state":"pending"`)
	assert.NotContains(t, string(c.get("~/commits/"+second+"/check-runs")), "planlane / lane")

	c.post("writer", "~/pulls/1/reviews", `{"event": "APPROVE"}`)
	c.await("~/commits/topic/status", `"state":"success"`)
	c.git("pull", "--ff-only", "origin", "topic")
	assert.Equal(t, "scripted edit", c.git("show", "HEAD:greetings/it.txt"))
	assert.Contains(t, c.git("show", "HEAD:PLAN.md"), "- [x] Run")

	var requests []struct {
		Actor, Method, Path string
		Start, End          time.Time
	}
	require.NoError(t, json.Unmarshal(c.get("/_sandbox/requests"), &requests))
	require.NotEmpty(t, requests)
	for _, r := range requests {
		assert.NotContains(t, c.Tokens, r.Actor, "a person's request is listed")
		assert.GreaterOrEqual(t, r.End.Sub(r.Start), 20*time.Millisecond)
	}
}

func TestStopCancelsTheRun(t *testing.T) {
	t.Parallel()
	c := serve(t, "--host", "action", "--latency", "20ms")
	head := c.open(task("1", "Create: `a.txt`", "sleep 600 && test -s a.txt"))
	c.comment("writer", "/planlane approve "+head)
	c.comment("maintainer", "/planlane run")
	c.await("~/commits/"+head+"/check-runs", "planlane / lane 1")

	c.comment("writer", "/planlane stop")

	c.await("~/actions/workflows/planlane-work.yml/runs", `"conclusion":"cancelled"`)
	c.await("~/commits/"+head+"/status", `"state":"success"`)
	assert.Contains(t, c.git("ls-remote", "origin", "topic"), head)
}
