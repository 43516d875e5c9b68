package prose

import (
	"regexp"
	"strings"
)

// Name is a word that a sentence says to write, and whose spelling does not tell a file from a symbol.
type Name struct {
	Text string
	// MayBeNewFile is set where it is spelt as files are, and the sentence gives no other file to write it in.
	MayBeNewFile bool
}

// fileSpelling matches schema.cue, .swift-format, tools/gen, gradlew, Tiltfile and BUILD, but not addTotal, add_total or Cart.total.
var fileSpelling = regexp.MustCompile(`^[^A-Z]*\.[a-z][\w-]*$|/|^[A-Za-z][a-z]+$|^[A-Z]{2,}$`)

// WrittenNames returns what WrittenFiles passes over for its spelling alone, as in "Create `Tiltfile`" or "Add schema.cue".
func WrittenNames(text string) []Name {
	if !strings.ContainsAny(text, "`.") {
		return nil
	}
	var names []Name
	for _, sentence := range sentences(tokenize(text)) {
		names = append(names, namesIn(sentence)...)
	}
	return names
}

func namesIn(sentence []token) []Name {
	var names []Name
	meaning := unknown
	// atObject is set from a verb until a word that is no part of the list that follows it.
	atObject := false
	// placed counts the names that the sentence has given a file.
	placed := 0
	for i, t := range sentence {
		verb := verbAt(sentence, i)
		isPlace := targetCues[tokenAt(sentence, i-1).lower] && !isCited(sentence, i-1)
		switch {
		case t.aside, meaning == forbids:
		case verb != unknown:
			meaning = verb
			atObject = true
		case pathOf(t, false) != "":
			// In "Add `Total` to cart.go" the name is a part of that file.
			for ; !atObject && placed < len(names); placed++ {
				names[placed].MayBeNewFile = false
			}
		case meaning.writes() && couldBeFile(t) && (atObject || isPlace):
			mayBeNewFile := fileSpelling.MatchString(t.text)
			names = append(names, Name{CleanPath(t.text), mayBeNewFile})
		case !t.joins() && !articles[t.lower] && t.lower != "file":
			atObject = false
		}
	}
	return names
}

func couldBeFile(t token) bool {
	if t.kind != quoted && (t.kind != word || !lowerExtension.MatchString(t.text)) {
		return false
	}
	isWord := len(t.text) <= maxName && !strings.Contains(t.text, " ") && anyName.MatchString(t.text)
	isUnknown := !abbreviations[t.lower] && !lookalikes[strings.ToLower(t.text)]
	return isWord && isUnknown
}
