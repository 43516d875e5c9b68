package fakegithub

import (
	"cmp"
	"strings"
)

type environment struct {
	name     string
	policy   *branchPolicy
	timer    int
	branches []fields
}

type branchPolicy struct {
	Protected bool `json:"protected_branches"`
	Custom    bool `json:"custom_branch_policies"`
}

func (c *call) environment() (*environment, error) {
	return first(c.environments, func(e *environment) bool { return strings.EqualFold(e.name, c.r.PathValue("name")) })
}

func onEnvironment(handle func(*call, *environment) (any, error)) func(*call) (any, error) {
	return on((*call).environment, handle)
}

func (c *call) getEnvironment(e *environment) (any, error) {
	id, rules := idOf(e.name), []fields{}
	if e.timer > 0 {
		rules = append(rules, fields{"id": id, "node_id": nodeID("GA", id), "type": "wait_timer", "wait_timer": e.timer})
	}
	if e.policy != nil {
		rules = append(rules, fields{"id": id + 1, "node_id": nodeID("GA", id+1), "type": "branch_policy"})
	}
	return fields{
		"id": id, "node_id": nodeID("EN", id), "name": e.name, "url": c.repoURL("/environments/%s", e.name), "html_url": c.htmlURL() + "/deployments",
		"created_at": c.created, "updated_at": c.created, "protection_rules": rules, "deployment_branch_policy": e.policy,
	}, nil
}

func (c *call) putEnvironment() (any, error) {
	body, err := decode[struct {
		Timer  int           `json:"wait_timer"`
		Policy *branchPolicy `json:"deployment_branch_policy"`
	}](c)
	switch {
	case err != nil:
		return nil, err
	case body.Policy != nil && body.Policy.Custom == body.Policy.Protected:
		return nil, invalid("protected_branches and custom_branch_policies cannot have the same value")
	case body.Policy != nil && c.freePlan:
		return nil, invalid("Failed to create the environment protection rule. Please ensure the billing plan supports it.")
	}
	e, err := c.environment()
	if err != nil {
		e = &environment{name: c.r.PathValue("name")}
		c.environments = append(c.environments, e)
	}
	e.policy, e.timer = body.Policy, body.Timer
	return c.getEnvironment(e)
}

func (e *environment) namesBranches() bool { return e.policy != nil && e.policy.Custom }

func (c *call) listBranchPolicies(e *environment) (any, error) {
	if !e.namesBranches() {
		return nil, errNotFound
	}
	return fields{"total_count": len(e.branches), "branch_policies": page(c, orEmpty(e.branches))}, nil
}

func (c *call) createBranchPolicy(e *environment) (any, error) {
	body, err := decode[struct{ Name, Type string }](c)
	if err != nil {
		return nil, err
	} else if !e.namesBranches() {
		return nil, errNotFound
	}
	policy := fields{"id": c.nextID(), "name": body.Name, "type": cmp.Or(body.Type, "branch")}
	e.branches = append(e.branches, policy)
	return policy, nil
}
