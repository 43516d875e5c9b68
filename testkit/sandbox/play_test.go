package sandbox_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/testkit/jailtest"
)

func TestTheExampleEndsGreen(t *testing.T) {
	t.Parallel()
	for host, args := range map[string][]string{"app": nil, "action": {"--host", "action"}} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()

			r := finish(t, command(t, args...))

			require.Equal(t, 0, r.code)
			assert.Contains(t, r.stdout, "runs Planlane as the "+host)
			assert.Contains(t, r.stdout, "the models are scripted")
			for _, check := range []string{"plan", "review", "lane 1", "lane 2", "lane 3", "lane 4", "lane 5"} {
				assert.Contains(t, r.stdout, "planlane / "+check+": success")
			}
			assert.Equal(t, 3, strings.Count(r.stdout, "\ncommit "), "one commit for each wave, and the summary")
			assert.Contains(t, r.stdout, "greetings/de-CH.txt")
			assert.Contains(t, r.stdout, "The status planlane is success")
			assert.Equal(t, map[string]int{"app": 3, "action": 1}[host], strings.Count(r.stdout, "(review): started"), "without the App, verify jobs do the reviews of work")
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

func TestAWrongGuessAtTheOrderStillEndsGreen(t *testing.T) {
	t.Parallel()
	// The plan states no order, and the scripted reviewers miss that the second lane needs the first.
	lanes := task("1", "Create: `a.txt`", "test -s a.txt") + task("2", "Create: `b.txt`", "test -s a.txt && test -s b.txt")
	plan := write(t, t.TempDir(), "PLAN.md", "# Two parts\n\n"+strings.ReplaceAll(lanes, "**Dependencies:** Blocked by: none | Parallel: yes\n", ""))

	r := finish(t, command(t, "--plan", plan))

	require.Equal(t, 0, r.code)
	assert.Equal(t, 1, strings.Count(r.stdout, "(lanes): failure"), "lane 2 first ran beside lane 1")
	assert.Contains(t, r.stdout, "planlane / lane 2: success")
	assert.NotContains(t, r.stdout, "planlane / lane 2: failure")
}

func TestAGivenPlansCommandsRunInTheJail(t *testing.T) {
	t.Parallel()
	jailtest.Require(t)
	private := write(t, t.TempDir(), "private.txt", "private\n")
	// Go's cache is read-only there, and lacks this package.
	compiles := `echo 'package p; import "testing"; func TestP(*testing.T) {}' > /tmp/p_test.go && go test /tmp/p_test.go`
	plan := write(t, t.TempDir(), "PLAN.md", "# One part\n\n"+task("1", "Create: `a.txt`", "test ! -e "+private+" && "+compiles))

	r := finish(t, command(t, "--plan", plan))

	assert.Equal(t, 0, r.code)
	assert.Contains(t, r.stdout, "run in the jail")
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
	// The command may be in the jail, so it is known by an argument that no other process has.
	seconds := "600." + strconv.Itoa(os.Getpid())
	slow := `awk 'BEGIN { exit system("sleep ` + seconds + `") }'`
	isRunning := func() bool {
		names, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		return slices.ContainsFunc(names, func(name string) bool {
			arguments, _ := os.ReadFile(name)
			return string(arguments) == "sleep\x00"+seconds+"\x00"
		})
	}
	cmd := command(t, "--plan", write(t, t.TempDir(), "PLAN.md", "# Slow\n\n"+task("1", "Create: `a.txt`", slow)))
	require.NoError(t, cmd.Start())
	defer func() { _ = cmd.Process.Signal(syscall.SIGTERM) }()
	require.Eventually(t, isRunning, firstBuild, 100*time.Millisecond)

	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()

	assert.Equal(t, 130, cmd.ProcessState.ExitCode())
	assert.Eventually(t, func() bool { return !isRunning() }, patience, 20*time.Millisecond, "the verify command still runs")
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
