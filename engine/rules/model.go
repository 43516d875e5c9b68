package rules

import (
	"fmt"

	"planlane/engine/plan"
)

// unknownModel blocks each lane whose Model tag no executor can serve. A tag that another
// executor stands in for draws one note, however many lanes have it.
func (s *subject) unknownModel() {
	executors := s.cfg.Classes.Executors
	if len(executors) == 0 {
		return
	}
	noted := map[string]bool{}
	for i, lane := range s.toDo() {
		_, matches := s.cfg.Models.Match(executors, lane.Model)
		if matches || lane.Manual || noted[lane.Model] {
			continue
		}
		standIn, found := s.cfg.Executor(lane.Model)
		if found {
			noted[lane.Model] = true
			s.add(i, note, plan.Finding{
				Rule:    "unknown-model",
				Message: fmt.Sprintf("no executor matches the model %.80q, so the lanes that ask for it run on %s", lane.Model, standIn.Key),
				Next:    "to use that model, add it to classes.executors in the config",
			})
			continue
		}
		s.add(i, blocking, plan.Finding{
			Rule:    "unknown-model",
			Message: fmt.Sprintf("lane %s asks for the model %.80q, which matches no executor", lane.ID, lane.Model),
			Next:    fmt.Sprintf("ask for an executor (%s), or add such a model to classes.executors in the config", brief(executors, ", ")),
		})
	}
}
