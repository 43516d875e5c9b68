package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"planlane/engine/gate"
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
	var all []ledger.Correction
	for _, record := range records {
		all = append(all, keptList(record.Corrections, maxCorrections, keptCorrection)...)
	}
	return applicable(report, all)
}

// MayCorrect reports whether any of the plan's commands may be corrected. plan.json is held to its letter.
func MayCorrect(p *plan.Plan) bool { return !p.Traits.Strict }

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

func keptCorrection(correction ledger.Correction) ledger.Correction {
	correction.Why = keptLine(correction.Why)
	return correction
}

// StandingCorrections returns, in order, the corrections of the work that has landed, less those of commands that the plan no longer has.
func StandingCorrections(f *gate.Facts) []ledger.Correction {
	var all []ledger.Correction
	made := map[ledger.Correction]int{}
	for _, order := range f.Record.OrdersWhere(func(o *ledger.Order) bool { return o.Outcome == ledger.Passed }) {
		// An order lists the corrections that it was given, and then its own.
		listed := map[ledger.Correction]int{}
		for _, correction := range order.Corrections() {
			listed[correction]++
			if listed[correction] > made[correction] {
				made[correction]++
				all = append(all, correction)
			}
		}
	}
	return applicable(f.Plan(), all)
}

// applicable returns those of the corrections that can be made in turn.
func applicable(report *plan.Report, corrections []ledger.Correction) (made []ledger.Correction) {
	for _, correction := range corrections {
		corrected, err := Correct(report, []ledger.Correction{correction})
		if err == nil {
			report = corrected
			made = append(made, correction)
		}
	}
	return made
}

// Replaced is one of the plan's commands with what now runs in its place, for these lanes.
type Replaced struct {
	ledger.Correction
	Lanes []string
}

// Replacements compares each lane's commands with the plan's, however many corrections lie between.
func Replacements(f *gate.Facts) []Replaced {
	corrections := StandingCorrections(f)
	if len(corrections) == 0 {
		return nil
	}
	reasons := map[string]string{}
	for _, correction := range corrections {
		reasons[correction.Now] = correction.Why
	}
	written := f.Plan()
	// Standing corrections can all be made.
	corrected, _ := Correct(written, corrections)
	var all []Replaced
	for _, lane := range written.Plan.Lanes {
		for i, now := range corrected.Proofs[lane.ID].Commands {
			change := ledger.Correction{Was: written.Proofs[lane.ID].Commands[i], Now: now, Why: reasons[now]}
			at := slices.IndexFunc(all, func(r Replaced) bool { return r.Correction == change })
			switch {
			case change.Was == change.Now:
			case at >= 0:
				all[at].Lanes = append(all[at].Lanes, lane.ID)
			default:
				all = append(all, Replaced{change, []string{lane.ID}})
			}
		}
	}
	return all
}
