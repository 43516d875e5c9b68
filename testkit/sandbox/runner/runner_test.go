package runner_test

import (
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/testkit/fakegithub"
	"planlane/testkit/gobuild"
	"planlane/testkit/sandbox/runner"
)

// world runs one workflow under the real act. Its steps write to the file $NOTES.
type world struct {
	*testing.T
	*fakegithub.GitHub
	runner *runner.Runner
	notes  string
}

func newWorld(t *testing.T, jobs string) world {
	if testing.Short() {
		t.Skip("it builds and runs act")
	}
	if runtime.GOOS != "linux" {
		t.Skip("the runner is tested on Linux")
	}
	t.Parallel()
	dir := t.TempDir()
	act := filepath.Join(dir, "act")
	require.NoError(t, gobuild.Program(t.Context(), "../../../tools", "github.com/nektos/act", act))

	const path = ".github/workflows/test.yml"
	server := httptest.NewUnstartedServer(nil)
	w := world{T: t, notes: filepath.Join(dir, "notes")}
	w.GitHub = fakegithub.New(t, fakegithub.Options{
		URL:   "http://" + server.Listener.Addr().String(),
		Files: map[string]string{path: "name: test\non: {workflow_dispatch: {}}\npermissions: {}\njobs:" + jobs},
	})
	server.Config.Handler = w.GitHub
	server.Start()
	t.Cleanup(server.Close)
	var err error
	w.runner, err = runner.Start(runner.Options{
		GitHub: w.GitHub, Workflows: []string{path}, Act: act, Dir: filepath.Join(dir, "runs"),
		Env: []string{"PATH=/usr/bin:/bin", "NOTES=" + w.notes}, Log: slog.New(slog.NewTextHandler(t.Output(), nil)), Output: t.Output(),
	})
	require.NoError(t, err)
	t.Cleanup(w.runner.Close)
	return w
}

func (w world) dispatch() int64 {
	id, err := w.As("writer").Dispatch("test.yml", fakegithub.DefaultBranch, nil)
	require.NoError(w, err)
	return id
}

func (w world) noted() []string {
	text, _ := os.ReadFile(w.notes)
	return strings.Fields(string(text))
}

func (w world) await(condition func() bool) {
	w.Helper()
	require.Eventually(w, condition, time.Minute, 10*time.Millisecond)
}

func TestJobsOfOneGroupNeverOverlap(t *testing.T) {
	step := `
    runs-on: ubuntu-latest
    steps: [{run: 'echo in >> $NOTES; sleep 0.5; echo out >> $NOTES'}]`
	w := newWorld(t, `
  reconcile:
    concurrency: {group: pull-1}`+step+`
  settle:
    concurrency: {group: "pull-${{ github.event.missing || 1 }}"}`+step+`
  skipped:
    if: github.event_name == 'push'
    concurrency: {group: pull-1}`+step)

	id := w.dispatch()
	w.await(w.runner.Idle)

	assert.Equal(t, []string{"in", "out", "in", "out"}, w.noted())
	assert.Equal(t, "success", w.GitHub.Run(id).Conclusion)
}

func TestJobsThatQueueAllRunAndOnlySomeDeploy(t *testing.T) {
	rest := `
    concurrency: {group: pull-1, queue: "${{ startsWith(inputs.pr, 'after-') && 'single' || 'max' }}"}
    runs-on: ubuntu-latest
    steps: [{run: 'echo $GITHUB_JOB >> $NOTES; sleep 0.5'}]`
	w := newWorld(t, `
  named:
    environment: keys`+rest+`
  quiet:
    environment: {name: keys, deployment: false}`+rest+`
  plain:`+rest)

	w.dispatch()
	w.await(w.runner.Idle)

	assert.ElementsMatch(t, []string{"named", "quiet", "plain"}, w.noted())
	assert.Equal(t, 1, w.runner.Deployments())
}

func TestEachJobHasATokenWithItsOwnPermissions(t *testing.T) {
	post := `
    runs-on: ubuntu-latest
    steps:
      - run: |
          exec 3<>"/dev/tcp/127.0.0.1/${GITHUB_API_URL##*:}"
          printf 'POST /repos/%s/statuses/%s HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: 19\r\n\r\n{"state":"success"}' \
            "$GITHUB_REPOSITORY" "$GITHUB_SHA" "${{ github.token }}" >&3
          read -r _ code _ <&3
          echo "$GITHUB_JOB:$code" >> $NOTES`
	w := newWorld(t, `
  trusted:
    permissions: {statuses: write}`+post+`
  plain:`+post)

	w.dispatch()
	w.await(w.runner.Idle)

	assert.ElementsMatch(t, []string{"trusted:201", "plain:403"}, w.noted())
}

func TestCancellingKillsTheJobAndRunsOnlyWhatAlwaysRuns(t *testing.T) {
	note := `
    needs: slow
    runs-on: ubuntu-latest
    steps: [{run: 'echo $GITHUB_JOB >> $NOTES'}]`
	w := newWorld(t, `
  slow:
    runs-on: ubuntu-latest
    steps: [{run: 'echo slow >> $NOTES; sleep 600'}]
  next:`+note+`
  verify:
    if: ${{ !cancelled() }}`+note+`
  settle:
    if: always()`+note)
	id := w.dispatch()
	w.await(func() bool { return len(w.noted()) > 0 })

	w.As("writer").CancelRun(id)
	w.await(w.runner.Idle)

	assert.Equal(t, []string{"slow", "settle"}, w.noted())
	assert.Equal(t, "cancelled", w.GitHub.Run(id).Conclusion)
}
