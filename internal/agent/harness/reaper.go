package harness

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"planlane/internal/folder"
)

// The reaper is this same executable, under this name. It reads the id of each process
// group that RunGroup starts, and the negative of that once the group has ended.
const reaperName = "planlane-reaper"

const removalGrace = time.Second

// toReaper is nil while there is no reaper.
var toReaper atomic.Pointer[os.File]

func init() {
	if len(os.Args) == 2 && os.Args[0] == reaperName {
		reap(os.Stdin, os.Args[1])
		os.Exit(0)
	}
}

// StartReaper starts a process that outlives this one, however this one ends. It then ends all that RunGroup
// still had running, and removes the scratch folder. stop has it do so now. It does not wait for a large folder to go.
func StartReaper(scratch string) (stop func(), err error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer readEnd.Close()
	cmd := &exec.Cmd{Path: executable, Args: []string{reaperName, scratch}, Env: inherit(os.Getenv, basicVariables), Stdin: readEnd}
	// A signal to this process's group must not reach it.
	ownGroup(cmd)
	if err := cmd.Start(); err != nil {
		writeEnd.Close()
		return nil, err
	}
	toReaper.Store(writeEnd)
	return func() {
		toReaper.Store(nil)
		writeEnd.Close()
		within(removalGrace, inBackground(func() { _ = cmd.Wait() }))
	}, nil
}

func tellReaper(group int) {
	if pipe := toReaper.Load(); pipe != nil {
		_, _ = fmt.Fprintln(pipe, group)
	}
}

// reap waits for the end of its input, which the system brings about when the writer dies.
func reap(groups io.Reader, scratch string) {
	running := map[int]bool{}
	for {
		var group int
		if _, err := fmt.Fscanln(groups, &group); err != nil {
			break
		}
		if group > 0 {
			running[group] = true
		} else {
			delete(running, -group)
		}
	}
	var leaders []*os.Process
	for group := range running {
		if leader, err := os.FindProcess(group); err == nil {
			askToStop(leader)
			leaders = append(leaders, leader)
		}
	}
	if len(leaders) > 0 {
		// Where its children cannot be traced, a CLI needs a moment to end them itself.
		time.Sleep(stopGrace / 4)
	}
	for _, leader := range leaders {
		killGroup(leader)
	}
	if folder.Remove(scratch) != nil {
		// A git of the dead process may still have been writing there.
		time.Sleep(closeGrace)
		_ = folder.Remove(scratch)
	}
}
