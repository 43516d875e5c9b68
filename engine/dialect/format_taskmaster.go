package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
)

// taskmaster is Task Master's tasks.json. A lane is a top-level task.
var taskmaster = format{
	name:           "taskmaster",
	places:         []string{"**/" + taskmasterFile},
	projectFolders: map[string]string{".taskmaster": ".taskmaster"},
	json: &jsonReader{
		detect:      detectTaskmaster,
		read:        (*reading).readTaskmaster,
		noLanesHint: `write {"tasks": [{"id": 1, "title": "…"}]}`,
	},
	delay:      (*reading).moveToWaves,
	writeOrder: laneByLane((*reading).writeTaskNeeds),
}

const taskmasterFile = ".taskmaster/tasks/tasks.json"

var taskmasterKeys = regexp.MustCompile(`(?is)"tasks"\s*:\s*\[\s*\{\s*"id".*"title"`)

func detectTaskmaster(name, text string, root *jsondoc.Value) likelihood {
	switch {
	case root != nil && len(taskmasterTags(root)) > 0, root == nil && strings.HasSuffix(name, taskmasterFile):
		return certain
	case root == nil && taskmasterKeys.MatchString(text):
		return possible
	}
	return noMatch
}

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

func (r *reading) readTaskmaster(at location, root *jsondoc.Value) {
	name := at.json
	tags := taskmasterTags(root)
	r.plan.Goal = tags[0].Get("metadata").Get("description").String()
	count := 0
	for _, tag := range tags {
		count += len(tag.Get("tasks").Items)
	}
	if !r.admitLanes(name, count) {
		return
	}
	marks := progress{}
	read := map[*jsondoc.Value]bool{}
	soft := map[*draft][]string{}
	for position, tag := range tags {
		// Each tag numbers its tasks from 1.
		prefix := ""
		if position > 0 {
			prefix = tag.Key + "/"
		}
		marks.bookkeeping(tag.Get("metadata"))
		for _, task := range tag.Get("tasks").Items {
			read[task] = true
			id := task.Get("id")
			if id.String() == "" || strings.ContainsFunc(prefix+id.String(), isControl) || len(prefix) > maxTitle {
				r.syntaxError(name, task.Line, `a task has no usable "id"`, `give each task a number: {"id": 1, …}`)
				continue
			}
			lane := r.addLane(prefix+id.String(), name, id.Line)
			lane.Stage = position
			lane.object = task
			lane.section = position
			r.readTask(lane, task, prefix, marks)
			r.markDone(lane, task, marks, true)
			r.markSubtasks(lane, task, marks)
			soft[lane] = append(subtaskNeeds(task, prefix), unlabelledNeeds(task, id.String(), prefix)...)
		}
	}
	r.addSubtaskNeeds(soft)
	r.accountForLists(name, root, read, "title", `name the list "tasks"`)
	r.addToDigest(string(root.Canonical(nil, marks)))
}

func (r *reading) readTask(lane *draft, task *jsondoc.Value, prefix string, marks progress) {
	lane.Title = titleOf(task.Get("title").String())
	lane.Acceptance = task.Get("testStrategy").String()
	lane.StatesNeeds = task.Get("dependencies").Present()
	lane.Manual = asksForPerson(lane.Title)
	for _, dependency := range task.Get("dependencies").List() {
		// To wait for subtask 3.2 is to wait for task 3.
		id, _, isSubtask := strings.Cut(dependency.String(), ".")
		if id == "" {
			r.syntaxError(lane.Source, dependency.Line, "a dependency of task "+lane.ID+" is not an id", `write "dependencies": [1, 2]`)
		} else if !isSubtask || prefix+id != lane.ID {
			lane.DependsOn = append(lane.DependsOn, prefix+id)
			lane.DependsLine = cmp.Or(lane.DependsLine, dependency.Line)
		}
	}
	var work, checks []string
	for i, part := range append([]*jsondoc.Value{task}, task.Get("subtasks").List()...) {
		marks.bookkeeping(part)
		r.accountForTask(lane, part)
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

func (r *reading) writeTaskNeeds(lane *draft, waits, _ []*draft) []edit {
	// A task cannot name one of another tag.
	if slices.ContainsFunc(waits, func(other *draft) bool { return other.section != lane.section }) {
		return nil
	}
	return r.addToList(lane, "dependencies", waits)
}

// subtaskNeeds returns the other tasks that a task's subtasks wait for. A bare number is a sibling's, if one has it.
func subtaskNeeds(task *jsondoc.Value, prefix string) []string {
	siblings := map[string]bool{}
	for _, subtask := range task.Get("subtasks").List() {
		siblings[subtask.Get("id").String()] = true
	}
	var needs []string
	for _, subtask := range task.Get("subtasks").List() {
		for _, dependency := range subtask.Get("dependencies").Strings() {
			id, _, _ := strings.Cut(dependency, ".")
			isSibling := siblings[dependency] && dependency != subtask.Get("id").String()
			if !isSibling && id != task.Get("id").String() {
				needs = append(needs, prefix+id)
			}
		}
	}
	return needs
}

// unlabelledNeeds returns the tasks in the lists that the format has no place for. A later
// task counts only under a key that means a dependency, such as "dependsOn".
func unlabelledNeeds(task *jsondoc.Value, own, prefix string) []string {
	var needs []string
	var visit func(part *jsondoc.Value, depth int)
	visit = func(part *jsondoc.Value, depth int) {
		for _, member := range part.Items {
			isRead := depth < 2 && strings.EqualFold(member.Key, "dependencies")
			meansNeeds := kindOf(strings.ReplaceAll(strings.ToLower(member.Key), "_", " ")) == needsField
			if isRead || member.Kind != jsondoc.Array && !meansNeeds {
				continue
			}
			for _, item := range member.List() {
				id, _, isSubtask := strings.Cut(item.String(), ".")
				// In a subtask, a bare number is a sibling's.
				isTask := isNumber(id) && (depth == 0 || isSubtask)
				isEarlier := compareNaturally(id, own) < 0
				if isTask && (isEarlier || meansNeeds && id != own) {
					needs = append(needs, prefix+id)
				}
				visit(item, depth+1)
			}
		}
	}
	visit(task, 0)
	return needs
}

// markSubtasks makes a task's tick close its subtasks, and reports one that a done task has left open.
func (r *reading) markSubtasks(lane *draft, task *jsondoc.Value, marks progress) {
	isReported := false
	for _, subtask := range task.Get("subtasks").List() {
		done, parked, known := marks.status(subtask)
		if done || parked || !known {
			continue
		}
		if !lane.Done {
			lane.tick = append(lane.tick, setMember(lane.Source, r.texts[lane.Source], subtask, "status", `"done"`))
			continue
		}
		r.leaveToReview(lane.Title, subtask.Get("title").String())
		if !isReported {
			r.noteUnread(lane.Source, subtask.Line, "task "+lane.ID+" is done, so its open subtasks are not run, and are left to the final review",
				"if work is left, set the task's status to pending")
			isReported = true
		}
	}
}

// addSubtaskNeeds makes tasks wait for what their subtasks need. Subtasks of two
// tasks can take turns, which whole tasks cannot, so a need that closes a circle is left out.
func (r *reading) addSubtaskNeeds(needs map[*draft][]string) {
	lanes := make([]plan.Lane, len(r.lanes))
	for i, lane := range r.lanes {
		lanes[i] = plan.Lane{ID: lane.ID, DependsOn: lane.DependsOn, After: needs[lane]}
	}
	graph := schedule.NewGraph(lanes)
	for i, lane := range r.lanes {
		for _, id := range plan.Distinct(needs[lane]) {
			other, exists := graph.ByID[id]
			switch {
			case !exists:
				r.noteUnread(lane.Source, lane.Line, fmt.Sprintf("a subtask of task %s waits for %.60s, which this plan does not have", lane.ID, id), "correct the id, or remove it")
			case !graph.SameJob(i, other):
				lane.After = append(lane.After, id)
			case !slices.Contains(lane.DependsOn, id):
				r.noteUnread(lane.Source, lane.Line, fmt.Sprintf("a subtask of task %s waits for task %s, which cannot run first", lane.ID, id), "move the subtask to the later task")
			}
		}
	}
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
