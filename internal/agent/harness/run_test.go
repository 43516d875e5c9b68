//go:build unix

package harness_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/internal/agent/harness"
	"planlane/testkit/fakemodel"
	"planlane/testkit/fakemodel/agent"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "agent" {
		os.Exit(agent.Main())
	}
	os.Exit(m.Run())
}

const systemPath = "/usr/bin:/bin"

func environment(variables map[string]string) func(string) string {
	return func(name string) string { return variables[name] }
}

// scripted returns a task for the scripted agent, and the provider behind it.
func scripted(t *testing.T) (harness.Task, *fakemodel.Provider) {
	provider := fakemodel.New()
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	self, err := os.Executable()
	require.NoError(t, err)
	cfg, err := config.Load([]byte(fakemodel.Config(server.URL, self, "agent")), nil)
	require.NoError(t, err)
	return harness.Task{
		Model:  cfg.Models["scripted-gpt"],
		Prompt: "## Files you may write\n\n- src/it's new.txt\n",
		Dir:    t.TempDir(),
		Getenv: environment(map[string]string{"PATH": systemPath, fakemodel.KeyEnv: fakemodel.Key + "\n", "GITHUB_TOKEN": "the-job-token"}),
	}, provider
}

func shellThenDone(command string) func(fakemodel.Request) fakemodel.Reply {
	return func(r fakemodel.Request) fakemodel.Reply {
		if r.Turn == 0 {
			return fakemodel.Reply{Shell: command}
		}
		return fakemodel.Reply{Text: "done"}
	}
}

func reasonOf(t *testing.T, err error) harness.Reason {
	t.Helper()
	var failure *harness.Error
	require.ErrorAs(t, err, &failure)
	return failure.Reason
}

func TestARunEditsTheCheckoutAndAddsToWhatWasSpent(t *testing.T) {
	task, _ := scripted(t)
	task.Spent = ledger.Usage{Requests: 1, InputTokens: 5}
	text, usage, err := harness.Run(t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, `{"summary":"The scripted model is done."}`, text)
	assert.Equal(t, ledger.Usage{Model: "scripted-gpt", Requested: "gpt-scripted", Observed: "gpt-scripted", Requests: 3, InputTokens: 205, OutputTokens: 40}, usage)
	assert.FileExists(t, filepath.Join(task.Dir, "src/it's new.txt"))
}

func TestAHarnessSeesNoSecretAndLeavesNoHome(t *testing.T) {
	task, provider := scripted(t)
	task.Env, task.Effort = []string{"GOFLAGS=-mod=mod"}, "High"
	provider.Script(shellThenDone("env"))
	var home string
	task.Launch = func(_ context.Context, p harness.Process) (*exec.Cmd, func(), error) {
		assert.Contains(t, p.Env, "PLANLANE_GATEWAY_URL=http://"+p.Gateways[0]+"/v1")
		return &exec.Cmd{Path: p.Argv[0], Args: p.Argv, Env: p.Env, Dir: p.Dir}, func() { home = p.Home }, nil
	}
	_, _, err := harness.Run(t.Context(), task)
	require.NoError(t, err)

	seen := provider.Requests()[1].Results[0]
	for _, want := range []string{"GOFLAGS=-mod=mod", "PLANLANE_EFFORT=high", "HOME=" + home + "\n"} {
		assert.Contains(t, seen, want)
	}
	assert.NotContains(t, seen, fakemodel.Key)
	assert.NotContains(t, seen, "the-job-token")
	assert.NoDirExists(t, home)
}

func TestARunFailsWithItsCause(t *testing.T) {
	shell := func(script string) func(*harness.Task) {
		return func(task *harness.Task) { task.Model.Command = []string{"sh", "-c", script} }
	}
	for name, c := range map[string]struct {
		change  func(*harness.Task)
		reply   fakemodel.Reply
		reason  harness.Reason
		message string
	}{
		"another model":     {reply: fakemodel.Reply{Model: "gpt-4o"}, reason: harness.ModelMismatch, message: `served "gpt-4o" in place of gpt-scripted`},
		"no model named":    {reply: fakemodel.Reply{Anonymous: true}, reason: harness.IdentityUnavailable, message: "named no model"},
		"a rejected key":    {reply: fakemodel.Reply{Status: http.StatusUnauthorized}, reason: harness.TerminalError, message: "check the key in SCRIPTED_MODEL_KEY"},
		"a provider's 400":  {reply: fakemodel.Reply{Status: http.StatusBadRequest}, reason: harness.ProcessExit, message: "the provider answered HTTP 400"},
		"no model called":   {change: shell("echo pong"), reason: harness.IdentityUnavailable, message: "no reply came through the gateway"},
		"a crash":           {change: shell(`printf 'bad\033[2J\nkey sk-ant-api03-abcdefghij' >&2; exit 3`), reason: harness.ProcessExit, message: "exit status 3: bad [2J key [redacted]"},
		"binary output":     {change: shell(`printf '\377'`), reason: harness.InvalidEncoding, message: "not UTF-8"},
		"a missing program": {change: func(task *harness.Task) { task.Model.Command = []string{"no-such-agent"} }, reason: harness.ExecutableMissing, message: "no-such-agent"},
		"no key":            {change: func(task *harness.Task) { task.Getenv, task.Login = environment(nil), true }, reason: harness.ProcessError, message: "SCRIPTED_MODEL_KEY is not set"},
		"no key and no harness": {change: func(task *harness.Task) {
			task.Getenv, task.Model.Command = environment(nil), []string{"no-such-agent"}
		}, reason: harness.ProcessError, message: "SCRIPTED_MODEL_KEY is not set"},
		"no jail": {change: func(task *harness.Task) {
			task.Launch = func(context.Context, harness.Process) (*exec.Cmd, func(), error) {
				return nil, nil, errors.New("no bwrap")
			}
		}, reason: harness.ProcessError, message: "no bwrap"},
	} {
		t.Run(name, func(t *testing.T) {
			task, provider := scripted(t)
			provider.Script(func(fakemodel.Request) fakemodel.Reply { return c.reply })
			if c.change != nil {
				c.change(&task)
			}
			text, usage, err := harness.Run(t.Context(), task)
			assert.Equal(t, c.reason, reasonOf(t, err))
			assert.ErrorContains(t, err, c.message)
			assert.Empty(t, text)
			assert.Equal(t, "scripted-gpt", usage.Model)
		})
	}
}

func TestAProgramInTheCheckoutIsNeverTheHarness(t *testing.T) {
	task, _ := scripted(t)
	t.Chdir(task.Dir)
	require.NoError(t, os.WriteFile("agent", []byte("#!/bin/sh\n"), 0o755))
	task.Getenv = environment(map[string]string{"PATH": ".:", fakemodel.KeyEnv: fakemodel.Key})
	for _, name := range []string{"agent", "./agent"} {
		task.Model.Command = []string{name}
		_, _, err := harness.Run(t.Context(), task)
		assert.Equal(t, harness.ExecutableMissing, reasonOf(t, err))
	}
}

func TestAHarnessThatLoopsIsStoppedByItsBudget(t *testing.T) {
	task, provider := scripted(t)
	task.Budget.Requests = 7
	task.Model.Command = []string{"sh", "-c", `while :; do "$0" agent; done`, task.Model.Command[0]}
	_, usage, err := harness.Run(t.Context(), task)
	assert.Equal(t, harness.BudgetSpent, reasonOf(t, err))
	assert.Equal(t, 7, usage.Requests)
	assert.Len(t, provider.Requests(), 7)
}

// requireReaped waits for the process whose id is in the file to be gone.
func requireReaped(t *testing.T, pidFile string) {
	t.Helper()
	pid, err := os.ReadFile(pidFile)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(string(pid))).Output()
		return len(state) == 0 || state[0] == 'Z'
	}, time.Minute, 10*time.Millisecond)
}

func TestAHarnessThatHangsIsKilledAtItsDeadlineWithItsChildren(t *testing.T) {
	if testing.Short() {
		t.Skip("this test waits for a deadline")
	}
	t.Parallel()
	task, _ := scripted(t)
	task.Budget.Seconds = 3
	task.Model.Command = []string{"sh", "-c", `trap '' TERM; sleep 600 & echo $! >child; wait`}
	_, _, err := harness.Run(t.Context(), task)
	assert.Equal(t, harness.DeadlineExceeded, reasonOf(t, err))
	requireReaped(t, filepath.Join(task.Dir, "child"))
}

func TestChildrenOfAFinishedHarnessAreReaped(t *testing.T) {
	task, _ := scripted(t)
	task.Model.Command = []string{"sh", "-c", `sleep 600 & echo $! >child; exec "$0" agent`, task.Model.Command[0]}
	_, _, err := harness.Run(t.Context(), task)
	require.NoError(t, err)
	requireReaped(t, filepath.Join(task.Dir, "child"))
}

func TestAHarnessThatFloodsItsOutputIsStopped(t *testing.T) {
	task, _ := scripted(t)
	task.Model.Command = []string{"yes"}
	_, err := harness.Probe(t.Context(), task)
	assert.Equal(t, harness.OutputLimit, reasonOf(t, err))
}

func TestAProbeCostsOneRequestAndTakesOnlyPong(t *testing.T) {
	for answer, passes := range map[string]bool{" Pong\n": true, "pong.": false, `"pong"`: false, "not pong": false, "": false} {
		task, provider := scripted(t)
		provider.Script(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Text: answer} })
		usage, err := harness.Probe(t.Context(), task)
		assert.Equal(t, 1, usage.Requests)
		assert.True(t, provider.Requests()[0].IsProbe())
		if passes {
			assert.NoError(t, err)
		} else {
			assert.Equal(t, harness.UnexpectedResponse, reasonOf(t, err), answer)
		}
	}
}
