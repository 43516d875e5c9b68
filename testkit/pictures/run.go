package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"planlane/catalog/config"
	"planlane/internal/job/jail"
	"planlane/testkit/fakemodel"
	"planlane/testkit/gobuild"
)

// edits are what the scripted agent does in each lane of the example.
var edits = map[string]string{
	"1": "echo Hallo > greetings/de.txt",
	"2": "echo Bonjour > greetings/fr.txt",
	"3": "echo Hola > greetings/es.txt",
}

// moment is the screen to keep: one lane has passed, and the other two are at work.
var moment = regexp.MustCompile(`passed.*\n.*running.*Bonjour.*\n.*running.*Hola`)

// script has lanes 2 and 3 wait for their last reply until ctx ends, so that the moment lasts.
func script(ctx context.Context) func(fakemodel.Request) fakemodel.Reply {
	return func(r fakemodel.Request) fakemodel.Reply {
		for lane, edit := range edits {
			switch {
			case !r.IsLane(lane):
			case r.Turn == 0:
				time.Sleep(2 * time.Second)
				return fakemodel.Reply{Shell: edit}
			case lane != "1":
				<-ctx.Done()
			}
		}
		return fakemodel.Default(r)
	}
}

// captureRun types `planlane run` into a real terminal, and returns its screen in the middle of wave 1.
func captureRun(ctx context.Context, scratch string) (screen string, err error) {
	ctx, release := context.WithCancel(ctx)
	provider := fakemodel.New()
	provider.Script(script(ctx))
	server := httptest.NewServer(provider)
	defer server.Close()
	defer release()

	t := terminal{home: scratch, bin: filepath.Join(scratch, "bin"), project: filepath.Join(scratch, "greeter")}
	if err := t.prepare(ctx, server.URL); err != nil {
		return "", err
	}
	if _, err := t.tmux("new-session", "-d", "-x", "105", "-y", "50", "env", "PS1=$ ", "sh"); err != nil {
		return "", err
	}
	defer func() {
		_, stopErr := t.tmux("kill-server")
		err = errors.Join(err, stopErr)
	}()
	for _, step := range []struct{ after, keys string }{{`^\$`, "planlane run"}, {`\[y/N]`, "y"}} {
		if _, err := t.await(ctx, regexp.MustCompile(step.after)); err != nil {
			return "", err
		}
		if _, err := t.tmux("send-keys", step.keys, "Enter"); err != nil {
			return "", err
		}
	}
	return t.await(ctx, moment)
}

// terminal is a tmux server of its own, with nothing of the user's environment.
type terminal struct{ home, bin, project string }

// prepare builds the programs, and commits the example with its plan and a config.
func (t terminal) prepare(ctx context.Context, modelsURL string) error {
	agent := filepath.Join(t.bin, "scripted-agent")
	plan, err := os.ReadFile("examples/more-languages.md")
	if err != nil {
		return err
	}
	if err := errors.Join(
		os.Mkdir(t.bin, 0o700),
		gobuild.Program(ctx, ".", "./cmd/planlane", filepath.Join(t.bin, "planlane")),
		gobuild.Program(ctx, ".", "./testkit/fakemodel/cmd/scripted-agent", agent),
		os.CopyFS(t.project, os.DirFS("examples/greeter")),
		os.WriteFile(filepath.Join(t.project, "PLAN.md"), plan, 0o600),
		os.Mkdir(filepath.Join(t.project, filepath.Dir(config.Path)), 0o700),
		os.WriteFile(filepath.Join(t.project, config.Path), []byte(fakemodel.Config(modelsURL, agent)), 0o600),
	); err != nil {
		return err
	}
	_, err = t.run("sh", "-ec", `git init --initial-branch main
git config user.name author
git config user.email author@example.com
git add .
git commit --message Start`)
	return err
}

func (t terminal) run(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = t.project
	cmd.Env = []string{
		"HOME=" + t.home, "TMPDIR=" + t.home, "PATH=" + t.bin + ":/usr/bin:/bin", "LANG=C.UTF-8",
		fakemodel.KeyEnv + "=" + fakemodel.Key, jail.ReadVariable + "=" + t.bin,
	}
	return output(cmd)
}

func (t terminal) tmux(args ...string) (string, error) {
	return t.run("tmux", append([]string{"-S", filepath.Join(t.home, "tmux")}, args...)...)
}

// await returns the screen, with its colours, once it matches.
func (t terminal) await(ctx context.Context, wanted *regexp.Regexp) (string, error) {
	giveUp := time.After(time.Minute)
	for {
		screen, err := t.tmux("capture-pane", "-p", "-e")
		if err != nil || wanted.MatchString(screen) {
			return screen, err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-giveUp:
			return "", fmt.Errorf("the terminal never showed %s:\n%s", wanted, screen)
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}
