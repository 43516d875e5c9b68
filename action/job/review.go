package job

import (
	"context"

	"planlane/catalog"
	"planlane/catalog/review"
)

// review runs none of the pull request's code, not even `setup:`.
func (j *job) review(ctx context.Context) error {
	if err := j.open(ctx); err != nil {
		return err
	}
	var models []catalog.Model
	for _, key := range j.Order.Reviewers {
		// A reviewer with no key will say so, and needs no harness for that.
		if model, known := j.Config.Models[key]; known && (model.KeyEnv == "" || j.Getenv(model.KeyEnv) != "") {
			models = append(models, model)
		}
	}
	task, err := j.prepareHarnesses(ctx, models)
	if err != nil {
		// The other reviewers may be enough.
		j.log.printf("%v", err)
	}

	subject := review.Subject{PlanPath: j.Order.Plan, Files: map[string][]byte{}}
	for _, name := range j.report.Plan.Sources {
		subject.Files[name] = j.workspace.Tree.Content[name]
	}
	j.result.Answers = review.Run(ctx, j.Config, j.Order.Reviewers, subject, task)
	for _, answer := range j.result.Answers {
		if answer.Problem != "" {
			j.log.printf("Reviewer %s does not count: %s", answer.Usage.Model, answer.Problem)
		} else {
			j.log.printf("Reviewer %s answered as %s. Findings: %d.", answer.Usage.Model, answer.Usage.Observed, len(answer.Findings))
		}
	}
	return nil
}
