package checks

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"planlane/engine/plan"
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

// WriteText writes reports for a person at a terminal.
func WriteText(out io.Writer, tree *plan.Tree, plans []CheckedPlan, colour bool) error {
	t := terminal{Writer: bufio.NewWriter(out), tree: tree, colour: colour, lines: map[string][]string{}}
	for i, checked := range plans {
		if i > 0 {
			fmt.Fprintln(t)
		}
		for _, finding := range checked.Findings {
			t.finding(finding)
		}
		t.repair(checked)
		t.schedule(checked.Report)
	}
	if len(plans) == 0 {
		fmt.Fprintln(t, NoPlans)
	}
	return t.Flush()
}

func (t terminal) paint(s style, text string) string {
	if !t.colour {
		return LogLine(text)
	}
	return "\x1b[" + string(s) + "m" + LogLine(text) + "\x1b[0m"
}

func (t terminal) finding(f plan.Finding) {
	fmt.Fprintln(t, t.paint(boldStyle, fmt.Sprintf("%s:%d:", f.Path, f.Line)), t.paint(severityStyles[f.Severity], severityLabel(f)+":"),
		LogLine(f.Message), t.paint(dimStyle, "["+f.Rule+"]"))
	if line := t.sourceLine(f.Path, f.Line); line != "" {
		fmt.Fprintln(t, t.paint(dimStyle, fmt.Sprintf("  %d | %s", f.Line, line)))
	}
	fmt.Fprintf(t, "  %s\n\n", LogLine(f.Next))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (t terminal) sourceLine(path string, number int) string {
	lines, split := t.lines[path]
	if !split {
		// The decoder replaces what it cannot read, so it does not fail.
		text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), t.tree.Content[path])
		lines = strings.Split(lineEnds.Replace(string(text)), "\n")
		t.lines[path] = lines
	}
	if number < 1 || number > len(lines) {
		return ""
	}
	const width = 120
	return clip(strings.TrimSpace(lines[number-1]), width)
}

func (t terminal) repair(checked CheckedPlan) {
	if checked.NoRepair != nil {
		fmt.Fprintf(t, "`planlane fix` cannot repair this plan: %s\n\n", LogLine(checked.NoRepair.Error()))
	}
	if checked.Repair == nil {
		return
	}
	fmt.Fprintln(t, "`planlane fix --write` would:")
	for _, step := range checked.Repair.Steps {
		fmt.Fprintln(t, " ", LogLine(step))
	}
	fmt.Fprintln(t)
}

func (t terminal) schedule(report *plan.Report) {
	fmt.Fprintln(t, t.paint(boldStyle, report.Plan.Path+":"), t.paint(statusStyles[report.Status], planVerdict(report)))
	for i, wave := range report.Waves {
		fmt.Fprintf(t, "  wave %d: %s\n", i+1, LogLine(jobList(wave)))
	}
	if jobs, wave := report.MaxParallelism(); jobs > 0 {
		fmt.Fprintf(t, "  critical path: %s\n", LogLine(strings.Join(report.CriticalPath, " → ")))
		fmt.Fprintf(t, "  max parallelism: %d in wave %d\n", jobs, wave)
	}
}
