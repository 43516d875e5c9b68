package dialect

import (
	"cmp"
	"regexp"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// looseIDPattern only finds where ids are. References then reads them.
const looseIDPattern = `[A-Za-z]*\d(?:[\w.]*\w)?`

var (
	idList        = `((?:(?i:tasks?) )?\**` + looseIDPattern + `\**(?: ?(?:,|/|and|&|-|–|, and) ?(?:(?i:tasks?) )?` + looseIDPattern + `)*)\**`
	orderSentence = regexp.MustCompile(`(?:^|[.;:] |\n)` + idList + `(?: \([^)]*\))?:? (?:(?i:(depends? on|requires?))|(?i:blocks?|before|must (?:complete|finish|be done) before)) ([^.;\n]*(?:\.\d[^.;\n]*)?)`)
	matrixRow     = regexp.MustCompile(`^\**` + idList + `[:：]\**\s*(.*)`)
	matrixColumns = regexp.MustCompile(`\s[—–|-]\s|\s*[→;|]|,? [Bb]locks`)
)

// readOrderNotes reads a dependency matrix, and sentences such as "T005 depends on T001".
func (r *reading) readOrderNotes(blocks []markdown.Block) {
	matrixEnd := 0
	for i := range blocks {
		b := &blocks[i]
		if b.Kind == markdown.Heading && strings.Contains(b.Label, "dependency matrix") {
			matrixEnd = markdown.End(blocks, i)
		}
		if b.Kind != markdown.Text || !strings.ContainsAny(b.Text, digits) || r.plan.Oversized {
			continue
		}
		if i >= matrixEnd || !r.readMatrixRow(b) {
			r.readOrderSentences(b)
		}
	}
}

func (r *reading) readMatrixRow(b *markdown.Block) bool {
	row := matrixRow.FindStringSubmatch(b.Text)
	if row != nil {
		r.stateNeeds(r.known(referencesIn(row[1])), cmp.Or(matrixColumns.Split(row[2], 2)[0], "none"), b.Line)
	}
	return row != nil
}

func (r *reading) readOrderSentences(b *markdown.Block) {
	if !containsAny(b.Text, "depend", "require", "block", "before") {
		return
	}
	for _, match := range orderSentence.FindAllStringSubmatch(strings.ReplaceAll(b.Text, ":** ", ": "), -1) {
		subjects, objects := referencesIn(match[1]), referencesIn(match[3])
		if len(subjects) == 0 || !isPlainlyLane(subjects[0]) {
			continue
		}
		for _, lane := range r.known(subjects) {
			switch {
			case !r.countEdges(len(objects)):
				return
			case match[2] == "":
				lane.precedes = append(lane.precedes, objects...)
			default:
				lane.mentioned = append(lane.mentioned, objects...)
				lane.mentionLine = b.Line
			}
		}
	}
}

// isPlainlyLane is for sentences, where a bare number is rarely a lane.
func isPlainlyLane(reference prose.Reference) bool {
	return reference.Named || !isDigit(reference.First[0]) || strings.Contains(reference.First, ".")
}

// containsAny looks for lower-case words in any case. It spares most text a slower pattern.
func containsAny(text string, words ...string) bool {
	return prose.ContainsAny(strings.ToLower(text), words...)
}
