// Package review asks models, independently and side by side, to review a plan or a diff.
package review

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"planlane/catalog/config"
	"planlane/catalog/harness"
	"planlane/engine/ledger"
)

// MaxSubjectBytes limits a plan and its diff together. A larger one is refused,
// because a review of part of it would pass for a review of the whole.
const MaxSubjectBytes = 1 << 20

// Subject is what is reviewed.
type Subject struct {
	PlanPath string
	// Files holds the plan's sources by path. A diff may come without any.
	Files map[string][]byte
	// Diff is the change to review. When it is empty, the plan is reviewed.
	Diff string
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
	base.Prompt = prompt(subject)
	return askAll(ctx, cfg, reviewers, base, func(text string) (ledger.Answer, error) { return parseReply(text, base.Dir) })
}

func refuse(cfg *config.Config, reviewers []string, why error) []ledger.Answer {
	answers := make([]ledger.Answer, len(reviewers))
	for i, key := range reviewers {
		answers[i] = ledger.Answer{Usage: ledger.Usage{Model: key, Requested: cfg.Models[key].ID}, Problem: why.Error()}
	}
	return answers
}

func askAll(ctx context.Context, cfg *config.Config, reviewers []string, base harness.Task, parse func(string) (ledger.Answer, error)) []ledger.Answer {
	answers := make([]ledger.Answer, len(reviewers))
	var asking sync.WaitGroup
	for i, key := range reviewers {
		task, known := base, false
		if task.Model, known = cfg.Models[key]; !known {
			answers[i] = ledger.Answer{Usage: ledger.Usage{Model: key}, Problem: fmt.Sprintf("the config has no model %q", key)}
			continue
		}
		asking.Go(func() {
			answer, usage, err := ask(ctx, task, parse)
			if answer.Usage = usage; err != nil {
				answer.Problem = err.Error()
			}
			answers[i] = answer
		})
	}
	asking.Wait()
	return answers
}

// ask gives a malformed reply one more try. The usage is valid either way.
func ask[Reply any](ctx context.Context, task harness.Task, parse func(string) (Reply, error)) (none Reply, _ ledger.Usage, _ error) {
	task.ReadOnly = true
	for retried := false; ; retried = true {
		text, usage, err := harness.Run(ctx, task)
		if err != nil {
			return none, usage, err
		}
		reply, err := parse(text)
		if err == nil {
			return reply, usage, nil
		}
		if retried {
			return none, usage, fmt.Errorf("its reply was malformed twice: %w", err)
		}
		task.Spent = usage
		task.Prompt += fmt.Sprintf("\nAn earlier reply to this request could not be read: %v. Reply with the JSON object alone.\n", err)
	}
}
