package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/internal/folder"
	"planlane/testkit/fakegithub"
	"planlane/testkit/fakemodel"
	"planlane/testkit/sandbox/runner"
)

const (
	exampleProject = "examples/greeter"
	examplePlan    = "examples/more-languages.md"

	actionRepository = "planlane/planlane"
	// actionName is what the workflows call the action. act finds it on disk.
	actionName = actionRepository + "@sandbox"
	// shortTimeout ends a verify command that never would, such as a development server.
	shortTimeout = "budget: {timeout: 2m}\n"
	noJail       = "jail: none\n"
)

// sandbox is a repository with Planlane installed, and all that serves it.
type sandbox struct {
	options
	source, dir string
	log         *slog.Logger
	jobOutput   io.Writer

	github *fakegithub.GitHub
	runner *runner.Runner
	// app is nil when the Action is the host.
	app *hostedApp
	// newcomer is set under --empty.
	newcomer *newcomer
	// events counts what GitHub has emitted.
	events atomic.Int64

	cleanups []func() error
}

func (s *sandbox) onClose(cleanup func() error) { s.cleanups = append(s.cleanups, cleanup) }

// close undoes as much as start did.
func (s *sandbox) close() (err error) {
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// start brings everything up. proposed is nil under --serve and --goal.
func (s *sandbox) start(ctx context.Context, proposed *proposal, progress io.Writer) error {
	if err := s.makeFolders(); err != nil {
		return err
	}
	built, err := buildTools(ctx, s.source, filepath.Join(s.dir, "bin"), progress)
	if err != nil {
		return err
	}
	if err := s.provideBinary(built.planlane); err != nil {
		return err
	}
	models, err := s.listen(func(string) http.Handler { return fakemodel.New() })
	if err != nil {
		return err
	}
	files, err := s.firstCommit(ctx, built, models, proposed)
	if err != nil {
		return err
	}
	env, err := s.offlineEnvironment(ctx)
	if err != nil {
		return err
	}
	return s.open(ctx, files, built.act, env)
}

func (s *sandbox) makeFolders() (err error) {
	if s.dir, err = os.MkdirTemp("", "planlane-sandbox-"); err != nil {
		return err
	}
	s.onClose(func() error { return folder.Remove(s.dir) })
	for _, name := range []string{"bin", "git", "action", "runs", "init"} {
		if err := os.Mkdir(filepath.Join(s.dir, name), 0o700); err != nil {
			return err
		}
	}
	return nil
}

// open serves a repository of these files, and runs its workflows with this environment.
func (s *sandbox) open(ctx context.Context, files map[string]string, act string, env []string) error {
	if _, err := s.listen(func(url string) http.Handler { return s.startGitHub(url, files) }); err != nil {
		return err
	}
	if err := s.startRunner(act, env); err != nil || s.host == hostAction {
		return err
	}
	return s.startApp(ctx)
}

// listen serves on a free loopback port, and returns the URL.
func (s *sandbox) listen(newHandler func(url string) http.Handler) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	url := "http://" + listener.Addr().String()
	server := &http.Server{Handler: newHandler(url)}
	go func() { _ = server.Serve(listener) }()
	s.onClose(server.Close)
	return url, nil
}

// firstCommit is the example project with Planlane set up in it.
func (s *sandbox) firstCommit(ctx context.Context, built tools, modelsURL string, proposed *proposal) (map[string]string, error) {
	if s.empty {
		s.newcomer = welcome(built, modelsURL)
		return nil, nil
	}
	project, err := runner.ReadFolder(filepath.Join(s.source, exampleProject))
	if err != nil {
		return nil, err
	}
	settings := fakemodel.Config(modelsURL, built.agent) + shortTimeout
	if !s.jailed {
		settings += noJail
	}
	installed, err := s.initialize(ctx, built.planlane, settings)
	if err != nil {
		return nil, err
	}
	maps.Copy(project, installed)
	files := map[string]string{}
	for path, content := range project {
		files[path] = string(content)
	}
	if !s.options.serve {
		// Green then means that every lane has landed and is verified.
		files[config.Path] += "merge: executed\n"
	}
	if proposed != nil {
		proposed.prepare(files)
	}
	return files, nil
}

func (s *sandbox) startGitHub(url string, files map[string]string) http.Handler {
	s.github = fakegithub.New(reporter{s.log}, fakegithub.Options{Files: files, URL: url, Dir: filepath.Join(s.dir, "git"), Latency: s.latency, Empty: s.empty})
	s.github.SetNeighbour(actionRepository, fakegithub.Neighbour{Visibility: "public"})
	s.github.Subscribe(func(fakegithub.Event) { s.events.Add(1) })
	return http.HandlerFunc(s.route)
}

// reporter logs the requests that the stand-in does not know.
type reporter struct{ log *slog.Logger }

func (r reporter) Errorf(format string, args ...any) { r.log.Warn(fmt.Sprintf(format, args...)) }

func (s *sandbox) offlineEnvironment(ctx context.Context) ([]string, error) {
	proxy, err := s.listen(func(string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "Planlane's sandbox has no network.", http.StatusForbidden)
		})
	})
	if err != nil {
		return nil, err
	}
	return s.stepEnvironment(ctx, proxy)
}

func (s *sandbox) startRunner(act string, env []string) error {
	// act copies an action's folder for every job, so it gets action.yml alone.
	definition, err := os.ReadFile(filepath.Join(s.source, "action.yml"))
	if err != nil {
		return err
	}
	actionDir := filepath.Join(s.dir, "action")
	if err := os.WriteFile(filepath.Join(actionDir, "action.yml"), definition, 0o600); err != nil {
		return err
	}
	s.runner, err = runner.Start(runner.Options{
		GitHub: s.github, Workflows: []string{action.LoopWorkflowPath, action.WorkWorkflowPath},
		Act: act, Dir: filepath.Join(s.dir, "runs"), Actions: map[string]string{actionName: actionDir},
		Env: env, Secrets: s.secrets(), Log: s.log, Output: s.jobOutput,
	})
	if err == nil {
		s.onClose(func() error { s.runner.Close(); return nil })
	}
	return err
}

// idle reports whether nothing more will happen until a person acts. The App
// and the runner hand each other work only through events.
func (s *sandbox) idle(ctx context.Context) (bool, error) {
	before := s.events.Load()
	if s.app != nil {
		if idle, err := s.app.idle(ctx); !idle {
			return false, err
		}
	}
	return s.runner.Idle() && s.events.Load() == before, nil
}

// initialize runs `planlane init` beside a config, and returns the files that are then there.
func (s *sandbox) initialize(ctx context.Context, planlane, settings string) (map[string][]byte, error) {
	project := filepath.Join(s.dir, "init")
	if err := writeFile(filepath.Join(project, config.Path), settings); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, planlane, "init", "--action", actionName)
	if s.host == hostApp {
		cmd.Args = append(cmd.Args, "--app", fakegithub.AppSlug)
	}
	// The temporary folder may lie inside a repository of the user's.
	cmd.Dir, cmd.Env = project, []string{"GIT_CEILING_DIRECTORIES=" + s.dir}
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("planlane init: %w\n%s", err, output)
	}
	return runner.ReadFolder(project)
}
