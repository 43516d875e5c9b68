package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const pathsPerLane = 5

// benchmarkShapes write a plan's lane, given its number.
var benchmarkShapes = []struct {
	name string
	lane func(i int) string
}{
	{"serial", func(i int) string { return task(i, ownFiles(i), "") }},
	{"parallel", func(i int) string { return task(i, ownFiles(i), "none") }},
	{"chain", func(i int) string { return task(i, ownFiles(i), previous(i)) }},
	{"one-file", func(i int) string { return task(i, append(ownFiles(i)[1:], "src/shared.go"), "none") }},
	{"one-directory", func(i int) string {
		if i%2 == 0 {
			return task(i, append(ownFiles(i)[1:], "src/"), "none")
		}
		return task(i, ownFiles(i), "none")
	}},
	{"globs", func(i int) string {
		return task(i, strings.Fields(fmt.Sprintf(
			"src/p%d/*.go src/p%[1]d/testdata/ web/c%[1]d_*.ts docs/**/*-%[1]d.md apps/*/f%[1]d/*.css", i)), "none")
	}},
}

func previous(i int) string {
	if i == 1 {
		return "none"
	}
	return fmt.Sprint("Task ", i-1)
}

func ownFiles(lane int) []string {
	files := make([]string, pathsPerLane)
	for i := range files {
		files[i] = fmt.Sprintf("src/package%d/file%d.go", lane, i)
	}
	return files
}

func task(i int, files []string, blockedBy string) string {
	if blockedBy != "" {
		blockedBy = "**Blocked by:** " + blockedBy + "\n\n"
	}
	return fmt.Sprintf("### Task %d: Change package %[1]d\n\n%s**Files:**\n- Create: `%s`\n\nRun: `go test ./src/package%[1]d`\nExpected: PASS\n\n",
		i, blockedBy, strings.Join(files, "`\n- Create: `"))
}

// BenchmarkCheck times all of `planlane check`: listing, reading, rules,
// schedule and output. Set PLANLANE_KEEP_PLANS to a folder to keep the plans.
func BenchmarkCheck(b *testing.B) {
	for _, shape := range benchmarkShapes {
		for _, lanes := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, lanes), func(b *testing.B) {
				var text strings.Builder
				for i := range lanes {
					text.WriteString(shape.lane(i + 1))
				}
				if dir := os.Getenv("PLANLANE_KEEP_PLANS"); dir != "" {
					require.NoError(b, os.WriteFile(fmt.Sprintf("%s/%s-%d.md", dir, shape.name, lanes), []byte(text.String()), 0o644))
				}
				b.Chdir(b.TempDir())
				require.NoError(b, os.WriteFile("PLAN.md", []byte(text.String()), 0o644))

				var summary strings.Builder
				require.NoError(b, runCheck(&summary, checkOptions{format: "github"}))
				require.True(b, strings.HasSuffix(summary.String(), fmt.Sprintf("PLAN.md: ready (tasks, %d lanes)\n", lanes)))
				b.ReportAllocs()
				for b.Loop() {
					require.NoError(b, runCheck(io.Discard, checkOptions{format: "json"}))
				}
			})
		}
	}
}
