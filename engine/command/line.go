package command

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxLineBytes = 1000

var sha = regexp.MustCompile(`^[0-9a-f]{7,40}$`)

// parseLine reads what follows the prefix.
func parseLine(line string) Command {
	if len(line) > maxLineBytes {
		return Command{Problem: "A command may be 1,000 bytes long at most. Shorten it."}
	}
	words := strings.Fields(line)
	if len(words) == 0 {
		return Command{Verb: Help}
	}
	verb, arguments := Verb(strings.ToLower(words[0])), words[1:]
	spec, known := verb.Spec()
	if !known {
		return Command{Problem: unknownVerb(words[0])}
	}
	command, rest := Command{Verb: verb}, strings.Join(arguments, " ")
	wellFormed := rest != ""
	switch verb {
	case Approve:
		command.Target = strings.ToLower(unquote(rest))
		wellFormed = rest == "" || sha.MatchString(command.Target)
	case Use:
		command.Target = strings.TrimSuffix(strings.TrimPrefix(unquote(rest), "./"), "/")
	case Dismiss:
		command.Reason = rest
	case Waive:
		if wellFormed = len(arguments) > 1; wellFormed {
			command.Target, command.Reason = unquote(arguments[0]), strings.Join(arguments[1:], " ")
		}
	case Revoke, Stop, Help:
		// Stray words must never keep a brake from working.
		command.Reason, wellFormed = rest, true
	default:
		wellFormed = rest == ""
	}
	// Planlane's own hints have this word where the reason goes.
	if command.Reason == "REASON" && spec.Maintainer {
		return Command{Verb: verb, Problem: "Put your reason in place of the word REASON. It goes on record."}
	}
	if !wellFormed {
		return Command{Verb: verb, Problem: fmt.Sprintf("The form is %q, on a line of its own.", verb.With(spec.Arguments))}
	}
	return command
}

func unquote(word string) string { return strings.Trim(word, "`\"'") }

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
