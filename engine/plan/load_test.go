package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"planlane/engine/plan"
)

func TestLoadFailsRatherThanLoops(t *testing.T) {
	tree := &plan.Tree{Content: map[string][]byte{}}
	always := func() []string { return []string{"PLAN.md"} }

	assert.ErrorIs(t, plan.Load(tree, always, func([]string) error { return assert.AnError }), assert.AnError)
	assert.EqualError(t, plan.Load(tree, always, func([]string) error { return nil }), "PLAN.md could not be loaded")
	assert.EqualError(t, plan.Load(tree, always, func([]string) error {
		tree.Content["PLAN.md"] = nil
		return nil
	}), "PLAN.md is loaded but still wanted")
}
