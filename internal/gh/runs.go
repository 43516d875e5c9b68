package gh

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"planlane/engine/ledger"

	"github.com/google/go-github/v66/github"
)

// The workflows' file names, under .github/workflows.
const (
	LoopWorkflow = "planlane.yml"
	WorkWorkflow = "planlane-work.yml"
)

// runsPerPage is small because each run holds two whole repositories, and the one sought is as a rule new.
const runsPerPage = 30

// Run is a run of the work workflow.
type Run struct {
	ID int64
	// EndedAt is zero while its first attempt is at work.
	EndedAt time.Time
}

// OwnRun is what a job's runner tells it of the run that it is in.
type OwnRun struct {
	ID                int64
	Attempt           int64
	Order, Ref, Actor string
	// Pays is set for a job that may call a model.
	Pays bool
}

// ownsOrder reports whether this process's run is known to own the order, with no need to list runs:
// Planlane started it for the order, and has started no other.
func (c *Client) ownsOrder(repo *Repository, order *ledger.Order) bool {
	own := c.ownRun
	if own == nil || own.Order != order.ID || own.Attempt != 1 {
		return false
	}
	if order.RunID != 0 {
		return order.RunID == own.ID
	}
	dispatched := own.Actor == c.app+"[bot]" && own.Ref == "refs/heads/"+repo.DefaultBranch
	if !dispatched || len(order.Dispatches) != 1 {
		return false
	}
	// A stale record may lack a second dispatch. Whoever pays rules that out by the time.
	return !own.Pays || repo.Now.Add(clockSkew).Before(order.Dispatches[0].Add(ledger.DispatchGrace))
}

// DispatchOrder starts a run of the work workflow on the default branch. It returns the run's id, or zero if GitHub gives none.
func (c *Client) DispatchOrder(ctx context.Context, repo *Repository, pull int, order *ledger.Order) (int64, error) {
	jobs, err := json.Marshal(order.Matrix())
	if err != nil {
		return 0, err
	}
	inputs := map[string]string{"pr": strconv.Itoa(pull), "order": order.ID, "kind": order.WorkflowJobs(), "commit": order.Commit, "jobs": string(jobs)}
	return c.dispatch(ctx, repo.DefaultBranch, WorkWorkflow, inputs)
}

// DispatchNoWork starts a run of the work workflow that no lane, verify or review job matches, for an order that was never given.
func (c *Client) DispatchNoWork(ctx context.Context, pull *Pull, order string) (int64, error) {
	inputs := map[string]string{"pr": strconv.Itoa(pull.Number), "order": order, "kind": "none", "commit": pull.Head}
	return c.dispatch(ctx, pull.DefaultBranch, WorkWorkflow, inputs)
}

// DispatchLoop starts a run that reconciles the pull request, in its concurrency group.
func (c *Client) DispatchLoop(ctx context.Context, defaultBranch string, pull int) error {
	_, err := c.dispatch(ctx, defaultBranch, LoopWorkflow, map[string]string{"pr": strconv.Itoa(pull)})
	return err
}

// DispatchAlarm starts a run of the loop workflow that waits until the time that the input names.
func (c *Client) DispatchAlarm(ctx context.Context, defaultBranch, input string) error {
	_, err := c.dispatch(ctx, defaultBranch, LoopWorkflow, map[string]string{"pr": input})
	return err
}

func (c *Client) dispatch(ctx context.Context, branch, workflow string, inputs map[string]string) (runID int64, _ error) {
	// go-github does not know return_run_details.
	event := struct {
		Ref              string            `json:"ref"`
		Inputs           map[string]string `json:"inputs"`
		ReturnRunDetails bool              `json:"return_run_details"`
	}{branch, inputs, true}
	request, err := c.rest.NewRequest(http.MethodPost, fmt.Sprintf("repos/%s/%s/actions/workflows/%s/dispatches", c.owner, c.name, workflow), event)
	if err != nil {
		return 0, err
	}
	var started struct {
		RunID int64 `json:"workflow_run_id"`
	}
	_, err = c.rest.Do(ctx, request, &started)
	return started.RunID, err
}

// Owner returns the run that owns an order: the first of the work workflow that
// Planlane started for it on the default branch. It is nil if there is none yet.
func (c *Client) Owner(ctx context.Context, repo *Repository, order *ledger.Order) (*Run, error) {
	owners, err := c.Owners(ctx, repo, []*ledger.Order{order})
	return owners[order.ID], err
}

// Owners is Owner for several orders, oldest first, by their ids. They share one list of runs.
func (c *Client) Owners(ctx context.Context, repo *Repository, orders []*ledger.Order) (map[string]*Run, error) {
	if len(orders) == 1 && c.ownsOrder(repo, orders[0]) {
		return map[string]*Run{orders[0].ID: {ID: c.ownRun.ID}}, nil
	}
	var runs []*github.WorkflowRun
	var err error
	if len(orders) > 1 || orders[0].RunID == 0 {
		if runs, err = c.runsSince(ctx, orders[0]); err != nil {
			return nil, err
		}
	}
	owners := map[string]*Run{}
	for _, order := range orders {
		if order.RunID != 0 {
			owners[order.ID], err = c.runByID(ctx, repo, runs, order.RunID)
		} else {
			owners[order.ID], err = c.firstRun(ctx, repo, runs, order)
		}
		if err != nil {
			return nil, err
		}
	}
	return owners, nil
}

func (c *Client) runByID(ctx context.Context, repo *Repository, listed []*github.WorkflowRun, id int64) (*Run, error) {
	if i := slices.IndexFunc(listed, func(run *github.WorkflowRun) bool { return run.GetID() == id }); i >= 0 {
		return newRun(listed[i]), nil
	}
	run, _, err := c.rest.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, id)
	if NotFound(err) {
		return &Run{ID: id, EndedAt: repo.Now}, nil
	}
	return newRun(run), err
}

func (c *Client) firstRun(ctx context.Context, repo *Repository, listed []*github.WorkflowRun, order *ledger.Order) (*Run, error) {
	for _, run := range listed {
		dispatched := run.GetEvent() == "workflow_dispatch" && run.GetHeadBranch() == repo.DefaultBranch
		byHand := run.GetActor().GetType() == "User"
		if !dispatched || byHand || predates(run, order) || run.GetDisplayTitle() != ledger.RunName(order.ID) {
			continue
		}
		// A tag may bear the default branch's name, and hold any workflow.
		if run.GetHeadSHA() != repo.DefaultHead {
			comparison, err := c.Compare(ctx, "refs/heads/"+repo.DefaultBranch, run.GetHeadSHA())
			if IgnoreNotFound(err) != nil {
				return nil, err
			} else if err != nil || comparison.MergeBase != run.GetHeadSHA() {
				continue
			}
		}
		return newRun(run), nil
	}
	return nil, nil
}

// clockSkew allows for GitHub's servers not sharing one clock.
const clockSkew = 5 * time.Second

func predates(run *github.WorkflowRun, order *ledger.Order) bool {
	return run.GetCreatedAt().Before(order.CreatedAt.Add(-clockSkew))
}

// runsSince reads the unfiltered list back to the order, and returns it oldest first.
// GitHub serves a filtered list from a search index, which can be days behind.
func (c *Client) runsSince(ctx context.Context, order *ledger.Order) ([]*github.WorkflowRun, error) {
	runs, err := Pages(func(page *github.ListOptions) ([]*github.WorkflowRun, *github.Response, error) {
		options := &github.ListWorkflowRunsOptions{ExcludePullRequests: true, ListOptions: github.ListOptions{Page: page.Page, PerPage: runsPerPage}}
		list, response, err := c.rest.Actions.ListWorkflowRunsByFileName(ctx, c.owner, c.name, WorkWorkflow, options)
		if err != nil {
			return nil, nil, err
		} else if slices.ContainsFunc(list.WorkflowRuns, func(run *github.WorkflowRun) bool { return predates(run, order) }) {
			response.NextPage = 0
		}
		return list.WorkflowRuns, response, nil
	})
	slices.SortFunc(runs, func(a, b *github.WorkflowRun) int { return cmp.Compare(a.GetID(), b.GetID()) })
	return runs, IgnoreNotFound(err)
}

func newRun(run *github.WorkflowRun) *Run {
	if run.GetStatus() == "completed" || run.GetRunAttempt() > 1 {
		return &Run{ID: run.GetID(), EndedAt: run.GetUpdatedAt().Time}
	}
	return &Run{ID: run.GetID()}
}

// CancelRun asks GitHub to stop a run, unless it has ended.
func (c *Client) CancelRun(ctx context.Context, id int64) error {
	_, err := c.rest.Actions.CancelWorkflowRunByID(ctx, c.owner, c.name, id)
	if _, accepted := errors.AsType[*github.AcceptedError](err); accepted || hasStatus(err, http.StatusConflict) {
		return nil
	}
	return IgnoreNotFound(err)
}

// JobTimes says, by name, for how long each job of a run's first attempt has had a runner. It is nil if the run was deleted.
func (c *Client) JobTimes(ctx context.Context, repo *Repository, runID int64) (map[string]time.Duration, error) {
	jobs, err := Pages(func(page *github.ListOptions) ([]*github.WorkflowJob, *github.Response, error) {
		list, response, err := c.rest.Actions.ListWorkflowJobsAttempt(ctx, c.owner, c.name, runID, 1, page)
		if err != nil {
			return nil, nil, err
		}
		return list.Jobs, response, nil
	})
	if err != nil {
		return nil, IgnoreNotFound(err)
	}
	times := map[string]time.Duration{}
	for _, job := range jobs {
		// A job that never left the queue has a start time too.
		if job.GetRunnerName() == "" && len(job.Steps) == 0 {
			continue
		}
		end := cmp.Or(job.GetCompletedAt().Time, repo.Now)
		times[job.GetName()] = end.Sub(job.GetStartedAt().Time)
	}
	return times, nil
}
