package gateway

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// maxNesting is far more than a message has. It keeps the search linear in the request's size.
const maxNesting = 24

var (
	// Under such a key, each API takes the address of an image or a file in place of its bytes.
	addressKey = regexp.MustCompile(`(?i)(ur[il]|file_?data)$`)
	// These hold a tool's definition, arguments or answer, in which the provider fetches nothing.
	toolKey = regexp.MustCompile(`^(tools|toolConfig|args|response|input)$`)
)

// checkAddresses refuses a request that has the provider fetch something. Its address could carry data past the jail's network rules.
func checkAddresses(value gjson.Result, depth int) error {
	if depth > maxNesting {
		return errors.New("the request is nested too deeply")
	}
	for key, inner := range value.ForEach {
		// At the top, the Responses API has its messages under this name.
		holdsMessages := depth == 0 && key.Str == "input"
		switch {
		case toolKey.MatchString(key.Str) && !holdsMessages:
		case inner.Type == gjson.JSON:
			if err := checkAddresses(inner, depth+1); err != nil {
				return err
			}
		case addressKey.MatchString(key.Str) && isAddress(inner.Str):
			return fmt.Errorf("the request has the provider fetch %.80q, outside the jail; send the bytes themselves", inner.Str)
		}
	}
	return nil
}

// isAddress is false for bytes, which come as base64 or as a data URL.
func isAddress(text string) bool {
	return strings.ContainsAny(text, ":.") && !strings.HasPrefix(text, "data:")
}
