//go:build linux

package job_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/internal/job"
	"planlane/internal/job/workspace"
	"planlane/internal/worktree"
	"planlane/testkit/fakemodel"
	"planlane/testkit/gobuild"
	"planlane/testkit/jailtest"
)

const (
	jobToken = "the-token-of-this-job"
	// The config's line for each way to run.
	jailed     = "jail: bubblewrap\n"
	unconfined = "jail: none\n"
	// listed holds each lane to its files.
	listed = "scope: listed\n"
)

// agentFolder holds the scripted agent. The tests start it hundreds of times, and it starts far sooner than this binary.
var agentFolder string

var buildAgent = sync.OnceValue(func() error {
	return gobuild.Program(context.Background(), "../..", "./testkit/fakemodel/cmd/scripted-agent", filepath.Join(agentFolder, "scripted-agent"))
})

func TestMain(m *testing.M) {
	var err error
	if agentFolder, err = os.MkdirTemp("", "planlane-agent-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(agentFolder)
	_ = os.Setenv("INPUT_TOKEN", jobToken)
	_ = os.Setenv(fakemodel.KeyEnv, fakemodel.Key)
	m.Run()
}

// eachJail runs a test with the jail and without it.
func eachJail(t *testing.T, test func(t *testing.T, jail string)) {
	t.Parallel()
	for name, jail := range map[string]string{"jailed": jailed, "unconfined": unconfined} {
		t.Run(name, func(t *testing.T) { test(t, jail) })
	}
}

// project is a repository with a plan, a scripted provider, and an order for the plan's first wave.
type project struct {
	testing.TB
	origin   string
	url      string
	provider *fakemodel.Provider
	config   *config.Config
	// order has the work of diffReview or fix if either is set, and with no other that of wave.
	order      *ledger.Order
	wave       ledger.Wave
	fix        *ledger.Fix
	diffReview *ledger.DiffReview
	// env adds to the job's environment.
	env map[string]string
	// results is where the lanes' results gather for the verify job.
	results string
	// earlier are the orders before this one, and artifacts what their runs left.
	earlier   []ledger.Order
	artifacts map[int64]run.Results
	// remote is where jobs fetch from, and defaultHead its default branch.
	remote, defaultHead string
	commits             int
}

// step is one lane of a PLAN.md. Each of more is a further line.
func step(id int, files, verify string, more ...string) string {
	return fmt.Sprintf("### Step %d — Part %[1]d\n\nFiles: %s\nAction: Do part %[1]d.\nVerify: `%[3]s`\n%s\n\n", id, files, verify, strings.Join(more, "\n"))
}

// newProject commits the plan, and whatever the script writes. settings add to the config.
func newProject(t testing.TB, settings, planText, script string) *project {
	if testing.Short() {
		t.Skip("this test runs whole jobs")
	}
	if !strings.Contains(settings, unconfined) {
		jailtest.Require(t)
	}
	p := &project{TB: t, origin: t.TempDir(), results: t.TempDir(), provider: fakemodel.New(), artifacts: map[int64]run.Results{}}
	p.env = map[string]string{"RUNNER_TEMP": t.TempDir(), "HOME": t.TempDir()}
	server := httptest.NewServer(p.provider)
	t.Cleanup(server.Close)
	p.url = server.URL

	planPath := "PLAN.md"
	if strings.HasPrefix(planText, "{") {
		planPath = "plan.json"
	}
	require.NoError(t, os.WriteFile(filepath.Join(p.origin, planPath), []byte(planText), 0o644))
	p.order = &ledger.Order{ID: "1-1-test", Plan: planPath, Budget: ledger.Budget{Seconds: 120}}
	p.remote, p.defaultHead = "file://"+p.origin, p.commit("git init -q --template=\n"+script)
	p.configure(p.scriptedModels() + settings)
	return p
}

// given returns the order as a job gets it.
func (p *project) given() *ledger.Order {
	order := *p.order
	switch {
	case p.diffReview != nil:
		order.Work = *p.diffReview
	case p.fix != nil:
		order.Work = *p.fix
	case order.Work == nil:
		order.Work = p.wave
	}
	return &order
}

func (p *project) orderFix(lanes []string, round *ledger.Round) {
	p.fix = &ledger.Fix{Lanes: lanes, Round: round, Checks: p.wave.Checks}
}

func (p *project) orderVerification() { p.order.Work = ledger.Verification{Checks: p.wave.Checks} }

func (p *project) panel() ledger.Panel {
	return ledger.Panel{ReviewPolicy: p.config.ReviewPolicy(), Reviewers: p.config.Classes.Reviewers}
}

// commit adds what the script writes to the branch, and moves the order to that commit.
func (p *project) commit(script string) string {
	p.commits++
	p.order.Commit = p.shell(p.origin, script+
		"\ngit -c core.safecrlf=false add -Af; git -c maintenance.auto=false -c user.name=writer -c user.email=writer@example.com commit -qm work --allow-empty; git rev-parse HEAD")
	return p.order.Commit
}

// end puts the order in the past, with what its lane jobs left, and gives another like it.
func (p *project) end(how ledger.Outcome, jobs ...outcome) ledger.Order {
	ended := *p.given()
	ended.Outcome, ended.RunID = how, int64(len(p.earlier)+1)
	p.artifacts[ended.RunID] = run.Results{}
	for index, left := range jobs {
		ended.Lanes = append(ended.Lanes, left.Lanes...)
		p.artifacts[ended.RunID][ledger.LaneArtifact(index)] = left.Result
	}
	p.earlier = append(p.earlier, ended)
	p.order.ID, p.order.Lanes, p.results = fmt.Sprintf("1-%d-test", len(p.earlier)+1), nil, p.TempDir()
	return ended
}

// keep has the order take the first lane of its first job from an ended order.
func (p *project) keep(from ledger.Order, held bool) {
	p.wave.Reused = append(p.wave.Reused, ledger.Reused{Lanes: 1, Order: from.ID, RunID: from.RunID, Commit: from.Commit, Held: held})
}

func (p *project) withBothExecutors() {
	p.configure(strings.Replace(p.scriptedModels(), "executors: [scripted-claude]", "executors: [scripted-claude, scripted-gpt]", 1) + unconfined)
}

func (p *project) scriptedModels() string {
	// The real CLIs need no agent, and run where nothing can be built.
	if os.Getenv("PLANLANE_AGENT_CLIS") == "" {
		require.NoError(p, buildAgent())
	}
	return fakemodel.Config(p.url, filepath.Join(agentFolder, "scripted-agent"))
}

// configure sets the config, and orders the first wave under it.
func (p *project) configure(text string) {
	var err error
	p.config, err = config.Load([]byte(text), nil)
	require.NoError(p, err)
	tree, err := worktree.Open(p.origin)
	require.NoError(p, err)
	report, err := tree.Check(p.order.Plan, p.config)
	require.NoError(p, err)
	require.NotEmpty(p, report.Waves, report.Findings)

	p.order.Digest, p.order.Policy = report.Plan.Digest, p.config.Policy()
	p.wave.Jobs, p.wave.Verify = report.Waves[0].Jobs, report.Waves[0].Lanes()
}

func (p *project) shell(dir, script string) string {
	p.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	require.NoError(p, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// modelRuns scripts the model: on each try at a lane it runs the next script, and the last one from then on.
func (p *project) modelRuns(scripts ...string) {
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.IsProbe() || r.Turn > 0 {
			return fakemodel.Default(r)
		}
		return fakemodel.Reply{Shell: scripts[min(len(p.prompts()), len(scripts))-1]}
	})
}

// modelSays scripts the model to run a script, if one is given, and then to reply.
func (p *project) modelSays(script string, reply fakemodel.Reply) {
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		switch {
		case r.IsProbe():
			return fakemodel.Default(r)
		case r.Turn == 0 && script != "":
			return fakemodel.Reply{Shell: script}
		}
		return reply
	})
}

// try is what the model does on one try: it runs the script, and then gives the account.
type try struct {
	script string
	says   fakemodel.Account
}

// modelTries scripts the model's next tries. It repeats the last one from then on.
func (p *project) modelTries(tries ...try) {
	earlier := len(p.prompts())
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.IsProbe() {
			return fakemodel.Default(r)
		}
		next := tries[min(len(p.prompts())-earlier, len(tries))-1]
		if r.Turn == 0 && next.script != "" {
			return fakemodel.Reply{Shell: next.script}
		}
		return next.says.Reply()
	})
}

func (p *project) lastPrompt() string { return p.prompts()[len(p.prompts())-1] }

// prompts returns the prompt of each try at a lane or a review.
func (p *project) prompts() []string {
	var prompts []string
	for _, r := range p.provider.Requests() {
		if !r.IsProbe() && r.Turn == 0 {
			prompts = append(prompts, r.Prompt)
		}
	}
	return prompts
}

// modelSaw returns all that the model's shell printed.
func (p *project) modelSaw() string {
	requests := p.provider.Requests()
	return strings.Join(requests[len(requests)-1].Results, "\n")
}

func (p *project) getenv(name string) string {
	if value, set := p.env[name]; set {
		return value
	}
	return os.Getenv(name)
}

// outcome is all that a job leaves behind.
type outcome struct {
	ledger.Result
	err error
	log string
	dir string
}

func (o outcome) paths() (paths []string) {
	for _, change := range o.Changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// spec describes a job in a fresh checkout.
func (p *project) spec(kind job.Kind, index int) job.Spec {
	dir := p.TempDir()
	// With one commit there is no history to leave out, and a local clone takes fewer processes.
	source := p.origin
	if p.commits > 1 {
		source = "--depth 1 file://" + p.origin
	}
	p.shell(dir, "git clone -q --template= "+source+" .")
	artifact := string(kind)
	if kind == job.Lane {
		artifact = ledger.LaneArtifact(index)
	}
	return job.Spec{
		Kind: kind, Order: p.given(), Index: index, Config: p.config, Dir: dir, Getenv: p.getenv,
		ResultsIn: p.results, ResultOut: filepath.Join(p.results, artifact, ledger.ResultFile),
		Record: &ledger.Record{Orders: append(slices.Clip(p.earlier), *p.given())},
		Remote: job.Remote{
			Origin: workspace.Origin{URL: p.remote, Token: jobToken}, DefaultHead: p.defaultHead,
			Results: func(_ context.Context, id int64, _ []string) (run.Results, error) { return p.artifacts[id], nil },
			Retry:   func(_ context.Context, try func() error) error { return try() },
		},
	}
}

func (p *project) run(spec job.Spec) outcome {
	var log bytes.Buffer
	spec.Log = &log
	o := outcome{err: job.Run(p.Context(), spec), dir: spec.Dir}
	o.log = log.String()
	encoded, err := os.ReadFile(spec.ResultOut)
	require.NoError(p, err, "every job leaves a result")
	require.NoError(p, json.Unmarshal(encoded, &o.Result))
	require.Equal(p, p.order.ID, o.Order)

	left, err := os.ReadDir(p.env["RUNNER_TEMP"])
	require.NoError(p, err)
	require.False(p, slices.ContainsFunc(left, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), "planlane-job") }))
	return o
}

func (p *project) lane(index int) outcome { return p.run(p.spec(job.Lane, index)) }

func (p *project) verify() outcome { return p.run(p.spec(job.Verify, 0)) }

// hand puts a result in the place of a lane job's.
func (p *project) hand(index int, files map[string]string, edit ...func(*ledger.Result)) {
	result := ledger.Result{Order: p.order.ID, Lanes: []ledger.LaneRecord{{ID: p.given().Jobs()[index][0]}}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		result.Changes = append(result.Changes, ledger.Change{Path: name, Mode: ledger.ModeFile, Content: []byte(files[name])})
	}
	for _, edit := range edit {
		edit(&result)
	}
	encoded, err := json.Marshal(result)
	require.NoError(p, err)
	dir := filepath.Join(p.results, ledger.LaneArtifact(index))
	require.NoError(p, os.MkdirAll(dir, 0o755))
	require.NoError(p, os.WriteFile(filepath.Join(dir, ledger.ResultFile), encoded, 0o644))
}

// oneLane is a plan whose lane 1 writes one path. In this format, any command is taken as written.
func oneLane(file, verify string) string {
	return fmt.Sprintf(`{"goal": "One part", "layers": [{"layer": 0, "lanes": [
		{"id": "1", "files": [%q], "depends_on": [], "acceptance": "it works", "verify": %q}]}]}`, file, verify)
}

// twoLanes is a wave of the lanes a and b, which write the folders of their names.
func twoLanes(verifyA, verifyB string) string {
	return fmt.Sprintf(`{"goal": "Two parts", "layers": [{"layer": 0, "lanes": [
		{"id": "a", "files": ["a/"], "depends_on": [], "acceptance": "a works", "verify": %q},
		{"id": "b", "files": ["b/"], "depends_on": [], "acceptance": "b works", "verify": %q}]}]}`, verifyA, verifyB)
}
