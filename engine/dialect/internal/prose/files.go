package prose

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// File is a path that a text says is written. Its braces are not yet expanded.
type File struct {
	Path string
	// Existing is set when the text says that the file is changed or removed.
	Existing bool
	// Passing is set when a sentence only mentions the path on its way.
	Passing bool
	// Doubtful is set on a name that may as well be a symbol's, unless such a file exists.
	Doubtful bool
}

var (
	// A path after one of these is read, not written.
	referenceCues = setOf(`per see like match matches matching mirroring mirror mirrors following follows using via against by cf e.g i.e
		than unlike alongside beside reference references referencing uses reads reading imports importing calls serves según conforme selon`)
	// The same for a path that comes two or three words later: "as described in".
	referencePhrases = setOf(`per see described defined specified documented outlined shown listed based according similar
		pattern patterns style modeled modelled found used`)
	targetCues = setOf("in to into at under inside within of for on file directory folder")
	articles   = setOf("the a an new existing failing root all both its each")
	joiners    = setOf("and or & + / -> => 和 与 與 及 と")

	undecided = setOf("tbd todo various all any multiple unknown ? ...")

	// The documents that a plan is made from are cited far more often than written.
	specDocuments = setOf("spec.md plan.md research.md data-model.md quickstart.md design.md requirements.md tasks.md constitution.md")

	readOnlyNote = regexp.MustCompile(`(?i)[(（—–-]\s*(read[- ]only|(for )?reference( only)?\b|no (code )?changes?( needed| required| expected)?\s*([);,.—]|$)|unchanged\)|do not (modify|edit|change)\)|verify only)`)
	none         = regexp.MustCompile(`(?i)^[\s\x60*_("']*((none|n/a|no|nothing|nil)($|[^\w./-]|[._]+($|\W))|\[\]|[—–-]+[\s*_]*($|[(—–-])|无|無|なし|없음)`)
)

// SaysNone reports whether a field's value is a way of saying "none".
func SaysNone(value string) bool { return none.MatchString(value) }

// ListedFiles reads one entry of a list of files, such as "Modify: `a.go:12`,
// `b.go` (note)". With exact set, a bare name is at the root.
func ListedFiles(label, value string, exact bool) []File {
	if IsReadLabel(label) || SaysNone(value) {
		return nil
	}
	meaning := labelIntent(label)
	var files []File
	previous := ""
	tokens := tokenize(value)
	for i, t := range tokens {
		if t.aside {
			continue
		}
		if len(files) > 0 && t.startsNote() && !startsLine(value, tokens, i+1) {
			break
		}
		leadsEntry := i == 0 && len(tokens) > 1 || tokenAt(tokens, i+1).kind == dash
		if leadsEntry && t.kind == word && verbAt(tokens, i) != unknown {
			meaning = labelIntent(t.lower)
			continue
		}
		name := pathOf(t, true)
		if name == "" && exact && isLoneName(tokens, i) {
			name = t.text
		}
		doubtful := false
		if name == "" && standsAsName(value, tokens, i) {
			name = CleanPath(t.text)
			doubtful = meaning != creates && !lowerExtension.MatchString(name)
		}
		isRead := meaning == reads || referenceCues[tokenAt(tokens, i-1).lower]
		if name == "" || isRead || isNotedReadOnly(value[t.end:]) {
			continue
		}
		if !meaning.changes() && isMadeAlready(tokens, i) {
			continue
		}
		if !exact && !startsLine(value, tokens, i) {
			name = inherit(name, previous)
		}
		previous = name
		files = append(files, File{Path: name, Doubtful: doubtful, Existing: meaning.changes() && !isNotedNew(label, value[t.end:])})
	}
	return files
}

// PathsAfterNote returns the paths beyond the first dash or stop of an entry, where
// ListedFiles may have given up, but for those that are said to be read.
func PathsAfterNote(value string) []string {
	var paths []string
	tokens := tokenize(value)
	inNote := false
	for i, t := range tokens {
		if t.aside {
			continue
		}
		inNote = inNote || t.startsNote()
		name := pathOf(t, false)
		if inNote && name != "" && !isCited(tokens, i-1) && !isNotedReadOnly(value[t.end:]) {
			paths = append(paths, name)
		}
	}
	return paths
}

var (
	anyName        = regexp.MustCompile(`^[\pL\d_.][\pL\d_.+/ -]*(:[\d,-]+)?$`)
	lowerExtension = regexp.MustCompile(`[^ ]\.[a-z][a-z\d_-]*$|^\.[a-z][\w-]*$`)
)

// standsAsName reports whether a token has the place of a file in a list, and so is one whatever its name.
func standsAsName(text string, tokens []token, i int) bool {
	t := tokens[i]
	isPlaceholder := undecided[strings.ToLower(t.text)] || strings.Contains(t.text, "...")
	if !t.is(word, quoted) || !anyName.MatchString(t.text) || isPlaceholder {
		return false
	}
	afterVerb := (i == 1 || i == 2 && tokens[1].kind == dash) && verbAt(tokens, 0) != unknown
	startsEntry := afterVerb || tokenAt(tokens, i-1).is(edge, comma)
	endsEntry := tokenAt(tokens, i+1).is(edge, comma, dash) || tokens[i+1].aside
	switch {
	case !startsEntry || !endsEntry || abbreviations[t.lower]:
		return false
	case strings.Contains(t.text, " "):
		return lowerExtension.MatchString(t.text) && !IsCommand(t.text)
	}
	isWholeEntry := len(tokens) == 1 && (strings.ContainsAny(t.text, "/.") || t.text == strings.ToUpper(t.text))
	return text[t.start] == '`' || lowerExtension.MatchString(t.text) || isWholeEntry
}

// IsPathList reports whether text holds paths and nothing else, but for a note after them.
func IsPathList(text string) bool {
	if !strings.ContainsAny(text[:min(len(text), maxName)], "./") {
		return false
	}
	count := 0
	for _, t := range tokenize(text) {
		switch {
		case t.kind == dash:
			return count > 0
		case t.aside, t.kind == comma, t.kind == stop:
		case pathOf(t, false) == "", strings.Contains(t.text, "{") && !strings.Contains(t.text, ","):
			// Braces with no comma are a placeholder.
			return false
		default:
			count++
		}
	}
	return count > 0
}

// IsWriteLabel reports whether a label is one verb that changes a file, as "Create" is.
func IsWriteLabel(label string) bool {
	return !strings.Contains(label, " ") && labelIntent(label).writes()
}

// IsReadLabel reports whether a label says that the files after it are not changed.
func IsReadLabel(label string) bool {
	meaning := labelIntent(label)
	return meaning == reads || meaning == forbids
}

func startsLine(text string, tokens []token, i int) bool {
	return i < len(tokens) && tokenAt(tokens, i-1).is(dash, stop) && strings.Contains(text[tokens[i-1].end:tokens[i].start], "\n")
}

// isLoneName reports whether a token is a whole item of a list, and is no placeholder.
func isLoneName(tokens []token, i int) bool {
	t := tokens[i]
	next := tokenAt(tokens, i+1)
	isAlone := tokenAt(tokens, i-1).is(edge, comma) && (next.is(edge, comma) || next.aside)
	isPlaceholder := strings.ContainsAny(t.text, "<> ") || undecided[strings.ToLower(t.text)]
	return isAlone && t.is(word, quoted) && !isPlaceholder
}

func isNotedReadOnly(after string) bool {
	after = strings.TrimLeft(after[:min(len(after), maxName)], " ")
	if after == "" || after[0] == ',' {
		return false
	}
	at := readOnlyNote.FindStringIndex(after)
	return at != nil && at[0] == 0
}

// isMadeAlready reads "`a.go` (already created in Task 4)" and "`a.go` was already created".
func isMadeAlready(tokens []token, i int) bool {
	after := tokens[i+1 : min(len(tokens), i+4)]
	at := slices.IndexFunc(after, func(t token) bool { return t.lower == "already" })
	if at < 0 || at+1 == len(after) {
		return false
	}
	past := after[at+1].lower
	return verbs[strings.TrimSuffix(past, "d")] == creates || verbs[strings.TrimSuffix(past, "ed")] == creates
}

func isNotedNew(label, after string) bool {
	note := strings.ToLower(label + after[:min(len(after), maxName)])
	isMoved := strings.Contains(label, "move ") || label == "move" || label == "rename"
	return ContainsAny(note, "creat", "(new", "if ") || isMoved
}

var readLabels = setOf("context unchanged ref related depend consume input covered only")

// labelIntent reads the verb of a list entry. "Test" names a test to write.
func labelIntent(label string) intent {
	parts := strings.FieldsFunc(label, func(r rune) bool { return r == ' ' || r == '/' || r == '-' })
	meaning := unknown
	for _, part := range parts {
		verb := verbs[part]
		if verb == unknown {
			part = strings.TrimSuffix(part, "s")
			verb = max(verbs[part], verbs[strings.TrimSuffix(part, "d")], verbs[strings.Replace(part, "ied", "y", 1)], scriptIntent(part))
		}
		switch {
		case verb == forbids, part == "no":
			return forbids
		case verb.writes():
			return verb
		case verb == reads, readLabels[part], verb == runs && part != "test":
			meaning = reads
		}
	}
	return meaning
}

// WrittenFiles returns the paths that sentences say are written. With implied
// set, a sentence needs no known verb: the text is a task, so it asks for work.
func WrittenFiles(text string, implied bool) []File {
	if !strings.ContainsAny(text, "./") && !strings.Contains(text, "file") {
		return nil
	}
	var files []File
	for _, sentence := range sentences(tokenize(text)) {
		files = append(files, writtenIn(sentence, implied)...)
	}
	return files
}

func writtenIn(sentence []token, implied bool) []File {
	var files []File
	var lead clause
	current := clause{verb: -1, implied: implied}
	// A path in a list shares the fate of the one before it.
	last := File{}
	lastAt := -1
	lastKept := false
	for i, t := range sentence {
		name := pathOf(t, false)
		if name == "" {
			if found := verbAt(sentence, i); found != unknown && (current.meaning != forbids || t.kind == script) {
				current.meaning = found
				current.verb = i
				if lead.meaning == unknown {
					lead = current
				}
			}
			continue
		}
		file, kept := last, lastKept
		if lastAt >= 0 && onlyJoiners(sentence[lastAt+1:i], t.aside) && sentence[lastAt].aside == t.aside {
			file.Path = inherit(name, last.Path)
		} else {
			governing := current
			afterIn := tokenAt(sentence, i-1).isWord("in")
			isPlaceOfWork := afterIn && strings.Contains(name, "/") && !specDocuments[path.Base(name)]
			if isPlaceOfWork && lead.meaning.writes() && current.meaning != forbids {
				// "Update the form, use the new rules, in src/form.ts".
				governing = lead
			}
			file, kept = governing.judge(sentence, i, name)
			bare := !strings.Contains(name, "/")
			followsOtherVerb := tokenAt(sentence, lead.verb-1).kind == comma && sentence[0].kind == word && sentence[0].lower != "in"
			switch {
			case bare && lastKept && stemOf(name) == stemOf(last.Path):
				// "Add cart/list.scss, and adjust list.html".
				file.Path = inherit(name, last.Path)
				file.Passing = last.Passing
			case bare && followsOtherVerb:
				// "Fetch the feed, parse it, rewrite cache.json" is what the new code does.
				file.Passing = true
			}
			isFolderOfLast := afterIn && strings.HasSuffix(name, "/") && lastAt >= max(i-3, 0)
			if kept && isFolderOfLast && placeIn(files, name) {
				continue
			}
		}
		if !t.aside || lastAt < 0 || sentence[lastAt].aside {
			last = file
			lastAt = i
			lastKept = kept
		}
		if kept && (file.Existing || !isMadeAlready(sentence, i)) {
			files = append(files, file)
		}
	}
	return files
}

func stemOf(name string) string {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return stem
}

func onlyJoiners(between []token, aside bool) bool {
	return len(between) < 32 && !slices.ContainsFunc(between, func(t token) bool {
		return t.aside == aside && !t.joins()
	})
}

// placeIn reads "a.go and b.go in cart/", and reports whether there were such names.
func placeIn(files []File, folder string) bool {
	i := len(files)
	for ; i > 0 && !strings.Contains(files[i-1].Path, "/"); i-- {
		files[i-1] = File{Path: folder + files[i-1].Path}
	}
	return i < len(files)
}

// clause is the verb that governs a path.
type clause struct {
	meaning intent
	verb    int
	implied bool
}

// judge decides whether the path at sentence[i] is written.
func (c clause) judge(sentence []token, i int, name string) (File, bool) {
	meaning := c.meaning
	verb := c.verb
	implied := c.implied
	cue := i - 1
	for cue >= 0 && articles[sentence[cue].lower] && cue != verb {
		cue--
	}
	before := tokenAt(sentence, cue)
	object := verb >= 0 && cue == verb
	if after := verbAfter(sentence, i); after != unknown {
		meaning = after
		object = true
	}
	located := targetCues[before.lower] || before.kind == script && strings.ContainsAny(lastRune(before.text), "于在到入至")
	bare := !strings.Contains(name, "/")
	if before.kind == script && lastRune(before.text) == "于" && !sentence[i].aside {
		// "… 于 path" ends a task by saying where it goes.
		meaning = creates
	}
	afterInOrTo := before.isWord("in", "to")
	isPlainlyWritten := meaning.writes() && (object || afterInOrTo) && !sentence[i].aside
	switch {
	case isCited(sentence, cue), before.lower == "from" && meaning != removes, before.lower == "with" && !object:
		return File{}, false
	case before.kind == script && scriptIntent(before.text) == reads && !located:
		return File{}, false
	case meaning == unknown && cue <= 0 && before.lower == "in":
		// "In a.go, add …" names the place first.
	case meaning == unknown && !implied && cue >= 0, meaning != unknown && !meaning.writes() && !isTestToWrite(sentence, verb, before):
		return File{}, false
	case specDocuments[name] && !isPlainlyWritten:
		return File{}, false
	}
	passing := sentence[i].aside
	placed := afterInOrTo || before.kind == script && located
	switch {
	case object || cue < 0:
	case bare:
		passing = passing || !placed || meaning == unknown && cue > 0
	default:
		passing = passing || !located && before.lower != "from" && !meaning.writes()
	}
	return File{Path: name, Existing: object && meaning.changes() && !bare, Passing: passing}, true
}

func lastRune(text string) string {
	runes := []rune(text[max(len(text)-4, 0):])
	return string(runes[len(runes)-1:])
}

// verbAfter finds the verb of a Japanese or Korean clause, which follows its object.
func verbAfter(sentence []token, i int) intent {
	if tokenAt(sentence, i+1).kind != script || !strings.ContainsFunc(sentence[i+1].text, isPostpositional) {
		return unknown
	}
	const reach = 32
	for _, t := range sentence[i+1 : min(len(sentence), i+reach)] {
		// A lone particle is no verb.
		if t.kind != script || t.aside || len(t.text) <= len("を") {
			continue
		}
		if meaning := scriptIntent(t.text); meaning != unknown {
			return meaning
		}
	}
	return unknown
}

func isPostpositional(r rune) bool { return r >= 0x3040 && r <= 0x30ff || r >= 0xac00 && r <= 0xd7af }

// isCited reports whether the words up to sentence[cue] say that the path after them is only read.
func isCited(sentence []token, cue int) bool {
	if tokenAt(sentence, cue).kind == stop {
		cue--
	}
	last, before := tokenAt(sentence, cue), tokenAt(sentence, cue-1)
	isPhrase := before.isWord("as") || referencePhrases[before.lower] && !isNounPhrase(sentence, cue-1)
	return referenceCues[last.lower] || targetCues[last.lower] && isPhrase
}

// isNounPhrase tells "add the retry pattern in a.go" from "follow the pattern in a.go".
func isNounPhrase(sentence []token, i int) bool {
	if !strings.HasPrefix(sentence[i].lower, "pattern") && sentence[i].lower != "style" {
		return false
	}
	return !slices.ContainsFunc(sentence[max(i-4, 0):i], func(t token) bool {
		return referenceCues[t.lower] || t.lower == "same" || t.lower == "existing"
	})
}

// isTestToWrite accepts "Test the totals in cart_test.go" and "Ensure … in
// cart.go", which ask for code in spite of their verbs.
func isTestToWrite(sentence []token, verb int, before token) bool {
	return before.isWord("in") && tokenAt(sentence, verb).isWord("test", "ensure", "validate", "use", "load", "import", "preserve")
}

// IsFileVerb reports whether a label heads an entry of a list of files, as "Create" does.
func IsFileVerb(label string) bool {
	return !strings.Contains(label, " ") && (strings.TrimSuffix(label, "s") == "test" || labelIntent(label) != unknown)
}

// StartsWithPath reports whether the first word of text is a path.
func StartsWithPath(text string) bool {
	tokens := tokenize(text[:min(len(text), maxPathBytes)])
	return len(tokens) > 0 && pathOf(tokens[0], true) != ""
}
