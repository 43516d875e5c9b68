package doctor_test

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/doctor"
	"planlane/cmd/planlane/internal/install"
)

const (
	loop, work = action.LoopWorkflowPath, action.WorkWorkflowPath
	models     = "classes: {executors: opus48, reviewers: [opus48, sol]}\n"
	checkout   = "      - name: Run the lanes\n"
)

func generated(t testing.TB, app string) install.Files {
	files, err := action.Workflows(action.WorkflowOptions{
		Uses: "acme/planlane@v1", AppSlug: app, Cache: true, Secrets: []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY"}, Environment: install.DefaultEnvironment,
		Setup: []action.SetupStep{{Uses: "actions/setup-go@v6", With: map[string]string{"go-version": "1.26"}}},
	})
	require.NoError(t, err)
	files[config.Path] = []byte(models)
	return files
}

// edit replaces the first occurrence.
func edit(t *testing.T, files install.Files, name, old, replacement string) {
	require.Contains(t, string(files[name]), old)
	files[name] = []byte(strings.Replace(string(files[name]), old, replacement, 1))
}

// problems has a line for each finding that is not ok.
func problems(t *testing.T, findings []doctor.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		if f.Level != doctor.OK {
			assert.NotEmpty(t, f.Next, f.Message)
			fmt.Fprintf(&text, "%s %s: %s | %s\n", f.Level, f.Check, f.Message, f.Next)
		}
	}
	return text.String()
}

func TestAUsersOwnEditsPass(t *testing.T) {
	files := generated(t, "")
	for _, e := range [][3]string{
		{work, "runs-on: ubuntu-latest", "runs-on: [self-hosted, linux]"},
		{work, "\n      name: \"planlane\"\n      deployment: false", " planlane"},
		{work, "${{ inputs.commit }}", "${{inputs.commit}}"},
		{work, "actions/checkout@v7", "actions/checkout@0123abc"},
		{work, "retention-days: 14", "retention-days: 3"},
		{work, "secrets.OPENAI_API_KEY", "secrets.TEAM_KEY"},
		{work, "      contents: read\n", "      contents: read\n      id-token: write\n"},
		{work, "      # Your set-up steps: tool", "      - run: sudo apt-get install -y protobuf-compiler\n      # tool"},
		{work, "  review:\n", "  notify:\n    runs-on: x\n    steps: [{run: echo, env: '${{ fromJSON(vars.E) }}'}]\n  critique:\n"},
		{work, "[lane, verify, review]", "[critique, lane, verify]"},
		{action.BuildWorkflowPath, "    steps:\n", "    steps:\n      - uses: actions/setup-go@v6\n"},
		{action.SweepWorkflowPath, "17 2,8,14,20 * * *", "5 * * * *"},
		{loop, "    types: [created, edited, deleted]\n", ""},
	} {
		edit(t, files, e[0], e[1], e[2])
	}
	assert.Empty(t, problems(t, doctor.Files(files)))

	for name, content := range files {
		// A formatter sorts keys and drops comments, and an editor on Windows adds its marks.
		var tree any
		require.NoError(t, yaml.Unmarshal(content, &tree))
		formatted, err := yaml.Marshal(tree)
		require.NoError(t, err)
		files[name] = []byte("\ufeff" + strings.ReplaceAll(string(formatted), "\n", "\r\n"))
	}
	assert.Empty(t, problems(t, doctor.Files(files)))
}

func TestTheExampleWorkflowsPassOnceFilledIn(t *testing.T) {
	for _, mode := range []string{"action", "app"} {
		files, filled := install.Files{config.Path: []byte(models)}, install.Files{config.Path: []byte(models)}
		for _, name := range []string{loop, work, action.SweepWorkflowPath, action.BuildWorkflowPath} {
			if content, err := os.ReadFile(path.Join("../../../../examples/workflows", mode, path.Base(name))); err == nil {
				files[name] = content
				filled[name] = []byte(strings.NewReplacer("OWNER/planlane@REF", "acme/planlane@v1", "APP-SLUG", "lanes").Replace(string(content)))
			}
		}
		assert.Contains(t, problems(t, doctor.Files(files)), "placeholders")
		assert.Empty(t, problems(t, doctor.Files(filled)))
	}
}

func TestEachHarmfulEditIsNamed(t *testing.T) {
	for _, c := range []struct{ file, old, replacement, want string }{
		{config.Path, "sol]", "opus5]", `^fail config: .*needs 2 model families`},
		{config.Path, "opus48,", "opal,", `^fail config: .github/planlane.yml:1: `},
		{config.Path, "\n", "\napprove: {teams: [acme/core]}", `^fail config: .*cannot read teams`},
		{config.Path, "\n", "\njail: none", `^warn config: .*can read your model keys`},
		{config.Path, ", reviewers: [opus48, sol]", "", `^warn config: .*no model reviews`},
		{config.Path, models, "merge: executed", `^warn config: .*no model runs lanes`},
		{config.Path, "executors: opus48", "executors: opus5", `^fail .*work.yml:\d+: a selected model needs AWS_BEARER_TOKEN_BEDROCK`},
		{work, "jobs:\n  lane", "jobs:\n\tlane", `^fail .*is not a workflow: line \d+`},
		{work, "run-name: planlane order", "run-name: order", `^fail .*run-name is changed`},
		{work, "cache-mode: read", "", `^warn .*may write caches`},
		{work, "      kind:", "      type:", `^fail .*lacks the inputs kind.*\nfail .*the input type is required`},
		{work, "job: review", "job: revue", `^fail .*no job runs Planlane with .job: review`},
		{work, "job: claim", "job: check", `^fail .*has no step that uses Planlane with .job: claim`},
		{work, "    needs: lane\n", "", `^fail .*the job verify does not wait for lane`},
		{work, "      contents: read", "      contents: write", `^fail .*the job lane handles a pull request's files, and has .contents: write`},
		{work, "    permissions:\n      actions: read\n      contents: read", "    permissions: write-all", `^fail .*has .write-all`},
		{work, "    permissions:\n      actions: read\n      contents: read", "", `^fail .*lacks the permission .actions: read`},
		{work, "          persist-credentials: false\n", "", `^fail .*no input persist-credentials`},
		{work, "name: planlane-verify", "name: results", `^fail .*write .name: planlane-verify`},
		{work, "acme/planlane@v1", "acme/planlane@v2", `^fail .*uses acme/planlane@v2, and the lane job acme/planlane@v1`},
		{work, "acme/planlane@v1", "./planlane", `^fail .*taken from the checkout`},
		{work, checkout, "      - uses: ./.github/actions/tools\n" + checkout, `^fail .*the pull request's own code`},
		{work, checkout, "      - run: npm ci\n" + checkout, `^warn .*runs outside the jail`},
		{work, checkout, "      - uses: actions/setup-node@v6\n" + checkout, `^warn .*actions/setup-node@v6 runs outside the jail`},
		{work, "    steps:\n", "    steps:\n      - uses: actions/checkout@v7\n", `^fail .*checked out before the run is known to own`},
		{work, `go-version: "1.26"`, `go-version: "1.27"`, `^warn .*the job verify has no set-up step like this one`},
		{work, "review: true", "review: false", `^warn .*gets ANTHROPIC_API_KEY, and calls no model`},
		{work, "group: planlane-", "group: settle-", `^fail .*the job settle could run beside another pass`},
		{loop, "    concurrency:\n", "    concurrency:\n      cancel-in-progress: true\n", `^fail .*be cut off`},
		{action.BuildWorkflowPath, "@v1", "@v0", `^warn .*which the other jobs do not use`},
		{action.BuildWorkflowPath, "    steps:\n", "    steps:\n      - uses: actions/checkout@v7\n", `^fail .*could replace the binary`},
		{action.BuildWorkflowPath, "    steps:\n", "    steps:\n      - uses: actions/cache/restore@v5\n", `^fail .*could replace the binary`},
		{action.BuildWorkflowPath, "    steps:\n", "    steps:\n      - uses: actions/download-artifact@v8\n", `^fail .*could replace the binary`},
		{action.BuildWorkflowPath, "jobs:\n", "jobs:\n  more:\n    uses: ./.github/workflows/more.yml\n", `^fail .*could replace the binary`},
		{action.BuildWorkflowPath, "    steps:\n", "    steps:\n      - run: git clone -b $GITHUB_REF_NAME $URL . && make\n", `^unknown .*whether this step`},
		{loop, "  merge_group:\n", "  merge_group:\n  schedule: [{cron: 0 * * * *}]\n", `^warn .*after 60 quiet days`},
		{loop, "name: planlane", "name: plans", `^warn .*renamed`},
		{loop, "  reconcile:", "  planlane:", `^fail .*taken for one of Planlane's own checks`},
		{loop, "  pull_request:", "  pull_request_target:", `^fail .*gives a fork's pull request your secrets.*\nfail .*does not run on pull_request`},
		{loop, "  pull_request:\n", "  pull_request:\n    paths: [docs/**]\n", `^fail .*filtered by path`},
		{loop, "edited, labeled, ", "", `^fail .*lacks the types edited, labeled`},
		{loop, "  merge_group:\n", "", `^warn .*does not run on merge_group`},
		{loop, "      statuses: write", "      statuses: read", `^fail .*lacks the permission .statuses: write`},
		{loop, "      statuses: write", "      statuses: write\n      packages: write", `^warn .*packages: write., which Planlane does not need`},
		{loop, "    steps:\n", "    steps:\n      - uses: actions/checkout@v7\n", `^warn .*checks out code`},
	} {
		files := generated(t, "")
		edit(t, files, c.file, c.old, c.replacement)

		assert.Regexp(t, c.want, problems(t, doctor.Files(files)))
	}
}

func TestWithTheAppAKeyForAllJobsIsNamed(t *testing.T) {
	files := generated(t, "lanes")
	edit(t, files, work, "\njobs:\n", "\nenv: {OPENAI_API_KEY: x}\njobs:\n")

	assert.Regexp(t, `^warn .*gets OPENAI_API_KEY, and calls no model`, problems(t, doctor.Files(files)))
}

func TestARepositoryHasOneHost(t *testing.T) {
	assert.Regexp(t, `^fail .*planlane-work.yml is missing`, problems(t, doctor.Files(install.Files{})))

	files := generated(t, "lanes")
	assert.Empty(t, problems(t, doctor.Files(files)))
	files[loop] = generated(t, "")[loop]
	assert.Contains(t, problems(t, doctor.Files(files)), "and so does the App lanes")
	delete(files, loop)
	edit(t, files, work, `app: "lanes"`, `app: "other"`)
	assert.Contains(t, problems(t, doctor.Files(files)), "write `app: lanes`")
}

func FuzzFiles(f *testing.F) {
	files := generated(f, "")
	f.Add(files[work], files[loop])
	f.Add([]byte("on: [push]\njobs: {a: ~, b: {steps: [~, {uses: x, with: {job: lane}}]}}"), []byte("on: push"))
	f.Fuzz(func(t *testing.T, workText, loopText []byte) {
		findings := doctor.Files(install.Files{work: workText, loop: loopText, config.Path: []byte(models)})

		assert.Greater(t, len(findings), 1)
		problems(t, findings)
	})
}
