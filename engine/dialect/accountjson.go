package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// nearMiss returns the known key that another is a misspelling of, or "".
func nearMiss(key string, known []string) string {
	if len(key) > maxIDBytes || slices.Contains(known, strings.ToLower(key)) {
		return ""
	}
	bare := keySeparators.Replace(strings.ToLower(key))
	for _, other := range known {
		// A short key is one letter away from many words.
		allowed := min(len(other)/5, 2)
		if levenshtein.ComputeDistance(bare, keySeparators.Replace(other)) <= allowed {
			return other
		}
	}
	return ""
}

// accountForLane reports the members of a lane of plan.json that look like order or files, and were not read as that.
func (r *reading) accountForLane(lane *draft, object *jsondoc.Value) {
	namesLane := func(v *jsondoc.Value) bool {
		first, _, _ := strings.Cut(cmp.Or(v.Get("id"), v).String(), ",")
		other := r.lookup().exact[first]
		return v.Kind != jsondoc.Number && other != nil && other != lane
	}
	for _, member := range object.Items {
		meant := nearMiss(member.Key, laneKeys)
		switch {
		case meant != "", slices.Contains(laneKeys, strings.ToLower(member.Key)), member.String() == lane.Title && lane.Title != "":
		case slices.ContainsFunc(member.List(), namesLane):
			meant = "depends_on"
		case len(lane.Files) == 0 && member.Kind == jsondoc.Array && slices.ContainsFunc(member.Strings(), prose.IsPathList):
			meant = "files"
		}
		if meant != "" {
			r.unreadMember(lane.Source, member, fmt.Sprintf("name it %q, or remove it", meant))
		}
	}
}

func (r *reading) unreadMember(name string, member *jsondoc.Value, next string) {
	r.report(plan.Finding{
		Rule: "unread", Severity: plan.Error, Path: name, Line: member.Line,
		Message: fmt.Sprintf("%.60q is not a key of this format, so what it holds would be left out", member.Key), Next: next,
	})
}

// accountForLists reports each list of objects like these that the reader did not come to.
// They are told by their keys: a lane has an id and files, and a task an id and a title.
func (r *reading) accountForLists(name string, v *jsondoc.Value, read map[*jsondoc.Value]bool, key, next string) {
	if read[v] {
		return
	}
	isWork := func(item *jsondoc.Value) bool { return !read[item] && item.Get("id") != nil && item.Get(key) != nil }
	if v.Kind == jsondoc.Array && slices.ContainsFunc(v.Items, isWork) {
		r.unreadMember(name, v, next)
		return
	}
	for _, item := range v.Items {
		r.accountForLists(name, item, read, key, next)
	}
}

// taskKeys are the members of a Task Master task that hold its work or its order.
var taskKeys = []string{"title", "description", "details", "teststrategy", "dependencies", "subtasks"}

// accountForTask reports the members of a task or subtask that were not read, and hold work.
func (r *reading) accountForTask(lane *draft, part *jsondoc.Value) {
	for _, member := range part.Items {
		if slices.Contains(taskKeys, strings.ToLower(member.Key)) {
			continue
		}
		meant := nearMiss(member.Key, taskKeys)
		if meant != "" || len(member.List()) > 0 && member.List()[0].Get("title") != nil {
			r.blockUnread(lane.Source, member.Line, fmt.Sprintf("%.60q is not a key of this format, so what it holds would be left out", member.Key),
				"name it as the format does: details, testStrategy, dependencies or subtasks")
			continue
		}
		files := prose.WrittenFiles(strings.Join(member.Strings(), "\n"), false)
		if len(files) > 0 && part.Get("details") == nil {
			r.noteUnread(lane.Source, member.Line, fmt.Sprintf("%.60q names %.200s, but is not part of what lane %s is told", member.Key, files[0].Path, lane.ID),
				`move the text into "details"`)
		}
	}
}
