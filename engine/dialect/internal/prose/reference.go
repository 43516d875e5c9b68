package prose

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
)

// IDPattern matches a lane's id: 0, 3.1, 2-4, T1, T012a, F2, API-3, A.1.
const IDPattern = `(?:[A-Za-z]{1,5}(?:-[A-Z]{1,3})?[-.]?)?\d{1,9}[A-Za-z]?(?:[.-][A-Z]?\d{1,9}[A-Za-z]?){0,4}(?:[.-][a-z]\b)?`

// TaskWords and StepWords match what lanes are called.
const (
	TaskWords = `task|todo|任务|任務|タスク|작업|태스크|tarea|tarefa|tâche|aufgabe|задача`
	StepWords = `step|步骤|步驟|ステップ|단계|paso|passo|étape|schritt|шаг`
)

// Reference names one lane, or the lanes from First to Last.
type Reference struct {
	First, Last string
	// Named is set when the word "Task" or "Step" leads the list.
	Named bool
	// Foreign is set, in a plan that counts from 1 in each phase, when its own phase has no such lane.
	Foreign bool
	// Doubtful is set when it may as well be an issue, an amount or another plan's task.
	Doubtful bool
	// IsIssue is set on a number such as #412.
	IsIssue bool
	// MayBeAmount is set on a number that means a lane only if another lane has it.
	MayBeAmount bool
}

var (
	idWord    = regexp.MustCompile(`^#?(?i:task|step)?[-#]?(` + IDPattern + `)(?:(?:-|–|~|\.\.+)(` + IDPattern + `))?$`)
	taskWords = strings.Split(TaskWords+"|lane|item", "|")
	stepWords = strings.Split(StepWords, "|")
	rangeWord = setOf("through thru to - – ~ ..")
	// What follows one of these is about other lanes than those waited for.
	asideWord = setOf("parallel independent independently concurrently beside alongside blocks not unlike")
	// waits matches the rest of "None (after the schema is in)".
	waits      = regexp.MustCompile(`(?i)\b(after|once|until)\b`)
	separators = strings.NewReplacer("/", " / ", "+", " + ", "[", " ", "]", " ", "`", "", `"`, "", "*", "", "_", " ", "～", "~", "〜", "~")
)

// References reads a list such as "Tasks 1-3, T7 (schema) and 9". Whole is
// false when the list also names something else, such as a phase.
func References(text string) (references []Reference, whole bool) {
	if SaysNone(text) {
		return nil, !waits.MatchString(text)
	}
	tokens := tokenize(separators.Replace(text))
	references, whole = referencesIn(tokens, false)
	if len(references) == 0 {
		// "All of wave 1 (tasks 1-4)".
		references, _ = referencesIn(tokens, true)
		return references, false
	}
	return references, whole
}

func referencesIn(all []token, aside bool) (references []Reference, whole bool) {
	var tokens []token
	citesOther := false
	for _, t := range all {
		if t.aside == aside {
			tokens = append(tokens, t)
		}
		citesOther = citesOther || t.lower == "plan" || strings.HasSuffix(t.lower, ".md")
	}
	// expecting is set where a bare number would be an id.
	expecting := true
	named := false
	// inSentence is set once a word has come where an id was expected.
	inSentence := false
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		afterLaneWord := isLaneWord(tokenAt(tokens, i-1))
		first, last, isID := idOf(t, afterLaneWord)
		isInPlace := isID && (expecting || first[0] > '9')
		switch {
		case isInPlace && (afterLaneWord || !isCount(tokens, i)):
			isIssue := !named && t.text[0] == '#'
			doubtful := citesOther || inSentence || isIssue || goesOn(tokens, i)
			if last == "" {
				last, i = rangeEnd(tokens, i, named)
			}
			references = append(references, Reference{First: first, Last: last, Named: named, Doubtful: doubtful, IsIssue: isIssue})
			expecting = false
		case isLaneWord(t):
			expecting, named = true, true
		case t.joins(), t.text == ";":
			expecting = true
		case asideWord[t.lower], t.is(dash, stop) && len(references) > 0:
			return references, !inSentence
		case t.kind != dash && !t.isWord("on", "by", "after", "depends"):
			inSentence = inSentence || expecting
			expecting = false
		}
	}
	return references, !inSentence
}

// rangeEnd reads the "to Task 5" after tokens[i], and returns that id with its index. With no range it returns "" and i.
func rangeEnd(tokens []token, i int, named bool) (string, int) {
	link := tokenAt(tokens, i+1)
	// A spaced hyphen separates the columns of a matrix as often as it spans a range.
	if !rangeWord[link.lower] && !rangeWord[link.text] || link.text == "-" && !named {
		return "", i
	}
	next := i + 2
	if isLaneWord(tokenAt(tokens, next)) && next+1 < len(tokens) {
		next++
	}
	if end, _, isID := idOf(tokenAt(tokens, next), false); isID && !isCount(tokens, next) {
		return end, next
	}
	return "", i
}

// AllIDs returns whatever could be an id in a statement of order, wherever it
// stands, but for the ids of phases and of lanes that are said not to come first.
func AllIDs(text string) []Reference {
	return idsIn(text, isLaneWord)
}

// NamedLanes returns the lanes that a text plainly speaks of: T001, or "Tasks 1 and 2".
// Unless the lanes are steps, "Step 1" is a step of the text's own lane.
func NamedLanes(text string, areSteps bool) iter.Seq[Reference] {
	words := taskWords
	if areSteps {
		words = stepWords
	}
	leads := func(t token) bool { return endsIn(t, words) }
	return func(yield func(Reference) bool) {
		for line := range strings.Lines(text) {
			if len(line) > maxLineBytes || !strings.ContainsAny(line, "0123456789") {
				continue
			}
			// Most lines name no lane, and this costs far less than their tokens.
			if !strings.Contains(line, "T") && !ContainsAny(strings.ToLower(line), words...) {
				continue
			}
			for _, id := range idsIn(line, leads) {
				isLane := id.Named || id.First[0] == 'T'
				if isLane && !yield(id) {
					return
				}
			}
		}
	}
}

// maxLineBytes is the most that is taken for a sentence.
const maxLineBytes = 4096

// idsIn marks as named the ids of each list that starts with a word that leads accepts.
func idsIn(text string, leads func(token) bool) []Reference {
	var ids []Reference
	tokens := tokenize(separators.Replace(text))
	isAside := false
	named := false
	for i, t := range tokens {
		if t.kind == stop || tokenAt(tokens, i-1).aside && !t.aside {
			isAside = false
		}
		// "None, but not before Task 1".
		endsAside := isAside && (t.isWord("but", "before") || waits.MatchString(t.lower))
		isAside = isAside && !endsAside || asideWord[t.lower]
		first, last, isID := idOf(t, named)
		isGroup := tokenAt(tokens, i-1).isWord("wave", "phase")
		isOfLane := isID && !isAside && !isGroup
		if isOfLane && (named || !isCount(tokens, i)) {
			ids = append(ids, Reference{First: first, Last: last, Named: named})
		}
		continuesList := isID || t.kind == comma || joiners[t.lower]
		named = named && continuesList || leads(t)
	}
	return ids
}

func isLaneWord(t token) bool {
	return endsIn(t, taskWords) || endsIn(t, stepWords)
}

// endsIn reports whether a token's last word is one of these, or its plural.
func endsIn(t token, words []string) bool {
	text := strings.TrimSuffix(t.lower, "s")
	if t.kind == script {
		text = t.text
	}
	for _, word := range words {
		before, found := strings.CutSuffix(text, word)
		if found && strings.TrimRight(before, "abcdefghijklmnopqrstuvwxyz") == before {
			return true
		}
	}
	return false
}

// idOf reads an id or a range. After the word "Task", a capital letter is an id too.
func idOf(t token, lettered bool) (first, last string, ok bool) {
	if t.kind != word || len(t.text) > maxName {
		return "", "", false
	}
	if lettered && len(t.text) == 1 && unicode.IsUpper(rune(t.text[0])) {
		return t.text, "", true
	}
	if !strings.ContainsAny(t.text, "0123456789") {
		return "", "", false
	}
	if strings.Trim(t.text, "0123456789") == "" && len(t.text) < 10 {
		return t.text, "", true
	}
	match := idWord.FindStringSubmatch(strings.TrimSuffix(t.text, "'s"))
	if match == nil {
		return "", "", false
	}
	return match[1], match[2], true
}

// goesOn reports whether a number is followed by a word, as in "2 GB" and "Task 9 of phase 2".
func goesOn(tokens []token, i int) bool {
	next := tokenAt(tokens, i+1)
	linksIDs := joiners[next.lower] || rangeWord[next.lower]
	return tokens[i].text[0] <= '9' && next.kind == word && !linksIDs
}

// isCount tells "3 tests" from "3".
func isCount(tokens []token, i int) bool {
	next := tokenAt(tokens, i+1)
	isPlural := strings.HasSuffix(next.lower, "s") && next.lower != "is"
	isCounted := isPlural || next.kind == script && strings.HasPrefix(next.text, "个")
	return tokens[i].text[0] <= '9' && isCounted
}
