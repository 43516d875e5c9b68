package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"planlane/testkit/fakegithub"
)

// Cost is the requests and the jobs that something took.
type Cost struct {
	fakegithub.Cost
	Jobs int
}

// Costs are those of a plan from its opening to its green status, and of a later push until it is green again.
type Costs struct{ Run, Push Cost }

// Measure plays a plan in Markdown on a host, "app" or "action".
func Measure(ctx context.Context, host, plan string) (costs Costs, err error) {
	s := &sandbox{options: options{host: host}, log: newLog(os.Stderr, false), jobOutput: io.Discard}
	defer func() { err = errors.Join(err, s.close()) }()
	proposed, err := s.startWith(ctx, plan)
	if err != nil {
		return costs, err
	}
	if costs.Run, err = s.costOf(ctx, func() error { return s.play(ctx, proposed, io.Discard) }); err != nil {
		return costs, err
	}
	costs.Push, err = s.costOf(ctx, func() error {
		commit := s.github.As("author").Push(branch, fakegithub.Change{Files: map[string]string{"NOTES.md": "A later change.\n"}})
		if err := s.settle(ctx, func() {}); err != nil {
			return err
		}
		if status := newPage(s.github, io.Discard, commit).status(); status.State != "success" {
			return fmt.Errorf("a later push was left %s: %s", status.State, status.Description)
		}
		return nil
	})
	return costs, err
}

func (s *sandbox) startWith(ctx context.Context, plan string) (_ *proposal, err error) {
	if s.source, err = findSource(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "planlane-plan-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "measured.md")
	if err := writeFile(file, plan); err != nil {
		return nil, err
	}
	proposed, err := propose(file)
	if err != nil {
		return nil, err
	}
	return proposed, s.start(ctx, proposed, io.Discard)
}

func (s *sandbox) costOf(ctx context.Context, do func() error) (Cost, error) {
	// The App's sweep at its start is no part of it.
	if err := s.settle(ctx, func() {}); err != nil {
		return Cost{}, err
	}
	requests := len(s.github.Requests())
	jobs := s.runner.Jobs()
	err := do()
	return Cost{fakegithub.CostOf(s.github.Requests()[requests:]), s.runner.Jobs() - jobs}, err
}
