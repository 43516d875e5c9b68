package rules

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/catalog/config"
	"planlane/engine/plan"
)

// reach says, by hand, which files each way of naming them can write. The
// properties rest on this table and not on the code that finds overlaps.
var reach = map[string][]string{
	"api/user.go":      {"api/user.go"},
	"API/User.go":      {"api/user.go"},
	"link/user.go":     {"api/user.go"},
	"api/user_test.go": {"api/user_test.go"},
	"api/v1/a.go":      {"api/v1/a.go"},
	"api/":             {"api/user.go", "api/user_test.go", "api/v1/a.go", "api/user.md"},
	"api/*_test.go":    {"api/user_test.go"},
	"api/user*":        {"api/user.go", "api/user_test.go", "api/user.md"},
	"**/*.md":          {"api/user.md", "docs/a.md", "docs/b.md"},
	"docs/a.md":        {"docs/a.md"},
	"docs/b.md":        {"docs/b.md"},
	"go.mod":           {"go.mod", "go.sum"},
	"go.sum":           {"go.sum"},
	"x.c":              {"x.c"},
	"y.c":              {"y.c"},
	"z.c":              {"z.c"},
}

func smallTree() *plan.Tree {
	return &plan.Tree{
		Kinds:   map[string]plan.Kind{"PLAN.md": plan.File, "api/user.go": plan.File, "link": plan.Symlink},
		Content: map[string][]byte{"link": []byte("api")},
	}
}

func drawFiles(t *rapid.T) []string {
	var names []string
	for name := range reach {
		names = append(names, name)
	}
	slices.Sort(names)
	return rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 2, rapid.ID).Draw(t, "files")
}

func shareAFile(a, b *plan.Lane) bool {
	for _, ours := range a.Files {
		for _, theirs := range b.Files {
			if slices.ContainsFunc(reach[ours], func(file string) bool { return slices.Contains(reach[theirs], file) }) {
				return true
			}
		}
	}
	return false
}

func oneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }

// drawPlan returns a plan with no cycle and every other feature of order.
func drawPlan(t *rapid.T) *plan.Plan {
	p := &plan.Plan{Path: "PLAN.md", Dialect: "tasks"}
	stage := 0
	for i := range rapid.IntRange(1, 14).Draw(t, "lanes") {
		if oneIn(t, 5, "new stage") {
			stage += 10
		}
		lane := plan.Lane{
			ID: fmt.Sprint(i), Line: i + 1, Stage: stage,
			Done: oneIn(t, 6, "done"), Alone: oneIn(t, 12, "alone"), Red: oneIn(t, 8, "red"),
		}
		if oneIn(t, 6, "no files") {
			lane.ReadOnly = rapid.Bool().Draw(t, "read-only")
		} else {
			lane.Files = drawFiles(t)
		}
		if rapid.Bool().Draw(t, "verified") {
			lane.Verify = []string{"make " + lane.ID}
		}
		earlier := func() []string { return []string{fmt.Sprint(rapid.IntRange(0, i-1).Draw(t, "earlier"))} }
		if i > 0 && oneIn(t, 3, "depends") {
			lane.DependsOn = earlier()
		}
		if i > 0 && oneIn(t, 10, "together") {
			lane.Together = earlier()
		}
		p.Lanes = append(p.Lanes, lane)
	}
	return p
}

type place struct{ wave, job, turn int }

func places(t *rapid.T, report *plan.Report) map[string]place {
	at := map[string]place{}
	for w, wave := range report.Waves {
		require.NotEmpty(t, wave.Jobs)
		for j, job := range wave.Jobs {
			for turn, id := range job {
				require.NotContains(t, at, id, "a lane is scheduled twice")
				at[id] = place{w, j, turn}
			}
		}
	}
	return at
}

func TestEveryScheduleIsSafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, cfg := drawPlan(t), config.Default()
		cfg.MaxParallel = rapid.IntRange(0, 3).Draw(t, "max_parallel")
		report := newSubject(smallTree(), p, cfg).check()
		at := places(t, report)

		if jobs, _ := report.MaxParallelism(); cfg.MaxParallel > 0 {
			require.LessOrEqual(t, jobs, cfg.MaxParallel)
		}
		for _, a := range p.Lanes {
			here, scheduled := at[a.ID]
			require.Equal(t, !a.Done, scheduled)
			for _, b := range p.Lanes {
				there := at[b.ID]
				if a.Done || b.Done || a.ID == b.ID {
					continue
				}
				sameJob := here.wave == there.wave && here.job == there.job
				if here.wave == there.wave && !sameJob {
					require.False(t, shareAFile(&a, &b), "%s and %s share a wave and a file", a.ID, b.ID)
					require.False(t, a.Alone || a.Unscoped(), "%s does not run alone", a.ID)
				}
				if slices.Contains(a.DependsOn, b.ID) || b.Stage < a.Stage {
					require.True(t, there.wave < here.wave || sameJob && there.turn < here.turn, "%s does not follow %s", a.ID, b.ID)
				}
				if slices.Contains(a.Together, b.ID) {
					require.True(t, sameJob, "%s and %s do not land together", a.ID, b.ID)
				}
			}
		}
	})
}

func TestLanesWithNoOrderAreSplitOnlyByTheirFiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := &plan.Plan{Path: "PLAN.md", Dialect: "steps"}
		var batches [][]*plan.Lane
		var want [][]string
		colliding := 0
		for i := range rapid.IntRange(1, 20).Draw(t, "lanes") {
			lane := &plan.Lane{ID: fmt.Sprint(i), Files: drawFiles(t), Verify: []string{"make"}}
			meets := func(other *plan.Lane) bool { return shareAFile(lane, other) }
			if slices.ContainsFunc(slices.Concat(batches...), meets) {
				colliding++
			}
			at := slices.IndexFunc(batches, func(batch []*plan.Lane) bool { return !slices.ContainsFunc(batch, meets) })
			if at < 0 {
				at, batches, want = len(batches), append(batches, nil), append(want, nil)
			}
			batches[at], want[at] = append(batches[at], lane), append(want[at], lane.ID)
			p.Lanes = append(p.Lanes, *lane)
		}
		report := newSubject(smallTree(), p, config.Default()).check()
		require.Equal(t, want, waveLanes(report))
		require.Len(t, report.Findings, colliding)
	})
}

func TestRunningAPlanChangesNoProofAndUncoversNoFault(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, cfg := drawPlan(t), config.Default()
		if rapid.Bool().Draw(t, "config verifies") {
			cfg.Verify = []string{"make all"}
		}
		before := newSubject(smallTree(), p, cfg).check()
		for i := range p.Lanes {
			p.Lanes[i].Done = p.Lanes[i].Done || rapid.Bool().Draw(t, "tick")
		}
		after := newSubject(smallTree(), p, cfg).check()
		require.Equal(t, before.Proofs, after.Proofs)
		require.True(t, after.Status == plan.Ready || after.Status == before.Status)
	})
}

func TestAChainEndsNoEarlierThanItsLanes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPlan(t)
		for i := range p.Lanes {
			p.Lanes[i].Done = false
		}
		report := newSubject(smallTree(), p, config.Default()).check()
		at := places(t, report)
		for _, lane := range p.Lanes {
			proof := report.Proofs[lane.ID]
			require.GreaterOrEqual(t, at[proof.After].wave, at[lane.ID].wave)
			require.Subset(t, proof.Commands, lane.Verify)
			if len(lane.Verify) > 0 && !lane.Red {
				require.Equal(t, plan.Proof{Commands: lane.Verify, Own: true, After: lane.ID}, proof)
			}
		}
	})
}

func TestNoRunOfLanesIsLongerThanTheCriticalPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPlan(t)
		lanes := map[string]*plan.Lane{}
		for i := range p.Lanes {
			p.Lanes[i].Done, p.Lanes[i].Together = false, nil
			lanes[p.Lanes[i].ID] = &p.Lanes[i]
		}
		follows := func(a, b *plan.Lane) bool {
			return slices.Contains(a.DependsOn, b.ID) || b.Stage < a.Stage || shareAFile(a, b) ||
				a.Alone || b.Alone || a.Unscoped() || b.Unscoped()
		}
		report := newSubject(smallTree(), p, config.Default()).check()
		order := slices.Concat(waveLanes(report)...)
		lengths := make([]int, len(order))
		for i, id := range order {
			lengths[i] = 1
			for j, earlier := range order[:i] {
				if follows(lanes[id], lanes[earlier]) {
					lengths[i] = max(lengths[i], lengths[j]+1)
				}
			}
		}
		require.Len(t, report.CriticalPath, slices.Max(lengths))
		for i, id := range report.CriticalPath[1:] {
			require.True(t, follows(lanes[id], lanes[report.CriticalPath[i]]))
		}
	})
}

func waveLanes(report *plan.Report) [][]string {
	var waves [][]string
	for _, wave := range report.Waves {
		waves = append(waves, wave.Lanes())
	}
	return waves
}
