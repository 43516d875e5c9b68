package action_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"planlane/action"
	"planlane/engine/ledger"
	"planlane/internal/reconcile"
)

var modelKeys = []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"}

// exampleWorkflows are the folders of examples/workflows.
var exampleWorkflows = map[string]action.WorkflowOptions{
	"action": {Uses: "OWNER/planlane@REF", Cache: true, Secrets: modelKeys},
	"app":    {Uses: "OWNER/planlane@REF", Secrets: modelKeys, AppSlug: "APP-SLUG", Environment: "planlane"},
}

var toolchains = []action.SetupStep{
	{Uses: "actions/setup-go@v6", With: map[string]string{"go-version": "1.20", "cache": "false"}},
	{Run: `echo "a: b" # $HOME`},
}

type workflowStep struct {
	ID, Uses, Run string
	With, Env     map[string]string
}

type workflowFile struct {
	RunName   string `yaml:"run-name"`
	CacheMode string `yaml:"cache-mode"`
	On        map[string]yaml.Node
	Jobs      map[string]struct {
		Permissions map[string]string
		Steps       []workflowStep
		Environment map[string]string
		Concurrency struct{ Group, Queue string }
	}
}

func generate(t *testing.T, options action.WorkflowOptions) map[string][]byte {
	t.Helper()
	files, err := action.Workflows(options)
	require.NoError(t, err)
	return files
}

// newKeys are the lines that act 0.2.89 rejects. actionlint 1.7.12 knows only deployment.
var newKeys = regexp.MustCompile(`(?m)^ *(cache-mode|queue|deployment): .*\n`)

func generateForTools(t *testing.T, options action.WorkflowOptions) map[string][]byte {
	t.Helper()
	files := generate(t, options)
	for name, text := range files {
		files[name] = newKeys.ReplaceAll(text, nil)
	}
	return files
}

func parseWorkflow(t *testing.T, text []byte) (workflow workflowFile) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal(text, &workflow))
	return workflow
}

// requireTool finds a program that `go test` can do without, but CI cannot.
func requireTool(t *testing.T, name string) string {
	t.Helper()
	program, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s is not on PATH; build it from tools/", name)
	}
	require.NoError(t, err)
	return program
}

// Set UPDATE_GOLDEN=1 to rewrite the examples.
func TestExampleWorkflowsAreTheGeneratedOnes(t *testing.T) {
	for host, options := range exampleWorkflows {
		for name, text := range generate(t, options) {
			golden := filepath.Join("..", "examples", "workflows", host, path.Base(name))
			if os.Getenv("UPDATE_GOLDEN") != "" {
				require.NoError(t, os.MkdirAll(filepath.Dir(golden), 0o755))
				require.NoError(t, os.WriteFile(golden, text, 0o644))
			}
			want, err := os.ReadFile(golden)
			require.NoError(t, err)
			assert.Equal(t, string(want), string(text), golden)
		}
	}
}

func TestWorkflowsPassActionlint(t *testing.T) {
	actionlint := requireTool(t, "actionlint")
	// actionlint 1.7.12 knows create-github-app-token as it was before v3.1.
	const newInput = `^(missing input "app-id"|input "client-id" is not defined)`
	variants := append(slices.Collect(maps.Values(exampleWorkflows)),
		action.WorkflowOptions{Uses: "a/b@v1", Binary: "/opt/my tools/planlane", RunsOn: "self-hosted", Environment: "keys: all"},
		action.WorkflowOptions{Uses: "a/b@v1", SignIns: []string{"bedrock"}},
		action.WorkflowOptions{Uses: "a/b@v1", SignIns: []string{"azure", "vertex"}, Secrets: []string{"A_KEY"}},
		action.WorkflowOptions{Uses: "a/b@v1", LandingApp: true, Setup: toolchains})
	for _, options := range variants {
		for name, text := range generateForTools(t, options) {
			lint := exec.Command(actionlint, "-ignore", newInput, "-stdin-filename", name, "-")
			lint.Stdin = strings.NewReader(string(text))
			output, err := lint.CombinedOutput()
			assert.NoError(t, err, "%s", output)
		}
	}
}

func TestWorkflowsKeepCodeKeysAndWriteAccessApart(t *testing.T) {
	for _, options := range exampleWorkflows {
		for _, text := range generate(t, options) {
			workflow := parseWorkflow(t, text)
			assert.NotContains(t, workflow.On, "pull_request_target")
			assert.Equal(t, "read", workflow.CacheMode)
			for name, job := range workflow.Jobs {
				assert.NotContains(t, name, "planlane", "a job's own check must not shadow a posted one")
				for i, step := range job.Steps {
					mayHaveKeys := step.With["job"] == "lane" || step.With["job"] == "review" || step.With["review"] == "true"
					assert.Equal(t, mayHaveKeys, len(step.Env) > 0, "keys of step %d of %s", i, name)
					if !strings.HasPrefix(step.Uses, "actions/checkout@") {
						continue
					}
					assert.Equal(t, "false", step.With["persist-credentials"])
					assert.Equal(t, map[string]string{"actions": "read", "contents": "read"}, job.Permissions, name)
					if name != "review" {
						assert.Equal(t, "claim", job.Steps[0].With["job"], name)
					}
				}
			}
		}
	}
}

func TestTheVerifyJobCanReachNoModelWithTheAppOrWithSeparateReviews(t *testing.T) {
	for _, options := range []action.WorkflowOptions{{AppSlug: "lanes"}, {SeparateReviews: true}} {
		options.Uses, options.Environment = "a/b@v1", "keys"
		options.Secrets, options.SignIns = []string{"A_KEY"}, []string{"azure", "bedrock", "copilot", "vertex"}

		verify := parseWorkflow(t, generate(t, options)[action.WorkWorkflowPath]).Jobs["verify"]

		assert.Nil(t, verify.Environment)
		assert.Equal(t, map[string]string{"actions": "read", "contents": "read"}, verify.Permissions)
		require.Len(t, verify.Steps, 5, "claim, checkout, download, verify and upload")
		assert.Empty(t, verify.Steps[3].Env)
		assert.Empty(t, verify.Steps[3].With["review"])
	}
}

func TestJobsLeaveNoDeploymentsOrCancelledChecks(t *testing.T) {
	var keepers []string
	queues := map[string]string{}
	for _, text := range generate(t, action.WorkflowOptions{Uses: "a/b@v1", Environment: "keys"}) {
		for name, job := range parseWorkflow(t, text).Jobs {
			if job.Environment != nil {
				keepers = append(keepers, name)
				assert.Equal(t, map[string]string{"name": "keys", "deployment": "false"}, job.Environment)
			}
			if job.Concurrency.Group != "" {
				queues[name] = job.Concurrency.Queue
			}
		}
	}
	assert.ElementsMatch(t, []string{"lane", "verify", "review"}, keepers)
	assert.Equal(t, "max", queues["settle"])
	exception := regexp.MustCompile(`^\$\{\{ startsWith\(inputs.pr, '(.+)'\) && 'single' \|\| 'max' }}$`).FindStringSubmatch(queues["reconcile"])
	require.NotNil(t, exception, queues["reconcile"])
	_, isAlarm := reconcile.AlarmIn(exception[1] + "1800000000")
	assert.True(t, isAlarm, "only alarms displace each other")
}

func TestWorkWorkflowUsesTheNamesThatTheLoopLooksFor(t *testing.T) {
	files := generate(t, exampleWorkflows["app"])
	require.Len(t, files, 1, "the App needs no loop workflow")
	workflow := parseWorkflow(t, files[action.WorkWorkflowPath])

	assert.Equal(t, ledger.RunName("${{ inputs.order }}"), workflow.RunName)
	artifacts := map[string]string{"lane": ledger.LaneArtifact(7), "verify": ledger.VerifyArtifact, "review": ledger.ReviewArtifact}
	assert.Len(t, workflow.Jobs, len(artifacts))
	for name, artifact := range artifacts {
		steps := workflow.Jobs[name].Steps
		upload := steps[len(steps)-1].With
		assert.Equal(t, artifact, strings.Replace(upload["name"], "${{ matrix.index }}", "7", 1))
		assert.Equal(t, ledger.ResultFile, path.Base(upload["path"]))
	}
}

func TestToolchainsAreSetUpAfterTheClaimAndBeforeTheCheckout(t *testing.T) {
	jobs := parseWorkflow(t, generate(t, action.WorkflowOptions{Uses: "a/b@v1", Setup: toolchains})[action.WorkWorkflowPath]).Jobs

	for _, name := range []string{"lane", "verify"} {
		steps := jobs[name].Steps
		assert.Equal(t, "claim", steps[0].With["job"])
		assert.Equal(t, []workflowStep{{Uses: toolchains[0].Uses, With: toolchains[0].With}, {Run: toolchains[1].Run}}, steps[1:3])
		assert.Contains(t, steps[3].Uses, "actions/checkout@")
	}
	assert.Contains(t, jobs["review"].Steps[0].Uses, "actions/checkout@")
}

func TestOnlyTheJobsThatLandGetTheLandingAppsToken(t *testing.T) {
	var landers []string
	for _, text := range generate(t, action.WorkflowOptions{Uses: "a/b@v1", LandingApp: true}) {
		for name, job := range parseWorkflow(t, text).Jobs {
			if !strings.Contains(fmt.Sprint(job), "PLANLANE_APP_KEY") {
				continue
			}
			landers = append(landers, name)
			require.Len(t, job.Steps, 2)
			assert.Equal(t, "write", job.Steps[0].With["permission-contents"])
			assert.Equal(t, "${{ steps."+job.Steps[0].ID+".outputs.token }}", job.Steps[1].With["landing-token"])
			assert.NotContains(t, job.Steps[1].With, "token", "the ledger is still written with GITHUB_TOKEN")
		}
	}
	assert.ElementsMatch(t, []string{"reconcile", "settle"}, landers)
}

func TestWorkflowsRefuseValuesThatAreMoreThanText(t *testing.T) {
	for want, options := range map[string]action.WorkflowOptions{
		"OWNER/REPO@REF":   {Uses: "planlane"},
		"App slug":         {Uses: "a/b@v1", AppSlug: "x\non: push"},
		"absolute path":    {Uses: "a/b@v1", Binary: "bin/planlane"},
		"environment":      {Uses: "a/b@v1", Environment: "${{ github.token }}"},
		"runner label":     {Uses: "a/b@v1", RunsOn: "[a, b]"},
		"Action-only":      {Uses: "a/b@v1", AppSlug: "x", LandingApp: true},
		"set-up command":   {Uses: "a/b@v1", Setup: []action.SetupStep{{Run: "echo ${{ secrets.A }}"}}},
		"set-up input":     {Uses: "a/b@v1", Setup: []action.SetupStep{{Uses: "a/b@v1", With: map[string]string{"a: b": ""}}}},
		"either an action": {Uses: "a/b@v1", Setup: []action.SetupStep{{}}},
		"secret":           {Uses: "a/b@v1", Secrets: []string{"A }} ${{ secrets.B"}},
	} {
		_, err := action.Workflows(options)
		assert.ErrorContains(t, err, want)
	}
}
