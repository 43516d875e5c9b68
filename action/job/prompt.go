package job

import (
	"fmt"
	"strings"

	"planlane/checks"
	"planlane/engine/plan"
)

const laneRules = `You are carrying out one lane of an approved implementation plan, in a checkout of the repository.
Other lanes run elsewhere at the same time, and nobody can answer a question.

Do this lane's work, all of it, and nothing else. Leave your changes in the working tree: do not
commit, branch or push, even where the plan says to. Do not edit the plan, tick its boxes or write
its summary files. Never weaken a test to make it pass. End with a short account of what you did,
where you departed from the plan, and anything that you could not do.`

// lanePrompt is all that a model is told about a lane. commands are the proofs
// due after it, and failed is the one that its last try did not pass, if any.
func lanePrompt(report *plan.Report, lane *plan.Lane, commands []string, failed *failure) string {
	var b strings.Builder
	section := func(heading, body string) {
		if body = strings.TrimSpace(body); body != "" {
			fmt.Fprintf(&b, "\n## %s\n\n%s\n", heading, body)
		}
	}
	p := report.Plan
	fmt.Fprintf(&b, "# Lane %s: %s\n\n%s\n", lane.ID, lane.Title, laneRules)
	section("Files you may write", describeScope(lane))
	section("Goal of the plan", p.Goal)
	section("Constraints", bullets(p.Constraints))
	section("Interfaces", bullets(p.Interfaces))
	if lane.Skill != "" {
		section("Skill", "Use this skill, if you have it: "+lane.Skill)
	}
	section("Your lane", fmt.Sprintf("From line %d of %s, where you can read the rest of the plan:\n\n%s", lane.Line, lane.Source, lane.Text))
	section("Acceptance", lane.Acceptance)
	section("Verify", describeProof(report.Proofs[lane.ID], lane, commands))
	if failed != nil {
		section("Repair", "Your earlier changes are in the working tree, but this command failed. Find the cause and fix it.\n\n"+
			checks.Fence(failed.command, "sh")+"\nThe end of its output:\n\n"+checks.Fence(failed.output, "text"))
	}
	return b.String()
}

func describeScope(lane *plan.Lane) string {
	switch {
	case len(lane.Files) > 0:
		return bullets(lane.Files) + "\nA manifest's lock file counts with it. A change to any other file fails the lane."
	case lane.ReadOnly:
		return "None. A change to any file fails the lane."
	}
	return "Any that the work needs, except the plan, .github/, agents' settings and the repository's frozen paths."
}

func describeProof(proof plan.Proof, lane *plan.Lane, commands []string) string {
	var parts []string
	if len(commands) > 0 {
		parts = append(parts, "When you finish, each of these must pass from the root of the repository, and change none of its files.\n")
	}
	for _, command := range commands {
		parts = append(parts, checks.Fence(command, "sh"))
	}
	if len(commands) == 0 && proof.After != lane.ID && proof.After != "" {
		parts = append(parts, fmt.Sprintf("This lane is verified once lane %s is done, so its tests may still fail when you finish.", proof.After))
	}
	return strings.Join(parts, "\n")
}

func bullets(items []string) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString("- " + item + "\n")
	}
	return b.String()
}
