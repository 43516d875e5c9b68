package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"planlane/action"
	"planlane/internal/gh"
	"planlane/internal/reconcile"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/require"
)

// host runs the loop when events come.
type host interface {
	handle(fakegithub.Event) error
	reconcile(pull int) error
	sweep() error
	// finishing is called before a work run ends.
	finishing(fakegithub.Run) error
	// awaitQuota lets time pass until no pull request waits for the quota, unless a workflow does that.
	awaitQuota() error
	bot() string
}

// throughWorld lets a test swap the world's transport at any time.
type throughWorld struct{ w *world }

func (t throughWorld) RoundTrip(r *http.Request) (*http.Response, error) {
	return t.w.transport.RoundTrip(r)
}

// appHost is the App without its queue, so that a test sets the order of events. The app package tests the queue.
type appHost struct {
	w     *world
	cache *reconcile.Cache
	// due holds when the queue would look again at each pull request that waits for the quota.
	due *sync.Map
}

func newApp(w *world) host { return appHost{w, &reconcile.Cache{}, &sync.Map{}} }

func (a appHost) bot() string                    { return fakegithub.AppBot }
func (a appHost) finishing(fakegithub.Run) error { return nil }

func (a appHost) loop() *reconcile.Reconciler {
	transport := throughWorld{a.w}
	client, err := gh.New(gh.Options{
		URL: a.w.URL(), App: fakegithub.AppSlug, MaxWait: 5 * time.Minute, Sleep: a.w.sleep,
		Authenticated: gh.Token(a.w.InstallationToken(), transport), Anonymous: transport,
	}, fakegithub.Repo)
	require.NoError(a.w, err)
	return &reconcile.Reconciler{GitHub: client, Cache: a.cache, Log: slog.New(slog.DiscardHandler)}
}

// retried does what the queue does with work that fails.
func (a appHost) retried(work func() error) (err error) {
	for failures := 1; failures < 6; failures++ {
		if err = work(); err == nil {
			break
		}
		a.w.wait(reconcile.Backoff(err, failures))
	}
	return err
}

func (a appHost) handle(e fakegithub.Event) error {
	var event reconcile.Event
	require.NoError(a.w, json.Unmarshal(e.Payload(), &event))
	target, ours := event.Target(e.Name, fakegithub.AppSlug)
	switch {
	case !ours:
		return nil
	case target.ConfigChanged:
		return errors.Join(a.loop().AwaitPush(context.Background(), event.Hint()), a.sweepFor(true))
	case target.Issue != 0:
		return a.retried(func() error { return a.loop().Issue(context.Background(), target.Issue, a.reconcile) })
	case target.Queue != "":
		return a.retried(func() error { return a.loop().MergeQueue(context.Background(), target.Queue, target.Commit) })
	}
	trigger := reconcile.Trigger{Pull: target.Pull, Hint: event.Hint()}
	if click, ok := event.Click(e.Delivery, a.w.now()); ok {
		trigger.Clicks = append(trigger.Clicks, click)
	}
	return a.pull(trigger)
}

func (a appHost) pull(trigger reconcile.Trigger) error {
	return a.retried(func() error {
		outcome, err := a.loop().Pull(context.Background(), trigger)
		if outcome.AwaitsQuota {
			a.due.Store(trigger.Pull, a.w.now().Add(outcome.Wait))
		}
		return err
	})
}

func (a appHost) awaitQuota() error {
	for pull, at := range a.due.Range {
		a.due.Delete(pull)
		a.w.wait(max(at.(time.Time).Sub(a.w.now()), 0))
		return errors.Join(a.reconcile(pull.(int)), a.awaitQuota())
	}
	return nil
}

func (a appHost) reconcile(pull int) error { return a.pull(reconcile.Trigger{Pull: pull}) }

func (a appHost) sweep() error { return a.sweepFor(false) }

func (a appHost) sweepFor(configChanged bool) error {
	var woken []int
	err := a.loop().Sweep(context.Background(), reconcile.SweepBudget, configChanged, func(pull int) error {
		woken = append(woken, pull)
		return nil
	})
	for _, pull := range woken {
		err = errors.Join(err, a.reconcile(pull))
	}
	return err
}

// actionHost runs the Action's real entry with the tokens that the workflows
// grant. The sandbox's tests run the workflows themselves.
type actionHost struct {
	w         *world
	eventFile string
}

func newAction(w *world) host { return actionHost{w, filepath.Join(w.TempDir(), "event.json")} }

var (
	loopToken   = fakegithub.Permissions{"actions": "write", "checks": "write", "contents": "write", "issues": "write", "pull-requests": "write", "statuses": "write"}
	sweepToken  = fakegithub.Permissions{"actions": "write", "checks": "read", "contents": "read", "issues": "read", "pull-requests": "read", "statuses": "read"}
	relayToken  = fakegithub.Permissions{"actions": "write", "pull-requests": "read"}
	workerToken = fakegithub.Permissions{"actions": "read", "contents": "read"}
)

func (a actionHost) bot() string { return fakegithub.ActionsBot }

func (a actionHost) awaitQuota() error { return nil }

func (a actionHost) handle(e fakegithub.Event) error {
	if !e.StartsWorkflows {
		return nil
	}
	if e.Name == "workflow_dispatch" {
		if run := a.w.Run(e.Run); path.Base(run.Path) == gh.LoopWorkflow {
			defer a.w.FinishRun(run.ID, "success")
			return a.on(e.Name, e.Payload(), "reconcile", loopToken)
		}
		return nil
	}
	var event reconcile.Event
	require.NoError(a.w, json.Unmarshal(e.Payload(), &event))
	target, ours := event.Target(e.Name, gh.ActionsApp)
	body := strings.ToLower(event.Comment.Body)
	switch {
	case e.Name == "issue_comment" && e.Action == "created" && event.Sender.Type != "Bot" && strings.Contains(body, "/planlane"):
		if !strings.HasPrefix(body, "/planlane") {
			return a.on(e.Name, e.Payload(), "relay", fakegithub.Permissions{"actions": "write"})
		}
	case !ours || e.Name == "workflow_run" || strings.HasPrefix(e.Name, "check_"):
		return nil
	case target.ConfigChanged:
		return a.on(e.Name, e.Payload(), "sweep", sweepToken)
	case strings.HasPrefix(e.Name, "pull_request"):
		head := a.w.Pull(target.Pull).Head
		owner, name, fork := strings.Cut(head, ":")
		if !fork {
			owner, name = fakegithub.Owner, head
		}
		if fork || e.Sender == "dependabot[bot]" {
			run := fmt.Sprintf(`{"workflow_run": {"head_sha": %q, "head_branch": %q, "head_repository": {"owner": {"login": %q}}}}`, a.w.Head(head), name, owner)
			return a.on("workflow_run", []byte(run), "relay", relayToken)
		}
	}
	return a.on(e.Name, e.Payload(), "reconcile", loopToken)
}

func (a actionHost) on(name string, payload []byte, job string, token fakegithub.Permissions) error {
	require.NoError(a.w, overwrite(a.eventFile, payload))
	return a.w.step(token, map[string]string{"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": a.eventFile, "INPUT_JOB": job})
}

// overwrite is os.WriteFile without emptying the file first, which is slow on many file systems.
func overwrite(name string, content []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Truncate(int64(len(content))), file.Close())
}

func (a actionHost) reconcile(pull int) error {
	return a.on("workflow_dispatch", fmt.Appendf(nil, `{"inputs": {"pr": "%d"}}`, pull), "reconcile", loopToken)
}

func (a actionHost) sweep() error { return a.on("schedule", []byte("{}"), "sweep", sweepToken) }

func (a actionHost) finishing(run fakegithub.Run) error {
	return a.w.step(loopToken, jobEnvironment(run, "settle"))
}

func jobEnvironment(run fakegithub.Run, job string) map[string]string {
	return map[string]string{
		"INPUT_JOB": job, "INPUT_ORDER": run.Inputs["order"], "INPUT_COMMIT": run.Inputs["commit"], "GITHUB_REF": "refs/heads/" + run.Branch,
		"GITHUB_ACTOR": run.Actor, "GITHUB_RUN_ID": strconv.FormatInt(run.ID, 10), "GITHUB_RUN_ATTEMPT": strconv.Itoa(run.Attempt),
	}
}

// step runs the action once, with a token that dies with it.
func (w *world) step(permissions fakegithub.Permissions, environment map[string]string) error {
	token := w.JobToken(permissions)
	defer w.Revoke(token)
	defaults := map[string]string{"INPUT_TOKEN": token, "GITHUB_API_URL": w.URL(), "GITHUB_REPOSITORY": fakegithub.Repo, "GITHUB_REF": "refs/heads/main"}
	var log bytes.Buffer
	err := action.Run(context.Background(), action.Host{
		Log: &log, Transport: throughWorld{w}, Sleep: w.sleep,
		Getenv: func(name string) string {
			if value, set := environment[name]; set {
				return value
			}
			return defaults[name]
		},
	})
	for line := range strings.Lines(log.String()) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") && err == nil {
			w.Errorf("a step that succeeded issued a workflow command: %s", line)
		}
	}
	return err
}
