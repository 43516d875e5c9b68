package dialect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/dialect"
	"planlane/engine/plan"
)

// numbered repeats a format whose every verb is %[1]d, from 1 to count.
func numbered(count int, format string) string {
	var out strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func TestPlansPastALimitAreRefused(t *testing.T) {
	const task = "### Task 1: Store\n"
	for _, c := range []struct{ name, content, want string }{
		{"PLAN.md", strings.Repeat("x", plan.MaxFileBytes+1), "larger than 4 MiB"},
		{"PLAN.md", numbered(plan.MaxLanes+1, "## Task %d\n"), "has 12001 lanes"},
		{"plan.json", `{"layers": [{"lanes": [` + strings.Repeat("0,", plan.MaxLanes) + `0]}]}`, "has 12001 lanes"},
		{"PLAN.md", task + strings.Repeat("> ", 100_000), "nested more than"},
		{"PLAN.md", task + strings.Repeat("- ", 100_000) + "x", "nested more than"},
		{"PLAN.md", task + strings.Repeat("\n", 600_000), "more than 500000 lines"},
		{"PLAN.md", task + strings.Repeat("#### x\n", 150_000), "more than 130000 lines, list items"},
		{"PLAN.md", task + strings.Repeat(strings.Repeat("- ", 50)+"x\n", 3000), "more than 130000 lines, list items"},
		{"plan.json", `{"lanes": [], "x": [` + strings.Repeat("0,", 270_000) + `0]}`, "and JSON values"},
		{"tasks.json", `{"tasks": [{"id": 1, "title": "A", "details": "` + strings.Repeat(`- a\n`, 150_000) + `"}]}`, "more than 130000 lines"},
		{"PLAN.md", task + strings.Repeat(strings.Repeat("\t", 20)+"- x\n", 20_000), "more than 1500000 columns"},
		{"PLAN.md", task + strings.Repeat("Run "+strings.Repeat("`tsc` ", 1000)+"\n\n", 21), "more than 20000 commands"},
		{"PLAN.md", task + numbered(201, "Run `go test ./p%d`\n\n"), "more than 200 verify commands"},
		{"plan.json", `{"layers": [{"lanes": [{"id": "a", "verify": "` + strings.Repeat("a;", 600_000) + `"}]}]}`, "commands are longer than 1 MiB"},
		{"PLAN.md", numbered(200, "## Task %d\nRun `tsc "+strings.Repeat("a", 2000)+"`\n"+strings.Repeat("b", 16_000)+"\n"), "counted three times"},
		{"PLAN.md", task + strings.Repeat("word ", 60_000), "longer than 256 KiB"},
		{"PLAN.md", task + "Files: `" + strings.Repeat("{a,b}", 9) + ".go`", "more than 256 paths"},
		{"PLAN.md", numbered(240, "## Task %d\nFiles: `d/{1..256}.go`\n"), "more than 60000 paths"},
		{"PLAN.md", numbered(800, "## Task %d\nDepends on: Tasks 1-800\n"), "once ranges are expanded"},
		{"PLAN.md", task + strings.Repeat("Blocks: "+strings.Repeat("1,", 40_000)+"\n\n", 3), "more than 100000 dependencies"},
		{"plan.json", `{"lanes": ` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}", "nested more than"},
		{"01-01-PLAN.md", "---\nwave: 1\n" + strings.Repeat("x: y\n", 110_000) + "---\n", "larger than 512 KiB"},
	} {
		p := readOne(c.name, c.content)
		assert.True(t, p.Oversized, c.want)
		assert.Empty(t, p.Lanes, c.want)
		assert.NotEmpty(t, p.Digest, c.want)
		require.Len(t, p.Findings, 1, c.want)
		assert.Contains(t, p.Findings[0].Message, c.want)
	}
}

func TestAPathThatALaneNamesTwiceCountsOnce(t *testing.T) {
	p := readOne("PLAN.md", numbered(200, "## Task %[1]d\nFiles: `d%[1]d/{1..200}.go`\n"+strings.Repeat("- Modify: `d%[1]d/1.go`\n", 150)))
	assert.False(t, p.Oversized)
}

func TestAliasesAreNotFollowed(t *testing.T) {
	bomb := "files_modified:\n  - &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("  - &a%d [*a%d, *a%[2]d]\n", i+1, i)
	}
	p := readOne("01-01-PLAN.md", "---\n"+bomb+"---\n")
	require.Len(t, p.Findings, 1)
	assert.Contains(t, p.Findings[0].Message, "files_modified cannot be read")
}

// BenchmarkRead reads plans whose lanes write five paths each.
func BenchmarkRead(b *testing.B) {
	const paths = "`m%[1]d/a.go`, `m%[1]d/b.go`, `m%[1]d/c.go`, `m%[1]d/d.go`, `m%[1]d/e.go`"
	json := strings.ReplaceAll(paths, "`", `"`)
	for _, format := range []struct{ dialect, name, before, lane, after string }{
		{"tasks", "PLAN.md", "", "### Task %[1]d: Module\n\n**Files:**\n- Create: " + paths + "\n\n- [ ] Write it.\n\nRun: `go test ./m%[1]d`\nExpected: PASS\n\n", ""},
		{"steps", "PLAN.md", "", "### Step %[1]d — Module\n\nModel: haiku\nFiles: " + paths + "\nAction: Write it.\nVerify: `go test ./m%[1]d`\n\n", ""},
		{"waves", "PLAN.md", "## Wave 1\n\n", "- [ ] **T%[1]d: Module** — add " + paths + "\n  - Verify: `go test ./m%[1]d`\n", ""},
		{"speckit", "tasks.md", "## Phase 1\n\n", "- [ ] T%03[1]d [P] Create " + paths + "\n", ""},
		{"kiro", "tasks.md", "", "- [ ] %[1]d. Module\n  - Create " + paths + "\n  - _Requirements: 1.1_\n", ""},
		{"thunderkit", "plan.json", `{"layers": [{"lanes": [`, `{"id": "m%[1]d", "files": [` + json + `], "verify": "go test ./m%[1]d"},`, `{"id": "last"}]}]}`},
		{"taskmaster", "tasks.json", `{"tasks": [`, `{"id": %[1]d, "title": "Module", "details": "Create ` + paths + `", "dependencies": []},`, `{"id": 0}]}`},
	} {
		for _, lanes := range []int{1_000, 10_000} {
			b.Run(fmt.Sprint(format.dialect, "/", lanes), func(b *testing.B) {
				tree := treeOf(map[string]string{format.name: format.before + numbered(lanes, format.lane) + format.after})
				b.ReportAllocs()
				for b.Loop() {
					if p := dialect.Read(tree, format.name); p.Dialect != format.dialect || len(p.Lanes[lanes-1].Files) != 5 {
						b.Fatal(p.Dialect, p.Lanes[lanes-1].Files)
					}
				}
			})
		}
	}
}
