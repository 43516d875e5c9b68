package checks

import (
	"strings"

	"planlane/engine/ledger"
)

// estimateNote follows a sentence about spend. It is "" if nothing had to be estimated.
func estimateNote(estimate ledger.Usage) string {
	words := amounts(estimate.Tokens(), estimate.USD)
	if len(words) == 0 {
		return ""
	}
	return " The budget is charged an estimate of " + strings.Join(words, " and ") + " for jobs that started and gave no account."
}
