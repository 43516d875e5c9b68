//go:build linux

package cli_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
)

// TestRealCLIsRunPlans is TestRunScripts with the real Claude Code and Codex on PATH, and the example as the repository.
func TestRealCLIsRunPlans(t *testing.T) {
	tools := os.Getenv("PLANLANE_AGENT_CLIS")
	if tools == "" {
		t.Skip("this test needs the real agent CLIs; run .ci/agent-clis")
	}
	addresses, err := net.InterfaceAddrs()
	require.NoError(t, err)
	for _, address := range addresses {
		require.True(t, address.(*net.IPNet).IP.IsLoopback(), "run this test through .ci/agent-clis, which cuts the network off")
	}
	claude, _ := filepath.Glob(tools + "/claude-*/node_modules/@anthropic-ai/claude-code-*")
	codex, _ := filepath.Glob(tools + "/codex-*/node_modules/.bin")
	examples, err := filepath.Abs("../../../../examples")
	require.NoError(t, err)

	params := scriptParams()
	params.Dir = "testdata/realcli"
	params.Setup = func(env *testscript.Env) error {
		path := env.Getenv("PATH")
		if err := os.CopyFS(filepath.Join(env.WorkDir, "repo"), os.DirFS(filepath.Join(examples, "greeter"))); err != nil {
			return err
		}
		err := setUpRun(env)
		env.Setenv("PATH", strings.Join(append(claude, codex...), ":")+":"+path)
		env.Setenv("EXAMPLES", examples)
		return err
	}
	testscript.Run(t, params)
}
