//go:build linux

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The shapes come as near to the limits of docs/formats.md as they can without passing them.
const (
	mostBytes    = 4<<20 - 4096
	mostLines    = 129_000
	mostLanes    = 11_999
	mostPaths    = 59_000
	mostCommands = 19_900
	commandBytes = 1<<20 - 4096

	firstTask = "### Task 1: A\n"
	// braces stands for 256 names.
	braces = "{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}"
)

type files = map[string]string

// repeat fills in format for 1 to count. In format, ´ stands for a backtick and § for the number.
func repeat(count int, format string) string {
	format = strings.ReplaceAll(format, "´", "`")
	var text strings.Builder
	for i := 1; i <= count && text.Len()+len(format)+64 < mostBytes; i++ {
		text.WriteString(strings.ReplaceAll(format, "§", fmt.Sprint(i)))
	}
	return text.String()
}

func tasks(count int, body string) string { return repeat(count, "### Task §: A\n"+body+"\n") }

func oneLayer(count int, fields string) files {
	return files{"plan.json": `{"layers": [{"layer": 0, "lanes": [` + repeat(count, `{"id": "l§", `+fields+`},`) + `{"id": "last"}]}]}`}
}

func paragraphs(words string) string {
	return firstTask + repeat(mostLines, strings.Repeat(words, 250_000/len(words))+"\n\n")
}

func several(count int, name, content string) files {
	all := files{}
	for i := range count {
		all[fmt.Sprintf(name, i+1)] = content
	}
	return all
}

func one(content string) files { return files{"PLAN.md": content} }

var hostileShapes = []struct {
	name  string
	files func() files
}{
	{"braces", func() files { return one(tasks(mostPaths/256, "Files: ´d§/"+braces+".go´")) }},
	{"braces-in-six-plans", func() files { return several(6, "docs/plans/%d.md", tasks(1900, "Files: ´d§/"+braces+".go´")) }},
	{"nested-braces", func() files {
		return one(tasks(mostLanes, "Files: ´a/"+strings.Repeat("{", 16)+strings.Repeat("a", 280)+strings.Repeat("}", 16)+".go´"))
	}},
	{"manifests", func() files { return one(tasks(mostPaths/256, "Files: ´d§/"+braces+"/package.json´")) }},
	{"deep-manifests", func() files { return one(tasks(1200, "Files: ´d§/"+strings.Repeat("a/", 480)+"package.json´")) }},
	{"frozen", func() files { return one(tasks(mostPaths/256, "Files: ´vendor/§/"+braces+".go´")) }},
	{"globs-that-meet", func() files { return one(tasks(500, "Files: ´src/*-§-*´")) }},
	{"globs-and-files", func() files {
		return one(tasks(mostPaths/257, "Files: ´**/*x§y*/**´, ´a/b/c/d/e/f§/"+braces+".go´"))
	}},
	{"deep-globs", func() files {
		return one(tasks(3000, "Files: ´**/"+strings.Repeat("*a*/", 10)+"b§/**´, ´"+strings.Repeat("a/", 40)+"§.go´"))
	}},
	{"globs-in-many-lanes", func() files { return oneLayer(mostLanes, `"files": ["src/*-{1..4}-*"], "verify": "make"`) }},
	{"globs-in-many-plans", func() files { return several(20, "docs/plans/%d.md", tasks(590, "Files: ´src/*-§-*´")) }},
	{"one-file-in-one-layer", func() files { return oneLayer(mostLanes, `"files": ["a.go"], "verify": "make"`) }},
	{"largest-repair", func() files {
		return files{"specs/a/tasks.md": "## Phase 1\n" + repeat(2390, "- [ ] T00§ [P] Edit ´a.go´"+strings.Repeat(" and so on", 31)+"\n")}
	}},
	{"ranges", func() files { return one(tasks(490, "Depends on: Tasks 1-490")) }},
	{"unknown-dependencies", func() files { return one(tasks(mostLanes, "Depends on: Task 9§1, Task 9§2, Task 9§3, Task 9§4")) }},
	{"red-lanes", func() files {
		last := repeat(200, "Run: ´go test ./b§´\n")
		return one(tasks(mostLanes, fmt.Sprintf("Run: ´go test ./a§´\nExpected after Task %d lands: ok", mostLanes+1)) + fmt.Sprintf("### Task %d: Z\n", mostLanes+1) + last)
	}},
	{"pipelines", func() files {
		return one(tasks(commandBytes/2000, "Verify: ´go test §"+strings.Repeat("|a b", 490)+"´"))
	}},
	{"pipelines-in-json", func() files { return oneLayer(commandBytes/32_010, `"verify": "`+strings.Repeat("a|", 16_000)+`a"`) }},
	{"outcomes", func() files {
		return one(tasks(commandBytes/410, "Run: ´grep a b´\nExpected: "+strings.Repeat("red x error ", 32)))
	}},
	{"commands", func() files { return one(tasks(mostCommands/4, "Verify: "+strings.Repeat("and grep -a b ", 4))) }},
	{"commands-in-prose", func() files { return one(paragraphs("and run grep -a b ")) }},
	{"commas", func() files { return one(paragraphs(",")) }},
	{"order-in-prose", func() files { return one(paragraphs("depends on x (after y) ")) }},
	{"paths-in-prose", func() files { return one(paragraphs("edit a/b.go, ")) }},
	{"boxes", func() files { return one(firstTask + repeat(mostLines, "- [ ] Run it to see it fail\n")) }},
	{"fields", func() files { return one(firstTask + repeat(mostLines, "Verify: a b c d e f g h i\n")) }},
	{"headings", func() files { return one(firstTask + repeat(mostLines, "#### Verify it by manual §\n")) }},
	{"lists-in-many-plans", func() files {
		return several(490, "docs/plans/%d.md", firstTask+repeat(260, "- [ ] Edit it again now\n"))
	}},
	{"taskmaster", func() files {
		task := `{"id": §, "title": "A", "details": "Edit a.go", "testStrategy": "Run ´tsc´", "dependencies": []},`
		return files{".taskmaster/tasks/tasks.json": `{"tasks": [` + repeat(mostLanes, task) + `{"id": 0}]}`}
	}},
	{"front-matter", func() files {
		return several(10, ".planning/phases/01-a/01-%02d-PLAN.md", "---\nwave: 1\n"+repeat(4500, "k§: [a]\n")+"---\n")
	}},
	{"phase-files", func() files {
		return several(mostLanes, ".planning/phases/01-a/01-%02d-PLAN.md", "---\nwave: 1\nfiles: [a.go]\n---\n<objective>a</objective>\n")
	}},
	{"attributes", func() files {
		plan := tasks(5000, "Files: ´"+strings.Repeat("aaaaaaaaaa/", 8)+"§.go´")
		return files{"PLAN.md": plan, ".gitattributes": repeat(100_000, "**/a*a*a*a*/**/b/**/c filter=lfs\n")}
	}},
	{"slowest-of-each-kind", func() files {
		return files{
			"docs/plans/1.md": tasks(commandBytes/2000, "Verify: ´go test §"+strings.Repeat("|a b", 490)+"´"),
			"docs/plans/2.md": firstTask + repeat(28_000, "#### Verify it by manual §\n"),
			"docs/plans/3.md": tasks(1000, "Files: ´**/"+strings.Repeat("*a*/", 10)+"b§/**´, ´"+strings.Repeat("a/", 40)+"§.go´"),
		}
	}},
	{"headings-and-globs", func() files {
		return files{
			"docs/plans/1.md": firstTask + repeat(120_000, "#### Verify it by manual §\n"),
			"docs/plans/2.md": tasks(mostPaths/257, "Files: ´**/*x§y*/**´, ´a/b/c/d/e/f§/"+braces+".go´"),
		}
	}},
	{"all-at-once", func() files {
		return files{
			"docs/plans/1.md": tasks(commandBytes/2000, "Verify: ´go test §"+strings.Repeat("|a b", 490)+"´"),
			"docs/plans/2.md": firstTask + repeat(20_000, "- [ ] Run it, see it fail\n"),
			"docs/plans/3.md": tasks(11_000, "Files: ´d§/{a,b,c,d,e}/package.json´"),
		}
	}},
}

// BenchmarkHostile runs `planlane check` on the costliest plans that are known,
// each in a process of its own. None may take 3 CPU-seconds or 300 MB.
func BenchmarkHostile(b *testing.B) {
	for _, shape := range hostileShapes {
		b.Run(shape.name, func(b *testing.B) {
			dir := b.TempDir()
			all := shape.files()
			all[".github/planlane.yml"] = "verify: make\nfrozen_paths: [vendor]\n"
			for name, content := range all {
				require.NoError(b, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
				require.NoError(b, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
			}
			for b.Loop() {
				var stderr strings.Builder
				check := exec.Command("planlane", "check")
				check.Dir = dir
				check.Stderr = &stderr
				if err := check.Run(); err != nil {
					require.ErrorAs(b, err, new(*exec.ExitError))
				}
				require.NotContains(b, stderr.String(), "goroutine")
				state := check.ProcessState
				b.ReportMetric(float64(state.UserTime()+state.SystemTime())/float64(time.Second), "cpu-s")
				b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MB")
				b.ReportMetric(float64(state.ExitCode()), "exit")
			}
		})
	}
}
