//go:build linux

package realcli_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/state"
	"planlane/internal/agent/harness"
	"planlane/internal/agent/review"
	"planlane/testkit/fakemodel"
)

var (
	everyAPI = slices.Concat(harnesses, []string{"claude-bedrock", "opencode-messages", "opencode-responses", "opencode-gemini",
		"copilot-responses", "copilot-chat", "claude-vertex", "gemini-vertex", "codex-azure"})
	subject = review.Subject{PlanPath: "PLAN.md", Files: map[string][]byte{"PLAN.md": []byte("### Task 1: Greet\n")}}
)

func (b *bench) preflight(t *testing.T, key string) harness.ModelReport {
	return harness.Preflight(t.Context(), b.cfg, b.base, patience).Models[key]
}

func (b *bench) review(t *testing.T) state.ReviewVerdict {
	return state.JudgeReview(b.cfg, review.Run(t.Context(), b.cfg, b.cfg.Classes.Reviewers, subject, b.base), nil)
}

func TestPreflightFindsEachReachable(t *testing.T) {
	forEach(t, harnesses, func(t *testing.T, b *bench, key string) {
		report := b.preflight(t, key)
		require.Equal(t, "reachable", report.Status, report.Problem)
		assert.Contains(t, report.Resume, *report.SessionID)
		assert.Len(t, b.Requests(), 1)
	})
}

func TestEachEditsAFileOverEveryAPIThatItSpeaks(t *testing.T) {
	forEach(t, everyAPI, func(t *testing.T, b *bench, key string) {
		b.write(t, "old.txt", "to be deleted")
		b.play(fakemodel.Reply{Shell: "cd " + b.base.Dir + " && git status && rm old.txt && env | sort > edited.txt"}, fakemodel.Reply{Text: "all done"})
		task := b.task(key, "Write edited.txt.")
		task.Effort = "high"
		text, usage, err := harness.Run(t.Context(), task)
		require.NoError(t, err)
		assert.Equal(t, "all done", text)
		assert.Equal(t, []int64{2 * fakemodel.InputTokens, 2 * fakemodel.OutputTokens}, []int64{usage.InputTokens, usage.OutputTokens})

		environment, err := os.ReadFile(b.path("edited.txt"))
		require.NoError(t, err, b.Requests()[1].Results)
		assert.Contains(t, string(environment), "HOME=")
		assert.NotContains(t, string(environment), fakemodel.Key)
		entries, err := os.ReadDir(b.base.Dir)
		require.NoError(t, err)
		assert.Len(t, entries, 2, "only .git and the new file are left")
	})
}

// readCall is how a model asks each harness for a file.
func readCall(key, path string) fakemodel.Reply {
	return map[string]fakemodel.Reply{
		"claude":   {Tool: "Read", Input: `{"file_path":"` + path + `"}`},
		"codex":    {Shell: "cat " + path},
		"opencode": {Tool: "read", Input: `{"filePath":"` + path + `"}`},
		"copilot":  {Tool: "view", Input: `{"path":"` + path + `"}`},
		"gemini":   {Tool: "read_file", Input: `{"file_path":"` + path + `"}`},
	}[key]
}

func TestEachReviewsWithTheRepositoryToReadButNotToWrite(t *testing.T) {
	forEach(t, harnesses, func(t *testing.T, b *bench, key string) {
		b.write(t, "src/greet.go", "package greeting")
		write := map[string]fakemodel.Reply{
			"claude":   {Tool: "Write", Input: `{"file_path":"` + b.path("written") + `","content":"x"}`},
			"codex":    {Tool: "exec", Input: `text(await tools.apply_patch("*** Begin Patch\n*** Add File: ` + b.path("written") + `\n+x\n*** End Patch"))`},
			"opencode": {Tool: "write", Input: `{"filePath":"` + b.path("written") + `","content":"x"}`},
			"copilot":  {Tool: "create", Input: `{"path":"` + b.path("written") + `","file_text":"x"}`},
			"gemini":   {Tool: "write_file", Input: `{"file_path":"` + b.path("written") + `","content":"x"}`},
		}[key]
		b.play(readCall(key, b.path("src/greet.go")), write, fakemodel.Reply{Shell: "touch " + b.path("written")},
			fakemodel.Review(fakemodel.Finding{Severity: "major", Path: "PLAN.md", Line: 1, Title: "No test"}))

		verdict := b.review(t)
		require.Empty(t, verdict.Answers[0].Problem)
		require.Len(t, verdict.Open, 1)
		assert.Equal(t, "No test", verdict.Open[0].Title)
		assert.Contains(t, b.Requests()[0].Prompt, "1| ### Task 1: Greet")
		assert.Contains(t, b.Requests()[1].Results[0], "package greeting")
		assert.NoFileExists(t, b.path("written"))
	})
}

func TestEachIsCaughtWhenTheProviderServesAnotherModel(t *testing.T) {
	forEach(t, slices.Concat(harnesses, []string{"claude-bedrock"}), func(t *testing.T, b *bench, key string) {
		b.play(fakemodel.Reply{Text: "pong", Model: "claude-haiku-4-5"})
		assert.Equal(t, "substituted", b.preflight(t, key).Status)
		assert.Len(t, b.Requests(), 1)
	})
}

func TestBedrocksConverseIsUnverified(t *testing.T) {
	report := newBench(t, "opus5").preflight(t, "opus5")
	assert.Equal(t, "unverified", report.Status, report.Problem)
	assert.Contains(t, report.Problem, "set models.opus5.harness to claude")
}

func TestARejectedKeyIsNotRetried(t *testing.T) {
	forEach(t, quickHarnesses, func(t *testing.T, b *bench, key string) {
		b.play(fakemodel.Reply{Status: http.StatusUnauthorized})
		assert.Equal(t, harness.TerminalError, b.preflight(t, key).ReasonCode)
		assert.Len(t, b.Requests(), 1)
	})
}

func TestALoopIsStoppedByTheBudget(t *testing.T) {
	forEach(t, quickHarnesses, func(t *testing.T, b *bench, key string) {
		b.Script(func(r fakemodel.Request) fakemodel.Reply {
			return fakemodel.Reply{Shell: "echo " + strings.Repeat("x", r.Turn)}
		})
		b.base.Budget.Requests = 3
		_, _, err := harness.Run(t.Context(), b.task(key, "Loop."))
		assert.ErrorContains(t, err, "the budget is spent")
		assert.Len(t, b.Requests(), 3)
	})
}

func TestClaudeCodeAndCodexPassTheTwoFamilyGate(t *testing.T) {
	verdict := newBench(t, "claude", "codex").review(t)
	assert.True(t, verdict.Passed, verdict.Answers)
	assert.Equal(t, []string{"anthropic", "openai"}, verdict.Families)
}

func TestTwoAnthropicModelsDoNotPassTheTwoFamilyGate(t *testing.T) {
	verdict := newBench(t, "claude-bedrock", "opencode-messages").review(t)
	assert.Empty(t, verdict.Unanswered, verdict.Answers)
	assert.False(t, verdict.Passed)
	assert.Equal(t, []string{"anthropic"}, verdict.Families)
}

func TestALargeDiffReachesTheModelUnchanged(t *testing.T) {
	forEach(t, harnesses, func(t *testing.T, b *bench, key string) {
		outside := filepath.Join(t.TempDir(), "private.txt")
		require.NoError(t, os.WriteFile(outside, []byte("outside the checkout"), 0o600))
		diff := "@@ -1 +1 @@\n+import a from \"@scope/名\" // @" + outside + " \\@ $HOME !`id`\n" + strings.Repeat("+\tsome code\n", 30_000)
		answers := review.Run(t.Context(), b.cfg, []string{key}, review.Subject{Diff: diff}, b.base)
		require.Empty(t, answers[0].Problem)
		assert.True(t, strings.Contains(b.Requests()[0].Prompt, diff), "the prompt holds the diff")
		assert.False(t, strings.Contains(b.Requests()[0].Body, "outside the checkout"), "an @path pulled a file in")
	})
}

// The CLIs start commands in sessions of their own, which a kill of the group alone would miss.
func TestStoppingARunEndsTheCommandThatItStarted(t *testing.T) {
	forEach(t, harnesses, func(t *testing.T, b *bench, key string) {
		require.NoError(t, syscall.Mkfifo(b.path("alive"), 0o600))
		b.play(fakemodel.Reply{Shell: "sleep 60 > " + b.path("alive")}, fakemodel.Reply{Text: "the command ended"})
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		opened := make(chan *os.File, 1)
		go func() {
			// This waits until the command has opened the other end.
			alive, _ := os.Open(b.path("alive"))
			opened <- alive
			stop()
		}()
		_, _, err := harness.Run(ctx, b.task(key, "Hang."))
		require.ErrorContains(t, err, "context canceled")

		alive := <-opened
		defer alive.Close()
		require.NoError(t, alive.SetReadDeadline(time.Now().Add(20*time.Second)))
		_, err = io.ReadAll(alive)
		assert.NoError(t, err, "the command still holds its output open")
	})
}
