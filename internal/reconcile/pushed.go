package reconcile

import (
	"planlane/engine/state"
	"planlane/internal/gh"
)

// loadChangedSince reads what pushes have changed under work that has yet to land. As a rule there is none.
func (v *view) loadChangedSince() error {
	s := v.snapshot
	if s.Record == nil {
		return nil
	}
	s.ChangedSince = map[string]map[string]bool{}
	for _, commit := range state.CommitsOfUnlandedWork(s.Record, s.Pull.Head, s.Now) {
		changed, err := v.loader.moved(commit, s.Pull.Head)
		if _, gone := gh.Refusal(err); gone {
			// GitHub has dropped a commit that a forced push left behind. That work is done again.
			continue
		}
		if err != nil {
			return err
		}
		s.ChangedSince[commit] = changed
	}
	return nil
}
