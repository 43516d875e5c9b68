// Package action is Planlane inside a workflow: the entry that action.yml
// runs, and the workflows that call it.
package action

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"planlane/checks"
	"planlane/engine/escape"
	"planlane/internal/agent/activity"
	"planlane/internal/gh"
	"planlane/internal/job"
	"planlane/internal/reconcile"

	"github.com/sethvargo/go-githubactions"
)

// These are the longest that a job waits for GitHub to recover, and for its hourly quota. The next sweep makes good what is left.
const (
	maxWait      = 5 * time.Minute
	maxQuotaWait = time.Hour + maxWait
)

// Host is what a step has from its runner.
type Host struct {
	Getenv func(string) string
	Log    io.Writer
	// Transport reaches GitHub, and Sleep waits. Nil means the real ones.
	Transport http.RoundTripper
	Sleep     gh.Sleeper
}

// step is one use of the action.
type step struct {
	Host
	runner  *githubactions.Action
	context *githubactions.GitHubContext
	github  *gh.Client
	loop    *reconcile.Reconciler
	// summary is the Markdown for the run's page, where the transcript of a job's agents follows it.
	summary    string
	transcript activity.Transcript
}

// Run does what the action's inputs ask. It has logged any error that it returns.
func Run(ctx context.Context, host Host) error {
	s := &step{Host: host, runner: githubactions.New(githubactions.WithGetenv(host.Getenv), githubactions.WithWriter(host.Log))}
	err := s.run(ctx)
	if err != nil {
		s.runner.Errorf("%s", escape.LogLine(err.Error()))
		s.summary = cmp.Or(s.summary, checks.FailureSummary(err))
	}
	if s.summary != "" && host.Getenv("GITHUB_STEP_SUMMARY") != "" {
		s.runner.AddStepSummary(s.summary + "\n" + s.transcript.Markdown())
	}
	return err
}

func (s *step) run(ctx context.Context) error {
	if err := s.connect(); err != nil {
		return err
	}
	switch name := cmp.Or(s.runner.GetInput("job"), "reconcile"); name {
	case "check":
		return s.check()
	case "reconcile":
		return s.reconcile(ctx)
	case "settle":
		return s.settle(ctx)
	case "sweep":
		return s.sweep(ctx)
	case "relay":
		return s.relay(ctx)
	case "claim":
		_, err := s.claim(ctx)
		return err
	case string(job.Lane), string(job.Verify), string(job.Review):
		return s.workAndSummarize(ctx, job.Kind(name))
	default:
		return fmt.Errorf("the input job is %q; give one of check, install, reconcile, sweep, relay, settle, claim, lane, verify or review", name)
	}
}

func (s *step) workAndSummarize(ctx context.Context, kind job.Kind) error {
	if err := s.work(ctx, kind); err != nil {
		return err
	}
	pull, err := s.orderedPull()
	s.summary = checks.OrderSummary(s.runner.GetInput("order"), pull, s.pullURL(pull))
	return err
}

func (s *step) connect() (err error) {
	if s.context, err = s.runner.Context(); err != nil {
		return err
	}
	token := s.runner.GetInput("token")
	if token == "" || s.context.Repository == "" {
		return errors.New("the input token or GITHUB_REPOSITORY is empty; `planlane action` runs only as a step of a workflow, through action.yml")
	}
	if s.Sleep == nil {
		s.Sleep = gh.Sleep
	}
	if s.github, err = s.client(token); err != nil {
		return err
	}
	s.loop = &reconcile.Reconciler{GitHub: s.github, Cache: &reconcile.Cache{}, ActionOnly: true, Log: slog.New(slog.NewTextHandler(inertLog{s.Log}, nil))}
	if landing := s.runner.GetInput("landing_token"); landing != "" {
		s.loop.Lander, err = s.client(landing)
	}
	return err
}

func (s *step) client(token string) (*gh.Client, error) {
	return gh.New(gh.Options{
		URL: s.context.APIURL, App: cmp.Or(s.runner.GetInput("app"), gh.ActionsApp),
		Authenticated: gh.Token(token, s.Transport), Anonymous: s.Transport, MaxWait: maxWait, Sleep: s.Sleep, OwnRun: s.ownRun(),
	}, s.context.Repository)
}

func (s *step) ownRun() *gh.OwnRun {
	neverPays := s.context.Job == string(job.Verify) && !s.mayReview() || s.runner.GetInput("job") == "settle"
	return &gh.OwnRun{
		ID: s.context.RunID, Attempt: s.context.RunAttempt, Order: s.runner.GetInput("order"),
		Ref: s.context.Ref, Actor: s.context.Actor, Pays: !neverPays,
	}
}

func (s *step) mayReview() bool { return s.runner.GetInput("review") == "true" }

func (s *step) event() (*reconcile.Event, error) {
	payload, err := os.ReadFile(s.context.EventPath)
	if err != nil {
		return nil, fmt.Errorf("reading the event: %w", err)
	}
	var event reconcile.Event
	return &event, json.Unmarshal(payload, &event)
}

// output sets one of the outputs that action.yml declares.
func (s *step) output(name, value string) {
	if s.Getenv("GITHUB_OUTPUT") != "" {
		s.runner.SetOutput(name, escape.LogLine(value))
	}
}

func (s *step) repositoryURL() string { return s.context.ServerURL + "/" + s.context.Repository }

func (s *step) pullURL(number int) string {
	return fmt.Sprintf("%s/pull/%d", s.repositoryURL(), number)
}

// inertLog keeps what is logged, a line to a write, from being read as a workflow command.
type inertLog struct{ out io.Writer }

func (l inertLog) Write(line []byte) (int, error) {
	_, err := fmt.Fprintln(l.out, escape.LogLine(string(line)))
	return len(line), err
}
