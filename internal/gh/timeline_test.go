package gh_test

import (
	"sync"
	"testing"

	"planlane/internal/gh"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func commandsOn(t *testing.T, f *fixture, expected int) map[string]int {
	pull, err := f.client.Pull(t.Context(), f.pull, gh.Expect{TimelineItems: expected})
	require.NoError(t, err)
	seen := map[string]int{}
	for _, event := range pull.Events {
		seen[event.ID]++
	}
	require.Len(t, seen, len(pull.Events), "a command was read twice")
	return seen
}

func TestATimelineIsReadWholeWhateverWasExpected(t *testing.T) {
	f, given := failing(t), 0
	for _, items := range []int{99, 100, 101, 198, 199, 200, 298} {
		for ; given < items; given++ {
			f.As("writer").Comment(f.pull, "/planlane help")
		}
		for _, expected := range []int{0, 150, items, 400} {
			before := f.client.Requests()
			assert.Len(t, commandsOn(t, f, expected), items, "expecting %d", expected)
			if expected == items {
				assert.LessOrEqual(t, f.client.Requests()-before, 1+items/99)
			}
		}
	}
}

func TestDeletingACommentBetweenPagesHidesNoCommand(t *testing.T) {
	f := failing(t)
	var chatter []int64
	for range 3 {
		chatter = append(chatter, f.As("stranger").Comment(f.pull, "+1"))
	}
	for range 150 {
		f.As("writer").Comment(f.pull, "/planlane revoke")
	}
	var once sync.Once
	f.Intercept(func(r fakegithub.Request) fakegithub.Fault {
		if r.Operation == "PullTimeline" {
			once.Do(func() {
				for _, id := range chatter {
					f.As("stranger").DeleteComment(id)
				}
			})
		}
		return fakegithub.Fault{}
	})
	assert.Len(t, commandsOn(t, f, 0), 150)
}

func TestPagesThatWereWronglyExpectedFailNothing(t *testing.T) {
	f := failing(t)
	f.As("writer").Comment(f.pull, "/planlane help")
	f.Intercept(func(r fakegithub.Request) fakegithub.Fault {
		if r.Operation == "PullTimeline" {
			return fakegithub.Fault{Kind: fakegithub.Forbidden}
		}
		return fakegithub.Fault{}
	})
	assert.Len(t, commandsOn(t, f, 400), 1)
}
