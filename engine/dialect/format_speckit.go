package dialect

import (
	"regexp"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/plan"
)

// speckit is Spec Kit's tasks.md: a "T001" box for each lane, in order. Neighbours marked [P] run together.
var speckit = format{
	name:              "speckit",
	places:            []string{"**/specs/*/tasks.md"},
	projectFolders:    map[string]string{"specs": ".specify"},
	markdown:          &markdownReader{detect: detectSpeckit, read: (*reading).readItems},
	delay:             (*reading).dropParallelMarks,
	traits:            plan.Traits{ParallelMark: "[P]"},
	keepsListOrder:    true,
	hasGoalPerSection: true,
}

var speckitID = regexp.MustCompile(`^T-?\d{3}`)

func detectSpeckit(s *survey) match {
	own := filter(s.numbered, func(c candidate) bool { return c.id[0] == 'T' })
	if len(own) == 0 {
		return match{}
	}
	m := match{lanes: filter(s.numbered, func(c candidate) bool { return !isDigit(c.id[0]) })}
	m.outranksHeadings = speckitID.MatchString(m.lanes[0].id)
	hasOwnIDs := speckitID.MatchString(own[0].id) && !s.has(isWaveHeading)
	switch {
	case hasOwnIDs, s.has(isPhaseHeading) && s.has(hasParallelMark):
		m.likelihood = certain
	case len(own) == len(s.numbered):
		m.likelihood = likely
	}
	return m
}

func isPhaseHeading(b *markdown.Block) bool {
	return b.Kind == markdown.Heading && strings.HasPrefix(b.Label, "phase ")
}

func hasParallelMark(b *markdown.Block) bool {
	return b.IsCheckbox() && strings.Contains(b.Text, "[P]")
}
