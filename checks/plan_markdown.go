package checks

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/plan"
	"planlane/engine/wording"
)

// WriteMarkdown writes reports as a document: findings, the repair, the
// dispatch table and the graph.
func WriteMarkdown(out io.Writer, tree *plan.Tree, plans []CheckedPlan) error {
	_, err := io.WriteString(out, plansMarkdown(tree, plans))
	return err
}

func plansMarkdown(tree *plan.Tree, plans []CheckedPlan) string {
	var sections []string
	add := func(section string) {
		if section != "" {
			sections = append(sections, section)
		}
	}
	for _, checked := range plans {
		add(fmt.Sprintf("## %s: %s\n", escape.Code(checked.Plan.Path), planVerdict(checked.Report)))
		add(findingsTable(checked.Findings))
		add(repairMarkdown(tree, checked))
		add(dispatchMarkdown(checked.Report, 1))
		if graph := Mermaid(checked.Report); graph != "" {
			add("```mermaid\n" + graph + "```\n")
		}
	}
	if len(plans) == 0 {
		add(NoPlans + "\n")
	}
	return strings.Join(sections, "\n")
}

func findingsTable(findings []plan.Finding) string {
	if len(findings) == 0 {
		return ""
	}
	var table strings.Builder
	table.WriteString("### Findings\n\n| Where | Severity | Rule | Cause | Next step |\n|---|---|---|---|---|\n")
	for _, f := range findings {
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s |\n",
			escape.Cell(fmt.Sprintf("%s:%d", f.Path, f.Line)), severityLabel(f), f.Rule, escape.Markdown(f.Message), escape.Markdown(f.Next))
	}
	return table.String()
}

// repairMarkdown shows what `planlane fix` would do, or why it cannot. It is
// empty for a plan that needs no repair.
func repairMarkdown(tree *plan.Tree, checked CheckedPlan) string {
	switch {
	case checked.NoRepair != nil:
		return "### Repair\n\n`planlane fix` cannot repair this plan: " + escape.Markdown(checked.NoRepair.Error()) + ".\n"
	case checked.Repair != nil:
		return "### Repair\n\n`planlane fix --write` makes this change:\n\n" + escape.Fence(Diff(tree, checked.Repair.Files), "diff")
	}
	return ""
}

// dispatchMarkdown returns the dispatch table, the greatest parallelism and the
// critical path. It is empty when nothing is scheduled.
func dispatchMarkdown(report *plan.Report, firstWave int) string {
	if len(report.Waves) == 0 {
		return ""
	}
	lanes := report.Plan.LanesByID()
	var text strings.Builder
	text.WriteString("### Dispatch plan\n\n| Wave | Task IDs | Executor per task | Files touched |\n|---|---|---|---|\n")
	for i, wave := range report.Waves {
		var executors, files []string
		for _, id := range wave.Lanes() {
			label := escape.Markdown(id) + ": "
			executors = append(executors, label+executorOf(lanes[id]))
			files = append(files, label+filesOf(lanes[id]))
		}
		fmt.Fprintf(&text, "| %d | %s | %s | %s |\n", firstWave+i, escape.Markdown(jobList(wave)), strings.Join(executors, " · "), strings.Join(files, " · "))
	}
	jobs, wave := report.MaxParallelism()
	fmt.Fprintf(&text, "\nMax parallelism: %s in wave %d.\n", wording.Count(jobs, "agent"), firstWave+wave-1)
	fmt.Fprintf(&text, "\nCritical path: %s\n", escape.Markdown(strings.Join(report.CriticalPath, " → ")))
	return text.String()
}

var integrating = regexp.MustCompile(`(?i)\b(integrat|wir(e|ing)\b|sweep|end.to.end|e2e\b|final\b)`)

// executorOf tells a lane that a fresh agent can do from its text alone from
// one that needs to know what other lanes did.
func executorOf(lane *plan.Lane) string {
	switch {
	case lane.Manual:
		return "coordinator (waits for a person)"
	case lane.Unscoped(), len(lane.DependsOn)-len(lane.External) > 1, integrating.MatchString(lane.Title):
		return "coordinator"
	}
	return "subagent"
}

func filesOf(lane *plan.Lane) string {
	switch {
	case lane.Unscoped():
		return "any"
	case len(lane.Files) == 0:
		return "none"
	}
	files := strings.Join(wording.Each(lane.Files, escape.Cell), ", ")
	if lane.Guessed {
		files += " (guessed)"
	}
	return files
}
