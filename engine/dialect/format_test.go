package dialect

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// FormatNames lets the tests of the manual ask for an example of each format.
func FormatNames() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

func TestEveryFormatHasItsRequiredParts(t *testing.T) {
	for _, f := range formats {
		t.Run(f.name, func(t *testing.T) {
			assert.NotEmpty(t, f.places)
			for _, glob := range f.places {
				assert.True(t, doublestar.ValidatePattern(glob), glob)
			}
			assert.NotNil(t, f.delay)
			var required []any
			switch {
			case f.markdown != nil && f.json == nil && f.folder == nil:
				required = []any{f.markdown.detect, f.markdown.read}
			case f.json != nil && f.markdown == nil && f.folder == nil:
				required = []any{f.json.detect, f.json.read}
			case f.folder != nil && f.markdown == nil && f.json == nil:
				required = []any{f.folder.isSource, f.folder.isRecord, f.folder.isNote, f.folder.read, f.traits.FolderGlobs}
			default:
				t.Fatal("a format has exactly one reader")
			}
			for i, part := range required {
				assert.NotZero(t, part, "part %d of its reader", i+1)
			}
		})
	}
}

func TestEveryFormatFileIsInTheTable(t *testing.T) {
	files, err := filepath.Glob("format_*.go")
	require.NoError(t, err)
	declaration := regexp.MustCompile(`(?s)\nvar \w+ = format\{\s*name: +"([^"]+)"`)
	var declared []string
	for _, file := range filter(files, func(name string) bool { return !strings.HasSuffix(name, "_test.go") }) {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		match := declaration.FindSubmatch(source)
		require.NotNil(t, match, "%s declares no format", file)
		declared = append(declared, string(match[1]))
	}
	assert.ElementsMatch(t, declared, FormatNames())
}
