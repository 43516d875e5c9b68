//go:build linux

package realcli_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/internal/agent/activity"
	"planlane/internal/agent/harness"
	"planlane/testkit/fakemodel"
)

func TestAWatcherSeesTheCommandsOfEachAndTheirOutput(t *testing.T) {
	forEach(t, harnesses, func(t *testing.T, b *bench, key string) {
		b.play(fakemodel.Reply{Shell: "expr 6000 + 42"}, fakemodel.Reply{Text: "all done"})
		var mu sync.Mutex
		var seen strings.Builder
		task := b.task(key, "Add them.")
		task.Watch = func(e activity.Event) {
			mu.Lock()
			defer mu.Unlock()
			if e.Kind != activity.Spent {
				seen.WriteString(string(e.Kind) + " " + e.Headline() + "\n")
			}
		}
		_, _, err := harness.Run(t.Context(), task)
		require.NoError(t, err)
		t.Log(seen.String())
		assert.Regexp(t, `^called .*expr 6000 \+ 42.*\nreturned .*6042.*\nsaid all done\n$`, seen.String())
	})
}
