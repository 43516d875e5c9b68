// Package jail runs untrusted programs under bubblewrap. A jailed program sees
// the system's folders and toolchains read-only, writes only where it is told
// it may, and has no network but the gateway, services and a proxy to allowed hosts.
//
// The jail's first process is this same executable: see init_linux.go.
package jail

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"planlane/catalog/config"
	"planlane/internal/agent/harness"
)

const (
	// nobody is the id of the user and the group of that name.
	nobody   = "65534"
	initPath = "/run/planlane/init"
)

var proxyAddress = fmt.Sprint("127.0.0.1:", config.ProxyPort)

// request is what the job tells the jail's first process. It goes over a
// socket, because any user of the machine can read a command line.
type request struct {
	Argv, Env, Listen []string
	// Serves keeps the socket open, for the job to ask for connections to the program.
	Serves bool
}

// Options describe the jail of one job. Every path is absolute.
type Options struct {
	// Workspace is a checkout. GitStandIn is shown in place of its .git folder.
	Workspace  string
	GitStandIn string
	// Scratch is an empty folder for the jail's own files.
	Scratch string
	// Home is a folder that every program may write. It may be empty.
	Home string
	// Shown maps paths in the jail to what is shown there, read-only.
	Shown map[string]string
	// Private is a folder that is never shown whole, even if a folder on PATH lies in it. It may be empty.
	Private string
	// Getenv reads the job's environment, to find the toolchains and what to hide.
	Getenv func(string) string
	// MayWrite, if set, is called before and after each program that can write in the checkout.
	MayWrite func()

	Network Network
}

// Jail starts programs. It is safe for concurrent use.
type Jail struct {
	options    Options
	bubblewrap string
	executable string
	view       view
	proxy      *proxy
	// blank is an empty file, which is shown in place of a blanked one.
	blank string

	mu sync.Mutex
	// ports holds the way to each service.
	ports map[int]dialFunc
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
	view, err := newView(options.Workspace, options.Private, options.Getenv)
	if err != nil {
		return nil, err
	}
	j := &Jail{options: options, bubblewrap: bubblewrap, executable: executable, view: view, ports: map[int]dialFunc{}}
	if j.proxy, err = newProxy(options.Network, options.Getenv); err != nil {
		return nil, err
	}
	for _, port := range options.Network.Ports {
		j.ports[port] = onRunner(fmt.Sprint("localhost:", port))
	}
	if err := j.writeFiles(); err != nil {
		return nil, err
	}

	cmd, release, err := j.Command(ctx, harness.Process{Argv: []string{"/bin/sh", "-c", ":"}, Dir: options.Workspace, ReadOnly: true})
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

// writeFiles writes the jail's own files, and has them shown with those of the options.
func (j *Jail) writeFiles() error {
	shown := map[string]string{initPath: j.executable}
	maps.Copy(shown, j.options.Shown)
	j.options.Shown = shown
	j.blank = filepath.Join(j.options.Scratch, "blank")
	if err := os.WriteFile(j.blank, nil, 0o644); err != nil || j.proxy.authority == nil {
		return err
	}
	return j.proxy.authority.writeBundles(j.options.Scratch, shown)
}

// Command returns a command, not yet started, that runs p in the jail. Call
// release once it has ended. Nothing that p starts outlives it, and nothing
// outlives ctx.
func (j *Jail) Command(ctx context.Context, p harness.Process) (cmd *exec.Cmd, release func(), err error) {
	cmd, link, err := j.command(ctx, p, false)
	if err != nil {
		return nil, nil, err
	}
	if p.ReadOnly || j.options.MayWrite == nil {
		return cmd, link.close, nil
	}
	j.options.MayWrite()
	return cmd, func() {
		link.close()
		j.options.MayWrite()
	}, nil
}

// Service returns the launcher of a program that listens on these ports. Until
// its release, programs that start later find them on their own loopback.
func (j *Jail) Service(ports []int) harness.Launcher {
	return func(ctx context.Context, p harness.Process) (*exec.Cmd, func(), error) {
		// It runs while the job reads the checkout, and so could swap a file for a link at just the wrong moment.
		p.ReadOnly = true
		cmd, link, err := j.command(ctx, p, true)
		if err != nil {
			return nil, nil, err
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		for _, port := range ports {
			j.ports[port] = func(context.Context) (net.Conn, error) { return link.dial(port) }
		}
		return cmd, func() {
			link.close()
			j.mu.Lock()
			defer j.mu.Unlock()
			for _, port := range ports {
				delete(j.ports, port)
			}
		}, nil
	}
}

// Dial connects to a service, as a jailed program would.
func (j *Jail) Dial(ctx context.Context, port int) (net.Conn, error) {
	j.mu.Lock()
	dial := j.ports[port]
	j.mu.Unlock()
	if dial == nil {
		return nil, fmt.Errorf("no service has port %d", port)
	}
	return dial(ctx)
}

func (j *Jail) command(ctx context.Context, p harness.Process, serves bool) (*exec.Cmd, *link, error) {
	link, err := connect(ctx, request{Argv: p.Argv, Env: j.environment(p.Env), Serves: serves}, j.endpoints(p))
	if err != nil {
		return nil, nil, fmt.Errorf("the jail cannot start: %w", err)
	}
	args := j.arguments(p)
	if serves && os.Getuid() == 0 {
		// Servers such as PostgreSQL refuse to run as root.
		args = append([]string{"--uid", nobody, "--gid", nobody}, args...)
	}
	cmd := exec.CommandContext(ctx, j.bubblewrap, args...)
	// Not nil: bubblewrap itself must inherit nothing.
	cmd.Env = []string{}
	cmd.ExtraFiles = []*os.File{link.inside}
	return cmd, link, nil
}

func (j *Jail) endpoints(p harness.Process) []endpoint {
	endpoints := []endpoint{{proxyAddress, j.proxy.serve}}
	for _, address := range p.Gateways {
		endpoints = append(endpoints, endpoint{address, relayTo(onRunner(address))})
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for port, dial := range j.ports {
		// With no host, it answers at both of the addresses that localhost can mean.
		endpoints = append(endpoints, endpoint{fmt.Sprint(":", port), relayTo(dial)})
	}
	return endpoints
}

func (j *Jail) arguments(p harness.Process) []string {
	args := []string{"--unshare-all", "--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL"}
	args = append(args, j.view.mounts...)
	for _, path := range p.Visible {
		if !j.view.shows(path) {
			args = append(args, "--ro-bind", path, path)
		}
	}
	for _, path := range []string{p.Home, j.options.Home} {
		if path != "" {
			args = append(args, "--bind", path, path)
		}
	}

	bind := "--bind"
	if p.ReadOnly {
		bind = "--ro-bind"
	}
	args = append(args, bind, j.options.Workspace, j.options.Workspace, bind, j.options.GitStandIn, j.options.Workspace+"/.git")
	for path, source := range j.options.Shown {
		args = append(args, "--ro-bind", source, path)
	}
	for _, path := range p.Blanked {
		args = append(args, "--ro-bind", j.blank, path)
	}
	args = append(args, j.view.seals...)
	return append(args, "--chdir", p.Dir, "--", initPath)
}
