package action

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/internal/job"
	"planlane/internal/job/workspace"
)

// claim returns the order and the config, if this very run owns the order. No model is paid before it has.
func (s *step) claim(ctx context.Context) (spec job.Spec, err error) {
	pull, err := s.orderedPull()
	if err != nil {
		return spec, err
	}
	if s.context.RunAttempt != 1 {
		return spec, errors.New("only a run's first attempt does its work; Planlane's comment on the pull request says how to try again")
	}
	var repo *gh.Repository
	var owner *gh.Run
	var refusal error
	err = s.retry(ctx, func() (err error) {
		if repo, err = s.readLedger(ctx, pull); err != nil {
			return err
		}
		spec.Order, refusal = s.openOrder(repo)
		if spec.Order == nil {
			return nil
		}
		if owner, err = s.github.Owner(ctx, repo, spec.Order); err == nil && owner == nil {
			err = fmt.Errorf("GitHub lists no run named %q; check the run-name of %s", ledger.RunName(spec.Order.ID), gh.WorkWorkflow)
		}
		return err
	})
	if err = errors.Join(err, refusal); err != nil {
		return spec, err
	}
	if owner.ID != s.context.RunID {
		return spec, fmt.Errorf("run %d owns order %s, so this one stops", owner.ID, spec.Order.ID)
	}
	spec.Record = repo.Ledger.Record
	spec.Remote = job.Remote{
		Origin:        workspace.Origin{URL: s.repositoryURL() + ".git", Token: s.runner.GetInput("token")},
		DefaultBranch: repo.DefaultBranch, DefaultHead: repo.DefaultHead, Results: s.github.Results, Retry: s.retry,
	}
	spec.Config, err = config.LoadFiles(repo.ConfigFiles)
	return spec, err
}

// readLedger waits for the order to show, as it was stored only just before this run began.
func (s *step) readLedger(ctx context.Context, pull int) (repo *gh.Repository, err error) {
	err = s.github.UntilFresh(ctx, func() (bool, error) {
		if repo, err = s.github.Repository(ctx, pull); err != nil {
			return false, err
		}
		record := repo.Ledger.Record
		return repo.Ledger.Damage == "" && (record == nil || record.Order(s.runner.GetInput("order")) == nil), nil
	})
	return repo, err
}

func (s *step) openOrder(repo *gh.Repository) (*ledger.Order, error) {
	id := s.runner.GetInput("order")
	var order *ledger.Order
	if repo.Ledger.Record != nil {
		order = repo.Ledger.Record.Order(id)
	}
	awaitsWork := order != nil && order.Open() && order.Landing == ""
	switch {
	case repo.Ledger.Damage != "":
		return nil, fmt.Errorf("the ledger cannot be trusted: %s; with the App, the input app must be its slug", repo.Ledger.Damage)
	case s.context.Ref != "refs/heads/"+repo.DefaultBranch:
		return nil, fmt.Errorf("orders run only from the default branch, and this run is on %s", s.context.Ref)
	case !awaitsWork || !repo.Now.Before(order.Deadline):
		return nil, fmt.Errorf("order %s is over, or was never given; Planlane's comment on the pull request has the next step", id)
	case s.runner.GetInput("commit") != order.Commit:
		return nil, fmt.Errorf("order %s is for commit %s, and the input commit names another", id, order.Commit)
	}
	return order, nil
}

func (s *step) work(ctx context.Context, kind job.Kind) error {
	spec, err := s.claim(ctx)
	if err != nil {
		return err
	}
	results := s.runner.GetInput("results")
	if results == "" {
		return errors.New("the input results is empty; give a folder outside the checkout")
	}
	if kind == job.Lane {
		if spec.Index, err = strconv.Atoi(s.runner.GetInput("index")); err != nil {
			return errors.New("the input index must be the lane job's number, from 0")
		}
	}
	spec.Kind = kind
	spec.MayReview = s.mayReview()
	spec.Dir = s.context.Workspace
	spec.Getenv = s.Getenv
	spec.Log = s.Log
	spec.Watch = s.transcript.Add
	spec.ResultsIn = filepath.Join(results, "in")
	spec.ResultOut = filepath.Join(results, "out", ledger.ResultFile)
	return job.Run(ctx, spec)
}
