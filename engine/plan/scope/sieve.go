package scope

import (
	"iter"
	"slices"
	"strings"
)

// sieve finds the patterns whose key starts, or starts with, a given pattern's
// key. It is a trie laid out in sorted order.
type sieve struct {
	sorted []ID
	groups []keyGroup
	// groupOf is indexed by ID.
	groupOf []int32
}

// keyGroup is the patterns that share a key.
type keyGroup struct {
	// sorted[start:end] have the key, and sorted[end:longerEnd] extend it.
	start, end, longerEnd int32
	// shorter is the group with the longest key that starts this one, or -1.
	shorter int32
	// above counts the patterns in all such groups.
	above int32
}

func newSieve(patterns []Pattern, key func(Pattern) string) *sieve {
	s := &sieve{sorted: make([]ID, len(patterns)), groupOf: make([]int32, len(patterns))}
	keys := make([]string, len(patterns))
	for id, p := range patterns {
		s.sorted[id], keys[id] = ID(id), key(p)
	}
	slices.SortFunc(s.sorted, func(a, b ID) int { return strings.Compare(keys[a], keys[b]) })

	open := int32(-1)
	openKey := func() string { return keys[s.sorted[s.groups[open].start]] }
	for i, id := range s.sorted {
		at := int32(i)
		for open >= 0 && !strings.HasPrefix(keys[id], openKey()) {
			s.groups[open].longerEnd = at
			open = s.groups[open].shorter
		}
		if open < 0 || keys[id] != openKey() {
			group := keyGroup{start: at, longerEnd: int32(len(patterns)), shorter: open}
			if open >= 0 {
				parent := s.groups[open]
				group.above = parent.above + parent.end - parent.start
			}
			open = int32(len(s.groups))
			s.groups = append(s.groups, group)
		}
		s.groups[open].end = at + 1
		s.groupOf[id] = open
	}
	return s
}

func (s *sieve) count(id ID) int {
	group := s.groups[s.groupOf[id]]
	return int(group.above + group.longerEnd - group.start)
}

func (s *sieve) candidates(id ID) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		group := s.groups[s.groupOf[id]]
		for ids := s.sorted[group.start:group.longerEnd]; ; ids = s.sorted[group.start:group.end] {
			for _, candidate := range ids {
				if !yield(candidate) {
					return
				}
			}
			if group.shorter < 0 {
				return
			}
			group = s.groups[group.shorter]
		}
	}
}
