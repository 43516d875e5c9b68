// Package sandbox runs the whole product on one machine: the real App or
// Action and the real workflows, against a stand-in GitHub and scripted models.
package sandbox

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/mattn/go-isatty"

	"planlane/internal/job/jail"
)

const (
	hostApp    = "app"
	hostAction = "action"

	exitBlocked     = 1
	exitUnable      = 2
	exitInterrupted = 130
)

const scriptedNotice = `GitHub is a stand-in, and the models are scripted: the agent adds a line to each file
of its task, and the reviewers find no fault.`

// notice says what is not real, and where commands run.
func (o options) notice() string {
	if o.jailed {
		return scriptedNotice + "\nThe plan's test commands run in the jail."
	}
	return scriptedNotice + "\nThe jail is off, so a plan's test commands run on this machine with your permissions."
}

var errBlocked = errors.New("the gate is blocked")

type options struct {
	host, plan string
	goal       string
	// onIssue has the goal given in an issue.
	onIssue        bool
	serve, verbose bool
	empty          bool
	latency        time.Duration
	// jailed is set for a plan that may be someone else's, where a jail can start.
	jailed bool
}

// Main runs the command, and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	o, err := parseFlags(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return exitUnable
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Left to itself, a reader that goes away, as head does, would end the process with no cleaning up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	switch err := run(ctx, o, stdout, stderr); {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	case errors.Is(err, errBlocked):
		return exitBlocked
	default:
		fmt.Fprintln(stderr, "sandbox:", err)
		return exitUnable
	}
}

// parseFlags has printed any error that it returns.
func parseFlags(args []string, stderr io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("sandbox", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.host, "host", hostApp, "what answers events: `app` or action")
	flags.StringVar(&o.plan, "plan", "", "play this `file`, or gsd folder, in place of the example")
	flags.StringVar(&o.goal, "goal", "", "open a pull request with only this `description`, and have the planner write its plan")
	flags.BoolVar(&o.onIssue, "issue", false, "with --goal, start from an issue with that text")
	flags.BoolVar(&o.serve, "serve", false, "stay up for your own client; the first line of output says where")
	flags.BoolVar(&o.empty, "empty", false, "with --serve, start from an empty repository, to try planlane init")
	flags.DurationVar(&o.latency, "latency", 0, "delay each API request by this `duration`, such as 50ms")
	flags.BoolVar(&o.verbose, "verbose", false, "print the output of each job and the App's log on stderr")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	switch {
	case flags.NArg() > 0:
		err = fmt.Errorf("%q is not a flag; to play a plan, give --plan FILE", flags.Arg(0))
	case o.host != hostApp && o.host != hostAction:
		err = fmt.Errorf("--host is %q; give app or action", o.host)
	case o.latency < 0:
		err = fmt.Errorf("--latency is %s; give zero or more", o.latency)
	case o.empty && !o.serve:
		err = errors.New("an empty repository has nothing to play; add --serve")
	case o.onIssue && o.goal == "":
		err = errors.New("an issue needs a text; add --goal TEXT")
	case o.goal != "" && (o.serve || o.plan != ""):
		err = errors.New("--goal plays a pull request of its own; leave out --plan and --serve")
	case o.serve && o.plan != "":
		err = errors.New("--serve plays no plan; leave out --plan and push the plan to git_url")
	}
	if err != nil {
		fmt.Fprintln(stderr, "sandbox:", err)
	}
	return o, err
}

func run(ctx context.Context, o options, stdout, stderr io.Writer) (err error) {
	source, err := findSource()
	if err != nil {
		return err
	}
	o.jailed = o.plan != "" && jail.Obstacle() == ""
	var proposed *proposal
	if !o.serve && o.goal == "" {
		if o.plan == "" {
			o.plan = filepath.Join(source, examplePlan)
		}
		if proposed, err = propose(o.plan); err != nil {
			return err
		}
	}

	// A program that reads both streams of --serve must still find the JSON first.
	progress := stderr
	if o.serve && !isTerminal(stderr) {
		progress = io.Discard
	}
	s := &sandbox{options: o, source: source, log: newLog(stderr, o.verbose), jobOutput: io.Discard}
	if o.verbose {
		s.jobOutput = stderr
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.start(ctx, proposed, progress); err != nil {
		return err
	}
	if o.serve {
		return s.serve(ctx, stdout, stderr)
	}
	if o.goal != "" {
		return s.playGoal(ctx, stdout)
	}
	return s.play(ctx, proposed, stdout)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

// newLog shows only what goes wrong, unless verbose.
func newLog(out io.Writer, verbose bool) *slog.Logger {
	level := slog.LevelWarn
	if verbose {
		level = slog.LevelInfo
	}
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level}))
}
