package catalog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"planlane/catalog"
)

func TestTheFamilyComesFromTheModelsOwnName(t *testing.T) {
	for family, ids := range map[string][]string{
		"anthropic": {"claude-opus-4-8", "us.anthropic.claude-fable-5-1", "anthropic/claude-sonnet-4.6", "openai/claude-opus-4-8",
			"arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-5"},
		"openai":   {"gpt-5.6-sol", "o3-mini", "GPT-4o", "openai.gpt-oss-120b-1:0"},
		"google":   {"models/gemini-2.5-pro", "gemma-4-31B-it"},
		"alibaba":  {"qwen3-coder:30b", "Qwen/Qwen2.5-72B"},
		"meta":     {"us.meta.llama4-maverick-17b-instruct-v1:0", "meta-llama/Meta-Llama-3-70B"},
		"deepseek": {"deepseek-ai/DeepSeek-R1-Distill-Llama-70B", "us.deepseek.r1-v1:0"},
		"":         {"", "my-deployment", "openai/auto", "olmo-2", "not-claude", "phind-34b"},
	} {
		for _, id := range ids {
			assert.Equal(t, family, catalog.Family(id), id)
		}
	}
}

func TestSpellingsOfOneModelMatchAndOtherModelsDoNot(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"claude-haiku-4-5", "claude-haiku-4-5-20251001", true},
		{"gpt-5.5", "gpt-5.5-2026-04-23", true},
		{"gemini-2.0-flash", "models/gemini-2.0-flash-001", true},
		{"us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5-20250929", true},
		{"us.anthropic.claude-opus-4-6-v1", "claude-opus-4-6", true},
		{"anthropic/claude-sonnet-4.5", "anthropic/claude-4.5-sonnet-20250929", true},
		{"claude-opus-4-8", "claude-opus-4-8@20260101", true},
		{"qwen/qwen3-coder:free", "qwen/qwen3-coder", true},

		{"claude-opus-4-8", "claude-opus-4", false},
		{"claude-opus-4-8", "claude-sonnet-4-8", false},
		{"claude-opus-4-20250514", "claude-opus-4-20260101", false},
		{"gpt-5", "gpt-5-mini", false},
		{"gpt-5", "gpt-5.1", false},
		{"deepseek-v3", "deepseek-v4", false},
		{"qwen3:30b", "qwen3:4b", false},
		{"", "", false},
	} {
		assert.Equal(t, c.same, catalog.Same(c.a, c.b), "%s, %s", c.a, c.b)
		assert.Equal(t, c.same, catalog.Same(c.b, c.a), "%s, %s", c.b, c.a)
	}
}

func TestATagResolvesOnlyWithinTheExecutors(t *testing.T) {
	executors := []string{"opus5", "opus48", "sol"}
	for tag, want := range map[string]string{
		"": "opus5", "Critical_Path": "opus5", "breadth": "sol", "opus": "opus5", "OPUS48": "opus48", "gpt-5.6-sol": "sol",
		"fable": "", "fable51": "", "gpt-4o": "",
	} {
		model, ok := catalog.Builtin().Resolve(executors, tag)
		assert.Equal(t, want, model.Key, tag)
		assert.Equal(t, want != "", ok, tag)
	}
	_, ok := catalog.Builtin().Resolve(nil, "")
	assert.False(t, ok)
}

func TestATierWithNoExecutorGetsTheNearestStrongerOne(t *testing.T) {
	models := catalog.Builtin()
	models["small"] = catalog.New("small", "claude-haiku-4-5", "anthropic")
	for _, c := range []struct{ executors, tag, want string }{
		{"fable51 small opus48 opus5", "sonnet", "opus48"},
		{"fable51 small", "Sonnet 4.6", "fable51"},
		{"fable51 opus48", "claude-opus-4-1", "opus48"},
		{"small", "sonnet", ""},
		{"sol", "haiku", ""},
	} {
		model, found := models.Resolve(strings.Fields(c.executors), c.tag)
		assert.Equal(t, c.want, model.Key, c)
		assert.Equal(t, c.want != "", found, c)
	}
}

func TestTheStrongestExecutorHasTheHighestTier(t *testing.T) {
	for executors, want := range map[string]string{
		"opus48 fable51 opus5": "fable51",
		"opus5 opus48":         "opus5",
		"opus48 sol":           "opus48",
		"sol fable51":          "sol",
		"":                     "",
	} {
		assert.Equal(t, want, catalog.Builtin().Strongest(strings.Fields(executors)).Key, executors)
	}
}

func TestRedactMasksKeysAndLeavesProse(t *testing.T) {
	random := strings.Repeat("aB3", 12)
	for _, prefix := range []string{"sk-ant-api03-", "sk-proj-", "sk-or-v1-", "sk-", "AIza", "xai-", "ABSK", "ghp_", "ghs_", "github_pat_", "eyJhbGciOiJS.eyJpc3MiOiIx."} {
		assert.Equal(t, `key="[redacted]".`, catalog.Redact(`key="`+prefix+random+`".`), prefix)
	}
	assert.Equal(t, "a [redacted]!", catalog.Redact("a -----BEGIN RSA PRIVATE KEY-----\n"+random+"\n-----END RSA PRIVATE KEY-----!"))
	for _, prose := range []string{"task-runner-for-the-whole-monorepo", "sk-learn-style-estimators-everywhere", "docs/risk-assessmentoftheplannedchange.md", strings.Repeat("0f", 20)} {
		assert.Equal(t, prose, catalog.Redact(prose))
	}
}
