package rules

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxCommandBytes also bounds how deep the shell parser can recurse.
const maxCommandBytes = 32 << 10

var errCannotFail = errors.New("it cannot fail")

// CheckCommand says why a command could not verify anything, if it could not:
// bash cannot parse it, or it passes whatever the work is like.
func CheckCommand(command string) error {
	_, err := parseCheck(syntax.NewParser(), command)
	return err
}

// parseCheck is CheckCommand with the command's syntax tree, which it also returns with errCannotFail.
func parseCheck(parser *syntax.Parser, command string) (*syntax.File, error) {
	if len(command) > maxCommandBytes {
		return nil, errors.New("it is longer than 32 KiB")
	}
	script, err := parser.Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, err
	}
	if len(script.Stmts) == 0 {
		return nil, errors.New("it holds no command")
	}
	// Jobs start bash with both options.
	sh := shell{errexit: true, pipefail: true}
	if sh.subshell(script.Stmts, false)&fails == 0 {
		return script, errCannotFail
	}
	return script, nil
}

// endings is the set of ways in which a piece of shell can end.
type endings uint8

const (
	succeeds endings = 1 << iota
	fails
	// These two end the whole script.
	exitsWell
	exitsBadly

	either = succeeds | fails
)

// exiting turns each status into an exit with that status.
func (e endings) exiting() endings { return e&^either | (e&either)<<2 }

// contained turns each exit into a status, as the end of a subshell does.
func (e endings) contained() endings { return e&either | e>>2 }

func (e endings) negated() endings { return e&^either | (e&succeeds)<<1 | (e&fails)>>1 }

// shell follows a script without running it. Any program may succeed or fail.
type shell struct {
	errexit, pipefail bool
	// status is what $? can be.
	status endings
}

// subshell runs statements on a copy of the shell. In each method, tested is
// set where bash uses a status as a condition, and so does not exit on it.
func (sh shell) subshell(statements []*syntax.Stmt, tested bool) endings {
	sh.status = succeeds
	return sh.list(statements, tested).contained()
}

func (sh *shell) list(statements []*syntax.Stmt, tested bool) endings {
	result := succeeds
	for _, statement := range statements {
		if result&either == 0 {
			break
		}
		result = result&^either | sh.statement(statement, tested)
		sh.status = result & either
	}
	return result
}

func (sh *shell) statement(statement *syntax.Stmt, tested bool) endings {
	if statement.Background || statement.Cmd == nil {
		return succeeds
	}
	if statement.Negated {
		return sh.command(statement.Cmd, true).negated()
	}
	return sh.command(statement.Cmd, tested)
}

func (sh *shell) command(command syntax.Command, tested bool) endings {
	switch command := command.(type) {
	case *syntax.Block:
		return sh.list(command.Stmts, tested)
	case *syntax.BinaryCmd:
		return sh.binary(command, tested)
	case *syntax.IfClause:
		return sh.ifClause(command, tested)
	case *syntax.ForClause:
		return succeeds | sh.list(command.Do, tested)
	case *syntax.WhileClause:
		return succeeds | sh.list(command.Do, tested)
	case *syntax.CaseClause:
		result := succeeds
		for _, item := range command.Items {
			result |= sh.list(item.Stmts, tested)
		}
		return result
	case *syntax.TimeClause:
		if command.Stmt == nil {
			return succeeds
		}
		return sh.statement(command.Stmt, tested)
	case *syntax.DeclClause, *syntax.FuncDecl:
		return succeeds
	case *syntax.Subshell:
		return sh.stopping(sh.subshell(command.Stmts, tested), tested)
	case *syntax.CallExpr:
		return sh.stopping(sh.call(command), tested)
	}
	return sh.stopping(either, tested)
}

// stopping applies -e.
func (sh *shell) stopping(result endings, tested bool) endings {
	if !sh.errexit || tested {
		return result
	}
	return result&^fails | (result & fails).exiting()
}

func (sh *shell) binary(command *syntax.BinaryCmd, tested bool) endings {
	if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
		result := sh.subshell([]*syntax.Stmt{command.Y}, tested)
		if sh.pipefail {
			result |= sh.subshell([]*syntax.Stmt{command.X}, tested) & fails
		}
		return sh.stopping(result, tested)
	}
	goesOn := succeeds
	if command.Op == syntax.OrStmt {
		goesOn = fails
	}
	left := sh.statement(command.X, true)
	if left&goesOn == 0 {
		return left
	}
	sh.status = goesOn
	return left&^goesOn | sh.statement(command.Y, tested)
}

func (sh *shell) ifClause(clause *syntax.IfClause, tested bool) endings {
	// An "else" has an empty condition, which succeeds.
	condition := sh.list(clause.Cond, true)
	result := condition &^ either
	if condition&succeeds != 0 {
		result |= sh.list(clause.Then, tested)
	}
	if condition&fails == 0 {
		return result
	}
	if clause.Else == nil {
		return result | succeeds
	}
	sh.status = fails
	return result | sh.ifClause(clause.Else, tested)
}

// inert are the programs whose status says nothing of the work.
var inert = []string{":", "true", "echo", "printf", "pwd", "cd", "pushd", "popd", "unset", "sleep", "mkdir", "tee"}

func (sh *shell) call(call *syntax.CallExpr) endings {
	if len(call.Args) == 0 {
		return sh.assignment(call)
	}
	words, allFixed := fixedWords(call.Args)
	for len(words) > 1 && (words[0] == "env" || words[0] == "command") {
		words = words[1:]
	}
	name := path.Base(words[0])
	args := words[1:]
	isTest := name == "test" || name == "["
	runsText := allFixed && len(args) == 2 && args[0] == "-c"
	switch {
	case slices.Contains(inert, name), name == "git" && onlyShows(args):
		return succeeds
	case name == "false":
		return fails
	case name == "exit":
		return sh.exit(args)
	case name == "set":
		sh.set(args)
		return succeeds
	case isTest && allFixed && !slices.ContainsFunc(args, testsFile):
		// It gives one answer before the work and after it.
		return succeeds
	case (name == "bash" || name == "sh") && runsText:
		if script, err := syntax.NewParser().Parse(strings.NewReader(args[1]), ""); err == nil {
			return shell{}.subshell(script.Stmts, false)
		}
	}
	return either
}

// assignment has the status of its last command substitution.
func (sh *shell) assignment(call *syntax.CallExpr) endings {
	result := succeeds
	syntax.Walk(call, func(node syntax.Node) bool {
		substitution, found := node.(*syntax.CmdSubst)
		if found {
			result = shell{pipefail: sh.pipefail}.subshell(substitution.Stmts, false)
		}
		return !found
	})
	return result
}

func (sh *shell) exit(args []string) endings {
	switch {
	case len(args) == 0:
		return sh.status.exiting()
	case args[0] == "0":
		return exitsWell
	case args[0] == "":
		return either.exiting()
	}
	return exitsBadly
}

func (sh *shell) set(args []string) {
	turnsOn := true
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+")
		if isFlag {
			turnsOn = arg[0] == '-'
		}
		if arg == "errexit" || isFlag && strings.Contains(arg, "e") {
			sh.errexit = turnsOn
		}
		if arg == "pipefail" {
			sh.pipefail = turnsOn
		}
	}
}

// onlyShows reports whether git prints a difference, and exits 0 whatever it is.
func onlyShows(args []string) bool {
	setsStatus := func(arg string) bool {
		return slices.Contains([]string{"--exit-code", "--quiet", "--check", "--no-index"}, arg)
	}
	return len(args) > 0 && (args[0] == "diff" || args[0] == "status") && !slices.ContainsFunc(args, setsStatus)
}

func testsFile(arg string) bool {
	isUnary := len(arg) == 2 && arg[0] == '-' && arg != "-n" && arg != "-z"
	return isUnary || slices.Contains([]string{"-nt", "-ot", "-ef"}, arg) || strings.ContainsAny(arg, "*?")
}

// fixedWords returns each word without its quotes, or "" where the shell would expand it.
func fixedWords(words []*syntax.Word) (texts []string, allFixed bool) {
	allFixed = true
	for _, word := range words {
		text, fixed := fixedText(word.Parts)
		texts = append(texts, text)
		allFixed = allFixed && fixed
	}
	return texts, allFixed
}

func fixedText(parts []syntax.WordPart) (string, bool) {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			inner, fixed := fixedText(part.Parts)
			if !fixed {
				return "", false
			}
			text.WriteString(inner)
		default:
			return "", false
		}
	}
	return text.String(), true
}
