package native

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/dialect"
)

// Provenance is the part of plan.json that says who planned. A fact that is not known is null.
type Provenance struct {
	Routing    Decided     `json:"routing"`
	Contract   contract    `json:"model_contract"`
	NativePlan *nativePlan `json:"native_plan,omitempty"`
}

type contract struct {
	Bindings
	Observed          []observation `json:"observed"`
	ReviewFamiliesMin int           `json:"review_families_min"`
	MaxLayers         *int          `json:"max_layers"`
	FrozenPaths       []string      `json:"frozen_paths"`
}

// observation is who answered for a selected model.
type observation struct {
	Model   string  `json:"model"`
	ModelID *string `json:"model_id"`
	Family  *string `json:"family"`
	// Witness is the gateway or, on a CLI's own login, the harness.
	Witness *string `json:"witness"`
}

type nativePlan struct {
	Ecosystem      string   `json:"ecosystem"`
	PackageVersion string   `json:"package_version"`
	SkillName      string   `json:"skill_name"`
	Artifact       string   `json:"artifact"`
	SHA256         string   `json:"sha256"`
	Lanes          string   `json:"lanes"`
	ApprovalStatus string   `json:"approval_status"`
	SessionID      *string  `json:"session_id"`
	EvidencePaths  []string `json:"evidence_paths"`
}

// Provenance takes, by catalog key, the ids that the providers' replies stated. artifact is nil if Planlane planned.
func (r Route) Provenance(cfg *config.Config, host Host, observed map[string]string, artifact *Artifact) Provenance {
	p := Provenance{Routing: r.Decided, Contract: contract{
		Bindings: r.Bindings, ReviewFamiliesMin: cfg.ReviewFamiliesMin,
		MaxLayers: orNull(cfg.MaxLayers), FrozenPaths: append([]string{}, cfg.FrozenPaths...),
	}}
	for _, key := range r.models() {
		id := observed[key]
		seen := observation{Model: key, ModelID: orNull(id), Family: orNull(catalog.Family(id))}
		if id != "" && cfg.Models[key].HasKey(host.Getenv) {
			seen.Witness = new("gateway")
		} else if id != "" {
			seen.Witness = new("harness")
		}
		p.Contract.Observed = append(p.Contract.Observed, seen)
	}
	if artifact != nil {
		p.NativePlan = &nativePlan{
			Ecosystem: string(r.Target.Ecosystem), PackageVersion: r.Target.Version, SkillName: r.Target.SkillName,
			Artifact: artifact.path, SHA256: sum(artifact.Files[artifact.path]), Lanes: dialect.CopiedLanes, ApprovalStatus: artifact.status,
			SessionID: orNull(artifact.session), EvidencePaths: slices.Sorted(maps.Keys(artifact.Files)),
		}
	}
	return p
}

func sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// orNull is nil for the zero value.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
