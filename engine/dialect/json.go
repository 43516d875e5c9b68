package dialect

import (
	"errors"
	"path"
	"regexp"
	"strings"

	"planlane/engine/dialect/internal/jsondoc"
)

var (
	thunderkitKeys = regexp.MustCompile(`(?i)["']?\blanes["']?\s*:|"goal"\s*:[^{]*"layers"`)
	taskmasterKeys = regexp.MustCompile(`(?is)"tasks"\s*:\s*\[\s*\{\s*"id".*"title"`)
)

func (r *reading) readJSON(at location) {
	text, ok := r.text(at.json)
	if !ok {
		r.plan.Dialect = claimedBy(at.json, "", Thunderkit)
		return
	}
	root, err := jsondoc.Parse(text)
	if fault, ok := errors.AsType[*jsondoc.Error](err); ok {
		if r.plan.Dialect = claimedBy(at.json, text, ""); fault.Limit {
			r.refuse(at.json, fault.Line, fault.Cause)
		} else {
			r.fault(at.json, fault.Line, fault.Cause, "correct the JSON, or have the planner write the file again")
		}
		if r.plan.Dialect == "" {
			r.explainNoJSONLanes(at.json)
		}
		return
	}
	if tags := taskmasterTags(root); len(tags) > 0 {
		r.readTaskmaster(at.json, root, tags)
	} else if isThunderkit(root) || claimedBy(at.json, "", "") == Thunderkit {
		r.readThunderkit(at, root)
	} else if root.Get("terraform_version") == nil {
		r.explainNoJSONLanes(at.json)
	}
}

func (r *reading) explainNoJSONLanes(name string) {
	switch {
	case path.Base(name) == jsonName:
		r.noLanes(name, 1, `write {"goal": "…", "layers": [{"layer": 0, "lanes": […]}]}, or leave the file out of `+"`plans:` in the config")
	case claimedBy(name, "", "") == Taskmaster:
		r.noLanes(name, 1, `write {"tasks": [{"id": 1, "title": "…"}]}`)
	}
}

// claimedBy names the format that a file which cannot be read plainly belongs to.
func claimedBy(name, text, otherwise string) string {
	switch {
	case path.Base(path.Dir(name)) == thunderkitFolder && path.Base(name) == jsonName:
		return Thunderkit
	case strings.HasSuffix(name, ".taskmaster/tasks/tasks.json"):
		return Taskmaster
	case thunderkitKeys.MatchString(text):
		return Thunderkit
	case taskmasterKeys.MatchString(text):
		return Taskmaster
	}
	return otherwise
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
		r.fault(lane.Source, flag.Line, `"done" is not true or false`, `write "done": true, or remove it`)
	}
	lane.Done = done || flag.Is(jsondoc.Bool) && flag.Text == "true"
	lane.Manual = lane.Manual || parked
	if known || prefersStatus && object.Get("status") == nil {
		lane.tick = []edit{setMember(lane.Source, text, object, "status", `"done"`)}
	} else {
		lane.tick = []edit{setMember(lane.Source, text, object, "done", "true")}
	}
}
