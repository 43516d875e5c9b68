package command

import (
	"regexp"
	"strings"
)

// Arguments is a form of the words that follow a verb.
type Arguments struct {
	Usage string
	// read fills in a command from the words, and reports whether they fit the form.
	read func(words string) (Command, bool)
	// addLines, unless it is nil, joins the lines below the command to its reason.
	addLines func(reason, below string) string
}

var (
	sha = regexp.MustCompile(`^[0-9a-f]{7,40}$`)
	// A name is quoted, or ends at a space or a comma.
	name = regexp.MustCompile("\"[^\"]+\"|`[^`]+`|[^ ,]+")
)

var none = Arguments{read: func(words string) (Command, bool) { return Command{}, words == "" }}

// anyWords is for verbs that stray words must never keep from working.
var anyWords = Arguments{read: func(words string) (Command, bool) { return Command{Reason: words}, true }}

var reason = Arguments{Usage: "REASON", read: func(words string) (Command, bool) { return Command{Reason: words}, words != "" }}

// An empty first line is kept, as it means that the description is the goal.
var optionalGoal = Arguments{Usage: "[GOAL or PATH]", read: anyWords.read, addLines: func(goal, below string) string {
	return goal + "\n" + strings.TrimSpace(below)
}}

var optionalSHA = Arguments{Usage: "[SHA]", read: func(words string) (Command, bool) {
	commit := strings.ToLower(unquote(words))
	return Command{Target: commit}, words == "" || sha.MatchString(commit)
}}

var onePath = Arguments{Usage: "PATH", read: func(words string) (Command, bool) {
	return Command{Target: strings.TrimSuffix(strings.TrimPrefix(unquote(words), "./"), "/")}, words != ""
}}

var optionalLanes = Arguments{Usage: "[LANE…]", read: func(words string) (Command, bool) {
	lanes := names(words)
	return Command{Names: lanes}, words == "" || len(lanes) > 0
}}

var laneAndPaths = Arguments{Usage: "LANE PATH…", read: func(words string) (Command, bool) {
	lane, rest := cutName(words)
	paths := names(rest)
	return Command{Target: lane, Names: paths}, len(paths) > 0
}}

var laneAndGuidance = Arguments{
	Usage: "LANE [GUIDANCE]",
	read: func(words string) (Command, bool) {
		lane, guidance := cutName(words)
		return Command{Target: lane, Reason: guidance}, lane != ""
	},
	addLines: joinGuidance,
}

var optionalGuidance = Arguments{Usage: "[GUIDANCE]", read: anyWords.read, addLines: joinGuidance}

func joinGuidance(guidance, below string) string { return strings.TrimSpace(guidance + "\n" + below) }

func withReason(target string) Arguments {
	return Arguments{Usage: target + " REASON", read: func(words string) (Command, bool) {
		named, why := cutName(words)
		return Command{Target: named, Reason: why}, named != "" && why != ""
	}}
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
		if unquoted := unquote(found); unquoted != "" {
			all = append(all, unquoted)
		}
	}
	return all
}

func unquote(word string) string { return strings.Trim(word, "`\"'") }
