package fakegithub

import (
	"cmp"
	"slices"
	"time"
)

// job is one job of a run's first attempt. It ends with the run.
type job struct {
	id                           int64
	name                         string
	queuedAt, startedAt, endedAt time.Time
}

// QueueJobs adds jobs that wait for a runner. GitHub names one of a matrix "lane (0)".
func (g *GitHub) QueueJobs(id int64, names ...string) {
	g.onRun(id, func(run *Run) {
		for _, name := range names {
			g.jobNamed(run, name)
		}
	})
}

// StartJobs gives jobs a runner, which starts their run too.
func (g *GitHub) StartJobs(id int64, names ...string) {
	g.StartRun(id)
	g.onRun(id, func(run *Run) {
		for _, name := range names {
			g.jobNamed(run, name).startedAt = g.now()
		}
	})
}

func (g *GitHub) jobNamed(run *Run, name string) *job {
	if at := slices.IndexFunc(run.jobs, func(j *job) bool { return j.name == name }); at >= 0 {
		return run.jobs[at]
	}
	added := &job{id: g.nextID(), name: name, queuedAt: g.now()}
	run.jobs = append(run.jobs, added)
	return added
}

func (c *call) listJobs(run *Run) (any, error) {
	if c.r.PathValue("attempt") != "1" {
		return nil, c.unknownRoute()
	}
	return fields{"total_count": len(run.jobs), "jobs": each(page(c, run.jobs), func(j *job) fields { return c.jobJSON(run, j) })}, nil
}

// jobJSON gives a job that never had a runner a start time, as GitHub does, and no runner or steps.
func (c *call) jobJSON(run *Run, j *job) fields {
	shown := c.links(fields{
		"id": j.id, "node_id": nodeID("CR", j.id), "run_id": run.ID, "name": j.name, "head_sha": run.Commit, "head_branch": run.Branch, "workflow_name": run.Name,
		"created_at": j.queuedAt, "started_at": cmp.Or(j.startedAt, j.queuedAt), "completed_at": orNull(j.endedAt), "status": statusQueued, "conclusion": nil,
		"labels": []string{}, "steps": []fields{}, "runner_id": nil, "runner_name": nil, "runner_group_id": nil, "runner_group_name": nil,
	}, c.repoURL("/actions/jobs/%d", j.id), "html_url run_url check_run_url")
	if !j.startedAt.IsZero() {
		shown = shown.with(fields{
			"status": statusInProgress, "runner_id": 1, "runner_name": "GitHub Actions 1",
			"steps": []fields{{"name": "Set up job", "number": 1, "status": statusCompleted, "conclusion": "success"}},
		})
	}
	if !j.endedAt.IsZero() {
		shown = shown.with(fields{"status": statusCompleted, "conclusion": cmp.Or(run.Conclusion, "cancelled")})
	}
	return shown
}
