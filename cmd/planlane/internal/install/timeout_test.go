package install_test

import (
	"strings"
	"testing"

	"planlane/action"
	"planlane/cmd/planlane/internal/install"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyATimeoutOfTheUsersOwnIsKept(t *testing.T) {
	generated, err := action.Workflows(action.WorkflowOptions{Uses: "acme/planlane@v1"})
	require.NoError(t, err)
	workflow := generated[action.WorkWorkflowPath]
	for had, want := range map[string]string{"20": "75", "30": "30"} {
		files := install.Files{action.WorkWorkflowPath: []byte(strings.ReplaceAll(string(workflow), "timeout-minutes: 75", "timeout-minutes: "+had))}
		merged, err := files.WithOwnEdits(action.WorkWorkflowPath, workflow, workflow, nil)
		require.NoError(t, err)
		assert.Equal(t, 2, strings.Count(string(merged), "timeout-minutes: "+want))
	}
}
