// Package jail runs untrusted programs under bubblewrap. A jailed program sees
// the system's folders and toolchains read-only, writes only where it is told
// it may, and has no network but the gateway and a proxy to allowed hosts.
//
// The jail's first process is this same executable: see init_linux.go.
package jail

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"planlane/internal/agent/harness"
)

// ObjectsPath is where a jailed program finds the workspace's git objects, read-only.
const ObjectsPath = "/run/planlane/objects"

const (
	initPath = "/run/planlane/init"
	// The port is below the range from which the gateway gets its own.
	proxyAddress = "127.0.0.1:13128"
)

// Options describe the jail of one job. Every path is absolute.
type Options struct {
	// Workspace is a checkout. GitStandIn is shown in place of its .git folder.
	Workspace  string
	GitStandIn string
	// Blank is an empty file, which is shown in place of a blanked one.
	Blank string
	// Writable lists other folders that every program may write.
	Writable []string
	// Getenv reads the job's environment, to find the toolchains and what to hide.
	Getenv func(string) string

	Network Allowlist
	// Refused is told each HOST:PORT that the allowlist turns away.
	Refused func(address string)
}

// Jail starts programs. It is safe for concurrent use.
type Jail struct {
	options    Options
	bubblewrap string
	executable string
	view       view
}

const optOut = "or set `jail: none` in .github/planlane.yml to run untrusted code unconfined"

// Obstacle says why no jail can start on this machine, or is empty if one can.
var Obstacle = sync.OnceValue(func() string {
	if runtime.GOOS != "linux" {
		return "that needs Linux"
	}
	output, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":").CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "bwrap is not on PATH"
	case err != nil:
		return fmt.Sprintf("bwrap cannot start: %s (%v)", strings.TrimSpace(string(output)), err)
	}
	return ""
})

// New prepares a jail and proves that it starts.
func New(ctx context.Context, options Options) (*Jail, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("the jail needs Linux, and this is %s; use a Linux runner, %s", runtime.GOOS, optOut)
	}
	bubblewrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("the jail cannot start: bwrap is not on PATH; install the package bubblewrap on the runner, " + optOut)
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	view, err := newView(options.Workspace, options.Getenv)
	if err != nil {
		return nil, err
	}
	j := &Jail{options: options, bubblewrap: bubblewrap, executable: executable, view: view}

	cmd, release, err := j.Command(ctx, harness.Process{Argv: []string{"/bin/sh", "-c", ":"}, Dir: options.Workspace})
	if err != nil {
		return nil, err
	}
	defer release()
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the jail cannot start: %s (%w); allow unprivileged user namespaces on the runner "+
			"(on Ubuntu: sysctl -w kernel.apparmor_restrict_unprivileged_userns=0), %s", strings.TrimSpace(string(output)), err, optOut)
	}
	return j, nil
}

// Command returns a command, not yet started, that runs p in the jail. Call
// release once it has ended. Nothing that p starts outlives it, and nothing
// outlives ctx.
func (j *Jail) Command(ctx context.Context, p harness.Process) (cmd *exec.Cmd, release func(), err error) {
	proxyURL := "http://" + proxyAddress
	env := slices.Concat(p.Env, []string{
		"HTTP_PROXY=" + proxyURL, "http_proxy=" + proxyURL,
		"HTTPS_PROXY=" + proxyURL, "https_proxy=" + proxyURL,
		"NO_PROXY=localhost,127.0.0.1,::1", "no_proxy=localhost,127.0.0.1,::1",
	})
	// As for any other command, the last value of a name stands.
	env = (&exec.Cmd{Env: env}).Environ()
	services := []service{{proxyAddress, proxy{j.options.Network, j.options.Refused}.serve}}
	for _, address := range p.Gateways {
		services = append(services, service{address, relayTo(address)})
	}
	control, release, err := connect(ctx, p.Argv, env, services)
	if err != nil {
		return nil, nil, fmt.Errorf("the jail cannot start: %w", err)
	}

	cmd = exec.CommandContext(ctx, j.bubblewrap, j.arguments(p)...)
	// Not nil: bubblewrap itself must inherit nothing.
	cmd.Env = []string{}
	cmd.ExtraFiles = []*os.File{control}
	return cmd, release, nil
}

func (j *Jail) arguments(p harness.Process) []string {
	args := []string{"--unshare-all", "--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL"}
	args = append(args, j.view.mounts...)
	for _, path := range p.Visible {
		if !j.view.shows(path) {
			args = append(args, "--ro-bind", path, path)
		}
	}
	for _, path := range append([]string{p.Home}, j.options.Writable...) {
		if path != "" {
			args = append(args, "--bind", path, path)
		}
	}

	bind := "--bind"
	if p.ReadOnly {
		bind = "--ro-bind"
	}
	git := j.options.Workspace + "/.git"
	args = append(args,
		bind, j.options.Workspace, j.options.Workspace,
		bind, j.options.GitStandIn, git,
		"--ro-bind", git+"/objects", ObjectsPath,
		"--ro-bind", j.executable, initPath,
	)
	for _, path := range p.Blanked {
		args = append(args, "--ro-bind", j.options.Blank, path)
	}
	args = append(args, j.view.seals...)
	return append(args, "--chdir", p.Dir, "--", initPath)
}
