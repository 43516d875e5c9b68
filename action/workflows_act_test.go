package action_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/action"
	"planlane/testkit/jailtest"
)

// actRun is the real action.yml and workflows under act, with no network. In
// place of Planlane, a program notes how it was called.
type actRun struct {
	*testing.T
	dir string
}

func newActRun(t *testing.T) actRun {
	if testing.Short() {
		t.Skip("it runs act")
	}
	requireTool(t, "act")
	jailtest.Require(t)
	r := actRun{t, t.TempDir()}
	definition, err := os.ReadFile("../action.yml")
	require.NoError(t, err)
	r.write("source/action.yml", string(definition))
	r.write("planlane", "#!/bin/sh\necho \"$1 $INPUT_JOB $INPUT_ORDER\" >> "+r.dir+"/calls\n")
	for name, text := range generateForTools(t, action.WorkflowOptions{Uses: "test/planlane@v1", Binary: r.dir + "/planlane"}) {
		r.write("repository/"+name, string(text))
	}
	return r
}

func (r actRun) write(name, content string) {
	name = filepath.Join(r.dir, name)
	require.NoError(r, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(r, os.WriteFile(name, []byte(content), 0o755))
}

// play returns the calls that an event leads to.
func (r actRun) play(workflow, event, payload string, args ...string) (calls, log string, err error) {
	r.write("event.json", payload)
	r.write("calls", "")
	cmd := exec.Command("bwrap", append([]string{
		"--dev-bind", "/", "/", "--unshare-net", requireTool(r.T, "act"), event, "--workflows", workflow, "--eventpath", r.dir + "/event.json",
		"--platform", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-",
		"--local-repository", "test/planlane@v1=" + r.dir + "/source", "--secret", "GITHUB_TOKEN=dummy", "--env", "GITHUB_REPOSITORY=o/r",
	}, args...)...)
	cmd.Dir, cmd.Env = r.dir+"/repository", []string{"HOME=" + r.dir, "PATH=" + os.Getenv("PATH"), "ACT_DISABLE_VERSION_CHECK=1"}
	output, err := cmd.CombinedOutput()
	noted, readErr := os.ReadFile(r.dir + "/calls")
	require.NoError(r, readErr)
	return strings.TrimSpace(string(noted)), string(output), err
}

func TestOnlyPlanlanesEventsStartAJob(t *testing.T) {
	pull := func(action, head, more string) string {
		return fmt.Sprintf(`{"action": %q, "pull_request": {"number": 1, "head": {"repo": {"full_name": %q}}}%s}`, action, head, more)
	}
	comment := func(action, sender, author, body, more string) string {
		return fmt.Sprintf(`{"action": %q, "issue": {"number": 1, "pull_request": {"url": "u"}}, "sender": {"type": %q},
			"comment": {"user": {"login": %q}, "body": %q}%s}`, action, sender, author, body, more)
	}
	completed := func(event, head, actor, pulls string) string {
		return fmt.Sprintf(`{"action": "completed", "workflow_run": {"event": %q, "head_repository": {"full_name": %q},
			"actor": {"login": %q}, "pull_requests": %s}}`, event, head, actor, pulls)
	}
	const bot, marker, ours = "github-actions[bot]", "<!-- planlane -->", `[{"number": 1}]`
	for name, c := range map[string]struct{ event, payload, actor, job string }{
		"a push":                      {"pull_request", pull("synchronize", "o/r", ""), "", "reconcile"},
		"a push to a fork":            {"pull_request", pull("synchronize", "fork/r", ""), "", ""},
		"a push by Dependabot":        {"pull_request", pull("synchronize", "o/r", ""), "dependabot[bot]", ""},
		"our label":                   {"pull_request", pull("labeled", "o/r", `, "label": {"name": "planlane:run"}`), "", "reconcile"},
		"another label":               {"pull_request", pull("labeled", "o/r", `, "label": {"name": "bug"}`), "", ""},
		"a new base":                  {"pull_request", pull("edited", "o/r", `, "changes": {"base": {"ref": {"from": "a"}}}`), "", "reconcile"},
		"a new title":                 {"pull_request", pull("edited", "o/r", `, "changes": {"title": {"from": "a"}}`), "", ""},
		"an approval":                 {"pull_request_review", pull("submitted", "o/r", `, "review": {"state": "approved"}`), "", "reconcile"},
		"a review with no verdict":    {"pull_request_review", pull("submitted", "o/r", `, "review": {"state": "commented"}`), "", ""},
		"a command in a review":       {"pull_request_review", pull("submitted", "o/r", `, "review": {"state": "commented", "body": "Hm. /planlane stop"}`), "", "reconcile"},
		"a command":                   {"issue_comment", comment("created", "User", "writer", "/Planlane run", ""), "", "reconcile"},
		"a bot's command":             {"issue_comment", comment("created", "Bot", "other[bot]", "/planlane run", ""), "", ""},
		"talk":                        {"issue_comment", comment("created", "User", "writer", "Thanks", ""), "", ""},
		"a command on an issue":       {"issue_comment", comment("created", "User", "writer", "/planlane run", `, "issue": {"number": 2}`), "", "reconcile"},
		"talk on an issue":            {"issue_comment", comment("created", "User", "writer", "Thanks", `, "issue": {"number": 2}`), "", ""},
		"an edited command":           {"issue_comment", comment("edited", "User", "writer", "/planlane run "+marker, ""), "", ""},
		"our comment deleted":         {"issue_comment", comment("deleted", "User", bot, marker, ""), "", "reconcile"},
		"an edited stop":              {"issue_comment", comment("edited", "User", "writer", "/planlane stop", ""), "", "reconcile"},
		"our comment overwritten":     {"issue_comment", comment("edited", "User", bot, "x", `, "changes": {"body": {"from": "`+marker+`"}}`), "", "reconcile"},
		"our own edit":                {"issue_comment", comment("edited", "Bot", bot, marker, ""), "", ""},
		"a merge group":               {"merge_group", `{"merge_group": {"head_sha": "abc"}}`, "", "reconcile"},
		"a dispatch":                  {"workflow_dispatch", `{"inputs": {"pr": "1"}}`, "", "reconcile"},
		"a new config":                {"push", `{"ref": "refs/heads/trunk", "repository": {"default_branch": "trunk"}}`, "", "sweep"},
		"a proposed config":           {"push", `{"ref": "refs/heads/topic", "repository": {"default_branch": "trunk"}}`, "", ""},
		"the clock":                   {"schedule", "{}", "", "sweep"},
		"the end of a fork's run":     {"workflow_run", completed("pull_request", "fork/r", "stranger", "[]"), "", "relay"},
		"the end of a fork's review":  {"workflow_run", completed("pull_request_review", "o/r", "writer", "[]"), "", "relay"},
		"the end of Dependabot's run": {"workflow_run", completed("pull_request", "o/r", "dependabot[bot]", ours), "", "relay"},
		"the end of a writer's run":   {"workflow_run", completed("pull_request_review", "o/r", "writer", ours), "", ""},
		"the end of a relayed run":    {"workflow_run", completed("workflow_dispatch", "o/r", "dependabot[bot]", "[]"), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			workflow := action.LoopWorkflowPath
			switch c.event {
			case "workflow_run":
				workflow = action.WorkWorkflowPath
			case "schedule":
				workflow = action.SweepWorkflowPath
			}

			calls, log, err := newActRun(t).play(workflow, c.event, c.payload, "--actor", cmp.Or(c.actor, "writer"))

			require.NoError(t, err, log)
			assert.Equal(t, c.job, strings.TrimPrefix(calls, "action "), log)
		})
	}
}

func TestEachKindOfOrderRunsItsJobsAndThenSettles(t *testing.T) {
	for kind, want := range map[string][]string{
		"lanes":  {"claim", "claim", "claim", "lane", "lane", "settle", "verify"},
		"verify": {"claim", "settle", "verify"},
		"review": {"review", "settle"},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newActRun(t)
			r.write("idle/action.yml", "runs: {using: composite, steps: [{run: 'true', shell: bash}]}")
			var standIns []string
			for _, name := range []string{"checkout@v7", "upload-artifact@v7", "download-artifact@v8"} {
				standIns = append(standIns, "--local-repository", "actions/"+name+"="+r.dir+"/idle")
			}
			jobs := cmp.Or(map[string]string{"lanes": "[0,1]"}[kind], "[]")
			// Every job that works on the order fails.
			r.write("planlane", "#!/bin/sh\necho $INPUT_JOB >> "+r.dir+"/calls\ntest $INPUT_JOB = claim -o $INPUT_JOB = settle\n")

			calls, log, _ := r.play(action.WorkWorkflowPath, "workflow_dispatch",
				fmt.Sprintf(`{"inputs": {"order": "1-1-a", "kind": %q, "commit": "abc", "jobs": %q, "pr": "1"}}`, kind, jobs), standIns...)

			assert.ElementsMatch(t, want, strings.Fields(calls), log)
			assert.True(t, strings.HasSuffix(calls, "settle"), calls)
		})
	}
}

func TestTheLoopGetsTheLandingAppsTokenAndGoesOnWithoutIt(t *testing.T) {
	for name, c := range map[string]struct{ id, key, want string }{
		"with the App":     {"7", "right", "dummy token-of-7"},
		"with a wrong key": {"7", "wrong", "dummy"},
		"with no App":      {"", "right", "dummy"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newActRun(t)
			options := action.WorkflowOptions{Uses: "test/planlane@v1", Binary: r.dir + "/planlane", LandingApp: true}
			r.write("repository/"+action.LoopWorkflowPath, string(generateForTools(t, options)[action.LoopWorkflowPath]))
			r.write("planlane", "#!/bin/sh\necho $INPUT_TOKEN $INPUT_LANDING_TOKEN >> "+r.dir+"/calls\n")
			r.write("app/action.yml", `inputs: {client-id: {}, private-key: {}, permission-contents: {}}
outputs:
  token:
    value: ${{ steps.mint.outputs.token }}
runs:
  using: composite
  steps:
    - id: mint
      shell: bash
      run: test '${{ inputs.private-key }}' = right && echo 'token=token-of-${{ inputs.client-id }}' >> "$GITHUB_OUTPUT"
`)

			calls, log, err := r.play(action.LoopWorkflowPath, "workflow_dispatch", `{"inputs": {"pr": "1"}}`, "--var", "PLANLANE_APP_ID="+c.id,
				"--secret", "PLANLANE_APP_KEY="+c.key, "--local-repository", "actions/create-github-app-token@v3="+r.dir+"/app")

			require.NoError(t, err, log)
			assert.Equal(t, c.want, calls, log)
		})
	}
}
