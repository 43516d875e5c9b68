package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/engine/state"
	"planlane/internal/gh"
)

// Issue answers the commands on an issue. For a plan command it opens a pull request, links it in the answer, and calls wake
// with its number. That pull request's own reconcile then reads the command from the issue, so nothing is stored here.
// After an error the caller must call again. Each step looks for what an earlier call left, and the reaction comes last.
func (r *Reconciler) Issue(ctx context.Context, number int, wake func(pull int) error) error {
	issue, err := r.GitHub.Issue(ctx, number)
	if err != nil || issue == nil {
		return err
	}
	events := slices.DeleteFunc(slices.Clone(issue.Events), func(event command.Event) bool {
		_, unanswered := issue.Unanswered[event.ID]
		return !unanswered || !engine.IsRecent(event, issue.Repository.Now)
	})
	s, err := r.loadIssue(ctx, issue, events)
	if err != nil {
		return fmt.Errorf("loading issue %d: %w", number, err)
	}
	for _, event := range events {
		if err := r.answerOnIssue(ctx, issue, s, event, wake); err != nil {
			return fmt.Errorf("answering on issue %d: %w", number, err)
		}
	}
	return nil
}

func (r *Reconciler) loadIssue(ctx context.Context, issue *gh.Issue, events []command.Event) (_ *engine.IssueSnapshot, err error) {
	l := r.newLoader(ctx)
	defer l.stop()
	s := &engine.IssueSnapshot{Issue: issue.Issue, Closed: issue.Closed}
	s.Config, s.ConfigError = loadConfig(issue.Repository)
	var actors []string
	for _, event := range events {
		actors = append(actors, event.Actor)
	}
	s.People, err = l.people(actors, nil)
	if err != nil || !slices.ContainsFunc(actors, s.IsMaintainer) {
		return s, err
	}
	listing, err := l.tree(issue.Repository.DefaultHead)()
	if _, past := errors.AsType[plan.LimitError](err); past {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	s.Tree = newTree(listing)
	return s, nil
}

func (r *Reconciler) answerOnIssue(ctx context.Context, issue *gh.Issue, s *engine.IssueSnapshot, event command.Event, wake func(int) error) error {
	reply := replyTo(issue, event.ID)
	if reply == nil {
		body, err := r.carryOut(ctx, issue, s, event)
		if err == nil && body != "" {
			err = r.GitHub.CreateComment(ctx, issue.Number, body)
		}
		if err != nil {
			return err
		}
		reply = &gh.Comment{Body: body}
		issue.Own = append(issue.Own, *reply)
	}
	reaction := "confused"
	if pull := checks.PullInAnswer(reply.Body); pull != 0 {
		// No event will do it: that of the opening comes before the answer, and a workflow's token causes none.
		if err := wake(pull); err != nil {
			return err
		}
		reaction = "+1"
	}
	_, err := r.GitHub.Show(ctx, issue.Repository, []gh.Update{gh.React(issue.Unanswered[event.ID], reaction)})
	return err
}

// replyTo returns Planlane's reply to an event, or nil.
func replyTo(issue *gh.Issue, event string) *gh.Comment {
	for i, comment := range issue.Own {
		if !comment.Tampered && strings.HasSuffix(comment.Body, checks.ReplyMarker(event)) {
			return &issue.Own[i]
		}
	}
	return nil
}

// carryOut gives the issue its pull request if the command calls for that. It returns the reply, which may be empty.
func (r *Reconciler) carryOut(ctx context.Context, issue *gh.Issue, s *engine.IssueSnapshot, event command.Event) (reply string, err error) {
	why := s.Refusal(event)
	if why == "" {
		why, err = r.openPull(ctx, issue, s.Config.Commits, event.Actor)
	}
	switch {
	case err != nil:
		return "", err
	case why == "":
		return checks.IssueAnswer(event, issue.Pull), nil
	case s.People[event.Actor].Role >= config.RoleWrite:
		return checks.IssueRefusal(event.Actor, why, event.ID), nil
	case replyTo(issue, checks.OutsidersEvent) == nil:
		return checks.IssueRefusal(event.Actor, why, checks.OutsidersEvent), nil
	}
	return "", nil
}

// openPull makes sure that the issue has a pull request which changes nothing yet, or says why it cannot.
func (r *Reconciler) openPull(ctx context.Context, issue *gh.Issue, commits config.Commits, asker string) (why string, err error) {
	branch := gh.IssueBranch(issue.Number)
	holdsWork, err := r.holdsWork(ctx, issue)
	switch {
	case err != nil:
		return "", err
	case holdsWork && issue.Pull != 0:
		return fmt.Sprintf("Pull request %d is already open for this issue. Give the command there.", issue.Pull), nil
	case holdsWork:
		return fmt.Sprintf("The branch %s already holds work. Reopen its pull request, or delete the branch and repeat the command.", branch), nil
	case issue.Pull != 0:
		return "", nil
	}
	err = r.GitHub.StartBranch(ctx, issue.Repository, branch, issue.BranchHead, commits.Message(fmt.Sprint("issue-", issue.Number), "Start the branch", ""))
	if message, final := gh.Refusal(err); final {
		return fmt.Sprintf("GitHub refused to make the branch %s (%s). Let Planlane make it, then repeat the command.", branch, strings.TrimSuffix(message, ".")), nil
	}
	if err != nil {
		return "", err
	}
	title, description := checks.IssuePull(issue.Number, issue.Title, asker)
	issue.Pull, err = r.GitHub.OpenDraft(ctx, issue.Repository, branch, title, description)
	if message, final := gh.Refusal(err); final {
		return r.whyNotOpened(branch, message), nil
	}
	return "", err
}

// holdsWork reports whether the issue's branch has anything that the default branch lacks, and that the maintainer may not have seen.
func (r *Reconciler) holdsWork(ctx context.Context, issue *gh.Issue) (bool, error) {
	repo := issue.Repository
	if issue.BranchHead == "" {
		return false, nil
	}
	if cmp.Or(issue.PullBase, repo.DefaultBranch) != repo.DefaultBranch {
		return true, nil
	}
	comparison, err := r.GitHub.Compare(ctx, repo.DefaultHead, issue.BranchHead)
	if _, unrelated := gh.Refusal(err); unrelated {
		return true, nil
	}
	return err == nil && (comparison.Paths == nil || len(comparison.Paths) > 0), err
}

func (r *Reconciler) whyNotOpened(branch, message string) string {
	next := "Open a pull request from the branch " + branch + " yourself"
	if r.ActionOnly {
		next += `, or have an admin turn on "Allow GitHub Actions to create and approve pull requests" under Settings, Actions, General`
	}
	return fmt.Sprintf("GitHub refused to open the pull request (%s). %s. Then repeat the command here.", strings.TrimSuffix(message, "."), next)
}

// fromIssue returns the issue that a pull request with no plan was opened for, with the commands there that are its to carry out.
// The issue is nil for any other pull request, whatever its branch is called.
func (l *loader) fromIssue(pull *gh.Pull) (*planning.Issue, []command.Event, error) {
	number := gh.IssueOfBranch(pull.Branch)
	record := pull.Repository.Ledger.Record
	hasPlan := record != nil && record.Current().Digest != ""
	if number == 0 || pull.Fork || pull.Closed || hasPlan {
		return nil, nil, nil
	}
	issue, err := l.github.Issue(l.ctx, number)
	if err != nil || issue == nil {
		return nil, nil, err
	}
	var events []command.Event
	for _, event := range issue.Events {
		if reply := replyTo(issue, event.ID); reply != nil && checks.PullInAnswer(reply.Body) == pull.Number {
			event.Via = command.ViaIssue
			events = append(events, event)
		}
	}
	if len(events) == 0 && state.IssueAsker(record) == "" {
		return nil, nil, nil
	}
	return &issue.Issue, events, nil
}
