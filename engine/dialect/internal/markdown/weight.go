package markdown

import "strings"

// Weight counts the lines of source that are not blank, at far less cost than
// parsing it. A line that opens several lists or quotes counts once for each.
func Weight(source string) int {
	weight := 0
	for content := range strings.FieldsFuncSeq(source, func(r rune) bool { return r == '\n' || r == '\r' }) {
		_, rest, markers := splitPrefix(content)
		if rest != "" || markers > 0 {
			weight += max(markers, 1)
		}
	}
	return weight
}
