package planner

import (
	"maps"
	"slices"

	"planlane/catalog"
	"planlane/engine/dialect"
)

// provenance says what a plan was made from, and by whom. A fact that is not known is null.
type provenance struct {
	Inputs        []input     `json:"inputs"`
	OmittedStages []omission  `json:"omitted_stages"`
	BaseCommit    *string     `json:"base_commit"`
	MapIsCurrent  *bool       `json:"map_is_current"`
	Guidance      string      `json:"guidance,omitempty"`
	Revises       string      `json:"revises,omitempty"`
	Routing       Decided     `json:"routing"`
	Contract      contract    `json:"model_contract"`
	NativePlan    *nativePlan `json:"native_plan,omitempty"`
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

func (s *session) provenance(native *artifact) provenance {
	cfg := s.Config
	p := provenance{
		Inputs: append([]input{}, s.inputs.files...), OmittedStages: append([]omission{}, s.inputs.omitted...),
		BaseCommit: known(s.Commit), MapIsCurrent: s.inputs.mapIsCurrent, Guidance: s.Guidance, Routing: s.Route.Decided,
		Contract: contract{
			Bindings: s.Route.Bindings, ReviewFamiliesMin: cfg.ReviewFamiliesMin,
			MaxLayers: known(cfg.MaxLayers), FrozenPaths: append([]string{}, cfg.FrozenPaths...),
		},
	}
	if s.Previous != nil {
		p.Revises = s.Previous.Plan.Digest
	}
	for _, key := range s.Route.models() {
		id := s.observed[key]
		seen := observation{Model: key, ModelID: known(id), Family: known(catalog.Family(id))}
		if id != "" && s.Host.hasKey(cfg.Models[key]) {
			seen.Witness = new("gateway")
		} else if id != "" {
			seen.Witness = new("harness")
		}
		p.Contract.Observed = append(p.Contract.Observed, seen)
	}
	if native != nil {
		target := s.Route.Target
		p.NativePlan = &nativePlan{
			Ecosystem: string(target.Ecosystem), PackageVersion: target.Version, SkillName: target.SkillName,
			Artifact: native.path, SHA256: sum(native.files[native.path]), Lanes: dialect.CopiedLanes, ApprovalStatus: native.status,
			SessionID: known(native.session), EvidencePaths: slices.Sorted(maps.Keys(native.files)),
		}
	}
	return p
}

// known is nil for the zero value.
func known[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
