package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"planlane/engine/escape"
	"planlane/engine/wording"
	"planlane/internal/job"
)

// Report is how a rehearsal went. Its JSON is a published format.
type Report struct {
	// Passed is set if no step blocks.
	Passed bool   `json:"passed"`
	Commit string `json:"commit"`
	Plan   string `json:"plan,omitempty"`
	Steps  []Step `json:"steps"`

	// place says whether the commands ran in the jail.
	place string
}

// Kind says where a step's command comes from.
type Kind string

// The set-up is one step, and each verify command another.
const (
	Setup        Kind = "setup"
	ProjectCheck Kind = "verify"
	LaneCheck    Kind = "lane"
)

// Result is how a step ended.
type Result string

// A lane's check should fail before the lane's work. All else should pass.
const (
	Passed        Result = "passed"
	PassesAlready Result = "passes already"
	FailsForNow   Result = "fails for now"
	Failed        Result = "failed"
	MissingTool   Result = "missing tool"
	Refused       Result = "refused"
	Hangs         Result = "hangs"
	NotRun        Result = "not run"
)

// Step is the set-up, or one verify command.
type Step struct {
	Kind Kind `json:"kind"`
	// Command is empty for a set-up that passed.
	Command string `json:"command,omitempty"`
	// Lanes are those that give the command as their own check.
	Lanes  []string `json:"lanes,omitempty"`
	Result Result   `json:"result"`
	// Blocks is set if a run would stop here, whatever the models write.
	Blocks  bool    `json:"blocks"`
	Seconds float64 `json:"seconds"`
	// Notes say what is wrong, and what to do.
	Notes []string `json:"notes,omitempty"`
	// Output is the end of what a command printed, if it did not pass.
	Output string `json:"output,omitempty"`
}

func (s Step) judged(attempt job.Attempt, took time.Duration) Step {
	s.Seconds = took.Round(time.Millisecond).Seconds()
	s.Output = attempt.Output
	switch {
	case attempt.Problem == "" && s.Kind == LaneCheck:
		s.Result = PassesAlready
	case attempt.Problem == "":
		s.Result = Passed
	case attempt.TimedOut:
		s.Result = Hangs
		attempt.Problem += "; make it end by itself, as without a watch mode, or give a longer --timeout"
	case attempt.LacksTool:
		s.Result = MissingTool
	case len(attempt.Refusals) > 0:
		s.Result = Refused
	case s.Kind == LaneCheck:
		s.Result = FailsForNow
	default:
		s.Result = Failed
	}
	s.Blocks = attempt.Problem != "" && s.Result != FailsForNow
	if s.Blocks {
		s.Notes = append(s.Notes, attempt.Problem)
	}
	if s.Result == Failed && s.Kind != Setup && len(attempt.Hints) == 0 {
		s.Notes = append(s.Notes, "if it fails outside Planlane too, mend the project, or narrow `verify:` in the config to what passes")
	}
	for _, note := range slices.Concat(attempt.Refusals, attempt.Hints) {
		if !strings.Contains(attempt.Problem, strings.TrimSuffix(note, ".")) {
			s.Notes = append(s.Notes, note)
		}
	}
	if len(attempt.Rewrote) > 0 {
		s.Notes = append(s.Notes, "it rewrote "+wording.List(attempt.Rewrote)+", which can fail a wave; commit what it writes, or make it check without writing")
	}
	return s
}

// shownLines is how much of the output of a step that blocks is repeated in the text.
const shownLines = 8

// Text is the report for a person.
func (r *Report) Text() string {
	var text strings.Builder
	line := func(label, what string) { fmt.Fprintf(&text, "%-15s %s\n", label, escape.LogLine(what)) }
	count := map[Result]int{}
	blocking := 0
	for _, step := range r.Steps {
		count[step.Result]++
		line(string(step.Result), step.title())
		for _, note := range step.Notes {
			line("", "  "+note)
		}
		if step.Blocks {
			blocking++
			lines := strings.FieldsFunc(step.Output, func(r rune) bool { return r == '\n' })
			for _, output := range lines[max(0, len(lines)-shownLines):] {
				line("", "  | "+escape.Clip(output, 200))
			}
		}
	}

	text.WriteString("\n")
	if blocking > 0 {
		fmt.Fprintf(&text, "The rehearsal of commit %s found %s that would stop a run.\n", wording.Short(r.Commit), wording.Count(blocking, "problem"))
	} else {
		fmt.Fprintf(&text, "The rehearsal of commit %s passed %s.\n", wording.Short(r.Commit), r.place)
	}
	if n := count[PassesAlready]; n > 0 {
		fmt.Fprintf(&text, "%s of the plan passed with no work done, and so may test nothing. Give each lane a command that fails until its work is done.\n", wording.Count(n, "command"))
	}
	return text.String()
}

// source says where the step's command comes from.
func (s Step) source() string {
	if len(s.Lanes) > 0 && s.Kind == LaneCheck {
		return string(s.Kind) + " " + escape.LogLine(wording.List(s.Lanes))
	}
	return string(s.Kind)
}

func (s Step) title() string {
	return fmt.Sprintf("%s: %s (%.0fs)", s.source(), cmp.Or(escape.Clip(s.Command, 200), "all its commands"), s.Seconds)
}
