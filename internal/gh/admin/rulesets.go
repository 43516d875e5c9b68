package admin

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"planlane/internal/gh"
)

// RuleType is a kind of rule in a ruleset.
type RuleType string

// The rules that Planlane sets or looks for.
const (
	NoCreation     RuleType = "creation"
	NoUpdate       RuleType = "update"
	NoDeletion     RuleType = "deletion"
	NoForcePush    RuleType = "non_fast_forward"
	RequiresChecks RuleType = "required_status_checks"
	RequiresReview RuleType = "pull_request"
)

// Ruleset is a set of rules for some branches.
type Ruleset struct {
	ID          int64  `json:"id,omitempty"`
	Name        string `json:"name"`
	Target      string `json:"target"`
	Enforcement string `json:"enforcement"`
	// Bypass is nil unless the token may edit the ruleset.
	Bypass     []Actor `json:"bypass_actors"`
	Conditions struct {
		Branches Branches `json:"ref_name"`
	} `json:"conditions"`
	Rules []Rule `json:"rules"`

	// SourceType is Repository, Organization or Enterprise.
	SourceType string `json:"source_type,omitempty"`
	// OwnBypass says when the token's owner may bypass the rules.
	OwnBypass string `json:"current_user_can_bypass,omitempty"`
}

// Branches are the patterns of the refs that a ruleset covers.
type Branches struct {
	Include []string `json:"include"`
	Exclude []string `json:"exclude"`
}

// Actor is someone who may bypass a ruleset.
type Actor struct {
	ID   *int64 `json:"actor_id"`
	Type string `json:"actor_type"`
	Mode string `json:"bypass_mode"`
}

// Admins are the repository's admins, whose role has the same id everywhere.
func Admins() Actor { return Actor{new(int64(5)), "RepositoryRole", "always"} }

// AppActor is the App with this id.
func AppActor(id int64) Actor { return Actor{&id, "Integration", "always"} }

// Is reports whether both are the same actor, in any mode.
func (a Actor) Is(other Actor) bool {
	haveIDs := a.ID != nil && other.ID != nil
	return haveIDs && a.Type == other.Type && *a.ID == *other.ID
}

// AppID is zero unless the actor is an App.
func (a Actor) AppID() int64 {
	if a.ID != nil && a.Is(AppActor(*a.ID)) {
		return *a.ID
	}
	return 0
}

// Rule is one rule of a ruleset.
type Rule struct {
	Type       RuleType   `json:"type"`
	Parameters Parameters `json:"parameters,omitzero"`
	// Ruleset is set in the rules of a branch.
	Ruleset int64 `json:"ruleset_id,omitempty"`
}

// Parameters are those of the rules RequiresChecks and RequiresReview.
type Parameters struct {
	Checks         []Check `json:"required_status_checks"`
	UpToDate       bool    `json:"strict_required_status_checks_policy"`
	NotWhenCreated bool    `json:"do_not_enforce_on_create"`
	Approvals      int     `json:"required_approving_review_count,omitempty"`
}

// Check is a required status. With an App, only that App's counts.
type Check struct {
	Context string `json:"context"`
	App     int64  `json:"integration_id,omitempty"`
}

// NewRuleset returns an active ruleset.
func NewRuleset(name string, branches Branches, bypass []Actor, rules ...Rule) Ruleset {
	r := Ruleset{Name: name, Target: "branch", Enforcement: "active", Bypass: orEmpty(bypass), Rules: rules}
	r.Conditions.Branches = Branches{branches.Include, orEmpty(branches.Exclude)}
	return r
}

// orEmpty keeps an empty list from being sent as null.
func orEmpty[T any](items []T) []T { return append([]T{}, items...) }

// Rulesets lists the rulesets, the organization's too, without their rules.
func (c *Client) Rulesets(ctx context.Context) ([]Ruleset, error) {
	return list[Ruleset](ctx, c, "rulesets")
}

// CreateRuleset adds a ruleset.
func (c *Client) CreateRuleset(ctx context.Context, ruleset Ruleset) error {
	_, err := c.call(ctx, http.MethodPost, "rulesets", ruleset, nil)
	return err
}

// SetBypass replaces who may bypass a ruleset, and leaves the rest of it as it is.
func (c *Client) SetBypass(ctx context.Context, ruleset int64, actors []Actor) error {
	body := struct {
		Bypass []Actor `json:"bypass_actors"`
	}{orEmpty(actors)}
	_, err := c.call(ctx, http.MethodPut, fmt.Sprint("rulesets/", ruleset), body, nil)
	return err
}

// RulesetsOn returns, in full, each ruleset that is in force on a branch, which need not exist.
func (c *Client) RulesetsOn(ctx context.Context, branch string) ([]Ruleset, error) {
	rules, err := list[Rule](ctx, c, below("rules/branches", branch))
	var rulesets []Ruleset
	for _, rule := range rules {
		if slices.ContainsFunc(rulesets, func(r Ruleset) bool { return r.ID == rule.Ruleset }) {
			continue
		}
		var ruleset Ruleset
		if _, err := c.call(ctx, http.MethodGet, fmt.Sprint("rulesets/", rule.Ruleset), nil, &ruleset); err != nil {
			return nil, err
		}
		rulesets = append(rulesets, ruleset)
	}
	return rulesets, err
}

// Checks are the statuses that the ruleset requires.
func (r Ruleset) Checks() (checks []Check) {
	for _, rule := range r.Rules {
		checks = append(checks, rule.Parameters.Checks...)
	}
	return checks
}

// NeedsApproval reports whether the ruleset has a person review each pull request.
func (r Ruleset) NeedsApproval() bool {
	return slices.ContainsFunc(r.Rules, func(rule Rule) bool { return rule.Parameters.Approvals > 0 })
}

// Protection is what rulesets and classic branch protection together ask of a change to a branch.
type Protection struct {
	Rulesets []Ruleset
	Checks   []Check
	// Classic is set if classic protection is on.
	Classic bool
}

// Protection reads a branch's protection.
func (c *Client) Protection(ctx context.Context, branch string) (p Protection, err error) {
	if p.Rulesets, err = c.RulesetsOn(ctx, branch); err != nil {
		return p, err
	}
	for _, ruleset := range p.Rulesets {
		p.Checks = append(p.Checks, ruleset.Checks()...)
	}
	var reply struct {
		Protection struct {
			Enabled  bool
			Required struct {
				Checks []struct {
					Context string
					App     int64 `json:"app_id"`
				}
			} `json:"required_status_checks"`
		}
	}
	_, err = c.call(ctx, http.MethodGet, below("branches", branch), nil, &reply)
	p.Classic = reply.Protection.Enabled
	for _, check := range reply.Protection.Required.Checks {
		// Classic protection writes -1 for any App.
		p.Checks = append(p.Checks, Check{check.Context, max(check.App, 0)})
	}
	return p, gh.IgnoreNotFound(err)
}

// ClassicApprovals is how many approvals a branch's classic protection asks for. Only an admin may read it.
func (c *Client) ClassicApprovals(ctx context.Context, branch string) (int, error) {
	var reply struct {
		Reviews Parameters `json:"required_pull_request_reviews"`
	}
	_, err := c.call(ctx, http.MethodGet, below("branches", branch)+"/protection", nil, &reply)
	return reply.Reviews.Approvals, err
}
