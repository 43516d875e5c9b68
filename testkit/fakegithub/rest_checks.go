package fakegithub

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
)

func (g *GitHub) statusJSON(s Status) fields {
	return fields{
		"id": s.ID, "node_id": nodeID("SC", s.ID), "url": g.repoURL("/statuses"), "avatar_url": nil, "state": s.State, "context": s.Context,
		"description": orNull(s.Description), "target_url": orNull(s.TargetURL), "creator": g.userJSON(s.Creator), "created_at": s.CreatedAt, "updated_at": s.CreatedAt,
	}
}

func (c *call) createStatus() (any, error) {
	status, err := decode[Status](c)
	commit, ok := c.resolve(c.r.PathValue("ref"))
	if err != nil {
		return nil, err
	} else if !ok {
		return nil, invalid("No commit found for SHA: %s", c.r.PathValue("ref"))
	}
	status, err = c.addStatus(c.who.login, commit, status)
	return c.statusJSON(status), err
}

func (c *call) listStatuses(commit plumbing.Hash) (any, error) {
	return each(page(c, newestFirst(c.statuses[commit])), c.statusJSON), nil
}

func (c *call) listStatusesByOldPath() (any, error) {
	commit, ok := c.resolve(c.r.PathValue("ref"))
	if !ok {
		return nil, errNotFound
	}
	return c.listStatuses(commit)
}

func (c *call) getCombinedStatus(commit plumbing.Hash) (any, error) {
	statuses, state := c.latestStatuses(commit), "success"
	has := func(states ...string) bool {
		return slices.ContainsFunc(statuses, func(s Status) bool { return slices.Contains(states, s.State) })
	}
	if has("error", "failure") {
		state = "failure"
	} else if len(statuses) == 0 || has("pending") {
		state = "pending"
	}
	return c.links(fields{
		"state": state, "sha": commit.String(), "total_count": len(statuses), "statuses": each(page(c, statuses), c.statusJSON), "repository": c.repoJSON(Owner),
	}, c.repoURL("/commits/%s", commit), "commit_url"), nil
}

func (g *GitHub) checkJSON(run *Check) fields {
	self := g.repoURL("/check-runs/%d", run.ID)
	check := fields{"id": run.ID, "name": run.Name, "head_sha": run.Commit, "external_id": run.ExternalID, "app": g.appJSON(run.App)}
	return g.links(check, self, "html_url").with(fields{
		"node_id": nodeID("CR", run.ID), "details_url": cmp.Or(run.DetailsURL, g.URL()), "status": run.Status, "conclusion": orNull(run.Conclusion),
		"started_at": run.StartedAt, "completed_at": orNull(run.CompletedAt), "check_suite": fields{"id": idOf(run.App + run.Commit)}, "pull_requests": g.pullRefsJSON(run.Commit),
		"output": fields{
			"title": orNull(run.Title), "summary": orNull(run.Summary), "text": orNull(run.Text),
			"annotations_count": len(run.Annotations), "annotations_url": self + "/annotations",
		},
	})
}

type checkBody struct {
	Name, Status, Conclusion string
	HeadSHA                  string `json:"head_sha"`
	ExternalID               string `json:"external_id"`
	DetailsURL               string `json:"details_url"`
	Actions                  []Action
	Output                   *checkOutput
}

type checkOutput struct {
	Title, Summary, Text string
	Annotations          []Annotation
}

func (b *checkBody) validate() error {
	long := func(text string, limit int) bool { return utf8.RuneCountInString(text) > limit }
	switch {
	case b.Status == statusCompleted && b.Conclusion == "":
		return invalid("conclusion is required when status is completed")
	case !slices.Contains([]string{"", "action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"}, b.Conclusion):
		return invalid("conclusion is not included in the list")
	case len(b.Actions) > maxCheckActions || slices.ContainsFunc(b.Actions, func(a Action) bool {
		return long(a.Label, maxActionLabelChars) || long(a.Description, maxActionDescriptionChars) || long(a.Identifier, maxActionIdentifierChars)
	}):
		return invalid("actions are too many or too long")
	case b.Output == nil:
	case b.Output.Title == "" || b.Output.Summary == "":
		return invalid("output needs a title and a summary")
	case len(b.Output.Summary) > maxCheckOutputBytes || long(b.Output.Text, maxCheckOutputBytes):
		return invalid("Only %d characters are allowed", maxCheckOutputBytes)
	case len(b.Output.Annotations) > maxAnnotationsPerRequest || slices.ContainsFunc(b.Output.Annotations, func(a Annotation) bool {
		return a.Path == "" || a.StartLine < 1 || a.EndLine < a.StartLine || !slices.Contains([]string{"notice", "warning", "failure"}, a.Level) ||
			a.Message == "" || len(a.Message) > maxAnnotationMessageBytes || long(a.Title, maxAnnotationTitleChars)
	}):
		return invalid("annotations are too many, too long or incomplete")
	}
	return nil
}

func (c *call) createCheck() (any, error) {
	body, err := decode[checkBody](c)
	if err = cmp.Or(err, body.validate()); err != nil {
		return nil, err
	}
	run, err := c.newCheck(body)
	if err != nil {
		return nil, err
	}
	return c.applyCheck(run, body), nil
}

func (c *call) newCheck(body checkBody) (*Check, error) {
	commit, ok := c.resolve(body.HeadSHA)
	if !ok || body.Name == "" {
		return nil, invalid("name and head_sha must name a check and a commit")
	}
	return c.addCheck(strings.TrimSuffix(c.who.login, botSuffix), commit), nil
}

func (c *call) updateCheck(run *Check) (any, error) {
	body, err := decode[checkBody](c)
	if err = cmp.Or(err, body.validate(), c.mayUpdate(run)); err != nil {
		return nil, err
	}
	return c.applyCheck(run, body), nil
}

func (c *call) mayUpdate(run *Check) error {
	if run.App+botSuffix != c.who.login {
		return errNotAccessible
	}
	return nil
}

// applyCheck never takes a completed run back to work, and appends annotations.
func (c *call) applyCheck(run *Check, body checkBody) fields {
	run.Name, run.ExternalID = cmp.Or(body.Name, run.Name), cmp.Or(body.ExternalID, run.ExternalID)
	// GitHub ignores the link that a GITHUB_TOKEN gives.
	if c.who.login != ActionsBot {
		run.DetailsURL = cmp.Or(body.DetailsURL, run.DetailsURL)
	}
	if body.Conclusion != "" {
		run.Status, run.Conclusion, run.CompletedAt = statusCompleted, body.Conclusion, c.now()
	} else if run.Status != statusCompleted {
		run.Status = cmp.Or(body.Status, run.Status)
	}
	if body.Actions != nil {
		run.Actions = body.Actions
	}
	if output := body.Output; output != nil {
		run.Title, run.Summary, run.Annotations = output.Title, output.Summary, slices.Concat(run.Annotations, output.Annotations)
		// Text with few enough characters and too many bytes is cut without a word.
		run.Text = strings.ToValidUTF8(output.Text[:min(len(output.Text), maxCheckOutputBytes)], "")
	}
	return c.checkJSON(run)
}

func (c *call) getCheck(run *Check) (any, error) { return c.checkJSON(run), nil }

func (c *call) listChecks(commit plumbing.Hash) (any, error) {
	query, runs := c.r.URL.Query(), c.latestChecks(commit)
	if query.Get("filter") == "all" {
		runs = c.checksOn[commit]
	}
	runs = filter(runs, func(run *Check) bool {
		return run.Name == cmp.Or(query.Get("check_name"), run.Name) && run.Status == cmp.Or(query.Get("status"), run.Status)
	})
	return fields{"total_count": len(runs), "check_runs": each(page(c, newestFirst(runs)), c.checkJSON)}, nil
}

func (c *call) listAnnotations(run *Check) (any, error) {
	return each(page(c, run.Annotations), func(a Annotation) fields {
		return fields{
			"path": a.Path, "start_line": a.StartLine, "end_line": a.EndLine, "start_column": nil, "end_column": nil,
			"annotation_level": a.Level, "title": a.Title, "message": a.Message, "raw_details": nil, "blob_href": c.htmlURL(),
		}
	}), nil
}
