package checks

import (
	"bytes"
	"io"
	"strconv"

	"github.com/sethvargo/go-githubactions"

	"planlane/engine/escape"
	"planlane/engine/plan"
)

// WriteWorkflowCommands writes each finding as the command that makes GitHub
// Actions annotate its line, and then each plan's verdict.
func WriteWorkflowCommands(out io.Writer, reports []*plan.Report) error {
	var log bytes.Buffer
	runner := githubactions.New(githubactions.WithWriter(&log))
	for _, report := range reports {
		for _, f := range report.Findings {
			name := string(f.Severity)
			if f.Severity == plan.Note {
				name = "notice"
			}
			runner.IssueCommand(&githubactions.Command{
				Name: name, Message: escape.OneLine(causeAndNext(f)),
				Properties: githubactions.CommandProperties{
					"file": escape.OneLine(f.Path), "line": strconv.Itoa(max(f.Line, 1)), "title": "planlane " + f.Rule,
				},
			})
		}
		log.WriteString(escape.LogLine(report.Plan.Path+": "+planVerdict(report)) + "\n")
	}
	if len(reports) == 0 {
		log.WriteString(NoPlans + "\n")
	}
	_, err := log.WriteTo(out)
	return err
}
