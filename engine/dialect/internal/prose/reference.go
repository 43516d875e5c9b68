package prose

import (
	"iter"
	"regexp"
	"strings"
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
	if references, whole = referencesIn(tokens, false); len(references) == 0 {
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
		first, last, isID := idOf(t, i > 0 && isLaneWord(tokens[i-1]))
		switch {
		case isID && (expecting || first[0] > '9') && (i > 0 && isLaneWord(tokens[i-1]) || !isCount(tokens, i)):
			doubtful := citesOther || inSentence || goesOn(tokens, i) || !named && t.text[0] == '#'
			if i+2 < len(tokens) && last == "" && (rangeWord[tokens[i+1].lower] || rangeWord[tokens[i+1].text]) {
				next := i + 2
				if isLaneWord(tokens[next]) && next+1 < len(tokens) {
					next++
				}
				// A spaced hyphen separates the columns of a matrix as often as it spans a range.
				if end, _, ok := idOf(tokens[next], false); ok && !isCount(tokens, next) && (tokens[i+1].text != "-" || named) {
					last, i = end, next
				}
			}
			references = append(references, Reference{First: first, Last: last, Named: named, Doubtful: doubtful})
			expecting = false
		case isLaneWord(t):
			expecting, named = true, true
		case t.kind == comma || joiners[t.lower] || joiners[t.text] || t.text == ";":
			expecting = true
		case asideWord[t.lower], (t.kind == dash || t.kind == stop) && len(references) > 0:
			return references, !inSentence
		case t.kind != dash && t.lower != "on" && t.lower != "by" && t.lower != "after" && t.lower != "depends":
			inSentence = inSentence || expecting
			expecting = false
		}
	}
	return references, !inSentence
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
		if t.kind == stop || i > 0 && tokens[i-1].aside && !t.aside {
			isAside = false
		}
		// "None, but not before Task 1".
		endsAside := isAside && (t.lower == "but" || t.lower == "before" || waits.MatchString(t.lower))
		isAside = isAside && !endsAside || asideWord[t.lower]
		first, last, isID := idOf(t, named)
		isGroup := i > 0 && (tokens[i-1].lower == "wave" || tokens[i-1].lower == "phase")
		if isID && !isAside && !isGroup && (named || !isCount(tokens, i)) {
			ids = append(ids, Reference{First: first, Last: last, Named: named})
		}
		named = named && (isID || t.kind == comma || joiners[t.lower]) || leads(t)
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
	if lettered && len(t.text) == 1 && t.text[0] >= 'A' && t.text[0] <= 'Z' {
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
	return tokens[i].text[0] <= '9' && i+1 < len(tokens) && tokens[i+1].kind == word && !joiners[tokens[i+1].lower] && !rangeWord[tokens[i+1].lower]
}

// isCount tells "3 tests" from "3".
func isCount(tokens []token, i int) bool {
	if tokens[i].text[0] > '9' || i+1 == len(tokens) {
		return false
	}
	next := tokens[i+1]
	return next.kind == word && strings.HasSuffix(next.lower, "s") && next.lower != "is" || next.kind == script && strings.HasPrefix(next.text, "个")
}
