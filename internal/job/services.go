package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"planlane/catalog/config"
	"planlane/internal/agent/activity"
	"planlane/internal/agent/harness"
)

const (
	serviceStartLimit = 3 * time.Minute
	servicePollPause  = 50 * time.Millisecond
)

// service is a command of `services:` that has been started.
type service struct {
	stop func()
	// ended is closed once the command has, and failure then says how.
	ended   chan struct{}
	failure *failure
}

// startServices starts each service afresh, so that nothing is left of an earlier set-up, and waits until it is ready.
func (r *runner) startServices(ctx context.Context, wanted []config.Service) error {
	r.stopServices()
	for _, s := range wanted {
		if err := r.startService(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) startService(ctx context.Context, s config.Service) error {
	for _, port := range s.Ports {
		switch listens := r.listens(ctx, port); {
		case s.Run == "" && !listens && r.local:
			return environmentFailure("nothing listens on port %d, which the service %s should have; start it, or add `run: COMMAND` to services.%[2]s in %s", port, s.Name, config.Path)
		case s.Run == "" && !listens:
			return environmentFailure("nothing listens on port %d, which the service %s should have; add its container with `ports: [\"%[1]d:%[1]d\"]` under `services:` "+
				"of the lane and verify jobs in planlane-work.yml, or add `run: COMMAND` to services.%[2]s in %s", port, s.Name, config.Path)
		case s.Run != "" && listens:
			// Tests would otherwise use, and perhaps empty, someone else's database.
			return environmentFailure("the service %s cannot start, because port %d is in use; stop what has it, or change services.%[1]s in %[3]s", s.Name, port, config.Path)
		}
	}

	waiting, cancel := context.WithTimeout(ctx, serviceStartLimit)
	defer cancel()
	if s.Run != "" {
		started := r.launch(ctx, s)
		r.services = append(r.services, started)
		defer context.AfterFunc(waiting, started.stop)()
	}
	for {
		unready := r.whyNotReady(waiting, s)
		if unready == nil {
			return nil
		}
		if unready.lacksTool {
			return unready
		}
		if waiting.Err() != nil {
			unready.problem = fmt.Sprintf("the service %s was not ready within %s: %s; check services.%[1]s in %[4]s", s.Name, serviceStartLimit, unready.problem, config.Path)
			return unready
		}
		if ended := r.endedService(); ended != nil {
			return ended
		}
		time.Sleep(servicePollPause)
	}
}

// launch runs a service's command until it is stopped. The end of ctx does not stop it.
func (r *runner) launch(ctx context.Context, s config.Service) *service {
	r.log.report(activity.Event{Kind: activity.Ran, Tool: "service " + s.Name, Text: s.Run})
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	started := &service{stop: stop, ended: make(chan struct{})}
	var launcher harness.Launcher
	if r.jail != nil {
		launcher = r.jail.Service(s.Ports)
	}
	go func() {
		defer close(started.ended)
		output := r.unloggedOutput()
		err := runProcess(ctx, launcher, r.process(s.Run), output)
		started.failure = environmentFailure("the service %s has ended (%v); services.%[1]s.run in %[3]s must be a command that stays in the foreground",
			s.Name, cmp.Or(err, errors.New("exit status 0")), config.Path)
		if program := missingProgram(err, output.end()); program != "" {
			started.failure = r.serviceLacks(s, program)
		}
		started.failure.command = s.Run
		started.failure.output = output.end()
	}()
	return started
}

// whyNotReady returns nil once a service can be used.
func (r *runner) whyNotReady(ctx context.Context, s config.Service) *failure {
	for _, port := range s.Ports {
		if !r.listens(ctx, port) {
			return environmentFailure("nothing listens on port %d", port)
		}
	}
	if s.Ready == "" {
		return nil
	}
	output := r.unloggedOutput()
	err := runProcess(ctx, r.launcher(), r.process(s.Ready), output)
	if err == nil {
		return nil
	}
	f := environmentFailure("its `ready` command fails")
	if program := missingProgram(err, output.end()); program != "" {
		f = r.serviceLacks(s, program)
	}
	f.command = s.Ready
	f.output = output.end()
	return f
}

// serviceLacks does not offer `setup:`, which runs after the services start.
func (r *runner) serviceLacks(s config.Service, program string) *failure {
	f := environmentFailure("the service %s needs %.100s, which is not installed; %s", s.Name, program, r.howToInstall())
	f.lacksTool = true
	return f
}

// unloggedOutput only keeps the end, since a server's chatter would bury the commands' output.
func (r *runner) unloggedOutput() *commandOutput {
	return &commandOutput{log: &logger{out: io.Discard, secrets: r.log.secrets}}
}

func (r *runner) listens(ctx context.Context, port int) bool {
	var conn net.Conn
	var err error
	if r.jail != nil {
		conn, err = r.jail.Dial(ctx, port)
	} else {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprint("localhost:", port))
	}
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// endedService says how the first service that is no longer up ended, or returns nil.
func (r *runner) endedService() *failure {
	for _, s := range r.services {
		select {
		case <-s.ended:
			return s.failure
		default:
		}
	}
	return nil
}

func (r *runner) stopServices() {
	for _, s := range r.services {
		s.stop()
		<-s.ended
	}
	r.services = nil
}
