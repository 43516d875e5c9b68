package fakegithub_test

import (
	"testing"
	"time"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
)

func TestAQueryCostsPointsByItsLists(t *testing.T) {
	f := newFixture(t)
	job := f.job(fakegithub.Permissions{"pull-requests": "read"})
	const nested = `pullRequests(first: 100) { nodes { labels(first: 100) { totalCount } files(first: 5) { totalCount } } }`
	assert.Equal(t, "999", job.query("url").header.Get("X-Ratelimit-Remaining"))
	assert.Equal(t, "997", job.query(nested).header.Get("X-Ratelimit-Remaining"))

	f.LeaveQuota(fakegithub.ActionsBot, fakegithub.GraphQL, 0)
	assert.Equal(t, "RATE_LIMIT", job.query("url").Get("errors.0.type").Str)
	job.want(200, "GET ~")
	f.now = f.now.Add(time.Hour)
	assert.False(t, job.query("url").Get("errors").Exists())
}

func TestABurstOfContentHoldsBackOnlyContent(t *testing.T) {
	f := newFixture(t)
	f.LimitBursts()
	const comment = `POST ~/issues/1/comments {"body":"Hello"}`
	for range 80 {
		f.app.want(201, comment)
	}
	f.now = f.now.Add(20 * time.Second)
	assert.Equal(t, "40", f.app.unchecked().want(403, comment).header.Get("Retry-After"))
	f.app.want(201, `POST ~/statuses/%s {"state":"pending"}`, f.head)
	f.now = f.now.Add(40 * time.Second)
	f.app.want(201, comment)
}

func TestAStaleReadShowsABranchAsItWas(t *testing.T) {
	f := newFixture(t)
	f.now = f.now.Add(time.Minute)
	f.Intercept(func(fakegithub.Request) fakegithub.Fault {
		return fakegithub.Fault{Stale: &fakegithub.Stale{Branches: []string{"feature/topic"}, By: 5 * time.Second}}
	})
	pushed := f.push(map[string]string{"cart.txt": "more\n"})
	const both = `pullRequest(number: 1) { headRefOid headRef { target { oid } } }`
	assert.Equal(t, pushed, f.app.query(both).Get("data.repository.pullRequest.headRefOid").Str)
	assert.Equal(t, f.head, f.app.query(both).Get("data.repository.pullRequest.headRef.target.oid").Str)
	f.now = f.now.Add(5 * time.Second)
	assert.Equal(t, pushed, f.app.want(200, "GET ~/git/ref/heads/feature/topic").Get("object.sha").Str)
}
