package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"mvdan.cc/sh/v3/syntax"

	"planlane/internal/job/jail"
	"planlane/testkit/gobuild"
)

// slowBuild is how long the builds may take before the sandbox says why it is quiet.
const slowBuild = 5 * time.Second

// findSource returns the checkout that the sandbox was built from, or else the one it is run in.
func findSource() (string, error) {
	_, thisFile, _, _ := runtime.Caller(0)
	builtFrom := filepath.Join(filepath.Dir(thisFile), "..", "..")
	goMod, _ := exec.Command("go", "env", "GOMOD").Output()
	runIn := filepath.Dir(string(goMod))
	for _, dir := range []string{builtFrom, runIn} {
		if _, err := os.Stat(filepath.Join(dir, examplePlan)); err == nil {
			return filepath.Abs(dir)
		}
	}
	return "", errors.New("the source of Planlane is not here; run `go run ./cmd/sandbox` in the root of a clone")
}

// tools are the programs that jobs run.
type tools struct{ act, planlane, agent string }

func buildTools(ctx context.Context, source, dir string, progress io.Writer) (tools, error) {
	for _, program := range []string{"go", "git", "bash"} {
		if _, err := exec.LookPath(program); err != nil {
			return tools{}, fmt.Errorf("%w; install %s", err, program)
		}
	}
	notice := time.AfterFunc(slowBuild, func() {
		fmt.Fprintln(progress, "Building act and planlane. The first time takes a few minutes; after that Go has them in its cache.")
	})
	defer notice.Stop()

	t := tools{filepath.Join(dir, "act"), filepath.Join(dir, "planlane"), filepath.Join(dir, "scripted-agent")}
	builds, ctx := errgroup.WithContext(ctx)
	builds.Go(func() error {
		return gobuild.Program(ctx, filepath.Join(source, "tools"), "github.com/nektos/act", t.act)
	})
	builds.Go(func() error { return gobuild.Program(ctx, source, "./cmd/planlane", t.planlane) })
	builds.Go(func() error { return gobuild.Program(ctx, source, "./testkit/fakemodel/cmd/scripted-agent", t.agent) })
	return t, builds.Wait()
}

// stepEnvironment is all that steps, and through them verify commands, get
// from this machine: Go and its caches, git and the system's programs. Package
// managers are offline, and whatever heeds a proxy meets one that refuses.
func (s *sandbox) stepEnvironment(ctx context.Context, proxy string) ([]string, error) {
	cmd := exec.CommandContext(ctx, "go", "env", "GOROOT", "GOCACHE", "GOMODCACHE")
	cmd.Dir = s.source
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	goEnv := strings.Split(string(output), "\n")
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	path := []string{filepath.Join(goEnv[0], "bin"), filepath.Dir(git), "/usr/bin", "/bin"}

	passed := []string{
		"GOCACHE=" + goEnv[1], "GOMODCACHE=" + goEnv[2], "GOPROXY=off", "GOTOOLCHAIN=local",
		"npm_config_offline=true", "YARN_ENABLE_NETWORK=0", "COREPACK_ENABLE_NETWORK=0",
		"PIP_NO_INDEX=1", "UV_OFFLINE=1", "CARGO_NET_OFFLINE=true", "MAVEN_ARGS=--offline",
		"GIT_ALLOW_PROTOCOL=file:http", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
	}
	for _, variable := range [][2]string{{"http_proxy", proxy}, {"https_proxy", proxy}, {"no_proxy", "127.0.0.1,localhost"}} {
		passed = append(passed, variable[0]+"="+variable[1], strings.ToUpper(variable[0])+"="+variable[1])
	}
	var names []string
	for _, variable := range passed {
		name, _, _ := strings.Cut(variable, "=")
		names = append(names, name)
	}
	if s.jailed {
		// Go can build from caches that are read-only.
		passed = append(passed, jail.ReadVariable+"="+goEnv[1]+string(filepath.ListSeparator)+goEnv[2])
	} else {
		names = append(names, "TMPDIR")
	}
	return append(passed, "PLANLANE_PASS_ENV="+strings.Join(names, " "), "PATH="+strings.Join(path, string(filepath.ListSeparator))), nil
}

// provideBinary stands in for the action's script that downloads or builds Planlane.
func (s *sandbox) provideBinary(planlane string) error {
	output, err := syntax.Quote("binary="+planlane, syntax.LangBash)
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(s.dir, "action", "action", "start.sh"), "echo "+output+` >>"$GITHUB_OUTPUT"`+"\n")
}

// writeFile also creates the file's folder.
func writeFile(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(text), 0o666)
}
