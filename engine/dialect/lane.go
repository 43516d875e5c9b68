package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// style is how a format's lanes are to be read.
type style struct {
	// implied is set where every sentence of a lane asks for work.
	implied bool
	// exact is set where a list of files gives every path from the root.
	exact bool
	// setting is how commands are taken outside any field.
	setting prose.Setting
	// asksToRun is set where every command is there to be run, so that leaving one out must be said.
	asksToRun bool
}

// mention is a path outside a list of files.
type mention struct {
	prose.File
	line int
}

// describer reads the blocks of one lane.
type describer struct {
	*reading
	style
	lane *draft
	doc  *markdown.Document
	body []markdown.Block
	// within holds the fields that the current block is in, innermost last.
	within []openField

	// declared is set once a field has given files, and hasList if that was more than a "File:" line.
	declared, hasList bool
	work              []sentence
	// entries are the paths of lines that look like a list's, outside any list. strayEntries have its verbs too.
	entries, strayEntries []mention
	// trailing are the entries that come directly after a list, as "Tests: a_test.go" may.
	trailing []mention
	// noted are the paths that come after a note on a "Files:" line.
	noted []mention
	// background is the text of its references and notes.
	background []string
	committed  []prose.File
	commitLine int
	// sharesWork is set when the lane shares its commit with others.
	sharesWork bool
	acceptance []string
	// expectations are what commands should print or do, which no exit status shows.
	expectations []string
	step, intro  *markdown.Block
}

// sentence is text of the lane that may name files.
type sentence struct {
	text string
	line int
}

type openField struct {
	kind fieldKind
	end  int
}

// describe fills in a lane from its blocks. inferFiles then completes its files.
func (r *reading) describe(lane *draft, doc *markdown.Document, body []markdown.Block, s style) *describer {
	d := &describer{reading: r, style: s, lane: lane, doc: doc, body: body}
	for i := 0; i < len(body) && !r.plan.Oversized; {
		before := lane.references()
		i = d.block(i)
		r.countReferences(lane.references()-before, lane.Source, body[i-1].Line)
	}
	if len(d.acceptance) == 0 && len(d.expectations) > 0 {
		// They are not all that the lane is for.
		d.acceptance = []string{lane.Title + ", as the lane's text asks"}
	}
	lane.Acceptance = strings.Join(slices.Concat(d.acceptance, d.expectations), "\n")
	return d
}

func (r *reading) countReferences(count int, name string, line int) {
	r.references += count
	if r.references > maxReferences {
		r.refuseOversized(name, line, fmt.Sprintf("the plan states more than %d dependencies", maxReferences))
	}
}

// describeEmbedded takes files or commands from Markdown that is held in a
// string or a tag, whose lines are not the file's.
func (r *reading) describeEmbedded(lane *draft, text string, setting prose.Setting, files bool) {
	if !r.admitsEmbedded(lane, text) {
		return
	}
	doc, err := markdown.Parse(text, nil)
	if err != nil {
		r.refuseOversized(lane.Source, lane.Line, err.Error())
		return
	}
	inner := scratchLane(lane.Source)
	r.describe(inner, doc, doc.Blocks, style{implied: true, setting: setting}).inferFiles(false, nil)
	if files {
		lane.inferred = inner.inferred
		for _, file := range inner.Files {
			lane.addFile(file, lane.Line, false)
		}
		for _, name := range inner.unknownNames {
			lane.unknownNames = append(lane.unknownNames, mention{name.File, lane.Line})
		}
	}
	lane.takeChecks(inner)
}

func (d *describer) context() fieldKind {
	if len(d.within) == 0 {
		return otherField
	}
	return d.within[len(d.within)-1].kind
}

// block reads body[i], and returns the index of the next block to read.
func (d *describer) block(i int) int {
	for len(d.within) > 0 && d.within[len(d.within)-1].end <= i {
		d.within = d.within[:len(d.within)-1]
	}
	b := &d.body[i]
	switch b.Kind {
	case markdown.Fence:
		d.fence(i)
		return i + 1
	case markdown.Rule:
		return i + 1
	case markdown.Row:
		return d.fileTable(i)
	}
	if b.Item && kindOf(b.Label) == otherField || b.Kind == markdown.Heading || isStep(*b) {
		d.step = b
	}
	next, isProse := i+1, b.Label == ""
	for _, f := range fieldsOf(b) {
		if f.kind == filesField && d.context() != asideField {
			next = d.files(i, f)
		} else if !d.field(i, f) {
			isProse = true
		}
	}
	switch {
	case strings.HasPrefix(b.Label, "what to do"):
		// The label may go on "/ Must NOT do", which forbids nothing yet.
		d.prose(i, b.Value)
	case isProse:
		d.prose(i, b.Text)
		d.unknownField(b)
	default:
		d.runOn(b)
	}
	d.intro = b
	return next
}

func (d *describer) files(i int, f field) int {
	list := d.body[i:markdown.End(d.body, i)]
	if d.context() == commitField {
		d.committed = append(d.committed, prose.ListedFiles("", splitQuotedList(f.value), true)...)
		d.commitLine = list[0].Line
		return i + 1
	}
	listsNone := f.value == "" && len(list) == 2 && prose.SaysNone(list[1].Text)
	if prose.SaysNone(f.value) || listsNone {
		d.lane.ReadOnly = true
		return i + 1
	}
	before := len(d.lane.Files)
	read := d.readFileList(d.lane, list, f.value, d.exact)
	d.declared = d.declared || len(d.lane.Files) > before || read > 1
	d.hasList = d.hasList || read > 1 || f.label != "file"
	for _, name := range prose.PathsAfterNote(f.value) {
		d.noted = append(d.noted, mention{prose.File{Path: name}, list[0].Line})
	}
	for _, entry := range list[:read] {
		d.lane.fileEntries = append(d.lane.fileEntries, entry.Text)
	}
	if next := i + read; next < len(d.body) && d.body[next].Label != "" {
		for _, file := range entryFiles(&d.body[next]) {
			d.trailing = append(d.trailing, mention{file, d.body[next].Line})
		}
	}
	return i + read
}

// field reads one labelled value, and reports whether the label was a known one.
func (d *describer) field(i int, f field) bool {
	lane, b := d.lane, &d.body[i]
	switch f.kind {
	case needsField:
		d.needs(i, f)
	case blocksField:
		lane.blocks = append(lane.blocks, d.cite(f.value, b.Line)...)
	case togetherField:
		lane.together = append(lane.together, d.cite(f.value, b.Line)...)
	case parallelField:
		answer := strings.ToLower(plain(f.value))
		lane.Alone = prose.SaysNone(answer) || answer == "false"
		lane.isParallel = strings.HasPrefix(answer, "yes") || answer == "true"
		d.waveIn(b, f, false)
		if _, others, found := strings.Cut(f.value, "with "); found {
			d.cite(others, b.Line)
		}
	case besideField:
		lane.parallelWith = d.cite(f.value, b.Line)
		lane.isParallel = len(lane.parallelWith) > 0
	case waveField:
		d.waveIn(b, f, f.label == "wave")
	case modelField:
		// Elsewhere "Model:" is as likely to name a database model.
		if name, _, _ := strings.Cut(plain(f.value), " "); d.exact {
			lane.Model = plain(name)
		}
	case effortField:
		if name, _, _ := strings.Cut(strings.ToLower(plain(f.value)), " "); slices.Contains(efforts, name) {
			lane.Effort = name
		}
	case skillField:
		if !prose.SaysNone(f.value) {
			lane.Skill = cmp.Or(lane.Skill, strings.ReplaceAll(plain(f.value), "`", ""))
		}
	case expectedField:
		d.expected(f)
	case runField:
		d.run(i, f.value)
	case verifyField, acceptanceField, commitField, asideField, interfacesField, constraintsField:
		d.open(i, f)
	default:
		return false
	}
	return true
}

var efforts = []string{"minimal", "low", "medium", "high", "xhigh", "max"}

// open starts a field that holds the blocks below it.
func (d *describer) open(i int, f field) {
	end := d.endOfField(i, f.kind)
	outer := d.context()
	if f.kind == constraintsField || f.kind == interfacesField || outer == asideField {
		d.within = append(d.within, openField{asideField, end})
	} else {
		d.within = append(d.within, openField{f.kind, end})
	}
	switch {
	case f.kind == commitField:
		d.sharesWork = prose.SaysNone(f.value) || plain(f.value) == "N" || strings.Contains(strings.ToLower(f.value), "group")
	case f.kind == interfacesField && d.lane.ID != "" && outer != asideField:
		for _, text := range itemsOf(d.body[i:end]) {
			d.plan.Interfaces = append(d.plan.Interfaces, "Lane "+d.lane.ID+": "+text)
		}
	case f.kind.holdsCriteria() && outer == otherField:
		d.acceptance = append(d.acceptance, itemsOf(d.body[i:end])...)
	}
	d.prose(i, f.value)
}

// endOfField leaves out the steps that follow a field's list without a break.
func (d *describer) endOfField(i int, kind fieldKind) int {
	end := markdown.End(d.body, i)
	if d.body[i].Kind == markdown.Heading || d.body[i].Item {
		return end
	}
	takesBoxes := kind.holdsCriteria() && i+1 < end && d.body[i+1].IsCheckbox()
	for next := i + 1; next < end; next++ {
		b := &d.body[next]
		isOuterBox := b.IsCheckbox() && !takesBoxes && b.Depth <= d.body[i].Depth+1
		if isOuterBox || isStep(*b) {
			return next
		}
	}
	return end
}

func isStep(b markdown.Block) bool { return strings.HasPrefix(b.Label, "step ") }

func (d *describer) needs(i int, f field) {
	values := []string{f.value}
	for _, b := range d.body[i+1 : markdown.End(d.body, i)] {
		isEntry := b.Kind == markdown.Text && kindOf(b.Label) == otherField && !b.IsCheckbox()
		if f.value == "" && isEntry {
			values = append(values, b.Text)
		}
	}
	if d.context() == asideField {
		return
	}
	lane := d.lane
	for _, value := range values {
		references, whole := prose.References(value)
		lane.noteNeeds(value, references, whole, d.body[i].Line)
		if value == "" || len(references) == 0 && !prose.SaysNone(value) {
			// Packages, or "all of the above": this says nothing of the order.
			lane.StatesNeeds = lane.StatesNeeds && value == ""
			continue
		}
		for j := range references {
			// "After: 32" is as likely to follow "Before: 16".
			references[j].Doubtful = references[j].Doubtful || f.label == "after" && !references[j].Named
			references[j].MayBeAmount = f.label == "requires" && !isPlainlyLane(references[j])
		}
		lane.StatesNeeds = whole && (lane.StatesNeeds || lane.DependsLine == 0)
		lane.needs = append(lane.needs, references...)
		lane.DependsLine = cmp.Or(lane.DependsLine, d.body[i].Line)
	}
}

// cite reads the lanes in a field other than its dependencies, and keeps them to check that they exist.
func (d *describer) cite(value string, line int) []prose.Reference {
	references := referencesIn(value)
	for _, reference := range references {
		d.lane.cited = append(d.lane.cited, citation{reference, line})
	}
	return references
}

func referencesIn(text string) []prose.Reference {
	references, _ := prose.References(text)
	return references
}

var orderPhrase = regexp.MustCompile(`(?i)\b(?:(depends? (?:up)?on|blocked by)|(must land together with|must land with|lands? together with))\b:?([^)\n]{1,200})|[(\[](?:after|requires|needs:?|deps?:|depends:|依赖:?) ?([^)\]\n]{1,200})`)

// prose reads a sentence of the lane that is in no field of its own.
func (d *describer) prose(i int, text string) {
	b := &d.body[i]
	context := d.context()
	if context == asideField {
		d.background = append(d.background, text)
	}
	if context == asideField || context == commitField || text == "" {
		return
	}
	d.commands(i, prose.InlineCommands(text, d.setting(i)), b)
	if context != otherField {
		return
	}
	d.work = append(d.work, sentence{withoutUnreadBoxes(text), b.Line})
	d.orderIn(text, b.Line)
}

// unreadBox matches what starts a line as a box does, and was not read as one: "[WIP] ", "-[ ] ", "[ ".
var unreadBox = regexp.MustCompile(`(?m)^[-*+]?\[([\pL /]{1,12}\])? +`)

// withoutUnreadBoxes lets the verb after such a box lead its sentence.
func withoutUnreadBoxes(text string) string {
	if !strings.Contains(text, "[") {
		return text
	}
	return strings.TrimPrefix(unreadBox.ReplaceAllString(text, ". "), ". ")
}

// orderIn reads phrases such as "depends on T001".
func (d *describer) orderIn(text string, line int) {
	if !containsAny(text, "depend", "blocked", "land ", "lands ", "after", "requires", "needs", "dep:", "deps:", "依赖") {
		return
	}
	for _, match := range orderPhrase.FindAllStringSubmatch(text, -1) {
		references := slices.DeleteFunc(referencesIn(match[3]+match[4]), func(r prose.Reference) bool { return !isPlainlyLane(r) })
		if match[2] != "" {
			d.lane.together = append(d.lane.together, referencesIn(match[3])...)
		} else if len(references) > 0 {
			d.lane.mentioned = append(d.lane.mentioned, references...)
			d.lane.mentionLine = line
		}
	}
}

// itemsOf returns a field's value and the text of each block below it.
func itemsOf(blocks []markdown.Block) []string {
	var items []string
	if value := blocks[0].Value; value != "" {
		items = append(items, value)
	}
	for _, b := range blocks[1:] {
		if text := strings.TrimSpace(strings.ReplaceAll(b.Text, "\r", "")); text != "" {
			items = append(items, text)
		}
	}
	return items
}
