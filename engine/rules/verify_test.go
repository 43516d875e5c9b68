package rules

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/catalog/config"
	"planlane/engine/plan"
)

// checkText checks a PLAN.md in a repository that also has these empty files.
func checkText(cfg *config.Config, text string, files ...string) *plan.Report {
	tree := &plan.Tree{Kinds: map[string]plan.Kind{"PLAN.md": plan.File}, Content: map[string][]byte{"PLAN.md": []byte(text)}}
	for _, name := range files {
		tree.Kinds[name] = plan.File
	}
	return Check(tree, "PLAN.md", cfg)
}

// taskWith is a plan of one task. In its body, ´ stands for a backtick.
func taskWith(body string) string {
	return strings.ReplaceAll("### Task 1: Cart\n\n**Files:** Create: ´cart/cart.go´\n\n"+body+"\n", "´", "`")
}

func withProjectCheck() *config.Config {
	cfg := config.Default()
	cfg.Verify = []string{"make all"}
	return cfg
}

// bashPasses runs a script as a verify job does.
func bashPasses(t require.TestingT, dir, script string) bool {
	command := exec.Command("bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", script)
	command.Dir = dir
	command.Env = []string{"PATH=" + filepath.Join(dir, "bin") + ":" + os.Getenv("PATH")}
	err := command.Run()
	if err != nil {
		require.ErrorAs(t, err, new(*exec.ExitError))
	}
	return err == nil
}

// checkout writes files. Those in bin/ are the bodies of programs.
func checkout(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		if strings.HasPrefix(name, "bin/") {
			content = "#!/bin/sh\n" + content + "\n"
		}
		require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755))
	}
	return dir
}

func TestACommandPassesGoodWorkAndFailsBadWork(t *testing.T) {
	type files = map[string]string
	for name, c := range map[string]struct {
		body      string
		good, bad files
	}{
		"a variable lasts for its line": {
			"Run: ´todo=$(grep TODO notes); test -z \"$todo\"´\nExpected: PASS",
			files{"notes": "done\n"}, files{"notes": "TODO\n"},
		},
		"a filter does not hide its compiler": {
			"Run: ´tsc --noEmit | grep -v legacy.ts´\nExpected: no output",
			files{"bin/tsc": "echo legacy.ts: error; exit 2"}, files{"bin/tsc": "echo cart.ts: error; exit 2"},
		},
		"a compiler that dies is no clean result": {
			"Run: ´tsc --noEmit | grep -v legacy.ts´\nExpected: no output",
			files{"bin/tsc": "true"}, files{"bin/tsc": "echo out of memory >&2; exit 1"},
		},
		"a search of a missing folder is no clean result": {
			"Run: ´grep -rn oldName src´\nExpected: no matches",
			files{"src/a": "newName"}, files{"lib/a": "oldName"},
		},
		"a count of nothing": {
			"Run: ´grep -r oldName src | wc -l´\nExpected: 0",
			files{"src/a": "newName"}, files{"src/a": "oldName\n"},
		},
		"a test of a search is its own judge": {
			"Run: ´test -z \"$(grep oldName a)\"´\nExpected: no output",
			files{"a": "newName"}, files{"a": "oldName\n"},
		},
		"a test needs no word of what is expected": {
			"Run: ´count=$(grep -c oldName a); [ \"$count\" -eq 0 ]´",
			files{"a": "newName"}, files{"a": "oldName\n"},
		},
		"a quiet search": {
			"Run: ´grep -q oldName a´\nExpected: no match",
			files{"a": "newName"}, files{"a": "oldName\n"},
		},
		"a program that only lists faults": {
			"Run: ´gofmt -l .´\nExpected: no output",
			files{"bin/gofmt": "true"}, files{"bin/gofmt": "echo cart.go"},
		},
		"set-up on the same line": {
			"Run: ´make redis-up && pytest´\nExpected: PASS",
			files{"bin/make": "touch up", "bin/pytest": "test -f up"}, files{"bin/make": "touch up", "bin/pytest": "false"},
		},
		"set-up on the line above": {
			"Verify:\n´´´bash\nmake redis-up\nseed-db --small\npytest\n´´´",
			files{"bin/make": "touch up", "bin/seed-db": "mv up seeded", "bin/pytest": "test -f seeded"},
			files{"bin/make": "touch up", "bin/seed-db": "true", "bin/pytest": "test -f seeded"},
		},
		"a later line does not hide an earlier chain": {
			"Verify:\n´´´bash\nmypy && tsc\npytest\n´´´",
			files{"bin/mypy": "true", "bin/tsc": "true", "bin/pytest": "true"}, files{"bin/mypy": "false", "bin/tsc": "true", "bin/pytest": "true"},
		},
		"a later line does not hide an earlier search": {
			"Verify:\n´´´bash\ngrep oldName a  # expect no output\npytest\n´´´",
			files{"a": "newName", "bin/pytest": "true"}, files{"a": "oldName", "bin/pytest": "true"},
		},
		"an exit status is the script's to judge": {
			"Verify:\n´´´bash\n./bin/cart --bad-flag\ntest $? -eq 2\n´´´",
			files{"bin/cart": "exit 2"}, files{"bin/cart": "exit 0"},
		},
		"each cd is from the root": {
			"Verify:\n´´´bash\ncd apps/web && test -f page\ncd api && test -f route\n´´´",
			files{"apps/web/page": "", "api/route": ""}, files{"apps/web/page": "", "api/other": ""},
		},
		"a here-document and a loop": {
			"Verify:\n´´´bash\ncat > names <<END\na\nb\nEND\nfor name in $(cat names); do\n  test -s $name\ndone\n´´´",
			files{"a": "1", "b": "2"}, files{"a": "", "b": "2"},
		},
		"work among instructions is not done again": {
			"- [ ] The new name\n´´´bash\nmv old new\ncd web\npytest\ngit commit -am rename\n´´´",
			files{"web/a": "", "bin/pytest": "test -f a"}, files{"web/b": "", "bin/pytest": "test -f a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			proof := checkText(config.Default(), taskWith(c.body)).Proofs["1"]
			require.Len(t, proof.Commands, 1)
			assert.True(t, proof.Own)
			assert.True(t, bashPasses(t, checkout(t, c.good), proof.Commands[0]), proof.Commands[0])
			assert.False(t, bashPasses(t, checkout(t, c.bad), proof.Commands[0]), proof.Commands[0])
		})
	}
}

func TestABlockIsKeptAsWritten(t *testing.T) {
	for _, block := range []string{
		"export MODE=ci\ncd api\n\n# The slow ones too\ngo test -tags slow ./... 2>&1 | tail -5",
		"node server.js &\nsleep 1\ncurl -f localhost:3000/health\nkill %1",
		"npm run db:up\nnpm run e2e",
		`out=$(npm test) && grep -q passed <<< "$out"`,
	} {
		report := checkText(config.Default(), taskWith("Verify:\n´´´bash\n"+block+"\n´´´"), "api/go.mod", "server.js")
		assert.Equal(t, []string{block}, report.Proofs["1"].Commands)
		assert.Empty(t, report.Findings)
	}
}

func TestWhatCannotPassUnattendedIsLeftOutAndReported(t *testing.T) {
	for body, want := range map[string]string{
		"**Manual smoke test:**\n\n- Run: ´node cart.js´\n  Expected: a total":   `"node cart.js" is for a person to run`,
		"Run: ´node server.js´\nExpected: it answers":                            "does not end by itself",
		"Run: ´python app.py´\nExpected: listening on http://localhost:8000":     "starts a server, or needs one",
		"Verify:\n´´´bash\ngo run ./cmd/shop\ncurl localhost:8080/cart\n´´´":     `"go run ./cmd/shop" starts a server, or needs one; lane 1's "curl`,
		"Verify: ´python -m http.server 8000´":                                   "does not end by itself",
		"Verify: ´uvicorn shop:app´":                                             "does not end by itself",
		"Verify: ´tail -f shop.log´":                                             "does not end by itself",
		"Verify: ´bundle exec rails s´":                                          "does not end by itself",
		"Verify: ´npm run dev:web´":                                              "does not end by itself",
		"Verify: ´pytest tests/<name>.py -k \"cart\"´":                           "has a placeholder",
		"Verify: ´cat ~/.config/shop/cart.json´":                                 "needs a file on the writer's machine",
		"- [ ] Run ´go test ./cart && git commit -am cart´":                      "does work with git",
		"Verify:\n´´´bash\nid=$(cat <order file>.txt)\ngrep -c \"$id\" log\n´´´": "needs a line that was left out",
	} {
		report := checkText(withProjectCheck(), taskWith(body))
		assert.Equal(t, plan.Proof{Commands: []string{"make all"}, After: "1"}, report.Proofs["1"], body)
		assert.Equal(t, plan.Ready, report.Status, body)
		require.Equal(t, []string{"unread"}, ruleNames(report), body)
		assert.Contains(t, report.Findings[0].Message, want)
	}
}

func TestAManualLaneKeepsOnlyItsTests(t *testing.T) {
	text := "### Task 1: Manual smoke test\n\nRun: `node shop.js`\nExpected: the cart shows\n\nRun: `npm test`\nExpected: PASS\n"
	report := checkText(config.Default(), text)
	assert.Equal(t, []string{"npm test"}, report.Proofs["1"].Commands)
	assert.Empty(t, report.Findings)
}

func TestATitleThatMentionsACommandAddsNoSecondOne(t *testing.T) {
	report := checkText(config.Default(), taskWith("- [ ] Run ´go vet´\n´´´bash\ncd cart && go vet ./...\n´´´\n\nRun: ´npm test´\nRun: ´cd cart && npm test´"))
	assert.Equal(t, []string{"cd cart && go vet ./...", "npm test", "cd cart && npm test"}, report.Proofs["1"].Commands)
}

func TestThePlansOwnCommandsVerifyItsLastLane(t *testing.T) {
	const commands = "## Validation Commands\n\n- `go test ./...`\n- `make lint`\n\n"
	report := checkText(config.Default(), commands+"## Work\n\n"+numberedTasks(2, "Files: `§.go`"))
	assert.Equal(t, plan.Proof{Commands: []string{"go test ./...", "make lint"}, After: "2"}, report.Proofs["1"])
	assert.Empty(t, report.Findings)

	report = checkText(config.Default(), commands+numberedTasks(2, "Files: `§.go`"))
	assert.Equal(t, []string{"go test ./...", "make lint"}, report.Proofs["2"].Commands, "the tasks follow under the same heading")

	report = checkText(withProjectCheck(), commands+"## Work\n\n"+numberedTasks(2, "Files: `§.go`\nBlocked by: none"))
	assert.Equal(t, []string{"go test ./...", "make lint"}, report.Proofs["2"].Commands)
	assert.Equal(t, []string{"1"}, report.Plan.Lanes[1].After, "the last lane waits for those beside it")
	assert.Empty(t, report.Findings)
}

func TestAnAutomatedCheckMayBeAnyProgram(t *testing.T) {
	const name = "01-01-PLAN.md"
	text := "<task><verify><automated>cartctl verify totals</automated><automated>all of the tests pass</automated></verify></task>\n"
	tree := &plan.Tree{Kinds: map[string]plan.Kind{name: plan.File}, Content: map[string][]byte{name: []byte(text)}}
	assert.Equal(t, []string{"cartctl verify totals"}, Check(tree, name, config.Default()).Proofs["01-01"].Commands)
}

func TestALineOfABlockIsNotRunAgain(t *testing.T) {
	report := checkText(config.Default(), taskWith("Verify:\n´´´bash\nnpm run lint\nnpm test\n´´´\n\n- ´npm test´ passes.\n- ´npm run build´ passes."))
	assert.Equal(t, []string{"npm run lint\nnpm test", "npm run build"}, report.Proofs["1"].Commands)
}

func TestACommandThatCannotFailVerifiesNothing(t *testing.T) {
	for _, command := range []string{
		"true", "/bin/true", ":", "echo done", "cd . && echo ok", "pytest || true", "pytest || exit 0", "pytest || echo failed",
		"pytest && echo OK || echo FAIL", "exit 0; pytest", "true || pytest", "pytest &", "set +e; pytest; echo $?", "echo $(pytest)",
		"if pytest; then echo ok; fi", "bash -c 'pytest; true'", "[ 1 = 1 ]", "git diff --stat", "set +o pipefail; pytest | tee log",
	} {
		require.ErrorIs(t, CheckCommand(command), errCannotFail, command)

		report := check(config.Default(), inOrder(plan.Lane{Verify: []string{command}})...)
		assert.Equal(t, plan.Blocked, report.Status, command)
		assert.Contains(t, report.Findings[0].Message, "cannot fail")

		report = check(withProjectCheck(), inOrder(plan.Lane{Verify: []string{command}})...)
		assert.Equal(t, plan.Ready, report.Status, command)
		assert.Equal(t, plan.Proof{Commands: []string{"make all"}, After: "1"}, report.Proofs["1"])
		assert.Equal(t, []string{"no-verify"}, ruleNames(report))
	}
	for _, command := range []string{"pytest; true", "pytest | tail", "[ -f a ]", `test -z "$(ls)"`, "out=$(pytest)", "pytest || { echo no; exit 1; }", "git diff --quiet"} {
		assert.NoError(t, CheckCommand(command), command)
	}
}

func TestAPretendCheckInProseIsReported(t *testing.T) {
	report := checkText(withProjectCheck(), taskWith("Run: ´echo ok´\nExpected: ok"))
	require.Equal(t, []string{"no-verify"}, ruleNames(report))
	assert.False(t, report.Proofs["1"].Own)
}

func TestAProjectCheckThatCannotFailVerifiesNothing(t *testing.T) {
	cfg := config.Default()
	cfg.Verify = []string{"make test || true"}
	report := check(cfg, inOrder(plan.Lane{})...)
	assert.Equal(t, plan.Blocked, report.Status)
	assert.Contains(t, report.Findings[0].Next, "cannot fail")
}

// shellScript draws a script in which each call of `work N` has a status of its own.
func shellScript(t *rapid.T, depth int, calls *int) string {
	forms := []string{"true", "false", "exit 0", "work", "work"}
	if depth > 0 {
		forms = append(forms, "@ && { @; }", "{ @; } || { @; }", "@; @", "! { @; }", "( @ )", "{ @; } | { @; }", "if @; then @; fi", "if @; then @; else @; fi")
	}
	form := rapid.SampledFrom(forms).Draw(t, "form")
	if form == "work" {
		*calls++
		return fmt.Sprint("work ", *calls-1)
	}
	parts := strings.Split(form, "@")
	script := parts[0]
	for _, part := range parts[1:] {
		script += shellScript(t, depth-1, calls) + part
	}
	return script
}

func TestBashNeverFailsACommandThatCannotFail(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		calls := 0
		script := shellScript(t, 2, &calls)
		if CheckCommand(script) == nil || calls > 3 {
			return
		}
		for failing := range 1 << calls {
			work := fmt.Sprintf("work() { return $((%d >> $1 & 1)); }\n", failing)
			require.True(t, bashPasses(t, dir, work+script), "%s, with failures %b", script, failing)
		}
	})
}

func TestACommandsFolderAndProgramMustBeAbleToExist(t *testing.T) {
	for command, want := range map[string]string{
		"cd wbe && npm test":                        `folder "wbe"`,
		"./scripts/test-all.sh":                     `program "./scripts/test-all.sh"`,
		"cd web && bash check.sh":                   `program "check.sh"`,
		".venv/bin/pytest":                          `program ".venv/bin/pytest"`,
		"make -C nope test":                         `folder "nope"`,
		"python tools/check.py":                     `program "tools/check.py"`,
		"npm --prefix web test":                     "",
		"cd web && npm test":                        "",
		"cd cart && go test":                        "",
		"cd web && ../scripts/test.sh":              "",
		"(cd web && npm test) && ./scripts/test.sh": "",
		"cmake -B out && cd out && ./unit_tests":    "",
	} {
		report := checkText(config.Default(), taskWith("Verify: ´"+command+"´"), "web/package.json", "scripts/test.sh")
		assert.Equal(t, plan.Ready, report.Status, command)
		if want == "" {
			assert.Empty(t, report.Findings, command)
			continue
		}
		require.Equal(t, []string{"missing-file"}, ruleNames(report), command)
		assert.Contains(t, report.Findings[0].Message, want)
	}
}

func TestRequireProofAsksEachWritingLaneForItsOwnCheck(t *testing.T) {
	cfg := withProjectCheck()
	cfg.RequireProof = true
	report := check(cfg, inOrder(
		plan.Lane{Files: []string{"a"}},
		plan.Lane{Files: []string{"b"}, Verify: passes},
		plan.Lane{Files: []string{"c"}, Verify: []string{"make test || true"}},
		plan.Lane{Files: []string{"d"}, Manual: true},
		plan.Lane{Files: []string{"e"}, Done: true},
		plan.Lane{},
	)...)
	assert.Equal(t, plan.Blocked, report.Status)
	assert.Equal(t, []string{"1", "3"}, report.Findings[0].Lanes)
	assert.Contains(t, report.Findings[0].Message, "require_proof")
}

func FuzzCommands(f *testing.F) {
	f.Add("cd a && x=$(grep b c) || exit 0\ncat <<E | grep -c d # expect 0\nE\n! a && b &")
	f.Fuzz(func(t *testing.T, script string) {
		_ = CheckCommand(script)
		report := checkText(withProjectCheck(), taskWith("Verify:\n´´´bash\n"+script+"\n´´´\nExpected: no output"))
		for _, proof := range report.Proofs {
			for _, command := range proof.Commands {
				if err := CheckCommand(command); err != nil {
					require.ErrorIs(t, err, errCannotFail)
				}
			}
		}
	})
}
