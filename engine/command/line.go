package command

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxLineBytes = 1000

var (
	sha = regexp.MustCompile(`^[0-9a-f]{7,40}$`)
	// A name is quoted, or ends at a space or a comma.
	name = regexp.MustCompile("\"[^\"]+\"|`[^`]+`|[^ ,]+")
)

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
	case Waive, Skip, Done, Retry:
		command.Target, command.Reason = cutName(rest)
		wellFormed = command.Target != "" && (command.Reason != "" || verb == Retry)
	case Allow:
		command.Target, rest = cutName(rest)
		command.Names = names(rest)
		wellFormed = len(command.Names) > 0
	case Run:
		command.Names = names(rest)
		wellFormed = rest == "" || len(command.Names) > 0
	case Revoke, Stop, Help, Plan:
		// Stray words must never keep a brake from working.
		command.Reason, wellFormed = rest, true
	default:
		wellFormed = rest == ""
	}
	// Planlane's own hints have such a word where the reason goes.
	if word := command.Reason; spec.Maintainer && (word == "REASON" || word == "GUIDANCE" || word == "ANSWER") {
		return Command{Verb: verb, Problem: fmt.Sprintf("Put your %s in place of the word %s. It goes on record.", strings.ToLower(word), word)}
	}
	if !wellFormed {
		return Command{Verb: verb, Problem: fmt.Sprintf("The form is %q, on a line of its own.", verb.With(spec.Arguments))}
	}
	return command
}

func cutName(text string) (first, rest string) {
	at := name.FindStringIndex(text)
	if at == nil {
		return "", ""
	}
	return strings.TrimSuffix(unquote(text[at[0]:at[1]]), ":"), strings.TrimLeft(text[at[1]:], " ,:")
}

func names(text string) []string {
	var all []string
	for _, found := range name.FindAllString(text, -1) {
		if found = unquote(found); found != "" {
			all = append(all, found)
		}
	}
	return all
}

// Quote spells lanes or paths so that each reads back as one name.
func Quote(names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		if quoted[i] = name; strings.ContainsAny(name, " ,") {
			quoted[i] = `"` + name + `"`
		}
	}
	return strings.Join(quoted, " ")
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
