package summary

import (
	"fmt"
	"slices"

	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// This file shows how landed work differs from its plan, and what was proven of it.

var proofs = []ledger.Proof{ledger.Proven, ledger.Passes, ledger.NoOwnCheck, ledger.NotShown}

var proofMeaning = map[ledger.Proof]string{
	ledger.Proven:     "a lane's commands fail without its work, and pass with it",
	ledger.Passes:     "a lane's commands pass, even without its work",
	ledger.NoOwnCheck: "a lane is covered only by other lanes' commands, or the project's",
	ledger.NotShown:   "a lane's commands could not be tried without its work",
}

// ProofLine names a proof and says what it means.
func ProofLine(proof ledger.Proof) string {
	return fmt.Sprintf("**%s** (%s)", wording.Capital(string(proof)), proofMeaning[proof])
}

// Parts leaves out a part with nothing to say.
func (work Work) Parts() []Part {
	var proven, beyond []string
	for _, proof := range proofs {
		if lanes := work.Proofs[proof]; len(lanes) > 0 {
			noun := "lanes "
			if len(lanes) == 1 {
				noun = "lane "
			}
			proven = append(proven, "- "+ProofLine(proof)+": "+noun+escape.Names(lanes, 100))
		}
	}
	for _, replaced := range work.Replaced {
		beyond = append(beyond, "- The command of "+wording.Lanes(wording.Each(replaced.Lanes, escape.Name))+" was corrected "+CorrectionWords(replaced.Correction))
	}
	for _, record := range work.Records {
		who := "A fix"
		if record.ID != "" {
			who = "Lane " + escape.Name(record.ID)
		}
		for _, departure := range Departures(&record) {
			beyond = append(beyond, "- "+who+" "+departure)
		}
	}
	parts := []Part{{Title: "Proof", Lines: proven}, {Title: "Beyond the plan", Lines: beyond}}
	return slices.DeleteFunc(parts, func(part Part) bool { return len(part.Lines) == 0 })
}

// Departures each finish a sentence about the lane.
func Departures(lane *ledger.LaneRecord) (all []string) {
	if len(lane.Unlisted) > 0 {
		all = append(all, "also wrote "+escape.Names(lane.Unlisted, 5*ledger.MaxUnlisted)+".")
	}
	if tests := lane.ChangedTests; tests != nil {
		all = append(all, "changed "+escape.Names(tests.Paths, ledger.MaxUnlisted)+", and with their earlier version "+escape.Name(tests.Command)+" fails.")
	}
	switch {
	case lane.Rebuttal != "":
		all = append(all, "holds a finding to be false: "+escape.Phrase(lane.Rebuttal))
	case lane.Excuse == "":
	case lane.Unchanged:
		all = append(all, "changed nothing: "+escape.Phrase(lane.Excuse))
	case len(lane.Missing) > 0:
		all = append(all, "did not create "+escape.Names(lane.Missing, ledger.MaxUnlisted)+": "+escape.Phrase(lane.Excuse))
	}
	return all
}

// CorrectionWords say what a correction replaces, and why.
func CorrectionWords(c ledger.Correction) string {
	return "from " + escape.Code(escape.ModelText(c.Was)) + " to " + escape.Code(escape.ModelText(c.Now)) + ": " + escape.Phrase(c.Why)
}
