// Package prose finds paths, shell commands and references to lanes in the
// sentences of a plan.
package prose

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	word tokenKind = iota
	// quoted is a code span, or text between quotation marks.
	quoted
	// script is a run of characters of a script that has no spaces.
	script
	// comma separates the items of a list.
	comma
	// dash starts a note: a dash between spaces, or a colon.
	dash
	// stop ends a sentence.
	stop
	// edge stands for what is before the first token and after the last.
	edge
)

type token struct {
	kind tokenKind
	// aside is set inside parentheses.
	aside bool
	text  string
	// lower is a word in lower case.
	lower      string
	start, end int
}

// tokenAt returns an edge for an index that is out of range.
func tokenAt(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{kind: edge}
	}
	return tokens[i]
}

func (t token) is(kinds ...tokenKind) bool { return slices.Contains(kinds, t.kind) }

// isWord reports whether the token is one of these lower-case words.
func (t token) isWord(words ...string) bool { return slices.Contains(words, t.lower) }

// joins reports whether the token stands between two items of a list.
func (t token) joins() bool { return t.kind == comma || joiners[t.lower] || joiners[t.text] }

// startsNote reports whether what follows the token is a remark on the list before it.
func (t token) startsNote() bool { return t.kind == dash || t.kind == stop && t.text != ";" }

type words map[string]bool

func setOf(list string) words {
	set := words{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// maxQuoted bounds the search for the end of a span, so that time stays linear.
const maxQuoted = 2048

type scanner struct {
	text   string
	tokens []token
	depth  int
}

func tokenize(text string) []token {
	s := scanner{text: text, tokens: make([]token, 0, strings.Count(text, " ")+strings.Count(text, ",")+2)}
	for at := 0; at < len(text); {
		at = s.next(at)
	}
	return s.tokens
}

func (s *scanner) emit(kind tokenKind, text string, start, end int) int {
	t := token{kind: kind, text: text, start: start, end: end, aside: s.depth > 0}
	if kind == word {
		t.lower = strings.ToLower(text)
	}
	s.tokens = append(s.tokens, t)
	return end
}

func (s *scanner) next(at int) int {
	rest := s.text[at:]
	r, width := utf8.DecodeRuneInString(rest)
	spaced := len(rest) == width || rest[width] == ' ' || rest[width] == '\n'
	switch {
	case unicode.IsSpace(r):
	case r == '`' || r == '\'' || r == '"':
		return s.quote(at)
	case r == '(' || r == '（':
		s.depth++
	case r == ')' || r == '）':
		s.depth = max(s.depth-1, 0)
	case strings.ContainsRune(",，、→", r):
		s.emit(comma, rest[:width], at, at+width)
	case r == '—', r == '：', spaced && strings.ContainsRune("-–:", r):
		s.emit(dash, rest[:width], at, at+width)
	case strings.ContainsRune("。；;", r) || spaced && strings.ContainsRune(".!?", r):
		s.emit(stop, rest[:width], at, at+width)
	case isScript(r):
		end := len(rest) - len(strings.TrimLeftFunc(rest, isScript))
		return s.emit(script, rest[:end], at, at+end)
	case r < utf8.RuneSelf || unicode.IsLetter(r):
		return s.word(at)
	}
	return at + width
}

func (s *scanner) quote(at int) int {
	rest := s.text[at:]
	body := strings.TrimLeft(rest, rest[:1])
	mark := rest[:len(rest)-len(body)]
	end := strings.Index(body[:min(len(body), maxQuoted)], mark)
	isApostrophe := at > 0 && !strings.ContainsAny(s.text[at-1:at], " \n(")
	if end < 0 || mark[0] != '`' && (isApostrophe || strings.Contains(body[:end], "`")) {
		return at + len(mark)
	}
	content := strings.TrimSpace(body[:end])
	return s.emit(quoted, strings.ReplaceAll(content, "\n", " "), at, at+end+2*len(mark))
}

// word reads up to a space. Brackets that open inside it belong to it, as in
// app/(shop)/[id]/page.tsx, and so do the commas between braces.
func (s *scanner) word(at int) int {
	rest := s.text[at:]
	end := 0
	parentheses := 0
	braces := 0
scan:
	for end < len(rest) {
		r, width := utf8.DecodeRuneInString(rest[end:])
		switch {
		case r == '(' && end > 0 && rest[end-1] == ']':
			break scan
		case r == '(':
			parentheses++
		case r == ')' && parentheses > 0:
			parentheses--
		case r == '{':
			braces++
		case r == '}':
			braces--
		case isScript(r) && s.inFileName(rest, end):
		case r == ')', r == '`', r == ';', r == ',' && braces <= 0, unicode.IsSpace(r),
			isScript(r), r >= utf8.RuneSelf && r != '–' && !unicode.In(r, unicode.Letter, unicode.Mark):
			break scan
		}
		end += width
	}
	text := strings.TrimRight(rest[:end], ".:!?")
	if text == "" || strings.HasSuffix(text, "/") && strings.HasPrefix(rest[len(text):], "...") {
		text = rest[:max(end, 1)]
	}
	plain := unemphasize(text)
	if plain == "" {
		return at + len(text)
	}
	// In "**Note:**" the punctuation sits inside the emphasis.
	bare := strings.TrimRight(plain, ":.")
	if bare == "" || bare == plain || plain == text {
		return s.emit(word, plain, at, at+len(text))
	}
	s.emit(word, bare, at, at+len(text))
	kind := stop
	if strings.HasSuffix(plain, ":") {
		kind = dash
	}
	return s.emit(kind, plain[len(bare):], at+len(text), at+len(text))
}

// inFileName reports whether the unspaced script at text[at] is a name within
// a path, as in docs/説明.md, and not the sentence going on after one.
func (s *scanner) inFileName(text string, at int) bool {
	if !strings.Contains(text[max(at-maxName, 0):at], "/") {
		return false
	}
	after := strings.TrimLeftFunc(text[at:min(len(text), at+maxName)], isScript)
	return len(after) > 1 && strings.ContainsAny(after[:1], "/.") && !strings.ContainsAny(after[1:2], " \n")
}

const maxName = 96

// unemphasize removes bold and link markup, but not the stars of a glob.
func unemphasize(text string) string {
	if !strings.HasPrefix(text, "**/") {
		text = strings.TrimPrefix(text, "**")
	}
	if !strings.HasSuffix(text, "/**") {
		text = strings.TrimSuffix(text, "**")
	}
	if len(text) > 2 && text[0] == '[' && strings.IndexByte(text, ']') == len(text)-1 {
		text = text[1 : len(text)-1]
	}
	return text
}

func isScript(r rune) bool {
	return r >= 0x1100 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

// sentences splits tokens at each stop outside parentheses.
func sentences(tokens []token) [][]token {
	var all [][]token
	start := 0
	for i, t := range tokens {
		if t.kind == stop && !t.aside && !abbreviations[tokenAt(tokens, i-1).lower] {
			all = append(all, tokens[start:i])
			start = i + 1
		}
	}
	return append(all, tokens[start:])
}

var abbreviations = setOf("e.g i.e cf vs incl")

// ContainsAny reports whether any of parts is in text.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
