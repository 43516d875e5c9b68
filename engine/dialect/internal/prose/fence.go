package prose

import (
	"regexp"
	"slices"
	"strings"
)

var (
	shellLanguages = setOf("bash sh shell zsh console terminal shell-session")
	// startsCommand passes over comments, and the brackets of a statement of several lines.
	startsCommand = regexp.MustCompile(`^[\w$&.]`)
	listMarker    = regexp.MustCompile(`^\s*(?:(?:Steps|Invocation|Command): )?(?:(\d+[.)]|[-*$>])\s+|(?:Steps|Invocation|Command): )((?i:run|execute):?\s+)?`)
)

// maxFenceBytes is the most that is taken for commands. A longer block is a file or a log.
const maxFenceBytes = 64 << 10

// IsPlainText reports whether a code block names no language of its own.
func IsPlainText(language string) bool {
	return language == "" || language == "text" || language == "txt"
}

// FencedCommands returns the commands in a code block: a script, or the
// numbered steps of each test scenario.
func FencedCommands(language, content string, setting Setting) []Command {
	plain := IsPlainText(language)
	content = strings.ReplaceAll(content, "\r\n", "\n")
	if windowsLanguages[language] {
		// Only the lines that start as a known command mean the same in both shells.
		plain = true
		content = fromWindows(content)
	}
	isFile := strings.HasPrefix(strings.TrimSpace(content), "#!") || len(content) > maxFenceBytes
	if !plain && !shellLanguages[language] || isFile {
		return nil
	}
	empty := setting.command()
	empty.vouched = empty.vouched && !plain
	empty.isWork = setting == Instructions
	if strings.Contains(content, "Scenario:") || strings.Contains(content, "Steps:") {
		return scenarios(empty, content)
	}
	isSession := strings.Contains("\n"+content, "\n$ ")
	whole := empty
	isShell := !isSession && whole.read(content, "")
	if isShell && (!plain || whole.spansLines()) {
		return []Command{whole}
	}
	// The block mixes commands with their output, or with sentences.
	command := empty
	for line := range strings.Lines(strings.ReplaceAll(content, "\\\n", " ")) {
		text := strings.TrimSpace(listMarker.ReplaceAllString(line, ""))
		isMeant := strings.HasPrefix(line, "$ ") || !isSession && !IsPlainText(language) && startsCommand.MatchString(text)
		if !command.readLine(text) && isMeant {
			command.unreadLines = append(command.unreadLines, text)
		}
	}
	return []Command{command}
}

// spansLines reports whether text is all commands, and has one that cannot be read line by line.
func (c *Command) spansLines() bool {
	spans := false
	for _, s := range c.statements {
		if !IsCommand(s.text) {
			return false
		}
		spans = spans || strings.Contains(s.text, "\n") && !strings.Contains(s.text, "\\\n")
	}
	return spans
}

// readLine takes the command that a line starts with, and reports whether there was one.
func (c *Command) readLine(line string) bool {
	text := strings.TrimSpace(line)
	outcome := ""
	if quoted, isCode := strings.CutPrefix(text, "`"); isCode {
		text, outcome, _ = strings.Cut(quoted, "`")
	}
	if !IsCommand(text) {
		return false
	}
	source := text
	if !compound.MatchString(text) {
		source = unquotedCommand(text)
	}
	c.read(source, text[len(source):]+outcome)
	return true
}

// scenarios returns the steps that lead to each "Expected" line.
func scenarios(empty Command, content string) []Command {
	var commands []Command
	current := empty
	for line := range strings.Lines(strings.ReplaceAll(content, "\\\n", " ")) {
		trimmed := strings.TrimSpace(line)
		step := listMarker.ReplaceAllString(line, "")
		switch {
		case strings.HasPrefix(trimmed, "Scenario"):
			commands = append(commands, current)
			current = empty
		case strings.HasPrefix(trimmed, "Expected"):
			commands = append(commands, current.settled(trimmed))
			current = empty
		// A scenario's requests need the servers and data of its other steps.
		case len(step) < len(line) && !ContainsAny(step, "curl ", "{{", " -e "):
			current.readLine(step)
		}
	}
	return append(commands, current)
}

// settled gives a scenario's outcome to its steps. A scenario that provokes an
// error proves nothing by exit status, and one outcome for several searches
// does not say which of them should find nothing.
func (c *Command) settled(expected string) Command {
	if Expects(expected) == Fails {
		return Command{}
	}
	checks := slices.DeleteFunc(slices.Clone(c.statements), func(s *statement) bool { return s.worth < c.least })
	for _, s := range checks {
		if len(checks) == 1 {
			s.expected = expected
		} else if s.searches() && mentionsNothing.MatchString(expected) {
			s.problem = "may be meant to find nothing"
		}
	}
	return *c
}

// Script reads text that is declared to be shell commands. It is false for a sentence.
func Script(text string) (Command, bool) {
	command := Checks.command()
	first, _, _ := strings.Cut(text, " ")
	isSentence := proseWords[first] || unquotedCommand(text) != text && !strings.ContainsAny(text, "|&$")
	hasNoProse := !strings.Contains(text, "`") && !isSentence
	isShell := command.read(text, "") && couldBeProgram(first) && hasNoProse
	return command, isShell || IsCommand(text)
}
