//go:build unix

package harness_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/internal/agent/harness"
	"planlane/testkit/fakemodel"
)

const restartNote = "edits that it made are still in the repository"

// breaking returns a task whose model appends a line to a file, and whose next reply then breaks off, this many times.
func breaking(t *testing.T, times int64) (harness.Task, *fakemodel.Provider) {
	task, provider := scripted(t)
	provider.Script(shellThenDone("echo edit >> log"))
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		number := requests.Add(1)
		if number%2 == 1 || number > 2*times {
			provider.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"model":"gpt-scripted","choices":[{"delta":{"content":"ha"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(server.Close)
	task.Model.BaseURL = server.URL + "/v1"
	return task, provider
}

func TestAHarnessThatDiesOfABrokenReplyStartsAgainOnTheSameTree(t *testing.T) {
	task, provider := breaking(t, 2)
	text, usage, err := harness.Run(t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, "done", text)
	assert.Equal(t, 6, usage.Requests)
	log, err := os.ReadFile(filepath.Join(task.Dir, "log"))
	require.NoError(t, err)
	assert.Equal(t, "edit\nedit\nedit\n", string(log))

	requests := provider.Requests()
	assert.Equal(t, task.Prompt, requests[0].Prompt)
	assert.Equal(t, 1, strings.Count(requests[2].Prompt, restartNote))
	assert.Contains(t, requests[2].Prompt, task.Prompt)
}

func TestAReviewerStartsAgainWithTheSamePrompt(t *testing.T) {
	task, provider := breaking(t, 1)
	task.ReadOnly = true
	_, _, err := harness.Run(t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, task.Prompt, provider.Requests()[1].Prompt)
}

func TestRestartsAreBoundedAndShareOneBudget(t *testing.T) {
	task, _ := breaking(t, 100)
	_, usage, err := harness.Run(t.Context(), task)
	assert.Equal(t, harness.ProviderUnavailable, reasonOf(t, err))
	assert.Equal(t, 8, usage.Requests)

	task, _ = breaking(t, 100)
	task.Budget.Requests = 3
	_, usage, err = harness.Run(t.Context(), task)
	assert.Equal(t, harness.BudgetSpent, reasonOf(t, err))
	assert.Equal(t, 3, usage.Requests)
}

func TestAHarnessThatCrashesByItselfIsNotStartedAgain(t *testing.T) {
	task, _ := scripted(t)
	task.Model.Command = []string{"sh", "-c", `"$0" agent; exit 1`, task.Model.Command[0]}
	_, usage, err := harness.Run(t.Context(), task)
	assert.Equal(t, harness.ProcessExit, reasonOf(t, err))
	assert.Equal(t, 2, usage.Requests)
}

func TestALastingOutageIsNamedBeforeTheDeadline(t *testing.T) {
	if testing.Short() {
		t.Skip("this test waits for a deadline")
	}
	t.Parallel()
	task, provider := scripted(t)
	task.Budget.Seconds = 8
	provider.Script(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Status: 529} })
	_, usage, err := harness.Run(t.Context(), task)
	assert.Equal(t, harness.ProviderUnavailable, reasonOf(t, err))
	assert.ErrorContains(t, err, "HTTP 529")
	assert.Equal(t, 1, usage.Requests)
}
