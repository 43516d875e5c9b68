package dialect

import (
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
)

// markHeading reads a lane's progress from its heading, its status line or its
// boxes, and prepares its tick. Boxes of criteria count only if it has no others.
func (r *reading) markHeading(p page, lane *draft, blocks []markdown.Block) {
	own := slices.Clone(blocks[0].Marks)
	for i := range blocks {
		if blocks[i].HasStatus() {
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
		r.reportOpenUnderTick(lane, open)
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
		r.reportOpenUnderTick(lane, open)
	}
}

func (p page) tickBoxes(boxes []*markdown.Block) []edit {
	var edits []edit
	for _, box := range boxes {
		edits = append(edits, p.tick(box.Marks)...)
	}
	return edits
}

func (r *reading) reportOpenUnderTick(lane *draft, open []*markdown.Block) {
	if !lane.Done {
		r.reportUnreadIn(lane, open[0].Line, "lane "+lane.ID+" is marked as done but this box is open, so the lane is still to do",
			"if the work is done, tick the lane's boxes")
		return
	}
	for _, box := range open {
		r.leaveToReview(lane.Title, box.Text)
	}
	r.reportUnreadIn(lane, open[0].Line, "lane "+lane.ID+" is marked as done, so its open boxes are not run, and are left to the final review",
		"if work is left, take the mark off")
}

var wordedBox = regexp.MustCompile(`^\[[\pL /]{1,12}\] `)

// reportWordedBox finds a step of a done lane, such as "[WIP] Test it", that stands beside a box and cannot be read as one.
func (r *reading) reportWordedBox(lane *draft, blocks []markdown.Block) {
	for i := 1; i < len(blocks) && lane.Done; i++ {
		b := &blocks[i]
		isBesideBox := b.Item && !b.IsCheckbox() && blocks[i-1].IsCheckbox()
		if isBesideBox && wordedBox.MatchString(b.Text) {
			r.noteUnread(lane.Source, b.Line, "this is no box, so lane "+lane.ID+" counts as done without it", "if work is left, write `[ ]`")
			return
		}
	}
}

// endInStatus reports whether there are several lanes, and each has a "Status:" line as its last.
func (p page) endInStatus(lanes []candidate) bool {
	lacksStatus := func(c candidate) bool { return !p.Blocks[c.end-1].HasStatus() }
	return len(lanes) > 1 && !slices.ContainsFunc(lanes, lacksStatus)
}

// unmarkSamples takes the mark off each "Status:" line that may be only something the lane speaks of. A lane's own
// status is among the fields that open it or, with mayEndInStatus, is the last line of a lane that has no boxes.
// It returns the line of a status that says "done" and is neither the lane's own nor plainly a sample, or 0.
func (p page) unmarkSamples(blocks []markdown.Block, mayEndInStatus bool) (doubtfulLine int) {
	hasBoxes := slices.ContainsFunc(blocks, func(b markdown.Block) bool { return b.IsCheckbox() })
	inFields := true
	// listEnd is the index after the list that a field such as "Files:" introduces.
	listEnd := 0
	for i := 1; i < len(blocks); i++ {
		b := &blocks[i]
		inList := i < listEnd && (b.Item || p.isIndented(b))
		if !b.HasStatus() {
			opensList := b.Value == "" && kindOf(b.Label) != otherField
			inFields = inFields && isFieldLine(b, opensList || inList)
			if opensList && !inList {
				listEnd = markdown.End(blocks, i)
			}
			continue
		}
		// A quotation that opens the lane may hold its fields.
		isSetOff := p.isSetOff(b) && !p.isSetOff(&blocks[1])
		isIntroduced := i > 1 && strings.HasSuffix(strings.TrimRight(blocks[i-1].Text, "*_"), ":")
		isSample := isSetOff || inList || b.Depth > 1 || isIntroduced
		isLast := mayEndInStatus && !hasBoxes && i == len(blocks)-1
		if !isSample && (inFields || isLast) {
			continue
		}
		if !isSample && b.Marks[0].Done {
			doubtfulLine = b.Line
		}
		b.Marks = nil
	}
	return doubtfulLine
}

// isFieldLine reports whether a block is one line such as "Owner: mail team", or is part of a field's list.
func isFieldLine(b *markdown.Block, isOfList bool) bool {
	isWork := b.IsCheckbox() || isStep(*b) || kindOf(b.Label) == expectedField
	if b.Kind != markdown.Text || isWork {
		return false
	}
	isWhole := b.Value != "" && b.Line == b.LastLine && !strings.HasSuffix(b.Value, ":")
	return isOfList || isWhole
}

func (p page) isIndented(b *markdown.Block) bool {
	return strings.ContainsAny(p.Source[p.LineStart(b.Line):][:1], " \t")
}

// isSetOff reports whether a block is in a quotation, or is indented as code is.
func (p page) isSetOff(b *markdown.Block) bool {
	line := p.Source[p.LineStart(b.Line):]
	isIndented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
	return isIndented && b.Depth == 0 || strings.HasPrefix(strings.TrimLeft(line, " "), ">")
}
