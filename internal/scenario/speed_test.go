package scenario

import (
	"fmt"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"planlane/app"
	"planlane/catalog/config"
	"planlane/internal/fakegithub"

	"github.com/stretchr/testify/require"
)

type size struct{ lanes, files, comments int }

func (s size) plan(note int) string {
	var text strings.Builder
	for lane := range s.lanes {
		text.WriteString(task(fmt.Sprint(lane+1), fmt.Sprintf("part-%d-%d.txt", lane, note), "none"))
	}
	return text.String()
}

// BenchmarkEventToStatus times each host from an event to the status, with 50 ms
// for each request to GitHub. It counts every request that the event causes.
func BenchmarkEventToStatus(b *testing.B) {
	for _, host := range []struct {
		name  string
		start func(*world) func(fakegithub.Event)
	}{{"app", startApp}, {"action", startAction}} {
		for _, s := range []size{{10, 100, 0}, {100, 10_000, 90}, {1000, 100_000, 900}} {
			for _, event := range []struct {
				name string
				act  func(w *world, round int)
			}{
				{"no plan", func(w *world, round int) { w.push(map[string]string{"code": fmt.Sprint(round)}) }},
				{"plan pushed", func(w *world, round int) { w.push(map[string]string{planPath: s.plan(round)}) }},
				{"approval", func(w *world, round int) {
					w.writer.Comment(w.pull, []string{"/planlane revoke", "/planlane approve"}[round%2])
				}},
			} {
				b.Run(fmt.Sprintf("%s/%d files/%s", host.name, s.files, event.name), func(b *testing.B) {
					w := slowWorld(b, s, event.name != "no plan")
					timeEvents(b, w, host.start(w), event.act)
				})
			}
		}
	}
}

func slowWorld(b *testing.B, s size, hasPlan bool) *world {
	files := map[string]string{config.Path: "merge: approved\n"}
	for i := range s.files {
		files[fmt.Sprintf("src/%d/%d.go", i%200, i)] = "package src\n"
	}
	w := &world{TB: b}
	w.populate(fakegithub.Options{Files: files, Latency: 50 * time.Millisecond})
	change := map[string]string{"code": "new"}
	if hasPlan {
		change[planPath] = s.plan(0)
	}
	w.open(change)
	for range s.comments {
		w.stranger.Comment(w.pull, "Looks good.")
	}
	return w
}

// startApp runs the whole App, with its queue on disk. It returns what delivers an event and waits for the work to end.
func startApp(w *world) func(fakegithub.Event) {
	const secret = "a webhook secret"
	a, err := app.New(w.Context(), app.Options{
		AppID: fakegithub.AppID, PrivateKey: fakegithub.AppKey(), WebhookSecret: secret, GitHubURL: w.URL(),
		Database: filepath.Join(w.TempDir(), "queue.db"), Log: slog.New(slog.DiscardHandler), Transport: w.GitHub,
	})
	require.NoError(w, err)
	w.Cleanup(func() { require.NoError(w, a.Close()) })
	await := func() {
		require.Eventually(w, func() bool {
			idle, err := a.Idle(w.Context())
			return err == nil && idle
		}, time.Minute, 20*time.Millisecond)
	}
	await()
	return func(e fakegithub.Event) {
		a.ServeHTTP(httptest.NewRecorder(), e.Request(w.Context(), "http://planlane.test/webhook", secret))
		await()
	}
}

// startAction leaves out the start of the job, which is GitHub's.
func startAction(w *world) func(fakegithub.Event) {
	w.host = newAction(w)
	w.reconcile()
	return func(e fakegithub.Event) { require.NoError(w, w.host.handle(e)) }
}

func timeEvents(b *testing.B, w *world, handle func(fakegithub.Event), act func(*world, int)) {
	var total time.Duration
	var rounds, requests int
	for b.Loop() {
		rounds++
		w.takeEvents()
		act(w, rounds)
		events := w.takeEvents()
		event := events[len(events)-1]
		event.Payload()
		sent := time.Now()
		caused := w.requestsIn(func() { handle(event) })
		posted := filter(caused, named("POST statuses"))
		require.Len(b, posted, 1)
		total, requests = total+posted[0].End.Sub(sent), requests+len(caused)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()*1000/float64(rounds), "ms/status")
	b.ReportMetric(float64(requests)/float64(rounds), "requests/op")
}
