package dialect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/plan"
)

// markHeading reads a lane's progress from its heading, its status line or its
// boxes, and prepares its tick. Boxes of criteria count only if it has no others.
func (r *reading) markHeading(p page, lane *draft, blocks []markdown.Block) {
	own := slices.Clone(blocks[0].Marks)
	for i := range blocks {
		if hasStatus(&blocks[i]) {
			own = append(own, blocks[i].Marks...)
		}
	}
	steps, criteria := boxesIn(blocks[1:])
	boxes := steps
	if len(steps) == 0 {
		boxes = criteria
	}
	open := openBoxes(boxes)
	isMarked := slices.ContainsFunc(own, func(mark markdown.Mark) bool { return mark.Done })
	lane.Done = isMarked || len(boxes) > 0 && len(open) == 0
	r.reportWordedBox(lane, blocks)
	lane.tick = append(p.tick(own), p.tickBoxes(open)...)
	if len(lane.tick) == 0 {
		lane.tick = []edit{{p.name, blocks[0].Offset, blocks[0].Offset, markdown.HeadingMark}}
	}
	if isMarked && len(steps) > 0 && len(open) > 0 {
		// Whoever ticks no box at all keeps count in the headings.
		lane.Done = len(open) == len(steps)
		r.reportOpenUnderTick(lane, open[0])
	}
}

// markItem reads the progress of a lane that is a checkbox. It is done once the steps below it are too.
func (r *reading) markItem(p page, lane *draft, blocks []markdown.Block) {
	head := &blocks[0]
	steps, _ := boxesIn(blocks[1:])
	open := openBoxes(steps)
	lane.Done = !isOpen(head) && len(open) == 0
	r.reportWordedBox(lane, blocks)
	lane.tick = append(p.tick(head.Marks), p.tickBoxes(open)...)
	if !isOpen(head) && len(open) > 0 {
		r.reportOpenUnderTick(lane, open[0])
	}
}

func (p page) tickBoxes(boxes []*markdown.Block) []edit {
	var edits []edit
	for _, box := range boxes {
		edits = append(edits, p.tick(box.Marks)...)
	}
	return edits
}

func (r *reading) reportOpenUnderTick(lane *draft, box *markdown.Block) {
	finding := plan.Finding{
		Rule: "unread", Severity: plan.Warning, Lanes: []string{lane.ID}, Path: lane.Source, Line: box.Line,
		Message: fmt.Sprintf("lane %s is marked as done but this box is open, so the lane is still to do", lane.ID),
		Next:    "if the work is done, tick the lane's boxes",
	}
	if lane.Done {
		finding.Message = fmt.Sprintf("lane %s is marked as done, so its open boxes are not run", lane.ID)
		finding.Next = "if work is left, take the mark off"
	}
	r.report(finding)
}

var wordedBox = regexp.MustCompile(`^\[[\pL /]{1,12}\] `)

// reportWordedBox finds a step of a done lane, such as "[WIP] Test it", that stands beside a box and cannot be read as one.
func (r *reading) reportWordedBox(lane *draft, blocks []markdown.Block) {
	for i := 1; i < len(blocks) && lane.Done; i++ {
		b := &blocks[i]
		if b.Item && !b.IsCheckbox() && blocks[i-1].IsCheckbox() && wordedBox.MatchString(b.Text) {
			r.passedOver(lane.Source, b.Line, "this is no box, so lane "+lane.ID+" counts as done without it", "if work is left, write `[ ]`")
			return
		}
	}
}

func hasStatus(b *markdown.Block) bool { return len(b.Marks) > 0 && b.Marks[0].Status }

// unmarkSamples takes the mark off each "Status:" line that is only something the lane speaks of.
// A lane's own status is among the fields below its heading, or is the last line of a lane that has no boxes.
func (p page) unmarkSamples(blocks []markdown.Block) {
	inFields, inSample := true, false
	hasBoxes := slices.ContainsFunc(blocks, func(b markdown.Block) bool { return b.IsCheckbox() })
	for i := 1; i < len(blocks); i++ {
		b := &blocks[i]
		isKnownField := kindOf(b.Label) != otherField && kindOf(b.Label) != expectedField
		switch {
		case hasStatus(b):
			isInPlace := inFields || i == len(blocks)-1 && !hasBoxes
			// A quotation that opens the lane may hold its fields.
			isQuoted := p.isSetOff(b) && !p.isSetOff(&blocks[1])
			if inSample || isQuoted || b.Depth > 1 || !isInPlace {
				b.Marks = nil
			}
		case b.Kind != markdown.Text, b.IsCheckbox(), isStep(*b):
			inFields = false
			inSample = strings.HasSuffix(b.Text, ":")
		case isKnownField:
			inSample = false
		case b.Label == "" && b.Depth == 0 || b.Label != "" && b.Value == "" || kindOf(b.Label) == expectedField:
			inFields = inFields && b.Label != ""
			inSample = b.Label != "" || strings.HasSuffix(b.Text, ":")
		}
	}
}

// isSetOff reports whether a block is in a quotation, or is indented as code is.
func (p page) isSetOff(b *markdown.Block) bool {
	line := p.Source[p.LineStart(b.Line):]
	isIndented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
	return isIndented && b.Depth == 0 || strings.HasPrefix(strings.TrimLeft(line, " "), ">")
}
