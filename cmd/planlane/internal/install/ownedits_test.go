package install_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/action"
	"planlane/cmd/planlane/internal/install"
)

// ownEdits each replace the first occurrence of a text in the work workflow.
var ownEdits = [][2]string{
	{"jobs:\n  lane:\n", "env:\n  PLANLANE_PASS_ENV: GOPROXY # our mirror\njobs:\n  lane:\n"},
	{"    runs-on: ubuntu-latest\n", "    runs-on: [self-hosted, linux]\n"},
	{"    steps:\n", "    services:\n      db:\n        image: postgres:17\n    steps:\n"},
	{"- name: Check that this run", "- uses: acme/harden@v2\n      - name: Check that this run"},
	{"      contents: read\n", "      contents: read\n      packages: read\n"},
	{"go-version: \"1.26\"\n", "go-version: \"1.20\"\n      # For the schema.\n      - run: |\n          install protoc\n"},
	{"actions/checkout@v7\n", "actions/checkout@0123abc # v7\n"},
	{"persist-credentials: false\n", "persist-credentials: false\n          fetch-depth: 0\n"},
	{"secrets.A_KEY }}\n", "secrets.TEAM_KEY }}\n"},
	{"retention-days: 14\n", "retention-days: 3\n"},
}

func TestAUsersEditsOutlastNewChoices(t *testing.T) {
	const ownJob = "  notify:\n    runs-on: small\n    steps:\n      - run: notify\n"
	rapid.Check(t, func(t *rapid.T) {
		generate := func(options action.WorkflowOptions, edits [][2]string) []byte {
			workflows, err := action.Workflows(options)
			require.NoError(t, err)
			text := string(workflows[action.WorkWorkflowPath])
			for _, edit := range edits {
				require.Contains(t, text, edit[0])
				text = strings.Replace(text, edit[0], edit[1], 1)
			}
			return []byte(text)
		}
		choose := func(uses string) action.WorkflowOptions {
			return action.WorkflowOptions{
				Uses: uses, AppSlug: rapid.SampledFrom([]string{"", "lanes"}).Draw(t, "app"), Environment: rapid.SampledFrom([]string{"", "keys"}).Draw(t, "environment"),
				Secrets: strings.Fields(rapid.SampledFrom([]string{"A_KEY", "A_KEY B_KEY"}).Draw(t, "secrets")),
				Setup:   []action.SetupStep{{Uses: "actions/setup-go@v6", With: map[string]string{"go-version": "1.26"}}},
			}
		}
		edits := rapid.SliceOfDistinct(rapid.SampledFrom(ownEdits), rapid.ID).Draw(t, "edits")
		earlier := choose("acme/planlane@v1")
		later := choose("acme/planlane@v2")
		found := install.Files{action.WorkWorkflowPath: append(generate(earlier, edits), ownJob...)}
		earlier.Setup = nil

		merged, err := found.WithOwnEdits(action.WorkWorkflowPath, generate(earlier, nil), generate(later, nil), later.Setup)

		require.NoError(t, err)
		assert.Equal(t, string(generate(later, edits))+ownJob, string(merged))
	})
}

func TestAnEnvironmentGainsDeploymentFalseUnlessTheUserSaidOtherwise(t *testing.T) {
	workflows, err := action.Workflows(action.WorkflowOptions{Uses: "acme/planlane@v1", Environment: "keys"})
	require.NoError(t, err)
	generated := workflows[action.WorkWorkflowPath]
	const mapping = "\n      name: \"keys\"\n      deployment: false # it only holds the keys"
	for written, want := range map[string]string{
		` "keys"`: "deployment: false",
		"\n      name: keys\n      deployment: true": "deployment: true",
	} {
		require.Contains(t, string(generated), mapping)
		found := install.Files{action.WorkWorkflowPath: []byte(strings.ReplaceAll(string(generated), mapping, written))}
		assert.Equal(t, "keys", found.Options().Environment)

		merged, err := found.WithOwnEdits(action.WorkWorkflowPath, generated, generated, nil)

		require.NoError(t, err)
		assert.Equal(t, 3, strings.Count(string(merged), want))
	}
}
