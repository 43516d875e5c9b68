package markdown

import (
	"strings"
	"unicode"
)

const (
	maxLabelBytes = 120
	maxLabelWords = 5
)

// SplitLabel splits "**Name (note):** value" into "name" and "value". A line
// that is all bold is a label with no value. The label is empty if there is none.
func SplitLabel(s string) (label, value string) {
	head := s[:min(len(s), maxLabelBytes)]
	head, _, _ = strings.Cut(head, "\n")
	colon := strings.IndexByte(head, ':')
	width := 1
	if wide := strings.Index(head, "："); wide >= 0 && (colon < 0 || wide < colon) {
		colon = wide
		width = len("：")
	}
	if colon < 0 {
		if len(head) > 4 && strings.HasPrefix(head, "**") && strings.Index(head[2:], "**") == len(head)-4 {
			return labelOf(head), strings.TrimSpace(s[len(head):])
		}
		return "", ""
	}
	value = s[colon+width:]
	label = labelOf(head[:colon])
	if label == "" || strings.HasPrefix(value, "//") || strings.HasPrefix(value, `\`) {
		return "", ""
	}
	// In "**Name:** value" the emphasis closes after the colon.
	for _, emphasis := range []string{"**", "__", "*", "_"} {
		if strings.Count(head[:colon], emphasis)%2 == 1 && strings.HasPrefix(value, emphasis) {
			value = value[len(emphasis):]
			break
		}
	}
	return label, strings.TrimSpace(value)
}

func labelOf(s string) string {
	if note := strings.IndexAny(s, "(（"); note > 0 {
		if !strings.ContainsAny(s[note:], ")）") {
			return ""
		}
		s = s[:note]
	}
	if len(s) > maxLabelBytes || strings.ContainsAny(s, "`,<[\"'") {
		return ""
	}
	s = strings.TrimFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if strings.ContainsAny(s, "_*\t") || strings.Contains(s, "  ") {
		s = strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == '_' || r == '*' || unicode.IsSpace(r) }), " ")
	}
	if first, _, _ := strings.Cut(s, " / "); strings.Count(first, " ") >= maxLabelWords || strings.Contains(s, "/") && strings.Contains(s, ".") {
		return ""
	}
	return strings.ToLower(s)
}
