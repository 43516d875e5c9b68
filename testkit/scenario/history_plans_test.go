package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// simLane is a lane as its plan states it. The oracle knows plans from this, not from Planlane's reading.
type simLane struct {
	// A lane with no file writes nothing.
	id, file string
	needs    []string
	// wave is set in a plan that declares waves. Its lanes state no dependencies but for their needs.
	wave int
	// An unproved lane has no command, and is verified with the one that follows it.
	manual, unproved bool
	// A silent lane does not say what it waits for. It cannot be written without the lane that it uses,
	// and its command fails if it and the lane that it clashes with were each written without the other.
	silent        bool
	uses, clashes string
}

type simPlan []simLane

var simPlans = []simPlan{
	{{id: "1", file: "cart.txt"}, {id: "2", file: "tax.txt"}, {id: "3", file: "api.txt", needs: []string{"1", "2"}}},
	{
		{id: "1", file: "cart.txt"}, {id: "2", file: "tax.txt", needs: []string{"1"}, unproved: true},
		{id: "3", file: "api.txt", needs: []string{"2"}}, {id: "4", file: "cart.txt", needs: []string{"3"}},
	},
	{
		{id: "1", file: "cart.txt"}, {id: "2", file: "tax.txt"},
		{id: "3", needs: []string{"1"}, manual: true, unproved: true}, {id: "4", file: "api.txt", needs: []string{"3"}},
		{id: "5", file: "docs.txt", needs: []string{"2"}}, {id: "6", file: "docs.txt", needs: []string{"5"}},
	},
	{
		{id: "1", file: "cart.txt"}, {id: "2", file: "tax.txt"}, {id: "3", file: "cart.txt"},
		{id: "4", file: "api.txt", needs: []string{"2"}}, {id: "5", file: "docs.txt", needs: []string{"4"}},
	},
	{
		{id: "1", file: "cart.txt", wave: 1}, {id: "2", wave: 1}, {id: "3", file: "tax.txt", wave: 2, needs: []string{"1"}},
		{id: "4", file: "api.txt", wave: 2}, {id: "5", file: "api.txt", wave: 3, needs: []string{"1"}},
	},
	{
		{id: "1", file: "cart.txt", silent: true}, {id: "2", file: "tax.txt", silent: true, clashes: "4"},
		{id: "3", file: "api.txt", silent: true, uses: "1"}, {id: "4", file: "docs.txt", silent: true},
		{id: "5", file: "cart.txt", silent: true, uses: "3"},
	},
	{
		{id: "1", file: "cart.txt", silent: true}, {id: "2", file: "tax.txt", silent: true},
		{id: "3", file: "api.txt", needs: []string{"1"}}, {id: "4", file: "docs.txt", silent: true, uses: "3", clashes: "2"},
		{id: "5", silent: true, manual: true, unproved: true}, {id: "6", file: "tax.txt", silent: true},
	},
}

func (p simPlan) unordered() bool {
	return slices.ContainsFunc(p, func(lane simLane) bool { return lane.silent })
}

func (p simPlan) lane(id string) simLane {
	return p[slices.IndexFunc(p, func(lane simLane) bool { return lane.id == id })]
}

// scope returns the files that a job of these lanes may write.
func (p simPlan) scope(job []string, allowed map[string][]string) (paths []string) {
	for _, id := range job {
		paths = append(append(paths, p.lane(id).file), allowed[id]...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

func (p simPlan) text() string {
	text := "# Coupons\n\n"
	for i, lane := range p {
		if lane.wave > 0 && (i == 0 || lane.wave > p[i-1].wave) {
			text += fmt.Sprintf("## Wave %d\n\n", lane.wave)
		}
		text += fmt.Sprintf("### Task %s: %s\n\n", lane.id, map[bool]string{false: "Work", true: "Manually test the cart"}[lane.manual])
		if lane.wave == 0 && !lane.silent || len(lane.needs) > 0 {
			text += fmt.Sprintf("**Dependencies:** Blocked by: %s\n", cmp.Or(strings.Join(lane.needs, ", "), "none"))
		}
		text += fmt.Sprintf("**Files:** %s\n\n- [ ] Step %s\n\n", cmp.Or(lane.file, "none"), lane.id)
		if !lane.unproved {
			text += fmt.Sprintf("Run: `test -s %s`\nExpected: PASS\n\n", lane.proves())
		}
	}
	return text
}

// proves is the file that the lane's command needs.
func (lane simLane) proves() string { return cmp.Or(lane.file, "shop.txt") }

// before returns the lanes of earlier waves that the lane follows without naming them.
func (p simPlan) before(id string) (ids []string) {
	for _, other := range p {
		if lane := p.lane(id); other.wave < lane.wave && (len(lane.needs) == 0 || other.file == lane.file) {
			ids = append(ids, other.id)
		}
	}
	return ids
}
