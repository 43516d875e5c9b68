package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"strings"
)

// CI is a finished check of the repository's own: a job of a workflow, or another App's check run.
type CI struct {
	// Workflow is the name of a job's workflow, and of its file. Without one, App names the App.
	Workflow, App    string
	Name, Conclusion string
	// Log is a job's log, or another check's summary. A job with none has lost its log.
	Log string
	// Fork is the owner of the fork whose pull request started a job, if one did.
	Fork string
}

// FinishCI posts the check run, and tells the App of it.
func (g *GitHub) FinishCI(revision string, ci CI) {
	defer g.lock()()
	run := g.addCheck(cmp.Or(ci.App, actionsSlug), g.revision(revision))
	run.Name = ci.Name
	run.Status = statusCompleted
	run.Conclusion = ci.Conclusion
	run.CompletedAt = g.now()
	if ci.Workflow == "" {
		run.Summary = ci.Log
	} else {
		run.log = ci.Log
		run.workflow = &Run{
			Path: ".github/workflows/" + ci.Workflow + ".yml", Name: ci.Workflow, Event: "pull_request",
			Actor: "author", Commit: g.revision(revision).String(), Fork: ci.Fork,
		}
		g.addRun(run.workflow)
		g.finish(run.workflow, ci.Conclusion)
	}
	then := *run
	g.emit(Event{Name: "check_run", Action: "completed", Sender: run.App + botSuffix}, func() fields { return fields{"check_run": g.checkJSON(&then)} })
}

func (c *call) workflowRunNode(run *Check) any {
	if run.workflow == nil {
		return nil
	}
	return c.permitted("actions", func() any {
		file := "/" + Repo + "/actions/workflows/" + path.Base(run.workflow.Path)
		workflow := record{"Workflow", fields{"name": run.workflow.Name, "resourcePath": file}}
		return record{"WorkflowRun", fields{"resourcePath": fmt.Sprint("/", Repo, "/actions/runs/", run.workflow.ID), "workflow": workflow}}
	})
}

// redirectToLog takes a check run's id, which is also that of its job.
func (c *call) redirectToLog(run *Check) (any, error) {
	if run.log == "" {
		return nil, errNotFound
	}
	c.header.Set("Location", fmt.Sprint(strings.TrimSuffix(c.URL(), "/"), StoragePath, "logs/", run.ID))
	return nil, nil
}

func (c *call) downloadLog(run *Check) (any, error) {
	if c.r.Header.Get("Authorization") != "" {
		c.reporter.Errorf("fakegithub: a token was sent to the logs' storage")
	}
	var log strings.Builder
	log.WriteString("\ufeff")
	for line := range strings.Lines(run.log) {
		log.WriteString(run.CompletedAt.Format("2006-01-02T15:04:05.0000000Z ") + line)
	}
	c.write(http.StatusOK, "text/plain", []byte(log.String()))
	return nil, nil
}
