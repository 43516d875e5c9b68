package prose

import (
	"regexp"
	"slices"
	"strings"
)

// Setting is how strongly the surrounding text offers its commands as checks.
type Setting uint8

const (
	// Instructions may mention commands for any reason.
	Instructions Setting = iota
	// Criteria say what holds once the work is done.
	Criteria
	// Checks is a "Verify" field, or a "Run" line with an expected outcome.
	Checks
)

func (s Setting) shell() shell {
	if s == Instructions {
		return shell{least: proof}
	}
	return shell{least: probe, vouched: s == Checks}
}

var (
	runWords   = setOf("run running re-run rerun execute")
	meansWords = setOf("by after before then and")
	passWords  = setOf("pass passes passing succeed succeeds successfully clean green exits compiles builds")
	// An unquoted command ends where the sentence goes on.
	proseWords = setOf(`and or then to for in on with from that which should must will is are has have does passes pass succeeds
		shows returns exits completes compiles builds runs prints outputs reports produces works finds lists contains confirms displays
		starts matches still successfully without before after if when the all no - -- — – → -> =>`)
	// English words that are also programs.
	ambiguous = setOf(`make go test find cat file head tail sort set open code watch time task next just stack diff command which source
		export touch kill exit sleep cut true false env nice mix bundle coverage black node python java swift docker rails ruby php`)
	listMarker = regexp.MustCompile(`^\s*(?:(?:Steps|Invocation|Command): )?(?:(\d+[.)]|[-*$>])\s+|(?:Steps|Invocation|Command): )((?i:run|execute):?\s+)?`)
)

// InlineCommands returns the checks that sentences ask to run.
func InlineCommands(text string, setting Setting) []Command {
	var commands []Command
	for _, sentence := range sentences(tokenize(text)) {
		meaning := unknown
		for i := 0; i < len(sentence); i++ {
			t := sentence[i]
			source, end := commandAt(text, sentence, i, meaning == runs || setting != Instructions)
			if source == "" {
				switch found := verbAt(sentence, i); {
				case i > 0 && runWords[sentence[0].lower] && found != forbids:
					// "Run the checks and fix what they find: `make lint`".
				case t.lower == "running" && meaning.writes() && !meansWords[sentence[i-1].lower]:
					// "Add a job running `make lint`" describes the job.
				case found != unknown && meaning != forbids:
					meaning = found
				case t.lower == "run" || t.lower == "confirm" || t.lower == "verify":
					meaning = max(meaning, runs)
				}
				continue
			}
			toldToRun := i > 0 && runWords[sentence[i-1].lower]
			opens := t.kind == quoted && (i == 0 || toldToRun)
			for i+1 < len(sentence) && sentence[i+1].start < end {
				i++
			}
			after := sentence[i+1 : min(len(sentence), i+maxName)]
			if !isAsked(meaning, setting, after) {
				continue
			}
			s := setting.shell()
			if s.vouched = s.vouched && opens; t.kind == quoted && toldToRun && !IsCommand(source) && strings.Contains(source, " -") {
				s.least, s.vouched = probe, true
			}
			if directory := directoryIn(after); directory != "" {
				s.changeDirectory(directory)
			}
			s.run(source, outcomeAfter(text, end, after))
			commands = append(commands, s.commands...)
		}
	}
	return commands
}

func isAsked(meaning intent, setting Setting, after []token) bool {
	if meaning == forbids {
		return false
	}
	if setting != Instructions || meaning == runs || meaning == unknown {
		return true
	}
	return slices.ContainsFunc(after[:min(len(after), 3)], func(t token) bool {
		return passWords[t.lower] || t.kind == script && (scriptIntent(t.text) == runs || containsAny(t.text, []string{"通过", "成功"}))
	})
}

// commandAt returns the command that starts at sentence[i], and where it ends in text.
func commandAt(text string, sentence []token, i int, unquoted bool) (string, int) {
	t := sentence[i]
	if t.kind == quoted {
		if IsCommand(t.text) || unquoted && strings.Contains(t.text, " ") && (text[t.start] == '`' || i > 0 && runWords[sentence[i-1].lower]) {
			return t.text, t.end
		}
		return "", 0
	}
	if t.kind != word || !unquoted || !IsCommand(t.text) {
		return "", 0
	}
	if i > 0 {
		previous := sentence[i-1]
		onOwnLine := strings.Contains(text[previous.end:t.start], "\n")
		if !onOwnLine && previous.kind != dash && previous.kind != script && verbs[previous.lower] != runs && previous.lower != "and" {
			return "", 0
		}
	}
	if !readsAsCommand(text[t.start:min(len(text), t.start+maxName)]) {
		return "", 0
	}
	source := unquotedCommand(text[t.start:min(len(text), t.start+maxCommandBytes)])
	return source, t.start + len(source)
}

// readsAsCommand tells "make test" from "make sure".
func readsAsCommand(text string) bool {
	first, rest, _ := strings.Cut(unquotedCommand(text), " ")
	second, _, _ := strings.Cut(rest, " ")
	const symbols = `-./"'`
	switch {
	case rest == "":
		return standalone[first] || isScriptPath(first)
	case ambiguous[first] && !probes[first]:
		return proofWords[second] || strings.ContainsAny(second, symbols)
	case ambiguous[first]:
		return strings.ContainsAny(second, symbols)
	}
	return !probes[first] || strings.ContainsAny(rest, symbols)
}

// unquotedCommand cuts a line where its command gives way to prose.
func unquotedCommand(text string) string {
	var quote rune
	end := len(text)
scan:
	for i, r := range text {
		switch {
		case quote != 0:
			if r == quote && text[i-1] != '\\' {
				quote = 0
			}
		case r == '"' || r == '\'':
			quote = r
		case r == ' ':
			next, _, _ := strings.Cut(text[i+1:min(len(text), i+maxName)], " ")
			next, _, _ = strings.Cut(next, "\n")
			isNote := strings.HasPrefix(next, "(") && !strings.HasSuffix(text[:i], "&&") && !strings.HasSuffix(text[:i], "||")
			isSentenceEnd := i > 1 && (text[i-1] == ',' || text[i-1] == '.' && !strings.ContainsAny(text[i-2:i-1], " ./"))
			if isNote || isSentenceEnd || proseWords[strings.TrimRight(next, ".,")] && (next != "--" || !isRunScript(text[:i])) {
				end = i
				break scan
			}
		case r == '\n' && text[i-1] != '\\', r == '`', r > '~':
			end = i
			break scan
		}
	}
	command := strings.TrimRight(text[:end], " ,:")
	if len(command) > 1 && !strings.ContainsAny(command[len(command)-2:len(command)-1], " ./") {
		command = strings.TrimSuffix(command, ".")
	}
	return command
}

// isRunScript reports whether "--" after this command passes arguments on.
func isRunScript(command string) bool {
	return containsAny(command, []string{"npm ", "cargo ", "yarn ", "git ", "bun "})
}

// directoryIn finds "from `web/`" after a command.
func directoryIn(after []token) string {
	for i := 1; i < len(after); i++ {
		cue := after[i-1].lower
		if cue == "the" && i > 1 {
			cue = after[i-2].lower
		}
		called := i+1 < len(after) && (after[i+1].lower == "directory" || after[i+1].lower == "folder")
		named := after[i].kind == quoted && (called || strings.Contains(after[i].text, "/") && !strings.Contains(after[i].text, "."))
		if name := after[i].text; (cue == "from" || cue == "in" || cue == "inside") && (named || strings.HasSuffix(name, "/")) &&
			!strings.ContainsAny(name, " $;&|<>()'\"`\\") {
			return name
		}
		if t := after[i-1]; t.kind != quoted && !joiners[t.lower] && t.kind != comma && cue != "from" && cue != "in" && cue != "inside" {
			break
		}
	}
	return ""
}

// outcomeAfter returns the rest of the sentence, up to the next command.
func outcomeAfter(text string, start int, after []token) string {
	end := start
	for _, t := range after {
		if t.kind == quoted && IsCommand(t.text) {
			break
		}
		end = t.end
	}
	return text[start:max(start, end)]
}

var shellLanguages = setOf("bash sh shell zsh console terminal shell-session")

// FencedCommands returns the checks in a code block: a script, or the numbered
// steps of a test scenario.
func FencedCommands(language, content string, setting Setting) []Command {
	plain := language == "" || language == "text" || language == "txt"
	content = strings.ReplaceAll(content, "\r\n", "\n")
	if windowsLanguages[language] {
		// Only the lines that start as a known command mean the same in both shells.
		plain, content = true, fromWindows(content)
	}
	if !plain && !shellLanguages[language] || strings.HasPrefix(strings.TrimSpace(content), "#!") {
		return nil
	}
	s := setting.shell()
	s.vouched = s.vouched && !plain
	scenario := strings.Contains(content, "Scenario:") || strings.Contains(content, "Steps:")
	if !plain && !scenario && !strings.Contains("\n"+content, "\n$ ") && s.run(content, "") {
		return s.commands
	}
	start := 0
	for line := range strings.Lines(strings.ReplaceAll(content, "\\\n", " ")) {
		trimmed := strings.TrimSpace(line)
		switch step := listMarker.ReplaceAllString(line, ""); {
		case strings.HasPrefix(trimmed, "Scenario"):
			s.directory, s.setup, start = "", "", len(s.commands)
		case strings.HasPrefix(trimmed, "Expected") && scenario:
			s.commands = append(s.commands[:start], settle(s.commands[start:], trimmed)...)
			start = len(s.commands)
		case !scenario || len(step) < len(line):
			s.step(strings.TrimSpace(step), scenario)
		}
	}
	return s.commands
}

func (s *shell) step(text string, scenario bool) {
	outcome := ""
	if code, rest, ok := strings.Cut(strings.TrimPrefix(text, "`"), "`"); ok && text[0] == '`' {
		text, outcome = code, rest
	}
	// A scenario's requests need the servers and data of its other steps.
	if IsCommand(text) && (!scenario || !containsAny(text, []string{"curl ", "{{", " -e "})) {
		command := unquotedCommand(text)
		s.run(command, text[len(command):]+outcome)
	}
}

// settle gives a scenario's outcome to its commands. A scenario that provokes
// an error proves nothing by exit status, and one outcome for several searches
// does not say which of them should find nothing.
func settle(commands []Command, expected string) []Command {
	if Expects(expected) == Fails {
		return nil
	}
	if len(commands) == 1 {
		commands[0].Expected = expected
	} else if mentionsNothing.MatchString(expected) {
		return slices.DeleteFunc(commands, func(c Command) bool { return c.search })
	}
	return commands
}

// Script returns the checks in text that is nothing but shell commands.
func Script(text string) []Command {
	s := Checks.shell()
	s.run(text, "")
	return s.commands
}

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
	noMatches       = regexp.MustCompile(`(?i)\b(no (output|match|results?|hits?|occurrences?|references?|remaining)|nothing|empty|zero|(returns?|outputs?|prints?|is|be|expected:?|expect) 0\b)|^\W*0\b|无输出|为 ?[0空]`)
)

// maxOutcomeBytes is as far into a text as its outcome is looked for.
const maxOutcomeBytes = 512

// Expects returns the first outcome that text states.
func Expects(text string) Outcome {
	// What follows the first sentence is advice.
	text, _, _ = strings.Cut(text[:min(len(text), maxOutcomeBytes)], ". ")
	lower := strings.ToLower(text)
	if !containsAny(lower, []string{"fail", "red", "error", "失", "실패"}) {
		if containsAny(lower, []string{"pass", "green", "succe", "clean", "通", "成功", "통과"}) {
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

// Passing returns the script that exits 0 when the expected outcome holds: a
// search that should find nothing is negated.
func (c Command) Passing(expected string) string {
	// "tsc | grep -v known" looks for errors.
	producer, _, filtered := strings.Cut(c.Script, "| grep -v ")
	if !c.search || !noMatches.MatchString(expected) && (!filtered || strings.Contains(producer, "grep")) {
		return c.Script
	}
	setup, search := "", c.Script
	if directory, rest, ok := strings.Cut(c.Script, " && "); ok && strings.HasPrefix(directory, "cd ") {
		setup, search = directory+" && ", rest
	}
	if strings.HasPrefix(search, "!") || containsAny(search, []string{"&&", "||"}) {
		return c.Script
	}
	return setup + "! " + search
}
