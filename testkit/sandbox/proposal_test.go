package sandbox

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/dialect"
	"planlane/engine/plan"
)

func proposeFrom(t *testing.T, given string, files map[string]string) *proposal {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	p, err := propose(filepath.Join(dir, given))
	require.NoError(t, err)
	return p
}

func TestAPlanIsPutWherePlanlaneLooks(t *testing.T) {
	const (
		tasks = "# A plan\n\n### Task 1: Greet\n\n**Files:** Create: `a.txt`\n"
		phase = "---\nwave: 1\nfiles_modified: [a.txt]\n---\n\n<objective>Greet</objective>\n"
		lanes = `"goal": "Greet", "layers": [{"layer": 1, "lanes": [{"id": "a", "files": ["a.txt"], "verify": "test -s a.txt"}]}]`
	)
	recorded := fmt.Sprintf(`{%s, "inputs": [{"path": "docs/spec.md", "sha256": "%x"}]}`, lanes, sha256.Sum256([]byte("A spec.\n")))
	for _, c := range []struct {
		given, dialect string
		files          map[string]string
		want           []string
	}{
		{"idea.md", "tasks", map[string]string{"idea.md": tasks, "diary.md": "Private.\n"}, []string{"docs/plans/idea.md"}},
		{"IDEA.MD", "tasks", map[string]string{"IDEA.MD": tasks}, []string{"docs/plans/IDEA.md"}},
		{"lanes.json", "thunderkit", map[string]string{"lanes.json": "{" + lanes + "}"}, []string{".thunderkit/plan.json"}},
		{".thunderkit/plan.json", "thunderkit", map[string]string{".thunderkit/plan.json": recorded, "docs/spec.md": "A spec.\n"},
			[]string{".thunderkit/plan.json", "docs/spec.md"}},
		{"todo.json", "taskmaster", map[string]string{"todo.json": `{"tasks": [{"id": 1, "title": "Greet", "status": "pending", "dependencies": []}]}`},
			[]string{".taskmaster/tasks/tasks.json"}},
		{"shop/openspec/changes/greet/tasks.md", "openspec", map[string]string{"shop/openspec/changes/greet/tasks.md": "## 1. Greet\n\n- [ ] 1.1 Say hello\n"},
			[]string{"openspec/changes/greet/tasks.md"}},
		{"loop/prd.json", "ralph", map[string]string{"loop/prd.json": `{"userStories": [{"id": "A", "title": "Greet", "passes": false}]}`}, []string{"prd.json"}},
		{"01-greet", "gsd", map[string]string{"01-greet/01-01-PLAN.md": phase, "01-greet/01-01-SUMMARY.md": "Done.\n"},
			[]string{".planning/phases/01-greet/01-01-PLAN.md", ".planning/phases/01-greet/01-01-SUMMARY.md"}},
	} {
		t.Run(c.given, func(t *testing.T) {
			p := proposeFrom(t, c.given, c.files)

			added := slices.Sorted(maps.Keys(p.pullFiles()))
			assert.Equal(t, c.want, added)
			assert.Equal(t, c.dialect, p.plan.Dialect)
			tree := &plan.Tree{Kinds: map[string]plan.Kind{}}
			for _, name := range added {
				tree.Kinds[name] = plan.File
			}
			assert.Equal(t, []string{p.plan.Path}, dialect.Find(tree, added, nil))
		})
	}
}

func TestOnlyFilesThatAPlanTakesForGrantedAreMade(t *testing.T) {
	modified := []string{"new.txt", "src/old.go", "src", "README.md", "README.md/below", "../out.txt", "/etc/motd", ".git/config", "lib/*.go"}
	p := &proposal{plan: &plan.Plan{Lanes: []plan.Lane{
		{Files: []string{"done.txt"}, Done: true},
		{Files: []string{"new.txt"}},
		{Files: modified, Existing: modified},
	}}}
	files := map[string]string{"README.md": "Kept.\n"}

	p.prepare(files)

	assert.Equal(t, map[string]string{"README.md": "Kept.\n", "done.txt": placeholder, "src/old.go": placeholder}, files)
}
