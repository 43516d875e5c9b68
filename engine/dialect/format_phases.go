package dialect

import (
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
)

// phases is a page of checklists under headings such as "Phase 1", in order, as Conductor's tracks are.
var phases = format{
	name:              "phases",
	places:            []string{"**/{IMPLEMENTATION,implementation}[-_]{PLAN,plan}.md", "**/conductor/tracks/*/plan.md"},
	archives:          "**/" + archiveFolder + "/**",
	projectFolders:    map[string]string{"conductor": "conductor"},
	markdown:          &markdownReader{detect: detectPhases, read: (*reading).readGroups, goesByPlace: true},
	delay:             (*reading).moveToWaves,
	writeOrder:        needsLines(""),
	hasGoalPerSection: true,
}

const phaseWord = "phase"

func detectPhases(s *survey) match {
	if s.saysMoreThanGroups() {
		return match{}
	}
	groups := groupsOf(s.page, s.boxes)
	m := match{likelihood: possible}
	if slices.ContainsFunc(groups, func(g *group) bool { return g.word == phaseWord && g.hasBoxes() }) {
		m.likelihood = certain
	}
	groups = phasesWithWork(s, groups)
	m.lanes = lanesOf(s.page, withoutAppendices(s.page, groups))
	return m
}

// phasesWithWork returns the groups that have boxes, and the phases beside them that have none.
// Where the page has no box, and no phase a status or a file to write, the phases are prose.
func phasesWithWork(s *survey, groups []*group) []*group {
	isPhaseWord := map[string]bool{phaseWord: len(s.boxes) > 0}
	isTracked := map[string]bool{}
	for _, g := range filter(groups, func(g *group) bool { return g.word != "" }) {
		blocks := s.Blocks[g.start:g.end]
		if hasProgress(blocks) {
			isPhaseWord[g.word] = true
			isTracked[g.word+g.id] = true
		} else if g.word == phaseWord && slices.ContainsFunc(blocks, asksForFile) {
			isPhaseWord[g.word] = true
		}
	}
	var kept []*group
	for _, g := range slices.Backward(groups) {
		holdsOthers := len(kept) > 0 && kept[len(kept)-1].start < g.end
		// An overview or a timetable names the phases a second time.
		isRepeat := isTracked[g.word+g.id] && !hasProgress(s.Blocks[g.start:g.end])
		isPhase := isPhaseWord[g.word] && !holdsOthers && !isRepeat
		if g.hasBoxes() || isPhase {
			kept = append(kept, g)
		}
	}
	slices.Reverse(kept)
	return kept
}

// hasProgress reports whether any block is a box or a status.
func hasProgress(blocks []markdown.Block) bool {
	return slices.ContainsFunc(blocks, func(b markdown.Block) bool { return b.IsCheckbox() || b.HasStatus() })
}

// withoutAppendices leaves out the lists before and after the phases, such as "Open questions".
func withoutAppendices(p page, groups []*group) []*group {
	isPhase := func(g *group) bool {
		return g.id != "" || isCalledTask(p, g.boxes[0]) || strings.HasPrefix(p.Blocks[g.start].Label, phaseWord)
	}
	first := slices.IndexFunc(groups, isPhase)
	if first < 0 {
		return groups
	}
	end := len(groups)
	for !isPhase(groups[end-1]) {
		end--
	}
	return groups[first:end]
}
