package fakegithub

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"planlane/testkit/fakegithub/workflow"
)

const (
	maxDispatchInputs = 25
	maxDispatchChars  = 65_535
	artifactLife      = 90 * 24 * time.Hour
)

// Run is one workflow run. The stand-in runs nothing: a test, or the sandbox,
// plays the runner with StartRun, Attach and FinishRun.
type Run struct {
	ID int64
	// Path is the workflow's file, Name its name, and Title its run-name.
	Path, Name, Title string
	Event, Actor      string
	Branch, Commit    string
	// Fork is the owner of the fork whose pull request started the run, if one did.
	Fork               string
	Inputs             map[string]string
	Attempt            int
	Status, Conclusion string
	// CancelRequested asks the runner to finish a started run as "cancelled".
	CancelRequested                 bool
	CreatedAt, StartedAt, UpdatedAt time.Time

	number    int
	artifacts []*Artifact
	jobs      []*job
}

// Artifact is what a job uploaded.
type Artifact struct {
	ID        int64
	Name      string
	Files     map[string][]byte
	CreatedAt time.Time

	run     *Run
	expires time.Time
	zipped  []byte
}

// workflows holds parsed files by blob, for all stand-ins.
var workflows sync.Map

// Dispatch starts a workflow by hand, and returns the run.
func (p Person) Dispatch(file, ref string, inputs map[string]string) (int64, error) {
	defer p.g.lock()()
	run, err := p.g.dispatch(p.login, file, ref, inputs)
	if err != nil {
		return 0, err
	}
	return run.ID, nil
}

// CancelRun cancels a run, unless it has ended.
func (p Person) CancelRun(id int64) { p.g.onRun(id, p.g.cancel) }

// Rerun queues the next attempt of a run that has ended. Its artifacts are lost.
func (p Person) Rerun(id int64) {
	p.g.onRun(id, func(run *Run) {
		if run.Status != statusCompleted {
			return
		}
		for _, artifact := range run.artifacts {
			delete(p.g.artifacts, artifact.ID)
		}
		run.Attempt++
		run.Status, run.Conclusion, run.CancelRequested, run.artifacts, run.StartedAt = statusQueued, "", false, nil, p.g.now()
		p.g.runChanged(run, "requested")
	})
}

// AddRun queues a run for an event that triggers its workflow, and returns its id.
func (g *GitHub) AddRun(run Run) int64 {
	defer g.lock()()
	g.addRun(&run)
	return run.ID
}

// StartRun marks a queued run as in progress.
func (g *GitHub) StartRun(id int64) {
	g.onRun(id, func(run *Run) {
		if run.Status == statusQueued {
			run.Status = statusInProgress
			g.runChanged(run, statusInProgress)
		}
	})
}

// FinishRun ends a run with "success", "failure" or "cancelled", unless it has ended.
func (g *GitHub) FinishRun(id int64, conclusion string) {
	g.onRun(id, func(run *Run) { g.finish(run, conclusion) })
}

// Attach uploads an artifact to a run, in place of any with that name.
func (g *GitHub) Attach(id int64, name string, files map[string][]byte) {
	if name == "" || strings.ContainsAny(name, "\":<>*?\\/|\r\n") {
		check(fmt.Errorf("%q is not a valid artifact name", name))
	}
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		must(must(archive.CreateHeader(&zip.FileHeader{Name: file, Method: zip.Store})).Write(files[file]))
	}
	check(archive.Close())

	g.onRun(id, func(run *Run) {
		artifact := &Artifact{g.nextID(), name, files, g.now(), run, g.now().Add(artifactLife), zipped.Bytes()}
		g.artifacts[artifact.ID] = artifact
		run.artifacts = append(filter(run.artifacts, func(a *Artifact) bool { return a.Name != name }), artifact)
	})
}

// ExpireArtifacts ends the retention of a run's artifacts.
func (g *GitHub) ExpireArtifacts(id int64) {
	g.onRun(id, func(run *Run) {
		for _, artifact := range run.artifacts {
			artifact.expires = g.now()
		}
	})
}

// LagRunSearch keeps runs out of filtered lists until they are this old. GitHub
// serves those from a search index, which has been days behind.
func (g *GitHub) LagRunSearch(lag time.Duration) {
	defer g.lock()()
	g.searchLag = lag
}

// Run returns one run.
func (g *GitHub) Run(id int64) Run {
	defer g.lock()()
	return *must(g.run(id))
}

// Runs returns every run, oldest first.
func (g *GitHub) Runs() []Run {
	defer g.lock()()
	return copies(g.runs)
}

// Artifacts returns the artifacts of a run.
func (g *GitHub) Artifacts(id int64) []Artifact {
	defer g.lock()()
	return copies(must(g.run(id)).artifacts)
}

func (g *GitHub) onRun(id int64, act func(*Run)) {
	defer g.lock()()
	act(must(g.run(id)))
}

func (g *GitHub) run(id int64) (*Run, error) {
	i, found := slices.BinarySearchFunc(g.runs, id, func(run *Run, id int64) int { return cmp.Compare(run.ID, id) })
	if !found {
		return nil, errNotFound
	}
	return g.runs[i], nil
}

func (g *GitHub) workflowAt(commit plumbing.Hash, file string) (*workflow.Workflow, error) {
	found := g.git.find(g.git.treeOf(commit), path.Join(workflow.Dir, file))
	if !found.mode.IsFile() {
		return nil, errNotFound
	}
	if parsed, ok := workflows.Load(found.hash); ok {
		return parsed.(*workflow.Workflow), nil
	}
	parsed, err := workflow.Parse(g.git.blob(found.hash))
	if err != nil {
		return nil, invalid("failed to parse workflow: %v", err)
	}
	workflows.Store(found.hash, parsed)
	return parsed, nil
}

func (g *GitHub) dispatch(actor, file, ref string, given map[string]string) (*Run, error) {
	if _, err := g.workflowAt(g.revision(DefaultBranch), file); err != nil {
		return nil, err
	}
	commit, ok := g.resolve(ref)
	if !ok || plumbing.IsHash(ref) {
		return nil, invalid("No ref found for: %s", ref)
	}
	flow, err := g.workflowAt(commit, file)
	if err != nil {
		return nil, err
	}
	if len(given) > maxDispatchInputs || len(strings.Join(slices.Collect(maps.Values(given)), "")) > maxDispatchChars {
		return nil, invalid("inputs are too large.")
	}
	inputs, err := flow.DispatchInputs(given)
	if err != nil {
		return nil, refuse(http.StatusUnprocessableEntity, "%v", err)
	}
	title, err := workflow.Expand(flow.RunName, workflow.Context{Event: "workflow_dispatch", Inputs: inputs})
	if err != nil {
		g.reporter.Errorf("fakegithub: run-name of %s: %v", file, err)
	}
	run := &Run{
		Path: path.Join(workflow.Dir, file), Name: flow.Name, Title: title, Event: "workflow_dispatch", Actor: actor,
		Branch: strings.TrimPrefix(ref, headsPrefix), Commit: commit.String(), Inputs: inputs,
	}
	g.addRun(run)
	g.emit(Event{Name: run.Event, Sender: actor, Run: run.ID}, func() fields {
		return fields{"inputs": inputs, "ref": branchRef(run.Branch), "workflow": run.Path}
	})
	return run, nil
}

func (g *GitHub) addRun(run *Run) {
	run.ID, run.number, run.Attempt, run.Status = g.nextID(), len(g.runs)+1, 1, statusQueued
	run.Name = cmp.Or(run.Name, run.Path)
	run.Title = cmp.Or(run.Title, run.Name)
	run.CreatedAt, run.StartedAt = g.now(), g.now()
	g.runs = append(g.runs, run)
	g.runChanged(run, "requested")
}

func (g *GitHub) cancel(run *Run) {
	switch run.Status {
	case statusQueued:
		g.finish(run, "cancelled")
	case statusInProgress:
		run.CancelRequested = true
	}
}

func (g *GitHub) finish(run *Run, conclusion string) {
	if run.Status != statusCompleted {
		run.Status, run.Conclusion = statusCompleted, conclusion
		for _, j := range run.jobs {
			j.endedAt = cmp.Or(j.endedAt, g.now())
		}
		g.runChanged(run, statusCompleted)
	}
}

// runChanged sends workflow_run, which a run dispatched by a GITHUB_TOKEN never does.
func (g *GitHub) runChanged(run *Run, action string) {
	run.UpdatedAt = g.now()
	if run.Actor == ActionsBot {
		return
	}
	then := *run
	g.emit(Event{Name: "workflow_run", Action: action, Sender: run.Actor, Run: run.ID}, func() fields {
		return fields{"workflow_run": g.runJSON(&then), "workflow": g.workflowJSON(&then)}
	})
}
