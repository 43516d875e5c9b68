// Package rehearse tries a repository's set-up and verify commands in the jail, before any model is paid.
package rehearse

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/internal/agent/harness"
	"planlane/internal/folder"
	"planlane/internal/job"
	"planlane/internal/job/workspace"
	"planlane/internal/worktree"
)

// Options say what to rehearse.
type Options struct {
	Config *config.Config
	// Plan may be nil. Of its lanes that are still to do, all are rehearsed unless Lanes names some.
	Plan  *plan.Report
	Lanes []string
	// Timeout is the time that the set-up, or one command, may take.
	Timeout time.Duration
	// Log gets the commands' output as it comes.
	Log io.Writer
}

// Run rehearses in a checkout of HEAD. The plan and the config need not be committed.
func Run(ctx context.Context, repository *worktree.Worktree, options Options) (*Report, error) {
	report := &Report{Commit: repository.Head(), Steps: []Step{}, place: "in the jail"}
	if options.Config.Jail == config.JailNone {
		report.place = "with no jail"
	}
	if report.Commit == "" {
		return nil, errors.New("there is no commit to rehearse on\n  commit the project with git, and run this again")
	}
	if options.Plan != nil {
		report.Plan = options.Plan.Plan.Path
	}
	scratch, err := os.MkdirTemp("", "planlane-rehearsal-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Remove(scratch) }()
	stopReaper, err := harness.StartReaper(scratch)
	if err != nil {
		return nil, err
	}
	defer stopReaper()

	dir, err := checkOut(ctx, repository, report.Commit, scratch)
	if err != nil {
		return nil, err
	}
	getenv := func(name string) string {
		if name == "RUNNER_TEMP" {
			// The jail's home goes with the checkout, even after a kill.
			return scratch
		}
		return os.Getenv(name)
	}
	rehearsal, err := job.Rehearse(ctx, job.Spec{Config: options.Config, Dir: dir, Getenv: getenv, Log: options.Log}, options.Timeout)
	if err != nil {
		return nil, err
	}
	defer rehearsal.Close()

	began := time.Now()
	setUp := rehearsal.SetUp(ctx)
	if len(options.Config.Setup) > 0 || setUp.Problem != "" {
		report.Steps = append(report.Steps, Step{Kind: Setup, Command: setUp.Command}.judged(setUp, time.Since(began)))
	}
	for _, step := range checksOf(options) {
		step.Result = NotRun
		if setUp.Problem == "" && ctx.Err() == nil {
			began := time.Now()
			attempt, err := rehearsal.Verify(ctx, step.source(), step.Command)
			if err != nil {
				return nil, err
			}
			step = step.judged(attempt, time.Since(began))
		}
		report.Steps = append(report.Steps, step)
	}
	if ctx.Err() != nil {
		return nil, errors.New("the rehearsal was interrupted")
	}
	report.Passed = !slices.ContainsFunc(report.Steps, func(step Step) bool { return step.Blocks })
	return report, nil
}

// checkOut leaves the checkout in scratch.
func checkOut(ctx context.Context, repository *worktree.Worktree, commit, scratch string) (string, error) {
	_, objects, err := repository.GitFolders()
	if err != nil {
		return "", err
	}
	store, err := workspace.NewStore(objects, scratch)
	if err != nil {
		return "", err
	}
	dir, _, err := store.CheckOut(ctx, commit)
	return dir, err
}

// checksOf lists each command once: the config's, and then those of the lanes.
func checksOf(options Options) []Step {
	var steps []Step
	places := map[string]int{}
	add := func(kind Kind, command string) *Step {
		if _, seen := places[command]; !seen {
			places[command] = len(steps)
			steps = append(steps, Step{Kind: kind, Command: command})
		}
		return &steps[places[command]]
	}
	for _, command := range options.Config.Verify {
		add(ProjectCheck, command)
	}
	if options.Plan == nil {
		return steps
	}
	for _, lane := range options.Plan.Plan.Lanes {
		proof := options.Plan.Proofs[lane.ID]
		isChosen := len(options.Lanes) == 0 || slices.Contains(options.Lanes, lane.ID)
		if lane.Done || lane.Manual || !isChosen {
			continue
		}
		for _, command := range proof.Commands {
			step := add(LaneCheck, command)
			if proof.Own {
				step.Lanes = append(step.Lanes, lane.ID)
			}
		}
	}
	return steps
}
