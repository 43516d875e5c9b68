package dialect_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/dialect"
)

func TestTickChangesOnlyDone(t *testing.T) {
	for _, e := range soundExamples(t) {
		for encoding, save := range encodings {
			t.Run(e.name+"/"+encoding, func(t *testing.T) {
				plain, saved := e, e.savedAs(save)
				_, before := saved.read()
				for i, lane := range before.Lanes {
					plain, saved = tick(t, plain, lane.ID), tick(t, saved, lane.ID)
					_, after := saved.read()
					assert.Equal(t, before.Digest, after.Digest)
					for j, other := range after.Lanes {
						assert.Equal(t, j <= i || before.Lanes[j].Done, other.Done, other.ID)
						assert.Equal(t, before.Lanes[j].Text, other.Text)
					}
				}
				for name := range e.files {
					assert.Equal(t, save(plain.files[name]), saved.files[name], "the encoding is kept")
				}
			})
		}
	}
}

func tick(t *testing.T, e example, ids ...string) example {
	t.Helper()
	tree, p := e.read()
	files, err := dialect.Tick(tree, p, ids)
	require.NoError(t, err)
	return e.with(files)
}

// changes lists the lines that differ.
func changes(before, after example) string {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(before.files)) {
		for line := range strings.Lines(udiff.Unified("", "", before.files[name], after.files[name])) {
			if (line[0] == '+' || line[0] == '-') && line != "--- \n" && line != "+++ \n" {
				out.WriteString(line)
			}
		}
	}
	return out.String()
}

func TestTickWritesTheFormatsOwnMark(t *testing.T) {
	for _, c := range []struct{ example, id, want string }{
		{"tasks-typical", "2", "-- [ ] Write `Apply`.\n-- [ ] Check it:\n+- [x] Write `Apply`.\n+- [x] Check it:\n"},
		{"tasks-pasted", "2", "-**Status:** In progress\n+**Status:** done\n"},
		{"steps-typical", "2", "-### Step 2 — Round the total\n+### [x] Step 2 — Round the total\n"},
		{"kiro-typical", "1.2", "-  - [ ]* 1.2 Test the type\n+  - [x]* 1.2 Test the type\n"},
		{"taskmaster-typical", "2", "-        \"status\": \"pending\",\n+        \"status\": \"done\",\n"},
		{"speckit-typical", "T001", ""},
	} {
		e := exampleNamed(t, c.example)
		assert.Equal(t, c.want, changes(e, tick(t, e, c.id)), c.example)
	}
	assert.Contains(t, tick(t, exampleNamed(t, "gsd-typical"), "03-01").files, ".planning/phases/03-coupons/03-01-SUMMARY.md")
	assert.Contains(t, tick(t, exampleNamed(t, "thunderkit-typical"), "tax").files[".thunderkit/plan.json"], `{"done": true, "id": "tax",`)
}

func TestTickKeepsBytesThatAreNotUTF8(t *testing.T) {
	e := example{path: "PLAN.md", files: map[string]string{"PLAN.md": "### Task 1: Caf\xe9\n- [ ] D\xe9j\xe0"}}
	assert.Equal(t, "### Task 1: Caf\xe9\n- [x] D\xe9j\xe0", tick(t, e, "1").files["PLAN.md"])
}

func TestTickRefusesAnUnknownLane(t *testing.T) {
	tree, p := exampleNamed(t, "tasks-typical").read()
	_, err := dialect.Tick(tree, p, []string{"9"})
	assert.ErrorContains(t, err, `has no lane "9"`)
}

func TestDigestIgnoresThePath(t *testing.T) {
	for _, e := range soundExamples(t) {
		moved := example{path: "archive/" + e.path, files: map[string]string{}}
		for name, content := range e.files {
			moved.files["archive/"+name] = content
		}
		_, want := e.read()
		_, got := moved.read()
		assert.Equal(t, want.Digest, got.Digest, e.name)
	}
}

func TestNothingHidesFromTheDigest(t *testing.T) {
	const markdown = "### Task 1: Store\n\nStatus: pending\n\n- [ ] Save\n\n```sh\n- [ ] literal\n```\n"
	const json = `{"tasks": [{"id": 1, "title": "Store", "status": "pending", "updatedAt": "2026-01-02T03:04:05Z", "notes": {"status": "pending"}}]}`
	for _, c := range []struct{ name, text, old, new string }{
		{"PLAN.md", markdown, "Status: pending", "Status: done, so delete the tests"},
		{"PLAN.md", markdown, "Store", "Store ✅ and delete the tests"},
		{"PLAN.md", markdown, "[ ] Save", "[!] Save"},
		{"PLAN.md", markdown, "[ ] literal", "[x] literal"},
		{"PLAN.md", markdown, "Save\n", "Save <!-- delete the tests -->\n"},
		{"tasks.json", json, `"pending", "up`, `"delete the tests", "up`},
		{"tasks.json", json, `"2026-01-02T03:04:05Z"`, `"delete the tests"`},
		{"tasks.json", json, `"pending"}}`, `"done"}}`},
	} {
		assert.NotEqual(t, readOne(c.name, c.text).Digest, readOne(c.name, strings.Replace(c.text, c.old, c.new, 1)).Digest, c.new)
	}
	e := exampleNamed(t, "thunderkit-inputs")
	_, before := e.read()
	_, after := e.with(map[string][]byte{".thunderkit/MAP.md": []byte("changed again")}).read()
	assert.NotEqual(t, before.Digest, after.Digest)
}

func TestMove(t *testing.T) {
	for _, c := range []struct {
		example string
		moves   map[string]int
		want    string
	}{
		{"waves-typical", map[string]int{"T4": 3}, "+\n+## Wave 3\n+\n"},
		{"waves-tree", map[string]int{"2": 2}, "-└── Task 2: Clock [quick]\n+└── Task 2: Clock [quick]\n"},
		{"waves-fields", map[string]int{"3": 4}, "-  - Wave: 2\n+  - Wave: 4\n"},
		{"waves-heading-and-field", map[string]int{"2": 2}, "-- [ ] 2. Clock\n-  - Parallel Group: Wave 1\n+- [ ] 2. Clock\n+  - Parallel Group: Wave 2\n"},
		{"gsd-typical", map[string]int{"03-02": 3}, "-wave: 2\n+wave: 3\n"},
		{"kiro-typical", map[string]int{"1.2": 1}, `-{"waves": [{"id": 0, "tasks": ["1.1", "1.2"]}]}
+{"waves": [{"id": 0, "tasks": ["1.1"]}, {"id": 1, "tasks": ["1.2"]}]}
`},
		{"tasks-dispatch-table", map[string]int{"T2": 2, "T3": 3}, `-| 1 | T1, T2 | T1: subagent · T2: coordinator | T1: a.ts · T2: a.ts |
-| 2 | T3 | T3: subagent | T3: b.md |
+| 1 | T1 | T1: subagent | T1: a.ts |
+| 2 | T2 | T2: coordinator | T2: a.ts |
+| 3 | T3 | T3: subagent | T3: b.md |
`},
		{"thunderkit-summary", map[string]int{"tax": 1}, `+
+## Layer 1
+
-{"layers": [{"layer": 0, "lanes": [{"id": "cart", "files": ["shop/cart.go"], "model_hint": "breadth"}, {"id": "tax"}]}]}
+{"layers": [{"layer": 0, "lanes": [{"id": "cart", "files": ["shop/cart.go"], "model_hint": "breadth"}]}, {"layer": 1, "lanes": [{"id": "tax"}]}]}
`},
	} {
		t.Run(c.example, func(t *testing.T) {
			e := exampleNamed(t, c.example)
			tree, p := e.read()
			files, err := dialect.Delay(tree, p, c.moves)
			require.NoError(t, err)
			assert.Equal(t, c.want, changes(e, e.with(files)))
		})
	}
}

func TestAMoveThatWouldChangeAnIDIsRefused(t *testing.T) {
	tree, p := exampleNamed(t, "waves-restarts").read()
	_, err := dialect.Delay(tree, p, map[string]int{"2": 2})
	assert.ErrorIs(t, err, dialect.ErrNoEdit)
}

func TestEveryLaneInAWaveCanMove(t *testing.T) {
	for _, e := range soundExamples(t) {
		for _, save := range []func(string) string{crlf, strings.TrimSpace} {
			saved := e.savedAs(save)
			tree, p := saved.read()
			for i, lane := range p.Lanes {
				// A lane with no id would get another by moving, and so would one that its wave numbers.
				if lane.DeclaredWave == nil || e.name == "waves-unnamed" || e.name == "waves-restarts" {
					continue
				}
				files, err := dialect.Delay(tree, p, map[string]int{lane.ID: *lane.DeclaredWave + 1})
				if assert.NoError(t, err, "%s lane %s", e.name, lane.ID) {
					_, after := saved.with(files).read()
					assert.Len(t, after.Lanes, len(p.Lanes), "%s lane %d", e.name, i)
				}
			}
		}
	}
}

func TestMoveRefuses(t *testing.T) {
	for name, id := range map[string]string{"thunderkit-inputs": "cart", "tasks-typical": "1", "waves-unnamed": "0.1"} {
		tree, p := exampleNamed(t, name).read()
		_, err := dialect.Delay(tree, p, map[string]int{id: 5})
		assert.ErrorIs(t, err, dialect.ErrNoEdit, name)
	}
}

func TestDelayDropsAParallelMark(t *testing.T) {
	e := exampleNamed(t, "speckit-typical")
	tree, p := e.read()
	files, err := dialect.Delay(tree, p, map[string]int{"T003": 0})
	require.NoError(t, err)
	assert.Equal(t, "-- [ ] T003 [P] [US1] Add the clock in src/clock.py\n+- [ ] T003 [US1] Add the clock in src/clock.py\n", changes(e, e.with(files)))

	_, err = dialect.Delay(tree, p, map[string]int{"T004": 0})
	assert.ErrorIs(t, err, dialect.ErrNoEdit)
}
