package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/internal/agent/gateway"
)

// Skill is an installed workflow that a harness loads for one run.
type Skill struct {
	Name string
	// Root is the whole installation, and Folder the skill's own within it.
	Root, Folder string
	// Roles are the skill's subagents, each bound to one model.
	Roles []Role
}

// Role is a subagent with its model.
type Role struct {
	Name  string
	Model catalog.Model
}

// SkillRun is all that is known about a skill's run.
type SkillRun struct {
	Text, Session string
	// Usage names the task's own model, and counts what every role spent.
	Usage ledger.Usage
	// Observed holds, by catalog key, the id that each model which answered stated.
	Observed map[string]string
}

// loadedSkill is a skill with a session for each model of its roles, other than the task's own.
type loadedSkill struct {
	Skill
	others map[string]*session
}

// RunSkill is Run with a skill loaded. Each model has a gateway of its own. The
// task's model gets half of what is left of the budget, and the others share the rest.
func RunSkill(ctx context.Context, t Task, skill Skill) (SkillRun, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	others := map[string]*session{}
	t.skill = &loadedSkill{skill, others}
	t.Login = false
	for _, role := range skill.Roles {
		if role.Model.Key != t.Model.Key {
			others[role.Model.Key] = &session{Task: Task{Model: role.Model, Getenv: t.Getenv, Watch: t.Watch}}
		}
	}
	share, err := t.setAside(len(others))
	for _, other := range others {
		if err == nil {
			other.Budget = share
			other.gateway, err = gateway.Start(ctx, other.gatewayOptions(stop))
		}
	}
	out := outcome{usage: t.Spent}
	if err == nil {
		out = attempt(ctx, t, editing)
		err = out.err()
	}

	run := SkillRun{Text: out.text, Session: out.session, Usage: out.usage, Observed: map[string]string{t.Model.Key: out.usage.Observed}}
	for key, other := range others {
		if other.gateway == nil {
			continue
		}
		usage, verdict := other.gateway.Close()
		run.Usage.Add(usage)
		run.Observed[key] = usage.Observed
		// A role need not run. One that did must be proven.
		if verdict != nil && !errors.Is(verdict, gateway.ErrUnused) {
			err = other.gatewayFailure(fmt.Errorf("model %s: %w", key, verdict))
		}
	}
	return run, err
}

// setAside takes half of what is left out of the task's budget, and returns each other model's share of it.
func (t *Task) setAside(others int) (share ledger.Budget, err error) {
	if others == 0 {
		return share, nil
	}
	whole := t.Budget
	spent := t.Spent
	share.Requests = max(whole.Requests-spent.Requests, 0) / 2 / others
	share.Tokens = max(whole.Tokens-spent.Tokens(), 0) / 2 / int64(others)
	share.USD = max(whole.USD-spent.USD, 0) / 2 / float64(others)
	// A cap of zero would be none.
	noRequests := whole.Requests > 0 && share.Requests == 0
	noTokens := whole.Tokens > 0 && share.Tokens == 0
	noMoney := whole.USD > 0 && share.USD == 0
	if noRequests || noTokens || noMoney {
		return share, failure(BudgetSpent, "what is left of the budget is too little to share among the skill's models")
	}
	t.Budget.Requests -= share.Requests * others
	t.Budget.Tokens -= share.Tokens * int64(others)
	t.Budget.USD -= share.USD * float64(others)
	return share, nil
}

// sessionOf returns the session whose gateway serves a role of the skill.
func (s *session) sessionOf(role Role) *session { return cmp.Or(s.skill.others[role.Model.Key], s) }

// show lets a jailed harness reach the installation and the roles' gateways.
func (k *loadedSkill) show(p *Process) {
	root := k.Root
	// An npm package's dependencies lie beside it.
	if parent := filepath.Dir(root); filepath.Base(parent) == "node_modules" {
		root = parent
	}
	p.Visible = append(p.Visible, root)
	for _, other := range k.others {
		p.Gateways = append(p.Gateways, other.gateway.Addr)
	}
}
