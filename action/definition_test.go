package action_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"planlane/action"
)

// definition is action.yml.
type definition struct {
	Inputs, Outputs map[string]struct{ Description string }
	Runs            struct{ Steps []workflowStep }
}

func readDefinition(t *testing.T) (d definition) {
	require.NoError(t, yaml.Unmarshal([]byte(readText(t, "../action.yml")), &d))
	return d
}

func readText(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

// captures returns each different text that the pattern's group matches.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestThePageAndTheCodeHaveTheInputsAndOutputsOfActionYML(t *testing.T) {
	d, page := readDefinition(t), readText(t, "../docs/action.md")
	table := func(heading string) []string {
		_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		return captures("(?m)^\\| `([\\w-]+)` \\|", section)
	}
	inputs := slices.Sorted(maps.Keys(d.Inputs))
	assert.Equal(t, inputs, table("Inputs"))
	assert.Equal(t, slices.Sorted(maps.Keys(d.Outputs)), table("Outputs"))

	var code string
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, name := range files {
		if !strings.HasSuffix(name, "_test.go") {
			code += readText(t, name)
		}
	}
	read := append(captures(`GetInput\("(\w+)"\)`, code), "binary")
	assert.Len(t, read, len(inputs))
	entry := d.Runs.Steps[len(d.Runs.Steps)-1]
	for _, name := range inputs {
		variable := strings.ReplaceAll(name, "-", "_")
		assert.Contains(t, read, variable)
		assert.Contains(t, entry.Env["INPUT_"+strings.ToUpper(variable)], "inputs."+name)
	}
	for _, job := range strings.Fields(strings.NewReplacer(",", "", " or ", " ").Replace(captures(`give one of ([a-z, ]+)"`, code)[0])) {
		assert.Contains(t, d.Inputs["job"].Description, job)
		assert.Contains(t, page, "`"+job+"`")
	}
}

// A nested action is downloaded for every job, and fails where a policy wants actions pinned or listed.
func TestTheActionUsesNoOtherAndPutsNoExpressionInAScript(t *testing.T) {
	for _, step := range readDefinition(t).Runs.Steps {
		assert.Empty(t, step.Uses)
		assert.NotContains(t, step.Run, "${{")
	}
}

func TestTheActionBuildsItselfOnceAndPassesInputsAsText(t *testing.T) {
	r := newActRun(t)
	r.write("source/action/start.sh", readText(t, "start.sh"))
	r.write("source/go.mod", "module planlane\n\ngo 1.21\n")
	// It imports nothing, to keep a build with an empty cache short.
	r.write("source/cmd/planlane/main.go", `package main; func main() { println("the built program ran") }`)
	r.write("planlane", "#!/bin/sh\necho \"$1 $INPUT_JOB $INPUT_ORDER\" >> "+r.dir+"/calls\necho state=pending >> \"$GITHUB_OUTPUT\"\n")
	r.write("repository/build.yml", `on: push
jobs:
  build:
    runs-on: ubuntu-latest
    env: {GOFLAGS: -mod=vendor, GOOS: plan9}
    steps:
      - run: env | grep -E '^(GO|PATH)' | sort > before
      - id: install
        uses: test/planlane@v1
        with: {job: install, token: ""}
      - run: |
          "${{ steps.install.outputs.binary }}"
          [[ "${{ steps.install.outputs.artifact }}" == planlane-linux_*-* ]]
          rm -r "$RUNNER_TEMP"/planlane-build/*/cache
      - uses: test/planlane@v1
      - run: test ! -e "$RUNNER_TEMP"/planlane-build/*/cache && env | grep -E '^(GO|PATH)' | sort | diff before -
      - id: supplied
        uses: test/planlane@v1
        with: {binary: `+r.dir+`/planlane, order: '"; exit 1; $(false)'}
      - run: test "${{ steps.supplied.outputs.state }}" = pending
`)

	calls, log, err := r.play("build.yml", "push", "{}", "--env", "GITHUB_API_URL=http://127.0.0.1:1")

	require.NoError(t, err, log)
	assert.Equal(t, 2, strings.Count(log, "the built program ran"), log)
	assert.Equal(t, `action reconcile "; exit 1; $(false)`, calls)
	assert.NoDirExists(t, r.dir+"/.cache/go-build")
}

// This runs the step's script itself, because act can lose what a failing step printed.
func TestTheActionRunsNoBinaryThatACheckoutCouldSupply(t *testing.T) {
	checkout, steps := t.TempDir(), readDefinition(t).Runs.Steps
	require.NoError(t, os.MkdirAll(filepath.Join(checkout, "C:"), 0o755))
	for _, name := range []string{"./planlane", "C:/planlane"} {
		require.NoError(t, os.WriteFile(filepath.Join(checkout, name), []byte("#!/bin/sh\n"), 0o755))
		step := exec.Command("bash", "-c", steps[len(steps)-1].Run)
		step.Dir, step.Env = checkout, []string{"RUNNER_OS=Linux", "INPUT_BINARY=" + name}

		output, err := step.CombinedOutput()

		assert.Error(t, err)
		assert.Contains(t, string(output), "The input 'binary' is a relative path")
	}
}

func TestTheBuildWorkflowRunsOnlyPlanlaneAndOnlyWhenItIsInForce(t *testing.T) {
	text := generateForTools(t, action.WorkflowOptions{Uses: "test/planlane@v1", Cache: true})[action.BuildWorkflowPath]
	assert.Contains(t, readText(t, "start.sh"), "build_workflow="+action.BuildWorkflowPath+"\n")
	workflow := parseWorkflow(t, text)
	assert.ElementsMatch(t, []string{"push", "schedule", "workflow_dispatch"}, slices.Collect(maps.Keys(workflow.On)))
	require.Len(t, workflow.Jobs, 1)
	require.Len(t, workflow.Jobs["build"].Steps, 2, "any other step could change the binary")

	for ref, want := range map[string]string{"trunk": "planlane-for-a-digest /built", "topic": ""} {
		r := newActRun(t)
		r.write("repository/"+action.BuildWorkflowPath, string(text))
		r.write("source/action/start.sh", `test -z "$INPUT_TOKEN" && printf 'binary=/built\nartifact=planlane-for-a-digest\n' >> "$GITHUB_OUTPUT"`)
		r.write("upload/action.yml", `{inputs: {name: {}, path: {}}, runs: {using: composite, steps: [
			{shell: bash, run: 'echo ${{ inputs.name }} ${{ inputs.path }} > `+r.dir+`/calls'}]}}`)

		uploaded, log, err := r.play(action.BuildWorkflowPath, "push", `{"ref": "refs/heads/`+ref+`", "repository": {"default_branch": "trunk"}}`,
			"--local-repository", "actions/upload-artifact@v7="+r.dir+"/upload")

		require.NoError(t, err, log)
		assert.Equal(t, want, uploaded, log)
	}
}
