package checks

import (
	"io"
	"net/url"
	"strings"

	"planlane/catalog"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID               string    `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID    string          `json:"ruleId"`
	Level     plan.Severity   `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// In a SARIF message, brackets make a link and braces a placeholder.
var sarifLiteral = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

// WriteSARIF writes the findings as a SARIF 2.1.0 log, for code scanning.
func WriteSARIF(out io.Writer, reports []*plan.Report, version string) error {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "planlane", Version: version, Rules: convert(rules.All, func(rule rules.Rule) sarifRule {
		return sarifRule{rule.ID, sarifText{rule.Summary}}
	})}
	for _, report := range reports {
		run.Results = append(run.Results, convert(report.Findings, newSARIFResult)...)
	}
	return writeIndented(out, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func newSARIFResult(f plan.Finding) sarifResult {
	var location sarifLocation
	location.Physical.Artifact.URI = (&url.URL{Path: f.Path}).String()
	location.Physical.Region.StartLine = max(f.Line, 1)
	message := sarifLiteral.Replace(catalog.Redact(causeAndNext(f)))
	return sarifResult{f.Rule, f.Severity, sarifText{message}, []sarifLocation{location}}
}
