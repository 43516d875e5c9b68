package scope

import (
	"errors"
	"slices"
	"strings"
)

// ErrTooComplex refuses patterns whose overlaps grow with the square of their number.
var ErrTooComplex = errors.New("the globs need more than ten million comparisons")

const (
	maxComparisons = 10_000_000
	// keepCost charges for memory: a result that is kept counts as this many comparisons.
	keepCost = 8
	// fewCandidates, for each pattern, are quicker to compare than to sieve again.
	fewCandidates = 8
)

// budget is the number of comparisons spent.
type budget int

func (b *budget) spend(cost int) bool {
	*b += budget(cost)
	return *b <= maxComparisons
}

// ID stands for a pattern in an Index.
type ID int32

// Index knows which of its patterns overlap. Add them all, then call Link.
type Index struct {
	patterns   []Pattern
	ids        map[Pattern]ID
	neighbours [][]ID
}

// Add returns the same ID for the same pattern.
func (x *Index) Add(p Pattern) ID {
	id, known := x.ids[p]
	if !known {
		if x.ids == nil {
			x.ids = map[Pattern]ID{}
		}
		id = ID(len(x.patterns))
		x.ids[p] = id
		x.patterns = append(x.patterns, p)
	}
	return id
}

// Len is one more than the highest ID.
func (x *Index) Len() int { return len(x.patterns) }

// Pattern returns the pattern that id stands for.
func (x *Index) Pattern(id ID) Pattern { return x.patterns[id] }

// Neighbours returns the other patterns that overlap this one.
func (x *Index) Neighbours(id ID) []ID { return x.neighbours[id] }

// Link finds every overlap. Plain paths are looked up, and each glob is
// compared only with the patterns that pass its finest sieve.
func (x *Index) Link() error {
	x.neighbours = make([][]ID, len(x.patterns))
	var globs []ID
	for id, p := range x.patterns {
		if !p.IsLiteral() {
			globs = append(globs, ID(id))
		}
		for dir := p.parent(); dir != ""; dir = dir.parent() {
			if file, found := x.ids[dir]; found && dir.IsLiteral() && !dir.intersects(p) {
				x.connect(file, ID(id))
			}
		}
	}
	var spent budget
	for i, sieve := range x.finestSieves(globs) {
		glob, p := globs[i], x.patterns[globs[i]]
		for other := range sieve.candidates(glob) {
			q := x.patterns[other]
			// Two globs find each other, so one of them can skip the pair.
			if other <= glob && !q.IsLiteral() {
				continue
			}
			cost := 1 + len(p)*len(q)/4096
			if p.intersects(q) {
				x.connect(glob, other)
				cost += keepCost
			}
			if !spent.spend(cost) {
				return ErrTooComplex
			}
		}
	}
	return nil
}

func (x *Index) connect(a, b ID) {
	x.neighbours[a] = append(x.neighbours[a], b)
	x.neighbours[b] = append(x.neighbours[b], a)
}

// finestSieves returns, for each glob, the sieve that leaves it the fewest candidates.
func (x *Index) finestSieves(globs []ID) []*sieve {
	finest := make([]*sieve, len(globs))
	if len(globs) == 0 {
		return finest
	}
	for _, key := range sieveKeys() {
		next, total := newSieve(x.patterns, key), 0
		for i, glob := range globs {
			if finest[i] == nil || next.count(glob) < finest[i].count(glob) {
				finest[i] = next
			}
			total += finest[i].count(glob)
		}
		if total <= fewCandidates*len(x.patterns) {
			break
		}
	}
	return finest
}

// sieveKeys are ways to take fixed text from a pattern such that, if some path
// matches two patterns, the text of one starts with the text of the other.
func sieveKeys() []func(Pattern) string {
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
}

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
