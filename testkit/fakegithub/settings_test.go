package fakegithub_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
)

const newRuleset = `POST ~/rulesets {"name": "%s", "enforcement": "active", "conditions": {"ref_name": {"include": ["%s"]}}, "bypass_actors": [%s], "rules": [%s]}`

func TestARulesetBindsAllButThoseWhoBypassIt(t *testing.T) {
	f := newFixture(t)
	admin, start := f.person("admin"), f.Head("main")
	const app, rules = `{"actor_id": 1001, "actor_type": "Integration"}`, `{"type": "deletion"}, {"type": "non_fast_forward"}`
	f.person("maintainer").want(http.StatusForbidden, newRuleset, "a", "refs/heads/feature/*", app, rules)
	f.app.want(http.StatusForbidden, newRuleset, "a", "refs/heads/feature/*", app, rules)
	admin.want(http.StatusUnprocessableEntity, newRuleset, "a", "~ALL", `{"actor_id": 15368, "actor_type": "Integration"}`, rules)
	id := admin.want(http.StatusCreated, newRuleset, "a", "refs/heads/feature/*", app, rules).Get("id").Int()
	admin.want(http.StatusUnprocessableEntity, newRuleset, "a", "~ALL", "", rules)

	assert.False(t, f.person("writer").want(http.StatusOK, "GET ~/rulesets/%d", id).Get("bypass_actors").Exists())
	assert.True(t, admin.want(http.StatusOK, "GET ~/branches/feature/topic").Get("protected").Bool())
	const move = `PATCH ~/git/refs/heads/feature/topic {"sha": "%s", "force": true}`
	admin.want(http.StatusUnprocessableEntity, move, start)
	admin.want(http.StatusUnprocessableEntity, "DELETE ~/git/refs/heads/feature/topic")
	f.app.want(http.StatusOK, move, start)
	admin.want(http.StatusOK, move, f.head)

	log := admin.want(http.StatusOK, "GET ~/activity?ref=feature/topic&per_page=2")
	assert.JSONEq(t, `[["push", "force_push"], ["admin", "planlane[bot]"]]`, log.Get("[#.activity_type,#.actor.login]").Raw)
	assert.Contains(t, log.header.Get("Link"), "after=")
	admin.want(http.StatusNoContent, "DELETE ~/rulesets/%d", id)
	admin.want(http.StatusNoContent, "DELETE ~/git/refs/heads/feature/topic")
}

func TestAPinnedStatusCountsOnlyFromItsApp(t *testing.T) {
	f := newFixture(t)
	writer := f.person("writer")
	f.person("admin").want(http.StatusCreated, newRuleset, "a", "~DEFAULT_BRANCH", "",
		`{"type": "required_status_checks", "parameters": {"strict_required_status_checks_policy": false, "required_status_checks": [{"context": "gate", "integration_id": 1001}]}}`)
	const pass, merge = `POST ~/statuses/%s {"context": "gate", "state": "success"}`, `PATCH ~/git/refs/heads/main {"sha": "%s"}`

	writer.want(http.StatusCreated, pass, f.head)
	f.job(fakegithub.Permissions{"statuses": "write"}).want(http.StatusCreated, pass, f.head)
	writer.want(http.StatusUnprocessableEntity, merge, f.head)
	f.app.want(http.StatusCreated, pass, f.head)
	writer.want(http.StatusOK, merge, f.head)
}

func tourDeliveries(f *fixture) {
	events := f.events()
	f.push(map[string]string{"late.txt": ""})
	f.LogDelivery(events()[0], http.StatusBadGateway)
	app := f.jwt(time.Minute)
	app.want(http.StatusOK, "GET /app/hook/deliveries/%s", app.want(http.StatusOK, "GET /app/hook/deliveries").Get("0.id").Raw)
}

func tourSettings(f *fixture) {
	admin := f.person("admin")
	f.SetSecret("keys", "KEY")
	f.RequireApprovals("main", 1)
	admin.want(http.StatusCreated, `POST ~/labels {"name": "go", "color": "00ff00"}`)
	admin.want(http.StatusOK, `PUT ~/environments/keys {"deployment_branch_policy": {"protected_branches": false, "custom_branch_policies": true}}`)
	admin.want(http.StatusOK, `POST ~/environments/keys/deployment-branch-policies {"name": "main"}`)
	ruleset := "~/rulesets/" + admin.want(http.StatusCreated, newRuleset, "a", "~ALL", "", `{"type": "deletion"}`).Get("id").Raw
	admin.want(http.StatusOK, `PUT %s {"name": "b"}`, ruleset)
	for _, path := range []string{
		"~/labels", "~/activity", "~/branches", "~/branches/main/protection", "~/actions/workflows/work.yml", "~/rulesets", ruleset, "~/rules/branches/main",
		"~/environments/keys", "~/environments/keys/deployment-branch-policies", "~/environments/keys/secrets",
		"~/actions/secrets", "~/actions/organization-secrets", "/apps/github-actions", "/orgs/acme/installations",
		"~/actions/permissions/workflow", "~/actions/permissions/access",
	} {
		admin.want(http.StatusOK, "GET %s", path)
	}
	admin.want(http.StatusNoContent, "DELETE %s", ruleset)
}

func tourManifest(f *fixture) {
	submit := func(path string, form url.Values) *httptest.ResponseRecorder {
		page, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, path, strings.NewReader(form.Encode()))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		f.ServeHTTP(page, request)
		return page
	}
	const manifest = `{"url": "https://app.test", "redirect_url": "https://app.test/back", "hook_attributes": {"url": "https://app.test/hook"}}`
	draft := regexp.MustCompile(`"draft" value="(\w+)"`).FindStringSubmatch(submit("/settings/apps/new", url.Values{"manifest": {manifest}}).Body.String())[1]
	_, code, _ := strings.Cut(submit("/settings/apps", url.Values{"draft": {draft}, "name": {"Lanes"}}).Header().Get("Location"), "code=")
	anonymous := client{f.transport, f, ""}
	anonymous.want(http.StatusCreated, "POST /app-manifests/%s/conversions", code)
	anonymous.want(http.StatusNotFound, "POST /app-manifests/%s/conversions", code)
}
