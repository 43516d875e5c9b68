package dialect

import "planlane/engine/dialect/internal/markdown"

// survey is a page with what several formats look for in it.
type survey struct {
	page
	// taskHeadings are those such as "Task 1" or "T1".
	taskHeadings []candidate
	// boxes are the checkboxes that are in no checklist, and numbered those of them with an id.
	boxes, numbered []candidate
}

// has reports whether any block passes a test.
func (p page) has(test func(b *markdown.Block) bool) bool {
	for i := range p.Blocks {
		if test(&p.Blocks[i]) {
			return true
		}
	}
	return false
}

// match is how a format would read a page. One with no lanes is no match.
type match struct {
	likelihood likelihood
	lanes      []candidate
	// outranksHeadings is set when these are the lanes even if they lie below headings that name tasks.
	outranksHeadings bool
	// format is filled in by recognize.
	format *format
}

// recognize picks the format, and returns the lanes as that format has them. The format is nil if none fits.
func recognize(p page) match {
	if p.Document == nil {
		return match{}
	}
	s := &survey{page: p, taskHeadings: headingsNamed(p, taskHeading), boxes: checkboxes(p)}
	s.numbered = filter(s.boxes, func(c candidate) bool { return c.id != "" })
	if len(s.taskHeadings) == 0 {
		s.taskHeadings = headingsNamed(p, shortHeading)
	}
	home := formatAt(p.name)
	if !home.goesByPlace() {
		found := s.byContent()
		if found.format != nil || home != nil {
			return found
		}
		if named := s.bestMatch(func(m *markdownReader) bool { return m.goesByPlace }); named.likelihood == certain {
			return named
		}
		return match{}
	}
	if own := s.bestMatch(func(m *markdownReader) bool { return m == home.markdown }); own.format != nil {
		return own
	}
	found := s.byContent()
	if len(found.lanes) == 1 && len(s.boxes) == 0 && !listsFiles(p.Blocks[found.lanes[0].start:found.lanes[0].end]) {
		// One heading that names a task, among notes.
		return match{}
	}
	return found
}

// byContent asks the formats that are known wherever they are.
func (s *survey) byContent() match {
	p := s.page
	headings := s.bestMatch(func(m *markdownReader) bool { return m.heading != nil })
	boxes := s.bestMatch(func(m *markdownReader) bool { return m.heading == nil && !m.goesByPlace })

	// Boxes below a task's heading are its steps, unless they are plainly tasks themselves.
	boxesAreSteps := countOutside(boxes.lanes, headings.lanes) <= len(headings.lanes) && !boxes.outranksHeadings
	switch {
	case headings.format != nil && boxesAreSteps:
		headings.lanes = withOddHeadings(p, headings.lanes)
		return headings
	case boxes.format != nil:
		boxes.lanes = withSiblingBoxes(s, boxes.lanes)
		return boxes
	}
	for _, f := range formats {
		if f.markdown == nil || f.markdown.guess == nil {
			continue
		}
		if lanes := f.markdown.guess(p); len(lanes) > 0 {
			return match{format: f, lanes: withOddHeadings(p, lanes)}
		}
	}
	return match{}
}

// bestMatch asks the Markdown formats that pass a test.
func (s *survey) bestMatch(test func(*markdownReader) bool) match {
	var best match
	for _, f := range formats {
		if f.markdown == nil || !test(f.markdown) {
			continue
		}
		if m := f.markdown.detect(s); m.likelihood > best.likelihood && len(m.lanes) > 0 {
			best = m
			best.format = f
		}
	}
	return best
}

// countOutside counts those of inner that lie in none of outer. Both are in document order.
func countOutside(inner, outer []candidate) int {
	count, covered := 0, 0
	for _, c := range inner {
		for ; len(outer) > 0 && outer[0].start < c.start; outer = outer[1:] {
			covered = max(covered, outer[0].end)
		}
		if c.start >= covered {
			count++
		}
	}
	return count
}
