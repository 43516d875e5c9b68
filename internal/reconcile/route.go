package reconcile

import (
	"path"
	"slices"
	"strings"
	"time"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/internal/gh"
)

// Target is what an event says to look at: a pull request, an issue, a merge queue, or the whole repository.
type Target struct {
	Pull  int `json:"pull,omitempty"`
	Issue int `json:"issue,omitempty"`
	// Queue is a branch whose merge queue has made Commit.
	Queue  string `json:"queue,omitempty"`
	Commit string `json:"commit,omitempty"`
	// ConfigChanged is set when any pull request's verdict may have changed.
	ConfigChanged bool `json:"config_changed,omitempty"`
}

// Event is the little that Planlane reads of a webhook's or a workflow's payload.
type Event struct {
	Action       string
	Installation struct{ ID int64 }
	Repository   struct {
		ID            int64
		FullName      string `json:"full_name"`
		DefaultBranch string `json:"default_branch"`
	}
	Sender account

	PullRequest struct {
		Number       int
		Comments     int
		ChangedFiles int `json:"changed_files"`
		Head, Base   struct{ Ref, SHA string }
	} `json:"pull_request"`
	Changes struct{ Base *struct{} }
	Label   struct{ Name string }
	Review  struct{ State, Body string }
	Issue   struct {
		Number      int
		Comments    int
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment struct {
		Body string
		User account
	}
	CheckRun struct {
		Name         string
		ExternalID   string `json:"external_id"`
		HeadSHA      string `json:"head_sha"`
		App          struct{ Slug string }
		Conclusion   string
		PullRequests []listedPull `json:"pull_requests"`
	} `json:"check_run"`
	RequestedAction struct{ Identifier string } `json:"requested_action"`
	CheckSuite      struct {
		PullRequests []listedPull `json:"pull_requests"`
	} `json:"check_suite"`
	MergeGroup struct {
		HeadSHA string `json:"head_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
	WorkflowRun struct {
		Path           string
		DisplayTitle   string                  `json:"display_title"`
		HeadSHA        string                  `json:"head_sha"`
		HeadBranch     string                  `json:"head_branch"`
		HeadRepository struct{ Owner account } `json:"head_repository"`
		RunAttempt     int                     `json:"run_attempt"`
		PullRequests   []listedPull            `json:"pull_requests"`
	} `json:"workflow_run"`
	Inputs  struct{ PR, Issue any }
	Ref     string
	Before  string
	Forced  bool
	Commits []struct{ Added, Modified, Removed []string }
}

type account struct{ Login, Type string }

// listedPull is a pull request whose head has a check or a run.
type listedPull struct {
	Number int
	Base   struct{ Repo struct{ ID int64 } }
}

// firstPull returns the first of the pull requests that is this repository's, or zero. One into a fork is listed too.
func (e *Event) firstPull(listed []listedPull) int {
	for _, pull := range listed {
		if pull.Base.Repo.ID == e.Repository.ID {
			return pull.Number
		}
	}
	return 0
}

// actions are those that can matter, by event.
var actions = map[string][]string{
	"pull_request":        {"opened", "synchronize", "reopened", "closed", "ready_for_review", "converted_to_draft", "edited", "labeled", "stacked"},
	"pull_request_review": {"submitted", "dismissed"},
	"issue_comment":       {"created", "edited", "deleted"},
	"check_run":           {"rerequested", "requested_action", "completed"},
	"check_suite":         {"rerequested"},
	"workflow_run":        {"completed"},
	"merge_group":         {"checks_requested"},
	"push":                {""},
}

// MayConcern reports whether an event's payload is worth reading.
func MayConcern(name, action string) bool { return slices.Contains(actions[name], action) }

// Target returns what the event of this name says to look at, or false if it is none of Planlane's business. app is Planlane's slug.
func (e *Event) Target(name, app string) (Target, bool) {
	if !MayConcern(name, e.Action) {
		return Target{}, false
	}
	var pull int
	ours := true
	switch name {
	case "pull_request":
		pull = e.PullRequest.Number
		switch e.Action {
		case "synchronize":
			// The reconcile that lands goes on by itself.
			ours = e.Sender.Login != app+"[bot]"
		case "edited":
			ours = e.Changes.Base != nil
		case "labeled":
			_, ours = command.ParseLabel(e.Label.Name)
		}
	case "pull_request_review":
		pull = e.PullRequest.Number
		// Any review may add a thread that the comment should count. For the Action that is not worth a job.
		mayAddThread := e.Sender.Type == "User" && app != gh.ActionsApp
		ours = e.Review.State != "commented" || mayAddThread || len(command.ParseComment(e.Review.Body)) > 0
	case "issue_comment":
		if e.Issue.PullRequest == nil {
			return Target{Issue: e.Issue.Number}, e.Action == "created" && e.Issue.Number > 0 && e.concernsComment(app+"[bot]")
		}
		pull = e.Issue.Number
		ours = e.concernsComment(app + "[bot]")
	case "check_run":
		pull = checks.PullOf(e.CheckRun.ExternalID)
		ours = e.CheckRun.App.Slug == app
		if e.Action == "completed" {
			pull = e.firstPull(e.CheckRun.PullRequests)
			ours = !ours && gh.IsFailure(e.CheckRun.Conclusion)
		}
	case "check_suite":
		pull = e.firstPull(e.CheckSuite.PullRequests)
	case "workflow_run":
		pull, _ = ledger.PullRequestOf(e.WorkflowRun.DisplayTitle)
		ours = path.Base(e.WorkflowRun.Path) == gh.WorkWorkflow
		if !ours && e.WorkflowRun.RunAttempt > 1 {
			// A check that the comment counts as failing may have passed this time.
			pull = e.firstPull(e.WorkflowRun.PullRequests)
			ours = true
		}
	case "merge_group":
		return Target{Queue: strings.TrimPrefix(e.MergeGroup.BaseRef, "refs/heads/"), Commit: e.MergeGroup.HeadSHA}, true
	case "push":
		return Target{ConfigChanged: true}, e.Ref == "refs/heads/"+e.Repository.DefaultBranch && e.mayChangeConfig()
	}
	return Target{Pull: pull}, ours && pull > 0
}

// concernsComment reports whether a person gave a command, or someone meddled with a comment of Planlane's.
func (e *Event) concernsComment(bot string) bool {
	if e.Action == "created" {
		return e.Comment.User.Type == "User" && len(command.ParseComment(e.Comment.Body)) > 0
	}
	if e.Action == "edited" && e.Comment.User.Type == "User" {
		return len(command.ParseEdited(e.Comment.Body)) > 0
	}
	return e.Comment.User.Login == bot && e.Sender.Login != bot
}

func (e *Event) mayChangeConfig() bool {
	for _, commit := range e.Commits {
		if slices.ContainsFunc(slices.Concat(commit.Added, commit.Modified, commit.Removed), isConfig) {
			return true
		}
	}
	return e.Forced
}

func isConfig(name string) bool { return slices.Contains(config.Paths, name) }

// Click returns the command that a press on one of Planlane's checks stands for, if any.
func (e *Event) Click(delivery string, at time.Time) (command.Event, bool) {
	given, ok := checks.Pressed(e.CheckRun.Name, e.RequestedAction.Identifier)
	if e.Action == "rerequested" {
		given, ok = checks.Rerun(e.CheckRun.Name)
	}
	return command.Event{
		ID: delivery, Via: command.ViaButton, Actor: e.Sender.Login, At: at.UTC().Truncate(time.Second), Commands: []command.Command{given},
		Commit: e.CheckRun.HeadSHA, Revision: checks.RevisionOf(e.CheckRun.ExternalID),
	}, ok && e.Sender.Type == "User"
}
