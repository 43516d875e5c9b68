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
	bareID    = regexp.MustCompile(`^([TF]-?\d+[a-z]?|[A-Z]{0,2}\d+[a-z]?([.-]\w+)+|T[A-Z]?\d\d+\w?)$`)
	speckitID = regexp.MustCompile(`^T-?\d{3}`)
	// notTaskID matches the ids of requirements and criteria, and ranges of tasks.
	notTaskID    = regexp.MustCompile(`^(N?FR|SC|AC|US|CHK|REQ)-?\d|^T\d+-T\d`)
	workList     = regexp.MustCompile(`(?i)\b(tasks?|todos?|implementation|phase|wave \w+\W+\w)`)
	parallelMark = regexp.MustCompile(`^[^\pL\d]*(?:\[[\w ,:.-]+\][^\pL\d]*?){0,3}?(\*\*\[P\]\*\*|\[[Pp]\]|\(P\))`)
	storyTags    = regexp.MustCompile(`^[\s.:*_\x60\]]*((\[[\w ,/:.-]{1,24}\]|\(P\))[\s*]*)*`)
)

// recognizeItems finds the formats whose lanes are checkboxes.
func recognizeItems(p page) (string, []candidate) {
	items := checkboxes(p)
	numbered := slices.DeleteFunc(slices.Clone(items), func(c candidate) bool { return c.id == "" })
	speckit := slices.DeleteFunc(slices.Clone(numbered), func(c candidate) bool { return c.id[0] != 'T' })
	has := func(test func(b *markdown.Block) bool) bool {
		for i := range p.Blocks {
			if test(&p.Blocks[i]) {
				return true
			}
		}
		return false
	}
	inWaves := wavedItems(p, items)
	switch {
	case len(numbered) > 0 && has(isWaveGraph):
		return Kiro, numbered
	case len(speckit) > 0 && speckitID.MatchString(speckit[0].id) && !has(isWaveHeading) || len(speckit) > 0 && has(isPhaseHeading) && has(hasParallelMark):
		return Speckit, slices.DeleteFunc(numbered, func(c candidate) bool { return isDigit(c.id[0]) })
	case len(inWaves) > 0 && (len(numbered) == 0 || has(isWaveHeading)), len(numbered) > 0 && has(speaksOfWaves):
		return Waves, inWaves
	case len(speckit) > 0 && len(speckit) == len(numbered):
		return Speckit, numbered
	case len(numbered) > 0:
		return Kiro, numbered
	case len(items) > 0 && has(citesRequirements):
		return Kiro, numberByPosition(outermost(items), func(candidate) string { return "" })
	}
	return "", nil
}

func isPhaseHeading(b *markdown.Block) bool {
	return b.Kind == markdown.Heading && strings.HasPrefix(b.Label, "phase ")
}

func hasParallelMark(b *markdown.Block) bool {
	return b.IsCheckbox() && strings.Contains(b.Text, "[P]")
}

func citesRequirements(b *markdown.Block) bool {
	return b.Depth > 0 && strings.HasPrefix(b.Text, "_") && (b.Label == "requirements" || b.Label == "要件" || b.Label == "需求")
}

func speaksOfWaves(b *markdown.Block) bool {
	if b.Kind == markdown.Fence {
		return strings.Contains(b.Text, "Wave 1")
	}
	return b.Kind != markdown.Row && parseWaveTitle(b.Text) != nil || kindOf(b.Label) == waveField || strings.HasPrefix(b.Label, "what to do") || b.Label == "parallel execution"
}

// areTasks reports whether checkboxes are lanes even below headings that name tasks.
func areTasks(p page, dialect string, items []candidate) bool {
	return len(items) > 0 && (dialect == Speckit && speckitID.MatchString(items[0].id) ||
		slices.ContainsFunc(p.Blocks, func(b markdown.Block) bool {
			return dialect == Kiro && b.Depth > 1 && citesRequirements(&b) || dialect == Waves && b.Depth > 0 && strings.HasPrefix(b.Label, "what to do")
		}))
}

// checkboxes returns the boxes that are not in a checklist, each with its item's blocks.
func checkboxes(p page) []candidate {
	var items []candidate
	section, checklistEnd, titles := 0, 0, map[string]string{}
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
		switch {
		case id != "" && notTaskID.MatchString(id):
		case repeated && (i < checklistEnd || remarkTitle.MatchString(titleOf(title)) || isSummaryOf(p, i, title, first)):
		// A task's own id outweighs the title of its list.
		case i >= checklistEnd || id != "" && (id[0] == 'T' || isFinalCheck(id) || isTaskLike(p, i)):
			items = append(items, candidate{id, title, i, markdown.End(p.Blocks, i), section})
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
		text := b.Text[:min(len(b.Text), maxTitle)]
		return b.Level > 1 && namesChecklist(text) && !workList.MatchString(text)
	}
	kind := kindOf(b.Label)
	return b.Kind == markdown.Text && b.Label != "" && b.Value == "" && (kind == acceptanceField || kind == verifyField || namesChecklist(b.Label))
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
	if prefix := prefixOf(id); match[2] < 0 && !bareID.MatchString(id) && (!punctuated || prefix != strings.ToUpper(prefix) || id == "E2E") {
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

// wavedItems returns the lanes of a waves plan: items with an id, and any
// other item below a wave's heading.
func wavedItems(p page, items []candidate) []candidate {
	waves := map[int]string{}
	var kept []candidate
	current, end, at := "", 0, 0
	for _, c := range outermost(items) {
		for ; at < c.start; at++ {
			if b := &p.Blocks[at]; isWaveHeading(b) {
				current, end = parseWaveTitle(b.Text).name, markdown.End(p.Blocks, at)
			}
		}
		if c.id != "" || c.start < end {
			kept, waves[c.start] = append(kept, c), current+"."
		}
	}
	// Fields often follow an item without being indented under it.
	for i := range kept {
		c, limit := &kept[i], len(p.Blocks)
		if i+1 < len(kept) {
			limit = kept[i+1].start
		}
		for c.end < limit && p.Blocks[c.end].Kind != markdown.Heading && p.Blocks[c.end].Kind != markdown.Rule &&
			(p.Blocks[c.end].Depth > 0 || p.Blocks[c.end].Kind == markdown.Fence || isTaskField(p.Blocks[c.end].Label)) {
			c.end++
		}
	}
	return numberByPosition(kept, func(c candidate) string { return waves[c.start] })
}

func isTaskField(label string) bool {
	return kindOf(label) != otherField || strings.HasPrefix(label, "what to do")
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

// readItems reads the speckit, kiro and waves formats, and returns the candidates that are lanes.
func (r *reading) readItems(p page, candidates []candidate) []candidate {
	var lanes, parents []candidate
	inherits := false
	for i, c := range candidates {
		for len(parents) > 0 && !isParent(parents[len(parents)-1], c) {
			parents = parents[:len(parents)-1]
		}
		if i+1 < len(candidates) {
			own := p.Blocks[c.start+1 : min(c.end, candidates[i+1].start)]
			if r.plan.Dialect == Kiro && isParent(c, candidates[i+1]) && !slices.ContainsFunc(own, isWork) {
				parents = append(parents, c)
				continue
			}
			c.end = c.start + 1 + len(own)
		}
		heading := ""
		if len(parents) > 0 {
			c.section, heading = -parents[len(parents)-1].start-1, parents[len(parents)-1].title
		}
		inherits = r.readItem(p, c, heading, inherits)
		lanes = append(lanes, c)
	}
	return lanes
}

func isParent(c, other candidate) bool {
	return other.start < c.end || strings.HasPrefix(other.id, c.id+".")
}

// isWork reports whether a block below a parent asks for work that none of its
// subtasks would do. Such a parent is a lane too: its subtasks are often just its tests.
func isWork(b markdown.Block) bool { return b.Item && prose.LeadsWithWrite(b.Text) }

// readItem reads one lane, and reports whether the next lane's commit holds its files.
func (r *reading) readItem(p page, c candidate, parentTitle string, inherits bool) bool {
	lane := r.adopt(p, c)
	lane.Title = titleOf(withoutTags(c.title))
	lane.Manual = asksForPerson(lane.Title)
	r.markItem(p, lane, p.Blocks[c.start:c.end])

	// The first line is read as a sentence, less its id and tags.
	body := slices.Clone(p.Blocks[c.start:c.end])
	body[0].Text, body[0].Label, body[0].Value = strings.TrimLeft(withoutTags(c.title), ":：.)—–- "), "", ""
	if r.plan.Dialect == Waves && isFinalCheck(c.id) {
		// A final check reads what the others wrote.
		r.describe(lane, p.Document, body, style{defersFiles: true})
		return false
	}
	d := r.describe(lane, p.Document, body, style{implied: true, defersFiles: true})
	d.inferFiles(inherits, prose.WrittenFiles(titleOf(parentTitle), false))
	if r.plan.Dialect != Waves {
		// Here a dependency adds to the order of the list, and does not replace it.
		lane.StatesNeeds = false
	}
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
