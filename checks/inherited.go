package checks

import (
	"fmt"

	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// inheritedLines lists the unsettled work that the pull request holds of others. A dismissed one stays in the list.
func (p Pull) inheritedLines() []string {
	return convert(p.Inherited, func(debt ledger.Debt) string {
		icon := "❌"
		text := escape.Phrase(wording.Sentence(debt.Reason))
		if c := gate.DebtDismissal(&p.Facts, debt); c != nil {
			icon = "⚠️"
			text += " " + escape.Phrase(fmt.Sprintf("Dismissed by %s: %s", c.Actor, c.Reason))
		}
		return gateLine(icon, fmt.Sprintf("Unsettled work of #%d", debt.Pull), text)
	})
}
