package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"planlane/testkit/fakegithub"
)

const headsPrefix = "refs/heads/"

// trigger holds the filters of one event under `on`.
type trigger struct{ Types, Workflows, Paths []string }

// payload is the part of a webhook that triggers look at.
type payload struct {
	Ref, Before, After string
	Deleted            bool
	WorkflowRun        struct{ Name string } `json:"workflow_run"`
}

// triggered starts a run of each workflow that the event triggers.
func (r *Runner) triggered(e fakegithub.Event) {
	if !e.StartsWorkflows {
		return
	}
	if e.Name == "workflow_dispatch" {
		run := r.GitHub.Run(e.Run)
		r.start(run.ID, headsPrefix+run.Branch, e.Payload())
		return
	}
	for _, path := range r.Workflows {
		if err := r.offer(e, path); err != nil {
			r.Log.Error("a workflow cannot be read", "workflow", path, "error", err)
		}
	}
}

// offer starts the workflow if the event passes its filters.
func (r *Runner) offer(e fakegithub.Event, path string) error {
	flow, err := parseWorkflow(r.GitHub.File(fakegithub.DefaultBranch, path))
	if err != nil {
		return err
	}
	filters, listens := flow.On[e.Name]
	if !listens {
		return nil
	}
	var on trigger
	var p payload
	if err := errors.Join(filters.Decode(&on), json.Unmarshal(e.Payload(), &p)); err != nil {
		return err
	}
	// Deleting a branch sends a push, but starts no workflow.
	if !p.Deleted && r.passes(on, e.Action, p) {
		run, ref := r.describe(e, p)
		run.Path, run.Name = path, flow.Name
		r.start(r.GitHub.AddRun(run), ref, e.Payload())
	}
	return nil
}

// passes applies a trigger's filters. Paths are whole names, not globs.
func (r *Runner) passes(on trigger, action string, p payload) bool {
	changed := func(path string) bool { return r.GitHub.File(p.Before, path) != r.GitHub.File(p.After, path) }
	return (on.Types == nil || slices.Contains(on.Types, action)) &&
		(on.Workflows == nil || slices.Contains(on.Workflows, p.WorkflowRun.Name)) &&
		(on.Paths == nil || slices.ContainsFunc(on.Paths, changed))
}

// describe returns the run as GitHub lists it, and its GITHUB_REF.
func (r *Runner) describe(e fakegithub.Event, p payload) (run fakegithub.Run, ref string) {
	run = fakegithub.Run{Event: e.Name, Actor: e.Sender}
	switch e.Name {
	case "pull_request", "pull_request_review":
		head := r.GitHub.Pull(e.Pull).Head
		run.Branch, run.Commit = head, r.GitHub.Head(fmt.Sprintf("refs/pull/%d/head", e.Pull))
		if owner, branch, fork := strings.Cut(head, ":"); fork {
			run.Fork, run.Branch = owner, branch
		}
		return run, fmt.Sprintf("refs/pull/%d/merge", e.Pull)
	case "push":
		run.Branch, run.Commit = strings.TrimPrefix(p.Ref, headsPrefix), p.After
	default:
		run.Branch, run.Commit = fakegithub.DefaultBranch, r.GitHub.Head(fakegithub.DefaultBranch)
	}
	return run, headsPrefix + run.Branch
}
