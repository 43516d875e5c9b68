package dialect

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
	"planlane/engine/plan/scope"
)

var (
	layerHeading = regexp.MustCompile(`(?i)^[^\pL\d]*(?:layer|wave)\s*(\d{1,6})\b`)
	leadingName  = regexp.MustCompile("^[^\\pL\\d]*(?i:lane:?[*\\s]+)?[*`]*([\\pL\\d][\\pL\\d_./-]*[\\pL\\d]|[\\pL\\d])([*`]*\\s*(?:[:—–(|]|- |$))?")
)

// entry is a heading, item or row of PLAN.md that starts with a name.
type entry struct {
	name  string
	index int
	// layer is the one it is listed under, or -1.
	layer int
	// isSetOff is whether punctuation or markup sets the name off from what follows.
	isSetOff bool
	// files is what a table's column of files holds.
	files string
}

// shape is what the entries of one list have in common.
type shape struct {
	kind         markdown.Kind
	level, depth int
	layered      bool
}

// checkOverview compares PLAN.md with the lanes of plan.json. The overview has
// no fixed layout, so only what it plainly states can disagree.
func (r *reading) checkOverview(name string) {
	doc := r.document(name)
	if doc == nil {
		return
	}
	drift := func(line int, id, message string) {
		r.report(plan.Finding{
			Rule: "plan-drift", Severity: plan.Error, Lanes: []string{id}, Path: name, Line: line,
			Message: message, Next: "make PLAN.md and plan.json agree, or have the planner write both again",
		})
	}
	entries, groups := entriesOf(doc)
	shapeOf := func(e entry) shape {
		b := doc.Blocks[e.index]
		return shape{b.Kind, b.Level, b.Depth, e.layer >= 0}
	}
	lanes := r.lookup().exact
	listed, shapes := map[*draft]bool{}, map[shape]bool{}
	for _, e := range entries {
		lane := lanes[e.name]
		isOnlyMentioned := e.layer < 0 && !e.isSetOff
		if lane == nil || listed[lane] || isOnlyMentioned {
			continue
		}
		line := doc.Blocks[e.index].Line
		listed[lane], shapes[shapeOf(e)] = true, true
		if number := *lane.wave.number; e.layer >= 0 && e.layer != number {
			drift(line, lane.ID, fmt.Sprintf("lane %s is in layer %d here, but in layer %d in plan.json", lane.ID, e.layer, number))
		}
		if extra := r.firstExtraFile(doc, e, lane); extra != "" {
			drift(line, lane.ID, fmt.Sprintf("lane %s writes %s here, but not in plan.json", lane.ID, extra))
		}
		if group := groups[e.layer]; group != nil {
			group.add(doc, lane, e.index, markdown.End(doc.Blocks, e.index))
		}
	}
	for _, e := range entries {
		isUnknown := e.isSetOff && e.layer >= 0 && lanes[e.name] == nil
		isBuiltAsLane := shapes[shapeOf(e)] || len(listed) == 0 && doc.Blocks[e.index].Kind == markdown.Heading
		if isUnknown && isBuiltAsLane && isLaneName(e.name) {
			drift(doc.Blocks[e.index].Line, e.name, fmt.Sprintf("lane %s is here, but not in plan.json", e.name))
		}
	}
	mentioned := namesIn(doc.Source)
	for _, lane := range r.lanes {
		isAbsent := !listed[lane] && !mentioned[lane.ID]
		if len(listed) > 0 && isAbsent && leadingName.FindString(lane.ID) == lane.ID {
			drift(1, lane.ID, fmt.Sprintf("lane %s is in plan.json, but not here", lane.ID))
		}
	}
	if ordered := slices.SortedFunc(maps.Values(groups), func(a, b *lineGroup) int { return a.number - b.number }); len(ordered) > 0 {
		r.movers = append(r.movers, moveLines(name, doc.Source, ordered))
	}
}

// isLaneName leaves out the words that head a note, such as "Risks".
func isLaneName(name string) bool {
	_, isField := fieldKinds[strings.ToLower(name)]
	return !isField && (strings.ContainsAny(name, digits+"-_") || name == strings.ToLower(name))
}

func entriesOf(doc *markdown.Document) ([]entry, map[int]*lineGroup) {
	var entries []entry
	groups := map[int]*lineGroup{}
	layer, layerEnd := -1, 0
	for i := 0; i < len(doc.Blocks); i++ {
		b := &doc.Blocks[i]
		if i >= layerEnd {
			layer = -1
		}
		match := layerHeading.FindStringSubmatchIndex(headOf(b))
		switch {
		case b.Kind == markdown.Heading && match != nil:
			layer = atoi(b.Text[match[2]:match[3]])
			layerEnd = markdown.End(doc.Blocks, i)
			groups[layer] = newLineGroup(doc, i, layerEnd, layer, b.Offset+match[2])
		case b.Kind == markdown.Row:
			t := tableAt(doc.Blocks, i)
			entries = append(entries, t.entries(layer)...)
			i = t.end - 1
		case b.Kind == markdown.Heading || b.Item:
			if at := leadingName.FindStringSubmatchIndex(headOf(b)); at != nil {
				entries = append(entries, entry{name: b.Text[at[2]:at[3]], index: i, layer: layer, isSetOff: at[4] >= 0})
			}
		}
	}
	return entries, groups
}

func (t table) entries(layer int) []entry {
	var entries []entry
	names := t.column("lane", "id")
	layers := t.column("layer")
	files := t.column("file")
	for i, row := range t.rows {
		e := entry{index: t.end - len(t.rows) + i, layer: layer, isSetOff: true, files: cell(row, files)}
		if number := strings.TrimLeft(cell(row, layers), "Ll*`ayer "); isNumber(number) {
			e.layer = atoi(number)
		}
		if name := leadingName.FindStringSubmatch(cell(row, names)); name != nil {
			e.name = name[1]
			entries = append(entries, e)
		}
	}
	return entries
}

// firstExtraFile returns a path that the entry lists and the lane does not. An
// overview may shorten a path, or leave some out.
func (r *reading) firstExtraFile(doc *markdown.Document, e entry, lane *draft) string {
	listed := scratchLane(lane.Source)
	r.addFiles(listed, 0, prose.ListedFiles("", e.files, false))
	body := doc.Blocks[e.index:markdown.End(doc.Blocks, e.index)]
	for i := 1; i < len(body) && e.files == ""; i++ {
		if kindOf(body[i].Label) == filesField {
			r.readFileList(listed, body[i:markdown.End(body, i)], body[i].Value, true)
		}
	}
	parts := map[string]bool{}
	for _, file := range lane.Files {
		parts[strings.TrimSuffix(file, "/")] = true
		for i := range min(len(file), scope.MaxPathBytes) {
			if file[i] == '/' {
				parts[file[:i]], parts[file[i+1:]] = true, true
			}
		}
	}
	isBroad := slices.ContainsFunc(lane.Files, func(file string) bool { return strings.HasSuffix(file, "/") || strings.Contains(file, "*") })
	for _, file := range listed.Files {
		if !isBroad && !parts[strings.TrimSuffix(file, "/")] && !strings.Contains(file, "*") {
			return file
		}
	}
	return ""
}

func namesIn(text string) map[string]bool {
	names := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./-", r)
	}) {
		names[strings.Trim(word, "_./-")] = true
	}
	return names
}
