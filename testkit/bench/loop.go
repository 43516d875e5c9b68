package bench

import (
	"cmp"
	"context"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/testkit/fakegithub"
)

const (
	githubLatency   = 50 * time.Millisecond
	statusRoute     = "/statuses/"
	checksOperation = "WriteChecks"
)

// host gives Planlane an event, and returns once it has done all that follows.
type host func(context.Context, fakegithub.Event) error

// repository is a stand-in with one pull request that has a plan and one that has none.
type repository struct {
	*fakegithub.GitHub
	size   size
	server *httptest.Server
	pulls  map[string]int
	host   host

	mu     sync.Mutex
	latest fakegithub.Event
}

const plainBranch, planBranch = "plain", "plan"

func newRepository(env *Env, s size) *repository {
	files := map[string]string{config.Path: "merge: approved\n"}
	for i := range s.files {
		files[sourceFile(i)] = fmt.Sprintln(i % 1000)
	}
	r := &repository{size: s, server: httptest.NewUnstartedServer(nil), pulls: map[string]int{}}
	r.GitHub = fakegithub.New(env, fakegithub.Options{
		Files: files, URL: "http://" + r.server.Listener.Addr().String(), Latency: pick(env, githubLatency, time.Millisecond),
	})
	r.server.Config.Handler = r.GitHub
	r.server.Start()
	r.Subscribe(func(e fakegithub.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if e.Name == "pull_request" || e.Name == "issue_comment" {
			r.latest = e
		}
	})
	return r
}

// open opens both pull requests, and has the host see them.
func (r *repository) open(ctx context.Context) error {
	for _, branch := range []string{plainBranch, planBranch} {
		changes := map[string]string{}
		for i := range r.size.changed - 1 {
			changes[sourceFile(i*(r.size.files/r.size.changed))] = branch
		}
		r.As("author").Push(branch, fakegithub.Change{Files: changes})
		r.push(branch, 0)
		r.pulls[branch] = r.As("author").Open(fakegithub.NewPull{Head: branch})
		for range r.size.comments {
			r.As("stranger").Comment(r.pulls[branch], "Looks good.")
		}
		if _, err := r.deliver(ctx, func() { r.push(branch, 1) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *repository) push(branch string, edition int) {
	files := map[string]string{"code.txt": fmt.Sprintln(edition)}
	if branch == planBranch {
		files = map[string]string{planPath: r.size.plan(edition)}
	}
	r.As("author").Push(branch, fakegithub.Change{Files: files})
}

// cost is what an event took up to the last request that it is judged by, and all the requests that it caused.
type cost struct {
	took                 time.Duration
	requests, inSequence int
}

func (c cost) String() string {
	return fmt.Sprintf("%s; %d requests, %d in sequence", milliseconds(c.took), c.requests, c.inSequence)
}

// deliver does something, and gives the host the event. It is judged by the requests to the routes.
func (r *repository) deliver(ctx context.Context, do func(), routes ...string) (cost, error) {
	do()
	r.mu.Lock()
	event := r.latest
	r.mu.Unlock()
	// GitHub has written the payload before the clock starts.
	event.Payload()
	before, began := len(r.Requests()), time.Now()
	if err := r.host(ctx, event); err != nil {
		return cost{}, err
	}
	requests := r.Requests()[before:]
	c := cost{requests: len(requests)}
	for _, route := range routes {
		goals := slices.DeleteFunc(slices.Clone(requests), func(q fakegithub.Request) bool { return !q.Write || !strings.Contains(q.Route+q.Operation, route) })
		if len(goals) == 0 {
			return c, fmt.Errorf("the event %s caused no write to %s", event.Name, route)
		}
		last := goals[len(goals)-1]
		c.took, c.inSequence = max(c.took, last.End.Sub(began)), max(c.inSequence, fakegithub.InSequence(requests, last))
	}
	return c, nil
}

// costs are one host's, on one size.
type costs struct{ noPlan, approval, push, comment cost }

// measure plays each event once a round, and returns the round of median time.
func (r *repository) measure(ctx context.Context) (c costs, err error) {
	if err := r.open(ctx); err != nil {
		return c, err
	}
	say := func(text func() string) func(int) {
		return func(int) { r.As("writer").Comment(r.pulls[planBranch], text()) }
	}
	events := []struct {
		do     func(edition int)
		routes []string
		// The branch must then have this status.
		branch, status string
		result         *cost
	}{
		{func(edition int) { r.push(plainBranch, edition) }, []string{statusRoute}, plainBranch, "success", &c.noPlan},
		{func(edition int) { r.push(planBranch, edition) }, []string{statusRoute, checksOperation}, planBranch, "pending", &c.push},
		{say(func() string { return "/planlane approve " + r.Head(planBranch) }), []string{statusRoute}, planBranch, "success", &c.approval},
		{say(func() string { return "Thank you." }), nil, planBranch, "success", &c.comment},
	}
	rounds := make([][]cost, len(events))
	for round := range r.size.rounds {
		for i, event := range events {
			spent, err := r.deliver(ctx, func() { event.do(round + 2) }, event.routes...)
			if err != nil {
				return c, err
			} else if status := r.Status(event.branch, checks.StatusContext); status.State != event.status {
				return c, fmt.Errorf("the branch %s has the status %q (%s), not %s", event.branch, status.State, status.Description, event.status)
			}
			rounds[i] = append(rounds[i], spent)
		}
	}
	for i, event := range events {
		slices.SortFunc(rounds[i], func(a, b cost) int { return cmp.Compare(a.took, b.took) })
		*event.result = rounds[i][len(rounds[i])/2]
	}
	return c, nil
}

// measureHost adds a host's timings, and returns its costs on the small input. start returns the host and what stops it.
func measureHost(ctx context.Context, env *Env, out *report, name string, start func(*repository) (host, func(), error)) (costs, error) {
	var both [2]costs
	for i, s := range sizes(env) {
		r := newRepository(env, s)
		host, stop, err := start(r)
		if r.host = host; err == nil {
			both[i], err = r.measure(ctx)
			stop()
		}
		if r.server.Close(); err != nil {
			return costs{}, err
		}
	}
	small, large := both[0], both[1]
	out.timings = append(out.timings,
		timing{name + ": no plan → status", [2]string{small.noPlan.String(), large.noPlan.String()}},
		timing{name + ": approval → status", [2]string{small.approval.String(), large.approval.String()}},
		timing{name + ": push to a plan → every check", [2]string{small.push.String(), large.push.String()}})
	return small, nil
}
