package app_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/require"
)

// bracePlan has a lane for each of so many patterns, each of which stands for 256 paths.
func bracePlan(name string, patterns int) string {
	var lanes []string
	for i := range patterns {
		lanes = append(lanes, fmt.Sprintf(`{"id": "%s%d", "files": ["{a,b,c,d}{e,f,g,h}/{i,j,k,l}{m,n,o,p}*%d*"], "verify": "make"}`, name, i, i))
	}
	return `{"goal": "Tire the server", "layers": [{"layer": 0, "lanes": [` + strings.Join(lanes, ",\n") + `]}]}`
}

func taskPlan(name string, tasks int) string {
	var text strings.Builder
	for i := range tasks {
		fmt.Fprintf(&text, "### Task %d: %s\n\n**Files:** Create: `%s/%d.txt`\n\nRun: `test -s %[3]s/%[4]d.txt`\n\n", i+1, name, name, i)
	}
	return text.String()
}

func manyFiles(count int, pathFormat string, content func(name string) string) map[string]string {
	all := map[string]string{}
	for i := range count {
		all[fmt.Sprintf(pathFormat, i)] = content(fmt.Sprint("p", i))
	}
	return all
}

// planAmong has a plan and so many empty files, in folders that are all alike.
func planAmong(paths int) map[string]string {
	all := map[string]string{"PLAN.md": plan}
	for i := range paths {
		all[fmt.Sprintf("%d/%d", i/1000, i%1000)] = ""
	}
	return all
}

// BenchmarkAStrangersPullRequest reports the server's CPU time and peak memory, from its start until it is idle again.
func BenchmarkAStrangersPullRequest(b *testing.B) {
	const asJSON, asMarkdown = "docs/plans/%d/plan.json", "docs/plans/%d.md"
	for name, pushed := range map[string]map[string]string{
		"a small plan":             {"PLAN.md": plan},
		"1,900 brace patterns":     manyFiles(1, asJSON, func(name string) string { return bracePlan(name, 1900) }),
		"six times those":          manyFiles(6, asJSON, func(name string) string { return bracePlan(name, 1900) }),
		"60 brace patterns":        manyFiles(1, asJSON, func(name string) string { return bracePlan(name, 60) }),
		"5,000 tasks":              {"PLAN.md": taskPlan("a", 5000)},
		"49,000 paths":             planAmong(49_000),
		"600,000 paths":            planAmong(600_000),
		"20,000 tasks":             {"PLAN.md": taskPlan("a", 20_000)},
		"100 plans of 50 tasks":    manyFiles(100, asMarkdown, func(name string) string { return taskPlan(name, 50) }),
		"100 files of 500 KB":      manyFiles(100, asMarkdown, func(name string) string { return name + strings.Repeat("\x01", 500_000) }),
		"8 files of control codes": manyFiles(8, asMarkdown, func(name string) string { return name + strings.Repeat("\x01", 500_000) }),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				measureServer(b, pushed)
			}
		})
	}
}

func measureServer(b *testing.B, pushed map[string]string) {
	github := newGitHub(b, nil)
	github.Intercept(withoutSweeps)
	server := serve(b, listen(b, github), newFile(b))
	github.Subscribe(func(e fakegithub.Event) {
		if e.Name == "pull_request" {
			server.Deliver(b.Context(), e)
		}
	})
	head := github.As("stranger").Push("stranger:plans", fakegithub.Change{Files: pushed})
	github.As("stranger").Open(fakegithub.NewPull{Head: "stranger:plans"})
	require.Eventually(b, func() bool {
		done, err := server.Metric(b.Context(), `planlane_tasks_total{outcome="done",task="pull"}`)
		return err == nil && done > 0
	}, 10*time.Minute, 200*time.Millisecond)
	b.Log(github.Status(head, "planlane").Description)

	seconds, err := server.Metric(b.Context(), "process_cpu_seconds_total")
	require.NoError(b, err)
	b.ReportMetric(seconds, "cpu-s")
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
	require.NoError(b, err)
	peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	b.ReportMetric(peak*1024/1e6, "peak-MB")
}
