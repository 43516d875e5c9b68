package dialect

import (
	"slices"
	"strconv"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// tasks is a page with a "Task N" heading for each lane.
var tasks = format{
	name:     "tasks",
	places:   []string{"**/docs/plans/**/*.md", "**/docs/superpowers/plans/**/*.md"},
	archives: "**/plans/**/" + archiveFolder + "/**",
	markdown: &markdownReader{
		heading: taskHeading,
		detect:  func(s *survey) match { return match{likelihood: likely, lanes: s.taskHeadings} },
		guess:   guessTasks,
		read:    func(r *reading, p page, found []candidate) []candidate { return r.readHeadings(p, found, style{}) },
	},
	delay:      (*reading).moveToWaves,
	writeOrder: needsLines("Task"),
}

func guessTasks(p page) []candidate {
	// Tasks in bold lines are finer than the phases that may head them.
	if found := numberedTasks(p); len(found) > 0 || hasBoldTasks(p) {
		return found
	}
	if found := wordedTasks(p); len(found) > 0 {
		return found
	}
	return unnumberedTasks(p)
}

// numberedTasks returns headings such as "3. Store totals" that list files, and
// their like beside them. Without such lists they are the chapters of an essay.
func numberedTasks(p page) []candidate {
	all := headingsNamed(p, numberHeading)
	listing := map[int]int{}
	for i, c := range all {
		if i+1 < len(all) {
			c.end = min(c.end, all[i+1].start)
		}
		if listsFiles(p.Blocks[c.start+1 : c.end]) {
			listing[c.section]++
		}
	}
	total := 0
	for _, count := range listing {
		total += count
	}
	found := slices.DeleteFunc(all, func(c candidate) bool { return listing[c.section] == 0 })
	if total < 2 || 2*total < len(found) {
		return nil
	}
	return found
}

// wordedTasks returns the headings of a plan that calls its tasks by a word of its own, in any language.
// The word is the one that most often leads a numbered heading over a list of files.
func wordedTasks(p page) []candidate {
	counts := map[string]int{}
	best := ""
	for i := range p.Blocks {
		if p.Blocks[i].Kind != markdown.Heading {
			continue
		}
		match := wordAndNumber.FindStringSubmatch(headOf(&p.Blocks[i]))
		if match == nil || isWaveHeading(&p.Blocks[i]) || !holdsFileList(p.Blocks[i+1:nextHeading(p, i)]) {
			continue
		}
		word := strings.ToLower(match[1])
		counts[word]++
		if counts[word] > counts[best] {
			best = word
		}
	}
	if best == "" {
		return nil
	}
	found := headingsNamed(p, headingPattern(best, prose.IDPattern))
	if 2*counts[best] < len(found) {
		return nil
	}
	return found
}

// unnumberedTasks returns the sections that have both a list of files and steps, if there are several.
func unnumberedTasks(p page) []candidate {
	var found []candidate
	for i := range p.Blocks {
		if p.Blocks[i].Kind != markdown.Heading {
			continue
		}
		own := p.Blocks[i+1 : nextHeading(p, i)]
		steps, _ := boxesIn(own)
		if len(steps) > 0 && holdsFileList(own) {
			found = append(found, candidate{id: strconv.Itoa(len(found) + 1), title: p.Blocks[i].Text, start: i, end: markdown.End(p.Blocks, i)})
		}
	}
	if len(found) < 2 {
		return nil
	}
	return found
}
