package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
)

const startAfresh = "if you have switched between the App and the Action, or nothing on it matters, merge or close the pull requests with plans and delete the branch"

func (r *Repository) checkLedger(ctx context.Context, report *report) error {
	s, err := r.survey(ctx)
	if err != nil {
		return err
	}
	if s.damage != "" {
		next := "an admin can run `planlane doctor --restore-ledger`"
		if len(s.tips) == 0 {
			next = "GitHub has no commit of " + r.settings.Bot() + "'s to restore; " + startAfresh
		}
		report.add(Fail, s.damage, next)
	}
	for _, commit := range s.gone {
		report.add(Warn, fmt.Sprintf("GitHub no longer has Planlane's commit %s, which was taken off %s", commit, ledger.Branch), "if a clone has it, run there `git push origin "+commit+":"+gh.CommitBackupRef(commit)+"`")
	}
	claims, err := r.ledger.Claims(ctx, s.repo.Ledger)
	if err != nil {
		return err
	}
	for _, pull := range slices.Sorted(maps.Keys(claims)) {
		state, err := r.ledger.LedgerAt(ctx, s.repo, s.repo.Ledger.Head, pull)
		if err != nil {
			return err
		} else if state.Damage != "" {
			report.add(Fail, state.Damage, "use the same release of Planlane here as on GitHub")
		}
	}
	if s.repo.Ledger.Head == "" {
		report.passed("there is none yet; the first pull request with a plan starts it")
	}
	report.passed("the head of %s is Planlane's, and no record is missing", ledger.Branch)
	return nil
}

// RestoreLedger points the state branch at Planlane's own last commit. It makes no
// commit, so it can vouch for nothing that GitHub did not sign for Planlane. What
// it takes off the branch stays under a ref. It returns what it did, even on an error.
func (r *Repository) RestoreLedger(ctx context.Context) ([]string, error) {
	if !r.admin.Admin {
		return nil, errors.New("only an admin of the repository may restore the ledger\n  ask one to run `planlane doctor --restore-ledger`")
	}
	s, err := r.survey(ctx)
	switch {
	case err != nil:
		return nil, fmt.Errorf("nothing was changed: %w\n  run this again", err)
	case s.damage == "":
		return []string{"The ledger needs no restoring."}, nil
	case len(s.tips) == 0:
		return nil, fmt.Errorf("%s, and GitHub has no commit of %s's to restore\n  %s", s.damage, r.settings.Bot(), startAfresh)
	}
	// Of equals, the first is the newest.
	target := slices.MinFunc(s.tips, func(a, b tip) int { return len(s.lacking(a.records)) - len(s.lacking(b.records)) })
	done, err := r.backUp(ctx, s, target)
	if err != nil || target.commit == s.repo.Ledger.Head {
		return done, err
	}
	err = r.withBypass(ctx, func() error {
		if err := r.ledger.ResetLedger(ctx, s.repo, target.commit); err != nil {
			return fmt.Errorf("%s was not restored, perhaps because it moved meanwhile: %w\n  run this again", ledger.Branch, err)
		}
		done = append(done, fmt.Sprintf("Restored %s to %.7s. The next event or sweep goes on from there.", ledger.Branch, target.commit))
		return nil
	})
	return done, err
}

// backUp makes refs for all that the target lacks, before anything is taken off the branch.
func (r *Repository) backUp(ctx context.Context, s *survey, target tip) (done []string, _ error) {
	displaced := []string{s.repo.Ledger.Head}
	for _, t := range s.tips {
		displaced = append(displaced, t.commit)
	}
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(displaced))) {
		if commit == "" || commit == target.commit {
			continue
		}
		if err := r.ledger.SetRef(ctx, gh.CommitBackupRef(commit), commit); err != nil {
			return done, err
		}
		done = append(done, fmt.Sprintf("Kept %.7s as %s.", commit, gh.CommitBackupRef(commit)))
	}
	lacking := s.lacking(target.records)
	for _, pull := range lacking {
		if err := r.ledger.SetRef(ctx, gh.RecordBackupRef(pull), s.latest[pull].commit); err != nil {
			return done, err
		}
	}
	if len(lacking) > 0 {
		done = append(done, "Set aside the records of "+pullList(lacking)+". Planlane copies each to the branch when it next looks at that pull request.")
	}
	return done, nil
}

// withBypass lets admins past the state branch's rulesets while move runs. Everyone else stays bound.
func (r *Repository) withBypass(ctx context.Context, move func() error) (err error) {
	rulesets, err := r.admin.RulesetsOn(ctx, ledger.Branch)
	if err != nil && !admin.NeedsPaidPlan(err) {
		return err
	}
	rulesets = slices.DeleteFunc(rulesets, func(ruleset admin.Ruleset) bool {
		return ruleset.OwnBypass == "always" || ruleset.OwnBypass == "exempt"
	})
	var suspects error
	for _, ruleset := range rulesets {
		if ruleset.SourceType != "Repository" || ruleset.Bypass == nil {
			// Its rules may well allow the move, which GitHub is the one to judge.
			suspects = errors.Join(suspects, fmt.Errorf("the ruleset %q binds %s, and this token may not edit it\n  if it is the cause, ask its owner to let you bypass it", ruleset.Name, ledger.Branch))
			continue
		}
		// This is set up first, as a request that failed may still have taken effect.
		defer func() {
			if undo := r.admin.SetBypass(context.WithoutCancel(ctx), ruleset.ID, ruleset.Bypass); undo != nil {
				err = errors.Join(err, fmt.Errorf("admins may still be able to bypass the ruleset %q: %w\n  take them off its list at %s/settings/rules", ruleset.Name, undo, r.admin.URL))
			}
		}()
		others := slices.DeleteFunc(slices.Clone(ruleset.Bypass), admin.Admins().Is)
		if err := r.admin.SetBypass(ctx, ruleset.ID, append(others, admin.Admins())); err != nil {
			return err
		}
	}
	if err := move(); err != nil {
		return errors.Join(err, suspects)
	}
	return nil
}
