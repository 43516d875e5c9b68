package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
)

// candidate is a heading or a checkbox that may be a lane.
type candidate struct {
	id string
	// title is its text after the id.
	title string
	// start and end delimit its blocks.
	start, end int
	// section numbers the headings above it.
	section int
	// parentTitle is that of the box that groups it with others, if one does.
	parentTitle string
	// onlyChecks is set on a box that reads what the others wrote, so that its paths are not its own.
	onlyChecks bool
}

// page is one Markdown file of a plan.
type page struct {
	*markdown.Document
	name string
}

func (r *reading) readMarkdown(name string) {
	p := page{r.document(name), name}
	found := recognize(p)
	if found.format == nil && p.Document != nil && hasBoldTasks(p) {
		// Their marks of progress are now a heading's, which the digest leaves out.
		r.digest.Reset()
		p.Document = r.parse(name, isBoldTask)
		found = recognize(p)
	}
	if p.Document == nil {
		// It may be a plan, so it must not pass for none.
		found.format = &tasks
	}
	if found.format == nil {
		r.explainNoLanes(p)
		return
	}
	r.setFormat(found.format)
	r.plan.Path = name
	if p.Document == nil || !r.admitLanes(name, len(found.lanes)) {
		return
	}
	lanes := found.format.markdown.read(r, p, found.lanes)
	if r.plan.Oversized {
		return
	}
	r.readSurroundings(p, lanes)
	if slices.ContainsFunc(r.lanes, func(l *draft) bool { return l.inferred }) {
		r.completeNames()
	}
	r.checkPage(p, r.lanes[len(r.lanes)-1].Line)
	r.account(p, found.lanes, lanes)
}

// startLane starts a lane from a candidate's blocks.
func (r *reading) startLane(p page, c candidate) *draft {
	blocks := p.Blocks[c.start:c.end]
	lane := r.addLane(r.numbering.next(c), p.name, blocks[0].Line)
	lane.Title = titleOf(c.title)
	lane.page = p
	lane.pageBlocks = blocks
	lane.section = c.section
	lane.restarts = r.numbering.restarts
	lane.Manual = asksForPerson(lane.Title)
	if mark := parallelMark.FindStringSubmatch(c.title[:min(len(c.title), maxTitle)]); mark != nil {
		lane.isParallel = true
		lane.dropParallelMark = p.removeWord(blocks[0].Offset, mark[1])
	}
	extent := p.extent(c.start, c.end)
	lane.Text = strings.TrimRight(p.Unmarked(extent.start, extent.end, blocks), " \t\n")
	return lane
}

// extent returns the whole lines of some blocks, and the blank ones after them.
func (p page) extent(start, end int) span {
	if end < len(p.Blocks) {
		return span{p.LineStart(p.Blocks[start].Line), p.LineStart(p.Blocks[end].Line)}
	}
	return span{p.LineStart(p.Blocks[start].Line), p.LineStart(p.Blocks[end-1].LastLine + 1)}
}

// trimRules leaves out the rules that separate a lane from the next.
func (p page) trimRules(start, end int) int {
	for end > start+1 && p.Blocks[end-1].Kind == markdown.Rule {
		end--
	}
	return end
}

func (p page) tick(marks []markdown.Mark) []edit {
	var edits []edit
	for _, mark := range marks {
		if !mark.Done {
			edits = append(edits, edit{p.name, mark.Start, mark.End, mark.Ticked})
		}
	}
	return edits
}

// readSurroundings reads what the plan says outside its lanes.
func (r *reading) readSurroundings(p page, lanes []candidate) {
	var outside []markdown.Block
	at := 0
	for _, c := range append(lanes, candidate{start: len(p.Blocks)}) {
		outside = append(outside, p.Blocks[at:c.start]...)
		if at < c.start {
			// The empty heading keeps a list before a lane from running into one after it.
			outside = append(outside, markdown.Block{Kind: markdown.Heading, Level: 1})
		}
		at = c.end
	}
	r.readHeader(outside)
	if r.format.hasWaves() {
		r.readWaveHeadings(p, lanes)
	}
	if r.numbering.restarts > 0 {
		// Outside a lane, "task 2" could be that of any phase.
		return
	}
	if r.format.hasWaves() {
		r.readWaveGraphs(p, outside)
	}
	r.readTables(p, outside)
	r.readOrderNotes(outside)
}

// readHeader takes the goal, criteria, constraints and interfaces.
func (r *reading) readHeader(blocks []markdown.Block) {
	p, title := r.plan, ""
	for i := 0; i < len(blocks); i++ {
		b := &blocks[i]
		if b.Kind == markdown.Heading && b.Level == 1 {
			title = cmp.Or(title, titleOf(b.Text))
		}
		var list *[]string
		switch kindOf(b.Label) {
		case acceptanceField:
			list = &p.Criteria
		case constraintsField:
			list = &p.Constraints
		case interfacesField:
			list = &p.Interfaces
		case goalField:
			// Each user story has a goal of its own.
			if items := itemsOf(blocks[i:min(markdown.End(blocks, i), i+2)]); len(items) > 0 && !r.format.hasGoalPerSection && b.Kind != markdown.Fence {
				p.Goal = cmp.Or(p.Goal, items[0])
			}
		}
		if list != nil && b.Kind != markdown.Fence {
			end := markdown.End(blocks, i)
			*list = append(*list, itemsOf(blocks[i:end])...)
			i = end - 1
		}
	}
	p.Goal = cmp.Or(p.Goal, title)
}

// structure matches a line that starts with a heading, a list item, a field or a tag.
var structure = regexp.MustCompile(`(?:\n|<!--)\s*(#|[-*+] |\d+[.)] |<\pL|[\pL* ]{2,24}:)`)

// checkPage reports damage that can hide a lane or mix two versions of one.
func (r *reading) checkPage(p page, lastLane int) {
	for i := range p.Blocks {
		switch b := &p.Blocks[i]; {
		case b.Kind == markdown.Fence:
		case strings.HasPrefix(b.Text, "<<<<<<< "):
			r.syntaxError(p.name, b.Line, "the file has a merge conflict", "resolve the conflict")
		case strings.Contains(b.Text, "\x1b["):
			r.syntaxError(p.name, b.Line, "the text holds a terminal's colour codes", "remove them")
		}
	}
	for _, comment := range p.OpenComments {
		if structure.MatchString(comment.Text) {
			r.blockUnread(p.name, comment.Line, fmt.Sprintf("this comment is not closed, so it hides the plan up to line %d", comment.LastLine), "close it with -->")
		}
	}
	if p.Unclosed > 0 && p.Unclosed < lastLane {
		r.syntaxWarning(p.name, p.Unclosed, "this code fence never ends, so what follows it was read as the plan", "close the fence")
	}
}
