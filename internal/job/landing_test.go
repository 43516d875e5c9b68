//go:build linux

package job_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheProjectsOwnCheckRunsBeforeAPlansFirstCommandIsDue(t *testing.T) {
	t.Parallel()
	const plan = "- [ ] T001 Create the rates in src/rates.txt\n- [ ] T002 Create the caps in src/caps.txt\n- [ ] T003 Run `make test`\n"
	p := newProject(t, unconfined+"verify: ['grep -q sound src/rates.txt']", plan, "")
	// The first lane lands alone, and its chain ends at the last.
	p.wave.Jobs, p.wave.Verify = [][]string{{"T001"}}, nil

	p.hand(0, map[string]string{"src/rates.txt": "broken\n"})
	assert.Error(t, p.verify().err)

	p.hand(0, map[string]string{"src/rates.txt": "sound\n"})
	assert.NoError(t, p.verify().err)
}

func TestAFileForGitLFSNeverLandsAsRawBytes(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "sounds/", "test -d sounds"), "echo '*.wav filter=lfs -text' > .gitattributes")
	p.modelRuns("mkdir -p sounds; echo samples > sounds/bell.wav")

	lane := p.lane(0)

	require.ErrorContains(t, lane.err, "Git LFS")
	assert.Empty(t, lane.Changes)
}
