package dialect

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

var (
	itemID = regexp.MustCompile("^[\\\\*_`\\[\\s]*((?i:" + prose.TaskWords + ")[\\s#-]*)?(" + prose.IDPattern + ")[*_`\\]]*(\\.(?:\\D|$)|[:)：、]| [—–-] |\\s|$)")
	// bareID matches the ids that need no punctuation after them, unlike "3 retries" or "S3 uploads".
	bareID = regexp.MustCompile(`^([TF]-?\d+[a-z]?|[A-Z]{0,2}\d+[a-z]?([.-]\w+)+|T[A-Z]?\d\d+\w?)$`)
	// notTaskID matches the ids of requirements and criteria, and ranges of tasks.
	notTaskID    = regexp.MustCompile(`^(N?FR|SC|AC|US|CHK|REQ)-?\d|^T\d+-T\d`)
	workList     = regexp.MustCompile(`(?i)\b(tasks?|todos?|implementation|phase|wave \w+\W+\w)`)
	parallelMark = regexp.MustCompile(`^[^\pL\d]*(?:\[[\w ,:.-]+\][^\pL\d]*?){0,3}?(\*\*\[P\]\*\*|\[[Pp]\]|\(P\))`)
	storyTags    = regexp.MustCompile(`^[\s.:*_\x60\]]*((\[[\w ,/:.-]{1,24}\]|\(P\))[\s*]*)*`)
)

// checkboxes returns the boxes that are not in a checklist, each with its item's blocks.
func checkboxes(p page) []candidate {
	var items []candidate
	section := 0
	checklistEnd := 0
	titles := map[string]string{}
	for i := range p.Blocks {
		b := &p.Blocks[i]
		if b.Kind == markdown.Heading {
			section++
		}
		if !b.IsCheckbox() {
			if i >= checklistEnd && isChecklist(b) {
				checklistEnd = endOfChecklist(p, i)
			}
			continue
		}
		id, title := splitItem(b.Text)
		first, repeated := titles[id]
		inChecklist := i < checklistEnd
		// A task's own id outweighs the title of its list.
		isPlainlyTask := id != "" && (id[0] == 'T' || isFinalCheck(id) || isTaskLike(p, i))
		switch {
		case id != "" && notTaskID.MatchString(id):
		case repeated && (inChecklist || remarkTitle.MatchString(titleOf(title)) || isSummaryOf(p, i, title, first)):
		case !inChecklist || isPlainlyTask:
			items = append(items, candidate{id: id, title: title, start: i, end: markdown.End(p.Blocks, i), section: section})
			if id != "" {
				titles[id] = title
			}
		}
	}
	return items
}

// isSummaryOf reports whether an item only repeats the title of an earlier one.
func isSummaryOf(p page, i int, title, first string) bool {
	return !isTaskLike(p, i) && strings.HasPrefix(titleOf(first), titleOf(title))
}

// namesChecklist reports whether a title is that of a list of boxes that are not work.
func namesChecklist(title string) bool {
	return containsAny(title, "definition of done", "criteri", "checklist", "must have", "must not have", "acceptance", "验收", "完成标准")
}

func isChecklist(b *markdown.Block) bool {
	if b.Kind == markdown.Heading {
		text := headOf(b)
		return b.Level > 1 && namesChecklist(text) && !workList.MatchString(text)
	}
	introducesList := b.Kind == markdown.Text && b.Label != "" && b.Value == ""
	return introducesList && (kindOf(b.Label).holdsCriteria() || namesChecklist(b.Label))
}

func endOfChecklist(p page, i int) int {
	end := markdown.End(p.Blocks, i)
	if next := slices.IndexFunc(p.Blocks[i+1:end], func(b markdown.Block) bool { return isWaveHeading(&b) }); next >= 0 {
		return i + 1 + next
	}
	return end
}

// isTaskLike reports whether an item has content below it, as criteria do not.
func isTaskLike(p page, i int) bool { return markdown.End(p.Blocks, i) > i+1 }

func splitItem(text string) (id, title string) {
	head := text[:min(len(text), 48)]
	if !strings.ContainsAny(head, digits) {
		return "", text
	}
	match := itemID.FindStringSubmatchIndex(head)
	if match == nil {
		return "", text
	}
	id = head[match[4]:match[5]]
	punctuated := strings.TrimSpace(head[match[6]:match[7]]) != "" || match[6] > match[5] && head[match[5]] != '`'
	isSetOff := punctuated && prefixOf(id) == strings.ToUpper(prefixOf(id)) && id != "E2E"
	isCalledTask := match[2] >= 0
	if !isCalledTask && !isSetOff && !bareID.MatchString(id) {
		return "", text
	}
	return id, text[match[5]:]
}

// outermost drops the items that lie inside others.
func outermost(items []candidate) []candidate {
	var outer []candidate
	for _, c := range items {
		if len(outer) == 0 || outer[len(outer)-1].end <= c.start {
			outer = append(outer, c)
		}
	}
	return outer
}

// numberByPosition names each item that has no id by its place in its group.
func numberByPosition(items []candidate, groupOf func(candidate) string) []candidate {
	taken, counts := map[string]bool{}, map[string]int{}
	for _, c := range items {
		taken[c.id] = true
	}
	for i := range items {
		c := &items[i]
		for group := groupOf(*c); c.id == ""; {
			counts[group]++
			if id := group + strconv.Itoa(counts[group]); !taken[id] {
				c.id = id
			}
		}
	}
	return items
}

// readItems reads lanes that are checkboxes. Each ends where the next begins, at the latest.
func (r *reading) readItems(p page, items []candidate) []candidate {
	lanes := slices.Clone(items)
	inherits := false
	for i := range lanes {
		if i+1 < len(lanes) {
			lanes[i].end = min(lanes[i].end, lanes[i+1].start)
		}
		inherits = r.readItem(p, lanes[i], inherits)
	}
	return lanes
}

// readItem reads one lane. inherits says that its commit holds the files of the lane before, and the result says so of the next.
func (r *reading) readItem(p page, c candidate, inherits bool) bool {
	lane := r.startLane(p, c)
	lane.Title = titleOf(withoutTags(c.title))
	lane.Manual = asksForPerson(lane.Title)
	r.markItem(p, lane, p.Blocks[c.start:c.end])

	// The first line is read as a sentence, less its id and tags.
	body := slices.Clone(p.Blocks[c.start:c.end])
	body[0].Text = strings.TrimLeft(withoutTags(c.title), ":：.)—–- ")
	body[0].Label = ""
	body[0].Value = ""
	d := r.describe(lane, p.Document, body, style{implied: !c.onlyChecks})
	if c.onlyChecks {
		return false
	}
	d.inferFiles(inherits, prose.WrittenFiles(titleOf(c.parentTitle), false))
	lane.StatesNeeds = lane.StatesNeeds && !r.format.keepsListOrder
	lane.Red = lane.Red || len(lane.Verify) == 0 && isFailingStep(&body[0])
	return d.sharesWork
}

// withoutTags takes "[P] [US1]" off the start of a title.
func withoutTags(title string) string { return title[len(storyTags.FindString(title)):] }

// removeWord deletes the first use of a word after an offset, with the space before it.
func (p page) removeWord(from int, word string) []edit {
	start := from + strings.Index(p.Source[from:], word)
	end := start + len(word)
	if start < from {
		return nil
	}
	if p.Source[start-1] == ' ' && strings.HasPrefix(p.Source[end:], " ") {
		start--
	}
	return []edit{{p.name, start, end, ""}}
}

func isFinalCheck(id string) bool { return prefixOf(id) == "F" }
