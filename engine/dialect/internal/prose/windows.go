package prose

import (
	"regexp"
	"strings"
)

var (
	windowsLanguages = setOf("powershell pwsh ps1 cmd bat")

	windowsVariable = regexp.MustCompile(`(?m)^\s*\$env:(\w+) ?= ?`)
	// windowsPath matches an unquoted word with a backslash in it.
	windowsPath = regexp.MustCompile(`(?m)(^| )[\w.-]*(\\[\w.-]+)+`)
	// windowsProgram matches a line's first word with its suffix and its virtual environment.
	windowsProgram = regexp.MustCompile(`(?m)^\s*(?:[\w./-]*venv/Scripts/)?([\w./-]+)\.(?:exe|cmd|bat)\b`)
)

// fromWindows respells the commands of a Windows shell for Linux, where lanes run.
func fromWindows(script string) string {
	script = strings.NewReplacer("`\n", " ", "^\n", " ").Replace(script)
	script = windowsVariable.ReplaceAllString(script, "export $1=")
	script = windowsPath.ReplaceAllStringFunc(script, func(word string) string { return strings.ReplaceAll(word, `\`, "/") })
	return windowsProgram.ReplaceAllString(script, "$1")
}
