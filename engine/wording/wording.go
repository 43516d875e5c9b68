// Package wording spells counts, lists and durations for messages.
package wording

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Count spells a number of things, such as "1 lane" or "2 lanes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if noun == "criterion" {
		return fmt.Sprintf("%d criteria", n)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few names for a sentence.
func List(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// Lanes names lanes for a sentence, such as "lane 1" or "lanes 1, 2".
func Lanes(ids []string) string {
	if len(ids) == 1 {
		return "lane " + ids[0]
	}
	return "lanes " + List(ids)
}

// Sentence ends text with a full stop, unless it has its own ending.
func Sentence(text string) string {
	if strings.HasSuffix(text, "?") {
		return text
	}
	return strings.TrimSuffix(text, ".") + "."
}

// Short abbreviates a commit's SHA.
func Short(commit string) string { return commit[:min(len(commit), 7)] }

// Capital starts text with a capital letter.
func Capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// Thousands spells a count that is not negative.
func Thousands(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", Thousands(n/1000), n%1000)
}

// Dollars spells US dollars, with cents unless there are none. It rounds up, so that a cap is never shown lower than it is.
func Dollars(usd float64) string {
	// The margin is for sums such as 0.1 + 0.2, which are a little over.
	cents := int64(math.Ceil(usd*100 - 1e-6))
	return strings.TrimSuffix(fmt.Sprintf("$%s.%02d", Thousands(cents/100), cents%100), ".00")
}

// Span spells a duration in its two largest units.
func Span(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	switch {
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", seconds/60, seconds%60), " 0 s")
	}
	return strings.TrimSuffix(fmt.Sprintf("%d h %d min", seconds/3600, seconds%3600/60), " 0 min")
}

// Fit joins the first lines, up to budget bytes, and counts those that are left.
func Fit(lines []string, budget int) (_ string, left int) {
	shown := 0
	for ; shown < len(lines) && len(lines[shown]) < budget; shown++ {
		budget -= len(lines[shown]) + 1
	}
	return strings.Join(lines[:shown], "\n"), len(lines) - shown
}

// Each spells each of the items.
func Each[T any](items []T, spell func(T) string) []string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return spelled
}
