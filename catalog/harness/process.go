package harness

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	maxOutputBytes      = 128 << 20
	maxProbeOutputBytes = 1 << 20
	keptStderrBytes     = 8 << 10

	// A harness has stopGrace to end its own children, and its output must close within closeGrace of its death.
	stopGrace  = 2 * time.Second
	closeGrace = 5 * time.Second
)

var errOutputLimit = errors.New("output limit")

// ending is what a process left when it ended by itself.
type ending struct {
	stdout []byte
	stderr string
	exit   error
}

// execute runs a process in a group of its own, and leaves none of the group alive.
func execute(ctx context.Context, launch Launcher, p Process, stdin string, limit int) (ending, *Error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if launch == nil {
		launch = unconfined
	}
	cmd, cleanup, err := launch(ctx, p)
	if err != nil {
		return ending{}, failure(ProcessError, "could not be started: %v", err)
	}
	defer cleanup()

	// With pipes of our own, Wait returns when the process ends, even if its children hold them open.
	stdout, stdoutEnd, errOut := os.Pipe()
	stderr, stderrEnd, errErr := os.Pipe()
	defer stdout.Close()
	defer stderr.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(stdin), stdoutEnd, stderrEnd, stopGrace
	ownGroup(cmd)
	if err = errors.Join(errOut, errErr); err == nil {
		err = cmd.Start()
	}
	stdoutEnd.Close()
	stderrEnd.Close()
	if err != nil {
		return ending{}, failure(ProcessError, "could not be started: %v", err)
	}

	var ended ending
	var readers sync.WaitGroup
	readers.Go(func() {
		if ended.stdout, _ = io.ReadAll(io.LimitReader(stdout, int64(limit)+1)); len(ended.stdout) > limit {
			stop(errOutputLimit)
			_, _ = io.Copy(io.Discard, stdout)
		}
	})
	var lastWords tail
	readers.Go(func() { _, _ = io.Copy(&lastWords, stderr) })

	exited := inBackground(func() { _ = cmd.Wait() })
	interrupted := false
	select {
	case <-exited:
	case <-ctx.Done():
		interrupted = true
		askToStop(cmd.Process)
		within(stopGrace, exited)
	}
	killGroup(cmd.Process)
	closed := within(closeGrace, inBackground(func() { <-exited; readers.Wait() }))

	switch cause := context.Cause(ctx); {
	case !closed:
		return ending{}, failure(CleanupTimeout, "left a process outside its group that still holds its output")
	case errors.Is(cause, errOutputLimit):
		return ending{}, failure(OutputLimit, "wrote more than %d MiB of output", limit>>20)
	case !interrupted && (cause == nil || cmd.ProcessState.Success()):
	case errors.Is(cause, context.DeadlineExceeded):
		return ending{}, failure(DeadlineExceeded, "was stopped at its deadline")
	default:
		return ending{}, failure(ProcessError, "was stopped: %v", cause)
	}
	if ended.stderr = string(lastWords); !cmd.ProcessState.Success() {
		ended.exit = &exec.ExitError{ProcessState: cmd.ProcessState}
	}
	return ended, nil
}

func unconfined(_ context.Context, p Process) (*exec.Cmd, func(), error) {
	return &exec.Cmd{Path: p.Argv[0], Args: p.Argv, Env: p.Env, Dir: p.Dir}, func() {}, nil
}

func inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// tail keeps the last bytes written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-keptStderrBytes, 0):]
	return len(p), nil
}
