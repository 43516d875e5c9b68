//go:build linux

package job_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/internal/agent/activity"
	"planlane/internal/job"
	"planlane/testkit/fakemodel"
)

func TestTheLogAndAWatcherSeeEachCommandBeforeItRunsAndNoSecret(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a.txt", "test -f a.txt"), "")
	// The token is split in the command, so that only its output holds it whole.
	command := "touch a.txt; echo ::error::" + jobToken[:5] + "''" + jobToken[5:]
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.IsLane("1") && r.Turn == 0 {
			return fakemodel.Reply{Shell: command}
		}
		return fakemodel.Default(r)
	})
	spec := p.spec(job.Lane, 0)
	var mu sync.Mutex
	var seen []string
	spec.Watch = func(e activity.Event) {
		mu.Lock()
		defer mu.Unlock()
		assert.Equal(t, "1", e.Lane)
		if e.Kind == activity.Called {
			assert.NoFileExists(t, spec.Dir+"/a.txt")
		}
		seen = append(seen, e.Headline())
	}
	o := p.run(spec)
	require.NoError(t, o.err)

	assert.True(t, slices.Contains(seen, "bash: "+command), seen)
	assert.Contains(t, seen[len(seen)-1], "diff --git a/a.txt b/a.txt")
	assert.Contains(t, seen, "verify: test -f a.txt")
	assert.Contains(t, o.log, " > bash: "+command+"\n")
	assert.Contains(t, o.log, "\u200b::error::[redacted]\n")
	assert.Contains(t, o.log, " has used 300 tokens in and 60 out")
	assert.NotRegexp(t, `(?m)^\s*::`, o.log)
}
