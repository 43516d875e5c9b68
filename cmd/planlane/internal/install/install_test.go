package install_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/action"
	"planlane/cmd/planlane/internal/install"
)

type files = map[string]string

func TestOtherModelsLeaveTheRestOfAConfigAlone(t *testing.T) {
	const classes = "classes:\n  executors: [sol]\n"
	for before, after := range (files{
		"":                                 "\n" + classes,
		"# Ours.\nfrozen_paths: [LICENSE]": "# Ours.\nfrozen_paths: [LICENSE]\n" + classes,
		"classes: {executors: opus48}\n\n# Two people.\napprove: {count: 2}\n":              classes + "\n# Two people.\napprove: {count: 2}\n",
		"merge: approved\r\nclasses:\r\n  executors:\r\n\r\n  - opus48\r\n  reviewers: all": "merge: approved\r\nclasses:\r\n  executors: [sol]\r\n  reviewers: all\r\n",
	}) {
		edited, err := install.WithModels([]byte(before), install.Models{Executors: []string{"sol"}})

		require.NoError(t, err)
		assert.Equal(t, after, string(edited))
	}
	for _, layout := range []string{"{merge: approved}", "\"classes\": {executors: opus48}\n", "  merge: approved\n"} {
		_, err := install.WithModels([]byte(layout), install.Models{Executors: []string{"sol"}})

		require.ErrorContains(t, err, "stay as they are", layout)
	}
}

func TestTheWorkflowsShowTheChoicesThatMadeThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(name string, values ...string) string { return rapid.SampledFrom(values).Draw(t, name) }
		chosen := action.WorkflowOptions{
			Uses: pick("uses", "acme/planlane@v1", "acme/tools/planlane@0123abc"), AppSlug: pick("app", "", "lanes", "123"),
			Binary: pick("binary", "", `/opt/my "tools"/planlane`), Environment: pick("environment", "", "model: keys"), RunsOn: pick("runner", "ubuntu-latest", "big"),
			Secrets: strings.Fields(pick("secrets", "A_KEY", "A_KEY B_KEY")),
		}
		chosen.LandingApp = chosen.AppSlug == "" && rapid.Bool().Draw(t, "landing")
		chosen.SeparateReviews = chosen.AppSlug != "" || rapid.Bool().Draw(t, "separate reviews")
		workflows, err := action.Workflows(chosen)
		require.NoError(t, err)

		assert.Equal(t, chosen, install.Files(workflows).Options())
		assert.Equal(t, chosen.AppSlug == "", install.Files(workflows).RunsLoop())
		assert.Subset(t, install.Paths, slices.Collect(maps.Keys(workflows)))
	})
}
