package scope

import (
	"slices"
	"sort"
	"strings"
)

// fewPatterns are quicker to compare with any number of others than to sift.
const fewPatterns = 8

// sifted is a pattern with its key under the sieve at hand.
type sifted struct {
	id  ID
	key string
}

// sift splits globs × others into the smaller products whose keys agree, key
// after key, and compares what is left. Each pair is in one product at most.
// It reports false once the budget is spent.
func (x *Index) sift(globs, others []sifted, keys []func(Pattern) string) bool {
	if len(keys) == 0 || min(len(globs), len(others)) <= fewPatterns {
		return x.compare(globs, others)
	}
	globs, others = x.sortedBy(keys[0], globs), x.sortedBy(keys[0], others)
	if !x.Spend(0) {
		return false
	}
	for rest := globs; len(rest) > 0; {
		same, _ := startingWith(rest, rest[0].key)
		_, matching := startingWith(others, rest[0].key)
		if !x.sift(same, matching, keys[1:]) {
			return false
		}
		rest = rest[len(same):]
	}
	for rest := others; len(rest) > 0; {
		same, _ := startingWith(rest, rest[0].key)
		done, matching := startingWith(globs, rest[0].key)
		if !x.sift(matching[len(done):], same, keys[1:]) {
			return false
		}
		rest = rest[len(same):]
	}
	return true
}

func (x *Index) sortedBy(key func(Pattern) string, patterns []sifted) []sifted {
	sorted := make([]sifted, len(patterns))
	for i, p := range patterns {
		x.Spend(4 + len(x.patterns[p.id])/16)
		sorted[i] = sifted{p.id, key(x.patterns[p.id])}
	}
	slices.SortFunc(sorted, func(a, b sifted) int { return strings.Compare(a.key, b.key) })
	return sorted
}

// startingWith returns the patterns with just this key, and all whose keys start with it.
func startingWith(sorted []sifted, key string) (same, all []sifted) {
	all = sorted[sort.Search(len(sorted), func(i int) bool { return sorted[i].key >= key }):]
	all = all[:sort.Search(len(all), func(i int) bool { return !strings.HasPrefix(all[i].key, key) })]
	return all[:sort.Search(len(all), func(i int) bool { return all[i].key != key })], all
}

// sieveKeys are ways to take fixed text from a pattern such that, if some path
// matches two patterns, the text of one starts with the text of the other.
var sieveKeys = func() []func(Pattern) string {
	keys := []func(Pattern) string{
		func(p Pattern) string { return head(string(p)) },
		func(p Pattern) string { return tail("/" + string(p)) },
	}
	const deepest = 6
	for depth := range deepest {
		for _, fromEnd := range []bool{true, false} {
			for _, end := range []func(string) string{head, tail} {
				keys = append(keys, func(p Pattern) string { return end(p.segmentAt(depth, fromEnd)) })
			}
		}
	}
	return keys
}()

// head is the text before the first wildcard. Without one, a final NUL keeps
// it from being the start of longer text.
func head(text string) string {
	if i := strings.IndexAny(text, "*?"); i >= 0 {
		return text[:i]
	}
	return text + "\x00"
}

// tail is the head of text read backwards.
func tail(text string) string {
	backwards := []byte(text)
	slices.Reverse(backwards)
	return head(string(backwards))
}

// segmentAt returns what every path in p has at this depth: "" if it has
// nothing there, and "*" if a ** comes first.
func (p Pattern) segmentAt(depth int, fromEnd bool) string {
	var buffer [16]string
	segments := p.segments(buffer[:0])
	if fromEnd {
		slices.Reverse(segments)
	}
	switch {
	case slices.Contains(segments[:min(depth+1, len(segments))], "**"):
		return "*"
	case depth >= len(segments):
		return ""
	}
	return segments[depth]
}
