package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxLineBytes = 1000

// ParseLine reads what follows the prefix.
func ParseLine(line string) Command {
	if len(line) > maxLineBytes {
		return Command{Problem: "A command may be 1,000 bytes long at most. Shorten it."}
	}
	words := strings.Fields(line)
	if len(words) == 0 {
		return Command{Verb: Help}
	}
	verb := Verb(strings.ToLower(words[0]))
	spec, known := verb.Spec()
	if !known {
		return Command{Problem: unknownVerb(words[0])}
	}
	command, wellFormed := spec.Arguments.read(strings.Join(words[1:], " "))
	command.Verb = verb
	// Planlane's own hints have such a word where the reason goes.
	if word := command.Reason; spec.Maintainer && slices.Contains([]string{"REASON", "GUIDANCE", "ANSWER"}, word) {
		return Command{Verb: verb, Problem: fmt.Sprintf("Put your %s in place of the word %s. It goes on record.", strings.ToLower(word), word)}
	}
	if !wellFormed {
		return Command{Verb: verb, Problem: fmt.Sprintf("The form is %q, on a line of its own.", spec.Usage())}
	}
	return command
}

// Quote spells lanes or paths so that each reads back as one name.
func Quote(names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = name
		if strings.ContainsAny(name, " ,") {
			quoted[i] = `"` + name + `"`
		}
	}
	return strings.Join(quoted, " ")
}

func unknownVerb(word string) string {
	var verbs []string
	for _, spec := range Specs {
		if levenshtein.ComputeDistance(strings.ToLower(word), string(spec.Verb)) <= len(spec.Verb)/3 {
			return fmt.Sprintf("%.20q is not a command. Did you mean %q?", word, spec.Verb.With())
		}
		verbs = append(verbs, string(spec.Verb))
	}
	return fmt.Sprintf("%.20q is not a command. The commands are %s.", word, strings.Join(verbs, ", "))
}
