package dialect

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"planlane/catalog/textfile"
	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/plan"
)

// reading is a plan while it is read, with what is needed to edit it.
type reading struct {
	tree *plan.Tree
	plan *plan.Plan
	// format is nil until the file is known to be a plan.
	format *format
	lanes  []*draft
	// texts holds each source as UTF-8. Edits are offsets into these.
	texts  map[string]string
	digest hash.Hash
	// summaries holds what was cut out of texts, and summaryFile is where a new one belongs.
	summaries   map[string]summaries
	summaryFile string
	// movers each rewrite one place that puts lanes in waves.
	movers    []mover
	index     *index
	numbering numbering
	// serialWaves holds the ranks of the waves whose lanes are said to run one by one.
	serialWaves map[int]bool

	// toldOfOutside is set once a dependency on work outside the plan has been reported.
	toldOfOutside bool

	// folders is what folderOf has found, once it is needed.
	folders *writersFolders

	// wholePlan holds the commands that the plan gives outside its lanes.
	wholePlan draft

	*usage
}

func newReading(tree *plan.Tree, at location, used *usage) *reading {
	return &reading{
		usage: used,
		tree:  tree, plan: &plan.Plan{Path: at.name}, texts: map[string]string{}, digest: sha256.New(),
		summaries: map[string]summaries{}, summaryFile: at.summaryFile(), serialWaves: map[int]bool{},
	}
}

// text returns a source as UTF-8, or reports why it cannot be read.
func (r *reading) text(name string) (string, bool) {
	content, loaded := r.tree.Content[name]
	r.plan.Sources = append(r.plan.Sources, name)
	switch {
	case r.plan.Oversized:
	case !loaded:
		r.syntaxError(name, 1, "the file could not be loaded", "run the check again")
	default:
		r.texts[name] = textfile.Decode(content)
		return r.texts[name], true
	}
	return "", false
}

// document parses a Markdown source and adds it, less its marks, to the digest.
func (r *reading) document(name string) *markdown.Document {
	text, ok := r.text(name)
	if !ok {
		return nil
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		r.syntaxError(name, lineAt(text, at), "the file holds a NUL byte, so it is binary, or UTF-16 with no byte order mark", "save it as UTF-8")
		return nil
	}
	r.setSummariesAside(name)
	return r.parse(name, nil)
}

func (r *reading) parse(name string, isTitle func(line string) bool) *markdown.Document {
	text := r.texts[name]
	doc, err := markdown.Parse(text, isTitle)
	if limit, ok := errors.AsType[*markdown.LimitError](err); ok {
		r.refuseOversized(name, limit.Line, limit.Cause)
		return nil
	}
	r.addToDigest(doc.Unmarked(0, len(text), doc.Blocks))
	return doc
}

// addToDigest adds one part to the digest. Its length keeps parts from running together.
func (r *reading) addToDigest(part string) {
	fmt.Fprintf(r.digest, "%d:%s", len(part), part)
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

// maxFindings bounds the reader's own findings: past it, more say nothing new.
const maxFindings = 1000

func (r *reading) report(finding plan.Finding) {
	if len(r.plan.Findings) < maxFindings || finding.Severity == plan.Error && r.plan.Findings[len(r.plan.Findings)-1].Severity != plan.Error {
		r.plan.Findings = append(r.plan.Findings, finding)
	}
}

func (r *reading) syntaxError(name string, line int, message, next string) {
	r.report(plan.Finding{Rule: "syntax", Severity: plan.Error, Path: name, Line: line, Message: message, Next: next})
}

func (r *reading) syntaxWarning(name string, line int, message, next string) {
	r.report(plan.Finding{Rule: "syntax", Severity: plan.Warning, Path: name, Line: line, Message: message, Next: next})
}

// refuseOversized gives up on a plan that is past a limit. Readers stop once Oversized is set.
func (r *reading) refuseOversized(name string, line int, cause string) {
	if !r.plan.Oversized {
		r.plan.Oversized = true
		r.plan.Findings = nil
		r.syntaxError(name, line, cause, "split the plan, or leave the file out of `plans:` in the config")
	}
}

// admitLanes refuses a plan of too many lanes before any of them is read.
func (r *reading) admitLanes(name string, lanes int) bool {
	r.laneCount += lanes
	if r.laneCount > plan.MaxLanes {
		r.refuseOversized(name, 1, fmt.Sprintf("the plan has %d lanes, and the limit is %d", r.laneCount, plan.MaxLanes))
	}
	return !r.plan.Oversized
}

func (r *reading) finish() *reading {
	p := r.plan
	if r.format == nil {
		// Of its findings, only the one that says why it has no lanes is about a file that is no plan.
		explained := slices.DeleteFunc(p.Findings, func(f plan.Finding) bool { return f.Rule != "unread" })
		r.plan = &plan.Plan{Path: p.Path, Findings: explained}
		r.lanes = nil
		return r
	}
	if !p.Oversized {
		r.order()
		r.givePlanChecks()
	}
	if !p.Oversized && !p.Traits.Strict && len(r.lanes) > 0 {
		r.placeFiles()
		r.reportUnknownNames()
	}
	r.admitCommands()
	if p.Oversized {
		r.lanes = nil
		r.index = nil
		p.Findings = p.Findings[:1]
	}
	if len(r.lanes) == 0 {
		// What could not be read has no marks to leave out.
		for _, name := range p.Sources {
			r.addToDigest(string(r.tree.Content[name]))
		}
	}
	p.Digest = fmt.Sprintf("sha256:%x", r.digest.Sum(nil))
	p.Lanes = slices.Grow(p.Lanes, len(r.lanes))
	for _, lane := range r.lanes {
		p.Lanes = append(p.Lanes, lane.Lane)
	}
	r.accountForSummaries()
	return r
}
