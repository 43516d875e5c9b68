// Package textfile turns the bytes of a file, as an editor saved it, into text, and back.
package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads UTF-8, or UTF-16 with a byte order mark. It keeps line endings,
// and bytes that are not UTF-8, so that Encode can write an edited text back.
func Decode(content []byte) string {
	// The decoder replaces what it cannot read, so it does not fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(text)
}

// Text returns a file as valid UTF-8 with Unix line endings.
func Text(content []byte) string {
	return strings.ToValidUTF8(strings.ReplaceAll(Decode(content), "\r\n", "\n"), "\ufffd")
}

// Encode writes text in the encoding of original.
func Encode(original []byte, text string) ([]byte, error) {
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
