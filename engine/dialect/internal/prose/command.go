package prose

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// worth is how well a command can show that work is done.
type worth uint8

const (
	// unfamiliar is no program that is known here.
	unfamiliar worth = iota
	// glue only serves the commands around it, as cd does.
	glue
	// chore prepares or tidies: it proves nothing.
	chore
	// starter brings up something that the next command needs.
	starter
	// probe looks at something. It is a check only where the plan offers it as one.
	probe
	// launch runs a program of the project. It is a probe, unless the program is a server.
	launch
	// proof is a test, build or linter.
	proof
	// The rest cannot be run as checks. endless runs until it is stopped.
	endless
	// outward acts on the writer's machine, or on a service.
	outward
	// versioning commits, or does other work with git.
	versioning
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
	glues    = setOf("cd pushd popd echo printf export source . set true false exit mkdir sleep tee unset")
	chores   = setOf("touch chmod cp mv rm ln pip pip3 xcodegen kill")
	harmful  = setOf("sudo ssh scp gh brew apt apt-get open code vim nano watch claude")
	wrappers = setOf("time timeout env xvfb-run nice rtk")

	proofWords = setOf(`test tests spec specs unittest nextest e2e build check checks typecheck type types lint linter vet clippy analyze
		analyse verify validate validation ci compile compileall coverage cov smoke bench audit assemble quality noemit config`)
	choreWords   = setOf("install i add remove uninstall init new create get tidy sync generate gen codegen fmt format fix migrate import update upgrade clean")
	endlessWords = setOf("dev start serve server runserver watch preview up logs storybook")
	outwardWords = setOf("deploy publish release push login apply")
	gitProbes    = setOf("diff grep check-ignore ls-files")

	assignment = regexp.MustCompile(`^(?:[A-Z_][A-Z0-9_]*=|\w+="?\$\()`)
	camelCase  = regexp.MustCompile(`([a-z])([A-Z])`)
)

func isProgram(name string) bool {
	base := path.Base(name)
	isTool := standalone[base] || checkers[base] || runners[base]
	isUtility := slices.ContainsFunc([]words{probes, glues, chores, wrappers, harmful}, func(set words) bool { return set[name] })
	return isTool || isUtility || isScriptPath(name)
}

func isScriptPath(name string) bool {
	isLocal := strings.HasPrefix(name, "./") && !strings.HasSuffix(name, "/")
	switch path.Ext(name) {
	case "":
		return isLocal || strings.Contains("/"+name, "/bin/")
	case ".py":
		return isLocal
	case ".sh":
		return strings.Contains(name, "/")
	}
	return false
}

// IsCommand reports whether text starts as a shell command does.
func IsCommand(text string) bool {
	text = strings.TrimLeft(text, "(! ")
	first, _, _ := strings.Cut(text, " ")
	return isProgram(first) || assignment.MatchString(first) || compound.MatchString(text)
}

// compound matches the start of a loop or a condition.
var compound = regexp.MustCompile(`^(?:for \w+ in |if |while )[^\n]*(?:;|\n)\s*(?:do|then)\s`)

// call is one simple command.
type call struct {
	// args are its words as written, less wrappers such as env.
	args []string
	// followed is set when the script goes on after it, by "&&" or "&".
	followed bool
	// nested is set inside "$(…)", whose output and status are not the statement's.
	nested bool
	worth  worth
}

func withoutWrappers(args []string) []string {
	for len(args) > 1 {
		isDuration := strings.Trim(args[0], "0123456789sm") == ""
		if !wrappers[args[0]] && !assignment.MatchString(args[0]) && !isDuration {
			break
		}
		args = args[1:]
	}
	return args
}

// rate gives a call its worth. A program that is not known here counts if the text vouches for it.
func (c call) rate(vouched bool) worth {
	value := rateProgram(c.args, vouched)
	isDetached := slices.Contains(c.args, "-d") || slices.Contains(c.args, "--detach")
	if value == endless && (c.followed || isDetached) {
		return starter
	}
	return value
}

func rateProgram(args []string, vouched bool) worth {
	name := args[0]
	base := path.Base(name)
	switch {
	case harmful[name]:
		return outward
	case name == "git" && (len(args) == 1 || !gitProbes[args[1]]):
		return versioning
	case runsUntilStopped(args):
		return endless
	case glues[name]:
		return glue
	case chores[name]:
		return chore
	case name == "git" && slices.Contains(args, "--check"):
		return proof
	case isAssertion(args):
		return proof
	case probes[name] && len(args) == 1 && !vouched:
		return unfamiliar
	case probes[name]:
		return probe
	case standalone[base], checkers[base] && len(args) > 1 && args[1] != "install", name == "make" && len(args) == 1:
		return proof
	case runners[base] && len(args) > 1, isScriptPath(name) && !runners[base]:
		return rateTask(args)
	case vouched && len(args) > 1 && couldBeProgram(name):
		if value := rateTask(args); value >= endless {
			return value
		}
		return launch
	}
	return unfamiliar
}

// runsUntilStopped knows the forms of a server or a watcher that no task's name gives away.
func runsUntilStopped(args []string) bool {
	for i, arg := range args[1:] {
		previous := args[i]
		isServerModule := previous == "-m" && endlessWords[strings.TrimPrefix(path.Ext(arg), ".")]
		// Python's servers take their application as module:app.
		isTask := runners[previous] || previous == "run"
		isApplication := strings.HasSuffix(arg, ":app") && !strings.HasPrefix(arg, ":") && !isTask
		isServer := isServerModule || isApplication || path.Base(previous) == "rails" && arg == "s"
		if isServer || arg == "--watch" || previous == "tail" && arg == "-f" {
			return true
		}
	}
	return false
}

// isAssertion reports whether a call is the shell's own test, and not a sentence that starts with that word.
func isAssertion(args []string) bool {
	return len(args) > 2 && (args[0] == "[" || args[0] == "test" && strings.ContainsAny(args[1][:1], `-!"$`))
}

// couldBeProgram tells a program's name from the first word of a sentence or of output.
func couldBeProgram(name string) bool {
	return name == strings.ToLower(name) && !strings.ContainsAny(name, ":,=\"'")
}

// rateTask goes by the first argument that says what a runner or script does.
func rateTask(args []string) worth {
	checksOnly := slices.Contains(args, "--check")
	for i, arg := range args {
		switch {
		case i == 0 && runners[path.Base(arg)]:
			continue
		case arg == "--serve":
			return endless
		case strings.HasPrefix(arg, "-") && !slices.Contains([]string{"--test", "--check", "--build"}, arg):
			continue
		case i > 0 && slices.Contains([]string{"--filter", "--prefix", "-C", "-f"}, args[i-1]):
			continue
		case strings.HasPrefix(arg, `"`), strings.HasPrefix(arg, "'"):
			return launch
		case standalone[arg], checkers[arg] && i+1 < len(args) && args[i+1] != "install":
			return proof
		case arg == "ci" && args[0] == "npm" && i == 1, arg == "config" && !strings.HasPrefix(args[0], "docker"):
			return chore
		}
		if value := rateName(arg, i == len(args)-1); value != launch && (value != chore || !checksOnly) {
			return value
		}
	}
	return launch
}

// rateName goes by the words in the name of a task or a file.
func rateName(name string, isLast bool) worth {
	parts := strings.FieldsFunc(strings.ToLower(splitCamelCase(name)), func(r rune) bool { return strings.ContainsRune("/:._-", r) })
	has := func(set words) bool { return slices.ContainsFunc(parts, func(part string) bool { return set[part] }) }
	isFile := strings.ContainsAny(name, "./")
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	switch {
	case !isFile && slices.Contains(parts, "watch"):
		return endless
	case has(proofWords):
		return proof
	case !isFile && has(outwardWords):
		return outward
	case endlessWords[stem] && (!isFile || isLast):
		return endless
	case !isFile && has(endlessWords):
		// "db-up" ends and "dev:web" does not. Only what follows it can tell.
		return starter
	case has(choreWords):
		return chore
	}
	return launch
}

func splitCamelCase(arg string) string {
	if arg == strings.ToLower(arg) {
		return arg
	}
	return camelCase.ReplaceAllString(arg, "$1-$2")
}
