package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/checks"
)

func TestJSONHoldsNoCharacterThatActsOnATerminal(t *testing.T) {
	const title = "a\u202eb\u009b2J\x1b[0m"
	var out strings.Builder
	require.NoError(t, checks.WriteObject(&out, []string{title}))
	assert.False(t, strings.ContainsAny(out.String(), "\u202e\u009b\x1b"), "%q", out.String())

	var read []string
	require.NoError(t, json.Unmarshal([]byte(out.String()), &read))
	assert.Equal(t, []string{title}, read)
}
