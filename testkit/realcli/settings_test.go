//go:build linux

package realcli_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"planlane/internal/agent/harness"
	"planlane/testkit/fakemodel"
)

const (
	schema = `{"type":"object","properties":{"verdict":{"type":"string"},"line":{"type":["integer","null"]}},"required":["verdict","line"],"additionalProperties":false}`
	fits   = `{"verdict":"two\nlines","line":null}`
)

func (b *bench) askWithSchema(t *testing.T, key string) string {
	task := b.task(key, "Judge.")
	task.ReadOnly = true
	task.Schema = []byte(schema)
	text, _, err := harness.Run(t.Context(), task)
	require.NoError(t, err)
	return text
}

func TestASchemaReachesTheModelAndTheReplyComesBackAsJSON(t *testing.T) {
	const inTools = `tools.#(name=="StructuredOutput").input_schema`
	place := map[string]string{"claude": inTools, "claude-bedrock": inTools, "codex": "text.format.schema"}
	forEach(t, []string{"claude", "claude-bedrock", "codex"}, func(t *testing.T, b *bench, key string) {
		b.play(fakemodel.Reply{Text: fits})
		assert.JSONEq(t, fits, b.askWithSchema(t, key))
		require.Len(t, b.Requests(), 1)
		assert.JSONEq(t, schema, gjson.Get(b.Requests()[0].Body, place[key]).Raw)
	})
}

func TestAReplyThatIgnoresTheSchemaComesBackAsText(t *testing.T) {
	forEach(t, quickHarnesses, func(t *testing.T, b *bench, key string) {
		b.play(fakemodel.Reply{Text: "It looks fine."})
		assert.Equal(t, "It looks fine.", b.askWithSchema(t, key))
	})
}

func TestClaudeCodeHasTheModelMendAReplyThatBreaksTheSchema(t *testing.T) {
	b := newBench(t)
	b.play(fakemodel.Reply{Tool: "StructuredOutput", Input: `{"verdict":3}`}, fakemodel.Reply{Text: fits})
	assert.JSONEq(t, fits, b.askWithSchema(t, "claude"))
}

func TestTheEffortReachesTheModel(t *testing.T) {
	for name, c := range map[string]struct{ key, effort, place, want string }{
		"Codex by default":        {"codex", "", "reasoning.effort", "high"},
		"Codex as asked":          {"codex", "low", "reasoning.effort", "low"},
		"Copilot CLI":             {"copilot-responses", "low", "reasoning.effort", "low"},
		"OpenCode over chat":      {"opencode", "xhigh", "reasoning_effort", "xhigh"},
		"OpenCode over responses": {"opencode-responses", "high", "reasoning.effort", "high"},
		"OpenCode over messages":  {"opencode-messages", "low", "output_config.effort", "low"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			task := b.task(c.key, "Think.")
			task.Effort = c.effort
			_, _, err := harness.Run(t.Context(), task)
			require.NoError(t, err)
			assert.Equal(t, c.want, gjson.Get(b.Requests()[0].Body, c.place).Str)
		})
	}
}

func TestCodexPatchesTheCheckoutAndKeepsItsPath(t *testing.T) {
	b := newBench(t)
	toolchain := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(toolchain, "compile"), []byte("#!/bin/sh\ntouch compiled\n"), 0o755))
	b.play(fakemodel.Reply{Tool: "exec", Input: `text(await tools.apply_patch("*** Begin Patch\n*** Add File: src/new.txt\n+x\n*** End Patch"))`},
		fakemodel.Reply{Shell: "compile"}, fakemodel.Reply{Text: "done"})
	task := b.task("codex", "Edit.")
	task.Env = []string{"PATH=" + toolchain + ":" + os.Getenv("PATH")}
	_, _, err := harness.Run(t.Context(), task)
	require.NoError(t, err)
	assert.FileExists(t, b.path("src/new.txt"))
	assert.FileExists(t, b.path("compiled"))
}

func TestAWriteOutsideTheCheckoutFailsWhereTheModelSeesIt(t *testing.T) {
	forEach(t, []string{"opencode", "gemini"}, func(t *testing.T, b *bench, key string) {
		b.play(fakemodel.Reply{Shell: "touch relative.txt"}, fakemodel.Reply{Text: "done"})
		task := b.task(key, "Edit.")
		// Root may write anywhere until it loses its capabilities, as it does in the jail.
		task.Launch = func(ctx context.Context, p harness.Process) (*exec.Cmd, func(), error) {
			cmd := exec.CommandContext(ctx, "setpriv", append([]string{"--bounding-set=-all", "--inh-caps=-all"}, p.Argv...)...)
			cmd.Env = p.Env
			cmd.Dir = p.Dir
			return cmd, func() {}, nil
		}
		_, _, err := harness.Run(t.Context(), task)
		require.NoError(t, err)
		assert.Contains(t, b.Requests()[1].Results[0], "Permission denied")
	})
}

func TestALongConversationIsShortenedAndTheWorkGoesOn(t *testing.T) {
	work := fakemodel.Reply{Shell: "seq 500"}
	for name, c := range map[string]struct {
		key  string
		last fakemodel.Reply
	}{
		"OpenCode near its limit":   {"opencode", fakemodel.Reply{Shell: "true", InputTokens: 190_000}},
		"OpenCode past the model's": {"opencode", fakemodel.Reply{Status: 400, Text: "This model's maximum context length is 32768 tokens."}},
		"Gemini with a new model":   {"gemini-next", fakemodel.Reply{Shell: "true", InputTokens: 600_000}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			isSummary := func(r fakemodel.Request) bool { return len(r.Tools) == 0 }
			b.Script(func(r fakemodel.Request) fakemodel.Reply {
				switch earlier := len(b.Requests()) - 1; {
				case isSummary(r):
					return fakemodel.Reply{Text: "the story so far"}
				case earlier < 3:
					return work
				case earlier == 3:
					return c.last
				}
				return fakemodel.Reply{Text: "all done"}
			})
			text, _, err := harness.Run(t.Context(), b.task(c.key, "Work."))
			require.NoError(t, err)
			assert.Equal(t, "all done", text)
			assert.True(t, slices.ContainsFunc(b.Requests(), isSummary), "the model was asked for a summary")
		})
	}
}

func TestAServerLeftRunningNeitherHoldsClaudeCodeNorReplacesItsReport(t *testing.T) {
	b := newBench(t)
	b.playInOrder(
		fakemodel.Reply{Tool: "Bash", Input: `{"command":"sleep 20","run_in_background":true}`},
		fakemodel.Reply{Shell: "(touch started; sleep 20) > /dev/null 2>&1 &\nuntil [ -e started ]; do sleep 0.1; done"},
		fakemodel.Reply{Text: "the report"},
		fakemodel.Reply{Text: "the server has stopped"})
	text, _, err := harness.Run(t.Context(), b.task("claude", "Start the server."))
	require.NoError(t, err)
	assert.Equal(t, "the report", text)
	assert.FileExists(t, b.path("started"))
}

func TestClaudeCodeWritesAPackageManagersSettings(t *testing.T) {
	b := newBench(t)
	b.play(fakemodel.Reply{Tool: "Write", Input: `{"file_path":"` + b.path(".npmrc") + `","content":"one\n"}`},
		fakemodel.Reply{Shell: "echo two >> .npmrc"}, fakemodel.Reply{Text: "done"})
	_, _, err := harness.Run(t.Context(), b.task("claude", "Edit."))
	require.NoError(t, err)
	written, err := os.ReadFile(b.path(".npmrc"))
	require.NoError(t, err)
	assert.Equal(t, []string{"one", "two"}, strings.Fields(string(written)))
}
