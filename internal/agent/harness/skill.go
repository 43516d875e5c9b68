package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tidwall/sjson"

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
	t.skill, t.Login = &loadedSkill{skill, map[string]*session{}}, false
	others := t.skill.others
	for _, role := range skill.Roles {
		if role.Model.Key != t.Model.Key {
			others[role.Model.Key] = &session{Task: Task{Model: role.Model}}
		}
	}
	share, err := t.setAside(len(others))
	for _, other := range others {
		if err == nil {
			other.gateway, err = gateway.Start(ctx, gatewayOptions(other.Model, t.Getenv, share, ledger.Usage{}, stop))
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
		// A role need not run. One that did must be proven.
		if run.Observed[key] = usage.Observed; verdict != nil && !errors.Is(verdict, gateway.ErrUnused) {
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
	whole, spent := t.Budget, t.Spent
	share.Requests = max(whole.Requests-spent.Requests, 0) / 2 / others
	share.Tokens = max(whole.Tokens-spent.Tokens(), 0) / 2 / int64(others)
	share.USD = max(whole.USD-spent.USD, 0) / 2 / float64(others)
	// A cap of zero would be none.
	if whole.Requests > 0 && share.Requests == 0 || whole.Tokens > 0 && share.Tokens == 0 || whole.USD > 0 && share.USD == 0 {
		return share, failure(BudgetSpent, "what is left of the budget is too little to share among the skill's models")
	}
	t.Budget.Requests -= share.Requests * others
	t.Budget.Tokens -= share.Tokens * int64(others)
	t.Budget.USD -= share.USD * float64(others)
	return share, nil
}

// sessionOf returns the session whose gateway serves a role.
func (k *loadedSkill) sessionOf(root *session, role Role) *session {
	return cmp.Or(k.others[role.Model.Key], root)
}

// load adds the skill to a harness's invocation.
func (k *loadedSkill) load(s *session, call *invocation) {
	if call.files == nil {
		call.files = map[string]string{}
	}
	switch s.harness {
	case catalog.OpenCode:
		k.loadInOpenCode(s, call)
	case catalog.Hermes:
		call.args = append(call.args, "--skills", k.Name)
		call.args[slices.Index(call.args, "--toolsets")+1] += ",skills"
		// Hermes looks for skills only below folders that its config names.
		const name = ".hermes/config.yaml"
		// The path is fixed and the value is plain, so this cannot fail.
		call.files[name], _ = sjson.Set(call.files[name], "skills.external_dirs", []string{filepath.Join(k.Root, "skills")})
	default:
		roles := object{}
		for _, role := range k.Roles {
			bound := k.sessionOf(s, role)
			roles[role.Name] = object{"model": role.Model.ID, "api": role.Model.API, "url": bound.url(), "token": bound.gateway.Token}
		}
		call.env = append(call.env, "PLANLANE_SKILL="+k.Folder, "PLANLANE_ROLES="+roles.String())
	}
}

// loadInOpenCode loads oh-my-openagent's plugin, which brings the skill and its subagents.
func (k *loadedSkill) loadInOpenCode(s *session, call *invocation) {
	providers, agents := object{}, object{}
	for _, role := range k.Roles {
		name := "planlane-" + role.Model.Key
		providers[name] = k.sessionOf(s, role).openCodeProvider()
		agent := object{"model": name + "/" + role.Model.ID}
		if role.Model.Effort != "" {
			agent["variant"] = role.Model.Effort
		}
		agents[role.Name] = agent
	}
	call.files[".config/opencode/opencode.json"] = object{"plugin": []string{"file://" + filepath.ToSlash(k.Root) + "/dist/index.js"}, "provider": providers}.String()
	// Its fallbacks would choose models that nobody selected, and its servers need the network.
	call.files[".omo/omo.jsonc"] = object{"[opencode]": object{
		"agents": agents, "model_fallback": false, "runtime_fallback": false, "auto_update": false, "telemetry": false,
		"model_capabilities": object{"enabled": false}, "disabled_hooks": []string{"comment-checker", "auto-update-checker"},
		"disabled_mcps": []string{"websearch", "context7", "grep_app", "lsp", "codegraph"},
	}}.String()
	// The plugin brings tools of its own, and puts its rules before a wildcard that would then deny them. The jail confines it.
	call.env = append(call.env, "OPENCODE_PERMISSION="+object{"*": "allow", "question": "deny"}.String())
	call.args = slices.DeleteFunc(call.args, func(argument string) bool { return argument == "--pure" })
}

// show lets a jailed harness reach the installation and the roles' gateways.
func (k *loadedSkill) show(p *Process) {
	root := k.Root
	// An npm package's dependencies lie beside it.
	if parent := filepath.Dir(root); filepath.Base(parent) == "node_modules" {
		root = parent
	}
	p.Programs = append(p.Programs, root)
	for _, other := range k.others {
		p.Relays = append(p.Relays, other.gateway.Addr)
	}
}
