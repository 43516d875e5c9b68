package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/prose"
)

// index finds lanes by the ways that plans spell their ids.
type index struct {
	exact, loose map[string]*draft
	below        map[string][]*draft
	// sorted is the order in which ranges run.
	sorted   []*draft
	position map[*draft]int
	// prefixes holds the letters that ids start with.
	prefixes map[string]bool
}

func (r *reading) lookup() *index {
	if r.index != nil {
		return r.index
	}
	x := &index{exact: map[string]*draft{}, loose: map[string]*draft{}, prefixes: map[string]bool{"": true}}
	for _, lane := range slices.Backward(r.lanes) {
		key := looseID(lane.ID)
		x.exact[lane.ID] = lane
		x.loose[key] = lane
		x.prefixes[prefixOf(key)] = true
	}
	r.index = x
	return x
}

func (x *index) find(id string) *draft {
	if lane := x.exact[id]; lane != nil {
		return lane
	}
	return x.loose[looseID(id)]
}

// isSpeltAsLanes reports whether an id starts with the same letters as a lane's.
func (r *reading) isSpeltAsLanes(id string) bool { return r.lookup().prefixes[prefixOf(looseID(id))] }

// looseID makes T001, t1, TASK-1 and 1 the same.
func looseID(id string) string {
	id = strings.ToLower(id)
	if slash := strings.LastIndexByte(id, '/'); slash >= 0 {
		return id[:slash+1] + looseID(id[slash+1:])
	}
	if prefix := prefixOf(id); prefix != id && slices.Contains([]string{"t", "t-", "task", "task-"}, prefix) {
		id = id[len(prefix):]
	}
	if !strings.Contains(id, "0") {
		return id
	}
	var out strings.Builder
	for id != "" {
		var chunk string
		chunk, id = nextChunk(id)
		out.WriteString(chunk)
	}
	return out.String()
}

func prefixOf(id string) string {
	if digit := strings.IndexAny(id, digits); digit >= 0 {
		return id[:digit]
	}
	return id
}

const digits = "0123456789"

// nextChunk cuts off a number, less its leading zeros, or the text up to the next number.
func nextChunk(s string) (chunk, rest string) {
	rest = strings.TrimLeft(s, digits)
	if rest == s {
		chunk = prefixOf(s)
		return chunk, s[len(chunk):]
	}
	return cmp.Or(strings.TrimLeft(s[:len(s)-len(rest)], "0"), "0"), rest
}

// compareNaturally puts 2 before 10.
func compareNaturally(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		var left, right string
		left, x = nextChunk(x)
		right, y = nextChunk(y)
		if strings.ContainsAny(left, digits) && strings.ContainsAny(right, digits) && len(left) != len(right) {
			return cmp.Compare(len(left), len(right))
		}
		if left != right {
			return cmp.Compare(left, right)
		}
		if x == "" || y == "" {
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
		}
	}
	return cmp.Compare(a, b)
}

// named returns the lane with an id, or else those below it: 3 and 3.x stand for 3.1, 3.2 and 3a.
func (r *reading) named(id string) []*draft {
	x := r.lookup()
	if lane := x.find(id); lane != nil {
		return []*draft{lane}
	}
	if x.below == nil {
		x.below = map[string][]*draft{}
		for _, lane := range r.lanes {
			for key, i := looseID(lane.ID), 1; i < min(len(key), maxIDBytes); i++ {
				if isDigit(key[i-1]) && !isDigit(key[i]) && key[i] != '/' {
					x.below[key[:i]] = append(x.below[key[:i]], lane)
				}
			}
		}
	}
	return x.below[strings.TrimSuffix(looseID(id), ".x")]
}

const maxIDBytes = 64

func isNumber(text string) bool { return text != "" && strings.Trim(text, digits) == "" }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// resolve returns the lanes that a reference names, and the ids that name none.
func (r *reading) resolve(reference prose.Reference) (lanes []*draft, unknown []string) {
	first := reference.First
	last := reference.Last
	if last == "" {
		lanes = r.named(first)
		if lanes == nil {
			first, last = r.splitRange(first)
		}
	}
	if last != "" {
		lanes, unknown = r.span(first, last)
	} else if lanes == nil {
		unknown = []string{first}
	}
	if !r.countEdges(len(lanes)) {
		return nil, nil
	}
	return lanes, unknown
}

// countEdges counts dependencies, and reports whether the plan is still within its limit.
func (r *reading) countEdges(edges int) bool {
	r.edges += edges
	if r.edges > maxEdges {
		r.refuseOversized(r.lanes[0].Source, 1, fmt.Sprintf("the plan states more than %d dependencies, once ranges are expanded", maxEdges))
	}
	return !r.plan.Oversized
}

// splitRange reads 2-5 as a range, now that no lane has that id.
func (r *reading) splitRange(id string) (first, last string) {
	for i := range len(id) {
		if id[i] == '-' && r.named(id[:i]) != nil {
			return id[:i], id[i+1:]
		}
	}
	return id, ""
}

func (r *reading) span(first, last string) (lanes []*draft, unknown []string) {
	if r.plan.Oversized {
		return nil, nil
	}
	from, to := r.named(first), r.named(last)
	// F1-4 ends at F4, and 2.1-3 at 2.3.
	if sameStem := r.named(strings.TrimRight(first, digits) + last); sameStem != nil {
		to = sameStem
	}
	if from == nil {
		unknown = append(unknown, first)
	}
	if to == nil {
		unknown = append(unknown, last)
	}
	if unknown != nil {
		return slices.Concat(from, to), unknown
	}
	x := r.lookup()
	if x.sorted == nil {
		x.sorted = slices.Clone(r.lanes)
		x.position = map[*draft]int{}
		slices.SortStableFunc(x.sorted, func(a, b *draft) int {
			return cmp.Or(cmp.Compare(a.restarts, b.restarts), compareNaturally(a.ID, b.ID))
		})
		for i, lane := range x.sorted {
			x.position[lane] = i
		}
	}
	if start, end := x.position[from[0]], x.position[to[len(to)-1]]; start <= end {
		return x.sorted[start : end+1], nil
	}
	return slices.Concat(from, to), nil
}

// known returns the lanes of this plan that references name.
func (r *reading) known(references []prose.Reference) []*draft {
	var all []*draft
	for _, reference := range references {
		if !reference.Foreign {
			lanes, _ := r.resolve(reference)
			all = append(all, lanes...)
		}
	}
	return all
}
