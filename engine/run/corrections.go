package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// Correct returns the report with each correction made in turn, or says why one may not be.
func Correct(report *plan.Report, corrections []ledger.Correction) (*plan.Report, error) {
	for _, correction := range corrections {
		if err := mayCorrect(report, correction); err != nil {
			return nil, fmt.Errorf("the command %.200q cannot be replaced: %w", correction.Was, err)
		}
		corrected := *report
		corrected.Proofs = make(map[string]plan.Proof, len(report.Proofs))
		for id, proof := range report.Proofs {
			if at := slices.Index(proof.Commands, correction.Was); at >= 0 {
				proof.Commands = slices.Clone(proof.Commands)
				proof.Commands[at] = correction.Now
			}
			corrected.Proofs[id] = proof
		}
		report = &corrected
	}
	return report, nil
}

// maxCorrections is more than one lane has commands.
const maxCorrections = 20

// NewCorrections returns those of the records' corrections that can be made in turn.
// So of two lanes that correct one command side by side, the first has its way.
func NewCorrections(report *plan.Report, records []ledger.LaneRecord) []ledger.Correction {
	return slices.Concat(correctionsOfEach(report, records)...)
}

func correctionsOfEach(report *plan.Report, records []ledger.LaneRecord) [][]ledger.Correction {
	made := make([][]ledger.Correction, len(records))
	for i, record := range records {
		for _, correction := range record.Corrections[:min(len(record.Corrections), maxCorrections)] {
			corrected, err := Correct(report, []ledger.Correction{correction})
			if err == nil {
				report = corrected
				made[i] = append(made[i], correction)
			}
		}
	}
	return made
}

// MayCorrect reports whether any of the plan's commands may be corrected. plan.json is held to its letter.
func MayCorrect(p *plan.Plan) bool { return p.Dialect != dialect.Thunderkit }

func mayCorrect(report *plan.Report, correction ledger.Correction) error {
	switch {
	case !MayCorrect(report.Plan):
		return errors.New("the commands of plan.json run as written")
	case slices.Contains(report.ProjectCheck, correction.Was):
		return errors.New("it is the project's own check")
	case !usesCommand(report, correction.Was):
		return errors.New("it is not one of the plan's commands, word for word")
	case strings.TrimSpace(correction.Why) == "":
		return errors.New("no reason is given")
	case kept(correction.Now, maxEvidenceBytes) != correction.Now:
		// Reviewers and people must see the very command that runs.
		return fmt.Errorf("the new command is over %d bytes long, or holds what looks like a key", maxEvidenceBytes)
	}
	return rules.CheckCommand(correction.Now)
}

func usesCommand(report *plan.Report, command string) bool {
	for _, proof := range report.Proofs {
		if slices.Contains(proof.Commands, command) {
			return true
		}
	}
	return false
}
