package dialect

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// This file reads the formats that put their boxes in groups under headings.

// group is a heading's section. Its id is the number in its title, if it has one.
type group struct {
	candidate
	// word is what leads the number, in lower case, as "phase" does.
	word string
	// boxes are the outermost of those that are in no inner group.
	boxes []candidate
}

// startsAsTask matches "Task: Add the cart" and "**Task 2** Add the cart".
var startsAsTask = regexp.MustCompile(`^\PL*(?i:` + prose.TaskWords + `)[*_ ]*[:：\d]`)

// groupsOf returns a group for each heading, after one for the whole page.
// A box goes to the nearest numbered heading around it, or else to the heading above it.
func groupsOf(p page, boxes []candidate) []*group {
	all := []*group{{candidate: candidate{end: len(p.Blocks)}}}
	owner := all[0]
	boxes = outermost(boxes)
	for i := range p.Blocks {
		if len(boxes) > 0 && boxes[0].start == i {
			owner.boxes = append(owner.boxes, boxes[0])
			boxes = boxes[1:]
		}
		if b := &p.Blocks[i]; b.Kind != markdown.Heading || b.Depth > 0 {
			continue
		}
		g := newGroup(p, i)
		if len(all) == 1 && p.Blocks[i].Level == 1 && g.end == len(p.Blocks) {
			// The number in the page's title is that of the whole plan.
			g.id = ""
			g.word = ""
		}
		if g.id != "" || owner.id == "" || owner.end <= i {
			owner = g
			all = append(all, g)
		}
	}
	return all
}

func newGroup(p page, start int) *group {
	heading := &p.Blocks[start]
	g := &group{candidate: candidate{start: start, end: markdown.End(p.Blocks, start), section: start}}
	head := headOf(heading)
	if at := numberHeading.FindStringSubmatchIndex(head); at != nil {
		g.id = head[at[2]:at[3]]
		g.title = heading.Text[at[3]:]
	} else if at := wordAndNumber.FindStringSubmatchIndex(head); at != nil {
		g.word = strings.ToLower(head[at[2]:at[3]])
		g.id = head[at[4]:at[5]]
		g.title = heading.Text[at[5]:]
	} else {
		g.id, g.title = splitItem(heading.Text)
	}
	return g
}

func isCalledTask(p page, box candidate) bool {
	return startsAsTask.MatchString(headOf(&p.Blocks[box.start]))
}

func (g *group) hasBoxes() bool { return len(g.boxes) > 0 }

// boxesAreTasks tells tasks from the steps of one task. A box for a person is a
// task too, so that no agent's lane ticks it.
func (g *group) boxesAreTasks(p page) bool {
	return g.id == "" || slices.ContainsFunc(g.boxes, func(box candidate) bool {
		steps, _ := boxesIn(p.Blocks[box.start+1 : box.end])
		return len(steps) > 0 || isCalledTask(p, box) || asksForPerson(titleOf(box.title))
	})
}

// lanesOf makes a lane of each group, or of each of its boxes. One that has no id of its own is named by its place.
func lanesOf(p page, groups []*group) []candidate {
	var lanes []candidate
	ids := newNamer(nil)
	add := func(c candidate) {
		if ids.taken[c.id] {
			c.id = ""
		}
		c.id = ids.name(c.id, lanes)
		lanes = append(lanes, c)
	}
	for i, g := range groups {
		if !g.boxesAreTasks(p) {
			if i+1 < len(groups) {
				g.end = min(g.end, groups[i+1].start)
			}
			add(g.candidate)
			continue
		}
		for place, box := range g.boxes {
			switch {
			case box.id != "" && !ids.taken[box.id]:
			case g.id != "":
				box.id = g.id + "." + strconv.Itoa(place+1)
			case len(lanes) == 0 || isNumber(lanes[len(lanes)-1].id):
				box.id = strconv.Itoa(len(lanes) + 1)
			}
			add(box)
		}
	}
	return lanes
}

// readGroups reads lanes of which some are sections and others are boxes.
func (r *reading) readGroups(p page, candidates []candidate) (lanes []candidate) {
	isSection := func(c candidate) bool { return p.Blocks[c.start].Kind == markdown.Heading }
	for len(candidates) > 0 {
		count := 1
		for count < len(candidates) && isSection(candidates[count]) == isSection(candidates[0]) {
			count++
		}
		if isSection(candidates[0]) {
			lanes = append(lanes, r.readHeadings(p, candidates[:count], style{implied: true})...)
		} else {
			lanes = append(lanes, r.readItems(p, candidates[:count])...)
		}
		candidates = candidates[count:]
	}
	return lanes
}

// saysMoreThanGroups reports whether a page has task headings, waves or [P] marks, which other formats read.
func (s *survey) saysMoreThanGroups() bool {
	return len(s.taskHeadings) > 0 || s.has(isWaveHeading) || s.has(hasParallelMark)
}
