// Package planner has a model write or revise a plan. It serves the CLI and
// the workflow job alike, and writes no file: it returns the changes.
package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/internal/agent/harness"
	"planlane/internal/agent/planner/native"
)

// maxRepairs is how often the plan check's findings go back to the planner.
const maxRepairs = 2

// Request is an assignment, and the place where it is carried out.
type Request struct {
	planning.Assignment
	Config *config.Config
	Host   native.Host
	Budget ledger.Budget

	// Tree lists the repository, and Fetch loads paths into its Content.
	Tree  *plan.Tree
	Fetch func(paths []string) error
	// Commit is the one that the plan starts from, or "" if there is none.
	Commit string
	// ChangedSince lists the paths that differ from a commit. It is false if that cannot be known.
	ChangedSince func(commit string) ([]string, bool)

	// Prepare returns a task in which the model can read the repository.
	Prepare func(context.Context, catalog.Model) (harness.Task, error)
	// Confine returns a checkout that a native planner may spoil.
	Confine func(context.Context, catalog.Model) (*native.Sandbox, error)
	Log     func(format string, arguments ...any)
}

// Outcome is what planning made. Only Usage and Route are set when it fails.
type Outcome struct {
	Route native.Route
	Usage ledger.Usage
	// Changes are sorted by path, and Report is the check of the plan that they make.
	Changes []ledger.Change
	Report  *plan.Report
	Repairs int
}

// session is a request being carried out.
type session struct {
	Request
	Outcome
	inputs *inputs
	// observed holds, by catalog key, the ids that the providers' replies stated.
	observed map[string]string
}

// author has a model make one try. feedback is nil for the first.
type author func(ctx context.Context, feedback *feedback) (*proposal, error)

// proposal is a model's answer.
type proposal struct {
	// text holds the lanes, or the edits, as JSON.
	text   string
	native *native.Artifact
}

// feedback is what was wrong with the last try.
type feedback struct {
	answer string
	faults []string
}

// fault is a flaw in a model's answer that another try could put right.
type fault struct{ error }

func faultf(format string, arguments ...any) error { return fault{fmt.Errorf(format, arguments...)} }

// Run pays no model until the route is open and the inputs are sound.
func Run(ctx context.Context, request Request) (Outcome, error) {
	s := &session{Request: request, observed: map[string]string{}}
	ctx, cancel := harness.WithDeadline(ctx, s.Budget)
	defer cancel()
	if err := s.run(ctx); err != nil {
		return Outcome{Route: s.Route, Usage: s.Usage}, err
	}
	return s.Outcome, nil
}

func (s *session) run(ctx context.Context) (err error) {
	s.Route = native.Resolve(s.Config, s.Host, s.Assignment)
	if s.Route.Decision == native.Blocked {
		return fmt.Errorf("planning is blocked (%s): %s", s.Route.Reason, s.Route.Detail)
	}
	if s.inputs, err = s.gather(); err != nil {
		return err
	}
	s.Log("Route: %s (%s): %s.", s.Route.Decision, s.Route.Reason, s.Route.Detail)
	start := s.startOwned
	if s.Route.Decision == native.Delegate {
		start = s.startNative
	}
	propose, err := start(ctx, s.Config.Models[s.Config.Classes.Planner])
	if err != nil {
		return err
	}
	return s.repair(ctx, propose)
}

// repair keeps the last plan that could land, ready or not.
func (s *session) repair(ctx context.Context, propose author) error {
	var last *feedback
	for repairs := 0; ; repairs++ {
		s.Log("Try %d, by %s.", repairs+1, s.Config.Classes.Planner)
		answer, err := propose(ctx, last)
		last = &feedback{}
		if err == nil {
			last.answer = answer.text
			last.faults, err = s.checkProposal(answer, repairs)
		}
		if flaw, repairable := errors.AsType[fault](err); repairable {
			last.faults = []string{flaw.Error()}
		} else if err != nil {
			return err
		}
		switch {
		case len(last.faults) == 0, repairs == maxRepairs && s.Report != nil:
			return nil
		case repairs == maxRepairs:
			return fmt.Errorf("the planner gave no usable plan in %d tries: %s", repairs+1, last.faults[0])
		}
		s.Log("It goes back to the planner: %s", last.faults[0])
	}
}

// checkProposal returns the findings that the planner could put right.
func (s *session) checkProposal(answer *proposal, repairs int) (faults []string, err error) {
	compose := s.composeLanes
	if s.InPlace() {
		compose = s.composeEdits
	}
	files, err := compose(answer)
	if err != nil {
		return nil, err
	}
	changes := asChanges(files)
	report, err := s.Check(s.Tree, s.Config, changes)
	if err != nil {
		return nil, fault{err}
	}
	s.Changes = changes
	s.Report = report
	s.Repairs = repairs
	// What the planner itself calls unsettled is for a person.
	for _, finding := range slices.DeleteFunc(Blockers(report), func(f plan.Finding) bool { return f.Rule == "open-blocker" }) {
		faults = append(faults, describeFinding(finding))
	}
	return faults, nil
}

// Blockers returns the findings that keep a plan from being ready.
func Blockers(report *plan.Report) []plan.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f plan.Finding) bool { return f.Severity != plan.Error && !f.Blocks })
}

func describeFinding(f plan.Finding) string { return fmt.Sprintf("%s [%s]", f.Message, f.Rule) }

// startOwned has the model plan by Planlane's own prompt.
func (s *session) startOwned(ctx context.Context, model catalog.Model) (author, error) {
	task, err := s.Prepare(ctx, model)
	task.Model = model
	task.Budget = s.Budget
	task.ReadOnly = true
	format := lanesFormat
	if s.InPlace() {
		format = editsFormat
	}
	return func(ctx context.Context, last *feedback) (*proposal, error) {
		task.Prompt = s.prompt(last, replyWithJSON+format)
		task.Spent = s.Usage
		text, usage, err := harness.Run(ctx, task)
		s.Usage = usage
		if err != nil {
			return nil, fmt.Errorf("planner %s failed: %w", model.Key, err)
		}
		s.observed[model.Key] = usage.Observed
		return &proposal{text: text}, nil
	}, err
}
