package prose

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// worth is how well a command can show that work is done.
type worth uint8

const (
	// chore prepares or tidies: it proves nothing, and does no harm in a chain.
	chore worth = iota
	// probe looks at something. It is a proof only where the plan offers it as one.
	probe
	// proof is a test, build or linter.
	proof
	// unusable commits, never ends, or is not a command at all.
	unusable
)

const (
	maxCommandBytes = 4096
	maxSetupBytes   = 512
	// maxOpeners bounds nesting, since the shell parser recurses.
	maxOpeners = 200
)

var (
	// Checkers need no subcommand. The first few need no argument either.
	standalone = setOf("pytest jest vitest mocha tsc vue-tsc rspec phpunit pest tox nox ctest mypy pyright rubocop phpstan svelte-check")
	checkers   = setOf(`eslint ruff flake8 pylint biome oxlint stylelint shellcheck golangci-lint staticcheck swiftlint xcodebuild
		markdownlint markdownlint-cli2 yamllint hadolint actionlint bats playwright cypress pre-commit luacheck busted basedpyright ty
		tflint ktlint detekt semgrep bandit msbuild ninja javac gcc g++ clang rustc`)
	// Runners take the task as an argument.
	runners = setOf(`npm pnpm yarn bun npx bunx pnpx deno node tsx ts-node go cargo make just task mise python python3 py uv uvx poetry
		pipenv pdm hatch conda pixi mvn mvnw gradle gradlew dotnet swift dart flutter fvm mix bundle rake rails ruby php composer
		docker docker-compose podman nix terraform tofu helm cmake meson bazel zig sbt stack cabal lein turbo nx ng vite next astro
		bash sh zsh pwsh coverage forge buf prisma tauri godot nvim Rscript julia lua perl java xcrun kubectl ansible-playbook mkdocs hugo
		prettier black isort gofmt rustfmt`)
	probes = setOf(`grep rg egrep test [ [[ ls cat head tail wc find diff cmp jq yq curl wget stat awk sed psql sqlite3 file which
		command sort uniq xargs tr cut git`)
	chores = setOf(`cd pushd popd echo printf export source . set true false exit mkdir touch chmod cp mv rm ln sleep pip pip3 tee
		xcodegen unset kill`)
	harmful  = setOf("sudo ssh scp gh brew apt apt-get open code vim nano watch claude")
	wrappers = setOf("time timeout env xvfb-run nice rtk")

	proofWords = setOf(`test tests spec specs unittest nextest e2e build check checks typecheck type types lint linter vet clippy analyze
		analyse verify validate validation ci compile compileall coverage cov smoke bench audit assemble quality noemit config`)
	choreWords   = setOf("install i add remove uninstall init new create get tidy sync generate gen codegen fmt format fix migrate import update upgrade clean")
	endlessWords = setOf("dev start serve server runserver watch preview up deploy publish release push login logs storybook apply")
	gitProbes    = setOf("diff grep check-ignore ls-files")

	placeholder = regexp.MustCompile(`<[a-zA-Z][\w./ -]*[a-zA-Z]>|(^| )(\.\.\.|…)( |$)| / |[^$]\{\w+\}`)
	assignment  = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*=`)
	camelCase   = regexp.MustCompile(`([a-z])([A-Z])`)
)

func isProgram(name string) bool {
	base := path.Base(name)
	return standalone[base] || checkers[base] || runners[base] || probes[name] || chores[name] || wrappers[name] || harmful[name] || isScriptPath(name)
}

func isScriptPath(name string) bool {
	extension := path.Ext(name)
	return strings.HasPrefix(name, "./") && !strings.HasSuffix(name, "/") && (extension == "" || extension == ".py") ||
		extension == ".sh" && strings.Contains(name, "/") || strings.Contains("/"+name, "/bin/") && extension == ""
}

// IsCommand reports whether text starts as a shell command does.
func IsCommand(text string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(text, "(! "), " ")
	return isProgram(first) || assignment.MatchString(first)
}

// parsers are kept because making one costs more than parsing a command.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func parseShell(source string) []*syntax.Stmt {
	if len(source) > 16*maxCommandBytes || strings.Count(source, "(")+strings.Count(source, "{") > maxOpeners {
		return nil
	}
	parser, _ := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(source), "")
	if err != nil {
		return nil
	}
	return file.Stmts
}

// calls returns the words of each simple command in a statement, as written.
func calls(source string, statement *syntax.Stmt) [][]string {
	var all [][]string
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.TestClause:
			all = append(all, []string{"test", "expression"})
		case *syntax.CallExpr:
			var args []string
			for _, arg := range node.Args {
				args = append(args, sourceOf(source, arg))
			}
			if len(args) > 0 {
				all = append(all, args)
			}
		}
		return true
	})
	return all
}

func sourceOf(source string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(source))
	return source[min(int(node.Pos().Offset()), end):end]
}

// rate gives a statement the worth of its best part, unless a part is unusable.
// A program that is not known here is a probe if the text vouches for it.
func rate(parts [][]string, vouched bool) worth {
	best := chore
	for _, args := range parts {
		best = max(best, rateCall(args, vouched || best > chore))
	}
	return best
}

func rateCall(args []string, vouched bool) worth {
	for len(args) > 1 && (wrappers[args[0]] || assignment.MatchString(args[0]) || strings.Trim(args[0], "0123456789sm") == "") {
		args = args[1:]
	}
	name, base := args[0], path.Base(args[0])
	switch {
	case harmful[name], name == "git" && (len(args) == 1 || !gitProbes[args[1]]), slices.Contains(args, "--watch"):
		return unusable
	case chores[name]:
		return chore
	case name == "git" && slices.Contains(args, "--check"):
		return proof
	case probes[name] && len(args) == 1 && !vouched:
		return unusable
	case probes[name]:
		return probe
	case standalone[base], checkers[base] && len(args) > 1 && args[1] != "install", name == "make" && len(args) == 1:
		return proof
	case runners[base] && len(args) > 1, isScriptPath(name) && !runners[base]:
		return rateTask(args)
	case vouched && len(args) > 1 && name == strings.ToLower(name) && !strings.ContainsAny(name, ":,=\"'"):
		return probe
	}
	return unusable
}

// rateTask goes by the first argument that says what a runner or script does.
func rateTask(args []string) worth {
	checksOnly := slices.Contains(args, "--check")
	for i, arg := range args {
		switch {
		case i == 0 && runners[path.Base(arg)], strings.HasPrefix(arg, "-") && arg != "--test" && arg != "--check" && arg != "--build":
			continue
		case i > 0 && (args[i-1] == "--filter" || args[i-1] == "--prefix" || args[i-1] == "-C" || args[i-1] == "-f"):
			continue
		case strings.HasPrefix(arg, `"`), strings.HasPrefix(arg, "'"):
			return probe
		case standalone[arg], checkers[arg] && i+1 < len(args) && args[i+1] != "install":
			return proof
		case arg == "ci" && args[0] == "npm" && i == 1, arg == "config" && !strings.HasPrefix(args[0], "docker"):
			return chore
		}
		parts := strings.FieldsFunc(strings.ToLower(splitCamelCase(arg)), func(r rune) bool { return strings.ContainsRune("/:._-", r) })
		has := func(set words) bool { return slices.ContainsFunc(parts, func(part string) bool { return set[part] }) }
		switch isFile := strings.ContainsAny(arg, "./"); {
		case !isFile && slices.Contains(parts, "watch"):
			return unusable
		case has(proofWords):
			return proof
		case !isFile && has(endlessWords):
			return unusable
		case has(choreWords) && !checksOnly:
			return chore
		}
	}
	return probe
}

func splitCamelCase(arg string) string {
	if arg == strings.ToLower(arg) {
		return arg
	}
	return camelCase.ReplaceAllString(arg, "$1-$2")
}

// Command is a check that a text asks to run.
type Command struct {
	// Script runs from the repository's root.
	Script string
	// Expected is what the text says of the outcome, next to the command.
	Expected string
	// search is set when the exit status says whether something was found.
	search bool
}

// shell follows the lines of one script, keeping what later lines rely on.
type shell struct {
	// least is the worth that a command needs to be kept.
	least worth
	// vouched is set when the text says that all of this is commands.
	vouched   bool
	directory string
	setup     string
	commands  []Command
}

// run reads source, and reports whether it was shell syntax.
func (s *shell) run(source, expected string) bool {
	statements := parseShell(source)
	for i, statement := range statements {
		next := len(source)
		if i+1 < len(statements) {
			next = int(statements[i+1].Pos().Offset())
		}
		text := sourceOf(source, statement)
		comment := source[min(int(statement.End().Offset()), next):next]
		if !statement.Background && len(text) <= maxCommandBytes && (!strings.Contains(text, "<<") || strings.Contains(text, "\n")) {
			s.statement(strings.TrimSuffix(text, ";"), calls(source, statement), expected+expectedIn(comment))
		}
	}
	return len(statements) > 0
}

// expectedIn keeps a comment that trails a command or states its outcome.
func expectedIn(comments string) string {
	trailing, below, _ := strings.Cut(comments, "\n")
	if below, _, _ = strings.Cut(below, "\n"); strings.Contains(strings.ToLower(below), "expect") {
		return trailing + below
	}
	return trailing
}

func (s *shell) statement(text string, parts [][]string, expected string) {
	if assignment.MatchString(text) && !strings.Contains(text, " ") || strings.HasPrefix(text, "export ") && !strings.Contains(text, "&&") ||
		len(parts) == 1 && parts[0][0] == "source" || assignment.MatchString(text) && strings.Contains(text, "=$(") && strings.HasSuffix(text, ")") {
		if len(s.setup)+len(text) < maxSetupBytes {
			s.setup += text + " && "
		}
		return
	}
	if len(parts) > 0 && len(parts[0]) == 2 && parts[0][0] == "cd" {
		rest, chained := strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(text, "cd "+parts[0][1])), "&&")
		if chained || rest == "" {
			s.changeDirectory(parts[0][1])
			text, parts = strings.TrimLeft(rest, " \\\n"), parts[1:]
		}
	} else if s.directory != "" && strings.Contains(text, " "+s.directory+"/") {
		// The writer is back at the root without having said so.
		s.directory = ""
	}
	// Lanes run on a fresh checkout, which has no history to compare with.
	if value := rate(parts, s.vouched); value < s.least || value == unusable || hasPlaceholder(text) || containsAny(text, []string{"HEAD~", "HEAD^"}) {
		return
	}
	if text, parts = unmask(text, parts); text == "" {
		return
	}
	if strings.Contains(text, "||") && s.directory+s.setup != "" {
		text = "(" + text + ")"
	}
	if text = s.setup + text; s.directory != "" {
		text = "cd " + s.directory + " && " + text
	}
	s.commands = append(s.commands, Command{Script: text, Expected: expected, search: isSearch(parts)})
}

var (
	trimmedOutput = regexp.MustCompile(`(?: 2>&1)? ?\| ?(?:tail|head)(?: -n)?(?: ?-?\d+)?( &&|$)`)
	swallowedExit = regexp.MustCompile(` ?\|\| ?(?:true|echo (?:"[^"]*"|'[^']*'|[\w -]*))$`)
)

// unmask removes the endings that make a command succeed whatever happens, as
// in "go test | tail". After a search, "|| echo" may be the good case or the
// bad one, so that is no check at all.
func unmask(text string, parts [][]string) (string, [][]string) {
	if !strings.Contains(text, "|") {
		return text, parts
	}
	unmasked := swallowedExit.ReplaceAllString(text, "")
	isAmbiguous := unmasked != text && !strings.Contains(unmasked, "&& echo")
	unmasked = trimmedOutput.ReplaceAllString(unmasked, "$1")
	statements := parseShell(unmasked)
	if len(statements) != 1 {
		return text, parts
	}
	parts = calls(unmasked, statements[0])
	if len(parts) == 0 || isAmbiguous && isSearch(parts) {
		return "", nil
	}
	return unmasked, parts
}

func isSearch(parts [][]string) bool {
	last := parts[len(parts)-1][0]
	return last == "grep" || last == "rg"
}

func hasPlaceholder(text string) bool {
	return !strings.ContainsAny(text, `"'`) && (strings.ContainsAny(text, "<…{") || strings.Contains(text, " ...") || strings.Contains(text, " / ")) &&
		placeholder.MatchString(text)
}

func (s *shell) changeDirectory(target string) {
	switch bare := strings.Trim(target, `"'`); {
	case strings.HasPrefix(bare, "/"), strings.HasPrefix(bare, "~"), strings.HasPrefix(bare, "$"), strings.Contains(bare, ":"), bare == "-":
		// A folder on the writer's machine can only have been the checkout.
		s.directory = ""
	case strings.HasPrefix(bare, ".."):
		s.directory = path.Join(s.directory, target)
	default:
		// Each "cd" is written as if from the root.
		s.directory = path.Clean(target)
	}
	if s.directory == "." || len(s.directory) > maxSetupBytes {
		s.directory = ""
	}
}
