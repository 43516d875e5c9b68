//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/testkit/fakemodel"
)

// The set-up passes only in the jail, and saves each job from compiling the standard library again.
const realConfig = `models:
  claude: {id: claude-opus-4-8, provider: anthropic, base_url: %[1]s, key_env: %[2]s}
  codex: {id: gpt-5.6-sol, provider: openai, base_url: %[1]s/v1, key_env: %[2]s}
classes: {executors: [claude, codex], reviewers: [claude, codex]}
merge: executed
budget: {timeout: 5m}
setup: ['test -d /run/planlane && mkdir -p "$GOCACHE" && cp -R %[3]s/. "$GOCACHE"']
`

const guidance = "Count the newlines."

var (
	countsBytes = fakemodel.Finding{Severity: "major", Path: "longest/longest.go", Line: 7, Title: "Word compares bytes, not letters"}
	imagined    = fakemodel.Finding{Severity: "blocker", Path: "main.go", Line: 13, Title: "Empty input panics"}
	// Codex starts outside the checkout, and is told where it is.
	checkout = regexp.MustCompile(`The repository is at (\S+), `)
)

// textstat holds the folders of testdata/textstat.txtar, each as its files.
type textstat map[string]map[string]string

func readTextstat(t *testing.T) textstat {
	archive, err := txtar.ParseFile("testdata/textstat.txtar")
	require.NoError(t, err)
	folders := textstat{}
	for _, file := range archive.Files {
		folder, name, _ := strings.Cut(file.Name, "/")
		if folders[folder] == nil {
			folders[folder] = map[string]string{}
		}
		folders[folder][name] = string(file.Data)
	}
	return folders
}

// writing is a script that writes the files of these folders.
func (p textstat) writing(folders ...string) string {
	var script strings.Builder
	for _, folder := range folders {
		for name, content := range p[folder] {
			fmt.Fprintf(&script, "mkdir -p %s; cat > %s <<'END'\n%sEND\n", path.Dir(name), name, content)
		}
	}
	return script.String()
}

// reply gets lane 2 wrong until it is guided, and leaves a fault in lane 3 that only Claude's review sees.
// In the final review, Codex imagines another.
func (p textstat) reply(r fakemodel.Request) fakemodel.Reply {
	says := func(text string) bool { return strings.Contains(r.Prompt, text) }
	byClaude := r.API == "messages"
	switch {
	case r.IsSecondPass() && says(imagined.Title):
		return r.Verdicts("refuted")
	case r.IsSecondPass():
		return r.Verdicts("confirmed")
	case r.IsReview() && byClaude && says("\n+\t\tif len(word) >"):
		return r.Review(countsBytes)
	case r.IsReview() && !byClaude && says("## Criteria to grade"):
		return r.Review(imagined)
	case r.IsReview() || r.IsProbe() || r.Turn > 0:
		return fakemodel.Default(r)
	}
	folders := []string{"fix"}
	if !r.IsFix() {
		folders = slices.DeleteFunc(slices.Collect(maps.Keys(p)), func(id string) bool { return !r.IsLane(id) })
	}
	if says(guidance) {
		folders = append(folders, "guided")
	}
	script := p.writing(folders...)
	if found := checkout.FindStringSubmatch(r.Prompt); found != nil {
		script = "cd " + found[1] + "\n" + script
	}
	return fakemodel.Reply{Shell: script}
}

func shell(t *testing.T, goCache, script string) string {
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GOCACHE=" + goCache}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// withRealCLIs serves the project with the Action as host, the jail on, and the real Claude Code and Codex.
func withRealCLIs(t *testing.T, project textstat, models http.Handler) (s *sandbox, goCache string) {
	tools := os.Getenv("PLANLANE_AGENT_CLIS")
	if tools == "" {
		t.Skip("this test needs the real agent CLIs; run .ci/agent-clis")
	}
	addresses, err := net.InterfaceAddrs()
	require.NoError(t, err)
	for _, address := range addresses {
		require.True(t, address.(*net.IPNet).IP.IsLoopback(), "run this test through .ci/agent-clis, which cuts the network off")
	}
	goCache = t.TempDir()
	shell(t, goCache, project.writing("main", "1")+"go test ./...")

	jobs, err := os.Create(filepath.Join(t.TempDir(), "jobs.log"))
	require.NoError(t, err)
	s = &sandbox{options: options{host: hostAction}, source: "../..", log: newLog(t.Output(), false), jobOutput: jobs}
	t.Cleanup(func() {
		if assert.NoError(t, errors.Join(s.close(), jobs.Close())); t.Failed() {
			output, _ := os.ReadFile(jobs.Name())
			t.Logf("%s", output)
		}
	})
	require.NoError(t, s.makeFolders())
	url, err := s.listen(func(string) http.Handler { return models })
	require.NoError(t, err)
	workflows, err := action.Workflows(action.WorkflowOptions{
		Uses: actionName, Binary: filepath.Join(tools, "planlane"), Secrets: []string{fakemodel.KeyEnv},
	})
	require.NoError(t, err)
	files := maps.Clone(project["main"])
	files[config.Path] = fmt.Sprintf(realConfig, url, fakemodel.KeyEnv, goCache)
	for name, text := range workflows {
		files[name] = string(text)
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "PLANLANE_TOOLS=" + tools, "PLANLANE_JAIL_READ=" + goCache}
	require.NoError(t, s.open(t.Context(), files, filepath.Join(tools, "act"), env))
	return s, goCache
}

func TestRealCLIsFinishAPlanOfThreeWavesWithARetryAndAFix(t *testing.T) {
	project, provider := readTextstat(t), fakemodel.New()
	provider.Script(project.reply)
	s, goCache := withRealCLIs(t, project, provider)
	g := s.github

	page := s.runPlan(t, project["plan"]["PLAN.md"])

	require.Equal(t, "failure", page.status().State)
	assert.Equal(t, "Add a plan", strings.TrimSpace(g.Log(branch)[0].Message), "a wave lands whole or not at all")
	assert.Contains(t, fmt.Sprint(g.Checks(branch)), "got 3 lines")

	g.As("maintainer").Comment(page.pull, "/planlane retry 2 "+guidance)
	require.NoError(t, s.settle(t.Context(), page.showNews))

	require.Equal(t, "success", page.status().State)
	var subjects []string
	for _, landed := range slices.Backward(g.Log(branch)) {
		subject, _, _ := strings.Cut(landed.Message, "\n")
		subjects = append(subjects, subject)
	}
	assert.Regexp(t, `Add a plan\n.*Wave 1 complete.*\n.*Wave 2 complete.*\n.*Wave 2 fixes.*\n.*Wave 3 complete.*\n.*(?i:summary).*$`, strings.Join(subjects, "\n"))
	plan := g.File(branch, "PLAN.md")
	assert.NotContains(t, plan, "- [ ]")
	assert.Regexp(t, `(?s)Completion Summary.*PASS.*`+imagined.Title, plan)
	output := shell(t, goCache, "git clone -q -b "+branch+" "+g.GitURL()+" .; go test ./...; echo äöü four | go run .")
	assert.Contains(t, output, "1 lines, 2 words, longest four")

	tries := map[string][]string{}
	for _, r := range provider.Requests() {
		for _, id := range []string{"1", "2", "3", "4", "5"} {
			if r.IsLane(id) && r.Turn == 0 {
				tries[id] = append(tries[id], r.API)
				assert.Contains(t, r.Prompt, project["main"]["AGENTS.md"])
			}
		}
	}
	const claude, codex = "messages", "responses"
	assert.Equal(t, map[string][]string{"1": {claude}, "2": {codex, codex, claude, codex}, "3": {claude}, "4": {codex}, "5": {claude}}, tries,
		"the first executor takes the critical path; lane 1 is kept through the retry; lane 2 gets a try, two repairs (the last from the strongest executor) and the retry")
	record, err := ledger.Decode(page.pull, []byte(g.File(ledger.Branch, ledger.RecordPath(page.pull))))
	require.NoError(t, err)
	assert.Len(t, record.OrdersWhere(func(o *ledger.Order) bool { return o.Kind() == ledger.KindFix }), 1, "the refuted finding is not fixed")
}
