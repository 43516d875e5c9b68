package fakegithub_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"planlane/testkit/fakegithub"
	"planlane/testkit/fakegithub/schema"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryRouteFitsGitHubsSchemas(t *testing.T) {
	schema.Load(t)
	f := newFixture(t)
	for _, tour := range []func(*fixture){tourAccounts, tourGit, tourChecks, tourPulls, tourThreads, tourIssues, tourRuns, tourDeliveries, tourSettings, tourManifest} {
		tour(f)
	}
	visited := map[string]bool{}
	for _, request := range f.Requests() {
		visited[request.Route] = true
	}
	assert.ElementsMatch(t, fakegithub.Routes(), slices.Collect(maps.Keys(visited)))
}

func tourAccounts(f *fixture) {
	f.SetTeam("core", "writer")
	app := f.jwt(time.Minute)
	for _, path := range []string{"/app", "/app/installations", "~/installation"} {
		app.want(200, "GET %s", path)
	}
	app.want(201, `POST /app/installations/%d/access_tokens {"permissions":{"contents":"read"}}`, fakegithub.InstallationID)
	f.person("writer").want(200, "GET /user")
	for _, path := range []string{"/installation/repositories", "/users/writer", "/orgs/acme/teams/core/memberships/writer", "~", "~/collaborators/writer/permission"} {
		f.app.want(200, "GET %s", path)
	}
	f.app.query("databaseId")
}

func tourGit(f *fixture) {
	f.As("author").Push("feature/topic", fakegithub.Change{Files: map[string]string{"README.txt": "A shop.\n"}, Delete: []string{"README.md"}})
	blob := f.app.want(201, `POST ~/git/blobs {"content":"aGk=","encoding":"base64"}`).Get("sha")
	tree := f.app.want(201, `POST ~/git/trees {"tree":[{"path":"a/b","mode":"100644","type":"blob","sha":%q}]}`, blob).Get("sha")
	commit := f.app.want(201, `POST ~/git/commits {"message":"Add b","tree":%q,"parents":[%q]}`, tree, f.head).Get("sha").Str
	f.app.want(201, `POST ~/git/refs {"ref":"refs/heads/a/b","sha":%q}`, f.head)
	f.app.want(200, `PATCH ~/git/refs/heads/a/b {"sha":%q}`, commit)
	for _, path := range []string{
		"branches/a/b", "compare/main...feature/topic", "commits", "commits/" + commit, "contents/docs", "contents/docs/guide.md",
		"git/trees/main?recursive=1", "git/blobs/" + blob.Str, "git/commits/" + commit, "git/ref/heads/a/b",
	} {
		f.app.want(200, "GET ~/%s", path)
	}
	f.app.want(204, "DELETE ~/git/refs/heads/a/b")
}

const wholeCheck = `{"name":"plan","head_sha":%q,"actions":[{"label":"Approve","description":"Approve the plan","identifier":"approve"}],"output":` +
	`{"title":"Plan","summary":"Fine","annotations":[{"path":"cart.txt","start_line":1,"end_line":1,"annotation_level":"notice","message":"Here"}]}}`

func tourChecks(f *fixture) {
	head := f.Head("feature/topic")
	f.app.want(201, `POST ~/statuses/%s {"state":"pending","context":"planlane"}`, head)
	// The description mentions this older path only in prose.
	assert.Equal(f.t, f.app.want(200, "GET ~/commits/%s/statuses", head).Raw, f.app.unchecked().want(200, "GET ~/statuses/%s", head).Raw)
	id := f.app.want(201, "POST ~/check-runs "+wholeCheck, head).Get("id").Raw
	f.app.want(200, `PATCH ~/check-runs/%s {"status":"completed","conclusion":"success"}`, id)
	for _, path := range []string{"check-runs/" + id, "check-runs/" + id + "/annotations", "commits/" + head + "/status", "commits/feature/topic/statuses", "commits/" + head + "/check-runs"} {
		f.app.want(200, "GET ~/%s", path)
	}
}

func tourPulls(f *fixture) {
	f.As("stranger").Push("stranger:topic", fakegithub.Change{Files: map[string]string{"tax.txt": "tax\n"}})
	f.person("stranger").want(201, `POST ~/pulls {"title":"Tax","head":"stranger:topic","base":"main"}`)
	f.person("stranger").want(200, `PATCH ~/pulls/2 {"state":"closed"}`)
	review := f.person("writer").want(200, `POST ~/pulls/1/reviews {"event":"APPROVE"}`).Get("id")
	f.person("admin").want(200, `PUT ~/pulls/1/reviews/%s/dismissals {"message":"Too soon"}`, review)
	for _, path := range []string{"pulls?state=all", "pulls/1", "pulls/1/files", "pulls/1/commits", "pulls/1/reviews"} {
		f.app.want(200, "GET ~/%s", path)
	}
}

func tourThreads(f *fixture) {
	const review = `POST ~/pulls/1/reviews {"event":"COMMENT","body":"Look","comments":[{"path":"cart.txt","line":%d,"side":"RIGHT","body":"Here"}]}`
	f.app.want(422, review, 9)
	f.app.want(200, review, 1)
	thread := f.app.want(200, "GET ~/pulls/1/comments").Get("0.id").Raw
	f.app.want(201, `POST ~/pulls/1/comments/%s/replies {"body":"Done"}`, thread)

	f.FinishCI("main", fakegithub.CI{Workflow: "ci", Name: "test", Conclusion: "failure", Log: "FAIL\n"})
	location := f.app.want(302, "GET ~/actions/jobs/%d/logs", f.Checks("main")[0].ID).header.Get("Location")
	client{f.transport, f, ""}.want(200, "GET %s", location)
}

func tourIssues(f *fixture) {
	id := f.app.want(201, `POST ~/issues/1/comments {"body":"Hello"}`).Get("id").Raw
	f.app.want(200, `PATCH ~/issues/comments/%s {"body":"Hello again"}`, id)
	f.app.want(201, `POST ~/issues/comments/%s/reactions {"content":"+1"}`, id)
	f.app.want(200, `POST ~/issues/comments/%s/reactions {"content":"+1"}`, id)
	f.app.want(200, `POST ~/issues/1/labels {"labels":["planlane:run"]}`)
	for _, path := range []string{"1", "1/comments", "1/labels", "comments/" + id, "comments/" + id + "/reactions"} {
		f.app.want(200, "GET ~/issues/%s", path)
	}
	f.app.want(200, "GET ~/pulls")
	f.app.want(200, "DELETE ~/issues/1/labels/planlane:run")
	f.app.want(204, "DELETE ~/issues/comments/%s", id)
}

const dispatch = `POST ~/actions/workflows/work.yml/dispatches {"ref":"main","inputs":{"order":"7"}}`

func tourRuns(f *fixture) {
	f.app.want(204, dispatch)
	run := f.app.want(200, "GET ~/actions/workflows/work.yml/runs").Get("workflow_runs.0.id").Int()
	f.app.want(200, "GET ~/actions/runs?event=workflow_dispatch")
	f.Attach(run, "result", map[string][]byte{"result.json": []byte("{}")})
	artifact := f.app.want(200, "GET ~/actions/runs/%d/artifacts", run).Get("artifacts.0.id")
	location := f.app.want(302, "GET ~/actions/artifacts/%s/zip", artifact).header.Get("Location")
	client{f.transport, f, ""}.want(200, "GET %s", location)
	f.QueueJobs(run, "lane (0)", "lane (1)")
	f.StartJobs(run, "lane (1)")
	f.app.want(200, "GET ~/actions/runs/%d/attempts/1/jobs", run)
	f.app.want(202, "POST ~/actions/runs/%d/cancel", run)
	f.FinishRun(run, "cancelled")
	f.app.want(200, "GET ~/actions/runs/%d/attempts/1/jobs", run)
	f.app.want(409, "POST ~/actions/runs/%d/cancel", run)
	f.app.want(200, "GET ~/actions/runs/%d", run)
}

func TestEveryEventFitsGitHubsSchemas(t *testing.T) {
	schema.Load(t)
	f := newFixture(t)
	events, writer := f.events(), f.As("writer")

	check := f.app.want(201, "POST ~/check-runs "+wholeCheck, f.head).Get("id").Int()
	writer.ClickAction(check, "approve")
	f.app.want(200, `PATCH ~/check-runs/%d {"conclusion":"failure"}`, check)
	writer.RerunCheck(check)
	f.FinishCI(f.head, fakegithub.CI{Workflow: "ci", Name: "test", Conclusion: "failure"})
	comment := writer.Comment(1, "Hello")
	writer.EditComment(comment, "Hello again")
	writer.DeleteComment(comment)
	writer.DismissReview(writer.Review(1, "APPROVED"))
	writer.Label(1, "bug")
	writer.Unlabel(1, "bug")
	writer.SetDraft(1, true)
	writer.SetDraft(1, false)
	writer.Reset("release", "main")
	writer.Retarget(1, "release")
	f.push(map[string]string{"tax.txt": "tax\n"})
	writer.Close(1)
	writer.Reopen(1)
	writer.Enqueue(1)
	writer.Dequeue(1)
	writer.Merge(1)
	f.As("stranger").Push("stranger:topic", fakegithub.Change{Files: map[string]string{"tax.txt": "tax\n"}})
	f.As("stranger").Open(fakegithub.NewPull{Head: "stranger:topic"})
	run, err := writer.Dispatch("work.yml", "main", map[string]string{"order": "7"})
	require.NoError(t, err)
	f.StartRun(run)
	f.FinishRun(run, "success")

	seen := map[string]bool{}
	for _, e := range events() {
		seen[strings.TrimSuffix(e.Name+"."+e.Action, ".")] = true
	}
	assert.ElementsMatch(t, strings.Fields(`
		check_run.completed check_run.requested_action check_run.rerequested issue_comment.created issue_comment.edited issue_comment.deleted
		merge_group.checks_requested merge_group.destroyed pull_request_review.submitted pull_request_review.dismissed
		pull_request.opened pull_request.closed pull_request.reopened pull_request.synchronize pull_request.edited
		pull_request.labeled pull_request.unlabeled pull_request.converted_to_draft pull_request.ready_for_review
		pull_request.enqueued pull_request.dequeued push workflow_dispatch workflow_run.requested workflow_run.in_progress workflow_run.completed`,
	), slices.Collect(maps.Keys(seen)))
}
