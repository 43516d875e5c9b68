//go:build unix

package cli_test

import (
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"planlane/testkit/fakemodel"
)

// models is a script's provider, and the replies that the script has set by model id.
type models struct {
	*fakemodel.Provider
	replies sync.Map
	move    atomic.Pointer[[2]string]
}

type modelsKey struct{}

// TestModelScripts runs the scripts that call models. Each starts with the
// scripted models in $WORK/.github/planlane.yml and no real agent CLI on PATH.
func TestModelScripts(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts servers")
	}
	params := scriptParams()
	params.Dir, params.UpdateScripts, params.Setup = "testdata/models", os.Getenv("UPDATE_SCRIPTS") != "", setUpModels
	// model ID says FILE | model ID is OTHER | model ID fails STATUS
	params.Cmds["model"] = func(ts *testscript.TestScript, _ bool, args []string) {
		var reply fakemodel.Reply
		switch args[1] {
		case "says":
			reply.Text = ts.ReadFile(args[2])
		case "is":
			reply.Model = args[2]
		default:
			reply.Status, _ = strconv.Atoi(args[2])
		}
		ts.Value(modelsKey{}).(*models).replies.Store(args[0], reply)
	}
	// meanwhile FROM TO moves a file when a model is next asked.
	params.Cmds["meanwhile"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Value(modelsKey{}).(*models).move.Store(&[2]string{ts.MkAbs(args[0]), ts.MkAbs(args[1])})
	}
	// trust makes the config the default branch's.
	params.Cmds["trust"] = func(ts *testscript.TestScript, _ bool, _ []string) { ts.Check(ts.Exec("sh", "-c", trustConfig)) }
	// prompts prints what the models were asked so far.
	params.Cmds["prompts"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		_, _ = ts.Stdout().Write(nil)
		for _, request := range ts.Value(modelsKey{}).(*models).Requests() {
			_, _ = ts.Stdout().Write([]byte(request.Prompt + "\n"))
		}
	}
	testscript.Run(t, params)
}

func setUpModels(env *testscript.Env) error {
	m := &models{Provider: fakemodel.New()}
	m.Script(func(r fakemodel.Request) fakemodel.Reply {
		if move := m.move.Swap(nil); move != nil {
			_ = os.Rename(move[0], move[1])
		}
		set, _ := m.replies.Load(r.Model)
		reply, _ := set.(fakemodel.Reply)
		if reply.Text == "" || r.IsSecondPass() {
			reply.Text = fakemodel.Default(r).Text
		}
		return reply
	})
	server := httptest.NewServer(m)
	env.Defer(server.Close)
	env.Values[modelsKey{}] = m
	env.Setenv(fakemodel.KeyEnv, fakemodel.Key)
	env.Setenv("PROVIDER", server.URL)

	bin := filepath.Join(env.WorkDir, "bin")
	err := errors.Join(os.MkdirAll(bin, 0o755), os.MkdirAll(filepath.Join(env.WorkDir, ".github"), 0o755))
	for _, name := range []string{"git", "sh", "sleep"} {
		program, missing := exec.LookPath(name)
		err = errors.Join(err, missing, os.Symlink(program, filepath.Join(bin, name)))
	}
	commands, _, _ := strings.Cut(env.Getenv("PATH"), ":")
	env.Setenv("PATH", commands+":"+bin)
	return errors.Join(err, os.WriteFile(filepath.Join(env.WorkDir, ".github/planlane.yml"), []byte(fakemodel.Config(server.URL, "scripted-agent")), 0o644))
}
