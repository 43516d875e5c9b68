package planner

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/engine/planning"
)

// composer takes answers for a new plan in an empty repository.
func composer(t require.TestingT) *session {
	s := &session{Request: Request{Config: config.Default(), Tree: &plan.Tree{Kinds: map[string]plan.Kind{}, Content: map[string][]byte{}}}, inputs: &inputs{}}
	var err error
	s.Assignment, err = planning.Assign(s.Tree, s.Config, planning.Wish{Goal: "Add coupons"})
	require.NoError(t, err)
	return s
}

func TestNoWordsOfAPlannerMakeItsSummaryDisagreeWithItsLanes(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"word", " ", "\n", "\n\n", "```", "````", "`", "## Layer 7", "### ghost: a lane", "- l-0: again", "**Files:** `other.go`", "Files: other.go",
		"| lane | files |\n|---|---|\n| l-1 | x.go |", "<!--", "-->", "[x]", "---", "l-1", "\r", "@team", "\x00", "<!-- planlane:summary -->",
	})
	words := rapid.Custom(func(t *rapid.T) string { return "a" + strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), "") })
	rapid.Check(t, func(t *rapid.T) {
		answer := draft{Goal: words.Draw(t, "goal"), Criteria: rapid.SliceOfN(words, 0, 2).Draw(t, "criteria"), NonGoals: []string{"l-1: not this"}}
		for number := range rapid.IntRange(1, 3).Draw(t, "layers") {
			lane, _ := json.Marshal(map[string]any{
				"id": fmt.Sprintf("l-%d", number), "title": words.Draw(t, "title"), "instructions": words.Draw(t, "text"), "model_hint": words.Draw(t, "hint"),
				"files": rapid.SliceOfN(rapid.SampledFrom([]string{"a.go", "b/", "c/*.go", "app/[id]/page.tsx", "d/{e,f}.go", "my file.txt", "Makefile"}), 1, 3).Draw(t, "files"), "verify": "make test",
			})
			answer.Layers = append(answer.Layers, layer{number, []json.RawMessage{lane}})
		}
		text, _ := json.Marshal(answer)
		s := composer(t)
		faults, err := s.checkProposal(&proposal{text: string(text)}, 0)
		require.NoError(t, err)
		require.Empty(t, faults, "%s", s.Changes[1].Content)
	})
}

func FuzzTake(f *testing.F) {
	f.Add(`Here: {"goal": "g", "layers": [{"layer": 0, "lanes": [{"id": "a", "files": ["a"], "verify": "make test"}]}], "entangled": [{"lanes": ["a"]}]}`)
	f.Add("```json\n" + `{"goal": "g", "layers": [{"layer": -1, "lanes": [1, null, {"id": 2}]}], "blockers": ["b"]}` + "\n```")
	f.Fuzz(func(t *testing.T, text string) {
		s := composer(t)
		if _, err := s.checkProposal(&proposal{text: text}, 0); err == nil {
			require.NotEmpty(t, s.Report.Plan.Lanes)
			require.Len(t, s.Changes, 3)
		}
	})
}

func BenchmarkTake(b *testing.B) {
	for _, count := range []int{300, 3000} {
		lanes := make([]string, count)
		for i := range lanes {
			lanes[i] = fmt.Sprintf(`{"id": "l%d", "title": "A lane", "files": ["src/%[1]d.go"], "verify": "go test ./...", "model_hint": "breadth"}`, i)
		}
		answer := &proposal{text: `{"goal": "g", "layers": [{"layer": 0, "lanes": [` + strings.Join(lanes, ",") + `]}]}`}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				_, err := composer(b).checkProposal(answer, 0)
				require.NoError(b, err)
			}
		})
	}
}
