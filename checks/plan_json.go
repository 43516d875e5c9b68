package checks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"planlane/engine/plan"
)

type jsonDocument struct {
	SchemaVersion int        `json:"schema_version"`
	Plans         []jsonPlan `json:"plans"`
}

type jsonPlan struct {
	Path           string        `json:"path"`
	Dialect        *string       `json:"dialect"`
	Status         plan.Status   `json:"status"`
	Digest         *string       `json:"digest"`
	Lanes          []jsonLane    `json:"lanes"`
	Waves          [][]string    `json:"waves"`
	MaxParallelism int           `json:"max_parallelism"`
	Findings       []jsonFinding `json:"findings"`
}

type jsonLane struct {
	ID           string   `json:"id"`
	Title        string   `json:"title"`
	Line         int      `json:"line"`
	Files        []string `json:"files"`
	FilesGuessed bool     `json:"files_guessed"`
	DependsOn    []string `json:"depends_on"`
	DeclaredWave *int     `json:"declared_wave"`
	Done         bool     `json:"done"`
	Manual       bool     `json:"manual"`
	Acceptance   string   `json:"acceptance"`
	Verify       []string `json:"verify"`
	Model        *string  `json:"model"`
	Effort       *string  `json:"effort"`
}

type jsonFinding struct {
	Rule     string        `json:"rule"`
	Severity plan.Severity `json:"severity"`
	Blocks   bool          `json:"blocks"`
	Lanes    []string      `json:"lanes"`
	Path     string        `json:"path"`
	Line     int           `json:"line"`
	Message  string        `json:"message"`
}

// WriteJSON writes reports in the versioned form that programs read.
func WriteJSON(out io.Writer, reports []*plan.Report) error {
	return writeIndented(out, jsonDocument{SchemaVersion: 1, Plans: convert(reports, newJSONPlan)})
}

func newJSONPlan(report *plan.Report) jsonPlan {
	jobs, _ := report.MaxParallelism()
	return jsonPlan{
		Path: report.Plan.Path, Dialect: orNull(report.Plan.Dialect), Status: report.Status, Digest: orNull(report.Plan.Digest),
		Lanes: convert(report.Plan.Lanes, newJSONLane), Waves: convert(report.Waves, plan.Wave.Lanes), MaxParallelism: jobs,
		Findings: convert(report.Findings, func(f plan.Finding) jsonFinding {
			return jsonFinding{f.Rule, f.Severity, f.Blocks || f.Severity == plan.Error, orEmpty(f.Lanes), f.Path, f.Line, causeAndNext(f)}
		}),
	}
}

func newJSONLane(lane plan.Lane) jsonLane {
	return jsonLane{
		ID: lane.ID, Title: lane.Title, Line: lane.Line, Files: orEmpty(lane.Files), DependsOn: orEmpty(lane.DependsOn),
		DeclaredWave: lane.DeclaredWave, Done: lane.Done, Acceptance: lane.Acceptance, Verify: orEmpty(lane.Verify),
		Model: orNull(cmp.Or(lane.Model, lane.ModelHint)), Effort: orNull(lane.Effort), FilesGuessed: lane.Guessed, Manual: lane.Manual,
	}
}

func writeIndented(out io.Writer, document any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	// JSON allows these in a string, but a terminal acts on them. Escaped, they decode to the same text.
	escaped := unseenInJSON.ReplaceAllStringFunc(encoded.String(), func(character string) string {
		return fmt.Sprintf(`\u%04x`, []rune(character)[0])
	})
	_, err := io.WriteString(out, escaped)
	return err
}

// unseenInJSON matches the control and bidirectional characters that encoding/json leaves raw.
var unseenInJSON = regexp.MustCompile(`[\x{7f}-\x{9f}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

func orEmpty(items []string) []string {
	if items == nil {
		return []string{}
	}
	return items
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// WriteObject writes JSON in which no character acts on a terminal.
func WriteObject(out io.Writer, object any) error { return writeIndented(out, object) }
