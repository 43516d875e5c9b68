//go:build !linux

package runner

import (
	"os"
	"os/exec"
)

// killTreeOnCancel leaves it to act to end the step that is running.
func killTreeOnCancel(cmd *exec.Cmd) {
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
}
