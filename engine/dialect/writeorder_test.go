package dialect_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

func (e example) check() *plan.Report { return rules.Check(treeOf(e.files), e.path, config.Default()) }

// reorder gives each open lane what needs has for it, or nothing.
func (e example) reorder(needs map[string][]string) *plan.Report {
	report := e.check()
	answers := map[string][]string{}
	for _, lane := range rules.Unordered(report, config.Default()) {
		answers[lane.ID] = needs[lane.ID]
	}
	return rules.Reorder(report, config.Default(), answers)
}

func (e example) withOrder(t *testing.T, needs map[string][]string) example {
	t.Helper()
	files, err := dialect.WriteOrder(treeOf(e.files), e.reorder(needs))
	require.NoError(t, err, needs)
	return e.with(files)
}

func wavesOf(report *plan.Report) (waves []string) {
	for _, wave := range report.Waves {
		waves = append(waves, strings.Join(slices.Sorted(slices.Values(wave.Lanes())), " "))
	}
	return waves
}

func waveOf(report *plan.Report, id string) int {
	return slices.IndexFunc(report.Waves, func(wave plan.Wave) bool { return slices.Contains(wave.Lanes(), id) })
}

func randomNeeds(random *rand.Rand, lanes []plan.Lane) map[string][]string {
	needs := map[string][]string{}
	for i, lane := range lanes {
		for _, earlier := range lanes[:i] {
			if random.IntN(4) == 0 {
				needs[lane.ID] = append(needs[lane.ID], earlier.ID)
			}
		}
	}
	return needs
}

// openPlan is a plan whose lanes all list files, and leave their order open. In lane, N is its number and FILE its file.
type openPlan struct{ format, path, head, lane, between, tail string }

var openPlans = []openPlan{
	{format: "tasks", path: "docs/plans/a.md", lane: "### Task N: Add it\n\n**Files:**\n- Create: `FILE`\n\n"},
	{format: "steps", path: "PLAN.md", lane: "## Step N: Add it\n- Files: `FILE`\n\n"},
	{format: "waves", path: ".omo/plans/a.md", lane: "- [ ] N. Add it\n\n  **What to do**:\n  - Create `FILE`\n\n"},
	{format: "kiro", path: ".kiro/specs/a/tasks.md", lane: "- [ ] N. Create `FILE`\n  - _Requirements: 1.1_\n"},
	{format: "openspec", path: "openspec/changes/a/tasks.md", lane: "## N. Part\n\n- [ ] N.1 Create `FILE`\n\n"},
	{format: "phases", path: "conductor/tracks/a/plan.md", head: "## Phase 1: All\n\n", lane: "- [ ] Task: Create `FILE`\n"},
	{format: "bmad", path: "docs/stories/1.1.cart.md", head: "## Tasks / Subtasks\n\n", lane: "- [ ] Task N: Add it\n    - [ ] Create `FILE`\n"},
	{format: "cursor", path: "a.plan.md", head: "---\ntodos:\n", lane: "  - id: part-N\n    content: Create `FILE`\n    status: pending\n", tail: "---\n\n# Cart\n"},
	{format: "ralph", path: "prd.json", head: `{"userStories": [`, lane: `{"id": "US-N", "title": "Add it", "files": ["FILE"], "priority": N, "passes": false}`, between: ",\n", tail: "]}"},
	{format: "taskmaster", path: ".taskmaster/tasks/tasks.json", head: `{"tasks": [`, lane: `{"id": N, "title": "Create FILE"}`, between: ",\n", tail: "]}"},
}

// writing returns the plan with one lane for each file.
func (p openPlan) writing(files ...string) example {
	var lanes []string
	for i, file := range files {
		lanes = append(lanes, strings.NewReplacer("N", string(rune('1'+i)), "FILE", "src/"+file+".go").Replace(p.lane))
	}
	return example{path: p.path, files: map[string]string{p.path: p.head + strings.Join(lanes, p.between) + p.tail}}
}

func TestAWrittenOrderGivesTheReviewersWaves(t *testing.T) {
	for _, p := range openPlans {
		t.Run(p.format, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			for range 20 {
				var files []string
				for range 2 + random.IntN(6) {
					files = append(files, string(rune('a'+random.IntN(12))))
				}
				e := p.writing(files...)
				if random.IntN(3) == 0 {
					lanes := e.check().Plan.Lanes
					e = tick(t, e, lanes[random.IntN(len(lanes))].ID)
				}
				before := e.check()
				require.Equal(t, p.format, before.Plan.Dialect)
				require.Len(t, rules.Unordered(before, config.Default()), len(files))

				needs := randomNeeds(random, before.Plan.Lanes)
				written := e.withOrder(t, needs)
				after := written.check()
				require.Equal(t, wavesOf(e.reorder(needs)), wavesOf(after), written.files)
				assert.Equal(t, p.format, after.Plan.Dialect)
				for _, lane := range rules.Unordered(after, config.Default()) {
					assert.True(t, lane.Done, "lane %s is left open", lane.ID)
				}
				for encoding, save := range encodings {
					assert.Equal(t, written.savedAs(save).files, e.savedAs(save).withOrder(t, needs).files, encoding)
				}
			}
		})
	}
}

func TestAnyOpenPlanTakesAnOrder(t *testing.T) {
	for _, e := range soundExamples(t) {
		before := e.check()
		if len(rules.Unordered(before, config.Default())) == 0 || len(before.Waves) == 0 {
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(3, 4))
			for range 4 {
				needs := randomNeeds(random, before.Plan.Lanes)
				written := e.withOrder(t, needs)
				reordered := e.reorder(needs)
				after := written.check()
				require.NotEqual(t, plan.Invalid, after.Status, written.files)
				for _, lane := range before.Plan.Lanes {
					assert.GreaterOrEqual(t, waveOf(after, lane.ID), waveOf(reordered, lane.ID), "lane %s of %s", lane.ID, written.files)
				}
				if len(rules.Unordered(after, config.Default())) > 0 {
					assert.Equal(t, written.files, written.withOrder(t, needs).files, "a second write")
				}
			}
		})
	}
}

func TestAnOrderIsWrittenInTheFormatsOwnWords(t *testing.T) {
	want := map[string]string{
		"tasks":      "+\n+**Depends on:** none\n+\n+**Depends on:** Task 1\n",
		"steps":      "+- Depends on: none\n+- Depends on: Step 1\n",
		"waves":      "+\n+  **Depends on**: none\n+\n+  **Depends on**: 1\n",
		"kiro":       "+\n+## Task Dependency Graph\n+\n+```json\n+{\n+  \"waves\": [\n+    {\"id\": 0, \"tasks\": [\"1\"]},\n+    {\"id\": 1, \"tasks\": [\"2\"]}\n+  ]\n+}\n+```\n",
		"openspec":   "+\n+Depends on: none\n+\n+Depends on: 1\n",
		"phases":     "+  - Depends on: none\n+  - Depends on: 1.1\n",
		"bmad":       "+    - Depends on: none\n+    - Depends on: Task 1\n",
		"cursor":     "+    dependencies: []\n+    dependencies: [\"part-1\"]\n",
		"ralph":      `+{"dependsOn": ["US-1"], "id": "US-2",`,
		"taskmaster": `+{"dependencies": [1], "id": 2,`,
	}
	for _, p := range openPlans {
		e := p.writing("a", "a")
		got := changes(e, e.withOrder(t, nil))
		if strings.HasSuffix(p.path, ".json") {
			assert.Contains(t, got, want[p.format])
		} else {
			assert.Equal(t, want[p.format], got, p.format)
		}
	}
}

// The third lane shares a file with the first, which it no longer follows through the second.
func TestALaneThatStatesItsNeedsGainsWhatItLoses(t *testing.T) {
	for _, c := range []struct{ format, old, stated, want string }{
		{"tasks", "3: Add it\n", "3: Add it\nDepends on: Task 2\n", "Depends on: Task 1, Task 2\n"},
		{"tasks", "3: Add it\n", "3: Add it\nDepends on: nothing\n", "3: Add it\nDepends on: Task 1\n"},
		{"cursor", "part-3\n", "part-3\n    dependencies:\n      - part-2\n", "part-3\n    dependencies: [\"part-2\", \"part-1\"]\n    content"},
		{"ralph", `"US-3",`, `"US-3", "blockedBy": ["US-2"],`, `"blockedBy": ["US-2", "US-1"]`},
		{"taskmaster", `3,`, `3, "dependencies": [2],`, `"dependencies": [2, 1]`},
	} {
		e := openPlans[slices.IndexFunc(openPlans, func(p openPlan) bool { return p.format == c.format })].writing("a", "b", "a")
		e.files[e.path] = strings.Replace(e.files[e.path], c.old, c.stated, 1)
		assert.Contains(t, e.withOrder(t, nil).files[e.path], c.want)
	}
}

func TestALaneThatOnlySpeaksOfAnotherDoesNotWait(t *testing.T) {
	e := openPlans[0].writing("a", "b")
	e.files[e.path] += "Name it as Task 1 does.\n"
	written := e.withOrder(t, nil)
	assert.Contains(t, written.files[e.path], "**Depends on:** none\n\n**Parallel with:** Task 1\n")
	assert.Equal(t, []string{"1 2"}, wavesOf(written.check()))
}

func TestWhatAFormatStatesOutlastsTheReview(t *testing.T) {
	for _, c := range []struct {
		name, path, text string
		want             []string
	}{
		{
			"a phase's manual checkpoint", "conductor/tracks/a/plan.md",
			"## Phase 1: A\n- [ ] Task: Create `a.go`\n- [ ] Task: Create `b.go`\n- [ ] Task: Conductor - User Manual Verification 'A'\n" +
				"## Phase 2: B\n- [ ] Task: Create `c.go`\n- [ ] Task: Create `d.go`\n",
			[]string{"1.1 1.2", "1.3", "2.1 2.2"},
		},
		{
			"priorities, among stories that share a file", "prd.json",
			`[{"id": "a", "files": ["x.go"], "priority": 2, "passes": false}, {"id": "b", "files": ["x.go"], "priority": 1, "passes": false}]`,
			[]string{"b", "a"},
		},
		{
			"the plan's own commands", "docs/plans/a.md",
			"## Validation Commands\n- `go test ./...`\n## Task 1\nFiles: `a.go`\n## Task 2\nFiles: `b.go`\n## Task 3\nFiles: `c.go`\n",
			[]string{"1 2", "3"},
		},
		{
			"a todo's dependencies", "a.plan.md",
			"---\ntodos:\n- id: a\n  content: Create `a.go`\n- id: b\n  content: Create `b.go`\n  dependencies: [a]\n- id: c\n  content: Create `c.go`\n---\n",
			[]string{"a c", "b"},
		},
	} {
		e := example{path: c.path, files: map[string]string{c.path: c.text}}
		assert.Equal(t, c.want, wavesOf(e.reorder(nil)), c.name)
		assert.Equal(t, c.want, wavesOf(e.withOrder(t, nil).check()), c.name)
	}
}

func TestCommandsOutsideTheLanes(t *testing.T) {
	const lanes = "## Task 1\nFiles: `a.go`\n## [x] Task 2\nFiles: `b.go`\n"
	p := readOne("PLAN.md", "Verify: `go vet ./...`\n\n"+lanes+"## At the end\n\nVerify: `go test ./...`\n")
	assert.Equal(t, []string{"go test ./..."}, p.Lanes[0].Verify, "the last lane that is still to do runs what follows the lanes")
	require.Len(t, p.Unassigned, 1)
	assert.Contains(t, p.Unassigned[0], "go vet ./...")
}
