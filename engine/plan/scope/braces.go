package scope

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxAlternatives = 256
	// maxBraces bounds the parser, whose time grows with the square of their number.
	maxBraces = 16
)

// ErrTooManyAlternatives refuses braces that multiply out of hand.
var ErrTooManyAlternatives = errors.New("has braces that expand to more than 256 paths")

// ExpandBraces turns a/{b,c}.go into a/b.go and a/c.go, as a shell does.
func ExpandBraces(written string) ([]string, error) {
	if !strings.Contains(written, "{") {
		return []string{written}, nil
	}
	if len(written) > MaxPathBytes {
		return nil, ErrTooLong
	}
	if strings.Count(written, "{") > maxBraces {
		return nil, ErrTooManyAlternatives
	}
	word := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: written}}}
	if !syntax.SplitBraces(word) {
		return []string{written}, nil
	}
	var paths []string
	for expanded, err := range expand.BracesSeq(nil, word) {
		if err != nil || len(paths) == maxAlternatives {
			return nil, ErrTooManyAlternatives
		}
		paths = append(paths, expanded.Lit())
	}
	return paths, nil
}
