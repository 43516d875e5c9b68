package sandbox_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheExampleEndsGreen(t *testing.T) {
	t.Parallel()
	for host, args := range map[string][]string{"app": nil, "action": {"--host", "action"}} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()

			r := finish(t, command(t, args...))

			require.Equal(t, 0, r.code)
			assert.Contains(t, r.stdout, "with the "+host+" as host")
			assert.Contains(t, r.stdout, "the models are scripted")
			for _, check := range []string{"plan", "review", "lane 1", "lane 2", "lane 3", "lane 4", "lane 5"} {
				assert.Contains(t, r.stdout, "planlane / "+check+": success")
			}
			assert.Equal(t, 3, strings.Count(r.stdout, "\ncommit "), "one commit for each wave, and the summary")
			assert.Contains(t, r.stdout, "greetings/de-CH.txt")
			assert.Contains(t, r.stdout, "The status planlane is success")
			assert.NotContains(t, r.stderr, "level=")
		})
	}
}

func TestAFailingLaneLandsNothing(t *testing.T) {
	t.Parallel()
	// The first lane passes only if the sandbox made the file that it modifies, and kept this process's environment from it.
	clean := `test "$(wc -l < old/notes.txt)" = 2 && test -z "$PRIVATE" && test "$HOME" != "` + os.Getenv("HOME") + `" && test "$(go env GOPROXY)" = off`
	plan := write(t, t.TempDir(), "anywhere.txt", "# Two parts\n\n"+
		task("1", "Modify: `old/notes.txt`", clean)+task("2", "Create: `b.txt`", "grep -q 'real work' b.txt"))
	cmd := command(t, "--plan", plan)
	cmd.Env = append(cmd.Env, "PRIVATE=1")

	r := finish(t, cmd)

	assert.Equal(t, 1, r.code)
	assert.Contains(t, r.stdout, "planlane / lane 2: failure")
	assert.NotContains(t, r.stdout, "planlane / lane 1: failure")
	assert.NotContains(t, r.stdout, "\ncommit ")
	assert.Contains(t, r.stdout, "The merge is blocked. The status planlane is failure")
}

func TestAPlanThatCannotRunStopsAtItsGate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, plan, check, rule string }{
		"invalid": {"lanes.json", `{"goal": "Cut off", "layers": [{"layer": 1, "lanes": [{"id": "a"`, "failure", "syntax"},
		"blocked": {"PLAN.md", "# Unchecked\n\n### Task 1: Greet\n\n**Files:** Create: `a.txt`\n", "neutral", "no-verify"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			r := finish(t, command(t, "--plan", write(t, t.TempDir(), c.file, c.plan)))

			assert.Equal(t, 1, r.code)
			assert.Contains(t, r.stdout, "planlane / plan: "+c.check)
			assert.Contains(t, r.stdout, c.rule)
			assert.Contains(t, r.stdout, "The merge is blocked. The status planlane is failure")
			assert.NotContains(t, r.stdout, "writer comments")
		})
	}
}

func TestASignalEndsARunningLane(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	pidFile := filepath.Join(dir, "pid")
	script := write(t, dir, "test.sh", "echo $$ > "+pidFile+"\nexec sleep 600\n")
	cmd := command(t, "--plan", write(t, dir, "PLAN.md", "# Slow\n\n"+task("1", "Create: `a.txt`", "sh "+script)))
	require.NoError(t, cmd.Start())
	defer func() { _ = cmd.Process.Signal(syscall.SIGTERM) }()
	var pid int
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(pidFile)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	}, firstBuild, 20*time.Millisecond)

	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()

	assert.Equal(t, 130, cmd.ProcessState.ExitCode())
	assert.Eventually(t, func() bool {
		_, err := os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe")
		return err != nil
	}, patience, 20*time.Millisecond, "the verify command still runs")
}

func TestBadArgumentsAreRefusedAtOnce(t *testing.T) {
	t.Parallel()
	prose := write(t, t.TempDir(), "notes.md", "Some thoughts.\n")
	for want, args := range map[string][]string{
		"give app or action": {"--host", "cloud"},
		"give --plan FILE":   {"PLAN.md"},
		"leave out --plan":   {"--serve", "--plan", prose},
		"give zero or more":  {"--latency", "-1s"},
		"no such file":       {"--plan", prose + ".gone"},
		"is not a plan":      {"--plan", prose},
	} {
		r := finish(t, command(t, args...))

		assert.Equal(t, 2, r.code, want)
		assert.Contains(t, r.stderr, want)
	}
}
