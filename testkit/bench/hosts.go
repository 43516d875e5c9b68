package bench

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"planlane/app"
	"planlane/testkit/fakegithub"
)

// measureApp runs the whole App in this process, with its queue on disk. Its clock starts when the webhook is sent.
func measureApp(ctx context.Context, env *Env, out *report) error {
	c, err := measureHost(ctx, env, out, "App", func(r *repository) (host, func(), error) { return startApp(ctx, env, r) })
	if err != nil {
		return err
	}
	out.rows = append(out.rows, Row{
		Name: "pull request with no plan → status", Baseline: "6 requests, 310 ms", Target: "at most 3 requests, 2 in sequence, 150 ms",
		Measured: c.noPlan.String(), Met: c.noPlan.requests <= 3 && c.noPlan.within(2, 150),
	}, Row{
		Name: "approval → status, with `merge: approved`", Baseline: "7 in sequence, 360 ms", Target: "2 in sequence, 175 ms",
		Measured: c.approval.String(), Met: c.approval.within(2, 175),
	}, Row{
		Name: "push to a plan → every check", Baseline: "does not do this", Target: "3 in sequence, 225 ms",
		Measured: c.push.String(), Met: c.push.within(3, 225),
	}, Row{
		Name: "unrelated comment", Baseline: "2 requests", Target: "0",
		Measured: fmt.Sprint(c.comment.requests), Met: c.comment.requests == 0,
	})
	return nil
}

func (c cost) within(inSequence int, ms int64) bool {
	return c.inSequence <= inSequence && c.took.Milliseconds() <= ms
}

func startApp(ctx context.Context, env *Env, r *repository) (host, func(), error) {
	const secret = "the benchmark's webhook secret"
	dir, err := os.MkdirTemp(env.Dir, "app")
	if err != nil {
		return nil, nil, err
	}
	a, err := app.New(ctx, app.Options{
		AppID: fakegithub.AppID, PrivateKey: fakegithub.AppKey(), WebhookSecret: secret, GitHubURL: r.URL(),
		Database: filepath.Join(dir, "planlane.db"), Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, nil, err
	}
	awaitIdle := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		for ; ; time.Sleep(20 * time.Millisecond) {
			if idle, err := a.Idle(ctx); idle || err != nil {
				return err
			}
		}
	}
	stop := func() { _ = a.Close() }
	// The App begins with a sweep.
	if err := awaitIdle(ctx); err != nil {
		stop()
		return nil, nil, err
	}
	return func(ctx context.Context, e fakegithub.Event) error {
		reply := httptest.NewRecorder()
		if a.ServeHTTP(reply, e.Request(ctx, "/webhook", secret)); reply.Code >= http.StatusMultipleChoices {
			return fmt.Errorf("the App refused an event: %d %s", reply.Code, reply.Body)
		}
		return awaitIdle(ctx)
	}, stop, nil
}

// measureGate runs `planlane action`, a new process for each event. Its clock leaves out GitHub's start of the job.
func measureGate(ctx context.Context, env *Env, out *report) error {
	program, err := env.Binary(ctx, "planlane")
	if err != nil {
		return err
	}
	_, err = measureHost(ctx, env, out, "Gate job", func(r *repository) (host, func(), error) {
		token := r.JobToken(fakegithub.Permissions{
			"actions": "write", "checks": "write", "contents": "write", "issues": "write", "pull-requests": "write", "statuses": "write",
		})
		return func(ctx context.Context, e fakegithub.Event) error {
			// The workflow starts no job for a comment that is not a command.
			if e.Name == "issue_comment" && !strings.Contains(string(e.Payload()), "/planlane ") {
				return nil
			}
			eventFile := filepath.Join(env.Dir, "event.json")
			if err := os.WriteFile(eventFile, e.Payload(), 0o600); err != nil {
				return err
			}
			_, err := output(ctx, env.Dir, []string{
				"INPUT_TOKEN=" + token, "GITHUB_API_URL=" + r.URL(), "GITHUB_REPOSITORY=" + fakegithub.Repo, "GITHUB_REF=refs/heads/main",
				"GITHUB_EVENT_NAME=" + e.Name, "GITHUB_EVENT_PATH=" + eventFile,
			}, program, "action")
			return err
		}, func() { r.Revoke(token) }, nil
	})
	return err
}
