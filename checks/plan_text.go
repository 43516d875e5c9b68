package checks

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"planlane/catalog/textfile"
	"planlane/engine/escape"
	"planlane/engine/plan"
	"planlane/engine/wording"
)

// A style is the parameter of a terminal's SGR sequence.
type style string

const (
	boldStyle style = "1"
	dimStyle  style = "2"
	red       style = "1;31"
	green     style = "1;32"
	yellow    style = "1;33"
	cyan      style = "1;36"
)

var (
	severityStyles = map[plan.Severity]style{plan.Error: red, plan.Warning: yellow, plan.Note: cyan}
	statusStyles   = map[plan.Status]style{plan.Invalid: red, plan.Blocked: yellow, plan.Ready: green, plan.NotAPlan: dimStyle}
)

type terminal struct {
	*bufio.Writer
	tree   *plan.Tree
	colour bool
	lines  map[string][]string
}

// WriteText writes reports for a person at a terminal. Of several plans, one
// with nothing to mend takes a single line, and a total comes last.
func WriteText(out io.Writer, tree *plan.Tree, plans []CheckedPlan, colour bool) error {
	t := terminal{Writer: bufio.NewWriter(out), tree: tree, colour: colour, lines: map[string][]string{}}
	switch len(plans) {
	case 0:
		fmt.Fprintln(t, NoPlans)
	case 1:
		t.inFull(plans[0])
	default:
		t.several(plans)
	}
	return t.Flush()
}

func (t terminal) inFull(checked CheckedPlan) {
	for _, finding := range checked.Findings {
		t.finding(finding)
	}
	t.repair(checked)
	t.schedule(checked.Report)
}

func (t terminal) several(plans []CheckedPlan) {
	counts := map[string]int{}
	var quiet []*plan.Report
	for _, checked := range plans {
		state := stateOf(checked.Report)
		counts[state]++
		if state == finished || !slices.ContainsFunc(checked.Findings, isMoreThanANote) {
			quiet = append(quiet, checked.Report)
			continue
		}
		t.inFull(checked)
		fmt.Fprintln(t)
	}
	for _, report := range quiet {
		verdict := planVerdict(report)
		if len(report.Findings) > 0 {
			verdict += ", " + wording.Count(len(report.Findings), "finding")
		}
		t.verdict(report, verdict)
	}
	var parts []string
	for _, state := range []string{string(plan.Invalid), string(plan.Blocked), string(plan.Ready), finished, withoutLanes} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	fmt.Fprintf(t, "%d plans: %s. Name one to see all of it.\n", len(plans), strings.Join(parts, ", "))
}

const (
	finished     = "finished"
	withoutLanes = "with no lanes"
)

// stateOf is the word under which the total counts a plan.
func stateOf(report *plan.Report) string {
	switch {
	case report.Status == plan.NotAPlan:
		return withoutLanes
	case report.Status == plan.Ready && len(report.Waves) == 0:
		return finished
	}
	return string(report.Status)
}

func isMoreThanANote(f plan.Finding) bool { return f.Severity != plan.Note }

func (t terminal) verdict(report *plan.Report, text string) {
	fmt.Fprintln(t, t.paint(boldStyle, report.Plan.Path+":"), t.paint(statusStyles[report.Status], text))
}

func (t terminal) paint(s style, text string) string {
	if !t.colour {
		return escape.LogLine(text)
	}
	return "\x1b[" + string(s) + "m" + escape.LogLine(text) + "\x1b[0m"
}

func (t terminal) finding(f plan.Finding) {
	fmt.Fprintln(t, t.paint(boldStyle, fmt.Sprintf("%s:%d:", f.Path, f.Line)), t.paint(severityStyles[f.Severity], severityLabel(f)+":"),
		escape.LogLine(f.Message), t.paint(dimStyle, "["+f.Rule+"]"))
	if line := t.sourceLine(f.Path, f.Line); line != "" {
		fmt.Fprintln(t, t.paint(dimStyle, fmt.Sprintf("  %d | %s", f.Line, line)))
	}
	fmt.Fprintf(t, "  %s\n\n", escape.LogLine(f.Next))
}

func (t terminal) sourceLine(path string, number int) string {
	lines, split := t.lines[path]
	if !split {
		// The readers count a lone carriage return as the end of a line too.
		lines = strings.Split(strings.ReplaceAll(textfile.Text(t.tree.Content[path]), "\r", "\n"), "\n")
		t.lines[path] = lines
	}
	if number < 1 || number > len(lines) {
		return ""
	}
	const width = 120
	return escape.Clip(strings.TrimSpace(lines[number-1]), width)
}

func (t terminal) repair(checked CheckedPlan) {
	if checked.NoRepair != nil {
		fmt.Fprintf(t, "`planlane fix` cannot repair this plan: %s\n\n", escape.LogLine(checked.NoRepair.Error()))
	}
	if checked.Repair == nil {
		return
	}
	fmt.Fprintln(t, "`planlane fix --write` would:")
	for _, step := range checked.Repair.Steps {
		fmt.Fprintln(t, " ", escape.LogLine(step))
	}
	fmt.Fprintln(t)
}

func (t terminal) schedule(report *plan.Report) {
	t.verdict(report, planVerdict(report))
	for i, wave := range report.Waves {
		fmt.Fprintf(t, "  wave %d: %s\n", i+1, escape.LogLine(jobList(wave)))
	}
	if jobs, wave := report.MaxParallelism(); jobs > 0 {
		fmt.Fprintf(t, "  critical path: lane %s\n", escape.LogLine(strings.Join(report.CriticalPath, " → ")))
		fmt.Fprintf(t, "  max parallelism: %d in wave %d\n", jobs, wave)
	}
	var guessed []string
	for _, lane := range report.Plan.Lanes {
		if lane.Guessed && !lane.Done {
			guessed = append(guessed, lane.ID)
		}
	}
	if len(guessed) > 0 {
		fmt.Fprintf(t, "  files guessed from prose: %s\n", escape.LogLine(strings.Join(guessed, ", ")))
	}
}
