package reconcile

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"planlane/catalog/config"
	"planlane/engine/state"
	"planlane/internal/gh"
)

const concurrentLoads = 12

// loader makes one pass's reads from GitHub. Each is sent once, and may be started before it is known to be needed.
// A read's key holds its arguments, so the result of one that was started on a wrong guess is never used.
type loader struct {
	github *gh.Client
	cache  *Cache
	ctx    context.Context
	cancel context.CancelFunc
	// running counts the reads that have not ended.
	running sync.WaitGroup

	mu      sync.Mutex
	started map[readKey]any
	// succeeded lists the reads that have ended well, and rightsReadAt is GitHub's time at the oldest of those that adoptRights hands on.
	succeeded    []readKey
	rightsReadAt time.Time
}

type readKey struct{ kind, of, in string }

// pending waits for a read to end.
type pending[T any] func() (T, error)

func (r *Reconciler) newLoader(ctx context.Context) *loader {
	l := &loader{github: r.GitHub, cache: r.Cache, started: map[readKey]any{}}
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

// stop cancels the reads whose results were not needed.
func (l *loader) stop() {
	l.cancel()
	l.running.Wait()
}

// start begins a read, unless this pass has begun it already.
func start[T any](l *loader, key readKey, read func() (T, error)) pending[T] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if wait, found := l.started[key].(pending[T]); found {
		return wait
	}
	var value T
	var err error
	done := make(chan struct{})
	l.running.Go(func() {
		defer close(done)
		if value, err = read(); err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.succeeded = append(l.succeeded, key)
		}
	})
	var wait pending[T] = func() (T, error) {
		<-done
		return value, err
	}
	l.started[key] = wait
	return wait
}

// underWay returns a read only if this pass has begun it.
func underWay[T any](l *loader, key readKey) (pending[T], bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	wait, found := l.started[key].(pending[T])
	return wait, found
}

func (l *loader) protected(branch string) pending[bool] {
	return start(l, readKey{kind: "protected", of: branch}, func() (bool, error) { return l.github.Protected(l.ctx, branch) })
}

func (l *loader) claims(pull *gh.Pull) pending[map[int]string] {
	return start(l, readKey{kind: "claims"}, func() (map[int]string, error) {
		if pull.Claims != nil {
			return pull.Claims, nil
		}
		return l.github.Claims(l.ctx, pull.Repository.Ledger)
	})
}

// person reads someone's role, and whether they are in one of the teams.
func (l *loader) person(login string, teams []string) pending[state.Person] {
	role := start(l, readKey{kind: "role", of: login}, func() (config.Role, error) { return l.github.Role(l.ctx, login) })
	memberships := make([]pending[bool], len(teams))
	for i, team := range teams {
		memberships[i] = start(l, readKey{"member", login, team}, func() (bool, error) { return l.github.InTeam(l.ctx, login, team) })
	}
	return func() (person state.Person, err error) {
		person.Role, err = role()
		for _, membership := range memberships {
			member, failed := membership()
			person.InApproverTeam = person.InApproverTeam || member
			err = cmp.Or(err, failed)
		}
		return person, err
	}
}

func (l *loader) people(logins, teams []string) (map[string]state.Person, error) {
	var mu sync.Mutex
	people := map[string]state.Person{}
	group, failed := errgroup.WithContext(l.ctx)
	group.SetLimit(max(concurrentLoads/(1+len(teams)), 1))
	for _, login := range distinct(logins) {
		group.Go(func() error {
			if failed.Err() != nil {
				return failed.Err()
			}
			person, err := l.person(login, teams)()
			mu.Lock()
			defer mu.Unlock()
			people[login] = person
			return err
		})
	}
	return people, group.Wait()
}

// distinct returns the names sorted, each once, and without the empty one.
func distinct(names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
}
