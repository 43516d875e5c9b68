package doctor_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/doctor"
	"planlane/cmd/planlane/internal/install"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
	"planlane/testkit/fakegithub"
	"planlane/testkit/fakegithub/schema"
)

// repository has all that `planlane init --github` makes, its keys, and required reviews.
type repository struct {
	t *testing.T
	*fakegithub.GitHub
	files install.Files
	admin *admin.Client
	// login and appID are what doctor is run with.
	login string
	appID int64
	// onEnterpriseCloud leaves out the schemas, which are those of the other plans.
	onEnterpriseCloud bool
}

func newRepository(t *testing.T, app, settings string) *repository {
	r := &repository{t: t, GitHub: fakegithub.New(t, fakegithub.Options{}), files: generated(t, app), login: "admin"}
	r.files[config.Path] = []byte(models + settings)
	r.push()
	r.SetNeighbour("acme/planlane", fakegithub.Neighbour{Visibility: "public"})
	cfg, err := r.files.Config()
	require.NoError(t, err)
	r.admin, err = admin.Open(t.Context(), r.tokenOf("admin"), fakegithub.Repo)
	require.NoError(t, err)
	for _, setting := range (install.Settings{Config: cfg, App: app, Environment: install.DefaultEnvironment}).List() {
		_, err := setting.Ensure(t.Context(), r.admin)
		require.NoError(t, err)
	}
	r.SetSecret(install.DefaultEnvironment, "ANTHROPIC_API_KEY")
	r.SetSecret(install.DefaultEnvironment, "OPENAI_API_KEY")
	r.addRuleset("Reviews", "~DEFAULT_BRANCH", reviews)
	return r
}

const reviews = `{"type": "pull_request", "parameters": {"required_approving_review_count": 1, "dismiss_stale_reviews_on_push": true,
	"require_code_owner_review": false, "require_last_push_approval": false, "required_review_thread_resolution": false}}`

func requires(checks string) string {
	return `{"type": "required_status_checks", "parameters": {"strict_required_status_checks_policy": false, "required_status_checks": [` + checks + `]}}`
}

func (r *repository) tokenOf(login string) gh.Options {
	if r.onEnterpriseCloud {
		return gh.Options{URL: r.URL(), Authenticated: gh.Token(r.UserToken(login), r.GitHub)}
	}
	return gh.Options{URL: r.URL(), Authenticated: gh.Token(r.UserToken(login), schema.Optional(r.t).Transport(r.GitHub))}
}

func (r *repository) push() {
	change := fakegithub.Change{Files: map[string]string{}}
	for name, content := range r.files {
		change.Files[name] = string(content)
	}
	r.As("admin").Push(fakegithub.DefaultBranch, change)
}

// change is an admin's request to a path below the repository.
func (r *repository) change(method, path, body string) {
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.URL()+"/repos/"+fakegithub.Repo+"/"+path, strings.NewReader(body))
	require.NoError(r.t, err)
	response, err := r.tokenOf("admin").Authenticated.RoundTrip(request)
	require.NoError(r.t, err)
	defer response.Body.Close()
	require.Less(r.t, response.StatusCode, http.StatusMultipleChoices)
}

func (r *repository) addRuleset(name, branches, rule string) {
	const body = `{"name": %q, "enforcement": "active", "conditions": {"ref_name": {"include": [%q], "exclude": []}}, "rules": [%s]}`
	r.change(http.MethodPost, "rulesets", fmt.Sprintf(body, name, branches, rule))
}

func (r *repository) editRuleset(name, body string) {
	rulesets, err := r.admin.Rulesets(r.t.Context())
	require.NoError(r.t, err)
	i := slices.IndexFunc(rulesets, func(ruleset admin.Ruleset) bool { return ruleset.Name == name })
	r.change(http.MethodPut, fmt.Sprint("rulesets/", rulesets[i].ID), body)
}

func (r *repository) editApp(edit func(*fakegithub.Registration)) {
	app := r.Registration()
	edit(&app)
	r.Register(app)
}

func (r *repository) problems() string {
	before := len(r.Requests())
	opened, err := doctor.Open(r.t.Context(), r.tokenOf(r.login), fakegithub.Repo, r.files, r.appID)
	require.NoError(r.t, err)
	findings := opened.Check(r.t.Context())
	for _, request := range r.Requests()[before:] {
		assert.False(r.t, request.Write, request.Path)
	}
	return problems(r.t, findings)
}

func TestEachFaultOnGitHubIsNamed(t *testing.T) {
	const app, actionOnly = fakegithub.AppSlug, ""
	const writersBypass = `{"bypass_actors": [{"actor_id": 4, "actor_type": "RepositoryRole", "bypass_mode": "pull_request"}]}`
	const unseen = `unknown status: .*who may bypass .*required status.*\nunknown status: .*who may bypass .*Reviews.*\n`
	const off, environment = `{"enforcement": "evaluate"}`, "environments/planlane"
	for _, c := range []struct {
		app   string
		fault func(*repository)
		// want matches all that is not ok.
		want string
	}{
		{app, func(*repository) {}, ``},
		{actionOnly, func(*repository) {}, ``},

		{actionOnly, func(r *repository) { r.DisableWorkflow("planlane.yml", "disabled_inactivity") }, `fail pushed: .*gh workflow enable planlane.yml.*`},
		{app, func(r *repository) {
			good := maps.Clone(r.files)
			edit(r.t, r.files, work, "run-name: planlane", "run-name:")
			r.push()
			r.files = good
		}, `warn pushed: main has another .*\nfail pushed: on main, .*run-name is changed.*`},

		{app, func(r *repository) { edit(r.t, r.files, work, "secrets.OPENAI_API_KEY", "secrets.team_key"); r.push() }, `fail secrets: there is no secret TEAM_KEY.*`},
		{actionOnly, func(r *repository) {
			edit(r.t, r.files, work, "job: settle\n", "job: settle\n          landing-token: x\n")
			r.push()
		}, `warn secrets: there is no secret PLANLANE_APP_KEY.*`},
		{app, func(r *repository) { r.SetSecret(fakegithub.OrganizationSecrets, "OPENAI_API_KEY") }, `warn secrets: OPENAI_API_KEY is a secret of the repository or its org.*`},
		{app, func(r *repository) { r.change(http.MethodPut, environment, `{}`) }, `fail secrets: a workflow on any branch can use the environment.*`},
		{actionOnly, func(r *repository) { r.change(http.MethodPut, environment, `{}`) }, `warn secrets: a workflow on any branch .*`},
		{app, func(r *repository) {
			r.change(http.MethodPut, environment, `{"wait_timer": 5, "deployment_branch_policy": {"protected_branches": true, "custom_branch_policies": false}}`)
		}, `fail secrets: .*admits more than main.*\nwarn secrets: each job waits.*`},
		{app, func(r *repository) {
			r.change(http.MethodPost, environment+"/deployment-branch-policies", `{"name": "v*", "type": "tag"}`)
		}, `fail secrets: .*admits more than main.*`},

		{app, func(r *repository) { r.editRuleset(install.StatusRuleset, off) }, `fail status: main does not require .*correct the ruleset.*`},
		{app, func(r *repository) {
			r.editRuleset(install.StatusRuleset, `{"rules": [`+requires(`{"context": "planlane"}`)+`]}`)
		}, `fail status: .*from anyone who can push.*`},
		{actionOnly, func(r *repository) {
			r.addRuleset("Old", "~DEFAULT_BRANCH", requires(`{"context": "planlane", "integration_id": 1001}`))
		}, `fail status: .*so nothing can merge.*`},
		{app, func(r *repository) {
			r.addRuleset("More", "~DEFAULT_BRANCH", requires(`{"context": "planlane / plan"}`))
		}, `fail status: .*with no plan never gets.*`},
		{app, func(r *repository) { r.editRuleset("Reviews", off) }, `warn status: .*with no review.*`},
		{actionOnly, func(r *repository) { r.editRuleset(install.StatusRuleset, writersBypass) }, `warn status: others than admins may bypass .*past the status.*`},
		{app, func(r *repository) { r.editRuleset("Reviews", writersBypass) }, `warn status: .*with no review.*`},
		{app, func(r *repository) { r.editRuleset("Reviews", off); r.Protect("main") }, `warn status: .*with no review.*`},
		{app, func(r *repository) { r.editRuleset("Reviews", off); r.RequireApprovals("main", 1) }, ``},

		{app, func(r *repository) { r.editRuleset(install.LedgerRuleset, off) }, `fail ledger rules: .*creation, update, deletion, non_fast_forward.*`},
		{app, func(r *repository) { r.editRuleset(install.LedgerRuleset, `{"bypass_actors": []}`) }, `fail ledger rules: .*keeps Planlane from writing.*`},
		{app, func(r *repository) {
			r.editRuleset(install.LedgerRuleset, `{"bypass_actors": [{"actor_id": 1001, "actor_type": "Integration"}, {"actor_id": 4, "actor_type": "RepositoryRole"}]}`)
		}, `fail ledger rules: no ruleset holds writers.*`},
		{actionOnly, func(r *repository) { r.addRuleset("Everywhere", "~ALL", reviews) }, `fail ledger rules: .*"Everywhere" keeps Planlane from writing.*exclude that branch.*`},
		{app, func(r *repository) {
			r.addRuleset("Staged", "~ALL", `{"type": "required_deployments", "parameters": {"required_deployment_environments": ["staging"]}}`)
		}, `fail ledger rules: the rule required_deployments .*keeps Planlane from writing.*`},
		{app, func(r *repository) {
			r.addRuleset("Subjects", "~ALL", `{"type": "commit_message_pattern", "parameters": {"operator": "starts_with", "pattern": "feat"}}`)
		}, `unknown ledger rules: .*whether the rule commit_message_pattern .*exclude that branch.*`},
		{app, func(r *repository) { r.addRuleset("Signed", "~ALL", `{"type": "required_signatures"}`) }, ``},

		{app, func(r *repository) {
			r.editApp(func(a *fakegithub.Registration) {
				a.Permissions["contents"], a.Permissions["workflows"], a.Events = "read", "write", a.Events[1:]
			})
		}, `fail app: .*lacks the permission contents: write.*\nwarn app: .*workflows: write.*\nfail app: .*not subscribed to check_run.*`},

		// What cannot be known is never a pass.
		{actionOnly, func(r *repository) { edit(r.t, r.files, config.Path, "sol]", "sun]"); r.push() }, `unknown secrets: .*config does not load.*\nunknown status: .*config does not load.*`},
		{app, func(r *repository) {
			r.files[work] = []byte(strings.ReplaceAll(string(r.files[work]), `app: "planlane"`, `app: "hidden"`))
			r.push()
		}, `unknown status: .*--app-id\nunknown ledger rules: .*whether App 1001, which may bypass .*--app-id\nunknown app: .*`},
		{app, func(r *repository) { r.login = "writer" }, `unknown status: .*--app-id\n` + unseen + `unknown ledger rules: .*who may bypass.*\nunknown app: .*`},
		{app, func(r *repository) {
			r.login = "triage"
			r.editApp(func(a *fakegithub.Registration) { a.Public = true })
		}, `unknown secrets: not checked: GitHub answered 403.*\n` + unseen + `unknown ledger rules: .*`},
		{app, func(r *repository) { r.login, r.appID = "writer", 7 }, `fail status: .*from App 1001.*\n` + unseen + `unknown ledger rules: .*\nunknown app: .*`},
	} {
		r := newRepository(t, c.app, "")

		c.fault(r)

		assert.Regexp(t, "^"+c.want+"\n?$", r.problems())
	}
}

func TestAnActionThatIsNotPublicMustBeShared(t *testing.T) {
	for _, c := range []struct{ own, source, visibility, access, login, want string }{
		{"private", "acme/tools", "private", "organization", "admin", ``},
		{"internal", "acme/tools", "internal", "enterprise", "admin", ``},
		{"private", fakegithub.Repo, "", "", "admin", ``},
		{"public", "acme/tools", "private", "organization", "admin", `fail action: .*cannot run in a repository that is public`},
		{"internal", "acme/tools", "private", "organization", "admin", `fail action: .*cannot run in a repository that is internal`},
		{"private", "acme/tools", "private", "none", "admin", `fail action: .*with no other repository.*under Access`},
		{"private", "other/tools", "private", "organization", "admin", `fail action: .*only within other`},
		{"private", "other/tools", "internal", "enterprise", "admin", `unknown action: .*in the enterprise`},
		{"private", "acme/tools", "private", "organization", "writer", `unknown action: .*only an admin of acme/tools`},
		{"private", "acme/misspelt", "", "", "admin", `unknown action: .*no repository acme/misspelt`},
	} {
		r := newRepository(t, "", "")
		r.login = c.login
		r.onEnterpriseCloud = c.access == "enterprise"
		r.SetVisibility(c.own)
		if c.visibility != "" {
			r.SetNeighbour(c.source, fakegithub.Neighbour{Visibility: c.visibility, Access: c.access})
		}
		for name, content := range r.files {
			r.files[name] = []byte(strings.ReplaceAll(string(content), "acme/planlane@", c.source+"/planlane@"))
		}
		r.push()

		if c.want == "" {
			assert.Empty(t, r.problems())
		} else {
			assert.Regexp(t, "^"+c.want, r.problems())
		}
	}
}

func TestPlanningFromAnIssueNeedsWorkflowsThatMayOpenPullRequests(t *testing.T) {
	for app, want := range map[string]string{"": `^warn issues: .*may not open pull requests.*/settings/actions\n$`, fakegithub.AppSlug: `^$`} {
		r := newRepository(t, app, "")
		edit(t, r.files, config.Path, "{executors", "{planner: opus48, executors")
		r.push()
		require.Empty(t, r.problems())

		r.ForbidActionsPulls()

		assert.Regexp(t, want, r.problems())
	}
}

func TestTheRulesetCoversTheGatedBranches(t *testing.T) {
	r := newRepository(t, "", "branches: ['release/{a,b}/**', main]\n")
	for _, branch := range []string{"release/a/1", "release/b/1/fixes", "topic"} {
		r.As("admin").Push(branch, fakegithub.Change{})
	}
	assert.Empty(t, r.problems())
	rules, err := r.admin.RulesetsOn(t.Context(), "topic")
	require.NoError(t, err)
	assert.Empty(t, rules)

	edit(t, r.files, config.Path, "main]", "main, topic]")
	r.push()

	assert.Regexp(t, `^fail status: topic does not require [^\n]*\n$`, r.problems())
}

func TestInitLeavesAnEnvironmentsOwnRulesAlone(t *testing.T) {
	r := newRepository(t, "", "")
	for name, c := range map[string]struct {
		rules    string
		confined bool
	}{
		"bare":      {`{}`, true},
		"half-made": {`{"deployment_branch_policy": {"protected_branches": false, "custom_branch_policies": true}}`, true},
		"timed":     {`{"wait_timer": 5}`, false},
	} {
		r.change(http.MethodPut, "environments/"+name, c.rules)
		settings := install.Settings{Config: config.Default(), Environment: name}.List()

		created, err := settings[len(settings)-1].Ensure(t.Context(), r.admin)

		require.NoError(t, err)
		after, err := r.admin.Environment(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, []bool{c.confined, c.confined, !c.confined}, []bool{created, after.ConfinedTo("main"), after.Delays}, name)
	}
}
