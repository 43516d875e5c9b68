package config_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"planlane/catalog"
	"planlane/catalog/config"
)

const fingerprint = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

const everyKey = `
plans: [docs/plans/*.md]
branches: [main, release/*]
merge: executed
approve: {count: 2, users: [maintainer], teams: [example/core], author: never}
dispatch: admin
verify: npm test
setup: [npm ci, npm run build]
frozen_paths: [vendor/]
allow_protected: .github/dependabot.yml
discard: ["**/*.log"]
max_layers: 5
max_parallel: 4
classes: {planner: sol, executors: [local, sol], reviewers: [sol, local]}
review_families_min: 3
budget: {requests: 50, tokens: 1_000_000, usd: 2.5, timeout: 1h30m, pull_request: {tokens: 9_000_000, usd: 20}}
schedule: eager
order: written
pack: 3
scope: listed
require_proof: true
jail: none
network: [npm, "*.example.com"]
delegation: "off"
ecosystems: [omh, omo]
peers: {omh: {root: ~/.omh, version: 2.0.5, files: {skills/a.md: ` + fingerprint + `}}}
models:
  sol: {price: {input: 5, output: 30}}
  local:
    id: qwen3-coder
    provider: openai-compatible
    api: messages
    base_url: https://llm.example.com/
    key_env: LOCAL_KEY
    harness: command
    command: agent --quiet
    tier: haiku
    effort: low
    price: {input: 1, output: 2, cache_read: 0.1, cache_write: 1.25}
`

const thunderkit = `{
	"schema_version": 2,
	"classes": {"planner": "opus48", "executors": ["opus5", "sol"], "reviewers": "all"},
	"frozen_paths": ["vendor\/lib"], "decided_at": "2026-01-01", "delegation": "off", "ecosystems": []
}`

func load(t *testing.T, yml string) *config.Config {
	t.Helper()
	cfg, err := config.Load([]byte(yml), nil)
	require.NoError(t, err)
	return cfg
}

func TestEveryKeyIsRead(t *testing.T) {
	models := catalog.Builtin()
	sol := models["sol"]
	sol.Price = catalog.Price{Input: 5, Output: 30}
	models["sol"], models["local"] = sol, catalog.Model{
		Key: "local", ID: "qwen3-coder", Provider: "openai-compatible", API: catalog.Messages, BaseURL: "https://llm.example.com", KeyEnv: "LOCAL_KEY",
		Harnesses: []catalog.Harness{catalog.Command}, Command: []string{"sh", "-c", "agent --quiet"},
		Tier: "haiku", Effort: "low", Price: catalog.Price{Input: 1, Output: 2, CacheRead: 0.1, CacheWrite: 1.25},
	}
	cfg := load(t, everyKey)
	assert.Equal(t, &config.Config{
		Plans: []string{"docs/plans/*.md"}, Branches: []string{"main", "release/*"}, Merge: config.MergeExecuted,
		Approve:  config.Approve{Count: 2, Users: []string{"maintainer"}, Teams: []string{"example/core"}, Author: config.AuthorNever},
		Dispatch: config.RoleAdmin, Verify: []string{"npm test"}, Setup: []string{"npm ci", "npm run build"},
		FrozenPaths: []string{"vendor/"}, AllowProtected: []string{".github/dependabot.yml"}, Discard: []string{"**/*.log"},
		MaxLayers: 5, MaxParallel: 4, Models: models, ReviewFamiliesMin: 3,
		Classes:    config.Classes{Planner: "sol", Executors: []string{"local", "sol"}, Reviewers: []string{"sol", "local"}},
		Budget:     config.Budget{Requests: 50, Tokens: 1_000_000, USD: 2.5, Timeout: 90 * time.Minute},
		PullBudget: config.PullBudget{Tokens: 9_000_000, USD: 20}, Schedule: config.ScheduleEager, Order: config.OrderWritten, Pack: 3,
		Scope: config.ScopeListed, RequireProof: true,
		Jail: config.JailNone, Network: []string{"npm", "*.example.com"},
		Delegation: config.Delegation{
			Mode: config.DelegationOff, Ecosystems: []config.Ecosystem{config.OMH, config.OMO},
			Peers: map[config.Ecosystem]config.Peer{config.OMH: {Root: "~/.omh", Version: "2.0.5", Files: map[string]string{"skills/a.md": fingerprint}}},
		},
	}, cfg)
	assert.Equal(t, []string{"LOCAL_KEY", "OPENAI_API_KEY"}, cfg.KeyEnvs())
}

func TestAnAbsentOrEmptyConfigSelectsNoModel(t *testing.T) {
	for _, yml := range [][]byte{nil, {}, []byte("# nothing yet\n"), []byte("---\n")} {
		cfg, err := config.Load(yml, nil)
		require.NoError(t, err)
		assert.Equal(t, config.Default(), cfg)
		assert.Empty(t, cfg.Classes.Selected())
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	want, err := config.Load(nil, []byte(thunderkit))
	require.NoError(t, err)
	for _, save := range []func(string) string{utf16, crlf, func(text string) string { return "\uFEFF" + text }} {
		assert.Equal(t, load(t, everyKey), load(t, save(everyKey)))
		got, err := config.Load(nil, []byte(save(thunderkit)))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestThunderkitsConfigIsReadInBothShapes(t *testing.T) {
	cfg, err := config.Load(nil, []byte(thunderkit))
	require.NoError(t, err)
	assert.Equal(t, config.Classes{Planner: "opus48", Executors: []string{"opus5", "sol"}, Reviewers: []string{"fable51", "opus48", "opus5", "sol"}, AllReviewers: true}, cfg.Classes)
	assert.Equal(t, []any{3, []string{"vendor/lib"}}, []any{cfg.MaxLayers, cfg.FrozenPaths})
	assert.Empty(t, cfg.Warnings)

	cfg, err = config.Load(nil, []byte(`{"models": {"plan": "sol", "critical_path": "opus48", "review": ["sol", "opus5"]}, "max_layers": 7}`))
	require.NoError(t, err)
	assert.Equal(t, config.Classes{Planner: "sol", Executors: []string{"opus48"}, Reviewers: []string{"sol", "opus5"}}, cfg.Classes)
	assert.Equal(t, 7, cfg.MaxLayers)
	assert.Len(t, cfg.Warnings, 1)

	cfg, err = config.Load([]byte{}, []byte(thunderkit))
	require.NoError(t, err)
	assert.Equal(t, config.Default(), cfg, "planlane.yml wins, even when it is empty")
}

func TestANoBreakSpaceMayBeInACommentOrAnEscape(t *testing.T) {
	cfg, err := config.Load([]byte("# a\u00a0note\n"+`verify: "grep a\u00a0b page"`), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"grep a\u00a0b page"}, cfg.Verify)
}

func TestAFaultIsReportedWithItsLineAndTheWayOut(t *testing.T) {
	const model = "models:\n  m: {id: x, provider: "
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for yml, want := range map[string]string{
		"\nmerge: always":                        `2: merge cannot be "always"` + "\n  use one of: checked, approved, executed",
		"approve:\n  user: x":                    `2: unknown key "approve.user"` + "\n  use one of: author, count, teams, users",
		"peers: {omo: {root: node_modules/omo}}": "starting with / or ~/",
		"peers: {omo: {root: /opt/omo}}":         "peers.omo needs root, version and files",
		"peers: {omh: {files: {../a: b}}}":       "is not a path inside the peer",
		"peers: {omh: {files: {a: null}}}":       "64 lower-case hex digits",
		"dispatch: triage":                       "use one of: write, maintain, admin",
		"verify: a\nverify: b":                   `2: "verify" is set twice, here and on line 1`,
		"verify:":                                "1: verify cannot be empty",
		"verify:\n  - a\n  - echo: b":            "3: verify cannot be a mapping",
		"jail: none\nverify: npm\u00a0test":      "2: this line holds a no-break space",
		"jail:\u00a0none\nmerge: checked":        "1: this line holds a no-break space",
		"```yaml\njail: none\n```":               "1: this line is a Markdown code fence",
		"max_parallel: 010":                      "remove the leading zero",
		"budget: {usd: 010}":                     "remove the leading zero",
		"services: {db: {ports: [05432]}}":       `services.db.ports cannot be "05432"`,
		"registries: {a: {username: “ci”}}":      "curly quotes",
		"- merge":                                "1: the config cannot be a list",
		"jail: none\n\tmerge: checked":           "this is not valid YAML",
		"merge: checked\n---\njail: none":        "2: a second YAML document",
		"review_families_min: 1":                 "write a whole number, 2 or more",
		"approve: {count: 0}":                    "write a whole number, 1 or more",
		"max_layers: 2.5":                        "write a whole number",
		"approve: {teams: core}":                 "org/slug",
		"budget: {timeout: 45}":                  "such as 90s, 45m",
		"budget: {usd: .nan}":                    "plain number",
		"frozen_paths: [../other]":               "from the repository's root",
		"plans: ['docs/[a']":                     "close each [",
		"network: [nmp]":                         "use one of: crates, github, go",
		"network: [https://example.com]":         "write a host",
		"classes: {planner: all}":                "use one of: fable, fable51, gemini, gpt, haiku, opus, opus48, opus5, sol, sonnet",
		"classes: {executors: []}":               "classes.executors cannot be an empty list",
		"classes:\n  reviewers: [sol,\n sol]":    `3: classes.reviewers names "sol" twice`,
		"classes: {planner: sol}\nbudget: {usd: 5}\nmodels: {sol: {id: gpt-0}}": "2: budget.usd cannot be enforced: model sol has no price",
		"models: {all: {}}":                                    "cannot be a model's key",
		"models: {m: {provider: openai}}":                      "models.m has no id",
		"models: {m: {id: --help}}":                            "the provider's id",
		"models: {m: {id: x}}":                                 "use one of: anthropic, azure, bedrock, copilot, google, openai, openai-compatible, openrouter, vertex",
		model + "openai-compatible}":                           "2: models.m has no base_url",
		model + "google, harness: codex}":                      "harness codex does not speak the gemini API\n  use one of: gemini, opencode, command",
		model + "openai, harness: command}":                    "needs `command` and `harness: command` together",
		model + "openai, auth: oidc}":                          "use it with the provider bedrock, vertex or azure",
		model + "vertex}":                                      "such as https://aiplatform.googleapis.com/v1/projects/PROJECT",
		model + "copilot, api: chat}":                          "cannot set api",
		model + "copilot, harness: codex}":                     "use one of: copilot",
		model + "anthropic, key_env: CLAUDE_CODE_OAUTH_TOKEN}": "use an API key",
		model + "openai, price: {input: 1}}":                   "needs input and output",
		model + "openai, key_env: GITHUB_TOKEN}":               "belongs to the job",
		model + "openai, base_url: 'http://a.test'}":           "would send its key unencrypted",
		bomb: "once its aliases are expanded",
		"verify: [&a " + strings.Repeat("x", 100_000) + strings.Repeat(", *a", 50) + "]": "once its aliases are expanded",
		"verify: &a [*a]":                      "once its aliases are expanded",
		strings.Repeat("#", config.MaxBytes+1): "larger than 256 KiB",
	} {
		_, err := config.Load([]byte(yml), nil)
		assert.ErrorContains(t, err, want, "%.80s", yml)
		assert.ErrorContains(t, err, config.Path+":")
	}

	const classes = `{"classes": {"planner": "sol", "executors": ["sol"], "reviewers": "all"},` + "\n"
	for json, want := range map[string]string{
		"":                                 "1: this is not valid JSON",
		classes + "}":                      "2: this is not valid JSON",
		"{}":                               "the config has no classes",
		`{"classes": {"planner": "sol"}}`:  "classes has no executors\n  no model is a default",
		classes + `"models": {}}`:          "2: the config has both classes and the older models",
		classes + `"classes": {}}`:         `2: "classes" is set twice`,
		classes + `"verify": "npm test"}`:  `2: unknown key "verify"`,
		classes + `"max_layers": "3"}`:     "write a whole number, 1 or more",
		classes + `"max_layers": true}`:    "write a whole number, 1 or more",
		classes + `"schema_version": 3}`:   "use one of: 2",
		classes + `"ecosystems": ["omx"]}`: "use one of: omo, omh",
	} {
		_, err := config.Load(nil, []byte(json))
		assert.ErrorContains(t, err, want, json)
		assert.ErrorContains(t, err, config.ThunderkitPath+":")
	}
}

func TestASecretInTheConfigIsNotRepeated(t *testing.T) {
	for _, yml := range []string{"models: {sol: {key_env: my-secret}}", "models: {sol: {base_url: 'https://u:my-secret@a.test'}}", "merge: sk-ant-api03-my-secret"} {
		_, err := config.Load([]byte(yml), nil)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "my-secret")
	}
}

func TestOnlySettingsThatMatterChangeAPolicy(t *testing.T) {
	const base = "classes: {executors: opus5, reviewers: [opus48, sol]}\n"
	for yml, want := range map[string][2]bool{
		"# a remark\n" + base + "jail: bubblewrap":              {false, false},
		base + "plans: docs/*\nbranches: main\nmerge: approved": {false, false},
		base + "models: {fable51: {effort: high}}":              {false, false},
		base + "pack: 1\nbudget: {pull_request: {tokens: 1}}":   {false, false},
		base + "delegation: off\necosystems: omo":               {false, false},
		base + "schedule: eager":                                {true, false},
		base + "scope: listed":                                  {true, false},
		base + "require_proof: true":                            {true, false},
		base + "verify: make":                                   {true, false},
		base + "approve: {count: 2}":                            {true, false},
		base + "network: npm":                                   {true, false},
		base + "models: {opus5: {effort: high}}":                {true, false},
		base + "models: {sol: {price: {input: 1, output: 1}}}":  {true, false},
		base + "models: {sol: {id: gpt-5.5}}":                   {true, true},
		"classes: {executors: opus5, reviewers: [opus5, sol]}":  {true, true},
	} {
		before, after := load(t, base), load(t, yml)
		assert.Equal(t, want, [2]bool{before.Policy() != after.Policy(), before.ReviewPolicy() != after.ReviewPolicy()}, yml)
	}
}

// Ledgers hold these hashes. A change would void open approvals, and pay for their reviews again.
func TestAConfigKeepsItsPolicyAcrossReleases(t *testing.T) {
	// The hashes were taken when these were the harnesses of opus5.
	cfg := load(t, "classes: {executors: opus5, reviewers: [opus48, sol]}\nscope: listed\nmodels: {opus5: {harness: [hermes, opencode]}}\n")
	assert.Equal(t, "sha256:0ecc56a8dc8de62cc0eaa682e3b43a78cee8d97ed56740601d59ba388e71a1aa", cfg.Policy())
	assert.Equal(t, "sha256:05f049d1c264656e1ca6ee725a4e01ccb3c3f53bc469149e0df83041c744c4ce", cfg.ReviewPolicy())
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{everyKey, thunderkit, "models: {a: &a {id: x, provider: openai}, b: {<<: *a}}", "? [a]\n: *b"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, files := range [][2][]byte{{data, nil}, {nil, data}} {
			cfg, err := config.Load(files[0], files[1])
			if err != nil {
				var fault *config.Error
				require.ErrorAs(t, err, &fault)
				require.True(t, fault.Line > 0 && fault.Message != "" && fault.Next != "", "%#v", fault)
				continue
			}
			require.GreaterOrEqual(t, cfg.ReviewFamiliesMin, 2)
			for _, key := range cfg.Classes.Selected() {
				require.NotEmpty(t, cfg.Models[key].Harnesses)
			}
		}
	})
}
