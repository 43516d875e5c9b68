// Package review asks models, independently and side by side, to review a plan or a diff.
package review

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/internal/agent/harness"
)

// MaxSubjectBytes limits a plan and its diff together. A larger one is refused,
// because a review of part of it would pass for a review of the whole.
const MaxSubjectBytes = 1 << 20

// Subject is what is reviewed.
type Subject struct {
	PlanPath string
	// Files holds the plan's sources by path. A diff may come without any.
	Files map[string][]byte
	// Report says how the plan will run. Without it, every finding is for a person.
	Report *plan.Report
	// Diff is the change to review. When it is empty, the plan is reviewed.
	Diff string
	// Guidelines are the default branch's instructions for agents.
	Guidelines string
	Questions  []ledger.Question
}

// PlanSubject returns a checked plan for review. The tree holds its files.
func PlanSubject(report *plan.Report, tree *plan.Tree) Subject {
	subject := Subject{PlanPath: report.Plan.Path, Files: map[string][]byte{}, Report: report}
	for _, source := range report.Plan.Sources {
		subject.Files[source] = tree.Content[source]
	}
	return subject
}

// Check says why the subject cannot be reviewed, if it cannot.
func (s Subject) Check() error {
	size := len(s.Diff)
	for _, content := range s.Files {
		size += len(content)
	}
	if size == 0 {
		return errors.New("there is nothing to review")
	}
	return checkSize(size)
}

func checkSize(size int) error {
	if size > MaxSubjectBytes {
		return fmt.Errorf("there are %d KiB to review, and the limit is %d KiB; split the change", size>>10, MaxSubjectBytes>>10)
	}
	return nil
}

// Run returns one answer for each reviewer, in order. No reviewer sees another's.
// base supplies the checkout, the environment, the jail, and each reviewer's budget.
func Run(ctx context.Context, cfg *config.Config, reviewers []string, subject Subject, base harness.Task) []ledger.Answer {
	if err := subject.Check(); err != nil {
		return refuse(cfg, reviewers, err)
	}
	onPlan := subject.Diff == ""
	replies := form{checkout: base.Dir, onPlan: onPlan, questions: len(subject.Questions)}
	if onPlan && subject.Report != nil {
		replies.lanes = agentLanes(subject.Report)
		replies.unordered = lanesToOrder(subject.Report, cfg)
	}
	p := subject.startPrompt(cfg, reviewTitle, either(onPlan, planBrief, diffBrief))
	askQuestions(p, subject.Questions)
	askNeeds(p, replies.unordered)
	start := func(title, brief string) *prompt { return subject.startPrompt(cfg, title, brief) }
	return panel{cfg: cfg, base: base, onPlan: onPlan, startPrompt: start}.review(ctx, reviewers, replies.request(p))
}

// startPrompt starts a prompt about the subject.
func (s Subject) startPrompt(cfg *config.Config, title, brief string) *prompt {
	p := newReviewPrompt(title, brief, s.Guidelines)
	if s.Diff == "" && s.Report != nil {
		describeRun(p, s.Report, cfg)
	}
	if len(s.Files) > 0 {
		p.WriteString("\n## The plan\n")
		quotePlanFiles(p, s.PlanPath, s.Files)
	}
	if s.Report != nil && len(s.Report.Plan.Inputs) > 0 {
		p.WriteString("\nThe plan was made from some of those files. Work that they ask for counts as promised, unless it is done already or the plan says that it is left out.\n")
		p.quote("the files that the plan was made from", jsonLine(s.Report.Plan.Inputs))
	}
	if s.Diff != "" {
		p.WriteString("\n## The change\n")
		p.quote("the change", s.Diff)
	}
	return p
}

func refuse(cfg *config.Config, reviewers []string, why error) []ledger.Answer {
	answers := make([]ledger.Answer, len(reviewers))
	for i, key := range reviewers {
		answers[i] = ledger.Answer{Usage: ledger.Usage{Model: key, Requested: cfg.Models[key].ID}, Problem: why.Error()}
	}
	return answers
}

// panel is the reviewers of one subject.
type panel struct {
	cfg    *config.Config
	base   harness.Task
	onPlan bool
	// startPrompt begins a prompt that holds the subject.
	startPrompt func(title, brief string) *prompt
}

// review asks the reviewers side by side, and then has their findings confirmed. One deadline covers all of that.
func (s panel) review(ctx context.Context, reviewers []string, r request[ledger.Answer]) []ledger.Answer {
	ctx, cancel := harness.WithDeadline(ctx, s.base.Budget)
	defer cancel()
	answers := make([]ledger.Answer, len(reviewers))
	var asking sync.WaitGroup
	for i, key := range reviewers {
		model, known := s.cfg.Models[key]
		if !known {
			answers[i] = ledger.Answer{Usage: ledger.Usage{Model: key}, Problem: fmt.Sprintf("the config has no model %q", key)}
			continue
		}
		task := s.base
		task.Model = model
		asking.Go(func() {
			answer, usage, err := r.ask(ctx, task)
			answer.Usage = usage
			if err != nil {
				answer.Problem = err.Error()
			}
			if errors.As(err, new(lostObjection)) {
				answer.Findings = []ledger.ReviewFinding{{Severity: ledger.Major, Title: "A reply that could not be read holds an objection", Evidence: answer.Problem}}
			}
			answers[i] = answer
		})
	}
	asking.Wait()
	s.confirm(ctx, answers)
	return answers
}
