package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/rules"
)

var (
	// A section starts afresh. A block after "`NAME`:" is a file, and a console
	// block is commands with all that they print.
	docPart    = regexp.MustCompile("(?ms)^(?:#+ ([^\n]+)|`([^`\n]+)`:\n\n```\\w+\n(.*?)^```|```console\n(.*?)^```)$")
	docCommand = regexp.MustCompile(`(?m)^\$ (.*)\n`)
	notAName   = regexp.MustCompile(`\W+`)
)

func TestTheExamplesInTheRulesPage(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/rules.md")
	require.NoError(t, err)
	for _, rule := range rules.All {
		assert.Contains(t, string(page), "| `"+rule.ID+"` |")
	}

	scripts, files := map[string]string{}, map[string]string{}
	var section string
	outputs := 0
	for _, part := range docPart.FindAllStringSubmatch(string(page), -1) {
		switch {
		case part[1] != "":
			section = notAName.ReplaceAllString(part[1], "-")
		case part[2] != "":
			files[section] += fmt.Sprintf("-- %s --\n%s", part[2], part[3])
		default:
			printed := docCommand.Split(part[4], -1)[1:]
			for i, command := range docCommand.FindAllStringSubmatch(part[4], -1) {
				outputs++
				scripts[section] += fmt.Sprintf("exec sh -c '%s 2>&1; true'\ncmp stdout output%d\n", command[1], outputs)
				files[section] += fmt.Sprintf("-- output%d --\n%s", outputs, printed[i])
			}
		}
	}
	require.Equal(t, strings.Count(string(page), "\n$ "), outputs)

	params := scriptParams()
	params.Dir = t.TempDir()
	for name, script := range scripts {
		require.NoError(t, os.WriteFile(filepath.Join(params.Dir, name+".txtar"), []byte("[!exec:sh] skip\n"+script+files[name]), 0o644))
	}
	testscript.Run(t, params)
}
