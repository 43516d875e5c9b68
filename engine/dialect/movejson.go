package dialect

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/dialect/internal/jsondoc"
)

// jsonGroup is a wave that is a JSON object with a number and an array of lanes.
type jsonGroup struct {
	number                int
	object, counter, list *jsondoc.Value
	lanes                 map[*jsondoc.Value]*draft
}

// moveJSON edits the groups of the JSON that starts at offset base of a source.
func moveJSON(source, text string, base int, groups []jsonGroup) mover {
	return func(m moves, edits []edit) []edit {
		text := text[base:]
		arriving := map[int][]string{}
		for _, group := range groups {
			for _, item := range group.list.Items {
				if to, moved := m[group.lanes[item]]; moved {
					arriving[to] = append(arriving[to], text[item.Start:item.End])
				}
			}
		}
		for _, group := range groups {
			var items []string
			for _, item := range group.list.Items {
				if _, moved := m[group.lanes[item]]; !moved {
					items = append(items, text[item.Start:item.End])
				}
			}
			if len(items) < len(group.list.Items) || arriving[group.number] != nil {
				array := arrayLike(text, group.list, append(items, arriving[group.number]...))
				edits = append(edits, edit{source, base + group.list.Start, base + group.list.End, array})
				delete(arriving, group.number)
			}
		}
		for _, number := range slices.Sorted(maps.Keys(arriving)) {
			model := groups[0]
			for _, group := range groups {
				if group.number < number {
					model = group
				}
			}
			edits = append(edits, edit{source, base + model.object.End, base + model.object.End, model.sibling(text, number, arriving[number])})
		}
		return edits
	}
}

// sibling writes a new group in the layout of g, to follow it.
func (g jsonGroup) sibling(text string, number int, items []string) string {
	if g.object == g.list {
		return separator(spaceBefore(text, g.object.Start)) + arrayLike(text, g.list, items)
	}
	members := []string{text[g.list.KeyStart:g.list.Start] + arrayLike(text, g.list, items)}
	if g.counter != nil {
		members = slices.Insert(members, 0, text[g.counter.KeyStart:g.counter.Start]+strconv.Itoa(number))
	}
	lead := spaceBefore(text, g.object.Items[0].KeyStart)
	return separator(spaceBefore(text, g.object.Start)) + "{" + lead + strings.Join(members, separator(lead)) + spaceBefore(text, g.object.End-1) + "}"
}

// arrayLike writes items with the spacing of an existing array.
func arrayLike(text string, model *jsondoc.Value, items []string) string {
	if len(items) == 0 || len(model.Items) == 0 {
		return "[" + strings.Join(items, ", ") + "]"
	}
	lead := spaceBefore(text, model.Items[0].Start)
	between := separator(lead)
	if len(model.Items) > 1 {
		between = text[model.Items[0].End:model.Items[1].Start]
	}
	return "[" + lead + strings.Join(items, between) + spaceBefore(text, model.End-1) + "]"
}

func separator(lead string) string {
	if lead == "" {
		return ", "
	}
	return "," + lead
}

func spaceBefore(text string, offset int) string {
	return text[len(strings.TrimRight(text[:offset], " \t\r\n")):offset]
}

// setMember gives an object's member a new value, adding the member if need be.
func setMember(source, text string, object *jsondoc.Value, key, value string) edit {
	if old := object.Get(key); old != nil {
		return edit{source, old.Start, old.End, value}
	}
	// Next to the first member, so that no other line gains a comma.
	first := object.Items[0]
	return edit{source, first.KeyStart, first.KeyStart, strconv.Quote(key) + ": " + value + separator(spaceBefore(text, first.KeyStart))}
}

// addToList adds the ids of other lanes, each spelt as its own object does, to a member of a lane's object.
func (r *reading) addToList(lane *draft, key string, others []*draft) []edit {
	text := r.texts[lane.Source]
	var items []string
	for _, item := range lane.object.Get(key).List() {
		items = append(items, text[item.Start:item.End])
	}
	for _, other := range others {
		if id := other.object.Get("id"); id.String() != "" {
			items = append(items, text[id.Start:id.End])
		} else {
			items = append(items, strconv.Quote(other.ID))
		}
	}
	return []edit{setMember(lane.Source, text, lane.object, key, "["+strings.Join(items, ", ")+"]")}
}
