package config

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"planlane/catalog"
)

const allReviewers = "all"

// The choices for a model's auth.
const (
	authKey  = "key"
	authOIDC = "oidc"
)

var (
	modelKey = matching(`[a-z0-9][a-z0-9._-]{0,39}`, "use up to 40 lower-case letters, digits, dots, dashes and underscores")
	modelID  = matching(`\w[\w.:/@-]{0,199}`, "write the provider's id for the model, such as claude-opus-4-8")
	// GitHub reserves these names, and they hold the job's own tokens.
	jobVariable = regexp.MustCompile(`^(GITHUB|GH|ACTIONS|RUNNER|INPUT)_`)
	variable    = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
)

func models(into catalog.Catalog) reader {
	return func(v value) *Error {
		entries, err := v.entries()
		if err != nil {
			return err
		}
		for _, e := range entries {
			key := e.name.node.Value
			if next := modelKey(key); next != "" || key == allReviewers {
				return e.name.fail(cmp.Or(next, "choose another key: `reviewers: all` means every model"), "%.80q cannot be a model's key", key)
			}
			if into[key], err = readModel(e, into[key]); err != nil {
				return err
			}
		}
		return nil
	}
}

// readModel reads a new model, or changes to the built-in one of the same key.
func readModel(e entry, builtin catalog.Model) (catalog.Model, *Error) {
	providers := slices.Sorted(maps.Keys(catalog.Providers))
	m := catalog.Model{Key: e.name.node.Value, ID: builtin.ID, Provider: builtin.Provider}
	var auth string
	if err := (fields{
		"id":         text(&m.ID, modelID),
		"answers_as": text(&m.AnswersAs, modelID),
		"auth":       text(&auth, oneOf(authKey, authOIDC)),
		"provider":   text(&m.Provider, oneOf(providers...)),
		"api":        text(&m.API, oneOf(catalog.APIs...)),
		"base_url":   baseURL(&m.BaseURL),
		"key_env":    keyEnv(&m.KeyEnv),
		"harness":    set(&m.Harnesses, oneOf(catalog.Harnesses()...)),
		"command":    command(&m.Command),
		"tier":       text(&m.Tier, oneOf(catalog.Tiers...)),
		"effort":     text(&m.Effort, oneOf(catalog.Efforts...)),
		"price": fields{
			"input":       dollars(&m.Price.Input),
			"output":      dollars(&m.Price.Output),
			"cache_read":  dollars(&m.Price.CacheRead),
			"cache_write": dollars(&m.Price.CacheWrite),
		}.read,
	}).read(e.value); err != nil {
		return m, err
	}

	if auth == authOIDC {
		token := catalog.Providers[m.Provider].TokenEnv
		if token == "" || m.KeyEnv != "" {
			return m, e.name.fail("use it with the provider bedrock, vertex or azure, and without key_env", "%s cannot have `auth: oidc`", e.name.key)
		}
		m.KeyEnv = token
	}
	m = m.WithDefaults()
	switch {
	case m.Harnesses != nil:
	case m.Command != nil:
		m.Harnesses = []catalog.Harness{catalog.Command}
	case m.API == builtin.API:
		m.Harnesses = builtin.Harnesses
	default:
		m.Harnesses = catalog.Harnesses(m.API)[:1]
	}
	return m, checkModel(e.name, m, providers)
}

func checkModel(at value, m catalog.Model, providers []string) *Error {
	provider := catalog.Providers[m.Provider]
	switch {
	case m.ID == "":
		return at.fail(modelID(""), "%s has no id", at.key)
	case m.Provider == "":
		return at.fail(useOneOf(providers), "%s has no provider", at.key)
	case m.BaseURL == "" && provider.BaseURL == "":
		return at.fail("add the endpoint's URL, such as "+provider.ExampleURL, "%s has no base_url", at.key)
	case provider.API == catalog.CopilotAPI && m.API != provider.API:
		return at.fail("remove it; GitHub serves these models to Copilot CLI, which chooses the API", "%s cannot set api", at.key)
	case m.KeyEnv != "" && isUnencrypted(m.BaseURL):
		return at.fail("use https in base_url; only loopback may use http with a key", "%s would send its key unencrypted", at.key)
	case slices.Contains(m.Harnesses, catalog.Command) != (m.Command != nil):
		return at.fail("set both, or neither", "%s needs `command` and `harness: command` together", at.key)
	case m.Price != catalog.Price{} && (m.Price.Input == 0 || m.Price.Output == 0):
		return at.fail("set both, in US dollars for a million tokens", "%s.price needs input and output", at.key)
	}
	for _, harness := range m.Harnesses {
		if able := catalog.Harnesses(m.API); !slices.Contains(able, harness) {
			return at.fail(useOneOf(able), "%s: harness %s does not speak the %s API", at.key, harness, m.API)
		}
	}
	return nil
}

// command reads an argv. One string is a line for the shell.
func command(into *[]string) reader {
	return func(v value) *Error {
		if len(v.items()) == 0 {
			return v.wrong("list the program and its arguments")
		}
		err := list(into, anyText)(v)
		if v.node.Value != "" {
			*into = []string{"sh", "-c", v.node.Value}
		}
		return err
	}
}

// keyEnv never shows a bad value, which may be the key itself.
func keyEnv(into *string) reader {
	return func(v value) *Error {
		*into = v.node.Value
		switch {
		case !variable.MatchString(*into):
			return v.fail("name the secret that holds the key, such as ROUTER_API_KEY; if you wrote the key itself, revoke it", "%s is not the name of an environment variable", v.key)
		case *into == "CLAUDE_CODE_OAUTH_TOKEN":
			return v.fail("use an API key; Anthropic's terms bar other programs from carrying a subscription's token", "%s cannot be %s", v.key, *into)
		case jobVariable.MatchString(*into):
			return v.fail("store the key in a secret with another name", "%s cannot be %s, which belongs to the job", v.key, *into)
		}
		return nil
	}
}

// baseURL never shows a bad value, which may hold a password.
func baseURL(into *string) reader {
	return func(v value) *Error {
		u, err := url.Parse(v.node.Value)
		if err != nil || !isPlainURL(u) {
			return v.fail("write it as https://llm.example.com/v1, with no password or query", "%s is not a plain http or https URL", v.key)
		}
		*into = strings.TrimRight(u.String(), "/")
		return nil
	}
}

func isPlainURL(u *url.URL) bool {
	isHTTP := u.Scheme == "https" || u.Scheme == "http"
	hasExtras := u.User != nil || u.RawQuery != "" || u.Fragment != ""
	return isHTTP && u.Hostname() != "" && !hasExtras
}

func isUnencrypted(baseURL string) bool {
	u, err := url.Parse(baseURL)
	if err != nil || u.Scheme != "http" {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Hostname() != "localhost" && !address.IsLoopback()
}
