package dialect

import (
	"cmp"
	"errors"
	"strings"

	"planlane/engine/dialect/internal/jsondoc"
)

func (r *reading) readJSON(at location) {
	text, loaded := r.text(at.json)
	if !loaded {
		// It may be a plan, so it must not pass for none.
		r.setFormat(cmp.Or(detectJSON(at.json, "", nil), &thunderkit))
		return
	}
	root, err := jsondoc.Parse(text)
	found := detectJSON(at.json, text, root)
	if fault, isFault := errors.AsType[*jsondoc.Error](err); isFault && fault.Limit {
		r.refuseOversized(at.json, fault.Line, fault.Cause)
	} else if isFault {
		r.syntaxError(at.json, fault.Line, fault.Cause, "correct the JSON, or have the planner write the file again")
	}
	if found == nil {
		r.explainNoJSONLanes(at.json, root)
		return
	}
	r.setFormat(found)
	if root != nil {
		found.json.read(r, at, root)
	}
}

// detectJSON returns the format that a file matches best, or nil.
func detectJSON(name, text string, root *jsondoc.Value) *format {
	var found *format
	best := noMatch
	for _, f := range formats {
		if f.json == nil {
			continue
		}
		if match := f.json.detect(name, text, root); match > best {
			found = f
			best = match
		}
	}
	return found
}

func (r *reading) explainNoJSONLanes(name string, root *jsondoc.Value) {
	for _, f := range formats {
		if f.json != nil && f.json.noLanesHint != "" && matches(name, f.places) && root.Get("terraform_version") == nil {
			r.noLanes(name, 1, f.json.noLanesHint)
		}
	}
}

// progress collects the members of a JSON plan that its digest leaves out.
type progress map[*jsondoc.Value]bool

// The values of a status member. Any other stays in the digest.
var statuses = map[string]struct{ done, parked bool }{
	"done": {done: true}, "completed": {done: true}, "complete": {done: true},
	"pending": {}, "todo": {}, "in-progress": {}, "in_progress": {}, "review": {}, "blocked": {},
	"deferred": {parked: true}, "cancelled": {parked: true}, //nolint:misspell // The format's own spelling.
}

// status reads an object's status member, and reports whether it is a known one.
func (p progress) status(object *jsondoc.Value) (done, parked, known bool) {
	member := object.Get("status")
	status, known := statuses[strings.ToLower(member.String())]
	if known {
		p[member] = true
	}
	return status.done, status.parked, known
}

// markDone reads a lane's progress and prepares its tick. A "done" member
// serves where there is no status that the digest ignores.
func (r *reading) markDone(lane *draft, object *jsondoc.Value, marks progress, prefersStatus bool) {
	text := r.texts[lane.Source]
	done, parked, known := marks.status(object)
	flag := object.Get("done")
	if flag.Is(jsondoc.Bool) {
		marks[flag] = true
	} else if flag != nil {
		r.syntaxError(lane.Source, flag.Line, `"done" is not true or false`, `write "done": true, or remove it`)
	}
	lane.Done = done || flag.Is(jsondoc.Bool) && flag.Text == "true"
	lane.Manual = lane.Manual || parked
	if known || prefersStatus && object.Get("status") == nil {
		lane.tick = []edit{setMember(lane.Source, text, object, "status", `"done"`)}
	} else {
		lane.tick = []edit{setMember(lane.Source, text, object, "done", "true")}
	}
}
