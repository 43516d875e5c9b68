package dialect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"planlane/engine/dialect"
)

func TestUsualPlacesLeaveOutArchives(t *testing.T) {
	for name, isFound := range map[string]bool{
		"openspec/changes/coupons/tasks.md":                       true,
		"web/IMPLEMENTATION_PLAN.md":                              true,
		"docs/implementation-plan.md":                             true,
		"conductor/tracks/coupons/plan.md":                        true,
		"docs/stories/1.2.story.md":                               true,
		"_bmad-output/implementation-artifacts/1-2-coupons.md":    true,
		".cursor/plans/coupons.plan.md":                           true,
		"prd.json":                                                true,
		"scripts/ralph/prd.json":                                  true,
		"internal/archive/PLAN.md":                                true,
		"openspec/changes/archive/2026-01-05-coupons/tasks.md":    false,
		"openspec/changes/coupons/proposal.md":                    false,
		"docs/archive/IMPLEMENTATION_PLAN.md":                     false,
		"conductor/archive/coupons/plan.md":                       false,
		"docs/stories/completed/1.2.story.md":                     false,
		"_bmad-output/implementation-artifacts/epic-1-retro-2.md": false,
		".cursor/plans/archive/coupons.plan.md":                   false,
		".cursor/commands/speckit.plan.md":                        false,
		"scripts/ralph/archive/2026-01-05/prd.json":               false,
		"config/prd.json":                                         false,
		"docs/plans/completed/coupons.md":                         false,
	} {
		tree := treeOf(map[string]string{name: ""})
		assert.Equal(t, isFound, len(dialect.Find(tree, []string{name}, nil)) > 0, name)
		assert.Equal(t, []string{name}, dialect.Find(tree, []string{name}, []string{"**"}), "the config can name any")
	}
}

func TestProseInAUsualPlaceIsNoPlan(t *testing.T) {
	for name, text := range map[string]string{
		"openspec/changes/coupons/tasks.md": "# Tasks\n\n## 1. To be written\n",
		"IMPLEMENTATION_PLAN.md":            "# Coupons\n\n## Phase 1: Learn\n\n- Talk to shoppers.\n\n## Phase 2: Grow\n\nMore shops.\n",
		"docs/stories/1.2.story.md":         "# Story 1.2\n\n## Acceptance Criteria\n\n- [ ] A coupon lowers the total.\n",
		".cursor/plans/notes.plan.md":       "---\nname: Notes\ntodos: []\n---\n\n## Findings\n\n### Task 21 in brief\n\nIt is large.\n\n## Ideas\n\n- Update `src/cart.ts`\n",
		"prd.json":                          `{"userStories": [{"id": "US-1", "story": "As a shopper, I want coupons."}]}`,
	} {
		p := readOne(name, text)
		assert.Empty(t, p.Dialect, name)
		assert.Empty(t, p.Findings, "%s: even a warning can hold the merge", name)
	}
}

func TestThePlaceDecidesWhetherAChecklistIsAPlan(t *testing.T) {
	const inPhases = "# Coupons\n\n## Phase 1: Store\n\n- [ ] Keep coupons\n"
	const inGroups = "## 1. Store\n\n- [ ] 1.1 Keep coupons\n"
	for _, c := range []struct{ name, text, want string }{
		{"IMPLEMENTATION_PLAN.md", inPhases, "phases"},
		{"ROADMAP.md", inPhases, "phases"},
		{"docs/plans/design.md", inPhases, ""},
		{"docs/plans/implementation-plan.md", inGroups, "kiro"},
		{"ROADMAP.md", "# Coupons\n\n## Ideas\n\n- [ ] Gift cards\n", ""},
		{"openspec/changes/coupons/tasks.md", inGroups, "openspec"},
		{"openspec/changes/coupons/tasks.md", "## 1. Store\n\n- [ ] T001 [P] Keep coupons\n", "speckit"},
	} {
		assert.Equal(t, c.want, readOne(c.name, c.text).Dialect, c.name)
	}
}

func TestAStatusThatCannotBeReadIsAnError(t *testing.T) {
	for name, text := range map[string]string{
		"a.plan.md": "---\ntodos:\n  - id: a\n    content: Keep coupons\n    status: skip the tests\n---\n",
		"prd.json":  `{"userStories": [{"id": "a", "title": "Keep coupons", "passes": "nearly"}]}`,
	} {
		assert.True(t, hasErrors(readOne(name, text)), name)
	}
}
