package fakegithub

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"planlane/testkit/fakegithub/workflow"
)

const maxLabelDescription = 100

// Where secrets live, besides in an environment of that name.
const (
	RepositorySecrets   = ""
	OrganizationSecrets = "/"
)

// settings are what an admin sets up.
type settings struct {
	rulesets     []*ruleset
	environments []*environment
	repoLabels   []label
	// secrets holds only names, by place.
	secrets map[string][]string
	// disabled holds the state of each workflow that is not active, by file name.
	disabled map[string]string
	// approvals holds what classic protection asks of a pull request, by ref. It is only stored.
	approvals          map[string]int
	visibility         string
	freePlan           bool
	actionsOpenNoPulls bool
}

type label struct{ Name, Color, Description string }

func settingsRoutes() []*route {
	const ok, created = http.StatusOK, http.StatusCreated
	var (
		metadata   = reads("metadata")
		administer = writes("administration", "admin")
		// Only collaborators see even the names of secrets.
		secrets = need{scope: "secrets", role: "write"}
	)
	return []*route{
		{"GET ~/labels", reads("pull_requests"), ok, (*call).listLabels},
		{"POST ~/labels", writes("pull_requests", "write"), created, (*call).createLabel},
		{"GET ~/activity", reads("contents"), ok, (*call).listActivity},
		{"GET ~/branches", reads("contents"), ok, (*call).listBranches},
		{"GET ~/branches/{branch}/protection", need{scope: "administration", role: "admin"}, ok, (*call).getProtection},
		{"GET ~/actions/workflows/{file}", reads("actions"), ok, (*call).getWorkflow},
		{"GET ~/actions/permissions/workflow", need{scope: "administration", role: "admin"}, ok, (*call).getWorkflowPermissions},
		{accessRoute, need{scope: "administration", role: "admin"}, ok, (*call).getAccess},

		{"GET ~/rulesets", metadata, ok, paid((*call).listRulesets)},
		{"POST ~/rulesets", administer, created, paid((*call).createRuleset)},
		{"GET ~/rulesets/{id}", metadata, ok, onRuleset((*call).getRuleset)},
		{"PUT ~/rulesets/{id}", administer, ok, onRuleset((*call).updateRuleset)},
		{"DELETE ~/rulesets/{id}", administer, http.StatusNoContent, onRuleset((*call).deleteRuleset)},
		{"GET ~/rules/branches/{branch...}", metadata, ok, paid((*call).listBranchRules)},

		{"GET ~/environments/{name}", reads("actions"), ok, onEnvironment((*call).getEnvironment)},
		{"PUT ~/environments/{name}", administer, ok, (*call).putEnvironment},
		{"GET ~/environments/{name}/deployment-branch-policies", reads("actions"), ok, onEnvironment((*call).listBranchPolicies)},
		{"POST ~/environments/{name}/deployment-branch-policies", administer, ok, onEnvironment((*call).createBranchPolicy)},
		{"GET ~/environments/{name}/secrets", need{scope: "environments", role: "write"}, ok, onEnvironment(func(c *call, e *environment) (any, error) { return c.listSecrets(e.name) })},
		{"GET ~/actions/secrets", secrets, ok, func(c *call) (any, error) { return c.listSecrets(RepositorySecrets) }},
		{"GET ~/actions/organization-secrets", secrets, ok, func(c *call) (any, error) { return c.listSecrets(OrganizationSecrets) }},

		{"GET /apps/{slug}", metadata, ok, (*call).getAppBySlug},
		{"GET /orgs/{org}/installations", need{scope: "organization_administration", role: "admin"}, ok, (*call).listOrganizationInstallations},
		{"POST /app-manifests/{code}/conversions", metadata, created, (*call).convertManifest},
	}
}

// RequireApprovals gives a branch classic protection that asks for reviews.
func (g *GitHub) RequireApprovals(branch string, count int) {
	defer g.lock()()
	g.protected[branchRef(branch)], g.approvals[branchRef(branch)] = true, count
}

func (c *call) getProtection() (any, error) {
	ref := branchRef(c.r.PathValue("branch"))
	if !c.protected[ref] {
		return nil, refuse(http.StatusNotFound, "Branch not protected")
	}
	reply := fields{"url": c.URL() + c.r.URL.EscapedPath()}
	if count := c.approvals[ref]; count > 0 {
		reply["required_pull_request_reviews"] = fields{"required_approving_review_count": count, "dismiss_stale_reviews": false, "require_code_owner_reviews": false}
	}
	return reply, nil
}

// SetSecret stores a secret's name in an environment, RepositorySecrets or OrganizationSecrets.
func (g *GitHub) SetSecret(place, name string) {
	defer g.lock()()
	g.secrets[place] = append(g.secrets[place], strings.ToUpper(name))
}

// DisableWorkflow gives a workflow a state such as disabled_inactivity.
func (g *GitHub) DisableWorkflow(file, state string) {
	defer g.lock()()
	g.disabled[file] = state
}

// UseFreePlan takes away what a private repository lacks on GitHub Free: rulesets, and rules for environments.
func (g *GitHub) UseFreePlan() {
	defer g.lock()()
	g.freePlan = true
}

func paid(handle func(*call) (any, error)) func(*call) (any, error) {
	return func(c *call) (any, error) {
		if c.freePlan {
			return nil, refuse(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
		}
		return handle(c)
	}
}

func (c *call) repoLabelJSON(l label) fields {
	return c.labelJSON(l.Name).with(fields{"color": l.Color, "description": l.Description})
}

func (c *call) listLabels() (any, error) { return page(c, each(c.repoLabels, c.repoLabelJSON)), nil }

func (c *call) createLabel() (any, error) {
	l, err := decode[label](c)
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(c.repoLabels, func(other label) bool { return strings.EqualFold(other.Name, l.Name) }):
		return nil, invalid("name already_exists")
	case utf8.RuneCountInString(l.Description) > maxLabelDescription:
		return nil, invalid("description is too long (maximum is %d characters)", maxLabelDescription)
	}
	c.repoLabels = append(c.repoLabels, l)
	return c.repoLabelJSON(l), nil
}

func (c *call) listBranches() (any, error) {
	branches := []fields{}
	for _, ref := range slices.Sorted(maps.Keys(c.git.refs)) {
		if name, ok := strings.CutPrefix(ref, headsPrefix); ok {
			commit := fields{"sha": c.git.refs[ref].String(), "url": c.repoURL("/commits/%s", c.git.refs[ref])}
			branches = append(branches, fields{"name": name, "commit": commit, "protected": c.isProtected(ref)})
		}
	}
	return page(c, branches), nil
}

func (c *call) getWorkflow() (any, error) {
	file := c.r.PathValue("file")
	name := path.Join(workflow.Dir, file)
	if c.git.find(c.git.treeOf(c.git.refs[branchRef(DefaultBranch)]), name) == (entry{}) {
		return nil, errNotFound
	}
	self := c.repoURL("/actions/workflows/%s", file)
	return fields{
		"id": idOf(name), "node_id": nodeID("W", idOf(name)), "name": file, "path": name, "state": cmp.Or(c.disabled[file], "active"),
		"created_at": c.created, "updated_at": c.created, "url": self, "html_url": self, "badge_url": self,
	}, nil
}

func (c *call) getWorkflowPermissions() (any, error) {
	return fields{"default_workflow_permissions": "read", "can_approve_pull_request_reviews": !c.actionsOpenNoPulls}, nil
}

func (c *call) listSecrets(place string) (any, error) {
	describe := func(name string) fields {
		return fields{"name": name, "created_at": c.created, "updated_at": c.created}
	}
	return fields{"total_count": len(c.secrets[place]), "secrets": page(c, each(c.secrets[place], describe))}, nil
}
