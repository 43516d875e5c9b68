package plan

import "slices"

// Distinct keeps the first of each id, path or command, in order. Like slices.Compact, it changes items.
func Distinct(items []string) []string {
	if len(items) < 2 {
		return items
	}
	seen := make(map[string]bool, len(items))
	return slices.DeleteFunc(items, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
