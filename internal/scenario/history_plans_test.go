package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// simLane is a lane as its plan states it. The oracle knows plans from this, not from Planlane's reading.
type simLane struct {
	id, file string
	needs    []string
	// An unproved lane has no command, and is verified with the one that follows it.
	manual, unproved bool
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
	},
	{
		{id: "1", file: "cart.txt"}, {id: "2", file: "tax.txt"}, {id: "3", file: "cart.txt"},
		{id: "4", file: "api.txt", needs: []string{"2"}}, {id: "5", file: "docs.txt", needs: []string{"4"}},
	},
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
	for _, lane := range p {
		title, files := "Write "+lane.file, "`"+lane.file+"`"
		if lane.manual {
			title, files = "Manually test the cart", "none"
		}
		text += fmt.Sprintf("### Task %s: %s\n\n**Dependencies:** Blocked by: %s\n**Files:** %s\n\n- [ ] Step %[1]s\n\n",
			lane.id, title, cmp.Or(strings.Join(lane.needs, ", "), "none"), files)
		if !lane.unproved {
			text += fmt.Sprintf("Run: `test -s %s`\nExpected: PASS\n\n", lane.file)
		}
	}
	return text
}
