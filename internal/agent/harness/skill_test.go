//go:build unix

package harness_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"planlane/catalog"
	"planlane/internal/agent/harness"
)

func TestHermesIsToldOfASkillBesideItsModel(t *testing.T) {
	task, _ := scripted(t)
	bin := t.TempDir()
	fakeProgram(t, bin, "hermes", `echo "$@" > `+bin+`/arguments; /bin/cp "$HOME/.hermes/config.yaml" `+bin)
	getenv := task.Getenv
	task.Model.Harnesses, task.Getenv = []catalog.Harness{catalog.Hermes}, func(name string) string {
		if name == "PATH" {
			return bin
		}
		return getenv(name)
	}
	_, err := harness.RunSkill(t.Context(), task, harness.Skill{Name: "ulw-plan", Root: "/peer"})
	assert.Equal(t, harness.MissingCompletion, reasonOf(t, err))

	arguments, err := os.ReadFile(filepath.Join(bin, "arguments"))
	require.NoError(t, err)
	assert.Regexp(t, `--toolsets file,terminal,skills .*--skills ulw-plan`, string(arguments))
	settings, err := os.ReadFile(filepath.Join(bin, "config.yaml"))
	require.NoError(t, err)
	require.True(t, gjson.ValidBytes(settings))
	assert.Equal(t, `["/peer/skills","`+task.Model.ID+`"]`, gjson.GetBytes(settings, "[skills.external_dirs.0,model.default]").Raw)
}
