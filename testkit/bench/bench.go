// Package bench measures Planlane against the stand-ins, and prints each figure beside its target.
package bench

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"planlane/testkit/gobuild"
)

// Row is a figure that has a target.
type Row struct {
	Name string
	// Baseline is policy-bot's figure, measured apart from this program.
	Baseline string
	Target   string
	Measured string
	Met      bool
}

// timing is a figure with no target, for the small input and for the large.
type timing struct {
	name    string
	figures [2]string
}

// Env is what the parts of one run share.
type Env struct {
	// Dir is a folder that is removed when the run ends.
	Dir string
	// Quick asks for tiny inputs and few rounds. It shows that the benchmark works, and its figures mean nothing.
	Quick bool

	// checkouts are made once, for each size.
	checkouts map[size]checkout

	mu       sync.Mutex
	problems []error
}

// Binary builds cmd/NAME, once in a run, and returns the program's path.
func (e *Env) Binary(ctx context.Context, name string) (string, error) {
	return e.build(ctx, "planlane/cmd/"+name)
}

func (e *Env) build(ctx context.Context, pkg string) (string, error) {
	program := filepath.Join(e.Dir, "bin", path.Base(pkg))
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	if err := os.MkdirAll(filepath.Dir(program), 0o700); err != nil {
		return "", err
	}
	if err := gobuild.Program(ctx, ".", pkg, program); err != nil {
		return "", fmt.Errorf("the benchmark needs Go, and Planlane's source as the current folder: %w", err)
	}
	return program, nil
}

// Errorf hears of requests that a stand-in does not know. They fail the run.
func (e *Env) Errorf(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.problems = append(e.problems, fmt.Errorf(format, args...))
}

// pick returns full, or quick in a quick run.
func pick[T any](e *Env, full, quick T) T {
	if e.Quick {
		return quick
	}
	return full
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// timed returns the median time of so many calls.
func timed(rounds int, do func() error) (time.Duration, error) {
	times := make([]time.Duration, rounds)
	for i := range times {
		began := time.Now()
		if err := do(); err != nil {
			return 0, err
		}
		times[i] = time.Since(began)
	}
	return median(times), nil
}

func milliseconds(d time.Duration) string {
	ms := d.Seconds() * 1000
	if ms < 10 {
		return fmt.Sprintf("%.1f ms", ms)
	}
	return fmt.Sprintf("%.0f ms", ms)
}
