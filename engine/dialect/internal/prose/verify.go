package prose

import (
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

// command starts an empty command in this setting.
func (s Setting) command() Command {
	if s == Instructions {
		return Command{least: proof}
	}
	return Command{least: probe, vouched: s == Checks}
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
)

// InlineCommands returns the commands that sentences ask to run.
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
				case t.isWord("run", "confirm", "verify"):
					meaning = max(meaning, runs)
				}
				continue
			}
			toldToRun := runWords[tokenAt(sentence, i-1).lower]
			opens := t.kind == quoted && (i == 0 || toldToRun)
			for i+1 < len(sentence) && sentence[i+1].start < end {
				i++
			}
			after := sentence[i+1 : min(len(sentence), i+maxName)]
			if !isAsked(meaning, setting, after) {
				continue
			}
			command := setting.command()
			command.vouched = command.vouched && opens
			isUnknownProgram := !IsCommand(source) && strings.Contains(source, " -")
			if t.kind == quoted && toldToRun && isUnknownProgram {
				command.least = probe
				command.vouched = true
			}
			command.directory = directoryIn(after)
			command.read(source, outcomeAfter(text, end, after))
			commands = append(commands, command)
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
		return passWords[t.lower] || t.kind == script && (scriptIntent(t.text) == runs || ContainsAny(t.text, "通过", "成功"))
	})
}

// commandAt returns the command that starts at sentence[i], and where it ends in text.
func commandAt(text string, sentence []token, i int, unquoted bool) (string, int) {
	t := sentence[i]
	if t.kind == quoted {
		isOffered := text[t.start] == '`' || runWords[tokenAt(sentence, i-1).lower]
		if IsCommand(t.text) || unquoted && strings.Contains(t.text, " ") && isOffered {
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
		isIntroduced := previous.is(dash, script) || verbs[previous.lower] == runs || previous.isWord("and")
		if !onOwnLine && !isIntroduced {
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
			isProse := proseWords[strings.TrimRight(next, ".,")] && (next != "--" || !isRunScript(text[:i]))
			if isNote || isSentenceEnd || isProse {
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
	return ContainsAny(command, "npm ", "cargo ", "yarn ", "git ", "bun ")
}

// directoryIn finds "from `web/`" after a command.
func directoryIn(after []token) string {
	for i := 1; i < len(after); i++ {
		cue := after[i-1]
		if cue.isWord("the") && i > 1 {
			cue = after[i-2]
		}
		isCue := cue.isWord("from", "in", "inside")
		if isCue && namesFolder(after[i], tokenAt(after, i+1)) {
			return after[i].text
		}
		if !isCue && !after[i-1].is(quoted, comma) && !joiners[after[i-1].lower] {
			break
		}
	}
	return ""
}

// namesFolder reports whether a token is a folder that needs no quotes in a command.
func namesFolder(t, next token) bool {
	isPath := strings.Contains(t.text, "/") && !strings.Contains(t.text, ".")
	isNamed := t.kind == quoted && (isPath || next.isWord("directory", "folder"))
	return (isNamed || strings.HasSuffix(t.text, "/")) && !strings.ContainsAny(t.text, " $;&|<>()'\"`\\")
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
