package dialect

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

// thunderkit is a pair of files: plan.json has the lanes in layers, and PLAN.md is an overview for people.
var thunderkit = format{
	name:   "thunderkit",
	places: []string{"**/" + jsonName},
	json: &jsonReader{
		detect:       detectThunderkit,
		read:         (*reading).readThunderkit,
		noLanesHint:  `write {"goal": "…", "layers": [{"layer": 0, "lanes": […]}]}, or leave the file out of ` + "`plans:` in the config",
		fileName:     jsonName,
		overviewName: overviewName,
		relatives:    thunderkitRelatives,
		inputs:       recordedPaths,
	},
	delay:  (*reading).moveToWaves,
	traits: plan.Traits{Strict: true, WaveWord: "layer"},
}

const (
	jsonName         = "plan.json"
	overviewName     = "PLAN.md"
	briefName        = "BRIEF.md"
	thunderkitFolder = ".thunderkit"
)

var thunderkitKeys = regexp.MustCompile(`(?i)["']?\blanes["']?\s*:|"goal"\s*:[^{]*"layers"`)

func detectThunderkit(name, text string, root *jsondoc.Value) likelihood {
	isAtHome := path.Base(path.Dir(name)) == thunderkitFolder && path.Base(name) == jsonName
	isBrokenPlan := root == nil && thunderkitKeys.MatchString(text)
	if isAtHome || isThunderkit(root) || isBrokenPlan {
		return likely
	}
	return noMatch
}

func thunderkitRelatives(name string) (files []string, isAlsoAPlan bool) {
	folder, base := path.Split(name)
	switch {
	case base == overviewName, base == jsonName:
		files = []string{folder + jsonName, folder + overviewName}
	case base == briefName, path.Base(folder) == thunderkitFolder:
		files = []string{folder + jsonName}
	case isNativeArtifact(name):
		files = []string{path.Join(thunderkitFolder, jsonName)}
	}
	return files, isNativeArtifact(name)
}

func isThunderkit(root *jsondoc.Value) bool {
	hasLanes := func(v *jsondoc.Value) bool { return v.Get("lanes") != nil }
	hasGoalAndLanes := root.Get("goal") != nil && (root.Get("layers") != nil || hasLanes(root))
	return slices.ContainsFunc(root.Get("layers").List(), hasLanes) || hasGoalAndLanes
}

func (r *reading) readThunderkit(at location, root *jsondoc.Value) {
	p, name := r.plan, at.json
	p.Path = name
	p.Goal = root.Get("goal").String()
	p.Criteria = slices.Concat(root.Get("criteria").Strings(), root.Get("acceptance").Strings())
	p.Constraints = slices.Concat(root.Get("constraints").Strings(), root.Get("non_goals").Strings())
	p.Interfaces = root.Get("interfaces").Strings()

	layers := root.Get("layers")
	if !layers.Is(jsondoc.Array) || len(layers.Items) == 0 {
		r.syntaxError(name, cmp.Or(layers, root).Line, `the plan has no list of "layers"`, `write "layers": [{"layer": 0, "lanes": […]}]`)
		return
	}
	count := 0
	for _, layer := range layers.Items {
		count += len(layer.Get("lanes").List())
	}
	if !r.admitLanes(name, count) {
		return
	}
	marks := progress{}
	var groups []jsonGroup
	for position, layer := range layers.Items {
		if group, ok := r.readLayer(name, position, layer, marks); ok {
			groups = append(groups, group)
		}
	}
	r.movers = append(r.movers, moveJSON(name, r.texts[name], 0, groups))
	r.addToDigest(string(root.Canonical(nil, marks)))
	r.checkLayers(name, groups)
	r.accountForLayers(name, root, groups)
	if at.markdown != "" {
		r.checkOverview(at.markdown)
	}
	r.checkRecorded(name, root)
	r.checkBlockers(name, root)
	r.readContract(name, root)
}

func (r *reading) accountForLayers(name string, root *jsondoc.Value, groups []jsonGroup) {
	read := map[*jsondoc.Value]bool{}
	var unaccepted []string
	line := 0
	for _, group := range groups {
		for _, object := range group.list.Items {
			read[object] = true
			lane := group.lanes[object]
			if lane == nil {
				continue
			}
			r.accountForLane(lane, object)
			if lane.Acceptance == "" && !lane.Done {
				unaccepted = append(unaccepted, lane.ID)
				line = cmp.Or(line, lane.Line)
			}
		}
	}
	r.accountForLists(name, root, read, "files", `put the lanes in the "lanes" of a layer`)
	if len(unaccepted) > 0 {
		r.report(plan.Finding{
			Rule: "no-acceptance", Severity: plan.Warning, Lanes: unaccepted, Path: name, Line: line,
			Message: fmt.Sprintf(`no "acceptance" says when these lanes are done: %.200s`, strings.Join(unaccepted, ", ")),
			Next:    "give each a sentence that a reviewer can test",
		})
	}
}

// checkBlockers keeps a plan from running while its planner says that something is unsettled.
func (r *reading) checkBlockers(name string, root *jsondoc.Value) {
	if !slices.ContainsFunc(r.lanes, func(l *draft) bool { return !l.Done }) {
		return
	}
	for _, blocker := range root.Get("blockers").List() {
		if text := strings.TrimSpace(blocker.String()); blocker.Kind == jsondoc.String && !noneValue.MatchString(bare(text)) {
			r.report(plan.Finding{
				Rule: "open-blocker", Severity: plan.Warning, Blocks: true, Path: name, Line: blocker.Line,
				Message: fmt.Sprintf("the planner left this unsettled: %.500s", text), Next: "settle it and plan again, or remove it from the list",
			})
		}
	}
}

func (r *reading) readLayer(name string, position int, layer *jsondoc.Value, marks progress) (jsonGroup, bool) {
	group := jsonGroup{number: position, object: layer, counter: layer.Get("layer"), list: layer.Get("lanes"), lanes: map[*jsondoc.Value]*draft{}}
	if !group.list.Is(jsondoc.Array) {
		r.syntaxError(name, layer.Line, `a layer has no list of "lanes"`, `write each layer as {"layer": N, "lanes": […]}`)
		return group, false
	}
	if group.counter != nil {
		number, err := strconv.Atoi(group.counter.String())
		if err != nil || number < 0 || number > maxWave {
			r.syntaxError(name, group.counter.Line, `"layer" is not a whole number from 0 to `+strconv.Itoa(maxWave), "number the layers 0, 1, 2")
			return group, false
		}
		group.number = number
	}
	for _, object := range group.list.Items {
		id := object.Get("id")
		isScalar := id.Is(jsondoc.String) || id.Is(jsondoc.Number)
		if !isScalar || id.String() == "" || strings.ContainsFunc(id.String(), isControl) {
			r.syntaxError(name, object.Line, `a lane has no usable "id"`, `give each lane a short name: {"id": "cart", …}`)
			continue
		}
		lane := r.addLane(id.String(), name, id.Line)
		lane.wave = numberedWave(group.number)
		group.lanes[object] = lane
		r.markDone(lane, object, marks, false)
		r.readLayerLane(lane, object, marks)
	}
	return group, true
}

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

func (r *reading) readLayerLane(lane *draft, object *jsondoc.Value, marks progress) {
	for _, file := range r.stringsOf(lane, object, "files") {
		names := severalPaths(file.Text)
		if strings.Contains(file.Text, ",") && !strings.Contains(file.Text, "{") {
			names = strings.Split(file.Text, ",")
		}
		if names == nil || r.tree.Kinds[file.Text] != 0 {
			names = []string{file.Text}
		} else {
			r.syntaxError(lane.Source, file.Line, fmt.Sprintf(`"files" of lane %s holds several paths in one string`, lane.ID), `write "files": ["a.go", "b.go"]`)
		}
		for _, name := range names {
			r.addFiles(lane, file.Line, []prose.File{{Path: prose.CleanPath(name)}})
		}
	}
	lane.StatesNeeds = object.Get("depends_on").Present()
	for _, id := range r.stringsOf(lane, object, "depends_on") {
		lane.DependsOn = append(lane.DependsOn, id.String())
		lane.DependsLine = cmp.Or(lane.DependsLine, id.Line)
	}
	for _, command := range r.stringsOf(lane, object, "verify") {
		lane.addVerify(command.Line, command.String())
	}
	lane.Acceptance = strings.Join(object.Get("acceptance").Strings(), "\n")
	lane.ModelHint, lane.Model = object.Get("model_hint").String(), object.Get("model").String()
	lane.Effort, lane.Skill = object.Get("effort").String(), object.Get("skill").String()
	firstLine, _, _ := strings.Cut(lane.Acceptance, "\n")
	lane.Title = titleOf(cmp.Or(object.Get("title").String(), object.Get("name").String(), firstLine))

	var text []string
	for _, member := range object.Items {
		key := strings.ToLower(member.Key)
		if values := member.Strings(); len(values) > 0 && !slices.Contains(laneKeys, key) && !marks[member] {
			text = append(text, member.Key+": "+strings.Join(values, "\n"))
		}
	}
	lane.Text = strings.Join(text, "\n\n")
}

// laneKeys have fields of their own. Any other member of a lane is part of its text.
var laneKeys = []string{"id", "files", "depends_on", "verify", "model", "model_hint", "effort", "skill"}

// stringsOf returns the non-empty elements of a member that should list strings.
func (r *reading) stringsOf(lane *draft, object *jsondoc.Value, key string) []*jsondoc.Value {
	var values []*jsondoc.Value
	for _, value := range object.Get(key).List() {
		switch {
		case value.Kind != jsondoc.String && (value.Kind != jsondoc.Number || key != "depends_on"):
			r.syntaxError(lane.Source, value.Line, fmt.Sprintf("%q of lane %s holds something that is not a string", key, lane.ID), fmt.Sprintf(`write %q: ["…"]`, key))
		case value.String() != "":
			values = append(values, value)
		}
	}
	return values
}

func (r *reading) checkLayers(name string, groups []jsonGroup) {
	if len(groups) == 0 {
		return
	}
	first := slices.MinFunc(groups, func(a, b jsonGroup) int { return a.number - b.number })
	if len(first.list.Items) == 0 {
		r.report(plan.Finding{
			Rule: "layer-order", Severity: plan.Error, Path: name, Line: first.object.Line,
			Message: fmt.Sprintf("the first layer, %d, has no lanes", first.number), Next: "move the lanes that depend on nothing into it, or remove it",
		})
	}
	if len(r.lanes) > 0 && !slices.ContainsFunc(r.lanes, func(l *draft) bool { return l.ModelHint != "" || l.Model != "" }) {
		r.report(plan.Finding{
			Rule: "no-model", Severity: plan.Warning, Path: name, Line: r.lanes[0].Line,
			Message: `no lane has a "model_hint"`, Next: `add "model_hint": "critical-path" to the lanes on the critical path`,
		})
	}
}
