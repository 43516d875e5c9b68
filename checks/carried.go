package checks

import (
	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/state"
	"planlane/engine/wording"
)

func laneNames(ids []string) string { return wording.Lanes(wording.Each(ids, escape.Name)) }

// carriedLines say what the run does not start from nothing: lanes that the base branch has done, and work from before a push.
func (p Pull) carriedLines() (lines []string) {
	if p.FromBase {
		lines = append(lines, gateLine("➖", "From "+escape.Code(p.Pull.Base), p.baseWords()))
	}
	if kept := p.KeptOverPush(); len(kept) > 0 {
		lines = append(lines, gateLine("♻️", "Kept", "the work on "+laneNames(kept)+
			" passed, and no push has changed its files or its text. A run verifies it again, and pays no model for it."))
	}
	return lines
}

func (p Pull) baseWords() string {
	words := "no lane was done there."
	if done := p.IDs(func(l *state.Lane) bool { return l.DoneOnBase }); len(done) > 0 {
		words = "the work on " + laneNames(done) + " is ticked there, and is not verified again here."
	}
	namesLanes := p.Run.OnThisPlan() && len(p.Run.Command.Names) > 0
	if len(p.Remaining) > 0 && !namesLanes && gate.Runnable(p.State).OK() {
		words += " To merge only a part, " + p.Maintainer() + " can name its lanes: " + escape.Code(command.Run.With("LANE…"))
	}
	return words
}
