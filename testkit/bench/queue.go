package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// queueRows measures the real planlane-app over loopback, on SQLite. This process plays GitHub and sends the webhooks.
func queueRows(ctx context.Context, env *Env) ([]Row, error) {
	return queueRowsOn(ctx, env, func() (string, error) {
		dir, err := os.MkdirTemp(env.Dir, "queue")
		return filepath.Join(dir, "planlane.db"), err
	})
}

func queueRowsOn(ctx context.Context, env *Env, newDatabase func() (string, error)) ([]Row, error) {
	program, err := env.Binary(ctx, "planlane-app")
	if err != nil {
		return nil, err
	}
	var rows []Row
	for _, measure := range []func(*rig, context.Context) ([]Row, error){(*rig).coalescing, (*rig).burst, (*rig).kill, (*rig).backlog} {
		r := &rig{env: env, program: program}
		if r.database, err = newDatabase(); err != nil {
			return nil, err
		}
		measured, err := measure(r, ctx)
		r.close()
		if err != nil {
			return nil, err
		}
		rows = append(rows, measured...)
	}
	return rows, nil
}

// coalescing sends twenty events while GitHub holds the first reconcile, which is the worst case.
func (r *rig) coalescing(ctx context.Context) ([]Row, error) {
	const events = 20
	opened, err := r.start(ctx, 1, 1)
	if err != nil {
		return nil, err
	}
	before := len(r.fleet.Members[0].Requests())
	r.hold()
	refused := r.send(ctx, 1, opened.at)
	if err := r.await(ctx, func() (bool, error) { return r.held.Load() > 0, nil }); err != nil {
		return nil, err
	}
	refused += r.send(ctx, events-1, opened.at)
	r.release()
	if err := r.awaitIdle(ctx); err != nil {
		return nil, err
	}
	reconciles, err := r.server.Metric(ctx, `planlane_task_seconds_count{task="pull"}`)
	return []Row{{
		Name: "20 queued events on one pull request", Baseline: "110 requests", Target: "at most 2 reconciles",
		Measured: fmt.Sprintf("%.0f reconciles, %d requests", reconciles, len(r.fleet.Members[0].Requests())-before),
		Met:      reconciles <= 2 && refused == 0 && r.statuses() == 1,
	}}, err
}

// burst opens pull requests with no plan. Its time runs from the first webhook to an empty queue, and includes getting each installation's token.
func (r *rig) burst(ctx context.Context) ([]Row, error) {
	opened, err := r.start(ctx, pick(r.env, 100, 3), pick(r.env, 10, 2))
	if err != nil {
		return nil, err
	}
	began := time.Now()
	refused := r.send(ctx, len(opened), opened.at)
	if err := r.awaitIdle(ctx); err != nil {
		return nil, err
	}
	rate := float64(r.statuses()) / time.Since(began).Seconds()
	return []Row{{
		Name: "burst of 1,000 events", Baseline: "88% refused; drains 30 a second", Target: "none refused; 120 a second over 100 installations",
		Measured: fmt.Sprintf("%d refused; %.0f a second", refused, rate), Met: refused == 0 && r.statuses() == len(opened) && rate >= 120,
	}}, nil
}

// kill ends the server while its workers wait for GitHub, and starts another.
func (r *rig) kill(ctx context.Context) ([]Row, error) {
	opened, err := r.start(ctx, pick(r.env, 10, 2), pick(r.env, 10, 2))
	if err != nil {
		return nil, err
	}
	r.hold()
	acknowledged := len(opened) - r.send(ctx, len(opened), opened.at)
	if err := r.await(ctx, func() (bool, error) { return r.held.Load() > 0, nil }); err != nil {
		return nil, err
	}
	r.server.Kill()
	killed := time.Now()
	r.release()
	if err := r.restart(ctx); err != nil {
		return nil, err
	}
	took, lost := time.Since(killed), acknowledged-r.statuses()
	return []Row{{
		Name: "lost of 100 acknowledged, after `kill -9`", Baseline: "90", Target: "0; work resumes within 90 s",
		Measured: fmt.Sprintf("%d; all done %.1f s after the kill", lost, took.Seconds()), Met: lost == 0 && acknowledged == len(opened) && took < 90*time.Second,
	}}, nil
}

// backlog fills the queue while GitHub holds every worker, and then lets them work. Each event is for another
// pull request, so none is merged with another. Only those at the head of the line exist.
func (r *rig) backlog(ctx context.Context) ([]Row, error) {
	events, installations := pick(r.env, 100_000, 200), pick(r.env, 100, 2)
	opened, err := r.start(ctx, installations, pick(r.env, 10, 1))
	if err != nil {
		return nil, err
	}
	idle, err := r.residentMiB(ctx)
	if err != nil {
		return nil, err
	}
	r.hold()
	var refused int
	var took time.Duration
	filling, err := r.peakMiB(ctx, func() error {
		began := time.Now()
		refused = r.send(ctx, events, opened[:installations].renumbered)
		took = time.Since(began)
		return nil
	})
	if err != nil {
		return nil, err
	}
	inQueue, err := r.server.Metric(ctx, "planlane_queue_tasks")
	if err != nil {
		return nil, err
	}
	r.release()
	working, err := r.peakMiB(ctx, func() error {
		return r.await(ctx, func() (bool, error) { return r.statuses() >= len(opened)*9/10, nil })
	})
	whole := refused == 0 && int(inQueue) >= events
	rate, peak := float64(events-refused)/took.Seconds(), max(filling, working)
	return []Row{{
		Name: "acknowledgements a second, 20 KB payloads", Baseline: "1,300, in memory only", Target: "2,800, each on disk first",
		Measured: fmt.Sprintf("%.0f, each on disk first", rate), Met: whole && rate >= 2800,
	}, {
		Name: "memory", Baseline: "18 MiB idle; 180 MiB with 5,000 queued", Target: "under 60 MiB with 100,000 queued",
		Measured: fmt.Sprintf("%.0f MiB idle; at most %.0f MiB while the queue fills, and %.0f MiB at work on it", idle, filling, working),
		Met:      whole && peak > 0 && peak < 60,
	}}, err
}

// peakMiB samples the server's memory while during runs.
func (r *rig) peakMiB(ctx context.Context, during func() error) (peak float64, err error) {
	over := make(chan error, 1)
	go func() { over <- during() }()
	for running := true; running; {
		select {
		case failure := <-over:
			running, err = false, errors.Join(err, failure)
		case <-time.After(250 * time.Millisecond):
		}
		sample, failure := r.residentMiB(ctx)
		peak, err = max(peak, sample), cmp.Or(err, failure)
	}
	return peak, err
}

// residentMiB includes the pages of the program's own file.
func (r *rig) residentMiB(ctx context.Context) (float64, error) {
	bytes, err := r.server.Metric(ctx, "process_resident_memory_bytes")
	return bytes / (1 << 20), err
}
