package checks

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"planlane/engine/gate"
	"planlane/engine/ledger"
)

// name shows the id of a lane or a model.
func name(id string) string { return Code(label(id, maxTitle)) }

func reviewName(wave int, round *ledger.Round) string {
	return (&gate.Inspection{Wave: wave, Round: *round}).Name()
}

// roundName tells the reviews of one diff apart.
func roundName(wave int, round *ledger.Round) string {
	if round.Number == 0 {
		return reviewName(wave, round)
	}
	return fmt.Sprintf("%s, after fix %d", reviewName(wave, round), round.Number)
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// sentence ends text with a stop, unless it has one.
func sentence(text string) string {
	if text = strings.TrimSpace(text); strings.TrimRight(text, ".?!…") != text {
		return text
	}
	return text + "."
}

// thousands spells a count that is not negative.
func thousands(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

// span spells a duration in its two largest units.
func span(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	switch {
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", seconds/60, seconds%60), " 0 s")
	}
	return strings.TrimSuffix(fmt.Sprintf("%d h %d min", seconds/3600, seconds%3600/60), " 0 min")
}
