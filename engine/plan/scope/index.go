package scope

import (
	"errors"
	"strings"
)

// ErrTooComplex refuses patterns whose overlaps grow with the square of their number.
var ErrTooComplex = errors.New("the paths and globs are too many to compare with each other")

const (
	// MaxSteps bounds the work on all the scopes of one Layout. A step takes about a tenth of a microsecond.
	MaxSteps = 6_000_000
	// keepCost charges for memory: a result that is kept counts as this many steps.
	keepCost = 24
)

// budget is the number of steps spent.
type budget int

func (b *budget) spend(cost int) bool {
	*b += budget(cost)
	return *b <= MaxSteps
}

// walkCost is that of looking up each folder above a pattern.
func walkCost(p Pattern) int { return (1 + strings.Count(string(p), "/")) * (1 + len(p)/32) }

// meetCost is the most that it costs to compare two patterns.
func meetCost(p, q Pattern) int {
	pairsOfSegments := strings.Count(string(p), "/") * strings.Count(string(q), "/")
	return 3 + len(p)*len(q)/64 + pairsOfSegments/2
}

// ID stands for a pattern in an Index.
type ID int32

// Index knows which of its patterns overlap. Add them all, then call Link.
type Index struct {
	patterns   []Pattern
	ids        map[Pattern]ID
	neighbours [][]ID
	spent      *budget
}

// NewIndex returns an empty index whose work counts with the layout's. The zero Index counts by itself.
func (l *Layout) NewIndex() Index { return Index{spent: &l.links.spent} }

// Spend charges for work on the index's results, and reports whether any more may be done.
func (x *Index) Spend(steps int) bool {
	if x.spent == nil {
		x.spent = new(budget)
	}
	return x.spent.spend(steps)
}

// Add returns the same ID for the same pattern.
func (x *Index) Add(p Pattern) ID {
	id, known := x.ids[p]
	if !known {
		if x.ids == nil {
			x.ids = map[Pattern]ID{}
		}
		x.Spend(keepCost + walkCost(p))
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
// compared only with the patterns that no sieve tells from it.
func (x *Index) Link() error {
	x.neighbours = make([][]ID, len(x.patterns))
	var globs []sifted
	all := make([]sifted, len(x.patterns))
	for id, p := range x.patterns {
		if !x.Spend(1) {
			return ErrTooComplex
		}
		all[id].id = ID(id)
		if !p.IsLiteral() {
			globs = append(globs, all[id])
		}
		for dir := p.parent(); dir != ""; dir = dir.parent() {
			file, found := x.ids[dir]
			if !found || !x.Spend(keepCost+walkCost(p)) {
				continue
			}
			if dir.IsLiteral() && !dir.intersects(p) {
				x.connect(file, ID(id))
			}
		}
	}
	if !x.sift(globs, all, sieveKeys) || !x.Spend(0) {
		return ErrTooComplex
	}
	return nil
}

// compare tries each of globs against each of others. It reports false once
// the budget is spent.
func (x *Index) compare(globs, others []sifted) bool {
	for _, glob := range globs {
		for _, other := range others {
			p, q := x.patterns[glob.id], x.patterns[other.id]
			// Two globs find each other, so one of them can skip the pair.
			if other.id <= glob.id && !q.IsLiteral() {
				continue
			}
			cost := meetCost(p, q)
			if p.intersects(q) {
				x.connect(glob.id, other.id)
				cost += keepCost
			}
			if !x.Spend(cost) {
				return false
			}
		}
	}
	return true
}

func (x *Index) connect(a, b ID) {
	x.neighbours[a] = append(x.neighbours[a], b)
	x.neighbours[b] = append(x.neighbours[b], a)
}
