package rules

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/catalog/config"
	"planlane/engine/plan"
)

// drawLayers returns layers whose lanes collide, but depend only on earlier layers.
func drawLayers(t *rapid.T) [][]plan.Lane {
	layers := make([][]plan.Lane, rapid.IntRange(1, 4).Draw(t, "layers"))
	count := 0
	for i := range layers {
		earlier := count
		for range rapid.IntRange(1, 5).Draw(t, "lanes") {
			count++
			lane := plan.Lane{ID: fmt.Sprintf("T%03d", count), Files: drawFiles(t), DependsOn: []string{}}
			if earlier > 0 && rapid.Bool().Draw(t, "depends") {
				lane.DependsOn = []string{fmt.Sprintf("T%03d", rapid.IntRange(1, earlier).Draw(t, "earlier"))}
			}
			layers[i] = append(layers[i], lane)
		}
	}
	return layers
}

func quoted(files []string) string { return "`" + strings.Join(files, "`, `") + "`" }

func thunderkitText(layers [][]plan.Lane) string {
	type lane struct {
		ID         string   `json:"id"`
		Files      []string `json:"files"`
		DependsOn  []string `json:"depends_on"`
		Acceptance string   `json:"acceptance"`
		Verify     string   `json:"verify"`
		ModelHint  string   `json:"model_hint"`
	}
	type layer struct {
		Layer int    `json:"layer"`
		Lanes []lane `json:"lanes"`
	}
	document := struct {
		Goal   string  `json:"goal"`
		Layers []layer `json:"layers"`
	}{Goal: "Change things"}
	for i, lanes := range layers {
		next := layer{Layer: i}
		for _, l := range lanes {
			next.Lanes = append(next.Lanes, lane{l.ID, l.Files, append([]string{}, l.DependsOn...), "it works", "make test", "breadth"})
		}
		document.Layers = append(document.Layers, next)
	}
	text, _ := json.MarshalIndent(document, "", " ")
	return string(text)
}

func wavesText(layers [][]plan.Lane) string {
	var text strings.Builder
	text.WriteString("# Plan\n")
	for i, lanes := range layers {
		fmt.Fprintf(&text, "\n## Wave %d\n\n", i+1)
		for _, lane := range lanes {
			box := map[bool]string{false: " ", true: "x"}[lane.Done]
			fmt.Fprintf(&text, "- [%s] **%s: Change things**\n  - Files: %s\n  - Verify: `make test`\n", box, lane.ID, quoted(lane.Files))
			if len(lane.Together) > 0 {
				fmt.Fprintf(&text, "  - Must land together with: %s\n", lane.Together[0])
			}
			if len(lane.DependsOn) > 0 {
				fmt.Fprintf(&text, "  - Depends on: %s\n", strings.Join(lane.DependsOn, ", "))
			}
		}
	}
	return text.String()
}

func speckitText(layers [][]plan.Lane) string {
	var text strings.Builder
	text.WriteString("# Tasks\n")
	for i, lanes := range layers {
		fmt.Fprintf(&text, "\n## Phase %d: Work\n\n", i+1)
		for _, lane := range lanes {
			fmt.Fprintf(&text, "- [ ] %s [P] Update %s\n", lane.ID, quoted(lane.Files))
		}
	}
	return text.String()
}

func TestFixIsIdempotentAndLeavesNoOverlap(t *testing.T) {
	for path, write := range map[string]func([][]plan.Lane) string{
		".thunderkit/plan.json": thunderkitText, "plan-001-x.md": wavesText, "specs/x/tasks.md": speckitText,
	} {
		t.Run(path, rapid.MakeCheck(func(t *rapid.T) {
			tree, cfg := smallTree(), config.Default()
			layers := drawLayers(t)
			tree.Kinds[path], tree.Content[path] = plan.File, []byte(write(layers))
			before := Check(tree, path, cfg)
			require.Len(t, before.Plan.Lanes, len(slices.Concat(layers...)))

			repair, err := Fix(tree, before, cfg)
			require.NoError(t, err)
			require.Equal(t, slices.Contains(ruleNames(before), "overlap"), repair != nil)
			if repair != nil {
				maps.Copy(tree.Content, repair.Files)
			}
			after := Check(tree, path, cfg)
			require.NotContains(t, ruleNames(after), "overlap")
			require.NotContains(t, ruleNames(after), "layer-order")
			require.NotEqual(t, plan.Invalid, after.Status)
			requireSameWork(t, before.Plan.Lanes, after.Plan.Lanes)

			again, err := Fix(tree, after, cfg)
			require.NoError(t, err)
			require.Nil(t, again)
		}))
	}
}

func TestFixCopesWithTicksAndWithOrderInsideAWave(t *testing.T) {
	const path = "plan-001-x.md"
	rapid.Check(t, func(t *rapid.T) {
		layers, done := drawLayers(t), rapid.Bool().Draw(t, "started")
		for _, lanes := range layers {
			for i := range lanes {
				done = done && !oneIn(t, 3, "to do")
				lanes[i].Done = done
				if i > 0 && oneIn(t, 4, "depends") {
					lanes[i].DependsOn = []string{lanes[i-1].ID}
				}
				if i > 0 && oneIn(t, 6, "together") {
					lanes[i].Together = []string{lanes[0].ID}
				}
			}
		}
		tree, cfg := smallTree(), config.Default()
		tree.Kinds[path], tree.Content[path] = plan.File, []byte(wavesText(layers))
		repair, err := Fix(tree, Check(tree, path, cfg), cfg)
		require.NoError(t, err)
		if repair != nil {
			maps.Copy(tree.Content, repair.Files)
		}
		require.NotEqual(t, plan.Invalid, Check(tree, path, cfg).Status)
	})
}

// requireSameWork also holds lanes that write one file to the order that they had.
func requireSameWork(t *rapid.T, before, after []plan.Lane) {
	require.Len(t, after, len(before))
	moved := map[string]plan.Lane{}
	for _, lane := range after {
		moved[lane.ID] = lane
	}
	for _, a := range before {
		require.Equal(t, a.Files, moved[a.ID].Files)
		require.Equal(t, a.DependsOn, moved[a.ID].DependsOn)
		for _, b := range before {
			if shareAFile(&a, &b) && a.Stage < b.Stage {
				require.Less(t, moved[a.ID].Stage, moved[b.ID].Stage, "%s overtook %s", b.ID, a.ID)
			}
		}
	}
}

func ruleNames(report *plan.Report) []string {
	var names []string
	for _, finding := range report.Findings {
		names = append(names, finding.Rule)
	}
	return names
}
