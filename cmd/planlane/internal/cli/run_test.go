//go:build unix

package cli_test

import (
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"planlane/testkit/fakemodel"
	"planlane/testkit/jailtest"
)

// agentLine is how a plan, a finding or guidance tells the scripted executor what to run. The last one in its prompt counts.
var agentLine = regexp.MustCompile(`Agent: ([^\n]*[^\n."])`)

// wrongCommand can never pass, as it is meant to find nothing.
const wrongCommand = "grep old a.txt"

// obeyAgentLines also corrects wrongCommand, and has reviewers object to a diff that leaves a line which says FAULT.
func obeyAgentLines(r fakemodel.Request) fakemodel.Reply {
	isFaulty := strings.Contains(r.Prompt, "\n+FAULT") || strings.Contains(r.Prompt, "\n FAULT")
	switch lines := agentLine.FindAllStringSubmatch(r.Prompt, -1); {
	case r.IsReview() && isFaulty:
		return r.Review(fakemodel.Finding{Severity: "major", Path: "a.txt", Line: 1, Title: "It says \x1b[31mFAULT"})
	case !r.IsReview() && r.Turn > 0 && strings.Contains(r.Prompt, wrongCommand):
		correction := fakemodel.Correction{Command: wrongCommand, Corrected: "grep -v old a.txt", Reason: "It is meant to find nothing."}
		return fakemodel.Account{Summary: "Done.", Corrections: []fakemodel.Correction{correction}}.Reply()
	case r.IsReview() || r.IsSecondPass() || r.Turn > 0 || len(lines) == 0:
		return fakemodel.Default(r)
	default:
		return fakemodel.Reply{Shell: lines[len(lines)-1][1]}
	}
}

// TestRunScripts starts each script in $WORK/repo, a repository whose one commit has the script's files below that folder.
// $WORK/reviewed.yml selects a scripted executor and two reviewers, and $WORK/alone.yml only the executor. Both say jail: none.
func TestRunScripts(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts servers")
	}
	params := scriptParams()
	params.Dir = "testdata/run"
	params.Setup = setUpRun
	params.Cmds["needs-jail"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		jailtest.Require(ts.Value(testKey{}).(testing.TB))
	}
	testscript.Run(t, params)
}

type testKey struct{}

func setUpRun(env *testscript.Env) error {
	provider := fakemodel.New()
	provider.Script(obeyAgentLines)
	server := httptest.NewServer(provider)
	env.Defer(server.Close)
	env.Values[testKey{}] = env.T()
	env.Setenv(fakemodel.KeyEnv, fakemodel.Key)
	env.Setenv("PROVIDER", server.URL)
	// No agent CLI of the machine's may be found.
	bin := filepath.Join(env.WorkDir, "bin")
	err := os.MkdirAll(bin, 0o755)
	for _, name := range strings.Fields("git sh bash cat echo grep mkdir rm sed sleep touch") {
		program, missing := exec.LookPath(name)
		err = errors.Join(err, missing, os.Symlink(program, filepath.Join(bin, name)))
	}
	if bubblewrap, missing := exec.LookPath("bwrap"); missing == nil {
		err = errors.Join(err, os.Symlink(bubblewrap, filepath.Join(bin, "bwrap")))
	}
	commands, _, _ := strings.Cut(env.Getenv("PATH"), ":")
	env.Setenv("PATH", commands+":"+bin)

	reviewed := "jail: none\n" + fakemodel.Config(server.URL, "scripted-agent")
	alone, _, _ := strings.Cut(reviewed, "  reviewers:")
	env.Cd = filepath.Join(env.WorkDir, "repo")
	commit := exec.Command("sh", "-ec", `git init -q -b main; git config user.name Writer; git config user.email writer@example.com; git add -A; git commit -qm Start`)
	commit.Dir = env.Cd
	commit.Env = env.Vars
	return errors.Join(err, commit.Run(),
		os.WriteFile(filepath.Join(env.WorkDir, "reviewed.yml"), []byte(reviewed), 0o644),
		os.WriteFile(filepath.Join(env.WorkDir, "alone.yml"), []byte(alone), 0o644))
}
