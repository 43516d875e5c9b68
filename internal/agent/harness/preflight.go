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

	Classes config.ClassNames `json:"classes"`
	// ResolvedClasses lists only the reviewers that were verified.
	ResolvedClasses       config.ClassNames `json:"resolved_classes"`
	ReviewerCandidates    []string          `json:"reviewer_candidates"`
	ReviewersMode         string            `json:"reviewers_mode"`
	RequiredFailures      []string          `json:"required_failures"`
	UnavailableCandidates []string          `json:"unavailable_candidates"`

	ReviewerFamilies    []string `json:"reviewer_families"`
	ReviewerFamilyCount int      `json:"reviewer_family_count"`
	ReviewFamiliesMin   int      `json:"review_families_min"`
	FamilyGate          bool     `json:"family_gate"`
	Warnings            []string `json:"warnings"`
}

// Passed reports whether every required model and enough reviewer families were verified.
func (r *Report) Passed() bool { return len(r.RequiredFailures) == 0 && r.FamilyGate }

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

	// Every list starts empty, so that none is null in JSON.
	r := &Report{
		SchemaVersion: 1, Status: "failed", Models: map[string]ModelReport{},
		Classes: cfg.Classes.Names(), ResolvedClasses: cfg.Classes.Names(),
		ReviewerCandidates: append([]string{}, cfg.Classes.Reviewers...), ReviewersMode: "explicit",
		RequiredFailures: []string{}, UnavailableCandidates: []string{}, ReviewerFamilies: []string{},
		ReviewFamiliesMin: cfg.ReviewFamiliesMin, Warnings: append([]string{}, cfg.Warnings...),
	}
	if cfg.Classes.AllReviewers {
		r.ReviewersMode = "all"
	}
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
	r.countFamilies(families)
	switch {
	case len(r.RequiredFailures) > 0:
		r.ReasonCode = "required_models_unavailable"
	case !r.FamilyGate:
		r.ReasonCode = "insufficient_review_families"
	default:
		r.Status = "passed"
		r.ReasonCode = "ready"
	}
	return r
}

// countFamilies takes the family of each model that was verified, by its key.
func (r *Report) countFamilies(families map[string]string) {
	verified := []string{}
	for _, key := range r.ReviewerCandidates {
		family, isVerified := families[key]
		if !isVerified {
			continue
		}
		verified = append(verified, key)
		if family == "" {
			r.Warnings = append(r.Warnings, "reviewer "+key+" is of no known family, so it adds none")
		} else if !slices.Contains(r.ReviewerFamilies, family) {
			r.ReviewerFamilies = append(r.ReviewerFamilies, family)
		}
	}
	slices.Sort(r.ReviewerFamilies)
	r.ResolvedClasses.Reviewers = verified
	r.ReviewerFamilyCount = len(r.ReviewerFamilies)
	r.FamilyGate = r.ReviewerFamilyCount >= r.ReviewFamiliesMin
}

func modelReport(known catalog.Catalog, m catalog.Model, out outcome) ModelReport {
	r := ModelReport{Harness: out.harness, Requested: Identity{new(providerName(m, out.harness)), m.ID}, ReasonCode: Verified}
	if out.failure != nil {
		r.ReasonCode = out.failure.Reason
		r.Problem = out.failure.Message
	}
	r.Status = r.ReasonCode.Status()
	if slices.ContainsFunc(known.Keys(), func(key string) bool { return known[key].IsNamedBy(out.usage.Observed) }) {
		r.Observed = []Identity{{ModelID: out.usage.Observed}}
	}
	if out.session != "" {
		r.SessionID = &out.session
		r.Resumable = true
		r.Resume = adapters[out.harness].resume(out.session)
	}
	return r
}
