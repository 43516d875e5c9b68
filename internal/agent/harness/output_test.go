//go:build unix

package harness_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/internal/agent/harness"
)

const sessionUUID = "0b9e4c1a-52d7-4f0e-9a63-7c2f1d8e5b40"

// pongs holds the least that each CLI writes for a completed pong. The tests spoil them one way at a time.
var pongs = map[catalog.Harness]string{
	catalog.Claude: `{"type":"system","subtype":"init","model":"the-model"}
{"type":"assistant","message":{"model":"the-model","content":[{"type":"text"}]}}
{"type":"result","subtype":"success","is_error":false,"result":"pong","session_id":"` + sessionUUID + `","modelUsage":{"the-model":{"outputTokens":1}}}`,
	catalog.Codex: `{"type":"thread.started","thread_id":"` + sessionUUID + `"}
{"type":"turn.started"}
{"type":"item.completed","item":{"type":"agent_message","text":"pong"}}
{"type":"turn.completed","usage":{}}`,
	catalog.OpenCode: `{"type":"step_start","sessionID":"ses_1","part":{"messageID":"m1"}}
{"type":"text","sessionID":"ses_1","part":{"text":"pong","messageID":"m1","time":{"end":1}}}
{"type":"step_finish","sessionID":"ses_1","part":{"reason":"stop","messageID":"m1"}}`,
	catalog.Gemini: `{"type":"init","session_id":"` + sessionUUID + `"}
{"type":"message","role":"user","content":"Reply with exactly one word: pong"}
{"type":"message","role":"assistant","content":"po"}
{"type":"message","role":"assistant","content":"ng"}
{"type":"result","status":"success","stats":{"models":{"the-model":{}}}}`,
	catalog.Hermes: `{"type":"system","subtype":"init","model":"the-model","session_id":"20270102_a1"}
{"type":"text","text":"pong"}
{"type":"result","session_id":"20270102_a1","exit_code":0,"text":"pong"}`,
}

// fakeProgram puts a shell script of this name in a folder.
func fakeProgram(t *testing.T, folder, name, script string) {
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\nPATH="+systemPath+"\n"+script+"\n"), 0o755))
}

// probeOutput probes, with no key, a stand-in for a CLI that prints this output.
func probeOutput(t *testing.T, name catalog.Harness, output string) harness.ModelReport {
	bin := t.TempDir()
	fakeProgram(t, bin, string(name), "cat <<'END'\n"+output+"\nEND")
	cfg := config.Default()
	cfg.Models["m"], cfg.Classes.Planner = catalog.New("m", "the-model", "anthropic", "absent", name), "m"
	task := harness.Task{Dir: t.TempDir(), Login: true, Getenv: environment(map[string]string{"PATH": bin})}
	return harness.Preflight(t.Context(), cfg, task, time.Minute).Models["m"]
}

func TestALoginIsVerifiedOnlyByTrueEvidence(t *testing.T) {
	for name, want := range map[catalog.Harness]string{
		catalog.Claude:   "reachable: claude -p --resume " + sessionUUID,
		catalog.Codex:    "unverified: codex exec resume " + sessionUUID + " --skip-git-repo-check",
		catalog.OpenCode: "unverified: opencode run -s ses_1",
		catalog.Gemini:   "unverified: gemini --resume " + sessionUUID,
		catalog.Hermes:   "unverified: hermes chat --resume 20270102_a1",
	} {
		report := probeOutput(t, name, pongs[name])
		assert.Equal(t, want, report.Status+": "+strings.Join(report.Resume, " "))
		assert.Equal(t, name, report.Harness)
	}
}

func TestCompletionIsReadStrictly(t *testing.T) {
	for _, c := range []struct {
		harness  catalog.Harness
		old, new string
		want     harness.Reason
	}{
		{catalog.Claude, `"message":{"model":"the-model"`, `"message":{"model":"cheaper"`, harness.ModelMismatch},
		{catalog.Claude, `"message":{"model":"the-model"`, `"message":{"model":"<synthetic>"`, harness.IdentityUnavailable},
		{catalog.Claude, `"is_error":false`, `"is_error":true`, harness.TerminalError},
		{catalog.Claude, `"is_error":false`, `"is_error":"false"`, harness.Malformed},
		{catalog.Claude, `"is_error":false,`, ``, harness.MissingCompletion},
		{catalog.Claude, `"success"`, `"error_max_turns"`, harness.TerminalError},
		{catalog.Claude, `"text"`, `"tool_use"`, harness.ToolActivity},
		{catalog.Claude, `{"type":"system"`, "Welcome!\n" + `{"type":"system"`, harness.Malformed},
		{catalog.Claude, `"pong"`, "\"po\xffng\"", harness.InvalidEncoding},

		{catalog.Codex, `{"type":"turn.started"}`, ``, harness.MissingCompletion},
		{catalog.Codex, `,"usage":{}`, ``, harness.MissingCompletion},
		{catalog.Codex, `turn.completed`, `turn.failed`, harness.TerminalError},
		{catalog.Codex, `item.completed`, `item.started`, harness.UnexpectedResponse},
		{catalog.Codex, `"agent_message"`, `"command_execution"`, harness.ToolActivity},
		{catalog.Codex, `"agent_message"`, `"error","message":"model rerouted: the-model -> cheaper (reason)"`, harness.ModelMismatch},
		{catalog.Codex, `turn.started"}`, "turn.started\"}\n" + `{"type":"error","message":"Reconnecting"}`, harness.IdentityUnavailable},
		{catalog.Codex, `"usage":{}}`, "\"usage\":{}}\n" + `{"type":"error","message":"lost"}`, harness.TerminalError},

		{catalog.OpenCode, `"stop"`, `"length"`, harness.MissingCompletion},
		{catalog.OpenCode, `"stop","messageID":"m1"`, `"stop","messageID":"m0"`, harness.MissingCompletion},
		{catalog.OpenCode, `"text","sessionID":"ses_1"`, `"text","sessionID":"ses_0"`, harness.UnexpectedResponse},
		{catalog.OpenCode, `{"end":1}`, `{}`, harness.UnexpectedResponse},
		{catalog.OpenCode, `"type":"text"`, `"type":"error"`, harness.TerminalError},
		{catalog.OpenCode, `"type":"text"`, `"type":"tool_use"`, harness.ToolActivity},

		{catalog.Gemini, `"the-model"`, `"cheaper"`, harness.ModelMismatch},
		{catalog.Gemini, `"success"`, `"error"`, harness.TerminalError},
		{catalog.Gemini, `"type":"result"`, `"type":"other"`, harness.MissingCompletion},

		{catalog.Hermes, `"exit_code":0`, `"exit_code":1`, harness.TerminalError},
		{catalog.Hermes, `"exit_code":0`, `"exit_code":0,"error":"quota"`, harness.TerminalError},
		{catalog.Hermes, `"exit_code":0,`, ``, harness.MissingCompletion},
		{catalog.Hermes, `"result","session_id":"20270102_a1"`, `"result","session_id":"other"`, harness.MissingCompletion},
		{catalog.Hermes, `"type":"result"`, `"type":"text"`, harness.MissingCompletion},
		{catalog.Hermes, `"type":"text"`, `"type":"tool_result"`, harness.ToolActivity},
	} {
		require.Contains(t, pongs[c.harness], c.old)
		report := probeOutput(t, c.harness, strings.Replace(pongs[c.harness], c.old, c.new, 1))
		assert.Equal(t, c.want, report.ReasonCode, "%s with %s", c.harness, c.new)
	}
}

func TestAnUnsafeSessionIDIsWithheld(t *testing.T) {
	report := probeOutput(t, catalog.Hermes, strings.ReplaceAll(pongs[catalog.Hermes], "20270102_a1", "--yolo"))
	assert.Equal(t, []any{(*string)(nil), false, []string(nil)}, []any{report.SessionID, report.Resumable, report.Resume})
}

func TestALaneWhoseEveryToolWasDeniedFails(t *testing.T) {
	bin := t.TempDir()
	denied := strings.NewReplacer(`"text"`, `"tool_use"`, `"is_error"`, `"permission_denials":[{}],"is_error"`).Replace(pongs[catalog.Claude])
	fakeProgram(t, bin, "claude", "cat <<'END'\n"+denied+"\nEND")
	task := harness.Task{Model: catalog.New("m", "the-model", "anthropic", catalog.Claude), Dir: t.TempDir(), Login: true, Getenv: environment(map[string]string{"PATH": bin})}
	task.Launch = func(context.Context, harness.Process) (*exec.Cmd, func(), error) {
		return nil, nil, errors.New("a login cannot be used in the jail")
	}
	_, _, err := harness.Run(t.Context(), task)
	assert.ErrorContains(t, err, "could use none of the tools")
}

// The stand-in for Hermes reads its documented settings, and hands the prompt to the scripted agent.
func TestHermesIsPointedAtTheGatewayThroughItsConfig(t *testing.T) {
	task, provider := scripted(t)
	bin := t.TempDir()
	fakeProgram(t, bin, "hermes", fmt.Sprintf(`echo "$@" > %q
setting() { sed "s/.*\"$1\":\"\([^\"]*\)\".*/\1/" ~/.hermes/config.yaml; }
[ "$(setting api_mode)" = chat_completions ] || exit 9
PLANLANE_API=chat PLANLANE_MODEL=$(setting default) PLANLANE_GATEWAY_URL=$(setting base_url) PLANLANE_GATEWAY_TOKEN=$(setting api_key) %q agent >&2
cat <<'END'
%s
END`, filepath.Join(bin, "argv"), task.Model.Command[0], pongs[catalog.Hermes]))
	keys := task.Getenv
	task.Model.Harnesses, task.Getenv = []catalog.Harness{catalog.Hermes}, func(name string) string { return strings.Replace(keys(name), systemPath, bin, 1) }

	usage, err := harness.Probe(t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, "gpt-scripted", usage.Observed)
	assert.True(t, provider.Requests()[0].IsProbe())
	argv, err := os.ReadFile(filepath.Join(bin, "argv"))
	require.NoError(t, err)
	assert.Regexp(t, `^chat --query-file - --oneshot --format stream-json --source tool --ignore-rules --provider custom -m gpt-scripted --max-turns 1 --run-budget \d+\n`, string(argv))
}

func TestInstallFetchesAPinOnceWithNoKeyAndNoScripts(t *testing.T) {
	bin, tools := t.TempDir(), t.TempDir()
	getenv := environment(map[string]string{"PATH": bin, "OPENAI_API_KEY": "the-key"})
	sol := catalog.Builtin()["sol"]
	assert.ErrorContains(t, harness.Install(t.Context(), tools, getenv, sol), "npm is not on PATH")
	fakeProgram(t, bin, "npm", "echo the registry is down >&2; exit 1")
	assert.ErrorContains(t, harness.Install(t.Context(), tools, getenv, sol), "the registry is down")

	log := filepath.Join(bin, "log")
	fakeProgram(t, bin, "npm", `echo "$@ key=$OPENAI_API_KEY" >> `+log+`; mkdir -p node_modules/.bin; cp "$0" node_modules/.bin/codex`)
	for range 2 {
		require.NoError(t, harness.Install(t.Context(), tools, getenv, sol, sol))
	}
	calls, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Regexp(t, `\Ainstall --ignore-scripts .* @openai/codex@[\d.]+ key=\n\z`, string(calls))
}

func TestOpenCodeCountsAfterAnOverflowOnlyIfItWentOnToAnAnswer(t *testing.T) {
	const overflow = `{"type":"error","sessionID":"ses_1","error":{"name":"ContextOverflowError"}}` + "\n"
	step := pongs[catalog.OpenCode] + "\n"
	for output, want := range map[string]harness.Reason{
		overflow + step + step: harness.IdentityUnavailable,
		overflow + step:        harness.ProcessExit,
		step + step + overflow: harness.ProcessExit,
		strings.Replace(overflow, "ContextOverflow", "API", 1) + step + step: harness.ProcessExit,
	} {
		// The text up to END is what the stand-in prints, and the rest is its next command.
		report := probeOutput(t, catalog.OpenCode, output+"END\nexit 1\ncat <<'END'")
		assert.Equal(t, want, report.ReasonCode, output)
	}
}
