package schedule

import (
	"iter"
	"slices"
	"sort"

	"planlane/engine/plan/scope"
)

// Writes says what each lane writes.
type Writes struct {
	lanes [][]scope.ID
	// busier holds the overlapping scopes that more lanes use than this one. The
	// less used scope of each pair does the pair's work, so a directory that
	// thousands of lanes name is not compared with its files once for each.
	busier [][]scope.ID
}

// NewWrites takes a linked index and each lane's scopes in it.
func NewWrites(index *scope.Index, lanes [][]scope.ID) *Writes {
	users := make([]int, index.Len())
	for _, scopes := range lanes {
		for _, id := range scopes {
			users[id]++
		}
	}
	w := &Writes{lanes: lanes, busier: make([][]scope.ID, index.Len())}
	for id := range scope.ID(index.Len()) {
		for _, other := range index.Neighbours(id) {
			if users[other] > users[id] || users[other] == users[id] && other > id {
				w.busier[id] = append(w.busier[id], other)
			}
		}
	}
	return w
}

// Steps estimates the work of scheduling, which looks at each overlap of each lane's scopes.
func (w *Writes) Steps() int {
	const perOverlap = 12
	steps := 0
	for _, scopes := range w.lanes {
		for _, id := range scopes {
			steps += perOverlap * len(w.busier[id])
		}
	}
	return steps
}

// board records in which numbered slots each scope is written.
type board struct {
	*Writes
	// own has the slots that write a scope itself, and near those that write a
	// less used scope that overlaps it.
	own, near []slots
}

func (w *Writes) newBoard() *board {
	return &board{Writes: w, own: make([]slots, len(w.busier)), near: make([]slots, len(w.busier))}
}

func (b *board) put(slot int, lanes ...int) {
	for _, lane := range lanes {
		for _, id := range b.lanes[lane] {
			b.own[id].add(slot)
			for _, other := range b.busier[id] {
				b.near[other].add(slot)
			}
		}
	}
}

// against yields sets of slots that together hold every one that collides with id.
func (b *board) against(id scope.ID) iter.Seq[slots] {
	return func(yield func(slots) bool) {
		if !yield(b.own[id]) || !yield(b.near[id]) {
			return
		}
		for _, other := range b.busier[id] {
			if !yield(b.own[other]) {
				return
			}
		}
	}
}

// maxRounds keeps the search for a gap linear where a job's scopes take turns
// over thousands of slots. Past it, the job goes after all that it collides with.
const maxRounds = 64

// firstFree returns the first slot at or after from that is not closed and
// holds nothing that the job collides with.
func (b *board) firstFree(job Job, from int, closed slots) int {
	for round := 0; ; round++ {
		if round == maxRounds {
			from = max(from, b.pastLast(job))
		}
		slot := closed.nextFree(from)
		for _, lane := range job {
			for _, id := range b.lanes[lane] {
				for taken := range b.against(id) {
					slot = taken.nextFree(slot)
				}
			}
		}
		if slot == from {
			return slot
		}
		from = slot
	}
}

// firstTaken returns the first slot at or after from that collides with id.
func (b *board) firstTaken(id scope.ID, from int) (slot int, found bool) {
	for taken := range b.against(id) {
		if i := taken.search(from); i < len(taken) {
			if next := max(from, taken[i].start); !found || next < slot {
				slot = next
				found = true
			}
		}
	}
	return slot, found
}

// pastLast returns the slot after the last one that collides with the job.
func (b *board) pastLast(job Job) int {
	slot := 0
	for _, lane := range job {
		for _, id := range b.lanes[lane] {
			for taken := range b.against(id) {
				if len(taken) > 0 {
					slot = max(slot, taken[len(taken)-1].end)
				}
			}
		}
	}
	return slot
}

// slots is a set of numbers, as sorted runs with gaps between them.
type slots []run

type run struct{ start, end int }

// search returns the index of the first run that holds slot or comes after it.
func (s slots) search(slot int) int {
	return sort.Search(len(s), func(i int) bool { return s[i].end > slot })
}

func (s slots) nextFree(from int) int {
	if i := s.search(from); i < len(s) && s[i].start <= from {
		return s[i].end
	}
	return from
}

func (s *slots) add(slot int) {
	runs := *s
	first := runs.search(slot - 1)
	merged := run{slot, slot + 1}
	last := first
	for ; last < len(runs) && runs[last].start <= merged.end; last++ {
		merged = run{min(merged.start, runs[last].start), max(merged.end, runs[last].end)}
	}
	*s = slices.Replace(runs, first, last, merged)
}
