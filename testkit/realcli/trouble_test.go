//go:build linux

package realcli_test

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/internal/agent/harness"
	"planlane/testkit/fakemodel"
)

// playInOrder scripts one reply for each request, whatever the conversation holds. The last one repeats.
func (b *bench) playInOrder(replies ...fakemodel.Reply) {
	var served atomic.Int64
	b.Script(func(fakemodel.Request) fakemodel.Reply { return replies[min(int(served.Add(1)), len(replies))-1] })
}

func TestEachOutlastsAProvidersTrouble(t *testing.T) {
	forEach(t, quickHarnesses, func(t *testing.T, b *bench, key string) {
		b.playInOrder(
			fakemodel.Reply{Status: 529}, fakemodel.Reply{Status: 529}, fakemodel.Reply{Status: 529},
			fakemodel.Reply{Shell: "touch " + b.path("edited")},
			fakemodel.Reply{Status: 429}, fakemodel.Reply{Fault: fakemodel.Empty}, fakemodel.Reply{Fault: fakemodel.Dropped},
			fakemodel.Reply{Text: "all done"})
		b.base.Budget.Requests = 2
		text, usage, err := harness.Run(t.Context(), b.task(key, "Edit."))
		require.NoError(t, err)
		assert.Equal(t, "all done", text)
		assert.EqualValues(t, 2*fakemodel.InputTokens, usage.InputTokens)
		assert.FileExists(t, b.path("edited"))
	})
}

// Every reply after the edit breaks, until the harness has given up and been started again.
func TestEachStartsAgainAfterItDiesOfBrokenReplies(t *testing.T) {
	forEach(t, harnesses, func(t *testing.T, b *bench, key string) {
		b.Script(func(r fakemodel.Request) fakemodel.Reply {
			switch {
			case strings.Contains(r.Prompt, "An earlier attempt at this task was cut off"):
				return fakemodel.Reply{Text: "all done"}
			case r.Turn == 0:
				return fakemodel.Reply{Shell: "echo once >> " + b.path("edited")}
			}
			return fakemodel.Reply{Text: "halfway", Fault: fakemodel.Broken}
		})
		b.base.Budget.Requests = 50
		// Left alone, Claude Code tries for three minutes, and then asks without a stream.
		b.base.Env = []string{"CLAUDE_CODE_MAX_RETRIES=1", "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK=1"}
		text, _, err := harness.Run(t.Context(), b.task(key, "Edit."))
		require.NoError(t, err)
		assert.Equal(t, "all done", text)
		edited, err := os.ReadFile(b.path("edited"))
		require.NoError(t, err)
		assert.Equal(t, "once\n", string(edited))
	})
}
