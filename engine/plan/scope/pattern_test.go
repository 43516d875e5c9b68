package scope_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/engine/plan/scope"
)

func parse(t require.TestingT, written string) scope.Pattern {
	pattern, err := scope.Parse(written)
	require.NoError(t, err)
	return pattern
}

func TestOverlaps(t *testing.T) {
	for _, tc := range []struct {
		a, b string
		want bool
	}{
		{"a/b.go", "./a//c/../b.go", true},
		{"README.md", "readme.MD", true},
		{"caf\u00e9.md", "CAFE\u0301.md", true},
		{"api/", "api/v1/user.go", true},
		{"api/", "apis/user.go", false},
		{"api", "api/user.go", true},
		{"api/*_test.go", "api/user*", true},
		{"api/*.go", "api/*.md", false},
		{"api/*.go", "api/v1/user.go", false},
		{"api/*", "api/v1/", false},
		{"api/**/*.go", "api/user.go", true},
		{"**/*.go", "docs/", true},
		{"**/*.go", "docs/go.md", false},
		{"*/*/", "a/b.go", false},
		{"pkg/*/", "pkg/a/b/c", true},
		{"v?.sql", "v10.sql", false},
		{"?.md", "é.md", true},
		{"app/[id]/page.tsx", "app/i/page.tsx", false},
		{"app/[id]/*.tsx", "app/[id]/page.tsx", true},
		{".", "anything", true},
	} {
		a, b := parse(t, tc.a), parse(t, tc.b)
		assert.Equal(t, tc.want, a.Overlaps(b), "%s and %s", tc.a, tc.b)
		assert.Equal(t, tc.want, b.Overlaps(a), "%s and %s", tc.b, tc.a)
	}
}

func TestParseRefuses(t *testing.T) {
	for written, want := range map[string]error{
		"/etc/hosts": scope.ErrAbsolute, "~/notes": scope.ErrAbsolute, "C:/src/a.go": scope.ErrAbsolute, "$HOME/a": scope.ErrAbsolute,
		"..": scope.ErrOutside, "a/../../b": scope.ErrOutside,
		strings.Repeat("a/", 600): scope.ErrTooLong,
	} {
		_, err := scope.Parse(written)
		assert.ErrorIs(t, err, want, written)
	}
}

func TestAWildcardInAFileNameIsNoWildcard(t *testing.T) {
	assert.False(t, parse(t, "api/user.go").Matches("api/*"))
	assert.False(t, parse(t, "api/v1/user.go").Matches("**"))
	assert.True(t, parse(t, "api/*").Matches("api/*"))
}

// sequences returns every sequence of 1 to most items.
func sequences(items []string, most int, separator string) []string {
	all, last := slices.Clone(items), items
	for range most - 1 {
		var longer []string
		for _, start := range last {
			for _, item := range items {
				longer = append(longer, start+separator+item)
			}
		}
		all, last = append(all, longer...), longer
	}
	return all
}

// agreeWithBruteForce has another matcher try every pattern on every path. The
// paths must be long enough to hold a witness for any two that overlap.
func agreeWithBruteForce(t *testing.T, globs, paths []string) {
	matched, patterns := make([][]int, len(globs)), make([]scope.Pattern, len(globs))
	for i, glob := range globs {
		patterns[i] = parse(t, glob)
		reference := glob
		if path.Base(glob) == "**" {
			reference += "/*"
		}
		for j, name := range paths {
			want := doublestar.MatchUnvalidated(reference, name)
			if want != patterns[i].Matches(name) {
				t.Fatalf("%s matches %s: want %v", glob, name, want)
			}
			if want {
				matched[i] = append(matched[i], j)
			}
		}
	}
	for i, a := range patterns {
		inA := make([]bool, len(paths))
		for _, j := range matched[i] {
			inA[j] = true
		}
		for k, b := range patterns[:i] {
			want := slices.ContainsFunc(matched[k], func(j int) bool { return inA[j] }) ||
				a.IsLiteral() && strings.HasPrefix(string(b), string(a)+"/") ||
				b.IsLiteral() && strings.HasPrefix(string(a), string(b)+"/")
			if want != a.Overlaps(b) || want != b.Overlaps(a) {
				t.Fatalf("%s overlaps %s: want %v", globs[i], globs[k], want)
			}
		}
	}
}

func TestOverlapAgreesWithBruteForceWithinASegment(t *testing.T) {
	globs := sequences([]string{"a", "b", "?", "*"}, 5, "")
	globs = slices.DeleteFunc(globs, func(glob string) bool { return strings.Contains(glob, "**") })
	agreeWithBruteForce(t, globs, sequences([]string{"a", "b"}, 8, ""))
}

func TestOverlapAgreesWithBruteForceAcrossSegments(t *testing.T) {
	globs := sequences([]string{"a", "b", "*", "**"}, 4, "/")
	agreeWithBruteForce(t, globs, sequences([]string{"a", "b"}, 8, "/"))
}

func TestIndexFindsWhatComparingEveryPairFinds(t *testing.T) {
	segment := rapid.SampledFrom([]string{"a", "b", "ab", "ba", "abc", "a", "b", "*", "**", "a*", "*a", "?b", "a*c", "*b*"})
	rapid.Check(t, func(t *rapid.T) {
		var index scope.Index
		for _, segments := range rapid.SliceOfN(rapid.SliceOfN(segment, 1, 5), 40, 120).Draw(t, "patterns") {
			index.Add(parse(t, strings.Join(segments, "/")))
		}
		require.NoError(t, index.Link())
		for a := range scope.ID(index.Len()) {
			var want []scope.ID
			for b := range scope.ID(index.Len()) {
				if a != b && index.Pattern(a).Overlaps(index.Pattern(b)) {
					want = append(want, b)
				}
			}
			require.Equal(t, want, slices.Sorted(slices.Values(index.Neighbours(a))), index.Pattern(a))
		}
	})
}

func TestIndexTakesManyGlobsThatAreApart(t *testing.T) {
	var index scope.Index
	for _, shape := range []string{"pkg%d/*.go", "src/m%d_*.ts", "**/*_%d.md", "apps/*/feature%d/*.css", "web/**/part%d/*.js"} {
		for i := range 8000 {
			index.Add(parse(t, fmt.Sprintf(shape, i)))
		}
	}
	require.NoError(t, index.Link())
	assert.Empty(t, index.Neighbours(0))
}

func TestIndexRefusesThousandsOfGlobsThatAllOverlap(t *testing.T) {
	var index scope.Index
	for i := range 2000 {
		index.Add(parse(t, fmt.Sprintf("*-%d-*", i)))
	}
	assert.ErrorIs(t, index.Link(), scope.ErrTooComplex)
}

func FuzzOverlaps(f *testing.F) {
	f.Add("a/**/*.go", "A/b?/", "a/b1/c.go")
	f.Fuzz(func(t *testing.T, left, right, name string) {
		a, errA := scope.Parse(left)
		b, errB := scope.Parse(right)
		if errA != nil || errB != nil {
			return
		}
		require.Equal(t, a.Overlaps(b), b.Overlaps(a))
		if a.Matches(name) && b.Matches(name) {
			require.True(t, a.Overlaps(b))
		}
		var index scope.Index
		first, second := index.Add(a), index.Add(b)
		require.NoError(t, index.Link())
		require.Equal(t, a.Overlaps(b), first == second || len(index.Neighbours(first)) > 0)
	})
}

func TestExpandBraces(t *testing.T) {
	for written, want := range map[string][]string{
		"a/{b,c{1,2}}.go": {"a/b.go", "a/c1.go", "a/c2.go"},
		"a{,_test}.go":    {"a.go", "a_test.go"},
		"api/{id}/a{.go":  {"api/{id}/a{.go"},
	} {
		got, err := scope.ExpandBraces(written)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, bomb := range []string{strings.Repeat("{a,b}", 200), "{1..999999999999}"} {
		_, err := scope.ExpandBraces(bomb)
		assert.ErrorIs(t, err, scope.ErrTooManyAlternatives)
	}
}
