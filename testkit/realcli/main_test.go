//go:build linux

// Package realcli_test runs the real agent CLIs against the scripted provider. See .ci/agent-clis.
package realcli_test

import (
	"context"
	"flag"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/internal/agent/harness"
	"planlane/testkit/fakemodel"
)

var (
	tools   = os.Getenv("PLANLANE_AGENT_CLIS")
	install = flag.Bool("install", false, "install the pinned CLIs under $PLANLANE_AGENT_CLIS, and run no test")
)

// patience is far beyond any run, so that a loaded machine fails no test.
const patience = 5 * time.Minute

// Each harness has a model of its own name. The rest cover the other APIs that a harness speaks.
const models = `
models:
  claude: {id: claude-opus-4-8, provider: anthropic, base_url: %[1]s}
  codex: {id: gpt-5.6-sol, provider: openai, base_url: %[1]s/v1}
  opencode: {id: deepseek/deepseek-v4, provider: openrouter, base_url: %[1]s/v1}
  gemini: {id: gemini-2.5-pro, provider: google, base_url: %[1]s}
  copilot: {id: claude-sonnet-5.5, provider: copilot, base_url: %[1]s/copilot}
  copilot-responses: {id: gpt-6.1-sol, provider: copilot, base_url: %[1]s/copilot}
  copilot-chat: {id: gemini-4-carbon, provider: copilot, base_url: %[1]s/copilot}
  claude-vertex: {id: claude-opus-5-5, provider: vertex, base_url: %[1]s/vertex/v1/projects/p/locations/global}
  gemini-vertex: {id: gemini-4-carbon, provider: vertex, base_url: %[1]s/vertex/v1/projects/p/locations/global}
  codex-azure: {id: gpt-6.2-sol, provider: azure, base_url: %[1]s/azure/openai/v1}
  claude-bedrock: {id: us.anthropic.claude-opus-5, provider: bedrock, base_url: %[1]s}
  opencode-messages: {id: claude-sonnet-4-6, provider: anthropic, base_url: %[1]s, harness: opencode}
  opencode-responses: {id: gpt-5.5, provider: openai, base_url: %[1]s/v1, harness: opencode}
  opencode-gemini: {id: gemini-2.5-flash, provider: google, base_url: %[1]s, harness: opencode}
  gemini-next: {id: gemini-9-pro, provider: google, base_url: %[1]s}
  opus5: {base_url: %[1]s, harness: opencode}
`

var (
	// Copilot CLI takes seconds to unpack itself at each start, so tests that are mostly of the gateway leave it out.
	quickHarnesses = []string{"claude", "codex", "opencode", "gemini"}
	harnesses      = slices.Concat(quickHarnesses, []string{"copilot"})
)

func TestMain(m *testing.M) {
	flag.Parse()
	if !*install {
		os.Exit(m.Run())
	}
	var wanted []catalog.Model
	for _, name := range harnesses {
		wanted = append(wanted, catalog.Model{Harnesses: []catalog.Harness{catalog.Harness(name)}})
	}
	if err := harness.Install(context.Background(), tools, os.Getenv, wanted...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// bench is a provider, a config that points at it, and a checkout.
type bench struct {
	*fakemodel.Provider
	url  string
	cfg  *config.Config
	base harness.Task
}

func newBench(t *testing.T, reviewers ...string) *bench {
	if tools == "" {
		t.Skip("PLANLANE_AGENT_CLIS does not name a folder with the real CLIs; .ci/agent-clis installs them and runs this test")
	}
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, i := range interfaces {
		require.False(t, i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0, "the real CLIs run only where loopback is the whole network; use .ci/agent-clis")
	}
	t.Parallel()

	b := &bench{Provider: fakemodel.New()}
	server := httptest.NewServer(b.Provider)
	t.Cleanup(server.Close)
	b.url = server.URL
	b.cfg, err = config.Load(fmt.Appendf(nil, models, b.url), nil)
	require.NoError(t, err)
	b.cfg.Classes.Reviewers = reviewers

	variables := map[string]string{"PATH": os.Getenv("PATH")}
	for _, provider := range catalog.Providers {
		variables[provider.KeyEnv] = fakemodel.Key
	}
	b.base = harness.Task{
		Dir:    t.TempDir(),
		Tools:  tools,
		Budget: ledger.Budget{Requests: 10, Seconds: int(patience.Seconds())},
		Getenv: func(name string) string { return variables[name] },
	}
	require.NoError(t, exec.Command("git", "init", "--quiet", b.base.Dir).Run())
	return b
}

func (b *bench) task(key, prompt string) harness.Task {
	task := b.base
	task.Model, task.Prompt = b.cfg.Models[key], prompt
	return task
}

func (b *bench) path(name string) string { return filepath.Join(b.base.Dir, name) }

func (b *bench) write(t *testing.T, name, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	require.NoError(t, os.WriteFile(b.path(name), []byte(content), 0o644))
}

// play scripts one reply for each turn.
func (b *bench) play(turns ...fakemodel.Reply) {
	b.Script(func(r fakemodel.Request) fakemodel.Reply { return turns[min(r.Turn, len(turns)-1)] })
}

func forEach(t *testing.T, keys []string, test func(t *testing.T, b *bench, key string)) {
	t.Parallel()
	for _, key := range keys {
		t.Run(key, func(t *testing.T) { test(t, newBench(t, key), key) })
	}
}
