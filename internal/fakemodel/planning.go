package fakemodel

import (
	"fmt"
	"strings"
)

// IsPlanning reports whether the request asks for a plan, or for its revision.
func (r Request) IsPlanning() bool { return r.hasLine("# Write a plan\n") }

// IsRepair reports whether a planner is told what was wrong with its last try.
func (r Request) IsRepair() bool { return r.IsPlanning() && r.hasLine("## Repair\n") }

// PlanLane is a lane of a scripted plan. It passes once the scripted executor has written its first file.
type PlanLane struct {
	ID    string
	Files []string
	Needs []string
}

// Plan is a planner's answer with these layers of lanes.
func Plan(goal string, layers ...[]PlanLane) string {
	var written []object
	for number, layer := range layers {
		var lanes []object
		for _, lane := range layer {
			lanes = append(lanes, object{
				"id": lane.ID, "title": "Write " + lane.Files[0], "instructions": "Append a line to each of the lane's files.",
				"files": lane.Files, "depends_on": append([]string{}, lane.Needs...), "model_hint": "critical-path",
				"acceptance": lane.Files[0] + " is not empty", "verify": "test -s " + quote(lane.Files[0]),
			})
		}
		written = append(written, object{"layer": number, "lanes": lanes})
	}
	return encode(object{"goal": goal, "layers": written})
}

// plan is the same three lanes for any brief. Each revision has a goal of its own, so that it changes something.
func (r Request) plan() Reply {
	goal := "A scripted plan, whatever the brief says"
	if _, earlier, revises := strings.Cut(r.Prompt, `"goal": "`); revises && strings.Contains(r.Prompt, "of the plan to revise\n") {
		earlier, _, _ = strings.Cut(earlier, `"`)
		goal = fmt.Sprintf("%s, revised", earlier)
	}
	return Reply{Text: Plan(goal,
		[]PlanLane{{ID: "core", Files: []string{"src/core.txt"}}, {ID: "docs", Files: []string{"docs/usage.txt"}}},
		[]PlanLane{{ID: "wire", Files: []string{"src/main.txt"}, Needs: []string{"core"}}},
	)}
}
