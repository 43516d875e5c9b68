package native

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/internal/agent/harness"
)

// Decision says who plans.
type Decision string

// Delegate hands the work to a native planner. Under Owned and Fallback it is Planlane's.
const (
	Delegate Decision = "delegate"
	Owned    Decision = "owned"
	Fallback Decision = "fallback"
	Blocked  Decision = "blocked"
)

// Reason is the gate behind a decision.
type Reason string

// The names are thunderkit's, so that its tools can read the record.
const (
	Compatible        Reason = "compatible"
	Disabled          Reason = "disabled"
	OwnedPolicy       Reason = "owned_policy"
	PeerMissing       Reason = "peer_missing"
	UnsupportedHost   Reason = "unsupported_host"
	VersionMismatch   Reason = "version_mismatch"
	SourceMismatch    Reason = "source_mismatch"
	CapabilityMissing Reason = "capability_missing"
	ModelMismatch     Reason = "model_mismatch"
	MissingEvidence   Reason = "missing_evidence"
	InvalidConfig     Reason = "invalid_config"
)

// Host is the machine on which a route is worked out.
type Host struct {
	// Dir is the repository's root.
	Dir    string
	Getenv func(string) string
	// Unconfined says why no jail can start here, or is empty.
	Unconfined string
}

// Route is a decision, with the models that it binds.
type Route struct {
	Decided
	Bindings Bindings `json:"bindings"`
}

// Decided is a routing decision and its reason.
type Decided struct {
	Decision Decision `json:"decision"`
	Reason   Reason   `json:"reason_code"`
	Detail   string   `json:"detail"`
	// Target is nil unless the decision is Delegate.
	Target *Target `json:"target"`
	// NotAdmitted are the native planners that were tried and failed a gate.
	NotAdmitted []Refusal `json:"not_admitted"`
}

// Target is the native planner that was admitted.
type Target struct {
	Ecosystem config.Ecosystem `json:"ecosystem"`
	Package   string           `json:"package"`
	Version   string           `json:"version"`
	SkillName string           `json:"skill_name"`
	Selector  string           `json:"selector"`
	Host      catalog.Harness  `json:"host"`
}

// Refusal is a native planner with the gate that it failed.
type Refusal struct {
	Ecosystem config.Ecosystem `json:"ecosystem"`
	Reason    Reason           `json:"reason_code"`
	Detail    string           `json:"detail"`
}

// Bindings are the models that the config selects, and those that the route would run.
type Bindings struct {
	Requested config.ClassNames `json:"requested"`
	Effective []Slot            `json:"effective"`
}

// Slot is one agent of a planner, with its model.
type Slot struct {
	Slot     string  `json:"slot"`
	Class    string  `json:"class"`
	Model    string  `json:"model"`
	Provider string  `json:"provider"`
	ModelID  string  `json:"model_id"`
	Effort   *string `json:"effort"`
}

func slot(name, class string, m catalog.Model) Slot {
	return Slot{name, class, m.Key, m.Provider, m.ID, orNull(m.Effort)}
}

// models returns the key of each model that is bound, once.
func (r Route) models() (keys []string) {
	for _, s := range r.Bindings.Effective {
		keys = append(keys, s.Model)
	}
	return plan.Distinct(keys)
}

// Resolve decides who plans. It reads files, and runs and installs nothing.
func Resolve(cfg *config.Config, host Host, a planning.Assignment) Route {
	classes := cfg.Classes
	r := Route{Decided{NotAdmitted: []Refusal{}}, Bindings{Requested: classes.Names()}}
	decide := func(decision Decision, reason Reason, format string, arguments ...any) Route {
		r.Decision = decision
		r.Reason = reason
		r.Detail = fmt.Sprintf(format, arguments...)
		if decision == Blocked {
			r.Bindings.Effective = []Slot{}
		}
		return r
	}
	if classes.Planner == "" {
		return decide(Blocked, InvalidConfig, "no planner is selected, and none is a default; set classes.planner in %s", config.Path)
	}
	r.Bindings.Effective = []Slot{slot("root", "planner", cfg.Models[classes.Planner])}

	// A native planner keeps the work that it has begun. No other may take it over.
	enabled := cfg.Delegation.Enabled()
	held := a.Artifact()
	owner := planning.Owner(held)
	if owner == "" && !a.InPlace() {
		owner, held = unfinishedWork(host.Dir, enabled)
	}
	for _, ecosystem := range enabled {
		ownedByAnother := owner != "" && ecosystem != owner
		if ownedByAnother || a.InPlace() {
			continue
		}
		target, roles, refused := admit(cfg, host, ecosystem)
		if refused == nil {
			r.Target = target
			r.Bindings.Effective = append(r.Bindings.Effective, roles...)
			return decide(Delegate, Compatible, "%s %s has its pinned files, and its models are bound", target.Package, target.Version)
		}
		refused.Ecosystem = ecosystem
		r.NotAdmitted = append(r.NotAdmitted, *refused)
	}

	switch {
	case owner != "":
		why := Refusal{Reason: MissingEvidence, Detail: "the config does not enable it"}
		if len(r.NotAdmitted) > 0 {
			why = r.NotAdmitted[0]
		}
		return decide(Blocked, why.Reason, "%s belongs to %s, which cannot take it up: %s; fix that, or delete that file and any plan derived from it",
			held, peers[owner].pkg, why.Detail)
	case cfg.Delegation.Mode == config.DelegationOff:
		return decide(Owned, Disabled, "delegation is off")
	case len(enabled) == 0:
		return decide(Owned, OwnedPolicy, "no native planner is enabled")
	case len(r.NotAdmitted) == 0:
		return decide(Owned, OwnedPolicy, "%s is in a format that no native planner writes", a.Path)
	}
	// A peer for another harness says the least about why there was no handoff.
	telling := r.NotAdmitted[max(slices.IndexFunc(r.NotAdmitted, func(c Refusal) bool { return c.Reason != UnsupportedHost }), 0)]
	return decide(Fallback, telling.Reason, "%s", telling.Detail)
}

// admit applies every gate to one native planner, and returns the slots of its subagents.
func admit(cfg *config.Config, host Host, ecosystem config.Ecosystem) (*Target, []Slot, *Refusal) {
	p := peers[ecosystem]
	pinned := cfg.Delegation.Peers[ecosystem]
	model := cfg.Models[cfg.Classes.Planner]
	// A custom harness can stand in for any host.
	at := slices.IndexFunc(model.Harnesses, func(h catalog.Harness) bool { return h == p.host || h.IsCustom() })
	switch {
	case at < 0:
		return nil, nil, refuse(UnsupportedHost, "%s runs on %s, and the harness of %s is %s", p.pkg, p.host, model.Key, model.Harnesses[0])
	case pinned.Root == "":
		return nil, nil, refuse(MissingEvidence, "peers.%s pins no files; `planlane plan --pin %[1]s=FOLDER` prints them", ecosystem)
	}
	if refused := p.verify(host, pinned); refused != nil {
		return nil, nil, refused
	}
	for _, program := range p.programs {
		if model.Harnesses[at] == p.host && harness.FindProgram(program, host.Getenv("PATH")) == "" {
			return nil, nil, refuse(CapabilityMissing, "%s needs %s on PATH", p.pkg, program)
		}
	}
	if host.Unconfined != "" {
		return nil, nil, refuse(CapabilityMissing, "a native planner runs commands, so it needs the jail, and %s", host.Unconfined)
	}
	if !model.HasKey(host.Getenv) {
		return nil, nil, refuse(MissingEvidence, "%s is not set, so no gateway could prove that %s answers", model.KeyEnv, model.Key)
	}
	executors, refused := bind(cfg, host, "executors", cfg.Classes.Executors, p.executors)
	if refused != nil {
		return nil, nil, refused
	}
	candidates := cfg.Classes.Reviewers
	if cfg.Classes.AllReviewers {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(key string) bool { return !cfg.Models[key].HasKey(host.Getenv) })
		candidates = candidates[:min(len(candidates), len(p.reviewers))]
	}
	reviewers, refused := bind(cfg, host, "reviewers", candidates, p.reviewers)
	return &Target{ecosystem, p.pkg, pinned.Version, skillName, p.selector, model.Harnesses[at]}, slices.Concat(executors, reviewers), refused
}

// bind gives each subagent a model of its class, in order, so that every selected one has a place.
func bind(cfg *config.Config, host Host, class string, keys, agents []string) (slots []Slot, _ *Refusal) {
	if len(agents) > 0 && (len(keys) == 0 || len(keys) > len(agents)) {
		return nil, refuse(ModelMismatch, "classes.%s selects %s, and the subagents %s can hold from one to %d",
			class, cmp.Or(strings.Join(keys, ", "), "no model"), strings.Join(agents, ", "), len(agents))
	}
	for i, agent := range agents {
		model := cfg.Models[keys[i%len(keys)]]
		if !model.HasKey(host.Getenv) {
			return nil, refuse(MissingEvidence, "%s is not set, so the subagent %s cannot be bound to %s", model.KeyEnv, agent, model.Key)
		}
		slots = append(slots, slot(agent, class, model))
	}
	return slots, nil
}
