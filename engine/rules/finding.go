package rules

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"planlane/engine/plan"
)

// weight is a finding's severity, with a warning that blocks told apart.
type weight int

const (
	note weight = iota
	warning
	blocking
	fault
)

// inStrict is fault in a strict format, and otherwise lenient.
func (s *subject) inStrict(lenient weight) weight {
	if s.plan.Traits.Strict {
		return fault
	}
	return lenient
}

// add records a finding about a lane, on the lane's first line unless the
// finding has its own.
func (s *subject) add(lane int, w weight, f plan.Finding) {
	f.Severity = [...]plan.Severity{plan.Note, plan.Warning, plan.Warning, plan.Error}[w]
	f.Blocks = w == blocking
	f.Path = s.Lanes[lane].Source
	f.Line = cmp.Or(f.Line, s.Lanes[lane].Line)
	if f.Lanes == nil {
		f.Lanes = []string{s.Lanes[lane].ID}
	}
	s.findings = append(s.findings, f)
}

// toDo yields the lanes that are not done. Only they can still go wrong.
func (s *subject) toDo() iter.Seq2[int, *plan.Lane] {
	return func(yield func(int, *plan.Lane) bool) {
		for i := range s.Lanes {
			if !s.Lanes[i].Done && !yield(i, &s.Lanes[i]) {
				return
			}
		}
	}
}

// waveWord is what the plan's format calls a declared wave.
func (s *subject) waveWord() string { return cmp.Or(s.plan.Traits.WaveWord, "wave") }

// brief joins names, and leaves out the middle of a long list.
func brief(names []string, separator string) string {
	const shown = 8
	if len(names) <= shown {
		return strings.Join(names, separator)
	}
	return fmt.Sprintf("%s%s(%d more)%[2]s%[4]s", strings.Join(names[:shown-2], separator), separator, len(names)-shown+1, names[len(names)-1])
}
