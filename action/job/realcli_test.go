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

	"planlane/action/job"
	"planlane/engine/ledger"
	"planlane/internal/fakemodel"
)

const realModels = `
models:
  claude: {id: claude-opus-4-8, provider: anthropic, base_url: %[1]s, key_env: %[2]s}
  codex: {id: gpt-5.6-sol, provider: openai, base_url: %[1]s/v1, key_env: %[2]s}
  opencode: {id: deepseek/deepseek-v4, provider: openrouter, base_url: %[1]s/v1, key_env: %[2]s}
  gemini: {id: gemini-2.5-pro, provider: google, base_url: %[1]s, key_env: %[2]s}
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
	for _, cli := range []string{"claude", "codex", "opencode", "gemini"} {
		t.Run(cli, func(t *testing.T) {
			p := withRealCLIs(t, cli)
			// Some harnesses start outside the checkout, and are told where it is.
			spec := p.spec(job.Lane, 0)
			p.modelRuns("cd " + spec.Dir + " && cp sample.txt greeting.txt; env; ls /run/planlane")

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
