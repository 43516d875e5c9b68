package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheReferenceHasEachCommandWithExactlyItsFlags(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/cli.md")
	require.NoError(t, err)
	flags := func(text string) map[string]bool {
		names := map[string]bool{}
		for _, match := range regexp.MustCompile("(?m)^(?:\\| `| +(?:-\\w, )?)--([\\w-]+)").FindAllStringSubmatch(text, -1) {
			names[match[1]] = true
		}
		return names
	}

	documented := map[string]map[string]bool{}
	for _, section := range strings.Split(string(page), "\n## planlane ")[1:] {
		documented[strings.Fields(section)[0]] = flags(section)
	}
	defined := map[string]map[string]bool{}
	for _, command := range newRootCommand().Commands() {
		defined[command.Name()] = flags(command.Flags().FlagUsages())
	}
	assert.Equal(t, defined, documented)
}
