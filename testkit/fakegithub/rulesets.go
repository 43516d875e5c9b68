package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing"
)

// adminRoleID is the RepositoryRole that stands for a repository's admins.
const adminRoleID = 5

// ruleset is a branch ruleset. The rules creation, update, deletion,
// non_fast_forward and required_status_checks bind; others are only stored.
type ruleset struct {
	id          int64
	inherited   bool
	Name        string        `json:"name"`
	Enforcement string        `json:"enforcement"`
	Bypass      []bypassActor `json:"bypass_actors"`
	Conditions  struct {
		RefName struct{ Include, Exclude []string } `json:"ref_name"`
	} `json:"conditions"`
	Rules []fields `json:"rules"`
}

type bypassActor struct {
	ID   int    `json:"actor_id"`
	Type string `json:"actor_type"`
	Mode string `json:"bypass_mode"`
}

type requiredCheck struct {
	Context       string
	IntegrationID int `json:"integration_id"`
}

type statusRule struct {
	Checks         []requiredCheck `json:"required_status_checks"`
	NotWhenCreated bool            `json:"do_not_enforce_on_create"`
}

// InheritRule adds an organization's ruleset, with one rule for all branches.
func (g *GitHub) InheritRule(name, rule string) {
	defer g.lock()()
	r := &ruleset{id: g.nextID(), inherited: true, Name: name, Enforcement: "active", Rules: []fields{{"type": rule}}}
	r.Conditions.RefName.Include = []string{"~ALL"}
	g.rulesets = append(g.rulesets, r)
}

// binds reports whether the ruleset is in force on the ref.
func (r *ruleset) binds(ref string) bool {
	matches := func(pattern string) bool {
		// GitHub's ** crosses folders only before a slash.
		if stem, ends := strings.CutSuffix(pattern, "**"); ends {
			pattern = stem + "*"
		}
		return pattern == "~ALL" || pattern == "~DEFAULT_BRANCH" && ref == branchRef(DefaultBranch) || doublestar.MatchUnvalidated(pattern, ref)
	}
	names := r.Conditions.RefName
	return r.Enforcement == "active" && strings.HasPrefix(ref, headsPrefix) && slices.ContainsFunc(names.Include, matches) && !slices.ContainsFunc(names.Exclude, matches)
}

func (g *GitHub) bypasses(login string, r *ruleset) bool {
	return slices.ContainsFunc(r.Bypass, func(a bypassActor) bool {
		return a.Mode != "pull_request" && (a.Type == "Integration" && a.ID == AppID && login == AppBot ||
			a.Type == "RepositoryRole" && a.ID == adminRoleID && g.hasRole(login, "admin"))
	})
}

// nextCommit stands for a commit that is about to be made on top of a ref.
var nextCommit = plumbing.Hash{1}

func (g *GitHub) mayMove(login, ref string) error { return g.mayMoveTo(login, ref, nextCommit) }

// mayMoveTo applies branch protection and the rulesets. A zero hash deletes.
func (g *GitHub) mayMoveTo(login, ref string, after plumbing.Hash) error {
	if g.protected[ref] && !g.hasRole(login, "admin") || strings.HasPrefix(ref, "refs/pull/") {
		return refuse(http.StatusUnprocessableEntity, "Protected branch update failed for %s.", ref)
	}
	for _, r := range g.rulesets {
		if !r.binds(ref) || g.bypasses(login, r) {
			continue
		}
		for _, rule := range r.Rules {
			if g.breaks(rule, g.git.refs[ref], after) {
				return refuse(http.StatusUnprocessableEntity, "Repository rule violations found: %s forbids this change to %s.", rule["type"], ref)
			}
		}
	}
	return nil
}

func (g *GitHub) breaks(rule fields, before, after plumbing.Hash) bool {
	updates := !before.IsZero() && !after.IsZero()
	switch rule["type"] {
	case "creation":
		return before.IsZero()
	case "deletion":
		return after.IsZero()
	case "update":
		return updates
	case "non_fast_forward":
		return updates && after != nextCommit && !g.git.descends(after, before)
	case "required_status_checks":
		required := convert[statusRule](rule["parameters"])
		return (updates || before.IsZero() && !required.NotWhenCreated) &&
			slices.ContainsFunc(required.Checks, func(check requiredCheck) bool { return !g.passes(check, after) })
	}
	return false
}

// passes looks at the latest status of that name, from the App that the check is pinned to.
func (g *GitHub) passes(check requiredCheck, commit plumbing.Hash) bool {
	for _, status := range newestFirst(g.statuses[commit]) {
		if status.Context == check.Context && (check.IntegrationID == 0 || isBot(status.Creator) && appID(strings.TrimSuffix(status.Creator, botSuffix)) == check.IntegrationID) {
			return status.State == "success"
		}
	}
	return false
}

func (g *GitHub) isProtected(ref string) bool {
	return g.protected[ref] || slices.ContainsFunc(g.rulesets, func(r *ruleset) bool { return r.binds(ref) })
}

func (c *call) rulesetSummary(r *ruleset) fields {
	return fields{
		"id": r.id, "name": r.Name, "target": "branch", "source_type": "Repository", "source": Repo, "enforcement": r.Enforcement,
		"_links": fields{"html": fields{"href": fmt.Sprint(c.htmlURL(), "/rules/", r.id)}},
	}
}

func (c *call) getRuleset(r *ruleset) (any, error) {
	names := r.Conditions.RefName
	reply := c.rulesetSummary(r).with(fields{
		"rules": orEmpty(r.Rules), "conditions": fields{"ref_name": fields{"include": orEmpty(names.Include), "exclude": orEmpty(names.Exclude)}},
		"current_user_can_bypass": "never",
	})
	if c.bypasses(c.who.login, r) {
		reply["current_user_can_bypass"] = "always"
	}
	if c.hasRole(c.who.login, "admin") {
		reply["bypass_actors"] = orEmpty(r.Bypass)
	}
	if r.inherited {
		reply["source_type"], reply["source"] = "Organization", Owner
		delete(reply, "bypass_actors")
	}
	return reply, nil
}

func (c *call) listRulesets() (any, error) {
	return page(c, each(c.rulesets, c.rulesetSummary)), nil
}

func (c *call) listBranchRules() (any, error) {
	rules := []fields{}
	for _, r := range c.rulesets {
		for _, rule := range r.Rules {
			if r.binds(headsPrefix + c.r.PathValue("branch")) {
				rules = append(rules, fields{"ruleset_id": r.id, "ruleset_source_type": "Repository", "ruleset_source": Repo}.with(rule))
			}
		}
	}
	return page(c, rules), nil
}

func (c *call) createRuleset() (any, error) {
	r := &ruleset{id: c.nextID()}
	reply, err := c.updateRuleset(r)
	if err == nil {
		c.rulesets = append(c.rulesets, r)
	}
	return reply, err
}

// updateRuleset changes only the fields that the request gives.
func (c *call) updateRuleset(r *ruleset) (any, error) {
	given, err := decode[fields](c)
	if err != nil {
		return nil, err
	}
	changed := convert[ruleset](convert[fields](r).with(given))
	changed.id = r.id
	if slices.ContainsFunc(c.rulesets, func(other *ruleset) bool { return other != r && other.Name == changed.Name }) {
		return nil, invalid("Name must be unique")
	}
	for i, actor := range changed.Bypass {
		// GitHub Actions is no installation, so it cannot bypass.
		if changed.Bypass[i].Mode = cmp.Or(actor.Mode, "always"); actor.Type == "Integration" && actor.ID != AppID {
			return nil, invalid("Actor %d integration must be part of the ruleset source or owner organization", actor.ID)
		}
	}
	for _, rule := range changed.Rules {
		for _, check := range convert[statusRule](rule["parameters"]).Checks {
			if !slices.Contains([]int{0, AppID, appID(actionsSlug)}, check.IntegrationID) {
				return nil, invalid("Invalid rule 'required_status_checks': Invalid integration ids")
			}
		}
	}
	*r = changed
	return c.getRuleset(r)
}

func (c *call) deleteRuleset(r *ruleset) (any, error) {
	c.rulesets = filter(c.rulesets, func(other *ruleset) bool { return other != r })
	return nil, nil
}

func onRuleset(handle func(*call, *ruleset) (any, error)) func(*call) (any, error) {
	return paid(on(func(c *call) (*ruleset, error) {
		return first(c.rulesets, func(r *ruleset) bool { return r.id == c.pathID("id") })
	}, handle))
}
