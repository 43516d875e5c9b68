package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"planlane/cmd/planlane/internal/cli"
	"planlane/testkit/fakemodel/agent"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"planlane":       func() { os.Exit(cli.Main()) },
		"scripted-agent": func() { os.Exit(agent.Main()) },
	})
}

func TestScripts(t *testing.T) {
	params := scriptParams()
	params.Dir = "testdata/script"
	params.UpdateScripts = os.Getenv("UPDATE_SCRIPTS") != ""
	testscript.Run(t, params)
}

func scriptParams() testscript.Params {
	return testscript.Params{
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": status},
	}
}

// status runs a program and requires an exact exit code: status CODE PROGRAM ARG...
func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status CODE PROGRAM ARG...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// trustConfig is a script that puts .github on the default branch of the remote, and commits nothing to the work tree's branch.
const trustConfig = `git init -q && git add .github &&
git update-ref refs/remotes/origin/main $(git -c user.name=writer -c user.email=writer@example.com commit-tree -m Configure $(git write-tree))`
