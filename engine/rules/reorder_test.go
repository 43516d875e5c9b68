package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// checkTasks checks a plan with a task for each of these bodies.
func checkTasks(t require.TestingT, settings string, bodies ...string) (*plan.Report, *config.Config) {
	cfg, err := config.Load([]byte(settings), nil)
	require.NoError(t, err)
	var text strings.Builder
	for i, body := range bodies {
		fmt.Fprintf(&text, "### Task %d: Part\n\n%s\n\nRun: `make check-%[1]d`\n\n", i+1, body)
	}
	tree := &plan.Tree{Kinds: map[string]plan.Kind{"PLAN.md": plan.File}, Content: map[string][]byte{"PLAN.md": []byte(text.String())}}
	return rules.Check(tree, "PLAN.md", cfg), cfg
}

func writes(file string) string { return "**Files:** `" + file + "`\n\n- [ ] Write it" }

func wavesOf(report *plan.Report) string {
	var waves []string
	for _, wave := range report.Waves {
		waves = append(waves, strings.Join(wave.Lanes(), " "))
	}
	return strings.Join(waves, " | ")
}

func TestReviewersOrderOnlyWhatThePlanLeavesOpen(t *testing.T) {
	a, b, c := writes("a.go"), writes("b.go"), writes("c.go")
	noFiles := "- [ ] Tidy up"
	free := map[string][]string{"1": {}, "2": {}, "3": {}}
	for name, test := range map[string]struct {
		settings string
		tasks    []string
		needs    map[string][]string
		waves    string
	}{
		"no needs":                  {"", []string{a, b, c}, free, "1 2 3"},
		"a named need":              {"", []string{a, b, c}, map[string][]string{"1": {}, "2": {}, "3": {"1"}}, "1 2 | 3"},
		"a lane is left out":        {"", []string{a, b, c}, map[string][]string{"1": {}, "3": {}}, "1 3 | 2"},
		"the last is left out":      {"", []string{a, b, c}, map[string][]string{"1": {}, "2": {}}, "1 2 | 3"},
		"a later lane is named":     {"", []string{a, b, c}, map[string][]string{"1": {}, "2": {"3"}, "3": {}}, "1 3 | 2"},
		"no such lane is named":     {"", []string{a, b, c}, map[string][]string{"1": {}, "2": {}, "3": {"9"}}, "1 2 | 3"},
		"a shared file":             {"", []string{a, b, a}, free, "1 2 | 3"},
		"a shared folder":           {"", []string{writes("pkg/"), b, writes("pkg/c.go")}, free, "1 2 | 3"},
		"a stated need holds":       {"", []string{a, "Depends on: Task 1\n\n" + b, c}, free, "1 3 | 2"},
		"an unclear need holds":     {"", []string{a, b, "Depends on: the store\n\n" + c}, free, "1 2 | 3"},
		"a lane that blocks one":    {"", []string{"Blocks: Task 3\n\n" + a, b, c}, free, "1 2 | 3"},
		"no files, an open scope":   {"", []string{a, noFiles, c}, free, "1 2 3"},
		"no files, a listed scope":  {"scope: listed", []string{a, noFiles, c}, free, "1 | 2 | 3"},
		"no files, and left out":    {"", []string{a, noFiles, c}, map[string][]string{"1": {}, "3": {}}, "1 | 2 | 3"},
		"no more than max_parallel": {"max_parallel: 2", []string{a, b, c}, free, "1 2 | 3"},
	} {
		report, cfg := checkTasks(t, test.settings, test.tasks...)
		written := wavesOf(report)

		assert.Equal(t, test.waves, wavesOf(rules.Reorder(report, cfg, test.needs)), name)
		assert.Equal(t, written, wavesOf(report), "%s: the report itself is left as it was", name)
	}
}

func TestNoLaneIsOpenToReviewersWhereTheOrderIsStatedOrTurnedOff(t *testing.T) {
	tasks := []string{writes("a.go"), writes("b.go")}
	assert.Len(t, rules.Unordered(checkTasks(t, "", tasks...)), 2)
	assert.Empty(t, rules.Unordered(checkTasks(t, "order: written", tasks...)))
	assert.Empty(t, rules.Unordered(checkTasks(t, "", "Wave: 1\n\n"+tasks[0], "Wave: 2\n\n"+tasks[1])))
	assert.Empty(t, rules.Unordered(checkTasks(t, "", slices.Repeat(tasks, rules.MaxReordered)...)))
}

func TestAnyAnswerKeepsStatedNeedsAndSharedFilesInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(2, 8).Draw(t, "lanes")
		var tasks []string
		files, stated, needs := map[string]string{}, map[string]string{}, map[string][]string{}
		anyLane := rapid.Map(rapid.IntRange(1, count+1), func(n int) string { return fmt.Sprint(n) })
		for i := 1; i <= count; i++ {
			id := fmt.Sprint(i)
			files[id] = rapid.SampledFrom([]string{"a.go", "b.go", id + ".go", id + "_test.go"}).Draw(t, "file")
			task := writes(files[id])
			if i > 1 && rapid.IntRange(0, 3).Draw(t, "states") == 0 {
				stated[id] = fmt.Sprint(rapid.IntRange(1, i-1).Draw(t, "need"))
				task = "Depends on: Task " + stated[id] + "\n\n" + task
			}
			if rapid.IntRange(0, 4).Draw(t, "answered") > 0 {
				needs[id] = rapid.SliceOfN(anyLane, 0, 2).Draw(t, "named")
			}
			tasks = append(tasks, task)
		}
		report, cfg := checkTasks(t, "", tasks...)
		waveIn := func(report *plan.Report, id string) int {
			return slices.IndexFunc(report.Waves, func(wave plan.Wave) bool { return slices.Contains(wave.Lanes(), id) })
		}

		reordered := rules.Reorder(report, cfg, needs)

		for id, file := range files {
			require.GreaterOrEqual(t, waveIn(reordered, id), 0)
			if need := stated[id]; need != "" {
				require.Less(t, waveIn(reordered, need), waveIn(reordered, id))
			}
			for other, its := range files {
				if its == file && waveIn(report, other) < waveIn(report, id) {
					require.Less(t, waveIn(reordered, other), waveIn(reordered, id))
				}
			}
		}
	})
}
