package doctor_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/action"
	"planlane/cmd/planlane/internal/doctor"
	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/internal/reconcile"
	"planlane/testkit/fakegithub"
)

// liveRepository has Planlane's loop take in the events so far whenever doctor waits. The sandbox's tests run the real hosts.
type liveRepository struct {
	*repository
	app    string
	events chan fakegithub.Event
	// lost names an event that never arrives, and workEnds is how runs of the work workflow end.
	lost, workEnds string
	// onStep hears of each step as it starts.
	onStep func(step string)
}

func newLiveRepository(t *testing.T, app, settings string) *liveRepository {
	r := &liveRepository{repository: newRepository(t, app, settings), app: app, events: make(chan fakegithub.Event, 1000), workEnds: "success", onStep: func(string) {}}
	r.Subscribe(func(e fakegithub.Event) { r.events <- e })
	return r
}

func noWait(ctx context.Context, _ time.Duration) error { return ctx.Err() }

func (r *liveRepository) deliver() {
	for len(r.events) > 0 {
		e := <-r.events
		var event reconcile.Event
		require.NoError(r.t, json.Unmarshal(e.Payload(), &event))
		target, ours := event.Target(e.Name, r.app)
		switch {
		case e.Name == "workflow_dispatch":
			r.FinishRun(e.Run, r.workEnds)
		case !ours || target.Pull == 0 || e.Name == r.lost:
		case r.app != "":
			client, err := gh.New(gh.Options{URL: r.URL(), App: r.app, Authenticated: gh.Token(r.InstallationToken(), r.GitHub), Sleep: noWait}, fakegithub.Repo)
			require.NoError(r.t, err)
			loop := &reconcile.Reconciler{GitHub: client, Cache: &reconcile.Cache{}, Log: slog.New(slog.DiscardHandler)}
			// A pass that fails is for doctor to notice.
			_, _ = loop.Pull(r.t.Context(), reconcile.Trigger{Pull: target.Pull})
		case e.StartsWorkflows && e.Name != "workflow_run":
			r.runAction(e)
		}
	}
}

func (r *liveRepository) runAction(e fakegithub.Event) {
	payload := filepath.Join(r.t.TempDir(), "event.json")
	require.NoError(r.t, os.WriteFile(payload, e.Payload(), 0o600))
	token := r.JobToken(fakegithub.Permissions{"actions": "write", "checks": "write", "contents": "write", "issues": "write", "pull-requests": "write", "statuses": "write"})
	env := map[string]string{"INPUT_TOKEN": token, "GITHUB_API_URL": r.URL(), "GITHUB_REPOSITORY": fakegithub.Repo, "GITHUB_EVENT_NAME": e.Name, "GITHUB_EVENT_PATH": payload}
	run := r.AddRun(fakegithub.Run{Path: loop, Event: e.Name, Actor: e.Sender, Branch: "main", Commit: r.Head("main")})
	conclusion := "success"
	if action.Run(r.t.Context(), action.Host{Getenv: func(name string) string { return env[name] }, Log: io.Discard, Transport: r.GitHub, Sleep: noWait}) != nil {
		conclusion = "failure"
	}
	r.FinishRun(run, conclusion)
}

func (r *liveRepository) live(ctx context.Context) []doctor.Finding {
	opened, err := doctor.Open(ctx, r.tokenOf(r.login), fakegithub.Repo, r.files, 0)
	require.NoError(r.t, err)
	return opened.Live(ctx, doctor.LiveOptions{
		Patience: 4 * time.Second,
		Sleep:    func(ctx context.Context, _ time.Duration) error { r.deliver(); return ctx.Err() },
		Progress: func(step string) func() { r.onStep(step); return func() {} },
	})
}

// try returns what is not ok, having checked that nothing is left behind and that no work was ordered.
func (r *liveRepository) try(ctx context.Context) string {
	findings := r.live(ctx)
	r.deliver()
	branches, err := r.admin.Branches(r.t.Context())
	require.NoError(r.t, err)
	assert.Subset(r.t, []string{"main", ledger.Branch}, branches)
	if slices.ContainsFunc(r.Requests(), func(q fakegithub.Request) bool { return q.Write && strings.HasSuffix(q.Path, "/pulls") }) {
		assert.Equal(r.t, "closed", r.Pull(1).State)
	}
	for _, run := range r.Runs() {
		if run.Path == work {
			assert.Equal(r.t, "none", run.Inputs["kind"])
		}
	}
	return problems(r.t, findings)
}

// refuse fails the requests with this method whose route ends so.
func (r *liveRepository) refuse(method, route string, fault fakegithub.Fault) {
	r.Intercept(func(request fakegithub.Request) fakegithub.Fault {
		if request.Method == method && strings.HasSuffix(request.Route, route) {
			return fault
		}
		return fakegithub.Fault{}
	})
}

func onBothHosts(t *testing.T, test func(t *testing.T, app string)) {
	t.Run("action", func(t *testing.T) { test(t, "") })
	t.Run("app", func(t *testing.T) { test(t, fakegithub.AppSlug) })
}

func TestLivePassesWhereGitHubBehaves(t *testing.T) {
	onBothHosts(t, func(t *testing.T, app string) {
		r := newLiveRepository(t, app, "merge: executed\n")
		// Some repositories have an app that does this.
		r.onStep = func(step string) {
			if step == "status" {
				r.As("writer").SetDraft(1, false)
			}
		}

		assert.Empty(t, r.try(t.Context()))

		record, err := ledger.Decode(1, []byte(r.File(ledger.Branch, ledger.RecordPath(1))))
		require.NoError(t, err)
		assert.Len(t, record.Revisions, 2)
		assert.Empty(t, record.Orders, "the config has reviewers and executors")
	})
}

func TestLiveNamesEachBrokenBehaviour(t *testing.T) {
	quirk := func(q fakegithub.Quirk) func(*liveRepository) { return func(r *liveRepository) { r.Misbehave(q) } }
	const untried = `.*\nunknown live: not tried: .*dispatch .*\n$`
	for name, c := range map[string]struct {
		fault func(*liveRepository)
		want  string
	}{
		"no drafts":           {quirk(fakegithub.IgnoresDraft), `^fail live pull request: .*no draft` + untried},
		"no compare-and-swap": {quirk(fakegithub.IgnoresBeforeOID), `^fail live push: updateRefs moved the branch` + untried},
		"no signatures":       {quirk(fakegithub.SignsNothing), `^fail live ledger: .*not a ledger commit that GitHub signed` + untried},
		"no run details":      {quirk(fakegithub.IgnoresRunDetails), `^warn live dispatch: .*return_run_details.*\n$`},
		"no comment events":   {func(r *liveRepository) { r.lost = "issue_comment" }, `^fail live command: .*has no reaction after 4s` + untried},
		"no push events": {func(r *liveRepository) {
			r.onStep = func(step string) {
				if step == "second push" {
					r.lost = "pull_request"
				}
			}
		}, `^fail live second push: .*do not show a new revision` + untried},
		"no statuses": {func(r *liveRepository) {
			r.refuse(http.MethodPost, "/statuses/{ref}", fakegithub.Fault{Kind: fakegithub.Forbidden})
		}, `^fail live status: .*no green status.*(ended in failure; read its log at https|read the server's log)` + untried},
		"no checks": {func(r *liveRepository) {
			r.Intercept(func(request fakegithub.Request) fakegithub.Fault {
				if request.Operation == "WriteChecks" {
					return fakegithub.Fault{Kind: fakegithub.Forbidden}
				}
				return fakegithub.Fault{}
			})
		}, `^fail live check: the plan has no check` + untried},
		"a rejected workflow": {func(r *liveRepository) { r.workEnds = "failure" }, `^fail live dispatch: .*ended in failure.*\n$`},
	} {
		t.Run(name, func(t *testing.T) {
			onBothHosts(t, func(t *testing.T, app string) {
				r := newLiveRepository(t, app, "")
				c.fault(r)

				assert.Regexp(t, c.want, r.try(t.Context()))
			})
		})
	}
}

func TestLiveFitsTheConfig(t *testing.T) {
	for settings, want := range map[string]string{
		"plans: ['{specs,rfcs}/*/tasks.md']\n": `^$`,
		"plans: [roadmap/]\n":                  `^$`,
		"plans: [plan.json]\n":                 `^fail live push: .*no place for a plan`,
		"branches: [release]\n":                `^unknown live status: .*not a gated branch.*\n$`,
		"approve: {author: never}\n":           `^warn live command: .*refused.*\n$`,
	} {
		assert.Regexp(t, want, newLiveRepository(t, fakegithub.AppSlug, settings).try(t.Context()), settings)
	}
}

func TestLiveCleansUpOrSaysWhatIsLeft(t *testing.T) {
	for _, interrupted := range []string{"pull request", "ledger"} {
		r := newLiveRepository(t, "", "")
		ctx, interrupt := context.WithCancel(t.Context())
		r.onStep = func(step string) {
			if step == interrupted {
				interrupt()
			}
		}
		assert.Regexp(t, `^unknown live: not tried: `+interrupted+`, .*\n$`, r.try(ctx))
		interrupt()
	}

	r := newLiveRepository(t, "", "")
	r.refuse(http.MethodPost, "/pulls", fakegithub.Fault{Kind: fakegithub.BadGateway, After: true})
	assert.Regexp(t, `^fail live pull request: .*502.*\nunknown live: .*\n$`, r.try(t.Context()))

	r = newLiveRepository(t, "", "")
	r.refuse(http.MethodDelete, "/git/refs/{ref...}", fakegithub.Fault{Kind: fakegithub.Forbidden})
	assert.Regexp(t, `^fail live clean-up: .*403.*planlane-doctor-\w+, and delete that branch\n$`, problems(t, r.live(t.Context())))
}
