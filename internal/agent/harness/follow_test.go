//go:build unix

package harness_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/internal/agent/activity"
	"planlane/internal/agent/harness"
)

func TestOnALoginAWatcherSeesWhatClaudeCodeDoesAsItDoesIt(t *testing.T) {
	bin := t.TempDir()
	// It writes a line in two parts, and goes on only once the watcher has seen the call.
	fakeProgram(t, bin, "claude", `
printf '{"type":"assistant","message":{"model":"the-model","content":[{"type":"tool_use","name":"Bash","input":{"comm'
sleep 0.15
echo 'and":"ls"}}]}}'
until [ -f seen ]; do sleep 0.05; done
echo '{"type":"user","message":{"role":"user","content":[{"type":"tool_result","content":"a.txt"}]}}'
echo '{"type":"result","subtype":"success","is_error":false,"result":"done","usage":{"input_tokens":1200,"output_tokens":7}}'`)
	task := harness.Task{Model: catalog.New("m", "the-model", "anthropic", catalog.Claude), Dir: t.TempDir(), Login: true}
	task.Getenv = environment(map[string]string{"PATH": bin + ":" + systemPath})
	task.Budget.Seconds = 60
	var seen []string
	task.Watch = func(e activity.Event) {
		seen = append(seen, e.Headline())
		assert.NoError(t, os.WriteFile(filepath.Join(task.Dir, "seen"), nil, 0o600))
	}
	_, _, err := harness.Run(t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, []string{"Bash: ls", "a.txt", "1,200 tokens in and 7 out"}, seen)
}
