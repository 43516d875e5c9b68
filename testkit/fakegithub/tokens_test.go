package fakegithub_test

import (
	"testing"
	"time"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
)

func TestTokensExpireAndOpenOnlyTheirOwnRoutes(t *testing.T) {
	f := newFixture(t)
	f.jwt(11*time.Minute).want(401, "GET /app")
	f.jwt(time.Minute).want(401, "GET ~")
	f.app.want(401, "GET /app")

	const exchange = `POST /app/installations/2002/access_tokens {"permissions":{%s}}`
	f.jwt(time.Minute).want(422, exchange, `"workflows":"write"`)
	narrow := client{f.transport, f, f.jwt(time.Minute).want(201, exchange, `"contents":"read"`).Get("token").Str}
	narrow.want(200, "GET ~/commits")
	narrow.want(403, "GET ~/pulls")
	narrow.want(403, `POST ~/git/blobs {"content":"a"}`)
	assert.Equal(t, "FORBIDDEN", narrow.query("pullRequest(number: 1) { number }").Get("errors.0.type").Str)

	f.now = f.now.Add(time.Hour)
	narrow.want(401, "GET ~/commits")
}

func TestAJobsTokenReadsNoTeamsAndWritesNoWorkflows(t *testing.T) {
	f := newFixture(t)
	f.SetTeam("core", "writer")
	granted := fakegithub.Permissions{"contents": "write", "members": "read", "workflows": "write"}
	const write = `POST ~/git/trees {"tree":[{"path":%q,"mode":"100644","content":"a"}]}`
	f.job(granted).want(404, "GET /orgs/acme/teams/core/memberships/writer")
	f.job(granted).want(403, write, ".github/workflows/a.yml")
	f.job(granted).want(201, write, "a.yml")
	f.job(granted.ReadOnly()).want(403, write, "a.yml")
}

func TestWhatAJobsTokenDoesStartsOnlyDispatches(t *testing.T) {
	f := newFixture(t)
	events, job := f.events(), f.job(fakegithub.Permissions{"pull-requests": "write", "actions": "write"})
	job.want(201, `POST ~/issues/1/comments {"body":"Hello"}`)
	job.want(204, dispatch)
	f.FinishRun(f.Runs()[0].ID, "success")

	starts := map[string]bool{}
	for _, e := range events() {
		starts[e.Name] = e.StartsWorkflows
	}
	assert.Equal(t, map[string]bool{"issue_comment": false, "workflow_dispatch": true}, starts)
}

func TestACheckRunBelongsToItsApp(t *testing.T) {
	f := newFixture(t)
	const create = `POST ~/check-runs {"name":"plan","head_sha":%q,"details_url":"https://example.test/"}`
	job := f.job(fakegithub.Permissions{"checks": "write", "contents": "read"})
	f.person("admin").want(403, create, f.head)
	job.want(403, `PATCH ~/check-runs/%s {"name":"mine"}`, f.app.want(201, create, f.head).Get("id").Raw)
	assert.NotContains(t, job.want(201, create, f.head).Get("details_url").Str, "example.test")

	apps := job.query(`object(oid: %q) { ... on Commit { statusCheckRollup { contexts(first: 9) { nodes { ... on CheckRun { checkSuite { app { slug } } } } } } } }`, f.head)
	assert.JSONEq(t, `[null,{"slug":"github-actions"}]`, apps.Get("data.repository.object.statusCheckRollup.contexts.nodes.#.checkSuite.app").Raw)
	assert.JSONEq(t, `["FORBIDDEN"]`, apps.Get("errors.#.type").Raw)
}

func TestRolesAreReportedAndEnforced(t *testing.T) {
	f := newFixture(t)
	for login, want := range map[string]string{"maintainer": `["write","maintain"]`, "triage": `["read","triage"]`, "stranger": `["read","read"]`} {
		assert.JSONEq(t, want, f.app.want(200, "GET ~/collaborators/%s/permission", login).Get("[permission,role_name]").Raw)
	}
	const label = `POST ~/issues/1/labels {"labels":["bug"]}`
	f.person("stranger").want(403, label)
	f.person("triage").want(200, label)
	f.person("author").want(422, `POST ~/pulls/1/reviews {"event":"APPROVE"}`)

	comment := f.As("admin").Comment(1, "Hello")
	f.person("triage").want(403, `PATCH ~/issues/comments/%d {"body":"Forged"}`, comment)
	f.person("writer").want(200, `PATCH ~/issues/comments/%d {"body":"Forged"}`, comment)
	assert.Equal(t, "writer", f.Comments(1)[0].Editor)
}
