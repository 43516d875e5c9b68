// Package review asks models, independently and side by side, to review a plan or a diff.
package review

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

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
	switch {
	case size == 0:
		return errors.New("there is nothing to review")
	case size > MaxSubjectBytes:
		return fmt.Errorf("there are %d KiB to review, and the limit is %d KiB; split the change", size>>10, MaxSubjectBytes>>10)
	}
	return nil
}

// Run returns one answer for each reviewer, in order. No reviewer sees another's.
// base supplies the checkout, the environment, the jail, and each reviewer's budget.
func Run(ctx context.Context, cfg *config.Config, reviewers []string, subject Subject, base harness.Task) []ledger.Answer {
	// One deadline covers a reviewer's two tries.
	if seconds := base.Budget.Seconds; seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(seconds)*time.Second)
		defer cancel()
	}
	refusal := subject.Check()
	if refusal == nil {
		base.ReadOnly, base.Prompt = true, prompt(subject)
	}

	answers := make([]ledger.Answer, len(reviewers))
	var asking sync.WaitGroup
	for i, key := range reviewers {
		model, known := cfg.Models[key]
		answers[i].Usage = ledger.Usage{Model: key, Requested: model.ID}
		switch {
		case !known:
			answers[i].Problem = fmt.Sprintf("the config has no model %q", key)
		case refusal != nil:
			answers[i].Problem = refusal.Error()
		default:
			task := base
			task.Model = model
			asking.Go(func() { answers[i] = ask(ctx, task) })
		}
	}
	asking.Wait()
	return answers
}

// ask gives a malformed reply one more try.
func ask(ctx context.Context, task harness.Task) ledger.Answer {
	for retried := false; ; retried = true {
		text, usage, err := harness.Run(ctx, task)
		if err != nil {
			return ledger.Answer{Usage: usage, Problem: err.Error()}
		}
		answer, err := parseReply(text, task.Dir)
		answer.Usage = usage
		if err == nil {
			return answer
		}
		if retried {
			answer.Problem = "its reply was malformed twice: " + err.Error()
			return answer
		}
		task.Spent = usage
		task.Prompt += fmt.Sprintf("\nAn earlier reply to this request could not be read: %v. Reply with the JSON object alone.\n", err)
	}
}
