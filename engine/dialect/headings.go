package dialect

import (
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

func headingPattern(words, id string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:[^\pL\d]|\d+(?:\.\d+)*[.)]? |\[[A-Za-z ]{1,12}\])*(?i:` + words + `)[\s#-]*(` + id + `)[*_]*($|[^\pL\d]|[^\x00-\x7f])`)
}

var (
	taskHeading   = headingPattern(prose.TaskWords, prose.IDPattern+`|[A-Z]`)
	shortHeading  = headingPattern("", `T-?\d{1,9}[a-z]?(?:\.\d{1,9})?`)
	numberHeading = regexp.MustCompile(`^(?:[^\pL\d]|\[[ xX]\])*(\d{1,4}(?:\.\d{1,4})*)([.)] |[:：、]| )`)
	// recapTitle matches a section that goes through the tasks again.
	recapTitle     = regexp.MustCompile(`(?i)\b(progress|status|summary|results?|log|notes|report|record)\W*$`)
	continuedTitle = regexp.MustCompile(`(?i)\bcont(inued|['’]?d|\.)`)
	// remarkTitle matches "Task 3 results", which is about a task and is not one.
	remarkTitle = regexp.MustCompile(`(?i)^['’]?s? ?(notes?|results?|summary|status|review|details|outcome|findings|checklist|verification|acceptance|complet\w+|done|follow-?ups?|execution|evidence|log|dependencies)\b`)
)

// headingsNamed returns the headings that match, each with its whole section.
func headingsNamed(p page, pattern *regexp.Regexp) []candidate {
	var found []candidate
	seen := map[string]bool{}
	section, inRecap := 0, false
	for i := range p.Blocks {
		b := &p.Blocks[i]
		if b.Kind != markdown.Heading {
			continue
		}
		match := pattern.FindStringSubmatchIndex(headOf(b))
		if match == nil {
			if len(found) == 0 || found[len(found)-1].end <= i {
				section++
				inRecap = len(found) > 0 && recapTitle.MatchString(titleOf(b.Text))
			}
			continue
		}
		id, title := b.Text[match[2]:match[3]], b.Text[match[3]:]
		isNested := false
		if len(found) > 0 && found[len(found)-1].id == id {
			last := &found[len(found)-1]
			if i == last.end && continuedTitle.MatchString(title) {
				last.end = markdown.End(p.Blocks, i)
			}
			isNested = i < last.end
		}
		isRepeat := seen[id] && (isNested || inRecap || remarkTitle.MatchString(title))
		// The letter in "Task A thing" is a word, since nothing sets it off.
		isLetter := len(id) == 1 && !isDigit(id[0])
		isWord := isLetter && title != "" && titleOf(title) == strings.TrimSpace(title)
		if isRepeat || isWord {
			continue
		}
		seen[id] = true
		found = append(found, candidate{id: id, title: title, start: i, end: markdown.End(p.Blocks, i), section: section})
	}
	return found
}

func listsFiles(blocks []markdown.Block) bool {
	return slices.ContainsFunc(blocks, func(b markdown.Block) bool { return kindOf(b.Label) == filesField })
}

// isBoldTask reports whether a line is "**Task 1: Store**", written in place of a heading.
func isBoldTask(line string) bool {
	head := line[:min(len(line), maxTitle)]
	return strings.HasPrefix(strings.TrimLeft(head, "[xX] ✅"), "**") && taskHeading.MatchString(head)
}

func hasBoldTasks(p page) bool {
	count := 0
	for i := range p.Blocks {
		b := &p.Blocks[i]
		if b.Kind != markdown.Text || b.Depth > 0 {
			continue
		}
		// Lines count, not blocks: a tick can join a title to the text above it.
		line := b.Line
		for text := range strings.Lines(p.Source[b.Offset:]) {
			line++
			if line > b.LastLine+1 {
				break
			}
			if isBoldTask(strings.TrimRight(text, "\r\n")) {
				count++
			}
		}
	}
	return count > 1
}

// readHeadings reads lanes that are sections, and returns the candidates that it took for them.
// In the exact style, a lane's fields are all that it has to say: one that is silent waits for nothing.
func (r *reading) readHeadings(p page, candidates []candidate, s style) []candidate {
	var lanes []candidate
	for i, c := range candidates {
		if i+1 < len(candidates) && candidates[i+1].start < c.end {
			// A heading over other tasks is a lane only if it has files of its own.
			if !listsFiles(p.Blocks[c.start:candidates[i+1].start]) {
				continue
			}
			c.end = candidates[i+1].start
		}
		c.end = p.trimRules(c.start, endOfTask(p, c))
		lanes = append(lanes, c)
	}
	endInStatus := p.endInStatus(lanes)
	for _, c := range lanes {
		doubtfulLine := p.unmarkSamples(p.Blocks[c.start:c.end], endInStatus)
		lane := r.startLane(p, c)
		lane.StatesNeeds = s.exact
		r.describe(lane, p.Document, p.Blocks[c.start+1:c.end], s).inferWithTitle()
		r.markHeading(p, lane, p.Blocks[c.start:c.end])
		if doubtfulLine > 0 && !lane.Done {
			r.reportUnreadIn(lane, doubtfulLine, "this status comes after the text of lane "+lane.ID+" and may be a sample, so the lane is still to do",
				"if the work is done, move the line directly below the heading; if it is a sample, put it in a code block")
		}
	}
	return lanes
}

// endOfTask stops the last task before a plan-wide section that has a lower heading level.
func endOfTask(p page, c candidate) int {
	for i := c.start + 1; i < c.end; i++ {
		if b := &p.Blocks[i]; b.Kind == markdown.Heading && (b.Label == "dispatch plan" || parseWaveTitle(b.Text) != nil) {
			return i
		}
	}
	return c.end
}
