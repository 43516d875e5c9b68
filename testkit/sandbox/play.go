package sandbox

import (
	"context"
	"fmt"
	"io"
	"time"

	"planlane/checks"
	"planlane/engine/escape"
	"planlane/testkit/fakegithub"
)

const (
	branch = "plan"
	poll   = 25 * time.Millisecond
	// maxSilence is far longer than a job may take, and bounds the wait for a part that is stuck.
	maxSilence = 10 * time.Minute
)

// play takes a pull request as far as its gates let it go, as its people would.
func (s *sandbox) play(ctx context.Context, proposed *proposal, out io.Writer) error {
	g := s.github
	commit := g.As("author").Push(branch, fakegithub.Change{Files: proposed.pullFiles(), Message: "Add a plan"})
	page := newPage(g, out, commit)
	approval := "/planlane approve " + commit

	return s.take(ctx, page, []step{
		{"author opens a pull request that adds " + proposed.plan.Path, func() {
			page.pull = g.As("author").Open(fakegithub.NewPull{Head: branch, Title: "Add a plan"})
		}},
		{"writer comments " + approval, func() { g.As("writer").Comment(page.pull, approval) }},
		{"maintainer adds the label planlane:run", func() { g.As("maintainer").Label(page.pull, "planlane:run") }},
	})
}

// step is something that a person does.
type step struct {
	title string
	do    func()
}

// take goes on for as long as the status waits for someone.
func (s *sandbox) take(ctx context.Context, page *page, steps []step) error {
	out := page.out
	fmt.Fprintf(out, "The sandbox runs Planlane as the %s.\n%s\n", s.host, s.notice())
	for _, step := range steps {
		fmt.Fprintf(out, "\n== %s\n", escape.LogLine(step.title))
		step.do()
		if err := s.settle(ctx, page.showNews); err != nil {
			return err
		}
		if page.status().State != "pending" {
			break
		}
	}

	page.showEnd()
	status := page.status()
	if status.State != "success" {
		fmt.Fprintf(out, "\nThe merge is blocked. The status %s is %s: %s\n", checks.StatusContext, status.State, escape.LogLine(status.Description))
		return errBlocked
	}
	fmt.Fprintf(out, "\nThe pull request may merge. The status %s is success: %s\n", checks.StatusContext, escape.LogLine(status.Description))
	return nil
}

// settle waits until the sandbox is idle. It calls look meanwhile, and once more at the end.
func (s *sandbox) settle(ctx context.Context, look func()) error {
	events, heard := s.events.Load(), time.Now()
	for {
		idle, err := s.idle(ctx)
		if look(); idle || err != nil {
			return err
		}
		if now := s.events.Load(); now != events {
			events, heard = now, time.Now()
		} else if time.Since(heard) > maxSilence {
			return fmt.Errorf("nothing has happened for %s; run again with --verbose to see what is stuck", maxSilence)
		}
		select {
		case <-time.After(poll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
