package harness

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	maxOutputBytes      = 128 << 20
	maxProbeOutputBytes = 1 << 20
	maxStderrBytes      = 8 << 10
	sizeCheckInterval   = 10 * time.Millisecond
	followInterval      = 100 * time.Millisecond

	// A process has stopGrace to end its own children, and its output must close within closeGrace of its death.
	stopGrace  = 2 * time.Second
	closeGrace = 5 * time.Second
)

var (
	errOutputLimit = errors.New("output limit")
	errEscaped     = errors.New("a process left its group and still holds the output open")
)

// RunGroup is cmd.Run in a process group of its own. It kills the group when the process or ctx ends, and in the
// second case returns ctx's cause. Standard error goes to cmd.Stderr, and so does standard output unless it is a file.
func RunGroup(ctx context.Context, cmd *exec.Cmd) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// With a pipe of our own, Wait returns when the process ends, even if its children hold the pipe open.
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	destination := cmd.Stderr
	copied := inBackground(func() { _, _ = io.Copy(destination, readEnd) })
	defer func() {
		readEnd.Close()
		<-copied
	}()
	cmd.Stderr = writeEnd
	if _, isFile := cmd.Stdout.(*os.File); !isFile {
		cmd.Stdout = writeEnd
	}
	cmd.WaitDelay = stopGrace
	ownGroup(cmd)
	err = cmd.Start()
	writeEnd.Close()
	if err != nil {
		return err
	}

	tellReaper(cmd.Process.Pid)
	defer tellReaper(-cmd.Process.Pid)

	exited := inBackground(func() { _ = cmd.Wait() })
	select {
	case <-exited:
	case <-ctx.Done():
		err = context.Cause(ctx)
		askToStop(cmd.Process)
		within(stopGrace, exited)
	}
	killGroup(cmd.Process)
	switch {
	case !within(closeGrace, exited) || !within(closeGrace, copied):
		return errEscaped
	case err != nil || cmd.ProcessState.Success():
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return &exec.ExitError{ProcessState: cmd.ProcessState}
}

// ending is what a process left when it ended by itself.
type ending struct {
	stdout []byte
	stderr string
	exit   *exec.ExitError
}

// execute runs a process with its output bounded.
func execute(ctx context.Context, launch Launcher, p Process, stdin string, limit int) (ending, *Error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd, cleanup, err := launch.Command(ctx, p)
	if err != nil {
		return ending{}, failure(ProcessError, "could not be started: %v", err)
	}
	defer cleanup()
	// Node.js programs drop what a pipe has not yet taken when they exit. A file takes it all.
	stdout, err := os.CreateTemp("", "planlane-output-")
	if err != nil {
		return ending{}, failure(ProcessError, "could not be started: %v", err)
	}
	defer os.Remove(stdout.Name())
	defer stdout.Close()
	go watchSize(ctx, stdout, limit, stop)
	stderr := new(tail)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	exited := make(chan struct{})
	followed := inBackground(func() { followLines(io.NewSectionReader(stdout, 0, int64(limit)), exited, p.follow) })
	err = RunGroup(ctx, cmd)
	close(exited)
	<-followed

	output, readErr := io.ReadAll(io.NewSectionReader(stdout, 0, int64(limit)+1))
	ended := ending{stdout: output, stderr: string(*stderr)}
	err = errors.Join(err, readErr)
	switch {
	case errors.Is(err, errEscaped):
		return ended, failure(CleanupTimeout, "did not end cleanly: %v", err)
	case len(output) > limit:
		return ended, failure(OutputLimit, "wrote more than %d MiB of output", limit>>20)
	case errors.Is(err, context.DeadlineExceeded):
		return ended, failure(DeadlineExceeded, "was stopped at its deadline")
	case err != nil && !errors.As(err, &ended.exit):
		return ended, failure(ProcessError, "could not be run: %v", err)
	}
	return ended, nil
}

// Command calls the launcher. A nil launcher makes a plain child process.
func (launch Launcher) Command(ctx context.Context, p Process) (*exec.Cmd, func(), error) {
	if launch != nil {
		return launch(ctx, p)
	}
	// A nil Env would mean this process's own, with its keys.
	return &exec.Cmd{Path: p.Argv[0], Args: p.Argv, Env: append([]string{}, p.Env...), Dir: p.Dir}, func() {}, nil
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

// watchSize stops a run whose output file passes the limit.
func watchSize(ctx context.Context, output *os.File, limit int, stop func(error)) {
	for !within(sizeCheckInterval, ctx.Done()) {
		if info, err := output.Stat(); err == nil && info.Size() > int64(limit) {
			stop(errOutputLimit)
		}
	}
}

// followLines passes on each whole line of a file that grows until its writer has exited.
func followLines(file io.Reader, exited <-chan struct{}, follow func(line []byte)) {
	if follow == nil {
		return
	}
	reader := bufio.NewReader(file)
	var line []byte
	for last := false; !last; {
		last = within(followInterval, exited)
		for {
			piece, err := reader.ReadBytes('\n')
			line = append(line, piece...)
			if err != nil {
				break
			}
			follow(line)
			line = nil
		}
	}
}

// tail keeps the last bytes written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-maxStderrBytes, 0):]
	return len(p), nil
}
