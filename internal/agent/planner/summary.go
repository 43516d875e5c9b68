package planner

import (
	"fmt"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/plan"
)

// render writes PLAN.md from the lanes as the plan check read them. The planner's words stay text.
func render(doc document, report *plan.Report, serial []entangle) string {
	var b strings.Builder
	section := func(heading string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&b, "\n## %s\n\n", heading)
		}
		for _, item := range items {
			b.WriteString("- " + escape.Markdown(item) + "\n")
		}
	}
	fmt.Fprintf(&b, "# Plan: %s\n\nPlanlane rendered this page from `plan.json`, which is what runs. Edit that file, or plan again.\n", escape.Markdown(doc.Goal))
	for _, in := range doc.Inputs {
		if in.IsBrief {
			fmt.Fprintf(&b, "It was made from %s, and is stale once that file changes.\n", escape.Code(in.Path))
		}
	}
	if doc.NativePlan != nil {
		fmt.Fprintf(&b, "The lanes are derived from %s, so changes belong there.\n", escape.Code(doc.NativePlan.Artifact))
	}
	if report.Status != plan.Ready {
		var blockers []string
		for _, finding := range Blockers(report) {
			blockers = append(blockers, describeFinding(finding))
		}
		fmt.Fprintf(&b, "\n## Not ready\n\nWhen it was written, this plan could not run:\n\n%s", escape.Fence(listed(blockers), "text"))
	}
	section("Success criteria", doc.Criteria)
	section("Constraints", doc.Constraints)
	section("Not part of this", doc.NonGoals)
	section("Interfaces", doc.Interfaces)
	if len(serial) > 0 {
		b.WriteString("\n## Serial work\n\n")
	}
	for _, group := range serial {
		fmt.Fprintf(&b, "- One after the other, %s: %s\n", codes(group.Lanes), escape.Markdown(group.Why))
	}

	for i := range report.Plan.Lanes {
		lane := &report.Plan.Lanes[i]
		if i == 0 || *lane.DeclaredWave != *report.Plan.Lanes[i-1].DeclaredWave {
			fmt.Fprintf(&b, "\n## Layer %d\n", *lane.DeclaredWave)
		}
		renderLane(&b, lane)
	}
	return b.String()
}

func renderLane(b *strings.Builder, lane *plan.Lane) {
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(b, "\n**%s:** %s\n", name, value)
		}
	}
	fmt.Fprintf(b, "\n### %s: %s\n", escape.Code(lane.ID), escape.Markdown(lane.Title))
	// All of a lane's text is shown, as all of it reaches an agent. Each part stays on one line, so that none can pass for a field.
	name := "Notes"
	lines := []string{}
	for paragraph := range strings.SplitSeq(lane.Text, "\n\n") {
		key, text, _ := strings.Cut(paragraph, ": ")
		if key == "title" && text == lane.Title {
			continue
		}
		if key == "instructions" || key == "acceptance" {
			field(name, strings.Join(lines, "<br>"))
			name = strings.ToUpper(key[:1]) + key[1:]
			lines = nil
			paragraph = text
		}
		for line := range strings.Lines(paragraph) {
			lines = append(lines, escape.Markdown(line))
		}
	}
	field(name, strings.Join(lines, "<br>"))
	field("Files", codes(lane.Files))
	field("Depends on", codes(lane.DependsOn))
	field("Model", escape.Markdown(lane.Model))
	field("Model hint", escape.Markdown(lane.ModelHint))
	if len(lane.Verify) > 0 {
		b.WriteString("\n**Verify:**\n\n" + escape.Fence(strings.Join(lane.Verify, "\n"), "sh"))
	}
}

func codes(items []string) string {
	spans := make([]string, len(items))
	for i, item := range items {
		spans[i] = escape.Code(item)
	}
	return strings.Join(spans, ", ")
}
