package dialect_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"planlane/engine/dialect"
	"planlane/engine/plan"
)

func FuzzTasks(f *testing.F)      { fuzzReader(f, "tasks") }
func FuzzSteps(f *testing.F)      { fuzzReader(f, "steps") }
func FuzzWaves(f *testing.F)      { fuzzReader(f, "waves") }
func FuzzSpeckit(f *testing.F)    { fuzzReader(f, "speckit") }
func FuzzKiro(f *testing.F)       { fuzzReader(f, "kiro") }
func FuzzGSD(f *testing.F)        { fuzzReader(f, "gsd") }
func FuzzThunderkit(f *testing.F) { fuzzReader(f, "thunderkit") }
func FuzzTaskmaster(f *testing.F) { fuzzReader(f, "taskmaster") }
func FuzzOpenspec(f *testing.F)   { fuzzReader(f, "openspec") }
func FuzzPhases(f *testing.F)     { fuzzReader(f, "phases") }
func FuzzRalph(f *testing.F)      { fuzzReader(f, "ralph") }
func FuzzBMAD(f *testing.F)       { fuzzReader(f, "bmad") }
func FuzzCursor(f *testing.F)     { fuzzReader(f, "cursor") }

// fuzzReader mutates one file of each of a format's examples.
func fuzzReader(f *testing.F, format string) {
	type target struct {
		example
		file string
	}
	var targets []target
	for _, e := range allExamples(f) {
		for _, name := range slices.Sorted(maps.Keys(e.files)) {
			if strings.HasPrefix(e.name, format+"-") {
				f.Add(uint8(len(targets)), []byte(e.files[name]))
				f.Add(uint8(len(targets)), []byte(summaryOpens+"### Task 9: Old\n"+summaryCloses+e.files[name]))
				targets = append(targets, target{e, name})
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		chosen := targets[int(which)%len(targets)]
		e := chosen.with(map[string][]byte{chosen.file: content})
		tree, p := e.read()
		requireWellFormed(t, p)
		if hasErrors(p) {
			return
		}
		ids, waves := map[string]bool{}, map[string]int{}
		for _, lane := range p.Lanes {
			if ids[lane.ID] = true; lane.DeclaredWave != nil && len(waves) < 2 {
				waves[lane.ID] = *lane.DeclaredWave + 1
			}
		}
		if _, err := dialect.Delay(tree, p, waves); err != nil {
			require.ErrorIs(t, err, dialect.ErrNoEdit)
		}
		if len(ids) < len(p.Lanes) {
			return
		}
		// The file's own text is the summary most likely to be taken for a plan.
		if files, err := dialect.Summarize(tree, p, string(content)); err != nil {
			require.ErrorIs(t, err, dialect.ErrNoEdit)
		} else if p.Summary == "" {
			requireSameReading(t, e, e.with(files))
		}
		// Progress changes nothing that an agent is told.
		_, after := tick(t, e, slices.Collect(maps.Keys(ids))...).read()
		require.Equal(t, p.Digest, after.Digest)
		for i, lane := range after.Lanes {
			require.True(t, lane.Done)
			require.Equal(t, instructions(p.Lanes[i]), instructions(lane))
		}
	})
}

func instructions(l plan.Lane) plan.Lane {
	l.Done, l.Manual, l.Line, l.FileLines, l.DependsLine, l.VerifyLine = false, false, 0, nil, 0, 0
	return l
}

func requireWellFormed(t *testing.T, p *plan.Plan) {
	require.Equal(t, p.Dialect == "", p.Digest == "")
	require.True(t, p.Dialect == "" || len(p.Lanes) > 0 || hasErrors(p), "a plan has lanes, or says why not")
	byID := map[string]bool{}
	for _, lane := range p.Lanes {
		byID[lane.ID] = true
	}
	for _, lane := range p.Lanes {
		require.NotEmpty(t, lane.ID)
		require.Positive(t, lane.Line)
		require.Contains(t, p.Sources, lane.Source)
		require.Len(t, lane.FileLines, len(lane.Files))
		require.Subset(t, lane.Files, lane.Existing)
		require.False(t, lane.ReadOnly && len(lane.Files) > 0)
		for _, id := range slices.Concat(lane.After, lane.Together) {
			require.True(t, byID[id], id)
		}
	}
	for _, finding := range p.Findings {
		require.Positive(t, finding.Line)
		require.NotEmpty(t, finding.Next)
	}
}
