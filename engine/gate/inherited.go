package gate

import (
	"planlane/engine/command"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// inherited passes when a maintainer has dismissed each debt that the pull request holds of others.
func inherited(s *state.State) Verdict {
	var worst Verdict
	for _, debt := range s.Debts {
		v := debtVerdict(s, debt)
		if worst.Reason == "" || v.Outcome > worst.Outcome {
			worst = v
		}
	}
	return worst
}

func debtVerdict(s *state.State, debt state.Debt) Verdict {
	if c := debt.Dismissal; c != nil {
		return verdict(Passed, "The unsettled work of pull request %d was dismissed by %s: %s", debt.Pull, c.Actor, c.Reason)
	}
	v := verdict(Waiting, "This holds unsettled work of pull request %d. %s", debt.Pull, wording.Sentence(debt.Reason))
	next := "Settle it there and take its latest commits"
	if debt.Closed {
		v.Outcome = Failed
		next = "Reopen that one if it was not merged, settle it there and take its latest commits"
	}
	return v.then(next+", or "+s.Maintainer()+" can comment here", command.Dismiss.With("REASON"))
}
