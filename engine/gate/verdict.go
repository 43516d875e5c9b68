// Package gate judges a pull request: each gate is a function from its State to a
// verdict that gives the reason and the next step.
package gate

import (
	"fmt"

	"planlane/engine/state"
)

// Outcome is how a gate stands. Outcomes compare by order, the best first.
type Outcome int

// A waiting gate opens in the ordinary course of things; a failed one needs something mended.
const (
	Passed Outcome = iota
	Waiting
	Failed
	// Broken means that Planlane cannot judge at all.
	Broken
)

// Verdict is a gate's outcome, explained. Its text is plain and may hold users' words.
type Verdict struct {
	Outcome Outcome
	// Reason says what holds or what is waited for, and from whom.
	Reason string
	// Next says what to do, and Command is the exact comment to paste.
	Next    string
	Command string
}

// OK reports whether the gate is open.
func (v Verdict) OK() bool { return v.Outcome == Passed }

func verdict(outcome Outcome, format string, arguments ...any) Verdict {
	return Verdict{Outcome: outcome, Reason: fmt.Sprintf(format, arguments...)}
}

func (v Verdict) then(next, command string) Verdict {
	v.Next = next
	v.Command = command
	return v
}

type gate func(*state.State) Verdict

// first returns the verdict of the first gate that is shut, or else of the last.
func first(s *state.State, gates ...gate) (v Verdict) {
	for _, judge := range gates {
		v = judge(s)
		if !v.OK() {
			break
		}
	}
	return v
}

// always is a gate that gives this verdict.
func always(v Verdict) gate { return func(*state.State) Verdict { return v } }
