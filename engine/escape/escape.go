// Package escape keeps users' and models' text as text, wherever it is shown.
package escape

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"planlane/catalog"
)

// unseen is a zero-width space. GitHub looks for mentions, references and
// links after it has undone Markdown's escapes, so they have to be split.
const unseen = "\u200b"

var inert = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`,
	"|", `\|`, "$", `\$`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
	"@", "@"+unseen, "#", `\#`+unseen, "://", ":"+unseen+"//",
	"www.", "www"+unseen+".", "WWW.", "WWW"+unseen+".", "GH-", "GH"+unseen+"-", "gh-", "gh"+unseen+"-",
)

// Markdown turns untrusted text into one line of Markdown that shows as that
// text, in a table too. It pings nobody, links nowhere and holds no HTML.
func Markdown(text string) string {
	return asParagraph(inert.Replace(strings.TrimSpace(OneLine(text))))
}

var codeSpan = regexp.MustCompile("`[^`]+`")

// Title is Markdown that keeps the text's code spans as code, cut to limit characters. It is not for a table.
func Title(text string, limit int) string {
	text = Label(text, limit)
	var line strings.Builder
	end := 0
	for _, span := range codeSpan.FindAllStringIndex(text, -1) {
		// A backtick beside a span would change where it ends.
		if strings.HasSuffix(text[:span[0]], "`") || strings.HasPrefix(text[span[1]:], "`") {
			continue
		}
		line.WriteString(inert.Replace(text[end:span[0]]))
		line.WriteString(text[span[0]:span[1]])
		end = span[1]
	}
	line.WriteString(inert.Replace(text[end:]))
	return asParagraph(strings.TrimSpace(line.String()))
}

func asParagraph(line string) string {
	// At the start of a line, these would begin a list, a rule or a heading's underline.
	rest := strings.TrimLeft(line, "0123456789")
	digits := line[:len(line)-len(rest)]
	startsList := digits != "" && (strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ") || rest == "." || rest == ")")
	if startsList || digits == "" && strings.IndexAny(rest, "-+=") == 0 {
		return digits + `\` + rest
	}
	return line
}

// Code turns untrusted text into a code span on one line. In a table, use Cell.
func Code(text string) string {
	line := OneLine(text)
	if strings.TrimSpace(line) == "" {
		return "` `"
	}
	ticks := strings.Repeat("`", longestTicks(line)+1)
	if strings.Trim(line, "` ") != line {
		line = " " + line + " "
	}
	return ticks + line + ticks
}

// Cell is Code for a table, where a pipe ends the cell even inside a span.
func Cell(text string) string {
	// A backslash before the pipe would take the escape for itself.
	return strings.NewReplacer(`\|`, `\`+unseen+`\|`, "|", `\|`).Replace(Code(text))
}

// Fence turns untrusted text into a code block that the text cannot end.
func Fence(text, language string) string {
	fence := strings.Repeat("`", max(3, longestTicks(text)+1))
	return fence + language + "\n" + strings.TrimSuffix(Plain(text), "\n") + "\n" + fence + "\n"
}

// Plain makes untrusted text safe for a terminal. It keeps lines and tabs.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		return visible(r)
	}, strings.ReplaceAll(catalog.Redact(text), "\r\n", "\n"))
}

func longestTicks(text string) int {
	longest, run := 0, 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// LogLine makes untrusted text one line that neither a terminal nor GitHub's
// runner takes for a command.
func LogLine(text string) string {
	line := strings.ReplaceAll(OneLine(text), "##[", "##"+unseen+"[")
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		return unseen + line
	}
	return line
}

// OneLine masks keys before any escaping can break them up.
func OneLine(text string) string { return strings.Map(visible, catalog.Redact(text)) }

// Clip is OneLine, cut to a number of characters.
func Clip(text string, width int) string {
	// A key that starts before the cut is still whole when it is masked.
	const longestKey = 512
	runes := []rune(OneLine(text[:min(len(text), width*utf8.UTFMax+longestKey)]))
	if len(runes) <= width {
		return string(runes)
	}
	return string(runes[:width-1]) + "…"
}

// Label makes untrusted text one plain line of at most limit characters.
func Label(text string, limit int) string { return Clip(strings.TrimSpace(text), limit) }

// visible replaces the characters that move the cursor or reorder text.
func visible(r rune) rune {
	switch {
	case unicode.IsControl(r) && unicode.IsSpace(r), r == '\u2028', r == '\u2029':
		return ' '
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	}
	return r
}

// MaxPhrase is how many characters of one piece of untrusted text are shown in a line.
const MaxPhrase = 600

// Phrase is Markdown for text of any length.
func Phrase(text string) string { return Markdown(Label(text, MaxPhrase)) }

// ModelText makes text from a job's result one bounded line.
func ModelText(text string) string { return Clip(text, 2000) }

// Name shows the id of a lane or a model, or a path, as code.
func Name(id string) string { return Code(Label(id, 255)) }

// Names shows the first few ids or paths, and counts the rest.
func Names(all []string, shown int) string {
	var list []string
	for _, id := range all[:min(len(all), shown)] {
		list = append(list, Name(id))
	}
	if len(all) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(list, ", "), len(all)-shown)
	}
	return strings.Join(list, ", ")
}
