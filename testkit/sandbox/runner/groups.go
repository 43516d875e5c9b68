package runner

import (
	"context"
	"errors"
	"slices"
	"sync"
)

var errDisplaced = errors.New("a newer job took its place in the concurrency group")

// groups are GitHub's concurrency groups: one job runs, and a newcomer cancels those that wait, unless it has `queue: max`.
type groups struct {
	mu sync.Mutex
	// held has an entry for each group with a running job: the channels of the jobs that wait, oldest first.
	held map[string][]chan error
}

// enter returns once the job may run. Unless it fails, the caller must leave.
func (g *groups) enter(ctx context.Context, name string, queues bool) error {
	turn := g.join(name, queues)
	select {
	case err := <-turn:
		return err
	case <-ctx.Done():
		if !g.withdraw(name, turn) && <-turn == nil {
			g.leave(name)
		}
		return ctx.Err()
	}
}

func (g *groups) join(name string, queues bool) chan error {
	g.mu.Lock()
	defer g.mu.Unlock()
	turn := make(chan error, 1)
	waiting, busy := g.held[name]
	if !busy {
		g.held[name] = nil
		turn <- nil
		return turn
	}
	if !queues {
		for _, earlier := range waiting {
			earlier <- errDisplaced
		}
		waiting = nil
	}
	g.held[name] = append(waiting, turn)
	return turn
}

// withdraw reports false if the job already has its answer.
func (g *groups) withdraw(name string, turn chan error) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	at := slices.Index(g.held[name], turn)
	if at >= 0 {
		g.held[name] = slices.Delete(g.held[name], at, at+1)
	}
	return at >= 0
}

func (g *groups) leave(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if waiting := g.held[name]; len(waiting) > 0 {
		g.held[name] = waiting[1:]
		waiting[0] <- nil
	} else {
		delete(g.held, name)
	}
}
