// Package scope decides which paths a lane can write, and whether two lanes
// can write the same one.
package scope

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Pattern is a set of paths relative to the repository's root, with letter
// case folded. Within a segment, * is any run of characters and ? is one. The
// segment ** is any run of segments. Everything else is literal.
type Pattern string

// Everything matches every path.
const Everything Pattern = "*/**"

// MaxPathBytes is the length of the longest path or glob that is accepted.
const MaxPathBytes = 1024

// The reasons why text is not a pattern.
var (
	ErrAbsolute = errors.New("is an absolute path")
	ErrOutside  = errors.New("leaves the repository")
	ErrTooLong  = errors.New("is longer than 1,024 bytes")
)

var (
	absolute = regexp.MustCompile(`^(/|~[^/]*/|~$|[A-Za-z]:/|\$\{?HOME\}?/)`)
	// File names may hold * and ?. Stand-ins keep them from acting as wildcards.
	hideWildcards = strings.NewReplacer("*", "\x01", "?", "\x02")
	showWildcards = strings.NewReplacer("\x01", "*", "\x02", "?")
)

// Parse reads a path, a glob, or a directory with its trailing slash.
func Parse(written string) (Pattern, error) {
	if len(written) > MaxPathBytes {
		return "", ErrTooLong
	}
	if absolute.MatchString(written) {
		return "", ErrAbsolute
	}
	clean := path.Clean(written)
	switch {
	case clean == ".." || strings.HasPrefix(clean, "../"):
		return "", ErrOutside
	case clean == "." || clean == "**":
		return Everything, nil
	}
	if dir, found := strings.CutSuffix(clean, "/**"); found {
		return Pattern(fold(dir)).beneath(), nil
	}
	if strings.HasSuffix(written, "/") {
		return Pattern(fold(clean)).beneath(), nil
	}
	return Pattern(fold(clean)), nil
}

// Literal is the pattern that matches just this clean path.
func Literal(name string) Pattern {
	return Pattern(hideWildcards.Replace(fold(name)))
}

// fold makes equal the names that macOS and Windows take for one file.
func fold(name string) string {
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			return norm.NFC.String(strings.ToLower(strings.ToUpper(name)))
		}
	}
	return strings.ToLower(name)
}

// beneath matches everything below the directories that p matches.
func (p Pattern) beneath() Pattern { return p.join(Everything) }

// join treats the empty pattern as the root.
func (p Pattern) join(rest Pattern) Pattern {
	if p == "" || rest == "" {
		return p + rest
	}
	return p + "/" + rest
}

// IsLiteral reports whether p matches a single path.
func (p Pattern) IsLiteral() bool { return !strings.ContainsAny(string(p), "*?") }

// String writes a directory with a trailing slash.
func (p Pattern) String() string {
	text := showWildcards.Replace(string(p))
	if p == Everything {
		return "**"
	}
	if dir, found := strings.CutSuffix(text, "/"+string(Everything)); found {
		return dir + "/"
	}
	return text
}

// Matches reports whether the clean path name is in p.
func (p Pattern) Matches(name string) bool { return p.intersects(Literal(name)) }

// Overlaps reports whether writes to p and to q can collide: some path matches
// both, or one is a file where the other needs a directory.
func (p Pattern) Overlaps(q Pattern) bool {
	return p.intersects(q) || p.isAbove(q) || q.isAbove(p)
}

func (p Pattern) isAbove(q Pattern) bool {
	return len(q) > len(p) && q[len(p)] == '/' && q[:len(p)] == p && p.IsLiteral()
}

func (p Pattern) intersects(q Pattern) bool {
	var left, right [16]string
	return meet(p.segments(left[:0]), q.segments(right[:0]), "**", segmentsMeet)
}

func (p Pattern) segments(into []string) []string {
	for segment := range strings.SplitSeq(string(p), "/") {
		into = append(into, segment)
	}
	return into
}

func segmentsMeet(a, b string) bool {
	if a == b || a == "*" || b == "*" {
		return true
	}
	if Pattern(a).IsLiteral() && Pattern(b).IsLiteral() {
		return false
	}
	return meet([]rune(a), []rune(b), '*', func(x, y rune) bool { return x == y || x == '?' || y == '?' })
}

// meet reports whether some sequence matches both a and b, where star matches
// any run of items and fits says whether one item can match two others.
func meet[T comparable](a, b []T, star T, fits func(x, y T) bool) bool {
	for len(a) > 0 && len(b) > 0 && a[0] != star && b[0] != star {
		if !fits(a[0], b[0]) {
			return false
		}
		a = a[1:]
		b = b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] != star && b[len(b)-1] != star {
		if !fits(a[len(a)-1], b[len(b)-1]) {
			return false
		}
		a = a[:len(a)-1]
		b = b[:len(b)-1]
	}
	if slices.Contains(b, star) {
		a, b = b, a
	}
	// With the ends agreed, each side's star can take in the other's middle.
	return slices.Contains(b, star) || match(a, b, star, fits)
}

// match reports whether pattern can match items, which holds no star.
func match[T comparable](pattern, items []T, star T, fits func(x, y T) bool) bool {
	at := 0
	lastStar := -1
	resume := 0
	for i := 0; i < len(items); {
		switch {
		case at < len(pattern) && pattern[at] == star:
			lastStar = at
			resume = i
			at++
		case at < len(pattern) && fits(pattern[at], items[i]):
			at++
			i++
		case lastStar >= 0:
			resume++
			at = lastStar + 1
			i = resume
		default:
			return false
		}
	}
	return !slices.ContainsFunc(pattern[at:], func(item T) bool { return item != star })
}

// parent returns the directory that holds p, or "" for the root.
func (p Pattern) parent() Pattern { return p[:max(0, strings.LastIndexByte(string(p), '/'))] }
