package dialect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/engine/plan"
)

// Whatever a plan states, if that has no cycle, the order inferred for its
// silent lanes adds none, and leaves no two of them side by side.
func TestInferredOrderAgreesWithStatedOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 8).Draw(t, "lanes")
		ids := make([]int, count)
		for i := range ids {
			ids[i] = i + 1
		}
		// A lane may depend only on a lower id, wherever that stands in the document.
		var text strings.Builder
		var silent []string
		for _, id := range rapid.Permutation(ids).Draw(t, "document") {
			fmt.Fprintf(&text, "## Task %d\n", id)
			switch other := rapid.IntRange(-1, id-1).Draw(t, "dependency"); other {
			case -1:
				silent = append(silent, fmt.Sprint(id))
			case 0:
				text.WriteString("Depends on: none\n")
			default:
				fmt.Fprintf(&text, "Depends on: Task %d\n", other)
			}
		}
		p := readOne("PLAN.md", text.String())
		require.Len(t, p.Lanes, count)
		for _, lane := range p.Lanes {
			require.NotContains(t, ancestors(p, lane.ID), lane.ID)
		}
		for i, id := range silent {
			for _, other := range silent[:i] {
				require.True(t, slices.Contains(ancestors(p, id), other) || slices.Contains(ancestors(p, other), id), "%s beside %s", id, other)
			}
		}
	})
}

func ancestors(p *plan.Plan, id string) []string {
	var all []string
	for pending := []string{id}; len(pending) > 0; pending = pending[1:] {
		at := slices.IndexFunc(p.Lanes, func(lane plan.Lane) bool { return lane.ID == pending[0] })
		for _, other := range follows(p, p.Lanes[at]) {
			if !slices.Contains(all, other) {
				all, pending = append(all, other), append(pending, other)
			}
		}
	}
	return all
}
