package harness

import (
	"os"
	"os/exec"
	"strconv"
)

// Windows has no process groups to kill, so the tree is ended while its root still lives.
func ownGroup(*exec.Cmd) {}

func askToStop(root *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(root.Pid)).Run()
}

func killGroup(root *os.Process) { _ = root.Kill() }
