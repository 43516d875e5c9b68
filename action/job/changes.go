package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"planlane/action/job/workspace"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/run"
)

// edits are a job's files in the course of one assignment.
type edits struct {
	// all are the job's changes to the commit.
	all []ledger.Change
	// own are the paths that this assignment changed, and outside those of them that its scope lacks.
	own, outside []string
}

// applyKept writes every kept result into the checkout, so that a lane sees its siblings' work.
func (e *editJob) applyKept(ctx context.Context) error {
	results, err := e.fetchKept(ctx, e.Order.Kept)
	if err != nil {
		return err
	}
	var all []ledger.Change
	for _, kept := range results {
		switch own := kept.Job == e.Index; {
		case own && kept.lost != nil:
			return kept.lost
		case own:
			e.kept = kept.changes
		case kept.lost != nil:
			// This job's own work can still be kept.
			e.log.printf("Going on without it: %v.", kept.lost)
		default:
			e.siblings = append(e.siblings, kept)
		}
		all = append(all, kept.changes...)
	}
	if err := e.mayLand(e.report, e.kept); err != nil {
		return fmt.Errorf("a kept result is refused: %w", err)
	}
	e.result.Changes = e.kept
	return e.workspace.Apply(all)
}

// mayLand checks the job's changes as the loop will, beside the kept ones of the other jobs.
func (e *editJob) mayLand(report *plan.Report, changes []ledger.Change) error {
	wave := run.NewWave(report, e.workspace.Tree)
	for _, sibling := range e.siblings {
		if err := wave.Add(e.Order.Jobs[sibling.Job], sibling.changes); err != nil {
			return err
		}
	}
	return wave.Add(e.Order.Jobs[e.Index], changes)
}

// collect reads the job's changes so far, and refuses any that could not land even if a maintainer widened the scope.
func (e *editJob) collect(ctx context.Context, scope []string, litter func(string) bool) (found edits, err error) {
	since, err := e.baseline.Changes(ctx, litter)
	if err != nil {
		return found, err
	}
	found.all = e.workspace.Combine(e.kept, since)
	for _, change := range found.all {
		if name := e.secrets.heldIn(change); name != "" {
			return found, fmt.Errorf("%q holds the value of %s, so the lane's files were dropped; revoke that key", change.Path, name)
		}
	}
	found.own = differences(e.result.Changes, found.all)
	if found.outside, err = e.outside(scope, found.own); err != nil {
		return found, err
	}
	return found, e.mayLand(rules.Widen(e.report, map[string][]string{scope[0]: found.outside}), found.all)
}

// outside returns the paths that only the scope stands in the way of. It fails for one that no maintainer could allow.
func (j *job) outside(scope, paths []string) (outside []string, err error) {
	for _, path := range paths {
		err := rules.MayWrite(j.report, scope, path)
		if refusal, ok := errors.AsType[*rules.Refusal](err); ok && refusal.OutOfScope {
			outside = append(outside, path)
		} else if err != nil {
			return nil, err
		}
	}
	return outside, nil
}

// differences returns, in order, the paths on which two sorted lists of changes disagree.
func differences(before, after []ledger.Change) []string {
	var paths []string
	for _, change := range slices.Concat(before, after) {
		a, b := changeTo(before, change.Path), changeTo(after, change.Path)
		if a == nil || b == nil || a.Deleted != b.Deleted || a.Mode != b.Mode || !bytes.Equal(a.Content, b.Content) {
			paths = append(paths, change.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func changeTo(sorted []ledger.Change, path string) *ledger.Change {
	if i, found := slices.BinarySearchFunc(sorted, path, func(c ledger.Change, path string) int { return strings.Compare(c.Path, path) }); found {
		return &sorted[i]
	}
	return nil
}

// litter accepts the new files that a verify command made, and that no lane of the scope names.
func (e *editJob) litter(scope []string, before edits) func(string) bool {
	named := slices.Clone(scope)
	for _, lane := range e.lanesNamed(scope) {
		if lane.Unscoped() {
			named = slices.DeleteFunc(named, func(id string) bool { return id == lane.ID })
		}
	}
	return func(path string) bool {
		return changeTo(before.all, path) == nil && rules.MayWrite(e.report, named, path) != nil
	}
}

// refuseNew refuses a path that a verify command took out of scope. No maintainer's leave would get it past the verify job.
func (e *editJob) refuseNew(scope []string, before, after edits) error {
	for _, path := range after.outside {
		if _, known := slices.BinarySearch(before.outside, path); !known {
			return rules.MayWrite(e.report, scope, path)
		}
	}
	return nil
}

// hold keeps the files of a lane whose only fault is its scope, for a maintainer to allow.
func (e *editJob) hold(found edits, scope []string, lastWords string) error {
	f := &failure{problem: rules.MayWrite(e.report, scope, found.outside[0]).Error(), output: lastWords}
	size := 0
	for _, change := range slices.Concat(e.result.Changes, found.all) {
		size += len(change.Content)
	}
	// The result must have room for both sets of files.
	if size <= workspace.MaxContentBytes {
		e.result.Held, f.cause, f.wants = found.all, ledger.Held, found.outside
		f.problem = "its work is held, because it wrote outside its files: " + listPaths(found.outside)
	}
	return f
}

// maxRequested is more paths than a person would read before allowing them.
const maxRequested = 50

// judgeRequest fails a lane that asks for more files, unless it has them all already.
func (j *job) judgeRequest(said account, scope []string) error {
	var wants []string
	for _, written := range said.needsFiles {
		path := strings.TrimPrefix(strings.TrimPrefix(j.secrets.clean(written), j.workspace.Dir+"/"), "./")
		if j.workspace.Tree.HasFolder(path) {
			path += "/"
		}
		sample := path
		if strings.HasSuffix(path, "/") {
			sample += "*"
		}
		outside, err := j.outside(scope, []string{sample})
		if err != nil {
			return &failure{problem: "it needs a file that no lane may write: " + err.Error(), output: said.summary, cause: ledger.Blocked}
		}
		if len(outside) > 0 && !slices.Contains(wants, path) {
			wants = append(wants, path)
		}
		if len(wants) > maxRequested {
			return &failure{problem: fmt.Sprintf("it needs over %d more files; correct the plan", maxRequested), output: said.summary, cause: ledger.Blocked}
		}
	}
	if len(wants) == 0 {
		return nil
	}
	return &failure{problem: "it asks to write more files: " + listPaths(wants), output: said.summary, cause: ledger.NeedsScope, wants: wants}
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

// toolCaches hide from git behind a .gitignore of their own, so repositories seldom list them.
var toolCaches = []string{".pytest_cache", ".mypy_cache", ".ruff_cache"}

// discards reports whether a glob under `discard:` matches the path or a folder
// above it. The files that record a lane as done go too: some plans ask the
// model for one, but only Planlane may write it.
func (j *job) discards(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		if slices.Contains(toolCaches, segment) {
			return true
		}
	}
	return slices.Contains(j.report.Plan.Records, path) || slices.ContainsFunc(j.Config.Discard, func(glob string) bool {
		glob = strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}
