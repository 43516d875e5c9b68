package checks

import (
	"fmt"
	"slices"

	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// This file shows how landed work differs from its plan, and what was proven of it.

var proofs = []ledger.Proof{ledger.Proven, ledger.Passes, ledger.NoOwnCheck, ledger.NotShown}

var proofMeaning = map[ledger.Proof]string{
	ledger.Proven:     "its commands failed without its work, and pass with it",
	ledger.Passes:     "its commands pass, and did without its work too",
	ledger.NoOwnCheck: "only other lanes' commands, or the project's, cover it",
	ledger.NotShown:   "its commands could not be tried without its work",
}

func proofLine(proof ledger.Proof) string {
	return fmt.Sprintf("**%s** (%s)", wording.Capital(string(proof)), proofMeaning[proof])
}

// workParts leaves out a part with nothing to say.
func workParts(work summary.Work) []summaryPart {
	var proven, beyond []string
	for _, proof := range proofs {
		if lanes := work.Proofs[proof]; len(lanes) > 0 {
			proven = append(proven, "- "+proofLine(proof)+": "+escape.Names(lanes, 100))
		}
	}
	for _, replaced := range work.Replaced {
		beyond = append(beyond, "- The command of lane "+escape.Names(replaced.Lanes, 5)+" was corrected "+correctionWords(replaced.Correction))
	}
	for _, record := range work.Records {
		who := "A fix"
		if record.ID != "" {
			who = "Lane " + escape.Name(record.ID)
		}
		for _, departure := range departures(&record) {
			beyond = append(beyond, "- "+who+" "+departure)
		}
	}
	parts := []summaryPart{{title: "Proof", lines: proven}, {title: "Beyond the plan", lines: beyond}}
	return slices.DeleteFunc(parts, func(part summaryPart) bool { return len(part.lines) == 0 })
}

// departures each finish a sentence about the lane.
func departures(lane *ledger.LaneRecord) (all []string) {
	if len(lane.Unlisted) > 0 {
		all = append(all, "also wrote "+escape.Names(lane.Unlisted, 5*run.MaxUnlisted)+".")
	}
	if tests := lane.ChangedTests; tests != nil {
		all = append(all, "changed "+escape.Names(tests.Paths, run.MaxUnlisted)+", and with their earlier version "+escape.Name(tests.Command)+" fails.")
	}
	switch {
	case lane.Rebuttal != "":
		all = append(all, "holds a finding to be false: "+escape.Phrase(lane.Rebuttal))
	case lane.Excuse == "":
	case lane.Unchanged:
		all = append(all, "changed nothing: "+escape.Phrase(lane.Excuse))
	case len(lane.Missing) > 0:
		all = append(all, "did not create "+escape.Names(lane.Missing, run.MaxUnlisted)+": "+escape.Phrase(lane.Excuse))
	}
	return all
}

func correctionWords(c ledger.Correction) string {
	return "from " + escape.Code(escape.ModelText(c.Was)) + " to " + escape.Code(escape.ModelText(c.Now)) + ": " + escape.Phrase(c.Why)
}

// showWork is the part of a lane's check on how its work differs from the plan.
func showWork(page *page, lane *ledger.LaneRecord) {
	if lane.Proof != "" && lane.Problem == "" {
		page.block(proofLine(lane.Proof))
	}
	beyond := convert(departures(lane), func(departure string) string { return "It " + departure })
	for _, correction := range lane.Corrections {
		beyond = append(beyond, "It corrected a command "+correctionWords(correction))
	}
	page.list("Beyond the plan", beyond)
}

// scopeNote tells an approver what lanes will be let write.
func scopeNote(f *gate.Facts) string {
	if f.Plan().Access.Open {
		return "The scope is **open**: lanes may also write files that they do not list, except frozen and protected ones."
	}
	return "The scope is **listed**: a lane that lists files may write only those."
}

// putOffLines say why the project's own check has not run on the head.
func (s *scene) putOffLines() []string {
	landing := s.Record.Landings()[s.Pull.Pull.Head]
	if landing == nil || landing.Checks().CheckPutOff == "" || gate.ProjectChecked(&s.Facts) {
		return nil
	}
	red := landing.Checks().CheckPutOff
	return []string{gateLine("⏳", "The project's own check", fmt.Sprintf(
		"put off until lane %s is done, as the plan says that the tests of lane %s are meant to fail until then", escape.Name(s.Report.Proofs[red].After), escape.Name(red)))}
}
