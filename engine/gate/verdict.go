package gate

import (
	"fmt"
)

// State is how a gate stands. States compare by order, the best first.
type State int

// A waiting gate opens in the ordinary course of things; a failed one needs something mended.
const (
	Passed State = iota
	Waiting
	Failed
	// Broken means that Planlane cannot judge at all.
	Broken
)

// Verdict is a gate's state, explained. Its text is plain and may hold users' words.
type Verdict struct {
	State State
	// Reason says what holds or what is waited for, and from whom.
	Reason string
	// Next says what to do, and Command is the exact comment to paste.
	Next    string
	Command string
}

// OK reports whether the gate is open.
func (v Verdict) OK() bool { return v.State == Passed }

func verdict(state State, format string, arguments ...any) Verdict {
	return Verdict{State: state, Reason: fmt.Sprintf(format, arguments...)}
}

func (v Verdict) then(next, command string) Verdict {
	v.Next, v.Command = next, command
	return v
}

// first returns the verdict of the first gate that is shut, or else of the last.
func first(f *Facts, gates ...func(*Facts) Verdict) (v Verdict) {
	for _, gate := range gates {
		if v = gate(f); !v.OK() {
			break
		}
	}
	return v
}
