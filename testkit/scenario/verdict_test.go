package scenario

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (w *world) storedVerdict() string { return w.File(ledger.Branch, ledger.VerdictPath(w.pull)) }

func (w *world) readsTree(do func()) bool {
	return len(filter(w.requestsIn(do), named("GET git/trees"))) > 0
}

// rewriteVerdict sets one field of the stored verdict, as another Planlane could have written it.
func (w *world) rewriteVerdict(field, value string) {
	var fields map[string]json.RawMessage
	require.NoError(w, json.Unmarshal([]byte(w.storedVerdict()), &fields))
	require.Contains(w, fields, field)
	fields[field] = json.RawMessage(value)
	file, err := json.Marshal(fields)
	require.NoError(w, err)
	client := w.host.(appHost).loop().GitHub
	repo, err := client.Repository(context.Background(), w.pull)
	require.NoError(w, err)
	files := map[string][]byte{ledger.VerdictPath(w.pull): file}
	require.NoError(w, new(gh.LedgerWriter).Write(context.Background(), client, repo, repo.Ledger.Record, files, ""))
}

func TestAStoredVerdictShowsWhatTheTreeShows(t *testing.T) {
	w := newWorld(t, newApp, models+approvalGate, false)
	gone := blocker
	gone.Path = "no/such/file"
	w.jobs = finding(blocker, gone)
	w.reviewed()
	require.NotEmpty(t, w.check("review").Annotations)

	w.host = newApp(w)
	requests := w.requestsIn(w.reconcile)
	assert.Empty(t, filter(requests, named("GET git/trees")))
	assert.Empty(t, writes(requests))
}

func TestAStoredVerdictCountsOnlyForWhatItWasMadeFrom(t *testing.T) {
	for name, change := range map[string]func(*world){
		"another program": func(w *world) { w.rewriteVerdict("build", `"sha256:0"`) },
		"damaged reports": func(w *world) { w.rewriteVerdict("plans", `"H4sI"`) },
		"another head":    func(w *world) { w.push(map[string]string{"shop.txt": "more\n"}) },
		"another config":  func(w *world) { w.configure(approvalGate + "frozen_paths: [cart.txt]\n") },
		"another merge base": func(w *world) {
			w.admin.Reset("main", w.commits(branch)[1].SHA)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newApp, approvalGate, false)
			w.push(map[string]string{"first.txt": "first\n"})
			w.reviewed()
			w.host = newApp(w)
			require.False(t, w.readsTree(w.reconcile))

			change(w)
			w.host = newApp(w)
			assert.True(t, w.readsTree(w.reconcile))
		})
	}
}

func TestNoOrderRestsOnAStoredVerdict(t *testing.T) {
	w := newWorld(t, newAction, models, false)
	w.reviewed()
	w.say(w.maintainer, "/planlane run")
	require.NotEmpty(t, w.storedVerdict())
	require.Zero(t, w.dispatched("lanes"))

	w.writer.Comment(w.pull, "/planlane approve")
	assert.True(t, w.readsTree(w.deliver))
	assert.Equal(t, 1, w.dispatched("lanes"))
}

func TestWhatNeverEntersAStoredVerdict(t *testing.T) {
	for name, open := range map[string]func(*world){
		"a key": func(w *world) {
			w.open(map[string]string{planPath: strings.Replace(twoWaves, "Write cart.txt", "Use ghp_"+strings.Repeat("a1", 18), 1)})
		},
		"a fork's plan": func(w *world) {
			w.stranger.Push("stranger:plan", fakegithub.Change{Files: map[string]string{planPath: twoWaves}})
			w.pull = w.stranger.Open(fakegithub.NewPull{Head: "stranger:plan"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newApp, approvalGate, false)
			open(w)
			w.settle()
			w.wantStatus("pending", "approval")
			assert.Empty(t, w.storedVerdict())
		})
	}
}

func TestClosingRemovesTheStoredVerdict(t *testing.T) {
	bothHosts(t, approvalGate, func(w *world) {
		w.reviewed()
		require.NotEmpty(w, w.storedVerdict())
		w.author.Close(w.pull)
		w.settle()
		assert.Empty(w, w.storedVerdict())
	})
}
