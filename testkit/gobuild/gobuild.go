// Package gobuild builds the programs that the sandbox and the benchmark run.
package gobuild

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"planlane/internal/agent/harness"
)

// Program builds a package of the module in moduleDir, and writes it to the file program.
// It copies the program out of `go run`, which keeps linked programs in Go's
// cache where `go build` would link them again each time.
func Program(ctx context.Context, moduleDir, pkg, program string) error {
	cmd := exec.Command("go", "run", "-exec", "cp", pkg, program)
	var output bytes.Buffer
	cmd.Dir = moduleDir
	cmd.Stdout = &output
	cmd.Stderr = &output
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOTMPDIR="+filepath.Dir(program))
	if err := harness.RunGroup(ctx, cmd); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, &output)
	}
	return nil
}
