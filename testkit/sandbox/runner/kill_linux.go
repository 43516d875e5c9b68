package runner

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// killTreeOnCancel follows parentage, because act gives each step a session of
// its own and Planlane each command a group.
func killTreeOnCancel(cmd *exec.Cmd) {
	// Out of the terminal's group, act does not end on Ctrl-C before its children are found.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error {
		if err := cmd.Process.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		tree := map[int]bool{cmd.Process.Pid: true}
		for stopChildren(tree) {
			continue
		}
		for pid := range tree {
			// A group also holds what was put in the background by a shell that has gone.
			_ = syscall.Kill(-pid, syscall.SIGKILL)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		return nil
	}
}

// stopChildren adds the tree's children to it, stopped so that they start no
// more, and reports whether there were any.
func stopChildren(tree map[int]bool) (found bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && !tree[pid] && tree[parentOf(entry.Name())] {
			_ = syscall.Kill(pid, syscall.SIGSTOP)
			tree[pid], found = true, true
		}
	}
	return found
}

// parentOf reads "PID (NAME) STATE PARENT …", and returns 0 for a process that has gone.
func parentOf(pid string) int {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	return parent
}
