package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// needsLines writes a "Depends on:" line into each lane of a page. word is what the format calls a lane, if anything.
func needsLines(word string) orderWriter {
	return laneByLane(func(_ *reading, lane *draft, waits, beside []*draft) []edit {
		return writeOrderLines(lane, waits, beside, word)
	})
}

func writeOrderLines(lane *draft, waits, beside []*draft, word string) []edit {
	// Where each phase counts from 1, a number means a lane of the same phase.
	if slices.ContainsFunc(waits, func(other *draft) bool { return other.restarts != lane.restarts }) {
		return nil
	}
	edits := []edit{writeNeedsLine(lane, spellIDs(waits, word))}
	if len(beside) > 0 {
		edits = append(edits, lane.page.addField(lane.pageBlocks, "Parallel with", spellIDs(beside, word)))
	}
	return edits
}

// writeNeedsLine adds to the line that a lane has, or gives it one.
func writeNeedsLine(lane *draft, list string) edit {
	p := lane.page
	for i := 1; i < len(lane.pageBlocks); i++ {
		b := &lane.pageBlocks[i]
		fields := fieldsOf(b)
		isNeedsLine := len(fields) == 1 && fields[0].kind == needsField && fields[0].value != ""
		if !lane.StatesNeeds || !isNeedsLine {
			continue
		}
		old := fields[0].value
		at := strings.LastIndex(p.line(b.Line), old)
		if at < 0 {
			continue
		}
		if !prose.SaysNone(old) {
			list += ", " + old
		}
		at += p.LineStart(b.Line)
		return edit{p.name, at, at + len(old), list}
	}
	return p.addField(lane.pageBlocks, "Depends on", list)
}

func spellIDs(lanes []*draft, word string) string {
	var names []string
	for _, lane := range lanes {
		id := lane.ID[strings.IndexByte(lane.ID, '/')+1:]
		if !strings.ContainsAny(id, digits) {
			// A letter alone is no id.
			id = cmp.Or(word, "Task") + " " + id
		} else if word != "" && isDigit(id[0]) {
			id = word + " " + id
		}
		names = append(names, id)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

var (
	// fieldStyle matches what stands around the label of a field: an indent or a bullet, then what opens and what closes it.
	fieldStyle = regexp.MustCompile(`^([ \t>]*(?:[-*+] +)?)(\*\*|__|)\pL[^:*_]*((?:\*\*|__)?:(?:\*\*|__)?)`)
	notTab     = regexp.MustCompile(`[^\t]`)
)

// addField makes a field the first of the lane that has these blocks, in the style of its others.
func (p page) addField(blocks []markdown.Block, label, value string) edit {
	head := &blocks[0]
	newline := lineEnding(p.Source)
	text := label + ": " + value
	for i := 1; i < len(blocks); i++ {
		b := &blocks[i]
		style := fieldStyle.FindStringSubmatch(p.line(b.Line))
		if style == nil || b.Label == "" || b.Kind != markdown.Text {
			continue
		}
		text = style[2] + label + style[3] + " " + value
		if i > 1 {
			break
		}
		text = style[1] + text + newline
		isOwnParagraph := strings.TrimSpace(style[1]) == "" && b.Line > head.LastLine+1
		if isOwnParagraph {
			text += newline
		}
		return edit{p.name, p.LineStart(b.Line), p.LineStart(b.Line), text}
	}
	end := p.lineEnd(head.LastLine)
	if head.Kind != markdown.Heading {
		beforeBox, _, _ := strings.Cut(p.line(head.Line), "[")
		if len(blocks) > 1 && blocks[1].Item {
			child := p.line(blocks[1].Line)
			beforeBox = strings.TrimSuffix(child, strings.TrimLeft(child, " \t"))
		}
		return edit{p.name, end, end, newline + notTab.ReplaceAllString(beforeBox, " ") + "- " + text}
	}
	if strings.TrimSpace(p.line(head.LastLine+1)) != "" {
		text += newline
	}
	return edit{p.name, end, end, newline + newline + text}
}

// line returns a line of the page, less its ending.
func (p page) line(number int) string {
	return strings.TrimRight(p.Source[p.LineStart(number):p.LineStart(number+1)], "\r\n")
}

func (p page) lineEnd(number int) int { return p.LineStart(number) + len(p.line(number)) }
