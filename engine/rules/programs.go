package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planlane/catalog/config"
)

// DockerWayRound says what to do about a command that needs Docker.
const DockerWayRound = "start the container under `services:` in planlane-work.yml, add `services: {NAME: {ports: [PORT]}}` to " +
	config.Path + ", and take docker out of the command"

// Programs returns the names that these commands, run in turn, are sure to ask the shell for. Some are its builtins.
// It leaves out one that they install first, as in `go install example.com/lint && lint`.
func Programs(commands []string) []string {
	var programs []string
	var installed strings.Builder
	for _, words := range sureCalls(commands) {
		isPlainName := words[0] != "" && !strings.ContainsAny(words[0], `/\*?{~`)
		if isPlainName && !slices.Contains(programs, words[0]) && !strings.Contains(installed.String(), words[0]) {
			programs = append(programs, words[0])
		}
		if slices.Contains(words, "install") {
			installed.WriteString(strings.Join(words[1:], " ") + " ")
		}
	}
	return programs
}

// NeedsDocker reports whether a command is sure to need Docker's socket, which the jail never shows.
func NeedsDocker(command string) bool {
	if !strings.Contains(command, "docker") {
		return false
	}
	return slices.ContainsFunc(sureCalls([]string{command}), func(words []string) bool {
		worksAlone := slices.Contains(words, "--version") || slices.Contains(words, "config")
		return (words[0] == "docker" || words[0] == "docker-compose") && !worksAlone
	})
}

// sureCalls returns the words of each call that must succeed for the commands to pass.
// It reads a command only as far as names are sure to be looked up on PATH as it was.
func sureCalls(commands []string) (calls [][]string) {
	parser := syntax.NewParser()
	for _, command := range commands {
		script, _ := parseCheck(parser, command)
		if script == nil {
			continue
		}
		unsure := false
		syntax.Walk(script, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause:
				return false
			case *syntax.Stmt:
				return !node.Negated
			case *syntax.BinaryCmd:
				return node.Op != syntax.OrStmt
			case *syntax.FuncDecl:
				unsure = true
			case *syntax.Assign:
				unsure = unsure || setsPath(node)
			case *syntax.CallExpr:
				words, _ := fixedWords(node.Args)
				loadsCode := len(words) > 0 && slices.Contains([]string{"source", ".", "eval"}, words[0])
				unsure = unsure || loadsCode || slices.ContainsFunc(node.Assigns, setsPath)
				if len(words) > 0 && !unsure {
					calls = append(calls, words)
				}
			}
			return true
		})
	}
	return calls
}

func setsPath(assign *syntax.Assign) bool { return assign.Name != nil && assign.Name.Value == "PATH" }
