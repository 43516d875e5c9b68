package job

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/escape"
	"planlane/engine/ledger"
)

// A value shorter than this is a placeholder, and would match ordinary text.
const minSecretBytes = 8

// secrets holds the job's keys and tokens, by the name of their variable.
type secrets map[string]string

func findSecrets(cfg *config.Config, getenv func(string) string) secrets {
	names := []string{"INPUT_TOKEN", "GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"}
	for _, provider := range catalog.Providers {
		names = append(names, provider.KeyEnv)
	}
	for _, model := range cfg.Models {
		names = append(names, model.CredentialEnvs()...)
	}
	names = append(names, cfg.RegistryTokens()...)
	found := secrets{}
	for _, name := range names {
		if value := strings.TrimSpace(getenv(name)); len(value) >= minSecretBytes {
			found[name] = value
		}
	}
	return found
}

// heldBy names a secret that data contains, or returns "".
func (s secrets) heldBy(data []byte) string {
	for name, value := range s {
		if bytes.Contains(data, []byte(value)) {
			return name
		}
	}
	return ""
}

// heldIn is heldBy for a file's name and bytes.
func (s secrets) heldIn(change ledger.Change) string {
	return s.heldBy(slices.Concat([]byte(change.Path), change.Content))
}

var terminalCode = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)

// clean makes untrusted text fit for a log or a result: it holds no key, and
// no line of it is a workflow command.
func (s secrets) clean(text string) string {
	text = terminalCode.ReplaceAllString(text, "")
	for _, value := range s {
		text = strings.ReplaceAll(text, value, catalog.Redacted)
	}
	lines := strings.Split(escape.Plain(text), "\n")
	for i, line := range lines {
		lines[i] = escape.LogLine(line)
	}
	return strings.Join(lines, "\n")
}
