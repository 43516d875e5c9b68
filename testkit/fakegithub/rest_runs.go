package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// StoragePath stands for the other host that artifacts are downloaded from.
const StoragePath = "/_storage/"

const (
	maxSearchedRuns = 1000
	downloadURLLife = time.Minute
)

func (g *GitHub) runJSON(run *Run) fields {
	summary := fields{
		"id": run.ID, "name": run.Name, "path": run.Path, "display_title": run.Title, "event": run.Event, "status": run.Status,
		"conclusion": orNull(run.Conclusion), "head_branch": run.Branch, "head_sha": run.Commit, "run_attempt": run.Attempt,
		"created_at": run.CreatedAt, "updated_at": run.UpdatedAt, "actor": g.userJSON(run.Actor),
	}
	if g.options.Terse {
		return summary.with(fields{"head_repository": fields{"full_name": cmp.Or(run.Fork, Owner) + strings.TrimPrefix(Repo, Owner)}})
	}
	return g.links(summary, g.repoURL("/actions/runs/%d", run.ID), "html_url jobs_url logs_url check_suite_url artifacts_url cancel_url rerun_url workflow_url").with(fields{
		"node_id": nodeID("WFR", run.ID), "run_number": run.number, "workflow_id": idOf(run.Path), "run_started_at": run.StartedAt,
		"check_suite_id": run.ID, "check_suite_node_id": nodeID("CS", run.ID), "previous_attempt_url": nil,
		"triggering_actor": g.userJSON(run.Actor), "pull_requests": g.pullRefsJSON(run.Commit),
		"repository": g.nestedRepoJSON(Owner), "head_repository": g.nestedRepoJSON(cmp.Or(run.Fork, Owner)), "head_commit": g.simpleCommitJSON(plumbing.NewHash(run.Commit)),
	})
}

func (g *GitHub) workflowJSON(run *Run) fields {
	id := idOf(run.Path)
	return g.links(fields{"id": id, "node_id": nodeID("W", id), "name": run.Name, "path": run.Path, "state": "active", "created_at": g.created, "updated_at": g.created},
		g.repoURL("/actions/workflows/%d", id), "html_url badge_url")
}

func (c *call) createDispatch() (any, error) {
	body, err := decode[struct {
		Ref              string
		Inputs           map[string]string
		ReturnRunDetails bool `json:"return_run_details"`
	}](c)
	if err != nil {
		return nil, err
	}
	run, err := c.dispatch(c.who.login, c.r.PathValue("file"), body.Ref, body.Inputs)
	if err != nil || !body.ReturnRunDetails || c.quirk == IgnoresRunDetails {
		return nil, err
	}
	c.status = http.StatusOK
	return fields{"workflow_run_id": run.ID, "run_url": c.repoURL("/actions/runs/%d", run.ID), "html_url": fmt.Sprintf("%s/actions/runs/%d", c.htmlURL(), run.ID)}, nil
}

func (c *call) listRuns() (any, error) {
	query, file := c.r.URL.Query(), c.r.PathValue("file")
	if query.Has("created") || query.Has("actor") || query.Has("head_sha") {
		return nil, c.unknownRoute()
	} else if _, err := c.workflowAt(c.revision(DefaultBranch), file); file != "" && err != nil {
		return nil, err
	}
	searched := query.Has("event") || query.Has("branch") || query.Has("status")
	runs := newestFirst(filter(c.runs, func(run *Run) bool {
		return (file == "" || path.Base(run.Path) == file) && run.Status == cmp.Or(query.Get("status"), run.Status) &&
			run.Event == cmp.Or(query.Get("event"), run.Event) && run.Branch == cmp.Or(query.Get("branch"), run.Branch) &&
			(!searched || c.now().Sub(run.CreatedAt) >= c.searchLag)
	}))
	total := len(runs)
	if searched {
		runs = capped(runs, maxSearchedRuns)
	}
	return fields{"total_count": total, "workflow_runs": each(page(c, runs), c.runJSON)}, nil
}

func (c *call) getRun(run *Run) (any, error) { return c.runJSON(run), nil }

func (c *call) cancelRun(run *Run) (any, error) {
	if run.Status == statusCompleted {
		return nil, refuse(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
	}
	c.cancel(run)
	return fields{}, nil
}

func (c *call) listArtifacts(run *Run) (any, error) {
	return fields{"total_count": len(run.artifacts), "artifacts": each(page(c, run.artifacts), func(a *Artifact) fields {
		return c.links(fields{
			"id": a.ID, "node_id": nodeID("AR", a.ID), "name": a.Name, "size_in_bytes": len(a.zipped), "expired": !c.now().Before(a.expires),
			"created_at": a.CreatedAt, "updated_at": a.CreatedAt, "expires_at": a.expires,
		}, c.repoURL("/actions/artifacts/%d", a.ID), "archive_download_url")
	})}, nil
}

func (c *call) redirectToArtifact() (any, error) {
	artifact, err := lookUp(c.artifacts, c.pathID("id"))
	if err != nil {
		return nil, err
	} else if !c.now().Before(artifact.expires) {
		return nil, refuse(http.StatusGone, "Artifact has expired")
	}
	c.header.Set("Location", fmt.Sprint(strings.TrimSuffix(c.URL(), "/"), StoragePath, artifact.ID, "?expires=", c.now().Add(downloadURLLife).Unix()))
	return nil, nil
}

func (c *call) downloadArtifact() (any, error) {
	artifact, err := lookUp(c.artifacts, c.pathID("id"))
	if err != nil {
		return nil, err
	} else if c.r.Header.Get("Authorization") != "" {
		c.reporter.Errorf("fakegithub: a token was sent to the artifacts' storage")
		return nil, refuse(http.StatusUnauthorized, "Server failed to authenticate the request.")
	} else if expires, _ := strconv.ParseInt(c.r.URL.Query().Get("expires"), 10, 64); c.now().Unix() > expires {
		return nil, refuse(http.StatusForbidden, "Signature not valid in the specified time frame.")
	}
	c.write(http.StatusOK, "application/zip", artifact.zipped)
	return nil, nil
}
