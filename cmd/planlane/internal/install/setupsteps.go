package install

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"planlane/action"
	"planlane/catalog/textfile"
)

// WithOwnSetup returns a new work workflow with the set-up steps that each job has now, as they are written.
// A job that has none keeps the new workflow's.
func (f Files) WithOwnSetup(workflow []byte) ([]byte, error) {
	old := textfile.Text(f[action.WorkWorkflowPath])
	oldLines := strings.SplitAfter(old, "\n")
	oldSpans := setupSpans(old)
	lines := strings.SplitAfter(string(workflow), "\n")
	// From the last job up, so that the line numbers of the others still hold.
	for _, to := range slices.Backward(setupSpans(string(workflow))) {
		i := slices.IndexFunc(oldSpans, func(from span) bool { return from.job == to.job && from.start < from.end })
		if i < 0 {
			continue
		}
		from := oldSpans[i]
		for isOwnComment(oldLines[from.start-1], workflow) {
			from.start--
		}
		var steps []string
		for _, line := range oldLines[from.start:from.end] {
			if text, indented := strings.CutPrefix(line, from.indent); indented {
				line = to.indent + text
			}
			steps = append(steps, line)
		}
		lines = slices.Replace(lines, to.start, to.end, steps...)
	}
	merged := []byte(strings.Join(lines, ""))
	if _, err := ParseWorkflow(merged); err != nil {
		return nil, fmt.Errorf("your set-up steps in %s do not fit a new workflow: %w\n  move the file away, run this again, and copy them over", action.WorkWorkflowPath, err)
	}
	return merged, nil
}

func isOwnComment(line string, generated []byte) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") && !strings.Contains(string(generated), line)
}

// span is the lines of a job's set-up steps, from start up to end, counted from 0.
type span struct {
	job, indent string
	start, end  int
}

// setupSpans finds, from the top down, the steps between each job's claim and its sign-in or its checkout of the order's commit.
func setupSpans(workflow string) []span {
	var parsed struct {
		Jobs map[string]struct{ Steps []yaml.Node }
	}
	// What cannot be read has no steps to keep.
	_ = yaml.Unmarshal([]byte(workflow), &parsed)
	lines := strings.Split(workflow, "\n")
	var spans []span
	for id, job := range parsed.Jobs {
		first := 0
		for i, node := range job.Steps {
			var step Step
			_ = node.Decode(&step)
			if step.Duty() == "claim" {
				first = i + 1
			} else if strings.Contains(step.With["ref"], "inputs.commit") || strings.HasPrefix(step.ID, "planlane-") {
				indent, _, _ := strings.Cut(lines[node.Line-1], "-")
				spans = append(spans, span{job: id, indent: indent, start: job.Steps[first].Line - 1, end: node.Line - 1})
				break
			}
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}
