package sandbox_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADescriptionIsPlannedReviewedApprovedAndRunToGreen(t *testing.T) {
	t.Parallel()
	played := finish(t, command(t, "--goal", "Greet people in French\n\nLet two lanes collide at first."))
	require.Zero(t, played.code)
	rest := played.stdout
	for _, want := range []string{
		"plan(greet-people-in-french): Write the plan", "docs/plans/greet-people-in-french/plan.json", "planlane / review: success",
		"== writer approves", "== maintainer adds the label", "Wave 1 complete", "src/core.txt", "Wave 2 complete", "repairs: 1", "The pull request may merge.",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		require.True(t, found, "%q did not come in its turn", want)
	}
}

// The App's part differs only in its queue, which the app package tests.
func TestAnIssueBecomesAGreenPullRequestThroughTheWorkflows(t *testing.T) {
	t.Parallel()
	played := finish(t, command(t, "--host", "action", "--issue", "--goal", "Greet people in French"))
	require.Zero(t, played.code)
	for _, want := range []string{"the plan will be in #2", "(draft: true)", "plan(greet-people-in-french): Write the plan", "Wave 2 complete", "The pull request may merge."} {
		require.Contains(t, played.stdout, want)
	}
}
