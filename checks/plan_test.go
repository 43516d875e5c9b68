package checks_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/checks"
	"planlane/engine/plan"
)

func nodeModules(t *testing.T) string {
	dir := os.Getenv("PLANLANE_NODE_MODULES")
	if dir == "" {
		t.Skip("needs npm packages: run `npm ci --prefix tools/node` and set PLANLANE_NODE_MODULES to the absolute path of tools/node/node_modules")
	}
	return dir
}

// chainReport has one lane and one finding for each text, in a wave of its own.
func chainReport(texts []string) *plan.Report {
	report := &plan.Report{Plan: &plan.Plan{Path: "my plans/é #1.md", Dialect: "tasks"}, Status: plan.Invalid, Needs: map[string][]string{}}
	for i, text := range texts {
		id := fmt.Sprint(text, i)
		if i > 0 {
			report.Needs[id] = []string{report.Plan.Lanes[i-1].ID}
		}
		report.Plan.Lanes = append(report.Plan.Lanes, plan.Lane{ID: id, Title: text, Files: []string{text}})
		report.Waves = append(report.Waves, plan.Wave{Jobs: [][]string{{id}}})
		report.CriticalPath = append(report.CriticalPath, id)
		report.Findings = append(report.Findings, plan.Finding{
			Rule: "overlap", Severity: []plan.Severity{plan.Error, plan.Warning, plan.Note}[i%3],
			Path: report.Plan.Path, Line: i, Message: text, Next: text,
		})
	}
	return report
}

func TestMermaidAcceptsTheGraph(t *testing.T) {
	nodeModules(t)
	largest := 1
	for checks.Mermaid(chainReport(make([]string, largest+1))) != "" {
		largest++
	}
	screen, err := os.ReadFile("../testkit/scenario/testdata/states/ordered.md")
	require.NoError(t, err)
	// Those of the comment and of the plan check, for a plan in its reviewers' order.
	ordered := regexp.MustCompile("(?s)```mermaid\n(.*?)```").FindAllStringSubmatch(string(screen), -1)
	require.Len(t, ordered, 2)
	graphs, err := json.Marshal([]string{
		checks.Mermaid(chainReport(awkwardTexts)), checks.Mermaid(chainReport(make([]string, largest))), "flowchart LR\n  a[\"\"b\"]",
		ordered[0][1], ordered[1][1],
	})
	require.NoError(t, err)
	parser := exec.Command("node", "../tools/node/parse-mermaid.js")
	parser.Stdin, parser.Stderr = bytes.NewReader(graphs), os.Stderr
	output, err := parser.Output()
	require.NoError(t, err)

	type parsed struct {
		Nodes, Edges int
		Error        string
	}
	var got []parsed
	require.NoError(t, json.Unmarshal(output, &got))
	assert.Equal(t, parsed{Nodes: len(awkwardTexts), Edges: 2 * (len(awkwardTexts) - 1)}, got[0])
	assert.Equal(t, parsed{Nodes: largest, Edges: 2 * (largest - 1)}, got[1])
	assert.NotEmpty(t, got[2].Error, "the parser must be able to refuse")
	assert.Equal(t, []parsed{{Nodes: 4, Edges: 4}, {Nodes: 4, Edges: 5}}, got[3:])
}

func TestMermaidGivesUpPastItsLimits(t *testing.T) {
	assert.NotEmpty(t, checks.Mermaid(chainReport(make([]string, 250))))
	assert.Empty(t, checks.Mermaid(chainReport(make([]string, 252))), "too many edges")
	assert.Empty(t, checks.Mermaid(chainReport(strings.Fields(strings.Repeat(strings.Repeat("!", 50)+" ", 240)))), "too much text")
}

func TestSARIFFollowsItsSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(nodeModules(t), "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"))
	require.NoError(t, err)
	validate := func(text string) error {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		require.NoError(t, err)
		return schema.Validate(document)
	}
	var empty, full strings.Builder
	require.NoError(t, checks.WriteSARIF(&empty, nil, "v1.0.0"))
	require.NoError(t, checks.WriteSARIF(&full, []*plan.Report{chainReport(awkwardTexts)}, "v1.0.0"))
	assert.NoError(t, validate(empty.String()))
	assert.NoError(t, validate(full.String()))
	assert.Contains(t, full.String(), `"uri": "my%20plans/%C3%A9%20%231.md"`)
	assert.Error(t, validate(strings.Replace(full.String(), `"level": "note"`, `"level": "notice"`, 1)), "the schema must be able to refuse")
}

func TestPlanTextStaysTextInMarkdown(t *testing.T) {
	var document strings.Builder
	require.NoError(t, checks.WriteMarkdown(&document, &plan.Tree{}, []checks.CheckedPlan{{Report: chainReport(awkwardTexts)}}))
	html := render(t, document.String())
	assert.Equal(t, 9*len(awkwardTexts), strings.Count(html, "<td>"))
	assert.NotContains(t, html, "<td></td>")
	assert.NotRegexp(t, `<(a|img|em|strong|del|!--)\b`, html)
	assert.NotContains(t, html, "raw HTML omitted")
	assert.NotContains(t, html, "0123456789abcdef")
}

func TestPlanTextStaysTextInALog(t *testing.T) {
	report := chainReport(awkwardTexts)
	var text, commands strings.Builder
	tree := &plan.Tree{Content: map[string][]byte{report.Plan.Path: []byte(strings.Join(awkwardTexts, "\n"))}}
	require.NoError(t, checks.WriteText(&text, tree, []checks.CheckedPlan{{Report: report}}, false))
	assert.NotRegexp(t, `(?m)^\s*::|##\[|\x1b|\r|\x{202e}|0123456789abcdef`, text.String())

	require.NoError(t, checks.WriteWorkflowCommands(&commands, []*plan.Report{report}))
	lines := strings.Split(strings.TrimSpace(commands.String()), "\n")
	require.Len(t, lines, len(awkwardTexts)+1)
	for _, line := range lines[:len(awkwardTexts)] {
		assert.Regexp(t, `^::(error|warning|notice) file=my plans/é #1.md,line=\d+,title=planlane overlap::`, line)
	}
}

func TestTextIsColouredOnlyWhenAsked(t *testing.T) {
	var text strings.Builder
	require.NoError(t, checks.WriteText(&text, &plan.Tree{}, []checks.CheckedPlan{{Report: chainReport([]string{"a"})}}, true))
	assert.Contains(t, text.String(), "\x1b[1;31merror:\x1b[0m")
}
