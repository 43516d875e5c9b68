package fakegithub_test

import (
	"strings"
	"testing"
	"time"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckRunsKeepTheirLimits(t *testing.T) {
	f := newFixture(t)
	app := f.app.unchecked()
	id := app.want(201, `POST ~/check-runs {"name":"plan","head_sha":%q}`, f.head).Get("id").Int()
	output := func(status int, rest string) {
		t.Helper()
		app.want(status, `PATCH ~/check-runs/%d {"output":{"title":"Plan",%s}}`, id, rest)
	}
	annotations := func(count int) string {
		const one = `,{"path":"a","start_line":1,"end_line":1,"annotation_level":"notice","message":"Here"}`
		return `"summary":"Fine","annotations":[` + strings.Repeat(one, count)[1:] + "]"
	}
	output(200, `"summary":"`+strings.Repeat("a", 65_535)+`"`)
	output(422, `"summary":"`+strings.Repeat("é", 32_768)+`"`)
	output(422, annotations(51))
	output(200, annotations(50))
	output(200, annotations(1))
	assert.Len(t, f.Checks(f.head)[0].Annotations, 51)
	output(200, `"summary":"Fine","text":"`+strings.Repeat("é", 40_000)+`"`)
	assert.Len(t, f.Checks(f.head)[0].Text, 65_534)
	app.want(422, `PATCH ~/check-runs/%d {"actions":[{"label":%q,"description":"d","identifier":"i"}]}`, id, strings.Repeat("l", 21))

	app.want(422, `PATCH ~/check-runs/%d {"status":"completed"}`, id)
	app.want(200, `PATCH ~/check-runs/%d {"conclusion":"success"}`, id)
	assert.Equal(t, "completed", app.want(200, `PATCH ~/check-runs/%d {"status":"in_progress"}`, id).Get("status").Str)
}

func TestOnlyRESTHidesReplacedCheckRuns(t *testing.T) {
	f := newFixture(t)
	for range 2 {
		f.app.want(201, `POST ~/check-runs {"name":"plan","head_sha":%q}`, f.head)
	}
	assert.EqualValues(t, 1, f.app.want(200, "GET ~/commits/%s/check-runs", f.head).Get("total_count").Int())
	rollup := f.app.query(`object(oid: %q) { ... on Commit { statusCheckRollup { contexts(first: 9) { totalCount } } } }`, f.head)
	assert.EqualValues(t, 2, rollup.Get("data.repository.object.statusCheckRollup.contexts.totalCount").Int())
}

func TestStatusesAndCommentsKeepTheirLimits(t *testing.T) {
	f := newFixture(t)
	app := f.app.unchecked()
	const post = `POST ~/statuses/%s {"state":"success","context":"planlane","description":%q}`
	app.want(422, post, f.head, strings.Repeat("é", 141))
	app.want(422, post, f.head, "🚀")
	app.want(201, post, f.head, strings.Repeat("é", 140))
	for range 999 {
		f.As("writer").SetStatus(f.head, fakegithub.Status{Context: "Planlane", State: "pending"})
	}
	app.want(422, post, f.head, "one too many")

	app.want(201, `POST ~/issues/1/comments {"body":%q}`, strings.Repeat("a", 262_144))
	app.want(422, `POST ~/issues/1/comments {"body":%q}`, strings.Repeat("é", 131_073))
}

func TestListsArePagedAndCut(t *testing.T) {
	f := newFixture(t)
	f.push(manyFiles(3001))
	app := f.app.unchecked()

	first := app.want(200, "GET ~/pulls/1/files")
	assert.Len(t, first.Array(), 30)
	assert.Contains(t, first.header.Get("Link"), `page=2>; rel="next"`)
	last := app.want(200, "GET ~/pulls/1/files?per_page=500&page=30")
	assert.Len(t, last.Array(), 100)
	assert.Empty(t, last.header.Get("Link"))

	assert.Len(t, app.want(200, "GET ~/compare/main...feature/topic").Get("files").Array(), 300)
	assert.Empty(t, app.want(200, "GET ~/compare/main...feature/topic?page=2").Get("files").Array())
	assert.Len(t, app.want(200, "GET ~/contents/many?ref=feature/topic").Array(), 1000)

	f.LimitTrees(10)
	assert.True(t, app.want(200, "GET ~/git/trees/feature/topic?recursive=1").Get("truncated").Bool())
	assert.False(t, app.want(200, "GET ~/git/trees/feature/topic").Get("truncated").Bool())

	files := f.app.query(`pullRequest(number: 1) { changedFiles files(first: 100) { totalCount pageInfo { hasNextPage } } }`).Get("data.repository.pullRequest")
	assert.JSONEq(t, `{"changedFiles":3002,"files":{"totalCount":3000,"pageInfo":{"hasNextPage":true}}}`, files.Raw)
	assert.Equal(t, "EXCESSIVE_PAGINATION", f.app.query(`pullRequest(number: 1) { files(first: 101) { totalCount } }`).Get("errors.0.type").Str)
}

func TestLargeAndBinaryFilesAreCutOrLeftOut(t *testing.T) {
	f := newFixture(t)
	f.As("admin").Push("main", fakegithub.Change{
		Files: map[string]string{"large": strings.Repeat("a", 1<<20+1), "binary": "a\x00b", "link": "docs/guide.md"},
		Modes: map[string]string{"link": fakegithub.ModeSymlink},
	})
	blobs := f.app.query(`large: object(expression: "HEAD:large") { ... on Blob { text isTruncated } } binary: object(expression: "HEAD:binary") { ... on Blob { text } }`)
	assert.Len(t, blobs.Get("data.repository.large.text").Str, 512_000)
	assert.True(t, blobs.Get("data.repository.large.isTruncated").Bool())
	assert.Equal(t, "null", blobs.Get("data.repository.binary.text").Raw)

	assert.Equal(t, "none", f.app.want(200, "GET ~/contents/large").Get("encoding").Str)
	assert.Equal(t, f.app.want(200, "GET ~/contents/docs/guide.md").Get("content").Str, f.app.want(200, "GET ~/contents/link").Get("content").Str)
}

func TestAJobsTokenHasAThousandRequestsAnHourAndGraphQLApart(t *testing.T) {
	f := newFixture(t)
	for range 1000 {
		f.job(nil).unchecked().want(200, "GET ~/collaborators/writer/permission")
	}
	job := f.job(nil)
	assert.Equal(t, "0", job.want(403, "GET ~").header.Get("X-RateLimit-Remaining"))
	f.app.want(200, "GET ~")
	for range 1000 {
		require.False(t, job.unchecked().query("id").Get("errors").Exists())
	}
	assert.Equal(t, "RATE_LIMIT", job.query("id").Get("errors.0.type").Str)

	f.now = f.now.Add(time.Hour)
	job.want(200, "GET ~")
}

func TestFilteredListsOfRunsMayLag(t *testing.T) {
	f := newFixture(t)
	f.LagRunSearch(time.Hour)
	f.app.want(204, dispatch)
	assert.Empty(t, f.app.want(200, "GET ~/actions/runs?branch=main").Get("workflow_runs").Array())
	assert.Equal(t, "order 7", f.app.want(200, "GET ~/actions/runs").Get("workflow_runs.0.display_title").Str)
}

func TestArtifactsAndTheirLinksExpire(t *testing.T) {
	f := newFixture(t)
	f.app.want(204, dispatch)
	run := f.Runs()[0].ID
	f.Attach(run, "result", nil)
	const download = "GET ~/actions/artifacts/%d/zip"
	location := f.app.want(302, download, f.Artifacts(run)[0].ID).header.Get("Location")
	f.now = f.now.Add(61 * time.Second)
	client{f.transport, f, ""}.want(403, "GET %s", location)
	f.ExpireArtifacts(run)
	f.app.want(410, download, f.Artifacts(run)[0].ID)

	f.FinishRun(run, "failure")
	f.As("writer").Rerun(run)
	assert.Empty(t, f.Artifacts(run))
}
