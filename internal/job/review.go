package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/engine/summary"
	"planlane/internal/agent/harness"
	"planlane/internal/agent/review"
)

func (j *job) reviewPlan(ctx context.Context) error {
	if err := j.open(ctx); err != nil {
		return err
	}
	instructions, err := j.readInstructions(ctx)
	if err != nil {
		return err
	}
	subject := review.PlanSubject(j.report, j.workspace.Tree)
	subject.Guidelines = instructions.text
	subject.Questions = j.Order.Panel().Questions
	j.takeAnswers(review.Run(ctx, j.Config, j.Order.Panel().Reviewers, subject, j.prepareReviewers(ctx)))
	return nil
}

func (j *job) reviewDiff(ctx context.Context) error {
	if err := j.open(ctx); err != nil {
		return err
	}
	round := j.Order.Round()
	diff, err := j.diff(ctx, round.From, round.To)
	if err != nil {
		return fmt.Errorf("the diff to review cannot be read: %w", err)
	}
	instructions, err := j.readInstructions(ctx)
	if err != nil {
		return err
	}
	work := review.Work{
		Goals:      j.describeGoals(round.Lanes),
		Diff:       diff,
		Lanes:      j.latestRecords(round.Lanes),
		Guidelines: instructions.text,
		Questions:  j.Order.Panel().Questions,
		OfFix:      round.Number > 0,
		Earlier:    round.Findings,
		Rebuttal:   round.Rebuttal,
		Final:      round.Final,
		Criteria:   summary.Criteria(j.report.Plan, round),
		Partial:    round.Partial,
	}
	j.takeAnswers(review.RunOnWork(ctx, j.Config, j.Order.Panel().Reviewers, work, j.prepareReviewers(ctx)))
	return nil
}

// latestRecords returns the proof and the account of each of these lanes that has landed.
func (j *job) latestRecords(ids []string) []ledger.LaneRecord {
	landed := map[string]ledger.LaneRecord{}
	for _, order := range j.earlierOrders(ledger.KindWave) {
		for _, record := range order.Lanes {
			later, found := landed[record.ID]
			switch {
			case !found && order.Outcome == ledger.Passed:
				landed[record.ID] = record
			case found && later.Summary == "":
				// A lane whose result was kept gave its account in an order that failed.
				record.Proof = cmp.Or(later.Proof, record.Proof)
				landed[record.ID] = record
			}
		}
	}
	var records []ledger.LaneRecord
	for _, id := range ids {
		if record, found := landed[id]; found {
			records = append(records, record)
		}
	}
	return records
}

// diff leaves out the plan, in which Planlane's own commits tick boxes.
func (j *job) diff(ctx context.Context, from, to string) (string, error) {
	history, err := j.history(ctx, from, to)
	if err != nil {
		return "", err
	}
	defer history.Close()
	return history.Diff(ctx, from, to, slices.Concat(j.report.Plan.Sources, j.report.Plan.Records))
}

// describeGoals is what the plan asks of these lanes, for those who review or fix their work.
func (j *job) describeGoals(ids []string) string {
	var p promptText
	p.describePlan(j.report.Plan)
	p.section("Criteria of the whole plan", bullets(j.report.Plan.Criteria))
	for _, lane := range j.lanesNamed(ids) {
		p.section(fmt.Sprintf("What lane %s had to do: %s", lane.ID, lane.Title),
			fmt.Sprintf("Its text starts at line %d of %s. Acceptance: %s", lane.Line, lane.Source, cmp.Or(lane.Acceptance, "what that text asks for.")))
	}
	p.section("Changes that people have asked for since", j.landedRequests())
	return p.String()
}

// prepareReviewers runs none of the pull request's code, not even `setup:`.
func (j *job) prepareReviewers(ctx context.Context) (task harness.Task) {
	var models []catalog.Model
	for _, key := range j.Order.Panel().Reviewers {
		// A reviewer with no key will say so, and needs no harness for that.
		if model, known := j.Config.Models[key]; known && model.HasKey(j.Getenv) {
			models = append(models, model)
		}
	}
	err := j.timed(ctx, "the set-up", func(ctx context.Context) (err error) {
		task, err = j.prepareHarnesses(ctx, models)
		return err
	})
	if err != nil {
		// The other reviewers may be enough.
		j.log.printf("%v", err)
	}
	return task
}

func (j *job) takeAnswers(answers []ledger.Answer) {
	j.result.Answers = answers
	for _, answer := range answers {
		if answer.Problem != "" {
			j.log.printf("Reviewer %s does not count: %s", answer.Usage.Model, answer.Problem)
			continue
		}
		j.log.printf("Reviewer %s answered as %s. Findings: %d.", answer.Usage.Model, answer.Usage.Observed, len(answer.Findings))
		for _, dropped := range answer.Dropped {
			j.log.printf("  %s refuted %q: %s", dropped.By, dropped.Title, dropped.Why)
		}
	}
}
