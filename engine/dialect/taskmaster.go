package dialect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/dialect/internal/prose"
)

// taskmasterTags returns the objects that hold a list of tasks, "master" first.
func taskmasterTags(root *jsondoc.Value) []*jsondoc.Value {
	hasTasks := func(v *jsondoc.Value) bool {
		return v.Get("tasks").Is(jsondoc.Array) && slices.ContainsFunc(v.Get("tasks").Items, func(task *jsondoc.Value) bool {
			return task.Get("id") != nil && task.Get("title") != nil
		})
	}
	if hasTasks(root) {
		return []*jsondoc.Value{root}
	}
	var tags []*jsondoc.Value
	for _, tag := range root.Items {
		switch {
		case root.Kind != jsondoc.Object || !hasTasks(tag):
		case tag.Key == "master":
			tags = slices.Insert(tags, 0, tag)
		default:
			tags = append(tags, tag)
		}
	}
	return tags
}

func (r *reading) readTaskmaster(name string, root *jsondoc.Value, tags []*jsondoc.Value) {
	r.plan.Dialect, r.plan.Goal = Taskmaster, tags[0].Get("metadata").Get("description").String()
	count := 0
	for _, tag := range tags {
		count += len(tag.Get("tasks").Items)
	}
	if !r.admits(name, count) {
		return
	}
	marks := progress{}
	for position, tag := range tags {
		// Each tag numbers its tasks from 1.
		prefix := ""
		if position > 0 {
			prefix = tag.Key + "/"
		}
		marks.bookkeeping(tag.Get("metadata"))
		for _, task := range tag.Get("tasks").Items {
			id := task.Get("id")
			if id.String() == "" || strings.ContainsFunc(prefix+id.String(), isControl) || len(prefix) > maxTitle {
				r.fault(name, task.Line, `a task has no usable "id"`, `give each task a number: {"id": 1, …}`)
				continue
			}
			lane := r.addLane(prefix+id.String(), name, id.Line)
			lane.Stage = position
			r.readTask(lane, task, prefix, marks)
			r.markDone(lane, task, marks, true)
		}
	}
	r.sum(string(root.Canonical(nil, marks)))
}

func (r *reading) readTask(lane *draft, task *jsondoc.Value, prefix string, marks progress) {
	lane.Title, lane.Acceptance = titleOf(task.Get("title").String()), task.Get("testStrategy").String()
	lane.StatesNeeds, lane.Manual = task.Get("dependencies").Present(), asksForPerson(lane.Title)
	for _, dependency := range task.Get("dependencies").List() {
		// To wait for subtask 3.2 is to wait for task 3.
		id, _, isSubtask := strings.Cut(dependency.String(), ".")
		if id == "" {
			r.fault(lane.Source, dependency.Line, "a dependency of task "+lane.ID+" is not an id", `write "dependencies": [1, 2]`)
		} else if !isSubtask || prefix+id != lane.ID {
			lane.DependsOn, lane.DependsLine = append(lane.DependsOn, prefix+id), cmp.Or(lane.DependsLine, dependency.Line)
		}
	}
	var work, checks []string
	for i, part := range append([]*jsondoc.Value{task}, task.Get("subtasks").List()...) {
		marks.bookkeeping(part)
		if i > 0 {
			marks.status(part)
		}
		for _, key := range []string{"title", "description", "details"} {
			work = append(work, part.Get(key).Strings()...)
		}
		checks = append(checks, part.Get("testStrategy").Strings()...)
	}
	lane.Text = strings.Join(slices.Concat(work, checks), "\n\n")
	r.describeEmbedded(lane, strings.Join(work, "\n\n"), prose.Instructions, true)
	r.describeEmbedded(lane, strings.Join(checks, "\n\n"), prose.Criteria, false)
}

// bookkeeping marks the counters and times that the tool rewrites with each status.
func (p progress) bookkeeping(object *jsondoc.Value) {
	for _, key := range []string{"updatedAt", "updated", "lastModified"} {
		if _, err := time.Parse(time.RFC3339, object.Get(key).String()); err == nil {
			p[object.Get(key)] = true
		}
	}
	if count := object.Get("completedCount"); count.Is(jsondoc.Number) {
		p[count] = true
	}
}
