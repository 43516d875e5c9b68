package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"planlane/catalog"
)

func TestEveryBuiltInModelHasAPriceAndAFamily(t *testing.T) {
	for key, model := range catalog.Builtin() {
		assert.True(t, model.HasPrice(), key)
		assert.NotEmpty(t, catalog.Family(model.ID), key)
		assert.Zero(t, model.Price, "%s: only the config's price may reach a policy's hash", key)
	}
}

func TestAReplyCostsItsTokensAtTheModelsRates(t *testing.T) {
	reply := catalog.Tokens{Input: 10_000, Output: 1_000, CacheRead: 80_000, CacheWrite: 10_000}
	longer := reply
	longer.CacheRead++
	for name, c := range map[string]struct {
		model  catalog.Model
		tokens catalog.Tokens
		want   float64
	}{
		"the list price":        {catalog.Model{ID: "claude-opus-5-5"}, reply, 0.04 + 0.02 + 0.016 + 0.05},
		"a router's spelling":   {catalog.Model{ID: "anthropic/claude-opus-5.5"}, reply, 0.126},
		"a global profile":      {catalog.Model{ID: "global.anthropic.claude-opus-5-5"}, reply, 0.126},
		"a regional profile":    {catalog.Model{ID: "us.anthropic.claude-opus-5-5"}, reply, 0.1386},
		"a prompt at the limit": {catalog.Model{ID: "claude-haiku-5-5"}, reply, 0.00355},
		"a long prompt":         {catalog.Model{ID: "claude-haiku-5-5"}, longer, 5 * 0.00355},
		"the config's price":    {catalog.Model{ID: "claude-opus-5-5", Price: catalog.Price{Input: 1, Output: 2}}, reply, 0.102},
		"no price":              {catalog.Model{ID: "claude-opus-5-6"}, reply, 0},
	} {
		assert.InDelta(t, c.want, c.model.Cost(c.tokens), 1e-6, name)
		assert.Equal(t, c.want > 0, c.model.HasPrice(), name)
	}
}
