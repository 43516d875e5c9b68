package harness

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
)

func TestEachHarnessHasARowInTheCatalogAndAnAdapter(t *testing.T) {
	require.ElementsMatch(t, catalog.Harnesses(), slices.Collect(maps.Keys(adapters)))
	for name, adapter := range adapters {
		assert.True(t, adapter.invoke != nil && adapter.read != nil, name)
		assert.Equal(t, name.Release() != "", adapter.install != nil && adapter.bin != "", "%s is installed if it has a release", name)
		assert.Equal(t, adapter.sessionID != nil, adapter.resume != nil, name)
		if name.Release() != "" {
			assert.Contains(t, catalog.HarnessSettings(), "."+string(name), "lanes must not write its settings")
		}
	}
}

func TestTheManualNamesEachHarnessItsReleaseAndItsSettings(t *testing.T) {
	assertSays := func(page, text string) {
		content, err := os.ReadFile("../../../docs/" + page)
		require.NoError(t, err)
		assert.True(t, strings.Contains(string(content), text), "%s lacks %s", page, text)
	}
	var quoted []string
	for _, name := range catalog.Harnesses() {
		quoted = append(quoted, `"`+string(name)+`"`)
		if name.Release() != "" {
			assertSays("models.md", "| `"+string(name)+"` | `"+name.Release()+"`")
		}
	}
	assertSays("planlane.schema.json", `"harness": {"enum": [`+strings.Join(quoted, ", ")+"]")
	for _, path := range catalog.HarnessSettings() {
		assertSays("rules.md", "`"+path)
	}
}
