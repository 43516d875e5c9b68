package command_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/command"
)

func TestTheReferenceHasEachCommandWithItsArgumentsAndRole(t *testing.T) {
	page, err := os.ReadFile("../../docs/commands.md")
	require.NoError(t, err)

	documented, defined := map[string]string{}, map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `("+command.Prefix+" [^`]+)` \\| (\\w+)").FindAllStringSubmatch(string(page), -1) {
		documented[row[1]] = row[2]
	}
	for _, spec := range command.Specs {
		role := "write"
		if spec.Maintainer {
			role = "maintain"
		}
		defined[spec.Usage()] = role
		if spec.Labelled {
			assert.Contains(t, string(page), "`"+spec.Verb.Label()+"`")
		}
	}
	assert.Equal(t, defined, documented)
}
