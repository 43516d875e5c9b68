package job

import (
	"fmt"
	"slices"
	"strings"

	"planlane/checks"
	"planlane/engine/plan"
)

const commonRules = `Leave your changes in the working tree: do not commit, branch or push, even where the plan or the
repository's instructions say to. Do not edit the plan, tick its boxes or write its summary files.
Never weaken a test to make it pass.`

const (
	scopeHeading    = "Files you may write"
	guidanceHeading = "Guidance from a maintainer"
)

// page is a prompt being written.
type page struct{ strings.Builder }

// section adds nothing for an empty body.
func (p *page) section(heading, body string) {
	if body = strings.TrimSpace(body); body != "" {
		fmt.Fprintf(p, "\n## %s\n\n%s\n", heading, body)
	}
}

func (p *page) describePlan(of *plan.Plan) {
	p.section("Goal of the plan", of.Goal)
	p.section("Constraints", bullets(of.Constraints))
	p.section("Interfaces", bullets(of.Interfaces))
}

// prompt is all that a model is told. failed is the proof that its last try in this job did not pass, if any.
func (a assignment) prompt(known lore, failed *failure) string {
	var p page
	p.WriteString("# " + a.title + "\n\n")
	a.brief(&p)
	if text := known.skills[a.skill]; text != "" {
		p.section("Skill", "Use the skill "+a.skill+":\n\n"+checks.Fence(text, "markdown"))
	} else if a.skill != "" {
		p.section("Skill", "Use this skill, if you have it: "+a.skill)
	}
	if known.instructions != "" {
		p.section("The repository's instructions for agents", "Follow these, where they do not go against the rules at the top.\n\n"+checks.Fence(known.instructions, "markdown"))
	}
	if failed != nil {
		p.section("Repair", "Your earlier changes are in the working tree, but a command failed. Find the cause and fix it. "+
			"Your reply must cover those earlier changes too.\n"+describeOutput(failed.command, failed.output))
	}
	p.section("Your reply", accountFormat)
	return strings.ToValidUTF8(p.String(), "\uFFFD")
}

// describeScope takes the paths that a maintainer added.
func describeScope(lanes []*plan.Lane, allowed []string) string {
	if slices.ContainsFunc(lanes, (*plan.Lane).Unscoped) {
		return "Any that the work needs, except the plan, .github/, agents' settings and the repository's frozen paths."
	}
	var files []string
	for _, lane := range lanes {
		files = append(files, lane.Files...)
	}
	if files = plan.Distinct(append(files, allowed...)); len(files) == 0 {
		return "None. A change to any file stops the work."
	}
	return bullets(files) + "\nA manifest's lock file counts with it. A change to any other file stops the work."
}

func describeCommands(commands []string) string {
	if len(commands) == 0 {
		return ""
	}
	parts := []string{"When you finish, each of these must pass from the root of the repository, and change none of its files.\n"}
	for _, command := range commands {
		parts = append(parts, checks.Fence(command, "sh"))
	}
	return strings.Join(parts, "\n")
}

func describeOutput(command, output string) (text string) {
	if command != "" {
		text = "\nThe command:\n\n" + checks.Fence(command, "sh")
	}
	if output != "" {
		text += "\nThe end of its output:\n\n" + checks.Fence(output, "text")
	}
	return text
}

func bullets(items []string) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString("- " + item + "\n")
	}
	return b.String()
}
