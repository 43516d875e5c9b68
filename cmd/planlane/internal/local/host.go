// Package local carries out a plan on a person's own machine. It is a host like the App and the
// Action: it loads a snapshot, lets the engine decide, and applies the difference. In place of a
// pull request it has a branch, and in place of workflow runs it does the jobs itself.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/internal/agent/harness"
	"planlane/internal/job/workspace"
	"planlane/internal/worktree"
)

// Host is one plan's run. While it is open, no other process can have that run.
type Host struct {
	repository *worktree.Worktree
	config     *config.Config
	access     access
	// plan is as the work tree has it.
	plan       *plan.Report
	branch     string
	files      *files
	store      *workspace.Store
	committer  string
	stopReaper func()

	start start
	// record is the stored one, or nil.
	record *ledger.Record
	head   content
	// revision is the key of the one that the person was shown. No command counts on any other.
	revision string

	// runs holds, by order, the runs that this process has started.
	runs map[string]*orderRun
	// jobSlots has an entry for each job at work.
	jobSlots chan struct{}
	// runEnded is signalled when one of the runs has.
	runEnded chan struct{}
	board    *board
}

// content is what a commit holds.
type content struct {
	id string
	*workspace.Commit
	report *plan.Report
}

// Open locks the plan's run and works out where it starts or goes on. It changes
// no branch and pays no model. Call Close when done.
func Open(ctx context.Context, repository *worktree.Worktree, cfg *config.Config, report *plan.Report) (*Host, error) {
	h := &Host{
		repository: repository, plan: report, committer: repository.Committer(), stopReaper: func() {},
		runs: map[string]*orderRun{}, jobSlots: make(chan struct{}, mostJobs(cfg)), runEnded: make(chan struct{}, 1), board: newBoard(),
	}
	const sha1Digits = 40
	userHead := repository.Head()
	switch {
	case userHead == "":
		return nil, errors.New("lanes start from HEAD, and there is no commit here\n  run this in a git repository that has one")
	case len(userHead) != sha1Digits:
		return nil, errors.New("this repository names its objects by SHA-256, and Planlane reads only SHA-1")
	case !filepath.IsLocal(report.Plan.Path):
		return nil, fmt.Errorf("%s is outside the repository, and lanes are ticked in it\n  copy it into the repository", report.Plan.Path)
	}
	access, err := checkAccess(cfg)
	if err != nil {
		return nil, err
	}
	h.access = access
	h.config = forOnePerson(cfg, access)
	err = h.openFolders()
	if err == nil {
		err = h.findStart(ctx, userHead)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// mostJobs is how many jobs may be at work at once. A job mostly waits for its model, but its builds need the machine.
func mostJobs(cfg *config.Config) int {
	if cfg.MaxParallel > 0 {
		return cfg.MaxParallel
	}
	return max(4, runtime.NumCPU()/2)
}

// forOnePerson leaves out the settings that say who must agree, and what a merge waits for.
func forOnePerson(cfg *config.Config, access access) *config.Config {
	local := *cfg
	local.Approve = config.Default().Approve
	local.Merge = config.MergeChecked
	if access.noJail != "" {
		local.Jail = config.JailNone
	}
	return &local
}

// openFolders locks the run's own folder, and makes one for all that need not outlast the process.
func (h *Host) openFolders() error {
	gitFolder, objects, err := h.repository.GitFolders()
	if err != nil {
		return err
	}
	if err := h.lockRun(filepath.Join(gitFolder, "planlane")); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "planlane-")
	if err != nil {
		return err
	}
	stopReaper, err := harness.StartReaper(scratch)
	if err != nil {
		return errors.Join(err, os.Remove(scratch))
	}
	h.stopReaper = stopReaper
	// What the jobs and the harnesses put in the temporary folder goes with the rest.
	temporary := filepath.Join(scratch, "tmp")
	if err := errors.Join(os.Mkdir(temporary, 0o700), os.Setenv("TMPDIR", temporary)); err != nil {
		return err
	}
	h.store, err = workspace.NewStore(objects, scratch)
	return err
}

// Close removes the checkouts, and lets another process have the run.
func (h *Host) Close() {
	h.stopReaper()
	h.files.unlock()
}

// Plan returns the plan as it will run, with the tree that it was checked in.
func (h *Host) Plan() (*plan.Report, *plan.Tree) { return h.head.report, h.head.Tree }

// setHead reads a commit and its plan, unless that is the head already.
func (h *Host) setHead(ctx context.Context, id string) error {
	if h.head.id == id {
		return nil
	}
	commit, err := h.store.Read(ctx, id)
	if err != nil {
		return err
	}
	fetch := func(paths []string) error { return commit.Fetch(ctx, paths) }
	reports, err := rules.CheckAll(commit.Tree, []string{h.plan.Plan.Path}, h.config, fetch)
	if err != nil {
		return err
	}
	h.head = content{id: id, Commit: commit, report: reports[0]}
	return nil
}
