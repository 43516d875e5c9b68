package job

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/run"
	"planlane/internal/job/workspace"
)

// edits are a job's files in the course of one assignment.
type edits struct {
	// all are the job's changes to the commit.
	all []ledger.Change
	// own are the files that this assignment changed, and unlisted those of them that its scope lacks.
	own, unlisted []ledger.Change
}

// applyReused writes every reused result into the checkout, so that a lane sees its siblings' work.
func (e *editJob) applyReused(ctx context.Context) error {
	results, err := e.fetchReused(ctx, e.Order.Wave().Reused)
	if err != nil {
		return err
	}
	for _, reused := range results {
		if reused.lost == nil {
			reused.lost = e.mayLand(e.report, reused.Job, reused.files.Changes)
		}
		switch own := reused.Job == e.Index; {
		case own && e.passed > 0:
			// The lanes that passed in an earlier start built on it, and their result holds it.
		case own && reused.lost != nil:
			return reused.lost
		case own:
			e.result.Changes = reused.files.Changes
			e.result.Steps = reused.files.Steps
		case reused.lost != nil:
			// This job's own work can still be kept.
			e.log.printf("Going on without it: %v.", reused.lost)
		default:
			e.siblings = append(e.siblings, reused.files.Changes...)
		}
	}
	e.reused = e.result.Changes
	_, err = e.workspace.CheckOut(ctx, e.soFar())
	return err
}

// soFar returns the changes that the checkout held when the current assignment began.
func (e *editJob) soFar() []ledger.Change { return e.workspace.Combine(e.siblings, e.result.Changes) }

// mayLand checks one job's changes as the loop will. Where two jobs meet in a file, the loop runs the later again.
func (j *job) mayLand(report *plan.Report, job int, changes []ledger.Change) error {
	return run.NewChangeSet(report, j.workspace.Tree).Add(j.Order.Jobs()[job], changes)
}

// collect reads the job's changes so far, and refuses any that could not land even if a maintainer widened the scope.
func (t *attempt) collect(ctx context.Context, isByproduct func(string) bool) (found edits, err error) {
	t.collected = &found
	refuse := func(err error) error {
		return &failure{
			problem: err.Error(), output: t.account.summary,
			repair: "Your changes cannot land as they are. Take back all that is not allowed (`git checkout HEAD -- PATH` restores a file), " +
				"and do the work without it. If it cannot be done so, stop with a blocker.",
		}
	}
	since, err := t.baseline.Changes(ctx, isByproduct)
	if err != nil {
		return found, refuse(err)
	}
	if since, err = t.workspace.Stored(ctx, since); err != nil {
		return found, refuse(err)
	}
	for _, change := range since {
		if name := t.secrets.heldIn(change); name != "" {
			return found, fmt.Errorf("%q holds the value of %s, so the lane's files were dropped; revoke that key", change.Path, name)
		}
	}
	found.all = t.workspace.Combine(t.reused, since)
	if found.own, err = t.workspace.Versions(ctx, found.all, differences(t.result.Changes, found.all)); err != nil {
		return found, err
	}
	if found.unlisted, err = run.Unlisted(t.report, t.scope, found.own); err != nil {
		return found, refuse(err)
	}
	everywhere := rules.Widen(t.report, map[string][]string{t.scope[0]: {"**"}})
	if err := t.mayLand(everywhere, t.Index, found.all); err != nil {
		return found, refuse(err)
	}
	return found, nil
}

func pathsOf(changes []ledger.Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// differences returns, in order, the paths on which two sorted lists of changes disagree.
func differences(before, after []ledger.Change) []string {
	var paths []string
	for _, path := range pathsOf(slices.Concat(before, after)) {
		if !sameFile(changeTo(before, path), changeTo(after, path)) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func sameFile(a, b *ledger.Change) bool {
	if a == nil || b == nil {
		return false
	}
	return a.Deleted == b.Deleted && a.Mode == b.Mode && bytes.Equal(a.Content, b.Content)
}

func changeTo(sorted []ledger.Change, path string) *ledger.Change {
	if i, found := slices.BinarySearchFunc(sorted, path, func(c ledger.Change, path string) int { return strings.Compare(c.Path, path) }); found {
		return &sorted[i]
	}
	return nil
}

// listsPath reports whether a lane of the assignment lists the path. A lane with no list may write anything, but names nothing.
func (t *attempt) listsPath(path string) bool {
	return rules.MayWrite(t.report, t.listed, path) == nil
}

// hasRoom reports whether the result can hold these files beside its steps.
func (j *job) hasRoom(sets ...[]ledger.Change) bool {
	for _, step := range j.result.Steps {
		sets = append(sets, step.Earlier)
	}
	size := 0
	for _, change := range slices.Concat(sets...) {
		size += len(change.Content)
	}
	return size <= workspace.MaxContentBytes
}

// hold keeps the files of a lane whose only fault is its scope, for a maintainer to allow.
func (t *attempt) hold(found edits, wants []string) error {
	f := &failure{output: t.account.summary}
	if !t.hasRoom(t.result.Changes, found.all) {
		f.problem = fmt.Sprintf("%s is outside its files, and its work is too large to hold; add that to the lane's files in the plan", listPaths(wants))
		return f
	}
	what := "wrote outside its files"
	switch {
	case !run.MayStray(t.report, t.scope):
	case len(found.unlisted) > ledger.MaxUnlisted:
		what = fmt.Sprintf("wrote over %d files that it does not list", ledger.MaxUnlisted)
	default:
		what = "deleted files that it does not list"
	}
	t.result.Held = found.all
	f.cause = ledger.Held
	f.wants = wants
	f.problem = fmt.Sprintf("its work is held, because it %s: %s", what, listPaths(wants))
	return f
}

// maxRequested is more paths than a person would read before allowing them.
const maxRequested = 50

// judgeRequest fails a lane that asks for files that it may not write.
func (t *attempt) judgeRequest(found edits) error {
	wants, err := t.requested()
	if err != nil {
		return &failure{problem: err.Error(), output: t.account.summary, cause: ledger.Blocked}
	}
	if len(wants) == 0 {
		return nil
	}
	f := &failure{problem: "it asks to write more files: " + listPaths(wants)}
	if !run.MayStray(t.report, t.scope) {
		f.output = t.account.summary
		f.cause = ledger.NeedsScope
		f.wants = wants
		return f
	}
	stoppedShort := slices.ContainsFunc(wants, func(path string) bool { return changeTo(found.own, path) == nil })
	if !stoppedShort || t.toldOfScope {
		return nil
	}
	t.toldOfScope = true
	f.repair = "You may write those files without asking. Finish the work."
	return f
}

// requested returns the paths that the model asks for and its scope lacks.
func (t *attempt) requested() (wants []string, err error) {
	for _, written := range t.account.needsFiles {
		path := strings.TrimPrefix(strings.TrimPrefix(t.secrets.clean(written), t.workspace.Dir+"/"), "./")
		if t.workspace.Tree.HasFolder(path) {
			path += "/"
		}
		sample := path
		if strings.HasSuffix(path, "/") {
			sample += "*"
		}
		unlisted, err := run.Unlisted(t.report, t.scope, []ledger.Change{{Path: sample}})
		if err != nil {
			return nil, fmt.Errorf("it needs a file that no lane may write: %w", err)
		}
		if len(unlisted) > 0 && !slices.Contains(wants, path) {
			wants = append(wants, path)
		}
		if len(wants) > maxRequested {
			return nil, fmt.Errorf("it needs over %d more files; correct the plan", maxRequested)
		}
	}
	return wants, nil
}

func listPaths(paths []string) string {
	const shown = 3
	list := fmt.Sprintf("%.200q", paths[0])
	for _, path := range paths[1:min(len(paths), shown)] {
		list += fmt.Sprintf(", %.200q", path)
	}
	if len(paths) > shown {
		list += fmt.Sprintf(" and %d more", len(paths)-shown)
	}
	return list
}

// noticeOfWrites returns what the jail must call so that the workspace need not scan a checkout that nothing has written.
// It is nil if a model could run on its CLI's own login, which is outside the jail.
func (j *job) noticeOfWrites() func() {
	lacksKey := func(key string) bool { return !j.Config.Models[key].HasKey(j.Getenv) }
	if j.Local && j.Kind != Verify && slices.ContainsFunc(j.Config.Classes.Selected(), lacksKey) {
		return nil
	}
	return j.workspace.ExpectNotice()
}

// discards reports whether a glob under `discard:` matches the path or a folder
// above it. The files that record a lane as done go too: some plans ask the
// model for one, but only Planlane may write it.
func (j *job) discards(path string) bool {
	return slices.Contains(j.report.Plan.Records, path) || slices.ContainsFunc(j.Config.Discard, func(glob string) bool {
		glob = strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}
