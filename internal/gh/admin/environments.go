package admin

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-github/v66/github"

	"planlane/internal/gh"
)

// Environment is who can reach an environment's secrets.
type Environment struct {
	// Listed is set if only the branches and tags in Patterns may use it.
	Listed   bool
	Patterns []Pattern
	// Bare is set if it has no rule at all, as when a workflow made it by naming it.
	Bare bool
	// Delays is set if a job must wait for a person or a timer.
	Delays bool
}

// Pattern names the branches or tags that may use an environment.
type Pattern struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// ConfinedTo reports whether only this branch may use the environment.
func (e *Environment) ConfinedTo(branch string) bool {
	return len(e.Patterns) == 1 && e.Patterns[0].Name == branch && e.Patterns[0].Type != "tag"
}

// Admits reports whether one of the patterns matches the branch.
func (e *Environment) Admits(branch string) bool {
	return slices.ContainsFunc(e.Patterns, func(p Pattern) bool { return p.Type != "tag" && doublestar.MatchUnvalidated(p.Name, branch) })
}

// Environment returns nil if there is none of that name.
func (c *Client) Environment(ctx context.Context, name string) (*Environment, error) {
	reply, _, err := c.rest.Repositories.GetEnvironment(ctx, c.Owner, c.Name, url.PathEscape(name))
	if err != nil {
		return nil, gh.IgnoreNotFound(err)
	}
	policy := reply.GetDeploymentBranchPolicy()
	e := &Environment{Listed: policy.GetCustomBranchPolicies()}
	e.Bare = len(reply.ProtectionRules) == 0 && !e.Listed && !policy.GetProtectedBranches()
	e.Delays = slices.ContainsFunc(reply.ProtectionRules, func(rule *github.ProtectionRule) bool {
		return rule.GetType() == "wait_timer" || rule.GetType() == "required_reviewers"
	})
	if !e.Listed {
		return e, nil
	}
	e.Patterns, err = gh.Pages(func(page *github.ListOptions) ([]Pattern, *github.Response, error) {
		var reply struct {
			Patterns []Pattern `json:"branch_policies"`
		}
		response, err := c.call(ctx, http.MethodGet, patternsOf(name)+pageQuery(page), nil, &reply)
		return reply.Patterns, response, err
	})
	return e, err
}

func patternsOf(environment string) string {
	return below("environments", environment) + "/deployment-branch-policies"
}

// CloseEnvironment creates or resets an environment, so that only listed branches may use it.
func (c *Client) CloseEnvironment(ctx context.Context, name string) error {
	body := struct {
		Policy github.BranchPolicy `json:"deployment_branch_policy"`
	}{github.BranchPolicy{ProtectedBranches: new(false), CustomBranchPolicies: new(true)}}
	_, err := c.call(ctx, http.MethodPut, below("environments", name), body, nil)
	return err
}

// AdmitBranch lists a branch among those that may use an environment.
func (c *Client) AdmitBranch(ctx context.Context, environment, branch string) error {
	_, err := c.call(ctx, http.MethodPost, patternsOf(environment), Pattern{branch, "branch"}, nil)
	return err
}

// EnvironmentSecrets lists the names of an environment's secrets.
func (c *Client) EnvironmentSecrets(ctx context.Context, environment string) ([]string, error) {
	found, err := c.secrets(ctx, below("environments", environment)+"/secrets")
	return found, gh.IgnoreNotFound(err)
}

// SharedSecrets lists the names of the secrets that a workflow on any branch can read.
func (c *Client) SharedSecrets(ctx context.Context) ([]string, error) {
	own, err := c.secrets(ctx, "actions/secrets")
	if err != nil || !c.organization {
		return own, err
	}
	inherited, err := c.secrets(ctx, "actions/organization-secrets")
	return append(own, inherited...), err
}

func (c *Client) secrets(ctx context.Context, path string) ([]string, error) {
	return gh.Pages(func(page *github.ListOptions) (found []string, _ *github.Response, _ error) {
		var reply github.Secrets
		response, err := c.call(ctx, http.MethodGet, path+pageQuery(page), nil, &reply)
		for _, secret := range reply.Secrets {
			found = append(found, secret.Name)
		}
		return found, response, err
	})
}
