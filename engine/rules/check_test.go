package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/engine/plan"
)

var passes = []string{"make test"}

func check(cfg *config.Config, lanes ...plan.Lane) *plan.Report {
	p := &plan.Plan{Path: "PLAN.md", Dialect: "tasks", Sources: []string{"PLAN.md"}, Lanes: lanes}
	return newSubject(smallTree(), p, cfg).check()
}

// inOrder gives the lanes the ids 1, 2, … and makes each follow the last.
func inOrder(lanes ...plan.Lane) []plan.Lane {
	for i := range lanes {
		lanes[i].ID, lanes[i].Stage = fmt.Sprint(i+1), i
		if lanes[i].Files == nil {
			lanes[i].ReadOnly = true
		}
	}
	return lanes
}

func many(count int, file func(i int) string) []plan.Lane {
	lanes := make([]plan.Lane, count)
	for i := range lanes {
		lanes[i] = plan.Lane{ID: fmt.Sprint(i), Files: []string{file(i)}, Verify: passes}
	}
	return lanes
}

func TestAWaveFitsInOneMatrix(t *testing.T) {
	cfg := config.Default()
	cfg.MaxParallel = 1000
	report := check(cfg, many(600, func(i int) string { return fmt.Sprint("f", i) })...)
	require.Len(t, report.Waves, 3)
	assert.Len(t, report.Waves[0].Jobs, 256)
	assert.Len(t, report.Waves[2].Jobs, 88)
	assert.Len(t, report.CriticalPath, 1)
}

func TestLanesOnOneFileDrawOneFindingEach(t *testing.T) {
	report := check(config.Default(), many(500, func(int) string { return "x.c" })...)
	assert.Len(t, report.Findings, 499)
	assert.Len(t, report.Waves, 500)
}

func TestALongCycleIsOneShortFinding(t *testing.T) {
	lanes := many(5000, func(i int) string { return fmt.Sprint("f", i) })
	for i := range lanes {
		lanes[i].DependsOn = []string{fmt.Sprint((i + 1) % len(lanes))}
	}
	report := check(config.Default(), lanes...)
	require.Len(t, report.Findings, 1)
	assert.Equal(t, "lanes wait for each other in a cycle: 0 → 1 → 2 → 3 → 4 → 5 → (4993 more) → 4999 → 0", report.Findings[0].Message)
	assert.Empty(t, report.Waves)
}

func TestGlobsPastTheLimitFailTheCheck(t *testing.T) {
	report := check(config.Default(), many(2000, func(i int) string { return fmt.Sprintf("src/*-%d-*", i) })...)
	assert.Equal(t, plan.Invalid, report.Status)
	assert.Contains(t, report.Findings[0].Message, "too many to compare")
	assert.Empty(t, report.Waves)
}

func TestCriticalPathIsTheLongestRunStillToDo(t *testing.T) {
	lanes := many(5, func(i int) string { return fmt.Sprint("f", i) })
	lanes[2].DependsOn, lanes[3].DependsOn, lanes[4].DependsOn = []string{"1"}, []string{"0", "2"}, []string{"0"}
	assert.Equal(t, []string{"1", "2", "3"}, check(config.Default(), lanes...).CriticalPath)
	lanes[1].Done, lanes[2].Done = true, true
	assert.Equal(t, []string{"0", "3"}, check(config.Default(), lanes...).CriticalPath)
}

func TestProofs(t *testing.T) {
	own, last, all := []string{"own"}, []string{"last"}, []string{"all"}
	for name, tc := range map[string]struct {
		lanes  []plan.Lane
		config []string
		want   []string
	}{
		"a lane with no command waits for the next that has one": {
			lanes: inOrder(plan.Lane{}, plan.Lane{}, plan.Lane{Verify: own}, plan.Lane{Verify: last}), config: all,
			want: []string{"own after 3", "own after 3", "own after 3", "last after 4"},
		},
		"a red lane keeps its command for the lane that makes it pass": {
			lanes: inOrder(plan.Lane{Verify: own, Red: true, GreenAfter: "3"}, plan.Lane{Verify: all}, plan.Lane{Verify: last}),
			want:  []string{"own,last after 3", "all after 2", "last after 3"},
		},
		"a red lane's command serves the rest of its chain": {
			lanes: inOrder(plan.Lane{Verify: own, Red: true}, plan.Lane{}),
			want:  []string{"own after 2", "own after 2"},
		},
		"the config's command runs at once until a lane is red": {
			lanes: inOrder(plan.Lane{}, plan.Lane{Red: true}, plan.Lane{}, plan.Lane{}), config: all,
			want: []string{"all after 1", "all after 4", "all after 4", "all after 4"},
		},
		"a lane beside another is not verified by it": {
			lanes: []plan.Lane{{ID: "1"}, {ID: "2", Verify: own}},
			want:  []string{" after 1", "own after 2"},
		},
		"a dependent is preferred to a lane that merely comes later": {
			lanes: []plan.Lane{{ID: "1"}, {ID: "2", Stage: 1, Verify: own}, {ID: "3", Stage: 1, Verify: last, DependsOn: []string{"1"}}},
			want:  []string{"last after 3", "own after 2", "last after 3"},
		},
		"lanes that land together share a command": {
			lanes: []plan.Lane{{ID: "1", Verify: own}, {ID: "2", Together: []string{"1"}}},
			want:  []string{"own after 1", "own after 1"},
		},
	} {
		cfg := config.Default()
		cfg.Verify = tc.config
		report := check(cfg, tc.lanes...)
		var got []string
		for _, lane := range tc.lanes {
			proof := report.Proofs[lane.ID]
			got = append(got, strings.Join(proof.Commands, ",")+" after "+proof.After)
		}
		assert.Equal(t, tc.want, got, name)
	}
}

func TestAManualLaneIsScheduledAndNeedsNeitherFilesNorACommand(t *testing.T) {
	report := check(config.Default(), plan.Lane{ID: "1", ReadOnly: true, Verify: passes}, plan.Lane{ID: "2", Stage: 1, Manual: true})
	assert.Empty(t, report.Findings)
	assert.Equal(t, [][]string{{"1"}, {"2"}}, waveLanes(report))
}

func TestALaneThatWritesInASubmoduleWaitsForAPerson(t *testing.T) {
	tree := smallTree()
	tree.Kinds["third/zlib"] = plan.Submodule
	tree.Content["PLAN.md"] = []byte("### Task 1: Patch\nFiles: `lib/a.c`, `third/zlib/crc.c`\n### Task 2: Use\nFiles: `third/zlib.h`\n")
	cfg := config.Default()
	cfg.Verify = passes
	report := Check(tree, "PLAN.md", cfg)
	assert.Equal(t, plan.Ready, report.Status)
	assert.Equal(t, []string{"path-escape"}, ruleNames(report))
	assert.True(t, report.Plan.Lanes[0].Manual)
	assert.Equal(t, []string{"third/zlib/crc.c"}, report.Plan.Lanes[0].ManualPaths)
	assert.False(t, report.Plan.Lanes[1].Manual)
}

func TestAVerifyCommandMustParse(t *testing.T) {
	for _, command := range []string{"make 'test", "npm test <file>", "# later", strings.Repeat("$(", 1<<20), strings.Repeat("(", 30_000)} {
		report := check(config.Default(), inOrder(plan.Lane{Verify: passes}, plan.Lane{Verify: []string{command}})...)
		assert.Equal(t, plan.Blocked, report.Status, "%.20s", command)

		report = check(config.Default(), inOrder(plan.Lane{Verify: []string{command, "make test"}})...)
		assert.Equal(t, []string{"no-verify"}, ruleNames(report))
		assert.Equal(t, plan.Ready, report.Status)
		assert.Equal(t, passes, report.Proofs["1"].Commands)
	}
}

func TestWantsFollowsOnlyTheSymlinksThatMatter(t *testing.T) {
	stored := map[string]string{
		"PLAN.md": "### Task 1: Edit\n\n**Files:** Modify: `one/a.go`\n",
		"one":     "two", "two": "lib", "vendor": "third",
	}
	for i := range 100 {
		stored[fmt.Sprint("unrelated", i)] = "lib"
	}
	tree := &plan.Tree{Kinds: map[string]plan.Kind{"lib/a.go": plan.File}, Content: map[string][]byte{}}
	for name := range stored {
		tree.Kinds[name] = plan.Symlink
	}
	tree.Kinds["PLAN.md"] = plan.File
	cfg := config.Default()
	cfg.FrozenPaths = []string{"vendor"}
	var rounds [][]string
	reports, err := CheckAll(tree, []string{"PLAN.md"}, cfg, func(paths []string) error {
		rounds = append(rounds, paths)
		for _, name := range paths {
			tree.Content[name] = []byte(stored[name])
		}
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"PLAN.md"}, {"one", "vendor"}, {"two"}}, rounds)
	assert.NoError(t, MayWrite(reports[0], []string{"1"}, "lib/a.go"))
}

func TestMayWrite(t *testing.T) {
	cfg := config.Default()
	cfg.FrozenPaths, cfg.AllowProtected = []string{"db/schema", "*.pem", "keys/{a,b}.txt"}, []string{".github/ISSUE_TEMPLATE"}
	report := check(cfg,
		plan.Lane{ID: "scoped", Files: []string{"link/user.go", "docs/", "web/*.ts", "go.mod"}},
		plan.Lane{ID: "open"}, plan.Lane{ID: "reader", ReadOnly: true})
	for _, tc := range []struct{ lane, path, cause string }{
		{"scoped", "api/user.go", ""},
		{"scoped", "docs/a b/é.md", ""},
		{"scoped", "web/page.ts", ""},
		{"scoped", "go.sum", ""},
		{"scoped", "api/other.go", "outside"},
		{"scoped", "web/deep/page.ts", "outside"},
		{"scoped", "docs", "outside"},
		{"scoped", "*", "outside"},
		{"scoped", "docs/../api/other.go", "plain path"},
		{"scoped", `docs/..\x`, "plain path"},
		{"scoped", "docs/.git/config", "git's own"},
		{"reader", "api/user.go", "outside"},
		{"nobody", "api/user.go", "outside"},
		{"open", "anything/at/all", ""},
		{"open", ".github/ISSUE_TEMPLATE/bug.md", ""},
		{"open", ".gitignore", ""},
		{"open", "/etc/hosts", "plain path"},
		{"open", "", "plain path"},
		{"open", ".GIT./hooks/pre-commit", "git's own"},
		{"open", "GIT~1/config", "git's own"},
		{"open", ".g\u200cit/config", "git's own"},
		{"open", "plan.md", "part of the plan"},
		{"open", "DB/schema/1.sql", "frozen"},
		{"open", "db", "frozen"},
		{"open", "site.pem", "frozen"},
		{"open", "keys/b.txt", "frozen"},
		{"open", ".GitHub/workflows/ci.yml", "protected"},
		{"open", ".github", "protected"},
		{"open", ".thunderkit", "protected"},
		{"open", ".claude/settings.json", "protected"},
	} {
		err := MayWrite(report, []string{tc.lane}, tc.path)
		if tc.cause == "" {
			assert.NoError(t, err)
			continue
		}
		var refusal *Refusal
		require.ErrorAs(t, err, &refusal, tc.path)
		assert.Contains(t, refusal.Cause, tc.cause, tc.path)
		assert.Equal(t, tc.cause == "outside", refusal.OutOfScope, tc.path)
	}
}

func TestALaneCannotMarkWorkDoneInAFolderPlan(t *testing.T) {
	tree := smallTree().With(map[string][]byte{"phases/01/01-01-PLAN.md": []byte("Do anything.")})
	report := Check(tree, "phases/01", config.Default())
	assert.ErrorContains(t, MayWrite(report, []string{"01-01"}, "phases/01/01-02-SUMMARY.md"), "part of the plan")
	assert.NoError(t, MayWrite(report, []string{"01-01"}, "phases/01/NOTES.md"))
}

func TestElsewhere(t *testing.T) {
	report := check(config.Default(),
		plan.Lane{ID: "1", Files: []string{"link/user.go"}}, plan.Lane{ID: "2", Files: []string{"docs/"}},
		plan.Lane{ID: "3", Files: []string{"x.c"}, Done: true}, plan.Lane{ID: "4"}, plan.Lane{ID: "5", Files: []string{"y.c"}})
	var messages []string
	for _, finding := range Elsewhere(report, map[int][]string{9: {"api/user.go", "docs/a.md", "x.c"}, 7: {"api/*.go", "../y.c"}}) {
		assert.Equal(t, plan.Note, finding.Severity)
		messages = append(messages, finding.Message)
	}
	assert.Equal(t, []string{
		"lane 1 and the plan of pull request 7 can both write api/*.go",
		"lane 2 and the plan of pull request 9 can both write docs/a.md",
	}, messages)
}

func TestAHugeIDIsRefusedBeforeFindingsRepeatIt(t *testing.T) {
	const path = ".thunderkit/plan.json"
	lanes := many(50, func(int) string { return "x.c" })
	lanes[0].ID = strings.Repeat("x", 100_000)
	tree := smallTree()
	tree.Kinds[path], tree.Content[path] = plan.File, []byte(thunderkitText([][]plan.Lane{lanes}))
	report := Check(tree, path, config.Default())
	assert.Equal(t, plan.Invalid, report.Status)
	assert.Equal(t, []string{"syntax"}, ruleNames(report))
}

func TestScopesThatTakeTurnsStillKeepLanesApart(t *testing.T) {
	lanes := many(500, func(int) string { return "z.c" })
	for i := range lanes {
		lanes[i].Files = append(lanes[i].Files, []string{"x.c", "y.c"}[i%2])
	}
	lanes = append(lanes, plan.Lane{ID: "both", Files: []string{"x.c", "y.c"}, Verify: passes})
	waves := waveLanes(check(config.Default(), lanes...))
	require.Len(t, waves, 501)
	assert.Equal(t, []string{"both"}, waves[500])
}
