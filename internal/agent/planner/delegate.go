package planner

import (
	"cmp"
	"context"
	"errors"

	"planlane/catalog"
	"planlane/internal/agent/planner/native"
)

// startNative hands the work to the native planner that the route chose.
func (s *session) startNative(ctx context.Context, model catalog.Model) (author, error) {
	model.Harnesses = []catalog.Harness{s.Route.Target.Host}
	sandbox, err := s.Confine(ctx, model)
	if err != nil {
		return nil, err
	}
	sandbox.Task.Model = model
	sandbox.Task.Budget = s.Budget
	delegate, err := native.Start(s.Config, s.Host, s.Route, s.Artifact(), sandbox)
	return func(ctx context.Context, last *feedback) (*proposal, error) {
		artifact, run, err := delegate.Try(ctx, s.prompt(last, delegate.Handoff()+lanesFormat), s.Usage)
		s.Usage = run.Usage
		for key, id := range run.Observed {
			s.observed[key] = cmp.Or(id, s.observed[key])
		}
		if errors.As(err, new(native.Repairable)) {
			return nil, fault{err}
		} else if err != nil {
			return nil, err
		}
		return &proposal{text: artifact.Lanes, native: artifact}, nil
	}, err
}
