package action_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestATagOfTheReleaseScriptStartsItsOwnBinary holds tools/release and start.sh
// to one format. A script stands in for GoReleaser, which would take minutes.
func TestATagOfTheReleaseScriptStartsItsOwnBinary(t *testing.T) {
	s := newStartUp(t)
	const name = "planlane_1.2.3-rc.1_linux_amd64.tar.gz"
	archive := pack(t, name, "planlane", "released")
	s.served.Store("/o/r/releases/download/v1.2.3-rc.1/"+name, archive)
	tools := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(tools, "goreleaser"), fmt.Appendf(nil, `#!/bin/sh
[ "$GORELEASER_CURRENT_TAG" != v1.0.0 ] && mkdir dist &&
printf '%%s\n' 'abc  planlane-app_1.2.3-rc.1_linux_amd64.tar.gz' '%x  %s' > dist/checksums.txt
`, sha256.Sum256(archive), name), 0o755))
	s.write("tools/release", readText(t, "../tools/release"))
	s.write("CHANGELOG.md", "# Changelog\n\n## v1.2.3-rc.1\n\nNew.\n\n## v1.0.0\n\nOld.\n")
	s.write(".gitignore", "/dist/\n")
	shell := func(script string) (string, error) {
		command := exec.Command("bash", "-ec", script)
		command.Dir, command.Env = s.source, []string{
			"PATH=" + tools + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + tools,
			"GITHUB_REPOSITORY=o/r", "GITHUB_SERVER_URL=" + s.files.URL,
		}
		output, err := command.CombinedOutput()
		return strings.TrimSpace(string(output)), err
	}
	output, err := shell(`git init -q; git config user.name maintainer; git config user.email maintainer@example.com; git add .; git commit -qm Start`)
	require.NoError(t, err, output)

	for tag, want := range map[string]string{"1.2.3": "such as v1.2.3", "v2.0.0": "has no section", "v1.0.0": ""} {
		output, err = shell("bash tools/release " + tag)
		assert.Error(t, err)
		assert.Contains(t, output, want)
	}
	output, err = shell(`bash tools/release v1.2.3-rc.1 >/dev/null; git tag; git status --short; git log --format=%s; cat dist/notes.md
		rm -r dist; git checkout -q v1.2.3-rc.1`)
	require.NoError(t, err, output)
	assert.Equal(t, "v1.2.3-rc.1\nStart\n\nNew.", output, "a failure leaves no tag, and success leaves the branch alone")

	binary, log := s.start()
	assert.Equal(t, "released", binary, log)
}
