package sandbox_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tutorialStep is a shell block of the tutorial, and the output that the page shows for it.
type tutorialStep struct{ commands, shown string }

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```\n)?")

func readTutorial(t *testing.T) (steps []tutorialStep) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	blocks := shellBlock.FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		steps = append(steps, tutorialStep{block[1], block[2]})
	}
	return steps
}

// pattern matches a whole output. A line that is only "…" stands for any lines, and any other "…" for part of one.
func (s tutorialStep) pattern() string {
	var pattern strings.Builder
	for line := range strings.Lines(s.shown) {
		if line == "…\n" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
		}
	}
	return `\A` + pattern.String() + `\z`
}

// paste runs the steps in one shell, in an empty folder, and checks what each prints.
func (c *client) paste(steps []tutorialStep) {
	const separator = "-- next step --"
	script := "set -e\n" + c.sourceCommand()
	for _, step := range steps {
		script += step.commands + "echo '" + separator + "'\n"
	}
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir = c.TempDir()
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=author", "GIT_AUTHOR_EMAIL=author@example.com",
		"GIT_COMMITTER_NAME=author", "GIT_COMMITTER_EMAIL=author@example.com",
	}
	output, err := cmd.CombinedOutput()
	require.NoError(c, err, "%s", output)
	printed := strings.Split(string(output), separator+"\n")
	for i, step := range steps {
		assert.Regexp(c, step.pattern(), strings.TrimLeft(printed[i], "\n"), step.commands)
	}
}

// sourceCommand is the line that the sandbox tells a person to paste.
func (c *client) sourceCommand() string {
	for {
		line, err := c.output.ReadString('\n')
		require.NoError(c, err)
		require.NotContains(c, line, "level=")
		if strings.HasPrefix(line, "  source ") {
			return line
		}
	}
}

func TestTheTutorialTakesAnEmptyRepositoryToAMerge(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	for host, edit := range map[string]*strings.Replacer{
		"action": strings.NewReplacer(),
		"app":    strings.NewReplacer("--host action", "--host app", "planlane init", "planlane init --app planlane"),
	} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			steps := readTutorial(t)
			for i := range steps {
				steps[i].commands = edit.Replace(steps[i].commands)
			}
			flags, isStart := strings.CutPrefix(steps[0].commands, "go run ./cmd/sandbox ")
			require.True(t, isStart, "the tutorial starts the sandbox first")
			c := start(t, append(strings.Fields(flags), "--latency", "20ms")...)
			// A program gets from the first line what the reader gets from the shell file.
			assert.FileExists(t, c.Planlane)
			assert.Equal(t, "planlane/planlane@sandbox", c.Action)
			assert.Contains(t, c.Config, "opus48")

			afterSetUp := tutorialStep{"planlane doctor\n", "…\n… 0 fail, 0 unknown…\n"}
			afterMerge := tutorialStep{"planlane doctor\n", "…\n…no record is missing…\n…\n"}
			merged := tutorialStep{"api_as writer pulls/1\n", `…"merged":true…` + "\n…\n"}
			live := tutorialStep{"planlane doctor --live --yes\n", "…\nok … live dispatch…\n…\n… 0 fail, 0 unknown…\n"}
			c.paste(append(slices.Insert(steps[1:], 1, afterSetUp), afterMerge, merged, live))
		})
	}
}
