//go:build unix

package planner_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/internal/agent/harness"
	"planlane/internal/agent/planner"
	"planlane/internal/agent/planner/native"
	"planlane/internal/worktree"
	"planlane/testkit/fakemodel"
	"planlane/testkit/fakemodel/agent"
)

const (
	asAgent = "as-the-scripted-agent"
	goal    = "Add coupons"
	home    = "docs/plans/add-coupons/"
	commit  = "0123456789abcdef0123456789abcdef01234567"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, asAgent) {
		os.Exit(agent.Main())
	}
	os.Exit(m.Run())
}

type files = map[string]string

type lanes = []fakemodel.PlanLane

var (
	cart = fakemodel.PlanLane{ID: "cart", Files: []string{"shop/cart.go"}}
	tax  = fakemodel.PlanLane{ID: "tax", Files: []string{"shop/tax.go"}}
	both = fakemodel.PlanLane{ID: "tax", Files: []string{"shop/tax.go", "shop/cart.go"}}

	sound       = fakemodel.Plan(goal, lanes{cart, tax})
	overlapping = fakemodel.Plan(goal, lanes{cart, both})
	inTurn      = fakemodel.Plan(goal, lanes{cart}, lanes{both})
)

// project is a folder to plan in, with scripted models.
type project struct {
	*testing.T
	*fakemodel.Provider
	dir, url string
	// settings follow the scripted models in the config.
	settings string
	env      map[string]string
	// changed is what differs from any commit, or nil if none is known.
	changed []string
}

func newProject(t *testing.T, content files) *project {
	t.Parallel()
	p := &project{T: t, Provider: fakemodel.New(), dir: t.TempDir()}
	server := httptest.NewServer(p.Provider)
	t.Cleanup(server.Close)
	p.url, p.env = server.URL, map[string]string{"PATH": os.Getenv("PATH"), "HOME": t.TempDir(), fakemodel.KeyEnv: fakemodel.Key}
	p.write(p.dir, files{"shop/cart.go": "package shop\n"})
	p.write(p.dir, content)
	return p
}

func (p *project) write(dir string, content files) {
	for name, text := range content {
		name = filepath.Join(dir, name)
		require.NoError(p, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(p, os.WriteFile(name, []byte(text), 0o644))
	}
}

func (p *project) config() *config.Config {
	self, err := os.Executable()
	require.NoError(p, err)
	cfg, err := config.Load([]byte(fakemodel.Config(p.url, self, asAgent)+p.settings), nil)
	require.NoError(p, err)
	return cfg
}

func (p *project) host() native.Host {
	return native.Host{Dir: p.dir, Getenv: func(name string) string { return p.env[name] }}
}

// answers has the planner give these in turn, and the last from then on.
func (p *project) answers(texts ...string) {
	before := len(p.Requests())
	p.Script(func(fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Text: texts[min(len(p.Requests())-before, len(texts))-1]}
	})
}

func (p *project) lastPrompt() string {
	requests := p.Requests()
	return requests[len(requests)-1].Prompt
}

// check is the plan check of what is on disk.
func (p *project) check(name string) *plan.Report {
	repository, err := worktree.Open(p.dir)
	require.NoError(p, err)
	report, err := repository.Check(name, p.config())
	require.NoError(p, err)
	return report
}

// plan carries a wish out, and saves what it made. existing is the path of the plan to revise, or "".
func (p *project) plan(existing string, wish planning.Wish) (planner.Outcome, error) {
	repository, err := worktree.Open(p.dir)
	require.NoError(p, err)
	cfg := p.config()
	if existing != "" {
		wish.Existing, err = repository.Check(existing, cfg)
		require.NoError(p, err)
	}
	assignment, err := planning.Assign(repository.Tree(), cfg, wish)
	if err != nil {
		return planner.Outcome{}, err
	}
	outcome, err := planner.Run(p.Context(), planner.Request{
		Assignment: assignment, Config: cfg, Host: p.host(), Budget: ledger.Budget{Requests: cfg.Budget.Requests, Seconds: int(cfg.Budget.Timeout.Seconds())},
		Tree: repository.Tree(), Fetch: repository.Load, Commit: commit, Log: p.Logf,
		ChangedSince: func(string) ([]string, bool) { return p.changed, p.changed != nil },
		Prepare: func(context.Context, catalog.Model) (harness.Task, error) {
			return harness.Task{Dir: p.dir, Getenv: p.host().Getenv}, nil
		},
		Confine: p.confine,
	})
	for _, change := range outcome.Changes {
		p.write(p.dir, files{change.Path: string(change.Content)})
	}
	return outcome, err
}

func (p *project) mustPlan(existing string, wish planning.Wish) planner.Outcome {
	p.Helper()
	outcome, err := p.plan(existing, wish)
	require.NoError(p, err)
	return outcome
}

// confine is a plain copy. The tests of the job and of the CLI use the jail.
func (p *project) confine(context.Context, catalog.Model) (*native.Sandbox, error) {
	dir := p.TempDir()
	before := p.read(p.dir)
	p.write(dir, before)
	return &native.Sandbox{Task: harness.Task{Dir: dir, Getenv: p.host().Getenv}, Written: func(context.Context) ([]string, error) {
		after := p.read(dir)
		maps.DeleteFunc(after, func(name, text string) bool { return before[name] == text })
		return slices.Sorted(maps.Keys(after)), nil
	}}, nil
}

func (p *project) read(dir string) files {
	all := files{}
	require.NoError(p, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, failed := os.ReadFile(filepath.Join(dir, name))
			all[name], err = string(content), failed
		}
		return err
	}))
	return all
}

func (p *project) file(name string) string { return p.read(p.dir)[name] }

// member returns part of a JSON file, without its white space.
func (p *project) member(name, path string) string { return gjson.Get(p.file(name), path+"|@ugly").Raw }

// with adds members to a planner's answer.
func with(answer, members string) string {
	return "{" + members + "," + strings.TrimPrefix(answer, "{")
}

func encode(t testing.TB, value any) string {
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}

func rulesOf(report *plan.Report) (ids []string) {
	for _, finding := range report.Findings {
		ids = append(ids, finding.Rule)
	}
	return ids
}
