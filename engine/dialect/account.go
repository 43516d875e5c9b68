package dialect

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

// accountant looks, once a page is read, at what no lane took from it.
type accountant struct {
	*reading
	page
	// inLane is set for each block of a lane, and for the title of a group of lanes.
	inLane []bool
	// isCriterion is set for each block under a title such as "Definition of done".
	isCriterion []bool
	// taken holds each path that a lane writes or speaks of, once it is needed.
	taken map[string]bool
}

func (r *reading) newAccountant(p page, groups, lanes []candidate) *accountant {
	a := &accountant{reading: r, page: p, inLane: make([]bool, len(p.Blocks)), isCriterion: criteriaBlocks(p)}
	for _, c := range groups {
		a.inLane[c.start] = true
	}
	for _, c := range lanes {
		for i := c.start; i < c.end; i++ {
			a.inLane[i] = true
		}
	}
	return a
}

// account reports each open box, list of files, command and task that is in no lane.
// What could be work that nobody will do blocks the plan.
func (r *reading) account(p page, groups, lanes []candidate) {
	a := r.newAccountant(p, groups, lanes)
	a.boxes()
	a.planChecks()
	a.fields()
	a.titles()
}

// blockUnread reports work that no lane would do, and keeps the plan from running.
func (r *reading) blockUnread(name string, line int, message, next string) {
	r.report(plan.Finding{Rule: "unread", Severity: plan.Warning, Blocks: true, Path: name, Line: line, Message: message, Next: next})
}

// noteUnread reports text that was not used, where no work is lost by that.
func (r *reading) noteUnread(name string, line int, message, next string) {
	r.report(plan.Finding{Rule: "unread", Severity: plan.Note, Path: name, Line: line, Message: message, Next: next})
}

// reportUnreadIn reports, without blocking, what was not taken as written about a lane's progress.
func (r *reading) reportUnreadIn(lane *draft, line int, message, next string) {
	r.report(plan.Finding{Rule: "unread", Severity: plan.Warning, Lanes: []string{lane.ID}, Path: lane.Source, Line: line, Message: message, Next: next})
}

// isUntaken reports whether a path is one file that no lane has to do with.
func (a *accountant) isUntaken(file prose.File) bool {
	if a.taken == nil {
		a.taken = map[string]bool{}
		for _, lane := range a.lanes {
			for name := range namesIn(lane.Text + " " + strings.Join(lane.Files, " ")) {
				a.taken[name] = true
			}
		}
	}
	isOneFile := !file.Passing && !strings.ContainsAny(file.Path, "*{") && !strings.HasSuffix(file.Path, "/")
	if !isOneFile {
		return false
	}
	// A lane may shorten the path to its last name.
	return !a.taken[strings.Trim(file.Path, "_./-")] && !a.taken[strings.Trim(path.Base(file.Path), "_.-")]
}

// strayBoxes returns, by section, the open boxes that are in no lane, are no criteria or constraints, and repeat no lane's id.
func (a *accountant) strayBoxes() [][]candidate {
	inHeader := map[string]bool{}
	for _, text := range slices.Concat(a.plan.Criteria, a.plan.Constraints) {
		inHeader[text] = true
	}
	sections := [][]candidate{nil}
	heading := ""
	for i := range a.Blocks {
		b := &a.Blocks[i]
		if b.Kind == markdown.Heading {
			sections = append(sections, nil)
			heading = titleOf(b.Text)
		}
		if !b.IsCheckbox() || !isOpen(b) || a.inLane[i] || a.isCriterion[i] || inHeader[b.Text] {
			continue
		}
		id, _ := splitItem(b.Text)
		isRecap := id != "" && a.named(id) != nil && !isTaskLike(a.page, i)
		if !isRecap {
			last := len(sections) - 1
			sections[last] = append(sections[last], candidate{id: id, start: i, parentTitle: heading})
		}
	}
	return filter(sections, func(boxes []candidate) bool { return len(boxes) > 0 })
}

// boxes gives one finding to each section that has stray boxes, and takes criteria for criteria.
func (a *accountant) boxes() {
	for i, isCriterion := range a.isCriterion {
		if isCriterion && !a.inLane[i] && a.Blocks[i].IsCheckbox() {
			a.plan.Criteria = append(a.plan.Criteria, a.Blocks[i].Text)
		}
	}
	a.plan.Criteria = plan.Distinct(a.plan.Criteria)

	// A box in a checklist is not taken for a task, whatever it says.
	mayBeTask := make([]bool, len(a.Blocks))
	for _, c := range checkboxes(a.page) {
		mayBeTask[c.start] = true
	}
	for _, boxes := range a.strayBoxes() {
		a.reportBoxes(boxes, mayBeTask)
	}
}

// leaveToReview has the final review grade an open box or subtask that no agent is given.
func (r *reading) leaveToReview(title, text string) {
	isForAgents := !strings.HasPrefix(text, "~~") && !asksForPerson(titleOf(text)) && !asksForPerson(title)
	if isForAgents {
		r.plan.Unassigned = append(r.plan.Unassigned, fmt.Sprintf("Under %.60q: %s", title, text))
	}
}

func (a *accountant) reportBoxes(boxes []candidate, mayBeTask []bool) {
	what := "this open box is in no lane"
	if len(boxes) > 1 {
		what = fmt.Sprintf("this section has %d open boxes that are in no lane", len(boxes))
	}
	at := slices.IndexFunc(boxes, func(box candidate) bool { return mayBeTask[box.start] && a.asksForWork(box) })
	if at < 0 {
		for _, box := range boxes {
			a.leaveToReview(box.parentTitle, a.Blocks[box.start].Text)
		}
		a.noteUnread(a.name, a.Blocks[boxes[0].start].Line, what+", so that is left to the final review, or to you", "if it is work for an agent, move it into a task")
		return
	}
	a.blockUnread(a.name, a.Blocks[boxes[at].start].Line, what+", so its work would be left out",
		"move it into a task; if it is not this plan's work, take its box away")
}

// asksForWork tells a task from a reminder, such as "Try it on a phone".
func (a *accountant) asksForWork(box candidate) bool {
	text := a.Blocks[box.start].Text
	if strings.HasPrefix(text, "~~") {
		return false
	}
	if box.id != "" && a.named(box.id) == nil && a.isSpeltAsLanes(box.id) {
		return true
	}
	if asksForPerson(titleOf(text)) {
		return false
	}
	// Where verbs do not lead a sentence, one is as likely to describe a result.
	firstWord, _, _ := strings.Cut(text, " ")
	isOrder := len(firstWord) == utf8.RuneCountInString(firstWord) && prose.LeadsWithWrite(firstWord)
	return isOrder || slices.ContainsFunc(prose.WrittenFiles(text, !prose.LeadsWithCheck(text)), a.isUntaken)
}

// criteriaTitle matches the checklists that say what holds once the plan is done.
var criteriaTitle = regexp.MustCompile(`(?i)criteri|acceptance|\bdone\b|must have|verif|validat|final|验收|完成`)

// criteriaBlocks marks the blocks that lie under such a title.
func criteriaBlocks(p page) []bool {
	marked := make([]bool, len(p.Blocks))
	end := 0
	for i := range p.Blocks {
		b := &p.Blocks[i]
		marked[i] = i < end
		kind := kindOf(b.Label)
		isList := isChecklist(b) || b.Kind == markdown.Heading && kind.holdsCriteria()
		if i >= end && isList && criteriaTitle.MatchString(headOf(b)) {
			end = endOfChecklist(p, i)
		}
	}
	return marked
}

// fields reports the lists of files, the commands and the dependencies outside the lanes.
func (a *accountant) fields() {
	run := map[string]bool{}
	for _, lane := range append([]*draft{&a.wholePlan}, a.lanes...) {
		for _, command := range lane.Verify {
			run[command] = true
		}
	}
	toldOfCommands := false
	// listed gathers the files of the current section.
	listed := scratchLane(a.name)
	section := otherField
	isOverview := false
	for i := 0; i < len(a.Blocks) && !a.plan.Oversized; i++ {
		b := &a.Blocks[i]
		kind := kindOf(b.Label)
		if b.Kind == markdown.Heading {
			a.reportFiles(listed, isOverview)
			listed = scratchLane(a.name)
			section = kind
			isOverview = kind == filesField
		}
		switch {
		case a.inLane[i] || b.Kind == markdown.Fence:
		case kind == filesField:
			// Such as "- Files involved:" among the points of "## Context".
			isOverview = isOverview || b.Item && section != otherField
			i += a.readFileList(listed, a.outside(i), b.Value, false) - 1
		case b.Item && !b.IsCheckbox() && prose.LeadsWithWrite(b.Text):
			a.addFiles(listed, b.Line, entryFiles(b))
		case kind == needsField && namesLaneOutright(b.Value) && len(a.known(referencesIn(b.Value))) > 0:
			a.noteUnread(a.name, b.Line, "this dependency is in no lane, so it orders nothing", "move it into the task that it is about")
		case kind == verifyField || kind == runField:
			toldOfCommands = a.commands(a.outside(i), run, toldOfCommands)
		}
	}
	a.reportFiles(listed, isOverview)
}

// outside returns a field with the blocks below it, up to the next lane or field of its kind.
func (a *accountant) outside(start int) []markdown.Block {
	end := start + 1
	kind := kindOf(a.Blocks[start].Label)
	for end < min(len(a.Blocks), start+maxFieldBlocks) && !a.inLane[end] && kindOf(a.Blocks[end].Label) != kind {
		end++
	}
	blocks := a.Blocks[start:end]
	return blocks[:markdown.End(blocks, 0)]
}

// maxFieldBlocks keeps the time linear where fields lie inside one another.
const maxFieldBlocks = 64

// reportFiles takes the files of one section. One that mostly lists what the lanes write is an overview of them.
func (a *accountant) reportFiles(listed *draft, isOverview bool) {
	var untaken []int
	for i, file := range listed.Files {
		if a.isUntaken(prose.File{Path: file}) {
			untaken = append(untaken, i)
		}
	}
	if len(untaken) == 0 {
		return
	}
	line := listed.FileLines[untaken[0]]
	message := fmt.Sprintf("%.200s is listed outside any lane, and no lane names it", listed.Files[untaken[0]])
	if isOverview || a.format.explainsItsLanes || 2*len(untaken) < len(listed.Files) {
		for _, i := range untaken {
			a.leaveToReview("Files", fmt.Sprintf("%s is changed, if line %d of the plan asks for that", listed.Files[i], listed.FileLines[i]))
		}
		a.noteUnread(a.name, line, message, "add it to the files of the task that writes it")
		return
	}
	a.blockUnread(a.name, line, message+", so its work would be left out", "put the list under a task's heading, or add the file to the task that writes it")
}

// commands takes a field's commands that no lane runs. Those of a "Verify:" go to the final review, and the first of the page gets a note.
func (a *accountant) commands(field []markdown.Block, run map[string]bool, told bool) bool {
	scratch := scratchLane(a.name)
	a.describe(scratch, a.Document, field, style{})
	unrun := filter(scratch.Verify, func(command string) bool { return !run[command] })
	for _, command := range unrun {
		if kindOf(field[0].Label) == verifyField {
			run[command] = true
			a.leaveToReview("Verify", fmt.Sprintf("what %.200q checks is so, if line %d of the plan asks that of the finished work", command, field[0].Line))
		}
	}
	if len(unrun) > 0 && !told {
		a.noteUnread(a.name, scratch.VerifyLine, fmt.Sprintf("the command %.80q is in no lane, so it is not run", unrun[0]),
			"move it into the last task, or add it to verify in the config")
	}
	return told || len(unrun) > 0
}

// explainNoLanes tells the writer of a file that was meant as a plan why it is none.
func (r *reading) explainNoLanes(p page) {
	a := r.newAccountant(p, nil, nil)
	line := 0
	if at := slices.IndexFunc(p.Blocks, asksForFile); at >= 0 {
		line = p.Blocks[at].Line
	}
	if stray := a.strayBoxes(); len(stray) > 0 {
		line = p.Blocks[stray[0][0].start].Line
	}
	if len(p.OpenComments) > 0 {
		line = p.OpenComments[0].Line
	}
	base := path.Base(p.name)
	isMeantAsPlan := line > 0 || base == "PLAN.md" || base == "tasks.md"
	if formatAt(p.name).goesByPlace() {
		// Prose is usual there, and this warning can hold the merge. Only a task that was hidden or damaged draws it.
		isMeantAsPlan = len(p.OpenComments) > 0 || p.has(isDamagedTask)
	}
	if isMeantAsPlan {
		r.noLanes(p.name, max(line, 1), "give each piece of work a heading such as `### Task 1: Add the cart`, or a box with an id such as `- [ ] T1 Add the cart`")
	}
}

func isDamagedTask(b *markdown.Block) bool {
	box := brokenBox.FindStringSubmatch(headOf(b))
	return b.Kind == markdown.Text && strings.HasPrefix(box[1], "[") && prose.LeadsWithWrite(b.Text[len(box[0]):])
}

func asksForFile(b markdown.Block) bool {
	isOrder := b.Item && prose.LeadsWithWrite(b.Text)
	return holdsFileList([]markdown.Block{b}) || isOrder && len(prose.WrittenFiles(b.Text, false)) > 0
}

func (r *reading) noLanes(name string, line int, next string) {
	r.plan.Findings = []plan.Finding{{
		Rule: "unread", Severity: plan.Warning, Path: name, Line: line,
		Message: "no lanes were found in this file, so nothing in it is checked, approved or run", Next: next,
	}}
}
