package dialect

import (
	"fmt"
	"strings"
)

// Text returns a file's content as UTF-8 with Unix line endings, which is the form that Replace takes.
func Text(content []byte) string { return strings.ReplaceAll(decode(content), "\r\n", "\n") }

// Replace puts new text in the place of old text that occurs exactly once. The
// file keeps its encoding and its line endings.
func Replace(content []byte, old, replacement string) ([]byte, error) {
	text := decode(content)
	if strings.Contains(text, "\r\n") {
		windows := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		old, replacement = windows.Replace(old), windows.Replace(replacement)
	}
	if count := strings.Count(text, old); count != 1 || old == "" {
		return nil, fmt.Errorf("the old text occurs %d times, and must occur once", count)
	}
	return encode(content, strings.Replace(text, old, replacement, 1))
}
