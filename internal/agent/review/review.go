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
	// One deadline covers all of a reviewer's tries.
	ctx, cancel := harness.WithDeadline(ctx, base.Budget)
	defer cancel()
	if err := subject.Check(); err != nil {
		return refuse(cfg, reviewers, err)
	}
	onPlan := subject.Diff == ""
	replies := form{checkout: base.Dir, onPlan: onPlan, questions: len(subject.Questions)}
	if onPlan && subject.Report != nil {
		replies.lanes = agentLanes(subject.Report)
	}
	l := subject.letter(cfg, reviewTitle, either(onPlan, planBrief, diffBrief))
	askQuestions(l, subject.Questions)
	answers := askAll(ctx, cfg, reviewers, base, replies.request(l))

	second := secondPass{cfg: cfg, base: base, onPlan: onPlan}
	second.start = func(title, brief string) *letter { return subject.letter(cfg, title, brief) }
	second.run(ctx, answers)
	return answers
}

// letter starts a prompt about the subject.
func (s Subject) letter(cfg *config.Config, title, brief string) *letter {
	l := newReviewLetter(title, brief, s.Guidelines)
	if s.Diff == "" && s.Report != nil {
		describeRun(l, s.Report, cfg)
	}
	if len(s.Files) > 0 {
		l.WriteString("\n## The plan\n")
		quotePlanFiles(l, s.PlanPath, s.Files)
	}
	if s.Diff != "" {
		l.WriteString("\n## The change\n")
		l.quote("the change", s.Diff)
	}
	return l
}

func refuse(cfg *config.Config, reviewers []string, why error) []ledger.Answer {
	answers := make([]ledger.Answer, len(reviewers))
	for i, key := range reviewers {
		answers[i] = ledger.Answer{Usage: ledger.Usage{Model: key, Requested: cfg.Models[key].ID}, Problem: why.Error()}
	}
	return answers
}

func askAll(ctx context.Context, cfg *config.Config, reviewers []string, base harness.Task, r request[ledger.Answer]) []ledger.Answer {
	answers := make([]ledger.Answer, len(reviewers))
	var asking sync.WaitGroup
	for i, key := range reviewers {
		model, known := cfg.Models[key]
		if !known {
			answers[i] = ledger.Answer{Usage: ledger.Usage{Model: key}, Problem: fmt.Sprintf("the config has no model %q", key)}
			continue
		}
		task := base
		task.Model = model
		asking.Go(func() {
			answer, usage, err := r.ask(ctx, task)
			answer.Usage = usage
			if err != nil {
				answer.Problem = err.Error()
			}
			answers[i] = answer
		})
	}
	asking.Wait()
	return answers
}
