package checks

import (
	"strings"

	"planlane/engine/escape"
	"planlane/engine/run"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// costLines say, among the gates, what has been spent and how much can be. There are none if no model has a price.
func (p Pull) costLines(forecast run.Forecast) []string {
	limits := run.CurrentLimits(p.State)
	if limits.Spent == 0 && len(limits.Unpriced) == len(p.Config.Classes.Selected()) {
		return nil
	}
	spent := wording.Dollars(limits.Spent) + " so far"
	if p.Spend.Estimate.USD > 0 {
		spent += ", of which " + wording.Dollars(p.Spend.Estimate.USD) + " is an estimate"
	}
	sentences := []string{spent + "."}
	switch {
	case p.offersRun(forecast):
		sentences = append(sentences, "A run "+LimitWords(run.LimitsOfNewRun(p.State)))
	case len(p.Open) > 0 && p.Run.Requested():
		sentences = []string{spent + ", without the jobs at work.", "The run " + LimitWords(limits)}
	}
	if len(limits.Unpriced) > 0 {
		sentences = append(sentences, "This leaves out the models with no price, which have only token caps: "+wording.List(limits.Unpriced)+".")
	}
	return []string{gateLine("💵", "Cost", escape.Phrase(strings.Join(sentences, " ")))}
}

// LimitWords completes a sentence that starts with "A run", in plain text.
func LimitWords(limits run.Limits) string {
	if limits.Most == 0 {
		return "has no cap in dollars."
	}
	most := wording.Dollars(max(limits.Most, limits.Spent))
	if limits.PauseAt == 0 {
		return "can take the total to " + most + " at most."
	}
	return "costs " + most + " at most. After " + wording.Dollars(limits.PauseAt) + ", it asks before it starts more work."
}

// capLine is what one model may use.
func (p Pull) capLine() string {
	each := p.Config.Budget
	caps := summary.Amounts(each.Tokens, run.CurrentLimits(p.State).Each)
	caps = append(caps, wording.Span(each.Timeout))
	return "- Each agent or reviewer is stopped after " + strings.Join(caps, " or ") + ". A reply that has begun by then is still billed."
}
