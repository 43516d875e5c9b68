package catalog

import (
	"regexp"
	"strings"
)

// Redacted stands where a secret was.
const Redacted = "[redacted]"

var secretShapes = regexp.MustCompile(`\b(` + strings.Join([]string{
	`sk-(ant|proj|svcacct|admin|or)-[\w-]{8,}`,
	`sk-[A-Za-z0-9]{20,}[\w-]*`,
	`AIza[\w-]{30,}`,
	`(xai-|gsk_|hf_|npm_)[A-Za-z0-9]{30,}`,
	`(ABSK|bedrock-api-key-)[A-Za-z0-9+/]{20,}=*`,
	`(AKIA|ASIA)[A-Z0-9]{16}`,
	`gh[pousr]_[\w.-]{19,}\w`,
	`github_pat_\w{20,}`,
	`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+`,
}, "|") + `)|-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s]*(-----END [A-Z ]*PRIVATE KEY-----)?`)

// Redact masks what looks like a provider key, a GitHub token or a private key.
func Redact(text string) string {
	if !hasSecretWord(text) && !strings.Contains(text, "PRIVATE KEY") {
		return text
	}
	return secretShapes.ReplaceAllLiteralString(text, Redacted)
}

// hasSecretWord spares most text the regular expression: the shortest shape has 15 bytes and no space.
func hasSecretWord(text string) bool {
	for word := range strings.FieldsSeq(text) {
		if len(word) >= 15 && secretShapes.MatchString(word) {
			return true
		}
	}
	return false
}
