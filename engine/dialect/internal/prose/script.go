package prose

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/plan"
)

// Context is what the text around a command says of it.
type Context struct {
	// Expected is the "Expected:" line, and Outcome what it or the step's title foresees.
	Expected string
	Outcome  Outcome
	// IsAsked is set where the text says outright to run it, as "Run:" does.
	IsAsked bool
	// ForPerson is set under a title that asks for a person.
	ForPerson bool
	// FolderOf returns the repository's folder that a statement means by one on the writer's machine, or "" for the root.
	FolderOf func(target, statement string) string
}

// Check is a command as it will run.
type Check struct {
	// Script runs in one shell, from the repository's root. It is empty if there is no check to run.
	Script string
	// Outcome is that of the last check, and Unstated if there was none.
	Outcome Outcome
	// LeftOut has no lines yet.
	LeftOut []plan.LeftOut
	// ToJudge is the statement, if any, whose "Expected:" line says more than its exit status can show.
	ToJudge string
}

// Unreadable is the reason for leaving out text in which no command was found.
const Unreadable = "could not be read as a command for bash"

const (
	runsOn      = "does not end by itself"
	needsServer = "starts a server, or needs one"
)

// Check returns the command whole and as written, less the statements that
// cannot be run, and with a test of each outcome that an exit status does not show.
func (c *Command) Check(context Context) Check {
	var check Check
	c.findProblems(context)
	kept := make([]bool, len(c.statements))
	lastCheck := -1
	for i, s := range c.statements {
		isCheck := s.worth >= c.least
		if isCheck && cmp.Or(Expects(s.expected), context.Outcome) == Fails {
			check.Outcome = Fails
			// A failing test is a step on the way. Any other failure may be the behaviour that is wanted.
			if s.worth != proof {
				s.problem = cmp.Or(s.problem, "is expected to fail")
			}
			continue
		}
		kept[i] = s.problem == "" && c.belongs(s)
		if kept[i] && isCheck {
			check.Outcome = Passes
			lastCheck = i
		}
	}
	for i, s := range c.statements {
		// Before a check these may be its set-up. After the last one they serve nothing.
		if i > lastCheck && s.worth == starter {
			s.problem = cmp.Or(s.problem, runsOn)
		}
		isLost := !kept[i] || lastCheck < 0
		mayCheck := s.worth == unfamiliar || s.worth == probe || s.worth == launch
		trailsChecks := i > lastCheck && s.worth == unfamiliar && kept[i]
		if trailsChecks || context.IsAsked && isLost && mayCheck {
			s.problem = cmp.Or(s.problem, "is not known to be a check")
		}
		kept[i] = kept[i] && s.problem == ""
		if s.problem != "" && c.offers(s, context) {
			check.LeftOut = append(check.LeftOut, plan.LeftOut{Command: s.text, Reason: s.problem})
		}
		if s.worth >= c.least && s.needsJudgement(context) {
			check.ToJudge = s.text
		}
	}
	if lastCheck >= 0 || c.least < proof || context.IsAsked {
		for _, line := range c.unreadLines {
			check.LeftOut = append(check.LeftOut, plan.LeftOut{Command: line, Reason: Unreadable})
		}
	}
	if lastCheck >= 0 || c.onlyPretends() {
		check.Script = c.write(kept, context)
	}
	return check
}

// needsJudgement reports whether what is expected of a statement is more than that it passes, or that a test fails for now.
func (s *statement) needsJudgement(context Context) bool {
	return context.Expected != "" && (context.Outcome == Unstated || s.worth != proof)
}

// onlyPretends reports whether all that is offered as a check is the like of
// "echo ok". It is kept, so that the rules can say that it verifies nothing.
func (c *Command) onlyPretends() bool {
	if !c.vouched || len(c.statements) != 1 {
		return false
	}
	s := c.statements[0]
	return s.worth == glue && !s.assigns && slices.Contains([]string{"true", "echo", "exit"}, s.calls[len(s.calls)-1].args[0])
}

// belongs reports whether a statement is a check, or may be needed by one.
func (c *Command) belongs(s *statement) bool {
	if c.isWork {
		// A file cannot be moved twice, so the work itself is not done again.
		return s.worth == glue || s.worth == starter || s.worth == proof
	}
	return s.worth != unfamiliar || len(s.calls) > 0 && couldBeProgram(s.calls[0].args[0])
}

// offers reports whether the text means a statement as a check, so that leaving it out must be said.
func (c *Command) offers(s *statement, context Context) bool {
	if s.worth >= c.least {
		return true
	}
	isChore := s.barred == versioning || s.barred == unfamiliar && s.worth == chore
	return (c.vouched || context.IsAsked) && !isChore
}

var serverSign = regexp.MustCompile(`(?i)localhost|127\.0\.0\.1|0\.0\.0\.0|\bport[ =]\d|ctrl.c\b`)

// findProblems adds those that depend on what is around a statement.
func (c *Command) findProblems(context Context) {
	// "node app.js" is a server if the next line asks it for a page.
	talksOfServer := slices.ContainsFunc(c.statements, func(s *statement) bool { return s.worth == launch }) &&
		(mentionsServer(context.Expected) || slices.ContainsFunc(c.statements, (*statement).mentionsServer))
	serverIsUp := false
	lostVariable := false
	for _, s := range c.statements {
		serverIsUp = serverIsUp || s.problem == "" && s.startsServer()
		usesServer := slices.ContainsFunc(s.calls, call.isRequest) || s.worth == launch && talksOfServer
		switch {
		case s.problem != "":
		case lostVariable && strings.Contains(s.text, "$"):
			s.problem = "needs a line that was left out"
		case context.ForPerson && s.worth != proof && s.worth != glue:
			s.problem = "is for a person to run"
		case !serverIsUp && usesServer:
			s.problem = needsServer
		}
		lostVariable = lostVariable || s.assigns && s.problem != ""
	}
}

func (c call) isRequest() bool { return c.args[0] == "curl" || c.args[0] == "wget" }

func (s *statement) startsServer() bool {
	return s.worth == starter || slices.ContainsFunc(s.calls, func(c call) bool { return c.worth == starter })
}

func (s *statement) mentionsServer() bool {
	return serverSign.MatchString(s.text) || mentionsServer(s.expected)
}

// mentionsServer reads an outcome, such as "starts on port 3000".
func mentionsServer(outcome string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(outcome)) {
		if word == "server" || word == "starts" {
			return true
		}
	}
	return serverSign.MatchString(outcome)
}

// trimmedOutput matches a "| head", which would kill the program before it.
var trimmedOutput = regexp.MustCompile(` ?\| ?head(?: -n)?(?: ?-?\d+)?( &&|$)`)

// write joins the statements that are kept. Jobs run the result under bash's -e and pipefail.
func (c *Command) write(kept []bool, context Context) string {
	w := scriptWriter{folderOf: context.FolderOf}
	lenient := c.readsStatuses(kept)
	if lenient {
		w.add("", "set +e")
	}
	if c.directory != "" {
		w.add("; ", "cd "+path.Clean(c.directory))
	}
	last := -1
	for i, s := range c.statements {
		if !kept[i] {
			w.follow(s, "")
			continue
		}
		text := s.text
		if s.worth >= c.least {
			text = s.checking(s.expected + " " + context.Expected)
		}
		if s.worth == proof && strings.Contains(text, "head") {
			text = trimmedOutput.ReplaceAllString(text, "$1")
		}
		next := slices.Index(kept[i+1:], true)
		if next >= 0 && c.needsGuard(s, text, c.statements[i+1+next], lenient) {
			text += " || exit"
		}
		switch {
		case last < 0 && c.directory != "":
			w.gap = " && "
		case last < 0:
			w.gap = "; "
		case last == i-1 && !w.skipped:
			w.gap = s.gap
		default:
			w.gap = "\n"
		}
		w.follow(s, text)
		last = i
	}
	return w.text.String()
}

// readsStatuses reports whether the script goes on after a failure by design,
// as when it keeps what a search found. It must then run without -e.
func (c *Command) readsStatuses(kept []bool) bool {
	for i, s := range c.statements {
		keepsMatches := s.assigns && slices.ContainsFunc(s.calls, func(c call) bool { return isSearch(c.args) })
		if kept[i] && (keepsMatches || i > 0 && s.usesStatus()) {
			return true
		}
	}
	return false
}

func (s *statement) usesStatus() bool {
	return strings.Contains(s.text, "$?") && (s.assigns || s.worth != glue)
}

// needsGuard reports whether the script would go on after this check failed.
// Even under -e, bash does so after "! a", and after the a of "a && b".
func (c *Command) needsGuard(s *statement, text string, next *statement, lenient bool) bool {
	if s.worth < c.least || next.usesStatus() || s.hasHereDocument() {
		return false
	}
	// In "grep -q old file && exit 1" it is success that ends the script.
	if name := s.calls[len(s.calls)-1].args[0]; name == "exit" || name == "false" {
		return false
	}
	hidesFailure := slices.ContainsFunc(s.calls, func(inner call) bool { return inner.followed && inner.worth >= probe })
	isNegated := strings.HasPrefix(text, "! ") || strings.Contains(text, "&& ! ")
	return lenient || hidesFailure || isNegated
}
