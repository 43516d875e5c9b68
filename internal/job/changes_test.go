package job

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/internal/job/workspace"
	"planlane/testkit/fakemodel"
)

func TestAJobWhoseAgentMayRunOutsideTheJailReliesOnNoNoticeOfWrites(t *testing.T) {
	cfg, err := config.Load([]byte(fakemodel.Config("http://127.0.0.1:1", "agent")), nil)
	require.NoError(t, err)
	relies := func(kind Kind, key string) bool {
		spec := Spec{Kind: kind, Local: true, Config: cfg, Getenv: func(string) string { return key }}
		return (&job{Spec: spec, workspace: &workspace.Workspace{}}).noticeOfWrites() != nil
	}

	assert.False(t, relies(Lane, ""))
	assert.False(t, relies(Review, ""))
	assert.True(t, relies(Verify, ""), "no agent runs there")
	assert.True(t, relies(Lane, fakemodel.Key))
}
