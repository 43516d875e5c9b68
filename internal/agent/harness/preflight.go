package harness

import (
	"context"
	"slices"
	"sync"
	"time"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/ledger"
)

const (
	probePrompt = "Reply with exactly one word: pong"
	// maxProbeRequests lets a harness ask again after a broken reply, but not for ever.
	maxProbeRequests = 4
	// ProbeTimeout is how long a probe may take unless the caller says otherwise.
	ProbeTimeout = 2 * time.Minute
	// unattendedProbeTimeout is longer, so that a job waits for a busy provider and not for a person.
	unattendedProbeTimeout = 10 * time.Minute
)

// Probe proves with one short exchange that the task's model can be reached
// through its harness. It ignores the task's prompt.
func Probe(ctx context.Context, t Task) (ledger.Usage, error) {
	out := probe(ctx, t, unattendedProbeTimeout)
	return out.usage, out.err()
}

func probe(ctx context.Context, t Task, timeout time.Duration) outcome {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	t.Prompt = probePrompt
	t.Schema = nil
	if most := t.Spent.Requests + maxProbeRequests; t.Budget.Requests == 0 || t.Budget.Requests > most {
		t.Budget.Requests = most
	}
	return attempt(ctx, t, probing)
}

// Report says whether the selected models are ready. Its JSON is a published format.
type Report struct {
	SchemaVersion int                    `json:"schema_version"`
	Status        string                 `json:"status"`
	ReasonCode    string                 `json:"reason_code"`
	Models        map[string]ModelReport `json:"models"`

	Classes ClassNames `json:"classes"`
	// ResolvedClasses lists only the reviewers that were verified.
	ResolvedClasses       ClassNames `json:"resolved_classes"`
	ReviewerCandidates    []string   `json:"reviewer_candidates"`
	ReviewersMode         string     `json:"reviewers_mode"`
	RequiredFailures      []string   `json:"required_failures"`
	UnavailableCandidates []string   `json:"unavailable_candidates"`

	ReviewerFamilies    []string `json:"reviewer_families"`
	ReviewerFamilyCount int      `json:"reviewer_family_count"`
	ReviewFamiliesMin   int      `json:"review_families_min"`
	FamilyGate          bool     `json:"family_gate"`
	Warnings            []string `json:"warnings"`
}

// Passed reports whether every required model and enough reviewer families were verified.
func (r *Report) Passed() bool { return len(r.RequiredFailures) == 0 && r.FamilyGate }

// ClassNames is the config's classes. Reviewers is a list of keys, or "all".
type ClassNames struct {
	Planner   *string  `json:"planner"`
	Executors []string `json:"executors"`
	Reviewers any      `json:"reviewers"`
}

// ModelReport is the outcome of one model's probe.
type ModelReport struct {
	Harness   catalog.Harness `json:"harness"`
	Requested Identity        `json:"requested"`
	// Observed holds only ids that the catalog knows.
	Observed   []Identity `json:"observed"`
	Status     string     `json:"status"`
	ReasonCode Reason     `json:"reason_code"`
	SessionID  *string    `json:"session_id"`
	Resumable  bool       `json:"resumable"`
	Resume     []string   `json:"resume"`

	// Problem explains a failure to a person.
	Problem string `json:"-"`
}

// Identity names a model. The provider of an observed model is never known.
type Identity struct {
	Provider *string `json:"provider"`
	ModelID  string  `json:"model_id"`
}

// Preflight probes every selected model once, side by side, each within the
// timeout. base supplies the directory and the environment.
func Preflight(ctx context.Context, cfg *config.Config, base Task, timeout time.Duration) *Report {
	keys := cfg.Classes.Selected()
	outcomes := make([]outcome, len(keys))
	var probes sync.WaitGroup
	for i, key := range keys {
		task := base
		task.Model = cfg.Models[key]
		probes.Go(func() { outcomes[i] = probe(ctx, task, timeout) })
	}
	probes.Wait()

	r := newReport(cfg)
	families := map[string]string{}
	for i, key := range keys {
		r.Models[key] = modelReport(cfg.Models, cfg.Models[key], outcomes[i])
		switch {
		case outcomes[i].failure == nil:
			families[key] = catalog.Family(outcomes[i].usage.Observed)
		case cfg.Classes.Required(key):
			r.RequiredFailures = append(r.RequiredFailures, key)
		default:
			r.UnavailableCandidates = append(r.UnavailableCandidates, key)
		}
	}
	verified := []string{}
	for _, key := range cfg.Classes.Reviewers {
		family, ok := families[key]
		if ok {
			verified = append(verified, key)
		}
		if ok && family == "" {
			r.Warnings = append(r.Warnings, "reviewer "+key+" is of no known family, so it adds none")
		} else if ok && !slices.Contains(r.ReviewerFamilies, family) {
			r.ReviewerFamilies = append(r.ReviewerFamilies, family)
		}
	}
	slices.Sort(r.ReviewerFamilies)
	r.ResolvedClasses.Reviewers, r.ReviewerFamilyCount = verified, len(r.ReviewerFamilies)
	r.FamilyGate = r.ReviewerFamilyCount >= r.ReviewFamiliesMin
	switch {
	case r.Passed():
		r.Status, r.ReasonCode = "passed", "ready"
	case len(r.RequiredFailures) > 0:
		r.Status, r.ReasonCode = "failed", "required_models_unavailable"
	default:
		r.Status, r.ReasonCode = "failed", "insufficient_review_families"
	}
	return r
}

// newReport starts every list empty, so that none is null in JSON.
func newReport(cfg *config.Config) *Report {
	reviewers := append([]string{}, cfg.Classes.Reviewers...)
	classes := ClassNames{orNull(cfg.Classes.Planner), append([]string{}, cfg.Classes.Executors...), reviewers}
	r := &Report{
		SchemaVersion: 1, Models: map[string]ModelReport{},
		Classes: classes, ResolvedClasses: classes, ReviewerCandidates: reviewers, ReviewersMode: "explicit",
		RequiredFailures: []string{}, UnavailableCandidates: []string{}, ReviewerFamilies: []string{},
		ReviewFamiliesMin: cfg.ReviewFamiliesMin, Warnings: append([]string{}, cfg.Warnings...),
	}
	if cfg.Classes.AllReviewers {
		r.Classes.Reviewers, r.ReviewersMode = "all", "all"
	}
	return r
}

func modelReport(known catalog.Catalog, m catalog.Model, out outcome) ModelReport {
	r := ModelReport{Harness: out.harness, Requested: Identity{new(providerName(m, out.harness)), m.ID}, ReasonCode: Verified, SessionID: orNull(out.session)}
	if out.failure != nil {
		r.ReasonCode, r.Problem = out.failure.Reason, out.failure.Message
	}
	r.Status = r.ReasonCode.Status()
	if slices.ContainsFunc(known.Keys(), func(key string) bool { return catalog.Same(known[key].ID, out.usage.Observed) }) {
		r.Observed = []Identity{{ModelID: out.usage.Observed}}
	}
	if out.session != "" {
		r.Resumable, r.Resume = true, adapters[out.harness].resume(out.session)
	}
	return r
}

// providerName is what a harness calls the model's provider.
func providerName(m catalog.Model, harness catalog.Harness) string {
	switch {
	case m.Provider == "openai" && (harness == catalog.Codex || harness == catalog.Hermes):
		return "openai-codex"
	case m.Provider == "bedrock" && harness == catalog.OpenCode:
		return "amazon-bedrock"
	}
	return m.Provider
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
