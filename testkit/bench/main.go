package bench

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

// report is what a run has measured.
type report struct {
	rows    []Row
	timings []timing
	costs   []Row
}

// part is some of the benchmark that can be run alone.
type part struct {
	name    string
	measure func(context.Context, *Env, *report) error
}

var parts = []part{
	{"app", measureApp},
	{"queue", func(ctx context.Context, env *Env, r *report) error {
		rows, err := queueRows(ctx, env)
		r.rows = append(r.rows, rows...)
		return err
	}},
	{"gate", measureGate},
	{"cli", measureCLI},
	{"lane", measureLane},
	{"run", measureRun},
	{"gateway", measureGateway},
	{"cost", measureCost},
}

// Main runs the benchmark. It returns 1 if a target was missed, and 2 if something could not be measured.
func Main(arguments []string, stdout, stderr io.Writer) int {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	quick := flags.Bool("quick", false, "use tiny inputs, only to see that the benchmark works")
	profile := flags.String("cpuprofile", "", "write a profile of this process to `file`; it covers the parts app, lane and gateway")
	flags.Usage = func() {
		fmt.Fprintf(stderr, "Usage: go run ./cmd/bench [flags] [PART...]\n\nThe parts are %s. The default is all.\n\n", strings.Join(names, ", "))
		flags.PrintDefaults()
	}
	if err := flags.Parse(arguments); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	for _, name := range flags.Args() {
		if !slices.Contains(names, name) {
			fmt.Fprintf(stderr, "bench: there is no part %q; give flags first, then any of %s\n", name, strings.Join(names, ", "))
			return 2
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return flags.NArg() > 0 && !slices.Contains(flags.Args(), p.name) })

	env, r := &Env{Quick: *quick}, &report{}
	err := run(env, r, chosen, *profile, stderr)
	r.print(stdout, env)
	switch {
	case err != nil:
		fmt.Fprintln(stderr, "bench:", err)
		return 2
	case !env.Quick && slices.ContainsFunc(slices.Concat(r.rows, r.costs), func(row Row) bool { return !row.Met }):
		return 1
	}
	return 0
}

func run(env *Env, r *report, chosen []part, profile string, progress io.Writer) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if env.Dir, err = os.MkdirTemp("", "planlane-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(env.Dir)
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	for _, p := range chosen {
		began := time.Now()
		if failed := p.measure(ctx, env, r); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", p.name, failed))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		fmt.Fprintf(progress, "%s took %.0f s\n", p.name, time.Since(began).Seconds())
	}
	return errors.Join(append(env.problems, err)...)
}

// print writes Markdown, for docs/performance.md.
func (r *report) print(out io.Writer, env *Env) {
	fmt.Fprintf(out, "%s/%s, %d cores, %s.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	if len(r.rows) > 0 {
		fmt.Fprint(out, "\n| | policy-bot | Target | Planlane | |\n|---|---|---|---|---|\n")
	}
	for _, row := range r.rows {
		fmt.Fprintf(out, "| %s | %s | %s | %s | %s |\n", row.Name, row.Baseline, row.Target, row.Measured, row.result(env))
	}
	if len(r.costs) > 0 {
		fmt.Fprint(out, "\n| | Target | Planlane | |\n|---|---|---|---|\n")
	}
	for _, row := range r.costs {
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", row.Name, row.Target, row.Measured, row.result(env))
	}
	if len(r.timings) > 0 {
		both := sizes(env)
		fmt.Fprintf(out, "\n| | %s | %s |\n|---|---|---|\n", both[0], both[1])
	}
	for _, t := range r.timings {
		fmt.Fprintf(out, "| %s | %s | %s |\n", t.name, t.figures[0], t.figures[1])
	}
}

func (row Row) result(env *Env) string {
	switch {
	case env.Quick:
		return "not judged"
	case row.Met:
		return "met"
	}
	return "**missed**"
}

// time adds a timing, measured on each size.
func (r *report) time(env *Env, name string, measure func(size) (time.Duration, error)) error {
	t := timing{name: name}
	for i, s := range sizes(env) {
		took, err := measure(s)
		if err != nil {
			return err
		}
		t.figures[i] = milliseconds(took)
	}
	r.timings = append(r.timings, t)
	return nil
}
