package dialect_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"planlane/engine/dialect"
	"planlane/engine/plan"
)

// example is a plan, and what should be read from it.
type example struct {
	name, path string
	files      map[string]string
	want       string
}

func treeOf(files map[string]string) *plan.Tree {
	tree := &plan.Tree{Kinds: map[string]plan.Kind{}, Content: map[string][]byte{}}
	for name, content := range files {
		tree.Kinds[name], tree.Content[name] = plan.File, []byte(content)
	}
	return tree
}

func readOne(name, content string) *plan.Plan {
	return dialect.Read(treeOf(map[string]string{name: content}), name)
}

// read loads only what Wants asks for, as callers do.
func (e example) read() (*plan.Tree, *plan.Plan) {
	tree := treeOf(e.files)
	clear(tree.Content)
	for wanted := dialect.Wants(tree, e.path); len(wanted) > 0; wanted = dialect.Wants(tree, e.path) {
		for _, name := range wanted {
			tree.Content[name] = []byte(e.files[name])
		}
	}
	return tree, dialect.Read(tree, e.path)
}

func (e example) with(changed map[string][]byte) example {
	e.files = maps.Clone(e.files)
	for name, content := range changed {
		e.files[name] = string(content)
	}
	return e
}

func (e example) savedAs(save func(string) string) example {
	changed := map[string][]byte{}
	for name, content := range e.files {
		changed[name] = []byte(save(content))
	}
	return e.with(changed)
}

func testdataExamples(t testing.TB) []example {
	names, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	var examples []example
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		require.NoError(t, err)
		last := len(archive.Files) - 1
		e := example{name: strings.TrimSuffix(filepath.Base(name), ".txtar"), path: archive.Files[0].Name, files: map[string]string{}, want: string(archive.Files[last].Data)}
		for _, file := range archive.Files[:last] {
			e.files[file.Name] = string(file.Data)
		}
		examples = append(examples, e)
	}
	return examples
}

var exampleFence = regexp.MustCompile("^(`{3,})(?:text|\\w+ file=(\\S+))$")

// documentedExamples returns each run of files in the manual, with the reading shown below it.
func documentedExamples(t testing.TB) []example {
	manual, err := os.ReadFile("../../docs/formats.md")
	require.NoError(t, err)
	var examples []example
	e := example{files: map[string]string{}}
	lines := strings.Split(strings.ReplaceAll(string(manual), "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		opener := exampleFence.FindStringSubmatch(lines[i])
		if opener == nil {
			continue
		}
		end := i + slices.Index(lines[i:], opener[1])
		content := strings.Join(lines[i+1:end], "\n") + "\n"
		if i = end; opener[2] != "" {
			e.path, e.files[opener[2]] = opener[2], content
			continue
		}
		format, _, _ := strings.Cut(content, ":")
		e.name, e.want = format+"-manual", content
		examples, e = append(examples, e), example{files: map[string]string{}}
	}
	return examples
}

// typicalExamples returns a fuller plan of each format than the manual has room for.
func typicalExamples(t testing.TB) []example {
	return slices.DeleteFunc(testdataExamples(t), func(e example) bool { return !strings.HasSuffix(e.name, "-typical") })
}

// wellFormedExamples returns the plans that are written as their tools write them.
func wellFormedExamples(t testing.TB) []example {
	return append(documentedExamples(t), typicalExamples(t)...)
}

func allExamples(t testing.TB) []example {
	return append(documentedExamples(t), testdataExamples(t)...)
}

func exampleNamed(t testing.TB, name string) example {
	all := allExamples(t)
	at := slices.IndexFunc(all, func(e example) bool { return e.name == name })
	require.GreaterOrEqual(t, at, 0, name)
	return all[at]
}

// summary writes a plan as the manual shows it.
func summary(p *plan.Plan) string {
	if p.Dialect == "" {
		return "not a plan\n"
	}
	out := strings.TrimSpace(p.Dialect+": "+p.Goal) + "\n"
	for _, lane := range p.Lanes {
		var parts []string
		add := func(when bool, label string, values ...string) {
			if when {
				parts = append(parts, strings.TrimSpace(label+" "+strings.Join(values, ", ")))
			}
		}
		add(lane.Done, "done")
		if lane.DeclaredWave != nil {
			add(true, fmt.Sprint("wave ", *lane.DeclaredWave))
		}
		add(len(lane.Files) > 0, "writes", lane.Files...)
		add(lane.ReadOnly, "read-only")
		add(len(follows(p, lane)) > 0, "follows", follows(p, lane)...)
		add(len(lane.External) > 0, "outside", lane.External...)
		add(len(lane.Together) > 0, "lands with", lane.Together...)
		add(lane.Alone, "alone")
		add(lane.Manual, "manual")
		add(lane.Red, "red", lane.GreenAfter)
		add(lane.Model != "", "model", lane.Model)
		add(lane.ModelHint != "", "hint", lane.ModelHint)
		add(lane.Effort != "", "effort", lane.Effort)
		add(lane.Skill != "", "skill", lane.Skill)
		for _, script := range lane.Verify {
			add(true, "verify:", script)
		}
		out += strings.TrimSpace(lane.ID+" "+strings.Join(parts, "; ")) + "\n"
	}
	for _, f := range p.Findings {
		out += fmt.Sprintf("%s:%d: %s: %s [%s]\n", f.Path, f.Line, f.Severity, f.Message, f.Rule)
	}
	return out
}

// follows returns the lanes of the stage before, and those that the lane names.
func follows(p *plan.Plan, lane plan.Lane) []string {
	previous := -1
	for _, other := range p.Lanes {
		if other.Stage < lane.Stage {
			previous = max(previous, other.Stage)
		}
	}
	ids := slices.Concat(lane.DependsOn, lane.After)
	for _, other := range p.Lanes {
		if other.Stage == previous {
			ids = append(ids, other.ID)
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return slices.Contains(lane.External, id) })
}

func hasErrors(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Severity == plan.Error })
}
