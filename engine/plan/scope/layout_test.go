package scope_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/plan/scope"
)

func layout(files []string, links map[string]string) *scope.Layout {
	symlinks := slices.Collect(maps.Keys(links))
	return scope.NewLayout(slices.Concat(files, symlinks), symlinks, func(link string) (string, bool) {
		return links[link], links[link] != ""
	})
}

func names(patterns []scope.Pattern) []string {
	var written []string
	for _, pattern := range patterns {
		written = append(written, pattern.String())
	}
	return slices.Compact(slices.Sorted(slices.Values(written)))
}

func TestResolve(t *testing.T) {
	tree := layout([]string{"lib/a.go", "lib/deep/b.go", "AGENTS.md", "web/page.ts"}, map[string]string{
		"alias": "lib", "twice": "alias/deep", "CLAUDE.md": "AGENTS.md", "web/shared": "../lib/deep",
		"up": "twice/..", "loop": "loop", "lib/deep/root": "../..", "web/out": "../../elsewhere", "etc": "/etc",
	})
	for written, want := range map[string][]string{
		"new/file.go":    {"new/file.go"},
		"alias/a.go":     {"alias/a.go", "lib/a.go"},
		"Alias/new.go":   {"alias/new.go", "lib/new.go"},
		"alias":          {"alias", "lib/"},
		"twice/*.go":     {"lib/deep/*.go", "twice/*.go"},
		"up/a.go":        {"lib/a.go", "up/a.go"},
		"CLAUDE.md":      {"agents.md", "claude.md"},
		"C*.md":          {"agents.md", "c*.md"},
		"web/*/b.go":     {"lib/deep/b.go", "web/*/b.go"},
		"web/*":          {"web/*"},
		"loop/a":         {"loop/a"},
		"twice/root/x.c": {"lib/deep/root/x.c", "twice/root/x.c", "x.c"},
	} {
		got, err := tree.Resolve(written)
		require.NoError(t, err, written)
		assert.Equal(t, want, names(got), written)
	}
	for _, written := range []string{"web/out/x", "web/out", "etc/hosts", "etc/*", "twice/root/etc/"} {
		_, err := tree.Resolve(written)
		assert.ErrorIs(t, err, scope.ErrOutside, written)
	}
}

func TestADirectoryTakesInWhatItsSymlinksLeadTo(t *testing.T) {
	tree := layout([]string{"lib/a.go", "web/page.ts", "NOTES"}, map[string]string{"web/v1/lib": "../../lib", "web/notes": "../NOTES", "web/out": "/tmp"})
	got, err := tree.Resolve("web")
	require.NoError(t, err)
	assert.Equal(t, []string{"lib/", "notes", "web/"}, names(got))
}

func TestOnlyTheSymlinksOnTheWayAreWanted(t *testing.T) {
	tree := layout(nil, map[string]string{"a": "b", "b": "", "c": ""})
	_, err := tree.Resolve("a/x")
	require.NoError(t, err)
	assert.Equal(t, []string{"b"}, tree.Unread())
}

func TestRegion(t *testing.T) {
	tree := layout([]string{"LICENSE", "third/x.c"}, map[string]string{"vendor": "third"})
	for entry, want := range map[string][]string{
		"LICENSE":      {"license"},
		"generated":    {"generated", "generated/"},
		"migrations/*": {"migrations/*", "migrations/*/"},
		"**/*.lock":    {"**/*.lock", "third/**/*.lock"},
		"vendor":       {"third/", "vendor"},
	} {
		got, err := tree.Region(entry)
		require.NoError(t, err)
		assert.Equal(t, want, names(got), entry)
	}
}

func TestLocks(t *testing.T) {
	tree := layout([]string{"Cargo.lock", "go.sum", "tools/Cargo.lock"}, nil)
	for manifest, want := range map[string][]string{
		"go.mod":              {"go.sum"},
		"tools/go.mod":        {"tools/go.sum"},
		"crates/a/Cargo.toml": {"cargo.lock", "crates/a/cargo.lock"},
		"tools/Cargo.toml":    {"tools/cargo.lock"},
		"main.go":             nil,
	} {
		assert.Equal(t, want, names(tree.Locks(parse(t, manifest))), manifest)
	}
}
