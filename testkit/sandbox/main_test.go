package sandbox_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/testkit/sandbox"
)

const asCommand = "PLANLANE_TEST_AS_SANDBOX"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(sandbox.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// command is the sandbox as a process of its own. It must leave no files behind.
func command(t *testing.T, args ...string) *exec.Cmd {
	if testing.Short() {
		t.Skip("it builds programs and runs act")
	}
	if runtime.GOOS != "linux" {
		t.Skip("lanes need Linux")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	tmp := t.TempDir()
	t.Cleanup(func() {
		left, err := os.ReadDir(tmp)
		assert.NoError(t, err)
		assert.Empty(t, left)
	})
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "TMPDIR="+tmp)
	return cmd
}

type result struct {
	code           int
	stdout, stderr string
}

func finish(t *testing.T, cmd *exec.Cmd) result {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Start())
	_ = cmd.Wait()
	t.Log(stdout.String(), stderr.String())
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func write(t *testing.T, dir, name, content string) string {
	name = filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

// task is a lane that waits for no other.
func task(id, files, verify string) string {
	return "### Task " + id + ": Do part " + id + "\n\n**Dependencies:** Blocked by: none | Parallel: yes\n**Files:** " + files +
		"\n\n- [ ] Run: `" + verify + "`\n  Expected: PASS\n\n"
}
