package local

import (
	"planlane/engine/ledger"
	"planlane/engine/state"
)

// Report is an outcome for programs. Its JSON is a published format, whose lists are never null.
type Report struct {
	SchemaVersion int `json:"schema_version"`
	// Status is "done" or "stopped".
	Status string `json:"status"`
	Reason string `json:"reason"`
	// Next holds the flags that would each let the run go on.
	Next     []string        `json:"next"`
	Plan     string          `json:"plan"`
	Branch   string          `json:"branch"`
	Base     string          `json:"base"`
	Head     string          `json:"head"`
	Reviewed bool            `json:"reviewed"`
	Jailed   bool            `json:"jailed"`
	Lanes    []LaneReport    `json:"lanes"`
	Findings []state.Finding `json:"findings"`
	Usage    ledger.Usage    `json:"usage"`
}

// LaneReport is one lane of a Report.
type LaneReport struct {
	ID      string       `json:"id"`
	Title   string       `json:"title"`
	Phase   string       `json:"phase"`
	Seconds int          `json:"seconds"`
	Usage   ledger.Usage `json:"usage"`
	// Problem is set if its last try failed. Command and Output show why, where a command did.
	Problem string `json:"problem,omitempty"`
	Command string `json:"command,omitempty"`
	Output  string `json:"output,omitempty"`
}

// NotStarted is the report of a plan that cannot run.
func NotStarted(planPath, reason string) Report {
	return Report{SchemaVersion: 1, Status: "stopped", Reason: reason, Plan: planPath, Next: []string{}, Lanes: []LaneReport{}, Findings: []state.Finding{}}
}

// Report returns the outcome for programs.
func (o *Outcome) Report() Report {
	h := o.host
	rows, spent := o.rows()
	report := NotStarted(h.plan.Plan.Path, o.verdict.Reason)
	report.Branch = h.branch
	report.Base = h.start.Base
	report.Head = h.head.id
	report.Reviewed = o.state.FinalReview() != nil && o.state.UncleanReview() == nil
	report.Jailed = h.access.noJail == "" && len(h.access.onLogin()) == 0
	report.Usage = spent
	if o.Done {
		report.Status = "done"
	}
	for _, choice := range o.Choices {
		if choice.Target != "" {
			report.Next = append(report.Next, choice.Flag())
		}
	}
	for _, r := range rows {
		lane := LaneReport{ID: r.id, Title: r.title, Phase: r.phase, Seconds: int(r.elapsed().Seconds()), Usage: r.usage}
		if result := o.state.Lane(r.id).Result; result != nil {
			lane.Problem = result.Problem
			lane.Command = result.Command
			lane.Output = result.Output
		}
		report.Lanes = append(report.Lanes, lane)
	}
	if review := o.failedReview(); review != nil {
		report.Findings = append(report.Findings, review.Open...)
	}
	return report
}
