package config

import (
	"strings"
	"unicode"
)

// maxConventionalHeader is commitlint's default limit.
const maxConventionalHeader = 100

// Commits are the repository's conventions for the commits that Planlane adds to a pull request.
type Commits struct {
	// Type, if it is set, makes each subject a conventional one of this type.
	Type string
	// Trailers end each message.
	Trailers []string
}

// Message writes a commit's message. scope names the plan. Each of Planlane's own trailers ends in a newline.
func (c Commits) Message(scope, subject, ownTrailers string) string {
	header := "plan(" + scope + "): " + subject
	if c.Type != "" {
		words := []rune(subject)
		words[0] = unicode.ToLower(words[0])
		words = []rune(c.Type + "(" + scope + "): " + string(words))
		if len(words) > maxConventionalHeader {
			words = append(words[:maxConventionalHeader-1], '…')
		}
		header = string(words)
	}
	trailers := ownTrailers
	for _, trailer := range c.Trailers {
		trailers += trailer + "\n"
	}
	return strings.TrimSpace(header+"\n\n"+trailers) + "\n"
}

func (c *Commits) fields() fields {
	return fields{
		"type":     text(&c.Type, matching(`[a-z]{1,20}`, "write one lower-case word, such as chore")),
		"trailers": list(&c.Trailers, trailer),
	}
}

var trailerLine = matching(`[A-Za-z][\w-]*: \S[^\pC]*`, `write one line in quotes, such as "Signed-off-by: NAME <EMAIL>"`)

func trailer(s string) string {
	if strings.HasPrefix(strings.ToLower(s), "planlane-") {
		return "give it a name that does not start with Planlane-"
	}
	return trailerLine(s)
}
