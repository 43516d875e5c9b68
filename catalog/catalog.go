// Package catalog says which models exist, how each is reached, and which
// family a model id belongs to. It does no I/O.
package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Model is one catalog entry with its provider's settings filled in.
type Model struct {
	// Key names the model in the config, and ID names it to the provider.
	Key string
	ID  string
	// AnswersAs is the id that its replies state, where ID is an alias, a deployment or a profile.
	AnswersAs string `json:",omitzero"`

	Provider string
	API      API
	// BaseURL is empty for the provider's own endpoint.
	BaseURL string
	// KeyEnv names the variable that holds the key. It is empty for an endpoint that needs none.
	KeyEnv string

	// Harnesses can each drive the model. The first one installed is used.
	Harnesses []Harness
	// Command is the argv of the command harness.
	Command []string

	Tier   string
	Effort string
	// Price is the config's own. Rates falls back on the list price, which is thus no part of a policy.
	Price Price

	// ByNameOnly keeps a built-in model out of "reviewers: all", so that a new one adds to nobody's bill.
	ByNameOnly bool `json:"-"`
}

// TrueID is the id that says which model this is: its ID, unless that is a name of the user's own.
func (m Model) TrueID() string { return cmp.Or(m.AnswersAs, m.ID) }

// IsNamedBy reports whether a reply that states this id came from the model.
func (m Model) IsNamedBy(observed string) bool {
	return (observed != "" && observed == m.ID) || Same(m.ID, observed) || Same(m.AnswersAs, observed)
}

// The values that a model's settings choose from.
var (
	Tiers   = []string{"haiku", "sonnet", "opus", "fable"}
	Efforts = []string{"low", "medium", "high", "xhigh"}
)

// Catalog holds models by key.
type Catalog map[string]Model

// Builtin returns the models that need no entry in the config.
func Builtin() Catalog {
	// These keys are thunderkit's, and each stays with its model.
	models := Catalog{
		"opus48":  New("opus48", "claude-opus-4-8", "anthropic", Claude),
		"opus5":   New("opus5", "us.anthropic.claude-opus-5", "bedrock", Claude, Hermes, OpenCode),
		"fable51": New("fable51", "us.anthropic.claude-fable-5-1", "bedrock", Claude, Hermes, OpenCode),
		"sol":     New("sol", "gpt-5.6-sol", "openai", Codex),
	}
	// These follow their makers' releases.
	for _, model := range []Model{
		New("fable", "claude-fable-5-2", "anthropic", Claude),
		New("opus", "claude-opus-5-5", "anthropic", Claude),
		New("sonnet", "claude-sonnet-5-5", "anthropic", Claude),
		New("haiku", "claude-haiku-5-5", "anthropic", Claude),
		New("gpt", "gpt-6.2-sol", "openai", Codex),
		New("gemini", "gemini-4-carbon", "google", Gemini),
	} {
		model.ByNameOnly = true
		models[model.Key] = model
	}
	return models
}

// New returns a model with its provider's API and key, and the tier that its id names.
func New(key, id, provider string, harnesses ...Harness) Model {
	return Model{Key: key, ID: id, Provider: provider, Harnesses: harnesses}.WithDefaults()
}

// WithDefaults fills in the API, the key and the tier, where they are not set.
func (m Model) WithDefaults() Model {
	provider := Providers[m.Provider]
	if Family(m.TrueID()) == "anthropic" {
		m.API = cmp.Or(m.API, provider.ClaudeAPI)
	}
	m.API = cmp.Or(m.API, provider.API)
	m.KeyEnv = cmp.Or(m.KeyEnv, provider.KeyEnv)
	m.Tier = cmp.Or(m.Tier, tierOf(m.TrueID()))
	return m
}

// Keys returns the catalog's keys in order.
func (c Catalog) Keys() []string { return slices.Sorted(maps.Keys(c)) }

// All returns, in order, the keys that "reviewers: all" stands for.
func (c Catalog) All() []string {
	return slices.DeleteFunc(c.Keys(), func(key string) bool { return c[key].ByNameOnly })
}

// Resolve picks the executor for a lane's Model tag or hint: the one that it matches, or else
// the weakest that is of the tag's tier or above. It reports false when there is neither.
func (c Catalog) Resolve(executors []string, tag string) (Model, bool) {
	if model, found := c.Match(executors, tag); found {
		return model, true
	}
	asked := slices.Index(Tiers, tierOf(hyphenate(tag)))
	if asked < 0 {
		return Model{}, false
	}
	for _, tier := range Tiers[asked:] {
		if model, found := c.Match(executors, tier); found {
			return model, true
		}
	}
	return Model{}, false
}

// Match returns the executor that a tag names by its key, tier, id or role. It never looks outside executors.
func (c Catalog) Match(executors []string, tag string) (Model, bool) {
	if len(executors) == 0 {
		return Model{}, false
	}
	tag = strings.ToLower(strings.TrimSpace(tag))
	if slices.Contains(executors, tag) {
		return c[tag], true
	}
	switch hyphenate(tag) {
	case "", "critical-path":
		return c[executors[0]], true
	case "breadth", "cleanup":
		return c[executors[len(executors)-1]], true
	}
	for _, key := range executors {
		if m := c[key]; m.Tier == tag || m.IsNamedBy(tag) {
			return m, true
		}
	}
	return Model{}, false
}

func hyphenate(tag string) string { return strings.NewReplacer("_", "-", " ", "-").Replace(tag) }

// Strongest returns the executor of the highest tier, and the first of equals.
// A model with no tier cannot be compared: it is chosen only if it is listed first.
func (c Catalog) Strongest(executors []string) Model {
	if len(executors) == 0 {
		return Model{}
	}
	strongest := c[executors[0]]
	if strongest.Tier == "" {
		return strongest
	}
	for _, key := range executors {
		if slices.Index(Tiers, c[key].Tier) > slices.Index(Tiers, strongest.Tier) {
			strongest = c[key]
		}
	}
	return strongest
}
