package workspace

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// pool decides whether a job waits for another's checkout, or writes a new one.
type pool struct {
	mu sync.Mutex
	// changed wakes the jobs that wait.
	changed sync.Cond
	// idle are the checkouts that no job has, and lent the others, by folder.
	idle []*checkout
	lent map[string]*checkout
	// writing is set while a new checkout is written: several at once would be ready no sooner. writeTime is how long the last took.
	writing   bool
	writeTime time.Duration
	// Until waitUntil, a checkout is likely to come free sooner than one could be written.
	waitUntil time.Time
}

func newPool() *pool {
	p := &pool{lent: map[string]*checkout{}}
	p.changed.L = &p.mu
	return p
}

// take returns a checkout that no job has, or else nil once it is the caller's turn to write one. That caller must call wroteSince.
func (p *pool) take(ctx context.Context) (*checkout, error) {
	defer context.AfterFunc(ctx, p.wake)()
	p.mu.Lock()
	defer p.mu.Unlock()
	for ctx.Err() == nil {
		if last := len(p.idle) - 1; last >= 0 {
			c := p.idle[last]
			p.idle = p.idle[:last]
			return c, nil
		}
		if !p.writing && !time.Now().Before(p.waitUntil) {
			p.writing = true
			return nil, nil
		}
		p.changed.Wait()
	}
	return nil, ctx.Err()
}

func (p *pool) wroteSince(began time.Time) {
	defer p.wake()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writing = false
	p.writeTime = time.Since(began)
}

// lend notes that a job has the checkout, until it calls release.
func (p *pool) lend(c *checkout) (release func()) {
	began := time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent[c.dir] = c
	return func() { p.takeBack(c, time.Since(began)) }
}

// takeBack has jobs wait for each other only while they end faster than a checkout is written, and never for longer than that takes.
func (p *pool) takeBack(c *checkout, held time.Duration) {
	defer p.wake()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.lent, c.dir)
	p.idle = append(p.idle, c)
	if held < p.writeTime {
		p.waitUntil = time.Now().Add(p.writeTime)
		time.AfterFunc(p.writeTime, p.wake)
	}
}

func (p *pool) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed.Broadcast()
}

func (p *pool) workspaceAt(dir string) (*Workspace, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lent[dir] == nil {
		return nil, fmt.Errorf("%s is not a checkout of this run", dir)
	}
	return p.lent[dir].last.workspace, nil
}
