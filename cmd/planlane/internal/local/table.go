package local

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/wording"
)

var phaseColours = map[string]ansi.BasicColor{
	preparing: ansi.Cyan, running: ansi.Cyan, verifying: ansi.Cyan, reviewing: ansi.Cyan, string(state.Fixing): ansi.Cyan,
	passed: ansi.Green, string(state.Landed): ansi.Green, string(state.Verified): ansi.Green,
	stopped: ansi.Red, string(state.Failed): ansi.Red, string(state.Broken): ansi.Red,
	string(state.Asking): ansi.Yellow, string(state.Held): ansi.Yellow, string(state.Manual): ansi.Yellow, string(state.Blocked): ansi.Yellow,
}

// table returns a line for each row, none wider than width: its id, title, phase, time, cost and last action.
func table(rows []row, width int, colour bool) []string {
	const phaseWidth, timeWidth, costWidth, longestID = 9, 6, 8, 16
	var idWidth, titleWidth int
	for _, r := range rows {
		idWidth = min(max(idWidth, ansi.StringWidth(r.id)), longestID)
		titleWidth = min(max(titleWidth, ansi.StringWidth(r.title)), width/4)
	}
	lines := make([]string, len(rows))
	for i, r := range rows {
		phase := cell(r.phase, phaseWidth)
		if shade, coloured := phaseColours[r.phase]; coloured && colour {
			phase = ansi.Style{}.ForegroundColor(shade).Styled(phase)
		}
		line := fmt.Sprintf("%s  %s  %s %*s %*s  %s", cell(r.id, idWidth), cell(r.title, titleWidth), phase,
			timeWidth, clock(r.elapsed()), costWidth, cost(r.usage), escape.LogLine(escape.Label(r.action, width)))
		lines[i] = ansi.Truncate(strings.TrimRight("  "+line, " "), width, "…")
	}
	return lines
}

// cell makes untrusted text exactly this wide.
func cell(text string, width int) string {
	text = ansi.Truncate(escape.LogLine(text), width, "…")
	return text + strings.Repeat(" ", width-ansi.StringWidth(text))
}

// clock is "" for work that has not begun.
func clock(d time.Duration) string {
	if d == 0 {
		return ""
	}
	seconds := int(d.Seconds())
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

// cost is in dollars or, where nothing says what a token costs, in thousands of tokens.
func cost(usage ledger.Usage) string {
	switch {
	case usage.USD > 0:
		return fmt.Sprintf("$%.2f", usage.USD)
	case usage.Tokens() > 0:
		return wording.Thousands((usage.Tokens()+999)/1000) + "k tok"
	}
	return ""
}
