package app_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"planlane/app"
	"planlane/internal/fakegithub"

	"github.com/stretchr/testify/require"
)

// BenchmarkEventToStatus times the App from a webhook to the status, through its
// queue on disk, with 50 ms for each request to GitHub. It counts every request that the event causes.
func BenchmarkEventToStatus(b *testing.B) {
	for _, size := range []struct{ lanes, files, comments int }{{10, 100, 0}, {100, 10_000, 90}, {1000, 100_000, 900}} {
		lanes := func(note int) string {
			var text strings.Builder
			for lane := range size.lanes {
				text.WriteString(strings.NewReplacer("1: Cart", fmt.Sprint(lane+1, ": Part ", note), "cart", fmt.Sprint("part", lane)).Replace(plan))
			}
			return text.String()
		}
		for _, event := range []struct {
			name    string
			hasPlan bool
			act     func(github *fakegithub.GitHub, pull, round int)
		}{
			{"no plan", false, func(github *fakegithub.GitHub, _, round int) {
				github.As("author").Push("topic", fakegithub.Change{Files: map[string]string{"code": fmt.Sprint(round)}})
			}},
			{"push to a plan", true, func(github *fakegithub.GitHub, _, round int) {
				github.As("author").Push("topic", fakegithub.Change{Files: map[string]string{"PLAN.md": lanes(round)}})
			}},
			{"approval", true, func(github *fakegithub.GitHub, pull, round int) {
				github.As("writer").Comment(pull, []string{"/planlane revoke", "/planlane approve"}[round%2])
			}},
		} {
			b.Run(fmt.Sprintf("%s/%d lanes,%d files,%d comments", event.name, size.lanes, size.files, size.comments), func(b *testing.B) {
				files := map[string]string{".github/planlane.yml": "merge: approved\n"}
				for i := range size.files {
					files[fmt.Sprintf("src/%d/%d.go", i%200, i)] = "package src\n"
				}
				github := fakegithub.New(b, fakegithub.Options{Files: files, Latency: 50 * time.Millisecond})
				change := map[string]string{"code": "new"}
				if event.hasPlan {
					change["PLAN.md"] = lanes(0)
				}
				github.As("author").Push("topic", fakegithub.Change{Files: change})
				pull := github.As("author").Open(fakegithub.NewPull{Head: "topic"})
				for range size.comments {
					github.As("stranger").Comment(pull, "Looks good.")
				}
				timeEvents(b, github, func(round int) { event.act(github, pull, round) })
			})
		}
	}
}

func timeEvents(b *testing.B, github *fakegithub.GitHub, act func(round int)) {
	a := start(b, github)
	awaitIdle(b, a)
	var sent time.Time
	github.Subscribe(func(e fakegithub.Event) {
		request := e.Request(b.Context(), "http://planlane.test/webhook", secret)
		if e.Pull != 0 && e.Sender != fakegithub.AppBot {
			sent = time.Now()
		}
		post(a, request)
	})
	var total time.Duration
	var rounds, requests int
	for b.Loop() {
		rounds++
		before := len(github.Requests())
		act(rounds)
		awaitIdle(b, a)
		caused, posted := github.Requests()[before:], false
		requests += len(caused)
		for _, request := range caused {
			if strings.Contains(request.Route, "/statuses/") {
				total, posted = total+request.End.Sub(sent), true
			}
		}
		require.True(b, posted)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()*1000/float64(rounds), "ms/status")
	b.ReportMetric(float64(requests)/float64(rounds), "requests/op")
}

func awaitIdle(b *testing.B, a *app.App) {
	require.Eventually(b, func() bool {
		idle, err := a.Idle(b.Context())
		return err == nil && idle
	}, time.Minute, 20*time.Millisecond)
}
