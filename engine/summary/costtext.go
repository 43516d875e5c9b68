package summary

import (
	"fmt"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// Cost spells what a usage cost.
func Cost(u ledger.Usage) string {
	if u.USD == 0 && u.InputTokens+u.OutputTokens > 0 {
		return "no price set"
	}
	return wording.Dollars(u.USD)
}

// Amounts spells those of the two that are above zero.
func Amounts(tokens int64, usd float64) (words []string) {
	if tokens > 0 {
		words = append(words, wording.Thousands(tokens)+" tokens")
	}
	if usd > 0 {
		words = append(words, wording.Dollars(usd))
	}
	return words
}

// EstimateNote follows a sentence about spend. It is "" if nothing had to be estimated.
func EstimateNote(estimate ledger.Usage) string {
	words := Amounts(estimate.Tokens(), estimate.USD)
	if len(words) == 0 {
		return ""
	}
	return " The budget is charged an estimate of " + strings.Join(words, " and ") + " for jobs that started and gave no account."
}

func spendLine(u ledger.Usage) string {
	return fmt.Sprintf("- %s: %s tokens in, %s out, %s", escape.Name(u.Model), wording.Thousands(u.InputTokens), wording.Thousands(u.OutputTokens), Cost(u))
}

func spendTotal(s Spend) string {
	tokens := wording.Thousands(s.Total.Tokens()) + " tokens, "
	switch {
	case len(s.Unpriced) == 0:
		return tokens + Cost(s.Total)
	case s.Total.USD == 0:
		return tokens + "cost unknown"
	}
	return tokens + "more than " + Cost(s.Total)
}

func spendNote(s Spend) string {
	note := "In all, with reviews and failed tries: " + spendTotal(s) + "."
	if len(s.Unpriced) > 0 {
		note += " No price is set for " + escape.Phrase(wording.List(s.Unpriced)) + "."
	}
	if s.Unaccounted > 0 {
		note += " The figures leave out " + wording.Count(s.Unaccounted, "model run") + " that gave no account." + EstimateNote(s.Estimate)
	}
	return note
}

func timeSaved(t Time) string {
	if t.Saved() == 0 {
		return "no time"
	}
	return wording.Span(t.Saved())
}

func timeNote(t Time) string {
	note := "Compared with running one lane at a time, " + timeSaved(t) + " was saved."
	if t.Serial > 0 {
		note += fmt.Sprintf(" One after another, the lanes would have taken %s. As they ran, they took %s from start to commit.", wording.Span(t.Serial), wording.Span(t.Elapsed))
	}
	return note
}
