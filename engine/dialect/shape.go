package dialect

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// This file finds the lanes that are known by their shape, and not by their title.

var (
	// wordAndNumber matches "Taak 2: Tonen" and "(Optional) Task 2".
	wordAndNumber = regexp.MustCompile(`^(?:[^\pL\d(\[]|\([^)]*\)|\[[^\]]*\])*([\pL\pM]+(?: [\pL\pM]+)?)[\s#-]*(\d{1,4}(?:\.\d{1,4})*[a-z]?)[*_]*(?:$|[\s:：.)—–])`)
	// calledATask matches "Final Task: Backfill" and "Task II".
	calledATask = regexp.MustCompile(`^\PL*(?:\pL+\PL+)?(?i:` + prose.TaskWords + `|` + prose.StepWords + `)(?:[*_]*\s*(?:[:：—–]|- )| ([IVX]+)\b| (\d{1,4})[:：])`)
)

func headOf(b *markdown.Block) string { return b.Text[:min(len(b.Text), maxTitle)] }

func nextHeading(p page, start int) int {
	end := start + 1
	for end < len(p.Blocks) && p.Blocks[end].Kind != markdown.Heading {
		end++
	}
	return end
}

// holdsFileList also knows a list by its entries, whatever its label.
func holdsFileList(blocks []markdown.Block) bool {
	for i := range blocks {
		b := &blocks[i]
		isLabelled := b.Label != "" && len(entryFiles(b)) > 0
		followsLabel := i > 0 && blocks[i-1].Label != "" && blocks[i-1].Value == ""
		isBelowLabel := followsLabel && b.Item && prose.IsPathList(b.Text)
		if kindOf(b.Label) == filesField || isLabelled || isBelowLabel {
			return true
		}
	}
	return false
}

// withOddHeadings adds the sections outside any task that are built like one.
func withOddHeadings(p page, tasks []candidate) []candidate {
	ids := newNamer(tasks)
	var all []candidate
	next, covered := 0, 0
	for i := range p.Blocks {
		if next < len(tasks) && tasks[next].start == i {
			all = append(all, tasks[next])
			covered = max(covered, tasks[next].end)
			next++
			continue
		}
		if i < covered || p.Blocks[i].Kind != markdown.Heading {
			continue
		}
		c := candidate{title: p.Blocks[i].Text, start: i, end: markdown.End(p.Blocks, i)}
		if next < len(tasks) && tasks[next].start < c.end {
			continue
		}
		neighbour := tasks[max(next-1, 0)]
		isBetween := next > 0 && next < len(tasks)
		number, isTask := looksLikeTask(p, c, neighbour, isBetween, ids)
		if !isTask {
			continue
		}
		c.id = ids.name(number, all)
		c.section = neighbour.section
		all = append(all, c)
		covered = c.end
	}
	return all
}

// looksLikeTask judges a section by a task near it, and returns the number in its title, if any.
func looksLikeTask(p page, c, neighbour candidate, isBetween bool, ids *namer) (number string, isTask bool) {
	heading, model := &p.Blocks[c.start], &p.Blocks[neighbour.start]
	title := headOf(heading)
	called := calledATask.FindStringSubmatch(title)
	numbered := wordAndNumber.FindStringSubmatch(title)
	isMisspelt := numbered != nil && isSameWord(numbered[1], wordAndNumber.FindStringSubmatch(headOf(model)))
	switch {
	case isMisspelt:
		number = numbered[2]
	case called != nil:
		number = called[1] + called[2]
	}
	isSibling := heading.Level == model.Level
	own := p.Blocks[c.start+1 : nextHeading(p, c.start)]
	steps, _ := boxesIn(own)
	switch {
	case listsFiles(own) && len(steps) > 0 && !ids.taken[number]:
		return number, true
	case ids.taken[number]:
		// It says more about that task.
		return "", false
	case isSibling && (called != nil || isMisspelt):
		return number, true
	case heading.Level == 1 && !isSibling, isChecklist(heading), recapTitle.MatchString(titleOf(title)):
		return "", false
	}
	// Where tasks list no files, a section that does is not built like them.
	modelBlocks := p.Blocks[neighbour.start:min(neighbour.end, neighbour.start+maxFieldBlocks)]
	hasFiles := listsFiles(own) && (called != nil || holdsFileList(modelBlocks))
	isNear := isBetween || c.start == neighbour.end || c.end == neighbour.start
	switch {
	case kindOf(heading.Label) != otherField:
		return "", false
	case hasFiles:
		return number, isSibling && isNear || called != nil
	case len(steps) > 0:
		return number, isSibling && isBetween || isStep(*steps[0])
	}
	return "", false
}

// isSameWord allows for a slip of the keys in the word of another numbered heading.
func isSameWord(word string, other []string) bool {
	return other != nil && len(word) > 2 && levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(other[1])) <= 2
}

// withSiblingBoxes adds the boxes that have no usable id, but stand in one list with lanes.
func withSiblingBoxes(s *survey, lanes []candidate) []candidate {
	listOf := listsOf(s.page)
	laneLists := map[int]bool{}
	for _, c := range lanes {
		laneLists[listOf[c.start]] = true
	}
	ids := newNamer(lanes)
	var all []candidate
	for _, box := range s.boxes {
		switch {
		case len(lanes) > 0 && lanes[0].start == box.start:
			all = append(all, lanes[0])
			lanes = lanes[1:]
		case laneLists[listOf[box.start]]:
			box.id = ids.name("", all)
			box.title = s.Blocks[box.start].Text
			all = append(all, box)
		}
	}
	return all
}

// listsOf gives each block the index at which its innermost list starts.
func listsOf(p page) []int {
	lists := make([]int, len(p.Blocks))
	var open []int
	for i := range p.Blocks {
		depth := p.Blocks[i].Depth
		open = open[:min(len(open), depth)]
		for len(open) < depth {
			open = append(open, i)
		}
		if depth > 0 {
			lists[i] = open[depth-1]
		}
	}
	return lists
}

// namer gives ids to lanes that have none: 2b follows 2, and 2c follows that.
type namer struct {
	taken map[string]bool
	// stem is the id that the last name was made from, and count how many were.
	stem, last string
	count      int
}

func newNamer(lanes []candidate) *namer {
	n := &namer{taken: map[string]bool{}}
	for _, c := range lanes {
		n.taken[c.id] = true
	}
	return n
}

// name returns the number in a lane's title if it has one, and otherwise an id that follows the lanes above.
func (n *namer) name(number string, above []candidate) string {
	previous := "0"
	if len(above) > 0 {
		previous = above[len(above)-1].id
	} else if number == "" && !n.taken["0"] {
		number = "0"
	}
	if number != "" {
		n.taken[number] = true
		return number
	}
	if previous != n.last {
		n.stem = previous
		n.count = 0
	}
	id := ""
	for id == "" || n.taken[id] {
		n.count++
		if n.count < 26 {
			id = n.stem + string(rune('a'+n.count))
		} else {
			id = n.stem + "z" + strconv.Itoa(n.count)
		}
	}
	n.taken[id] = true
	n.last = id
	return id
}

// boxesIn sorts the boxes of a lane's blocks into its steps and its criteria.
func boxesIn(blocks []markdown.Block) (steps, criteria []*markdown.Block) {
	criteriaEnd := 0
	for i := range blocks {
		switch b := &blocks[i]; {
		case b.IsCheckbox() && i < criteriaEnd && !isStep(*b):
			criteria = append(criteria, b)
		case b.IsCheckbox():
			steps = append(steps, b)
		case i >= criteriaEnd && (kindOf(b.Label) == acceptanceField || isChecklist(b)):
			criteriaEnd = markdown.End(blocks, i)
		}
	}
	return steps, criteria
}

func isOpen(box *markdown.Block) bool { return !box.Marks[0].Done }

func openBoxes(boxes []*markdown.Block) []*markdown.Block {
	return slices.DeleteFunc(slices.Clone(boxes), func(box *markdown.Block) bool { return !isOpen(box) })
}
