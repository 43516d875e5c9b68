package config

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"planlane/catalog"
)

// Policy hashes the settings that bear on review, approval or execution. A
// new setting is part of it unless it is left out here. The ledger stores the
// hash, so a setting at its default must add nothing: tag it omitzero.
func (c *Config) Policy() string {
	policy := *c
	policy.Plans = nil
	policy.Branches = nil
	policy.Merge = ""
	policy.Warnings = nil
	// These change neither what is run nor who may run it, and raising a spent budget must not void the work so far.
	policy.PullBudget = PullBudget{}
	policy.Pack = 0
	// An approval names the reviewers' order itself, if it covers one.
	policy.Order = ""
	if policy.Schedule != ScheduleEager {
		policy.Schedule = ""
	}
	// Ledgers hold approvals from before there was a choice, when every scope was listed. They count only for that.
	if policy.Scope == ScopeListed {
		policy.Scope = ""
	}
	policy.Models = catalog.Catalog{}
	for _, key := range c.Classes.Selected() {
		policy.Models[key] = c.Models[key]
	}
	return hash(policy)
}

// ReviewPolicy hashes who reviews and how. Answers given under the same hash are not paid for again.
func (c *Config) ReviewPolicy() string {
	reviewers := catalog.Catalog{}
	for _, key := range c.Classes.Reviewers {
		model := c.Models[key]
		model.Price = catalog.Price{}
		model.Tier = ""
		reviewers[key] = model
	}
	return hash(reviewers)
}

func hash(settings any) string {
	// Only NaN and infinity fail to encode, and Load refuses both.
	encoded, _ := json.Marshal(settings)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encoded))
}
