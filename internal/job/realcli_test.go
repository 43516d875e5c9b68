//go:build linux

package job_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/internal/job"
	"planlane/testkit/fakemodel"
)

const realModels = `
models:
  claude: {id: claude-opus-4-8, provider: anthropic, base_url: %[1]s, key_env: %[2]s}
  codex: {id: gpt-5.6-sol, provider: openai, base_url: %[1]s/v1, key_env: %[2]s}
  opencode: {id: deepseek/deepseek-v4, provider: openrouter, base_url: %[1]s/v1, key_env: %[2]s}
  gemini: {id: gemini-2.5-pro, provider: google, base_url: %[1]s, key_env: %[2]s}
  copilot: {id: gpt-6.1-sol, provider: copilot, base_url: %[1]s/copilot, key_env: %[2]s}
classes: {planner: claude, executors: [%[3]s], reviewers: [claude, codex, opencode, gemini]}
`

// withRealCLIs is a jailed project whose harnesses are the real ones. .ci/agent-clis runs its tests.
func withRealCLIs(t *testing.T, executor string) *project {
	tools := os.Getenv("PLANLANE_AGENT_CLIS")
	if tools == "" {
		t.Skip("this test needs the real agent CLIs; run .ci/agent-clis")
	}
	addresses, err := net.InterfaceAddrs()
	require.NoError(t, err)
	for _, address := range addresses {
		require.True(t, address.(*net.IPNet).IP.IsLoopback(), "run this test through .ci/agent-clis, which cuts the network off")
	}

	p := newProject(t, jailed, step(1, "greeting.txt", "grep -q hello greeting.txt"), "echo hello > sample.txt")
	p.configure(fmt.Sprintf(realModels, p.url, fakemodel.KeyEnv, executor))
	p.env["PLANLANE_TOOLS"], p.order.Budget = tools, ledger.Budget{Requests: 10, Seconds: 300}
	return p
}

func TestRealCLIsEditFromInsideTheJail(t *testing.T) {
	for _, cli := range []string{"claude", "codex", "opencode", "gemini", "copilot"} {
		t.Run(cli, func(t *testing.T) {
			p := withRealCLIs(t, cli)
			p.configure(fmt.Sprintf(realModels, p.url, fakemodel.KeyEnv, cli) + "setup: cp sample.txt ~/from-setup")
			// Some harnesses start outside the checkout, and are told where it is.
			spec := p.spec(job.Lane, 0)
			p.modelRuns("cd " + spec.Dir + " && cp ~/from-setup greeting.txt; env; ls /run/planlane")

			lane := p.run(spec)

			require.NoError(t, lane.err, lane.log+p.modelSaw())
			assert.Equal(t, []ledger.Change{{Path: "greeting.txt", Mode: ledger.ModeFile, Content: []byte("hello\n")}}, lane.Changes)
			assert.Contains(t, p.modelSaw(), "objects", "only the jail has that folder")
			assert.NotContains(t, p.modelSaw(), fakemodel.Key)
		})
	}
}

func TestRealCLIsAreStoppedAtPreflightWhenAnotherModelAnswers(t *testing.T) {
	for _, cli := range []string{"claude", "codex"} {
		t.Run(cli, func(t *testing.T) {
			p := withRealCLIs(t, cli)
			p.provider.Script(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Text: "pong", Model: "cheaper-model"} })

			assert.Regexp(t, "failed its preflight.*cheaper-model", p.lane(0).Problem)
			for _, request := range p.provider.Requests() {
				assert.False(t, strings.Contains(request.Body, "Do part 1."), "the lane's prompt was sent")
			}
		})
	}
}

func TestRealCLIsReviewFromInsideTheJail(t *testing.T) {
	review := reviewed(withRealCLIs(t, "claude"))

	require.NoError(t, review.err, review.log)
	assert.Len(t, review.Answers, 4)
}

// readCall is how a model asks its harness for a file.
func readCall(r fakemodel.Request, path string) fakemodel.Reply {
	return map[string]fakemodel.Reply{
		"messages":  {Tool: "Read", Input: `{"file_path":"` + path + `"}`},
		"responses": {Shell: "cat " + path},
		"chat":      {Tool: "read", Input: `{"filePath":"` + path + `"}`},
		"gemini":    {Tool: "read_file", Input: `{"file_path":"` + path + `"}`},
	}[r.API]
}

func TestRealCLIsInTheJailTakeNoInstructionsFromTheCheckout(t *testing.T) {
	p := withRealCLIs(t, "gemini")
	p.commit("mkdir src; echo PLANTED | tee GEMINI.md > rules; ln -s ../rules src/GEMINI.md; echo the-file > src/file")
	spec := p.spec(job.Lane, 0)
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		switch {
		case r.IsProbe() || r.Turn > 1:
			return fakemodel.Default(r)
		case r.Turn == 0:
			// It loads a folder's instructions once it reads a file there.
			return readCall(r, spec.Dir+"/src/file")
		}
		return fakemodel.Reply{Shell: "cd " + spec.Dir + " && cp sample.txt greeting.txt"}
	})

	lane := p.run(spec)

	require.NoError(t, lane.err, lane.log)
	assert.Equal(t, []string{"greeting.txt"}, lane.paths())
	assert.Contains(t, p.modelSaw(), "the-file")
	for _, request := range p.provider.Requests() {
		assert.False(t, strings.Contains(request.Body, "PLANTED"), "a GEMINI.md was sent")
	}
}

func TestRealCLIsReadALongDiffThatTheCheckoutTriesToHide(t *testing.T) {
	p := withRealCLIs(t, "claude")
	inspecting(p, "(echo the-first-line; seq 100000) > greeting.txt; echo '*' | tee .gitignore .ignore > .geminiignore")
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Turn == 0 {
			return readCall(r, partsFolder.FindStringSubmatch(r.Prompt)[1]+"/part-1.txt")
		}
		assert.Contains(t, r.Results[0], "+the-first-line", r.Model)
		assert.Contains(t, r.Results[0], "+900", r.Model)
		return r.Review()
	})

	review := p.review()

	require.NoError(t, review.err, review.log)
	assert.Len(t, p.provider.Requests(), 2*len(review.Answers))
}
