//go:build linux

package sandbox

import (
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/testkit/fakegithub"
	"planlane/testkit/fakemodel"
)

const twoGreetings = `# Two greetings

### Task 1: German

**Dependencies:** Blocked by: none | Parallel: yes
**Files:** ` + "`de.txt`\n\n- [ ] Run: `test -s de.txt`\n  Expected: PASS" + `

### Task 2: French

**Dependencies:** Blocked by: none | Parallel: yes
**Files:** ` + "`fr.txt`\n\n- [ ] Run: `test -s fr.txt`\n  Expected: PASS\n"

// strayAndRude has lane 1 write outside its files, and leave a fault for the review.
func strayAndRude(r fakemodel.Request) fakemodel.Reply {
	switch {
	case r.IsReview() && strings.Contains(r.Prompt, "\n+rude\n"):
		return r.Review(fakemodel.Finding{Severity: "major", Path: "de.txt", Line: 1, Title: "The greeting is rude"})
	case r.IsLane("1") && r.Turn == 0:
		return fakemodel.Reply{Shell: "echo rude > de.txt; echo de > index.txt"}
	case r.IsFix() && r.Turn == 0:
		return fakemodel.Reply{Shell: "echo polite > de.txt"}
	}
	return fakemodel.Default(r)
}

// onReleasedWorkflows opens a sandbox with testdata/released-workflows, which `planlane init --binary /PLANLANE` wrote at commit 33cd318.
// Its scope is listed, as it was then, so that stray work is held.
func onReleasedWorkflows(t *testing.T) (*sandbox, *fakemodel.Provider) {
	if testing.Short() {
		t.Skip("it builds programs and runs act")
	}
	s := &sandbox{options: options{host: hostAction}, source: "../..", log: newLog(t.Output(), false), jobOutput: io.Discard}
	t.Cleanup(func() { assert.NoError(t, s.close()) })
	require.NoError(t, s.makeFolders())
	built, err := buildTools(t.Context(), s.source, filepath.Join(s.dir, "bin"), io.Discard)
	require.NoError(t, err)
	provider := fakemodel.New()
	url, err := s.listen(func(string) http.Handler { return provider })
	require.NoError(t, err)
	files := map[string]string{config.Path: fakemodel.Config(url, built.agent) + noJail + shortTimeout + "merge: executed\nscope: listed\n"}
	for _, name := range []string{action.LoopWorkflowPath, action.WorkWorkflowPath} {
		text, err := os.ReadFile("testdata/released-workflows/" + path.Base(name))
		require.NoError(t, err)
		files[name] = strings.ReplaceAll(string(text), "/PLANLANE", built.planlane)
	}
	env, err := s.offlineEnvironment(t.Context())
	require.NoError(t, err)
	require.NoError(t, s.open(t.Context(), files, built.act, env))
	return s, provider
}

func TestTheReleasedWorkflowsWriteAPlan(t *testing.T) {
	t.Parallel()
	s, _ := onReleasedWorkflows(t)
	g := s.github
	page := newPage(g, t.Output(), g.As("author").Push(branch, fakegithub.Change{Message: "Start"}))
	page.pull = g.As("author").Open(fakegithub.NewPull{Head: branch, Title: "A goal", Body: "Greet in French"})
	g.As("maintainer").Comment(page.pull, "/planlane plan")
	require.NoError(t, s.settle(t.Context(), page.showNews))

	assert.Contains(t, g.File(branch, "docs/plans/greet-in-french/plan.json"), `"witness": "gateway"`)
	assert.Contains(t, page.status().Description, "approv")
}

func TestTheReleasedWorkflowsLandKeptWorkAndFixes(t *testing.T) {
	t.Parallel()
	s, provider := onReleasedWorkflows(t)
	provider.Script(strayAndRude)
	page := s.runPlan(t, twoGreetings)
	require.Equal(t, "failure", page.status().State)
	s.github.As("maintainer").Comment(page.pull, "/planlane allow 1 index.txt")
	require.NoError(t, s.settle(t.Context(), page.showNews))

	assert.Equal(t, "success", page.status().State)
	assert.Equal(t, []string{"polite\n", "de\n"}, []string{s.github.File(branch, "de.txt"), s.github.File(branch, "index.txt")})
	tries := 0
	for _, r := range provider.Requests() {
		if (r.IsLane("1") || r.IsLane("2")) && r.Turn == 0 {
			tries++
		}
	}
	assert.Equal(t, 2, tries, "no lane is paid for twice")
}

// runPlan opens a pull request with the plan, approves it, runs it, and waits until a person is needed.
func (s *sandbox) runPlan(t *testing.T, plan string) *page {
	g := s.github
	commit := g.As("author").Push(branch, fakegithub.Change{Files: map[string]string{"PLAN.md": plan}, Message: "Add a plan"})
	page := newPage(g, t.Output(), commit)
	for _, step := range []func(){
		func() { page.pull = g.As("author").Open(fakegithub.NewPull{Head: branch, Title: "Add a plan"}) },
		func() { g.As("writer").Comment(page.pull, "/planlane approve "+commit) },
		func() { g.As("maintainer").Label(page.pull, "planlane:run") },
	} {
		step()
		require.NoError(t, s.settle(t.Context(), page.showNews))
	}
	return page
}
