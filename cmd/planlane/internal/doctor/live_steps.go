package doctor

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"planlane/checks"
	"planlane/engine/command"
	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/plan/scope"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
)

const trialDescription = "`planlane doctor --live` opened this to try Planlane here, and will close it. Its plan fails the check on purpose, so that no model is paid to review it."

// trialPlan takes the lane's title. The lane depends on one that is not there, and a plan with an error is never reviewed or run.
const trialPlan = "# Try Planlane\n\n### Task 1: %s\n\n**Dependencies:** Blocked by: 2\n**Files:** Create: `a.txt`\n\n- [ ] Write it\n\nRun: `test -s a.txt`\nExpected: PASS\n"

type liveStep struct {
	name string
	run  remoteCheck
}

// steps each build on those before.
func (t *trial) steps() []liveStep {
	return []liveStep{
		{"pull request", t.open}, {"status", t.awaitFirstStatus}, {"push", t.pushPlan}, {"ledger", t.awaitRecord}, {"check", t.awaitCheck},
		{"comment", t.awaitComment}, {"command", t.approve}, {"second push", t.revisePlan}, {"dispatch", t.dispatch},
	}
}

// open starts a pull request as Planlane does for an issue.
func (t *trial) open(ctx context.Context, report *report) error {
	repo, err := t.ledger.Repository(ctx, 0)
	if err != nil {
		return err
	}
	if err := t.create(ctx, repo); err != nil {
		return err
	}
	if err := t.awaitPull(ctx, "GitHub does not show the new pull request", func(*gh.Pull) bool { return true }); err != nil {
		return err
	}
	if !t.pull.Draft {
		return &stop{"the pull request was opened as a draft, and is no draft", "keep other apps from marking it ready; otherwise " + reportIt}
	}
	t.head = t.pull.Head
	comparison, err := t.ledger.Compare(ctx, repo.DefaultHead, t.head)
	if err != nil {
		return err
	}
	if comparison.Paths == nil || len(comparison.Paths) > 0 {
		return &stop{"the comparison of an empty commit is not an empty list of files", reportIt}
	}
	report.passed("%s/pull/%d is a draft of an empty commit", t.admin.URL, t.number)
	return nil
}

// create outlasts Ctrl-C, as a request that was cut off could take effect after the clean-up.
func (t *trial) create(ctx context.Context, repo *gh.Repository) (err error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if err := t.ledger.StartBranch(ctx, repo, t.branch, "", t.commitMessage("Start the branch")); err != nil {
		return err
	}
	t.number, err = t.ledger.OpenDraft(ctx, repo, t.branch, "Try Planlane", trialDescription)
	return err
}

func (t *trial) commitMessage(subject string) string {
	return t.settings.Config.Commits.Message("doctor", subject, "")
}

func (t *trial) isGated() bool { return t.pull.Gated(t.settings.Config) }

func (t *trial) awaitFirstStatus(ctx context.Context, report *report) error {
	if !t.isGated() {
		report.add(Unknown, "not tried: "+t.pull.Base+" is not a gated branch", "open a pull request into one that is, and expect the status "+checks.StatusContext)
		return nil
	}
	err := t.awaitPull(ctx, "a pull request with no plan has no green status from "+t.settings.Bot(), func(pull *gh.Pull) bool { return pull.Status.State == "success" })
	if err == nil {
		report.passed("%s turned it green, as there is no plan", t.settings.Bot())
	}
	return err
}

// pushPlan moves the branch as a landing does, and first from a commit that it is not at.
func (t *trial) pushPlan(ctx context.Context, report *report) error {
	commit, err := t.commitPlan(ctx, "Write a file")
	if err != nil {
		return err
	}
	repo := t.pull.Repository
	if t.ledger.MoveBranch(ctx, repo, t.branch, repo.DefaultHead, commit) == nil {
		return &stop{"updateRefs moved the branch from a commit that it was not at, so a landing could undo a person's push", "run no lanes; " + reportIt}
	}
	if err := t.push(ctx, commit); err != nil {
		return err
	}
	report.passed("the branch moves only from the commit that it is at")
	return nil
}

func (t *trial) commitPlan(ctx context.Context, title string) (string, error) {
	name := planPath(t.settings.Config.Plans)
	if name == "" {
		return "", &stop{"`plans:` in the config leaves no place for a plan in Markdown", "add docs/plans/*.md to it while you run this"}
	}
	change := ledger.Change{Path: name, Mode: ledger.ModeFile, Content: fmt.Appendf(nil, trialPlan, title)}
	commit, err := t.ledger.Commit(ctx, t.pull, t.commitMessage("Write the plan"), []ledger.Change{change})
	return commit.ID, err
}

func (t *trial) push(ctx context.Context, commit string) error {
	from := t.head
	t.head = commit
	return t.ledger.MoveBranch(ctx, t.pull.Repository, t.branch, from, commit)
}

// planPath returns a place where these globs find a plan, or "".
func planPath(globs []string) string {
	const file = trialName + ".md"
	places := []string{"docs/plans/" + file}
	fill := strings.NewReplacer("**/", "", "**", trialName, "*", trialName, "?", "x")
	for _, written := range globs {
		// One that does not expand offers no place.
		expanded, _ := scope.ExpandBraces(written)
		for _, glob := range expanded {
			name := path.Clean(fill.Replace(glob))
			places = append(places, name)
			if path.Ext(name) == "" {
				places = append(places, path.Join(name, file), name+".md")
			}
		}
	}
	for _, name := range places {
		if path.Ext(name) == ".md" && dialect.MayBelong(name, globs) {
			return name
		}
	}
	return ""
}

// isRecorded reports whether the ledger has the head as the current revision.
func isRecorded(pull *gh.Pull) bool {
	record := pull.Repository.Ledger.Record
	return record != nil && record.Current().Has(pull.Head)
}

// isShown reports whether there is one comment, and it has all that is recorded.
func isShown(pull *gh.Pull) bool {
	var sequences []int
	for _, comment := range pull.Own {
		if sequence, isMain := checks.CommentSequence(comment.Body); isMain {
			sequences = append(sequences, sequence)
		}
	}
	return isRecorded(pull) && len(sequences) == 1 && sequences[0] >= pull.Repository.Ledger.RecordSequence()
}

func (t *trial) awaitRecord(ctx context.Context, report *report) error {
	err := t.awaitPull(ctx, ledger.Branch+" has no record of the plan", isRecorded)
	if err == nil {
		report.passed("the plan is recorded in a commit that GitHub signed for %s", t.settings.Bot())
	}
	return err
}

func (t *trial) awaitCheck(ctx context.Context, report *report) error {
	err := t.await(ctx, "the plan has no check "+checks.PlanCheck, func() (bool, error) {
		return t.admin.HasCheck(ctx, t.settings.Bot(), t.head, checks.PlanCheck)
	})
	if err == nil {
		report.passed("%s is on the commit", checks.PlanCheck)
	}
	return err
}

func (t *trial) awaitComment(ctx context.Context, report *report) error {
	err := t.awaitPull(ctx, "the plan is not shown in one comment", isShown)
	if err == nil {
		report.passed("one comment shows the plan")
	}
	return err
}

// approve passes on a refusal too, as the config may not let this person approve their own pull request.
func (t *trial) approve(ctx context.Context, report *report) error {
	comment, err := t.admin.Comment(ctx, t.number, command.Approve.With(t.head))
	if err != nil {
		return err
	}
	err = t.await(ctx, "`"+command.Approve.With()+"` has no reaction", func() (bool, error) { return t.admin.HasReacted(ctx, t.settings.Bot(), comment) })
	if err != nil {
		return err
	}
	var given ledger.Command
	err = t.awaitPull(ctx, "the approval is not recorded", func(pull *gh.Pull) bool {
		if !isRecorded(pull) {
			return false
		}
		commands := pull.Repository.Ledger.Record.Commands
		at := slices.IndexFunc(commands, func(c ledger.Command) bool { return c.Verb == command.Approve && c.Actor == pull.Author })
		if at >= 0 {
			given = commands[at]
		}
		return at >= 0
	})
	switch {
	case err != nil:
		return err
	case given.Effect != ledger.Accepted:
		report.add(Warn, "your approval was answered, and refused: "+given.Reply, "if that is not what you set up, look at `approve:` in the config")
	}
	report.passed("your approval was accepted, and has a reaction")
	return nil
}

func (t *trial) revisePlan(ctx context.Context, report *report) error {
	approved := t.pull.Repository.Ledger.Record.Current().Number
	commit, err := t.commitPlan(ctx, "Write the file")
	if err != nil {
		return err
	}
	if err := t.push(ctx, commit); err != nil {
		return err
	}
	err = t.awaitPull(ctx, "the comment and the status do not show a new revision", func(pull *gh.Pull) bool {
		isBlocked := pull.Status.State == "failure" || !t.isGated()
		return isBlocked && isShown(pull) && pull.Repository.Ledger.Record.Current().Number > approved
	})
	if err == nil {
		report.passed("it is a new revision, which no approval covers, and the same comment shows it")
	}
	return err
}

func (t *trial) dispatch(ctx context.Context, report *report) error {
	order := fmt.Sprint(t.number, "-doctor")
	id, err := t.ledger.DispatchNoWork(ctx, t.pull, order)
	if err != nil {
		return err
	}
	if id == 0 {
		report.add(Warn, "GitHub took the dispatch and ignored return_run_details, so links to live logs will come late or not at all", reportIt)
		return nil
	}
	var run admin.Run
	err = t.await(ctx, fmt.Sprintf("%s/actions/runs/%d has not ended", t.admin.URL, id), func() (_ bool, err error) {
		run, err = t.admin.Run(ctx, id)
		return run.Conclusion != "", err
	})
	switch {
	case err != nil:
		return err
	case run.Conclusion != "success" && run.Conclusion != "skipped":
		return &stop{"a run of " + gh.WorkWorkflow + " with no work ended in " + run.Conclusion, "read its log at " + run.URL}
	case run.Title != ledger.RunName(order):
		return &stop{fmt.Sprintf("the run is named %q, so Planlane could not find an order's run", run.Title), "fix any failure of `workflows` above; otherwise " + reportIt}
	}
	report.passed("%s ran with no work, under its order's name", gh.WorkWorkflow)
	return nil
}
