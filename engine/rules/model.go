package rules

import (
	"fmt"

	"planlane/engine/plan"
)

func (s *subject) unknownModel() {
	executors := s.cfg.Classes.Executors
	if len(executors) == 0 {
		return
	}
	for i, lane := range s.toDo() {
		if lane.Model == "" || lane.Manual {
			continue
		}
		if _, found := s.cfg.Executor(lane.Model); !found {
			s.add(i, blocking, plan.Finding{
				Rule:    "unknown-model",
				Message: fmt.Sprintf("lane %s asks for the model %.80q, which matches no executor", lane.ID, lane.Model),
				Next:    fmt.Sprintf("ask for an executor (%s), or add such a model to classes.executors in the config", brief(executors, ", ")),
			})
		}
	}
}
