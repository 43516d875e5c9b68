package dialect

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode leaves bytes that are not UTF-8 as they are, so that edits keep them.
func decode(content []byte) string {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return string(content)
	}
	return string(decoded)
}

// encode writes text in the encoding of original.
func encode(original []byte, text string) ([]byte, error) {
	switch {
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(original, []byte("\ufeff")):
		return []byte("\ufeff" + text), nil
	}
	return []byte(text), nil
}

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
