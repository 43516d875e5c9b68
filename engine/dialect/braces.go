package dialect

import "strings"

// maxExpansions bounds the paths that one pattern may stand for.
const maxExpansions = 256

// expandBraces turns a/{b,c}.go into a/b.go and a/c.go. Braces with no comma,
// as in {id}.tsx, are part of the name. It reports false past maxExpansions.
func expandBraces(pattern string) ([]string, bool) {
	if strings.Count(pattern, ",") >= maxExpansions && strings.Contains(pattern, "{") {
		return nil, false
	}
	var paths []string
	for pending := []string{pattern}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		marks := firstAlternatives(next)
		if marks == nil {
			paths = append(paths, next)
		}
		for i := len(marks) - 1; i > 0; i-- {
			pending = append(pending, next[:marks[0]]+strings.TrimSpace(next[marks[i-1]+1:marks[i]])+next[marks[len(marks)-1]+1:])
		}
		if len(paths)+len(pending) > maxExpansions {
			return nil, false
		}
	}
	return paths, true
}

// firstAlternatives returns the offsets of the braces and commas of the first
// outermost group that has a comma.
func firstAlternatives(pattern string) []int {
	var open [][]int
	var first []int
	for i := range len(pattern) {
		switch last := len(open) - 1; {
		case pattern[i] == '{':
			open = append(open, []int{i})
		case last < 0:
		case pattern[i] == ',':
			open[last] = append(open[last], i)
		case pattern[i] == '}':
			if len(open[last]) > 1 && (first == nil || open[last][0] < first[0]) {
				first = append(open[last], i) //nolint:gocritic // The group is closed, so its slice is free.
			}
			open = open[:last]
		}
	}
	return first
}
