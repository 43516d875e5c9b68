package checks

import (
	"fmt"
	"strings"

	"planlane/engine/plan"
	"planlane/engine/wording"
)

// sentence ends text with a stop, unless it has one.
func sentence(text string) string {
	text = strings.TrimSpace(text)
	if strings.TrimRight(text, ".?!…") != text {
		return text
	}
	return text + "."
}

// jobList joins the lanes that land together with a plus.
func jobList(wave plan.Wave) string {
	return strings.Join(convert(wave.Jobs, func(job []string) string { return strings.Join(job, " + ") }), ", ")
}

func severityLabel(f plan.Finding) string {
	if f.Blocks {
		return "warning (blocks)"
	}
	return string(f.Severity)
}

// planVerdict is a plan's status, format and size.
func planVerdict(report *plan.Report) string {
	if report.Status == plan.NotAPlan {
		return "not a plan"
	}
	lanes := report.Plan.Lanes
	if len(lanes) == 0 {
		return string(report.Status)
	}
	size := wording.Count(len(lanes), "lane")
	done := 0
	for i := range lanes {
		if lanes[i].Done {
			done++
		}
	}
	if done > 0 {
		size += fmt.Sprintf(", %d done", done)
	}
	return fmt.Sprintf("%s (%s, format: %s)", report.Status, size, report.Plan.Dialect)
}

// planSize is a plan's verdict with the shape of its schedule.
func planSize(report *plan.Report) string {
	if report.Status == plan.Invalid || len(report.Waves) == 0 {
		return planVerdict(report)
	}
	jobs, _ := report.MaxParallelism()
	return fmt.Sprintf("%s, %s to run, at most %s at once", planVerdict(report), wording.Count(len(report.Waves), "wave"), wording.Count(jobs, "job"))
}

// causeAndNext is a finding for a format that has one place for text.
func causeAndNext(f plan.Finding) string {
	if f.Next == "" {
		return f.Message
	}
	return f.Message + "; " + f.Next
}

// convert never returns nil, which JSON would write as null.
func convert[From, To any](items []From, to func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}
