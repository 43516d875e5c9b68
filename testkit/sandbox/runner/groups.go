package runner

import (
	"context"
	"errors"
	"sync"
)

var errDisplaced = errors.New("a newer job took its place in the concurrency group")

// groups are GitHub's concurrency groups: one job runs, one waits, and a newcomer cancels the one that waited.
type groups struct {
	mu sync.Mutex
	// held has an entry for each group with a running job: the channel of the job that waits, or nil.
	held map[string]chan error
}

// enter returns once the job may run. Unless it fails, the caller must leave.
func (g *groups) enter(ctx context.Context, name string) error {
	turn := g.join(name)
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

func (g *groups) join(name string) chan error {
	g.mu.Lock()
	defer g.mu.Unlock()
	turn := make(chan error, 1)
	waiting, busy := g.held[name]
	if !busy {
		g.held[name] = nil
		turn <- nil
		return turn
	}
	if waiting != nil {
		waiting <- errDisplaced
	}
	g.held[name] = turn
	return turn
}

// withdraw reports false if the job already has its answer.
func (g *groups) withdraw(name string, turn chan error) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	waits := g.held[name] == turn
	if waits {
		g.held[name] = nil
	}
	return waits
}

func (g *groups) leave(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if waiting := g.held[name]; waiting != nil {
		g.held[name] = nil
		waiting <- nil
	} else {
		delete(g.held, name)
	}
}
