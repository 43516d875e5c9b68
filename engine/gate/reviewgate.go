package gate

import (
	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
)

// Reviewing reports whether the config selects reviewers.
func Reviewing(f *Facts) bool { return len(f.Config.Classes.Reviewers) > 0 }

// Reviews returns the orders, not cancelled, that review the current plan under the current reviewer settings.
func Reviews(f *Facts) []*ledger.Order {
	digest, policy := f.Record.Current().Digest, f.Config.ReviewPolicy()
	return coveringSummary(f, f.Record.OrdersWhere(func(o *ledger.Order) bool {
		return o.Kind() == ledger.KindPlanReview && o.Outcome != ledger.Cancelled && o.Digest == digest && o.Panel().ReviewPolicy == policy
	}))
}

// Answers returns what the reviewers have said of the current plan.
func Answers(f *Facts) []ledger.Answer { return AnswersOf(Reviews(f)) }

// AnswersOf returns the answers of these orders, oldest first.
func AnswersOf(orders []*ledger.Order) []ledger.Answer {
	var answers []ledger.Answer
	for _, order := range orders {
		answers = append(answers, order.Answers...)
	}
	return answers
}

// Waivers says, by finding id, who waived it and why. A waiver outlasts edits of the plan, as its finding does.
func Waivers(f *Facts) map[string]string {
	waivers := map[string]string{}
	for _, c := range f.Record.Commands {
		if c.Verb == command.Waive && c.Effect == ledger.Accepted {
			waivers[c.Target] = c.Actor + ": " + c.Reason
		}
	}
	return waivers
}

// Judged weighs the answers so far.
func Judged(f *Facts) ReviewVerdict { return JudgeReview(f.Config, Answers(f), Waivers(f)) }

// Advice returns, by lane, the findings that the plan's reviewers addressed to its agent.
func Advice(f *Facts) map[string][]Finding {
	advice, waivers := map[string][]Finding{}, Waivers(f)
	for _, finding := range Judged(f).Findings {
		if finding.Lane != "" && waivers[finding.ID] == "" {
			advice[finding.Lane] = append(advice[finding.Lane], finding)
		}
	}
	return advice
}

// Review passes when enough model families have reviewed this plan and no serious finding is open.
func Review(f *Facts) Verdict {
	if v := Chosen(f); !v.OK() {
		return v
	}
	orders := Reviews(f)
	switch {
	case ReviewDue(f) || len(orders) > 0 && orders[len(orders)-1].Open():
		return verdict(Waiting, "Waiting for the models' review.")
	case len(orders) == 0:
		return verdict(Waiting, "Waiting for someone with write access to start the review, as %s.", whyNoReview(f)).then("Comment", command.Review.With())
	}
	judged := Judged(f)
	if judged.Passed {
		return verdict(Passed, "The plan check and the review passed.")
	}
	v := verdict(Failed, "The review did not pass. %s", judged.Reason)
	if len(judged.Open) > 0 {
		return v.then("The author must change the plan, or "+f.Maintainer()+" can comment", command.Waive.With(judged.Open[0].ID, "REASON"))
	}
	return v.thenGetAnswers(judged)
}

// thenGetAnswers gives the next step for a review that too few models answered.
func (v Verdict) thenGetAnswers(judged ReviewVerdict) Verdict {
	if len(judged.Unanswered) > 0 {
		return v.then("Once the cause is mended, someone with write access can comment", command.Review.With())
	}
	return v.then("Select reviewers of more families in the config.", "")
}

// ReviewDue reports whether a review should be ordered now.
func ReviewDue(f *Facts) bool {
	if !Reviewing(f) || f.Pull.Closed || Dismissal(f) != nil || !Chosen(f).OK() {
		return false
	}
	orders := Reviews(f)
	if len(orders) == 0 {
		return whyNoReview(f) == "" || ReviewRequest(f) != nil
	}
	request, last := ReviewRequest(f), orders[len(orders)-1]
	return request != nil && !last.Open() && last.Request != request.Event && !request.At.Before(last.EndedAt) && len(Judged(f).Unanswered) > 0
}

// ReviewRequest returns the review command that stands on this revision, or nil.
func ReviewRequest(f *Facts) *ledger.Command {
	if c := f.Record.Last(command.Review, command.Stop); c != nil && c.Verb == command.Review && c.Revision == f.Record.Current().Number {
		return c
	}
	return nil
}

// whyNoReview says why the review does not start by itself, or "" if it does.
func whyNoReview(f *Facts) string {
	stop := f.Record.Last(command.Stop)
	switch {
	case f.Pull.Draft:
		return "this is a draft"
	case f.People[f.Pull.Author].Role < config.RoleWrite:
		return "the author has none"
	case stop != nil && stop.Revision == f.Record.Current().Number:
		return "it was stopped"
	}
	return ""
}
