package fakemodel

import "strings"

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

// plan is the same three lanes for any brief. Each revision has a goal of its own, so that
// it changes something. Where the brief has the word "collide", two lanes of the first try do.
func (r Request) plan() Reply {
	goal := "A scripted plan, whatever the brief says"
	if _, earlier, revises := strings.Cut(r.Prompt, `"goal": "`); revises && strings.Contains(r.Prompt, "of the plan to revise\n") {
		earlier, _, _ = strings.Cut(earlier, `"`)
		goal = earlier + ", revised"
	}
	docs := PlanLane{ID: "docs", Files: []string{"docs/usage.txt"}}
	if strings.Contains(r.Prompt, "collide") && !r.IsRepair() {
		docs.Files = append(docs.Files, "src/core.txt")
	}
	return Reply{Text: Plan(goal,
		[]PlanLane{{ID: "core", Files: []string{"src/core.txt"}}, docs},
		[]PlanLane{{ID: "wire", Files: []string{"src/main.txt"}, Needs: []string{"core"}}},
	)}
}

// Peer returns the files of a made-up release of omo or omh, laid out as the real ones are.
func Peer(ecosystem string) map[string]string {
	if ecosystem == "omo" {
		return map[string]string{
			"package.json": `{"name": "oh-my-openagent", "version": "1.2.3"}`, "dist/index.js": "// The plugin.\n",
			"dist/skills/ulw-plan/SKILL.md": "The skill.\n", "dist/skills/ulw-plan/references/workflow.md": "Its workflow.\n",
		}
	}
	return map[string]string{
		"manifest.json":                      `{"package": "oh-my-hermes", "schema_version": 1, "version": "1.2.3"}`,
		"skills/ultrawork/ulw-plan/SKILL.md": "The skill.\n", "skills/guide/omh-routing/references/skill-common-rail.md": "The rail.\n",
	}
}

// NativePlan returns a shell script that leaves an approved plan with these lanes, as omo or omh does.
func NativePlan(ecosystem, lanes string) string {
	body := "# A plan\n\n- [ ] 1. Do the work in `notes.txt`\n\n## Final verification wave\n\n```json\n" + lanes + "\n```\n"
	if ecosystem == "omo" {
		return "mkdir -p .omo/plans .omo/drafts && printf %s " + quote(body) + " > .omo/plans/scripted.md && " +
			`printf -- '---\nstatus: approved\nplan_sha256: %.64s\n---\n' "$(sha256sum .omo/plans/scripted.md)" > .omo/drafts/scripted.md`
	}
	// The process id makes each acceptance a new one.
	return "mkdir -p .omh/plans && printf '%s%s\\n---\\n%s' " + quote("---\nstatus: accepted\naccepted_at: 2027-01-04T09:00:00.") + " $$Z " + quote(body) + " > .omh/plans/scripted.md"
}
