package action_test

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/action"
	"planlane/internal/worktree"
	"planlane/testkit/fakegithub"
)

const provedTask = "- [ ] Run: `sh test.sh`\n  Expected: PASS\n"

// invalidPlan has a task that waits for itself.
var invalidPlan = strings.Replace(parallelPlan(provedTask, "a.txt", "b.txt"), "Blocked by: none", "Blocked by: 1", 1)

// parallelPlan declares a parallel task for each file.
func parallelPlan(proof string, files ...string) string {
	var plan strings.Builder
	for i, file := range files {
		fmt.Fprintf(&plan, "### Task %d: Write\n\n**Dependencies:** Blocked by: none | Parallel: yes\n**Files:**\n- Create: `%s`\n\n- [ ] Write it.\n%s\n", i+1, file, proof)
	}
	return plan.String()
}

// privateRepository is the stand-in behind a server that shows it only to a token.
type privateRepository struct {
	*testing.T
	*fakegithub.GitHub
	server *httptest.Server
}

func newPrivateRepository(t *testing.T, files map[string]string) *privateRepository {
	if testing.Short() {
		t.Skip("it starts a server")
	}
	r := &privateRepository{T: t}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); strings.Contains(request.URL.Path, ".git/") && !strings.HasPrefix(password, "ghs_") {
			http.NotFound(w, request)
			return
		}
		r.ServeHTTP(w, request)
	}))
	t.Cleanup(r.server.Close)
	r.GitHub = fakegithub.New(t, fakegithub.Options{Files: files, URL: r.server.URL, Dir: t.TempDir()})
	return r
}

type stepResult struct {
	err          error
	log, summary string
	outputs      map[string]string
}

// step runs the action's entry with an empty workspace and a read-only token, unless env says otherwise.
func (r *privateRepository) step(env map[string]string) stepResult {
	temp := r.TempDir()
	all := map[string]string{
		"INPUT_JOB": "check", "INPUT_TOKEN": r.JobToken(fakegithub.Permissions{"contents": "read"}),
		"GITHUB_SERVER_URL": r.server.URL, "GITHUB_API_URL": r.server.URL, "GITHUB_REPOSITORY": fakegithub.Repo,
		"GITHUB_SHA": r.Head(fakegithub.DefaultBranch), "GITHUB_WORKSPACE": r.TempDir(), "RUNNER_TEMP": temp,
		"GITHUB_OUTPUT": filepath.Join(temp, "outputs"), "GITHUB_STEP_SUMMARY": filepath.Join(temp, "summary"),
	}
	maps.Copy(all, env)
	var log bytes.Buffer
	err := action.Run(r.Context(), action.Host{Getenv: func(name string) string { return all[name] }, Log: &log})

	summary, _ := os.ReadFile(all["GITHUB_STEP_SUMMARY"])
	written, _ := os.ReadFile(all["GITHUB_OUTPUT"])
	outputs := map[string]string{}
	for _, output := range regexp.MustCompile(`(?m)^(\w+)<<.*\n(.*)$`).FindAllStringSubmatch(string(written), -1) {
		outputs[output[1]] = output[2]
		assert.Contains(r, readDefinition(r.T).Outputs, output[1])
	}
	return stepResult{err, log.String(), string(summary), outputs}
}

func TestOneStepChecksThePlans(t *testing.T) {
	r := newPrivateRepository(t, map[string]string{
		"docs/plans/ready.md":   parallelPlan(provedTask, "a.txt", "b.txt"),
		"docs/plans/blocked.md": parallelPlan("", "c.txt", "d.txt"),
		"docs/plans/invalid.md": invalidPlan,
		"src/main.txt":          "",
	})
	for _, c := range []struct {
		paths, strict, verdict string
		passes                 bool
	}{
		{"", "false", "invalid", false},
		{"docs/plans/ready.md", "true", "ready", true},
		{"docs/plans/ready.md\r\n\r\n  docs/plans/blocked.md\r\n", "false", "blocked", true},
		{"docs/plans/blocked.md", "true", "blocked", false},
		{"src", "true", "not_a_plan", true},
	} {
		result := r.step(map[string]string{"INPUT_PATHS": c.paths, "INPUT_STRICT": c.strict})
		assert.Equal(t, c.verdict, result.outputs["verdict"], result.log)
		assert.Equal(t, c.passes, result.err == nil, result.log)
	}

	result := r.step(nil)
	assert.Regexp(t, `(?m)^::error file=docs/plans/invalid.md,line=\d+`, result.log)
	assert.Contains(t, result.summary, "## `docs/plans/invalid.md`: invalid")
	assert.Contains(t, result.summary, "```mermaid")
	for output, want := range map[string]string{"report": `"status": "blocked"`, "sarif": `"uri": "docs/plans/invalid.md"`} {
		content, err := os.ReadFile(result.outputs[output])
		require.NoError(t, err)
		assert.Contains(t, string(content), want)
	}
	assert.Empty(t, r.Requests(), "the check needs no API request")
}

func TestTheCheckUsesACheckoutOnlyIfItIsOfTheCommit(t *testing.T) {
	r := newPrivateRepository(t, map[string]string{"PLAN.md": parallelPlan(provedTask, "a.txt", "b.txt")})
	workspace, first := t.TempDir(), r.Head(fakegithub.DefaultBranch)
	require.NoError(t, worktree.Fetch(workspace, r.GitURL(), first, r.InstallationToken()))
	r.SetRole("maintainer", "admin")
	r.As("maintainer").Push(fakegithub.DefaultBranch, fakegithub.Change{Files: map[string]string{"PLAN.md": invalidPlan}})

	stale := r.step(map[string]string{"GITHUB_WORKSPACE": workspace})
	r.server.Close()
	offline := r.step(map[string]string{"GITHUB_WORKSPACE": workspace, "INPUT_COMMIT": first})

	assert.Equal(t, "invalid", stale.outputs["verdict"], stale.log)
	assert.Equal(t, "ready", offline.outputs["verdict"], offline.log)
}

func TestACheckThatCannotRunSaysWhyAndGivesNoVerdict(t *testing.T) {
	r := newPrivateRepository(t, map[string]string{"PLAN.md": parallelPlan(provedTask, "a.txt")})
	for want, env := range map[string]map[string]string{
		"the permission contents: read": {"INPUT_TOKEN": "dummy"},
		"give true or false":            {"INPUT_STRICT": "very"},
		"missing.md does not exist":     {"INPUT_PATHS": "missing.md"},
		"give one of check":             {"INPUT_JOB": "chekc"},
	} {
		result := r.step(env)
		assert.ErrorContains(t, result.err, want)
		assert.Contains(t, result.summary, want)
		assert.Empty(t, result.outputs)
	}
}

func TestTheSummaryOfAHugePlanFitsGitHubsLimit(t *testing.T) {
	files := make([]string, 3000)
	for i := range files {
		files[i] = fmt.Sprintf("%s/%[1]s/%d.txt", strings.Repeat("a", 200), i)
	}
	result := newPrivateRepository(t, map[string]string{"PLAN.md": parallelPlan(provedTask, files...)}).step(nil)

	assert.Less(t, len(result.summary), 1<<20)
	assert.Contains(t, result.summary[:500], "too long to show here")
	assert.Contains(t, result.summary[:500], "## `PLAN.md`: ready")
}

func TestAReconcileReportsThePullRequestsState(t *testing.T) {
	r := newPrivateRepository(t, map[string]string{"README.md": ""})
	r.SetRole("writer", "write")
	r.As("writer").Push("topic", fakegithub.Change{Files: map[string]string{"PLAN.md": invalidPlan}})
	pull := r.As("writer").Open(fakegithub.NewPull{Head: "topic"})
	event := filepath.Join(t.TempDir(), "event.json")
	require.NoError(t, os.WriteFile(event, fmt.Appendf(nil, `{"inputs": {"pr": "%d"}}`, pull), 0o600))

	result := r.step(map[string]string{
		"INPUT_JOB": "reconcile", "GITHUB_EVENT_NAME": "workflow_dispatch", "GITHUB_EVENT_PATH": event,
		"INPUT_TOKEN": r.JobToken(fakegithub.Permissions{
			"actions": "write", "checks": "write", "contents": "write", "issues": "write", "pull-requests": "write", "statuses": "write",
		}),
	})

	require.NoError(t, result.err)
	assert.Equal(t, "failure", result.outputs["state"])
	assert.Contains(t, result.outputs["reason"], "error")
	assert.Contains(t, result.summary, fmt.Sprintf("](%s/%s/pull/%d): **", r.server.URL, fakegithub.Repo, pull))
}
