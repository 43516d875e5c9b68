package dialect

import (
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

// steps is a page with a "Step N" heading for each lane, which may be tagged with a model and an effort.
var steps = format{
	name:          "steps",
	places:        []string{"**/PLAN.md"},
	markdown:      &markdownReader{heading: stepHeading, detect: detectSteps, read: (*reading).readSteps},
	delay:         (*reading).moveToWaves,
	writeOrder:    needsLines("Step"),
	lanesAreSteps: true,
}

var stepHeading = headingPattern(prose.StepWords, prose.IDPattern+`|[A-Z]`)

func detectSteps(s *survey) match {
	found := headingsNamed(s.page, stepHeading)
	if isTagged(s.page, found) && countOutside(found, s.taskHeadings) == len(found) {
		return match{likelihood: certain, lanes: found}
	}
	return match{likelihood: possible, lanes: found}
}

func (r *reading) readSteps(p page, candidates []candidate) []candidate {
	tagged := isTagged(p, candidates)
	lanes := r.readHeadings(p, candidates, style{exact: tagged})
	if tagged && !r.plan.Oversized {
		for _, lane := range r.lanes {
			r.checkTags(lane)
		}
	}
	return lanes
}

// isTagged reports whether steps carry "Model:" lines beside the format's other fields.
func isTagged(p page, candidates []candidate) bool {
	return slices.ContainsFunc(candidates, func(c candidate) bool {
		model, others := "", false
		for i := c.start + 1; i < c.end && p.Blocks[i].Kind != markdown.Heading; i++ {
			for _, f := range fieldsOf(&p.Blocks[i]) {
				if f.kind == modelField {
					model = f.value
				}
				others = others || f.kind == effortField || f.kind == filesField || f.label == "action"
			}
		}
		return model != "" && others && !prose.StartsWithPath(model)
	})
}

// checkTags reports a step that lacks one of the two tags that its format asks of every step.
func (r *reading) checkTags(lane *draft) {
	finding := plan.Finding{Rule: "no-model", Severity: plan.Warning, Lanes: []string{lane.ID}, Path: lane.Source, Line: lane.Line}
	switch {
	case lane.Model == "":
		finding.Message = "step " + lane.ID + " has no Model line, though other steps do"
		finding.Next = "add one, such as `Model: sonnet`"
	case lane.Effort == "":
		finding.Message = "step " + lane.ID + " has no Effort line that can be read, so its model works at its usual effort"
		finding.Next = "write `Effort:` with one of " + strings.Join(efforts, ", ")
	default:
		return
	}
	r.report(finding)
}
