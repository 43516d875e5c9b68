//go:build unix

package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

func ownGroup(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// A new session is already a new group.
	cmd.SysProcAttr.Setpgid = !cmd.SysProcAttr.Setsid
}

// askToStop also kills the commands that the leader started in groups of their
// own, while they can still be traced to it. Agent CLIs start all of theirs so.
func askToStop(leader *os.Process) {
	for _, pid := range descendants(leader.Pid) {
		if group, err := syscall.Getpgid(pid); err == nil && group == pid {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
	}
	_ = syscall.Kill(-leader.Pid, syscall.SIGTERM)
}

// descendants is empty where there is no /proc.
func descendants(pid int) []int {
	var found []int
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(field); err == nil {
				found = append(append(found, child), descendants(child)...)
			}
		}
	}
	return found
}

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
