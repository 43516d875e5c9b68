package bench

import (
	"runtime"
	"strings"
	"testing"

	"planlane/testkit/jailtest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryPartRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds programs and starts servers")
	}
	if runtime.GOOS != "linux" {
		t.Skip("lanes need Linux")
	}
	jailtest.Require(t)
	var stdout, stderr strings.Builder
	require.Zero(t, Main([]string{"-quick"}, &stdout, &stderr), stderr.String())
	assert.Equal(t, 12, strings.Count(stdout.String(), "| not judged |"), stdout.String())
	for _, name := range []string{"App: approval", "Gate job: push", "planlane check", "lane job", "planlane run", "gateway"} {
		assert.Contains(t, stdout.String(), name)
	}
}

func TestAMissedTargetIsMarked(t *testing.T) {
	var out strings.Builder
	(&report{rows: []Row{{Name: "fast", Met: true}, {Name: "slow"}}}).print(&out, &Env{})
	assert.Contains(t, out.String(), "| fast |  |  |  | met |\n| slow |  |  |  | **missed** |\n")
}

func TestAnUnknownPartIsRefused(t *testing.T) {
	var stdout, stderr strings.Builder
	assert.Equal(t, 2, Main([]string{"cli", "quueue"}, &stdout, &stderr))
	assert.Contains(t, stderr.String(), `there is no part "quueue"`)
}
