package dialect_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"planlane/engine/plan"
)

// drawnTask is a task of a made-up plan. No other task names its files.
type drawnTask struct {
	number int
	files  []string
}

func drawTasks(random *rand.Rand) []drawnTask {
	tasks := make([]drawnTask, 1+random.IntN(4))
	for i := range tasks {
		tasks[i].number = i + 1
		for j := range 1 + random.IntN(3) {
			folder := []string{"src/", "api/v1/", "docs/"}[random.IntN(3)]
			extension := []string{"go", "ts", "sql", "md"}[random.IntN(4)]
			tasks[i].files = append(tasks[i].files, fmt.Sprintf("%spart%d%c.%s", folder, i+1, 'a'+j, extension))
		}
	}
	return tasks
}

func each(tasks []drawnTask, separator string, write func(drawnTask) string) string {
	parts := make([]string, len(tasks))
	for i, task := range tasks {
		parts[i] = write(task)
	}
	return strings.Join(parts, separator)
}

func (t drawnTask) list(before, after, separator string) string {
	return before + strings.Join(t.files, after+separator+before) + after
}

func oneFile(name, content string) example {
	return example{path: name, files: map[string]string{name: content}}
}

// writers each put the tasks in one format.
var writers = map[string]func([]drawnTask) example{
	"tasks": func(tasks []drawnTask) example {
		return oneFile("docs/plans/shop.md", "# Shop\n\n"+each(tasks, "\n", func(t drawnTask) string {
			return fmt.Sprintf("### Task %d: Part\n\n**Files:**\n%s\n\n- [ ] Write it.\n\n```bash\ngo test ./...\n```\n", t.number, t.list("- Create: `", "`", "\n"))
		}))
	},
	"steps": func(tasks []drawnTask) example {
		return oneFile("PLAN.md", "# Shop\n\n"+each(tasks, "\n", func(t drawnTask) string {
			return fmt.Sprintf("### Step %d — Part\n\nModel: sonnet\nEffort: low\nFiles: %s\nVerify: `go test ./...`\n", t.number, t.list("", "", ", "))
		}))
	},
	"waves": func(tasks []drawnTask) example {
		return oneFile("plan-001-shop.md", "# Shop\n\n"+each(tasks, "", func(t drawnTask) string {
			item := fmt.Sprintf("- [ ] **T%d: Part**\n  - Files: %s\n", t.number, t.list("`", "`", ", "))
			if t.number%2 == 1 {
				return fmt.Sprintf("\n## Wave %d\n\n%s", t.number/2+1, item)
			}
			return item
		}))
	},
	"speckit": func(tasks []drawnTask) example {
		return oneFile("specs/001-shop/tasks.md", "# Tasks\n\n## Phase 1: Core\n\n"+each(tasks, "", func(t drawnTask) string {
			return fmt.Sprintf("- [ ] T%03d [P] Create the part in %s\n", t.number, t.list("", "", " and "))
		}))
	},
	"kiro": func(tasks []drawnTask) example {
		return oneFile(".kiro/specs/shop/tasks.md", "# Implementation Plan\n\n"+each(tasks, "", func(t drawnTask) string {
			return fmt.Sprintf("- [ ] %d. Group\n  - [ ] %[1]d.1 Part\n%s\n    - _Requirements: 1.1_\n", t.number, t.list("    - Create `", "`", "\n"))
		}))
	},
	"openspec": func(tasks []drawnTask) example {
		return oneFile("openspec/changes/shop/tasks.md", each(tasks, "\n", func(t drawnTask) string {
			return fmt.Sprintf("## %d. Part\n\n- [ ] %[1]d.1 Create %s\n- [ ] %[1]d.2 Test it\n", t.number, t.list("`", "`", " and "))
		}))
	},
	"phases": func(tasks []drawnTask) example {
		return oneFile("conductor/tracks/shop/plan.md", "# Shop\n\n"+each(tasks, "\n", func(t drawnTask) string {
			return fmt.Sprintf("## Phase %d: Part\n\n%s\n", t.number, t.list("- [ ] "+[]string{"Task: ", ""}[t.number%2]+"Create `", "`", "\n"))
		}))
	},
	"bmad": func(tasks []drawnTask) example {
		return oneFile("docs/stories/1.2.story.md", "# Story 1.2: Shop\n\n## Tasks / Subtasks\n\n"+each(tasks, "", func(t drawnTask) string {
			return fmt.Sprintf("- [ ] Task %d: Part (AC: 1)\n%s\n", t.number, t.list("  - [ ] Create `", "`", "\n"))
		}))
	},
	"cursor": func(tasks []drawnTask) example {
		return oneFile(".cursor/plans/shop.plan.md", "---\nname: Shop\ntodos:\n"+each(tasks, "", func(t drawnTask) string {
			return fmt.Sprintf("  - id: part-%d\n    content: Create %s\n    status: pending\n", t.number, t.list("", "", " and "))
		})+"---\n\n# Shop\n")
	},
	"ralph": func(tasks []drawnTask) example {
		return oneFile("scripts/ralph/prd.json", "{\n\"userStories\": [\n"+each(tasks, ",\n", func(t drawnTask) string {
			return fmt.Sprintf("{\n\"id\": \"US-%03d\",\n\"title\": \"Part\",\n\"acceptanceCriteria\": [%s],\n\"priority\": %[1]d,\n\"passes\": false\n}", t.number, t.list(`"Create `, `"`, ", "))
		})+"\n]}\n")
	},
	"gsd": func(tasks []drawnTask) example {
		e := example{path: ".planning/phases/01-shop", files: map[string]string{}}
		for _, t := range tasks {
			e.files[fmt.Sprintf("%s/01-%02d-PLAN.md", e.path, t.number)] = fmt.Sprintf(
				"---\nwave: %d\nfiles_modified:\n%s\nautonomous: true\n---\n<task type=\"auto\">\n<files>%s</files>\n</task>\n", t.number, t.list("  - ", "", "\n"), t.files[0])
		}
		return e
	},
	"thunderkit": func(tasks []drawnTask) example {
		return oneFile("plan.json", "{\n\"goal\": \"Shop\",\n\"layers\": [\n"+each(tasks, ",\n", func(t drawnTask) string {
			return fmt.Sprintf("{\n\"layer\": %d,\n\"lanes\": [{\n\"id\": \"part%[1]d\",\n\"files\": [%s],\n\"model_hint\": \"breadth\",\n\"acceptance\": \"Works\"\n}]}", t.number, t.list(`"`, `"`, ", "))
		})+"\n]}\n")
	},
	"taskmaster": func(tasks []drawnTask) example {
		return oneFile(".taskmaster/tasks/tasks.json", "{\n\"tasks\": [\n"+each(tasks, ",\n", func(t drawnTask) string {
			return fmt.Sprintf("{\n\"id\": %d,\n\"title\": \"Part\",\n\"subtasks\": [{\n\"id\": 1,\n\"title\": \"All\",\n\"details\": \"Create %s.\"\n}],\n\"status\": \"pending\"\n}", t.number, t.list("", "", " and "))
		})+"\n]}\n")
	},
}

// damages each replace the first match in one line.
var damages = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?s).*`), ""},
	{regexp.MustCompile(`^#+ `), ""},
	{regexp.MustCompile(`^#`), ""},
	{regexp.MustCompile(`^#`), "##"},
	{regexp.MustCompile(`^`), "<!-- "},
	{regexp.MustCompile(`([A-Za-z])([a-z])([a-z]{2})`), "$2$1$3"},
	{regexp.MustCompile(`[A-Za-z_]{2,}`), "Zzyzx"},
	{regexp.MustCompile(`\d+`), ""},
	{regexp.MustCompile(`\d+`), "IV"},
	{regexp.MustCompile(`:`), ""},
	{regexp.MustCompile(`\*\*`), ""},
	{regexp.MustCompile(`\[ \] `), ""},
	{regexp.MustCompile(`\[ \]`), "[!]"},
	{regexp.MustCompile(`\[ \]`), "[WIP]"},
	{regexp.MustCompile(`\[ \]`), "[ "},
	{regexp.MustCompile(`- \[`), "-["},
	{regexp.MustCompile(`- `), ""},
	{regexp.MustCompile(`^ +`), ""},
}

// eachDamage yields the example with one line damaged in one way, and that line.
func eachDamage(e example, visit func(damaged example, name string, line int)) {
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		lines := slices.Collect(strings.Lines(e.files[name]))
		for i, line := range lines {
			for _, damage := range damages {
				at := damage.pattern.FindStringSubmatchIndex(line)
				if at == nil {
					continue
				}
				changed := line[:at[0]] + string(damage.pattern.ExpandString(nil, damage.with, line, at)) + line[at[1]:]
				content := strings.Join(lines[:i], "") + changed + strings.Join(lines[i+1:], "")
				visit(e.with(map[string][]byte{name: []byte(content)}), name, i+1)
			}
		}
	}
}

func writtenBy(p *plan.Plan) []string {
	var files []string
	for _, lane := range p.Lanes {
		if !lane.Done {
			files = append(files, lane.Files...)
		}
	}
	return files
}

// isPointedAt reports whether a finding stops the whole plan, or lies between the damage and a path or near either.
func isPointedAt(p *plan.Plan, name string, damage, path int) bool {
	const near = 4
	return p.Dialect == "" && len(p.Findings) > 0 || hasErrors(p) || slices.ContainsFunc(p.Findings, func(f plan.Finding) bool {
		return f.Rule == "unread" && f.Path == name && f.Line >= min(damage, path)-near && f.Line <= max(damage, path)+near
	})
}

func TestNoDamageLosesAFileInSilence(t *testing.T) {
	for format, write := range writers {
		t.Run(format, func(t *testing.T) {
			for seed := range uint64(4) {
				tasks := drawTasks(rand.New(rand.NewPCG(seed, 1)))
				sound := write(tasks)
				_, p := sound.read()
				require.Equal(t, format, p.Dialect)
				require.Empty(t, p.Findings)
				files := writtenBy(p)
				require.Len(t, files, strings.Count(each(tasks, ",", func(t drawnTask) string { return t.list("", "", ",") }), ",")+1)

				eachDamage(sound, func(damaged example, name string, line int) {
					_, p := damaged.read()
					text := damaged.files[name]
					for _, file := range files {
						before, _, isListed := strings.Cut(text, file)
						if isListed && !slices.Contains(writtenBy(p), file) {
							require.True(t, isPointedAt(p, name, line, strings.Count(before, "\n")+1), "%s is lost by line %d of\n%s\n%s", file, line, text, summary(p))
						}
					}
					requireTickable(t, damaged, p)
				})
			}
		})
	}
}

func requireTickable(t *testing.T, e example, p *plan.Plan) {
	ids := slices.Sorted(maps.Keys(p.LanesByID()))
	if len(ids) == 0 || len(ids) < len(p.Lanes) || hasErrors(p) {
		return
	}
	_, after := tick(t, e, ids...).read()
	require.Equal(t, p.Digest, after.Digest)
	require.Empty(t, writtenBy(after))
}
