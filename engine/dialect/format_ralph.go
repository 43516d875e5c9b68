package dialect

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/dialect/internal/prose"
)

// ralph is the prd.json of a ralph loop. A lane is a story, and the lowest priority runs first.
var ralph = format{
	name: "ralph",
	// Elsewhere a prd.json is as likely to hold the settings for production.
	places:     []string{"{,docs/,plans/,tasks/}prd.json", "**/*ralph*/**/prd.json"},
	archives:   "**/" + archiveFolder + "/**",
	json:       &jsonReader{detect: detectRalph, read: (*reading).readRalph},
	delay:      (*reading).moveToWaves,
	writeOrder: laneByLane((*reading).writeStoryNeeds),
}

func detectRalph(name, text string, root *jsondoc.Value) likelihood {
	isNamed := path.Base(name) == "prd.json" || strings.Contains(text, `"userStories"`)
	switch {
	case isNamed && root == nil && containsAny(text, `"passes"`, `"priority"`):
		return likely
	case isNamed && root != nil && storiesOf(root) != nil:
		return certain
	}
	return noMatch
}

// storiesOf returns the first list of objects that say whether they pass, or when to run. Others are only requirements.
func storiesOf(root *jsondoc.Value) *jsondoc.Value {
	isStory := func(v *jsondoc.Value) bool {
		return v.Get("passes") != nil || v.Get("priority").Is(jsondoc.Number) && v.Get("acceptanceCriteria") != nil
	}
	for _, list := range append([]*jsondoc.Value{root}, root.Items...) {
		if list.Kind == jsondoc.Array && slices.ContainsFunc(list.Items, isStory) {
			return list
		}
	}
	return nil
}

func (r *reading) readRalph(at location, root *jsondoc.Value) {
	stories := slices.Clone(storiesOf(root).Items)
	r.plan.Goal = cmp.Or(root.Get("description").String(), root.Get("project").String())
	if !r.admitLanes(at.json, len(stories)) {
		return
	}
	slices.SortStableFunc(stories, func(a, b *jsondoc.Value) int { return cmp.Compare(priorityOf(a), priorityOf(b)) })
	marks := progress{}
	read := map[*jsondoc.Value]bool{}
	for i, story := range stories {
		read[story] = true
		id := cmp.Or(story.Get("id").String(), strconv.Itoa(i+1))
		if story.Kind != jsondoc.Object || len(story.Items) == 0 || strings.ContainsFunc(id, isControl) {
			r.syntaxError(at.json, story.Line, "this story is not an object with a usable id", `write {"id": "US-001", "title": "…", "passes": false}`)
			continue
		}
		lane := r.addLane(id, at.json, cmp.Or(story.Get("id"), story).Line)
		lane.object = story
		lane.Title = titleOf(cmp.Or(story.Get("title").String(), story.Get("description").String()))
		lane.Acceptance = strings.Join(story.Get("acceptanceCriteria").Strings(), "\n")
		lane.Manual = asksForPerson(lane.Title)
		r.markStory(lane, story, marks)
		r.readStory(lane, story, marks)
	}
	r.accountForLists(at.json, root, read, "passes", "move its stories into the first list")
	r.addToDigest(string(root.Canonical(nil, marks)))
}

// priorityOf puts a story that has no number last.
func priorityOf(story *jsondoc.Value) float64 {
	priority, err := strconv.ParseFloat(story.Get("priority").String(), 64)
	if err != nil {
		return math.Inf(1)
	}
	return priority
}

func (r *reading) markStory(lane *draft, story *jsondoc.Value, marks progress) {
	lane.tick = []edit{setMember(lane.Source, r.texts[lane.Source], story, "passes", "true")}
	passes := story.Get("passes")
	switch {
	case passes == nil && story.Get("status") != nil:
		r.markDone(lane, story, marks, true)
	case passes == nil:
	case passes.Is(jsondoc.Bool) || statuses[passes.String()].parked:
		marks[passes] = true
		lane.Done = passes.Text == "true"
		lane.Manual = lane.Manual || !passes.Is(jsondoc.Bool)
	default:
		r.syntaxError(lane.Source, passes.Line, `"passes" is not true or false`, `write "passes": false until the story is done`)
	}
}

// readStory tells the agent every member, since each variant of the loop adds its own.
func (r *reading) readStory(lane *draft, story *jsondoc.Value, marks progress) {
	var told, work []string
	var listed []prose.File
	for _, member := range story.Items {
		if marks[member] {
			continue
		}
		texts := textsIn(member)
		told = append(told, member.Key+": "+strings.Join(texts, "\n  "))
		switch kindOfKey(member) {
		case needsField:
			lane.DependsOn = append(lane.DependsOn, texts...)
			lane.DependsLine = member.Line
			lane.StatesNeeds = member.Present()
			r.countReferences(len(texts), lane.Source, member.Line)
		case asideField:
		default:
			if strings.HasPrefix(member.Key, "files") && member.Kind == jsondoc.Array {
				listed = append(listed, prose.ListedFiles("", strings.Join(texts, ", "), true)...)
			}
			work = append(work, texts...)
		}
	}
	lane.Text = strings.Join(told, "\n")
	r.describeEmbedded(lane, strings.Join(work, "\n\n"), prose.Instructions, true)
	r.describeEmbedded(lane, lane.Acceptance, prose.Criteria, false)
	r.addFiles(lane, lane.Line, listed)
}

func kindOfKey(member *jsondoc.Value) fieldKind {
	return kindOf(strings.ToLower(keySeparators.Replace(member.Key)))
}

// writeStoryNeeds uses the key that the story has, or else the one that others have.
func (r *reading) writeStoryNeeds(lane *draft, waits, _ []*draft) []edit {
	for _, story := range append([]*draft{lane}, r.lanes...) {
		for _, member := range story.object.Items {
			if kindOfKey(member) == needsField {
				return r.addToList(lane, member.Key, waits)
			}
		}
	}
	return r.addToList(lane, "dependsOn", waits)
}

// textsIn returns the strings and numbers in a value, at any depth.
func textsIn(v *jsondoc.Value) []string {
	if text := v.String(); text != "" {
		return []string{text}
	}
	var texts []string
	for _, item := range v.Items {
		texts = append(texts, textsIn(item)...)
	}
	return texts
}
