package scenario

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"
	"planlane/testkit/fakegithub/schema"

	"github.com/stretchr/testify/require"
)

const (
	planPath = "PLAN.md"
	branch   = "coupons"

	models = `models:
  writer-model: {id: claude-test, provider: anthropic, command: [agent]}
  other-model: {id: gpt-test, provider: openai, command: [agent]}
classes: {planner: writer-model, executors: [writer-model], reviewers: [writer-model, other-model]}
`
	listed = models + "scope: listed\n"
)

// task is one lane of a plan.
func task(id, file, blockedBy string) string {
	return fmt.Sprintf("### Task %s: Write %s\n\n**Dependencies:** Blocked by: %s | Parallel: yes\n**Files:** Create: `%s`\n\n- [ ] Write it\n\nRun: `test -s %[4]s`\nExpected: PASS\n\n", id, file, blockedBy, file)
}

// twoWaves has lanes 1 and 2 side by side, then lane 3.
var twoWaves = "# Coupons\n\n" + task("1", "cart.txt", "none") + task("2", "tax.txt", "none") + task("3", "api.txt", "1, 2")

var workflows = sync.OnceValue(func() map[string][]byte {
	files, err := action.Workflows(action.WorkflowOptions{Uses: "acme/planlane@v1"})
	if err != nil {
		panic(err)
	}
	return files
})

// world is a repository with Planlane installed, and the people who use it.
type world struct {
	testing.TB
	*fakegithub.GitHub
	host      host
	transport http.RoundTripper
	// seconds is the clock, and slept how long Planlane has chosen to wait.
	seconds, slept atomic.Int64
	// pull is the pull request that the helpers speak of.
	pull int
	// lastRecord saves decoding a record that has not changed.
	lastRecord atomic.Pointer[decodedRecord]

	mu     sync.Mutex
	events []fakegithub.Event
	// paid counts, by order, the runs that got as far as paying a model.
	paid map[string]int
	// results holds what each order's jobs handed back.
	results map[string]results
	// jobs scripts what the jobs of an order hand back.
	jobs func(*ledger.Order, results)
	// ahead scripts the reviewers in a verify job, given the files that would land. If it is nil, that job has no keys.
	ahead func(order, review *ledger.Order, landed simTree) []ledger.Answer

	admin, maintainer, writer, author, triage, stranger fakegithub.Person
}

var hosts = map[string]func(*world) host{"app": newApp, "action": newAction}

// scenarioHosts are both hosts, or the App alone in short tests.
func scenarioHosts() map[string]func(*world) host {
	if testing.Short() {
		return map[string]func(*world) host{"app": newApp}
	}
	return hosts
}

// bothHosts plays a scenario once through the App's loop and once through the Action.
func bothHosts(t *testing.T, settings string, play func(*world)) {
	t.Parallel()
	for name, host := range scenarioHosts() {
		t.Run(name, func(t *testing.T) { play(newWorld(t, host, settings, false)) })
	}
}

// largeInput leaves a scenario out of short tests.
func largeInput(t *testing.T) {
	if testing.Short() {
		t.Skip("its input is large")
	}
}

// newWorld holds all traffic to GitHub's schemas, unless the stand-in is terse, as it is in short tests.
func newWorld(t testing.TB, newHost func(*world) host, settings string, terse bool) *world {
	files := map[string]string{"README.md": "A shop.\n", "shop.txt": "shop\n"}
	for path, content := range workflows() {
		files[path] = string(content)
	}
	if settings != "" {
		files[config.Path] = settings
	}
	terse = terse || testing.Short()
	w := &world{TB: t}
	w.populate(fakegithub.Options{Files: files, Now: w.now, Terse: terse})
	if !terse {
		validator := schema.Optional(t)
		w.transport = validator.Transport(w.GitHub)
		w.Subscribe(validator.Event)
	}
	w.host = newHost(w)
	return w
}

func (w *world) populate(options fakegithub.Options) {
	w.GitHub = fakegithub.New(w.TB, options)
	w.transport, w.paid, w.results = w.GitHub, map[string]int{}, map[string]results{}
	w.Subscribe(func(e fakegithub.Event) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.events = append(w.events, e)
	})
	w.admin, w.maintainer, w.writer = w.As("admin"), w.As("maintainer"), w.As("writer")
	w.author, w.triage, w.stranger = w.As("author"), w.As("triage"), w.As("stranger")
}

func (w *world) now() time.Time {
	return time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC).Add(time.Duration(w.seconds.Load()) * time.Second)
}

func (w *world) wait(d time.Duration) { w.seconds.Add(int64((d + time.Second - 1) / time.Second)) }

func (w *world) sleep(ctx context.Context, d time.Duration) error {
	// An early read that was called off does not wait to try again.
	if err := ctx.Err(); err != nil {
		return err
	}
	w.slept.Add(int64(d))
	w.wait(d)
	return nil
}

// takeEvents returns the events that nobody has been given yet.
func (w *world) takeEvents() []fakegithub.Event {
	w.mu.Lock()
	defer w.mu.Unlock()
	events := w.events
	w.events = nil
	return events
}

// deliver hands Planlane every event until there are no more. No work run starts.
func (w *world) deliver() {
	w.Helper()
	for events := w.takeEvents(); len(events) > 0; events = w.takeEvents() {
		for _, event := range events {
			require.NoError(w, w.host.handle(event))
		}
	}
}

// settle delivers events and plays work runs until all is quiet.
func (w *world) settle() {
	w.Helper()
	for w.deliver(); len(w.queued()) > 0; w.deliver() {
		require.NoError(w, w.work(w.queued()[0]))
	}
	w.wait(10 * time.Second)
}

// reconcile runs the loop as any event would.
func (w *world) reconcile() {
	w.Helper()
	require.NoError(w, w.host.reconcile(w.pull))
}

func (w *world) sweep() {
	w.Helper()
	require.NoError(w, w.host.sweep())
	w.settle()
}

func (w *world) push(files map[string]string) string {
	return w.author.Push(branch, fakegithub.Change{Files: files})
}

func (w *world) configure(settings string) {
	w.admin.Push("main", fakegithub.Change{Files: map[string]string{config.Path: settings}})
}

// open opens a pull request with these files. Planlane has not heard of it yet.
func (w *world) open(files map[string]string) {
	w.push(files)
	w.pull = w.author.Open(fakegithub.NewPull{Head: branch})
}

// reviewed opens a pull request with a plan and lets the review end.
func (w *world) reviewed() {
	w.Helper()
	w.open(map[string]string{planPath: twoWaves})
	w.settle()
}

func (w *world) approved() {
	w.Helper()
	w.reviewed()
	w.say(w.writer, "/planlane approve "+w.head())
}

// running leaves the first wave dispatched, with its run not yet started.
func (w *world) running() {
	w.Helper()
	w.approved()
	w.maintainer.Label(w.pull, "planlane:run")
	w.deliver()
	require.Equal(w, 1, w.dispatched("lanes"))
}

func (w *world) say(person fakegithub.Person, body string) int64 {
	w.Helper()
	id := person.Comment(w.pull, body)
	w.settle()
	return id
}

func (w *world) label(person fakegithub.Person, name string) {
	w.Helper()
	person.Label(w.pull, name)
	w.settle()
}

func (w *world) head() string { return w.Head(w.Pull(w.pull).Head) }

func (w *world) status() fakegithub.Status { return w.Status(w.head(), checks.StatusContext) }

func (w *world) wantStatus(state, words string) {
	w.Helper()
	status := w.status()
	require.Equal(w, state, status.State, status.Description)
	require.Contains(w, status.Description, words)
}

func (w *world) check(name string) fakegithub.Check {
	for _, check := range w.Checks(w.head()) {
		if check.Name == "planlane / "+name {
			return check
		}
	}
	return fakegithub.Check{}
}

func (w *world) own() []fakegithub.Comment {
	return slices.DeleteFunc(w.Comments(w.pull), func(c fakegithub.Comment) bool { return c.Author != w.host.bot() })
}

// comment returns the one comment, and fails unless there is exactly one.
func (w *world) comment() fakegithub.Comment {
	w.Helper()
	marked := slices.DeleteFunc(w.own(), func(c fakegithub.Comment) bool { return !strings.Contains(c.Body, "<!-- planlane ") })
	require.Len(w, marked, 1)
	return marked[0]
}

func (w *world) nextStep() string {
	w.Helper()
	line, _, _ := strings.Cut(w.comment().Body, "\n")
	return line
}

func (w *world) replies() []string {
	var bodies []string
	for _, comment := range w.own() {
		if strings.Contains(comment.Body, "<!-- reply to ") {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

func (w *world) wantReply(words string) {
	w.Helper()
	replies := w.replies()
	require.NotEmpty(w, replies)
	require.Contains(w, replies[len(replies)-1], words)
}

func (w *world) reaction(comment int64) string {
	var contents []string
	for _, c := range w.Comments(w.pull) {
		for _, reaction := range c.Reactions {
			if c.ID == comment {
				contents = append(contents, reaction.Content)
			}
		}
	}
	return strings.Join(contents, " ")
}

func (w *world) isApproved() bool {
	w.Helper()
	return strings.Contains(w.comment().Body, "✅ **Approval:**")
}

// dispatched counts the runs that were started for orders of a kind.
func (w *world) dispatched(kind string) int {
	return len(slices.DeleteFunc(w.Runs(), func(run fakegithub.Run) bool {
		// Kinds share the workflow's jobs, and only the ledger tells them apart.
		pull, _ := ledger.PullRequestOf(run.Title)
		if record, err := ledger.Decode(pull, []byte(w.File(ledger.Branch, ledger.RecordPath(pull)))); err == nil && record.Order(run.Inputs["order"]) != nil {
			return string(record.Order(run.Inputs["order"]).Kind()) != kind
		}
		return run.Inputs["kind"] != kind
	}))
}

// landings returns the subjects of Planlane's commits on the branch, oldest first.
func (w *world) landings() []string {
	var subjects []string
	for _, commit := range slices.Backward(w.commits(w.head())) {
		if subject, _, _ := strings.Cut(commit.Message, "\n"); strings.HasPrefix(subject, "plan(") {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// requestsIn returns the API requests that do makes.
func (w *world) requestsIn(do func()) []fakegithub.Request {
	before := len(w.Requests())
	do()
	return w.Requests()[before:]
}

func writes(requests []fakegithub.Request) []fakegithub.Request {
	return slices.DeleteFunc(requests, func(r fakegithub.Request) bool { return !r.Write })
}

// once runs do at the first request that matches, and fails that request as do says.
func (w *world) once(match func(fakegithub.Request) bool, do func() fakegithub.Fault) {
	var done atomic.Bool
	w.Cleanup(func() { require.True(w, done.Load(), "the request to intercept never came") })
	w.Intercept(func(r fakegithub.Request) fakegithub.Fault {
		if match(r) && done.CompareAndSwap(false, true) {
			return do()
		}
		return fakegithub.Fault{}
	})
}

// named matches a GraphQL operation by name, or a REST request by its method and the end of its route.
func named(name string) func(fakegithub.Request) bool {
	method, end, _ := strings.Cut(name, " ")
	return func(r fakegithub.Request) bool {
		return r.Operation == name || r.Method == method && strings.Contains(r.Route, end)
	}
}

// commits returns a revision's history, newest first.
func (w *world) commits(revision string) []fakegithub.Commit { return w.GitHub.Log(revision) }

// Log settles the name, which the stand-in has too, for testing.TB.
func (w *world) Log(arguments ...any) { w.TB.Log(arguments...) }
