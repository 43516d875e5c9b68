package prose

import (
	"regexp"
	"slices"
	"strings"
)

// Outcome is what a text expects of a command.
type Outcome uint8

// Unstated leaves the outcome to the text further out.
const (
	Unstated Outcome = iota
	Passes
	Fails
)

var (
	noFailures      = regexp.MustCompile(`(?i)\b(0|no|zero|without|any|if|on|not|never|fix( all| the)?|pre-?existing)\b( [\w-]+){0,3}? (fail\w*|red|errors?)|fail(ed|ures?)[:=] ?0|fail[-_ ](fast|closed|under|on)|[无零0] ?个?失败`)
	outcome         = regexp.MustCompile(`(?i)\b(pass(es|ed|ing)?|green|succe\w+|clean|no errors?)\b|通过|通過|成功|통과|(\b(?:fail(?:s|ed|ing|ures?)?|(?-i:RED)|red phase|compil\w+ errors?|(?:import|modulenotfound)error)\b|失败|失敗|실패)`)
	mentionsNothing = regexp.MustCompile(`(?i)\b(0|no|not|none|zero|empty|absent)\b|[无不没]`)
	noOutput        = regexp.MustCompile(`(?i)\b(no output|(prints|outputs) nothing|empty output)\b|无输出`)
	noMatches       = regexp.MustCompile(`(?i)\b(no (output|match|results?|hits?|occurrences?|references?|remaining)|nothing|empty|zero|(returns?|outputs?|prints?|is|be|expected:?|expect) 0\b)|^\W*0\b|无输出|为 ?[0空]`)
)

// maxOutcomeBytes is as far into a text as its outcome is looked for.
const maxOutcomeBytes = 512

// Expects returns the first outcome that text states.
func Expects(text string) Outcome {
	// What follows the first sentence is advice.
	text, _, _ = strings.Cut(text[:min(len(text), maxOutcomeBytes)], ". ")
	lower := strings.ToLower(text)
	if !ContainsAny(lower, "fail", "red", "error", "失", "실패") {
		if ContainsAny(lower, "pass", "green", "succe", "clean", "通", "成功", "통과") {
			return Passes
		}
		return Unstated
	}
	match := outcome.FindStringSubmatchIndex(noFailures.ReplaceAllString(text, " pass "))
	switch {
	case match == nil:
		return Unstated
	case match[len(match)-2] >= 0:
		return Fails
	}
	return Passes
}

// checking returns the statement with a test of its output, where the text
// expects none and the exit status would not show that. The test prints what it
// finds, for whoever has to mend it.
func (s *statement) checking(expected string) string {
	pipeline := s.lastPipeline()
	last := s.lastCall()
	if pipeline == "" || last == nil {
		return s.text
	}
	before := strings.TrimSuffix(s.text, pipeline)
	expectsNoMatch := s.searches() && (noMatches.MatchString(expected) || s.filtersErrors())
	switch {
	case expectsNoMatch && hasFlag(last, 'q'):
		return before + "! { " + pipeline + " && echo found || true; } 2>&1 | grep ."
	case expectsNoMatch && (last[0] == "wc" || hasFlag(last, 'c')):
		return before + "! { " + pipeline + " || true; } 2>&1 | grep -vE '(^|:) *0$'"
	case expectsNoMatch:
		return before + "! { " + pipeline + " || true; } 2>&1 | grep ."
	case s.worth != proof && noOutput.MatchString(expected):
		return before + "! { " + pipeline + " || echo failed; } | grep ."
	}
	return s.text
}

// searches reports whether the statement ends in a search, or in a count of its lines.
func (s *statement) searches() bool {
	for _, c := range slices.Backward(s.calls) {
		passesLinesOn := slices.Contains([]string{"wc", "head", "tail", "sort"}, c.args[0])
		if !c.nested && !passesLinesOn {
			return isSearch(c.args)
		}
	}
	return false
}

// filtersErrors reports whether the statement is like "tsc | grep -v known", which looks for errors.
func (s *statement) filtersErrors() bool {
	producer, _, filtered := strings.Cut(s.text, "| grep -v ")
	return filtered && !strings.Contains(producer, "grep")
}

func isSearch(args []string) bool {
	if args[0] == "git" && len(args) > 1 {
		return args[1] == "grep"
	}
	return args[0] == "grep" || args[0] == "egrep" || args[0] == "rg"
}

// hasFlag finds a one-letter flag, alone or among others as in -rq.
func hasFlag(args []string, letter rune) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsRune(arg, letter)
	})
}
