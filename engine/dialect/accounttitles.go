package dialect

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// brokenBox matches what stands in place of a list marker and its box: "-[ ]", "[WIP]", "[ ", "☐", "( )".
var brokenBox = regexp.MustCompile(`^[-*+|\\ ]*(\[[^\[\]\n]{0,12}\]|\[ |\]|\( \)|[\p{So}【［][ 】］]*)?[*| ]*`)

// titles finds the lines that start as a lane does, with an id that no lane has:
// a task that has lost its box or its heading, or that a code fence has swallowed.
func (a *accountant) titles() {
	isHeadings := a.format.markdown.heading != nil
	for i := range a.Blocks {
		b := &a.Blocks[i]
		number := b.Line
		for line := range strings.Lines(b.Text) {
			head := line[:min(len(line), maxTitle)]
			switch {
			case b.Kind == markdown.Fence:
				a.fencedTitle(b, number+1, head)
			case b.Kind == markdown.Text && isHeadings && b.Depth == 0:
				a.plainTitle(i, number, head)
			case !isHeadings && (number > b.Line || !b.IsCheckbox()):
				a.unboxedTitle(i, number, head)
			}
			number++
		}
	}
}

func (a *accountant) unboxedTitle(i, number int, line string) {
	box := brokenBox.FindStringSubmatch(line)
	id, title := splitItem(line[len(box[0]):])
	_, notDate := time.Parse(time.DateOnly, id)
	isLikeLanes := id != "" && notDate != nil && !notTaskID.MatchString(id) && a.isSpeltAsLanes(id)
	if !isLikeLanes || a.known([]prose.Reference{{First: id}}) != nil {
		return
	}
	isOpenHeading := a.Blocks[i].Kind == markdown.Heading && len(a.Blocks[i].Marks) > 0 && isOpen(&a.Blocks[i])
	hasBox := box[1] != "" || isOpenHeading
	isStruck := strings.Contains(line, "~~") || strings.ContainsAny(box[1], "xX✓✔✅☑")
	isItem := a.Blocks[i].Item && number == a.Blocks[i].Line && !a.inLane[i]
	readsAsTask := isItem && (a.isNextID(id) || prose.LeadsWithWrite(titleOf(title)))
	if !isStruck && (hasBox || readsAsTask) {
		a.blockUnread(a.name, number, fmt.Sprintf("task %s has no box that can be read, so it is no lane and its work would be left out", id), "start the line with `- [ ] "+id+"`")
	}
}

func (a *accountant) fencedTitle(fence *markdown.Block, number int, line string) {
	id := ""
	isHeadings := a.format.markdown.heading != nil
	if isHeadings && strings.HasPrefix(line, "##") {
		id = a.missingTask(line)
	} else if text, isBox := strings.CutPrefix(strings.TrimLeft(line, " -*+"), "[ ] "); isBox && !isHeadings {
		id, _ = splitItem(text)
	}
	isSample := fence.Label == "markdown" || fence.Label == "md"
	if id != "" && !isSample && a.named(id) == nil && a.isNextID(id) {
		a.blockUnread(a.name, number, fmt.Sprintf("task %s is inside the code fence of line %d, so it is no lane", id, fence.Line),
			"close that fence above the task; if this is a sample, mark the fence as `markdown`")
	}
}

func (a *accountant) plainTitle(i, number int, line string) {
	if !strings.ContainsAny(line, ":—") || !strings.ContainsAny(line, digits) {
		return
	}
	id := a.missingTask(line)
	switch {
	case id == "":
	case a.inLane[i]:
		a.noteUnread(a.name, number, "task "+id+" has no heading, so it is read as part of the lane above", "make this line a heading")
	default:
		a.blockUnread(a.name, number, "task "+id+" has no heading, so it is no lane and its work would be left out", "make this line a heading")
	}
}

// missingTask returns the id in a line that is written like a task's title, if it continues the lanes' count and is none of theirs.
func (a *accountant) missingTask(line string) string {
	match := a.format.markdown.heading.FindStringSubmatchIndex(line)
	if match == nil {
		return ""
	}
	id := line[match[2]:match[3]]
	rest := strings.TrimLeft(line[match[3]:], " *")
	isTitle := strings.IndexAny(rest, ":：—–") == 0
	if !isTitle || a.named(id) != nil || !a.isNextID(id) {
		return ""
	}
	return id
}

// isNextID reports whether an id's last number is one away from a lane's.
func (a *accountant) isNextID(id string) bool {
	stem := strings.TrimRight(id, digits)
	number := atoi(id[len(stem):])
	return stem != id && (a.named(fmt.Sprint(stem, number-1)) != nil || a.named(fmt.Sprint(stem, number+1)) != nil)
}
