package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// maxCorrectedBytes lets reviewers and people see the whole of a corrected command.
const maxCorrectedBytes = 2000

// MayCorrect reports whether any of the plan's commands may be corrected. plan.json is held to its letter.
func MayCorrect(p *plan.Plan) bool { return !p.Traits.Strict }

// Correct returns the report with each correction made in turn, or says why one may not be.
func Correct(report *plan.Report, corrections []ledger.Correction) (*plan.Report, error) {
	corrected, _, refused := correct(report, corrections)
	return corrected, refused
}

// Applicable returns those of the corrections that can be made in turn.
// So of two lanes that correct one command side by side, the first has its way.
func Applicable(report *plan.Report, corrections []ledger.Correction) []ledger.Correction {
	_, made, _ := correct(report, corrections)
	return made
}

// correct makes those of the corrections that it can, and says why the first other was refused.
func correct(report *plan.Report, corrections []ledger.Correction) (_ *plan.Report, made []ledger.Correction, refused error) {
	if len(corrections) == 0 {
		return report, nil, nil
	}
	corrected := *report
	corrected.Proofs = maps.Clone(report.Proofs)
	for _, correction := range corrections {
		err := replaceCommand(&corrected, correction)
		if err == nil {
			made = append(made, correction)
		} else if refused == nil {
			refused = fmt.Errorf("the command %.200q cannot be replaced: %w", correction.Was, err)
		}
	}
	return &corrected, made, refused
}

func replaceCommand(report *plan.Report, correction ledger.Correction) error {
	var users []string
	for id, proof := range report.Proofs {
		if slices.Contains(proof.Commands, correction.Was) {
			users = append(users, id)
		}
	}
	switch {
	case !MayCorrect(report.Plan):
		return errors.New("the commands of plan.json run as written")
	case slices.Contains(report.ProjectCheck, correction.Was):
		return errors.New("it is the project's own check")
	case len(users) == 0:
		return errors.New("it is not one of the plan's commands, word for word")
	case strings.TrimSpace(correction.Why) == "":
		return errors.New("no reason is given")
	case len(correction.Now) > maxCorrectedBytes || catalog.Redact(correction.Now) != correction.Now:
		return fmt.Errorf("the new command is over %d bytes long, or holds what looks like a key", maxCorrectedBytes)
	}
	if err := rules.CheckCommand(correction.Now); err != nil {
		return err
	}
	for _, id := range users {
		proof := report.Proofs[id]
		proof.Commands = slices.Clone(proof.Commands)
		proof.Commands[slices.Index(proof.Commands, correction.Was)] = correction.Now
		report.Proofs[id] = proof
	}
	return nil
}

func (s *State) readCorrections() {
	var all []ledger.Correction
	made := map[ledger.Correction]int{}
	for _, order := range s.record.OrdersWhere(func(o *ledger.Order) bool { return o.Outcome == ledger.Passed }) {
		// An order lists again those that it was given, and a command can be corrected back and forth.
		listed := map[ledger.Correction]int{}
		for _, correction := range order.Corrections() {
			listed[correction]++
			if listed[correction] > made[correction] {
				made[correction]++
				all = append(all, correction)
			}
		}
	}
	corrected, standing, _ := correct(s.Plan, all)
	s.Landed.Corrections = standing
	for _, lane := range s.Lanes {
		lane.Commands = corrected.Proofs[lane.ID].Commands
	}
}

// Replacement is one of the plan's commands with what now runs in its place, for these lanes.
type Replacement struct {
	ledger.Correction
	Lanes []string
}

// Replacements compares each lane's commands with the plan's, however many corrections lie between.
func (s *State) Replacements() []Replacement {
	reasons := map[string]string{}
	for _, correction := range s.Landed.Corrections {
		reasons[correction.Now] = correction.Why
	}
	var all []Replacement
	for _, lane := range s.Lanes {
		for i, now := range lane.Commands {
			change := ledger.Correction{Was: s.Plan.Proofs[lane.ID].Commands[i], Now: now, Why: reasons[now]}
			if change.Was == change.Now {
				continue
			}
			if at := slices.IndexFunc(all, func(r Replacement) bool { return r.Correction == change }); at >= 0 {
				all[at].Lanes = append(all[at].Lanes, lane.ID)
			} else {
				all = append(all, Replacement{change, []string{lane.ID}})
			}
		}
	}
	return all
}
