package harness

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualNamesEachPinnedRelease(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/models.md")
	require.NoError(t, err)
	for name, adapter := range adapters {
		if adapter.pin != "" {
			assert.True(t, strings.Contains(string(manual), "| `"+string(name)+"` | `"+adapter.pin+"`"), adapter.pin)
		}
	}
}
