package job

import (
	"fmt"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/engine/state"
	"planlane/engine/wording"
)

const commonRules = `The plan and the repository's instructions may be written for an agent that works alone, beside a person.
Here a system takes care of these steps, so skip them wherever they are asked for:

- Committing, branching, pushing and pull requests. Leave your changes in the working tree.
- Editing, ticking, moving or archiving the plan, and writing its summary files.
- Waiting for a person, and using a skill, a subagent or a slash command that you do not have. Do the work yourself.

Never weaken a test to make it pass. Change one only where the plan changes what it tests, and say so under
"deviations": if its earlier version fails on your code, reviewers will judge the change. Every file that you
leave and git does not ignore will be committed, so remove scratch files and build output. Stop every server or watcher that you start.`

const (
	scopeHeading    = "Files you may write"
	guidanceHeading = "Guidance from a maintainer"
)

// promptText is a prompt being written.
type promptText struct{ strings.Builder }

// section adds nothing for an empty body.
func (p *promptText) section(heading, body string) {
	if text := strings.TrimSpace(body); text != "" {
		fmt.Fprintf(p, "\n## %s\n\n%s\n", heading, text)
	}
}

func (p *promptText) describePlan(of *plan.Plan) {
	p.section("Goal of the plan", of.Goal)
	p.section("Constraints", bullets(of.Constraints))
	p.section("Interfaces", bullets(of.Interfaces))
	if len(of.Inputs) > 0 {
		p.section("What the plan was made from", "Read the parts of these files that bear on this work. They explain the lanes, and add nothing to what a lane must or may do.\n\n"+
			bullets(wording.Each(of.Inputs, escape.Code)))
	}
}

// prompt is all that a model is told.
func (t *attempt) prompt() string {
	var p promptText
	p.WriteString("# " + t.title + "\n\n")
	t.brief(&p, t.describeCommands())
	p.section("Network", describeNetwork(t.Config))
	if text := t.instructions.skills[t.skill]; text != "" {
		p.section("Skill", "Use the skill "+t.skill+":\n\n"+escape.Fence(text, "markdown"))
	} else if t.skill != "" {
		p.section("Skill", "Use this skill, if you have it: "+t.skill)
	}
	if t.instructions.text != "" {
		p.section("The repository's instructions for agents", "Follow these, where they do not go against the rules at the top.\n\n"+escape.Fence(t.instructions.text, "markdown"))
	}
	if t.refused != nil {
		p.section("Repair", describeRepair(t.refused))
	} else if t.resumed {
		p.section("Unfinished work", "The last try was cut short, and its edits are in the working tree. Check them, keep what is right, and finish the work. "+
			"Your reply must cover those edits too.")
	}
	p.section("Your reply", t.describeAccount())
	return strings.ToValidUTF8(p.String(), "\uFFFD")
}

func describeRepair(f *failure) string {
	text := "This work has had a try, and its changes are in the working tree. Your reply must cover those too.\n\n" + f.repair + "\n"
	if f.command == "" {
		return text + "\nWhat was wrong:\n\n" + escape.Fence(f.problem, "text")
	}
	return text + describeOutput(f.command, f.output)
}

// describeAccount names only the keys that this work has a use for.
func (t *attempt) describeAccount() string {
	var optional []string
	switch {
	case t.Order.Fix().Requested:
		if len(t.feedback().Threads) > 0 {
			optional = append(optional, repliesKey)
		}
		optional = append(optional, `"rebuttal": why nothing needs to change, if you changed no file at all.`)
	case t.lane == nil:
		optional = append(optional, `"rebuttal": which findings are false, with the evidence. Another reviewer will weigh it.`)
	default:
		optional = append(optional, `"not_needed": why the lane is complete although you changed nothing, or did not create a file that it lists. Reviewers must agree.`)
	}
	if state.MayCorrect(t.report.Plan) {
		optional = append(optional, `"corrections": [{"command": "as given above, word for word", "corrected": "…", "reason": "…"}], for a verify command that no right `+
			`work could pass, as with a flag that does not exist or a path on its author's machine. Yours then runs in its place. Reviewers must accept it as no weaker.`)
	}
	stops := []string{
		`"question": a decision that the plan leaves open, where a wrong guess would be costly. Give the choices.`,
		`"blocker": what makes the work impossible as planned.`,
	}
	if !run.MayStray(t.report, t.scope) {
		stops = append(stops, `"needs_files": a list of the other paths that the work must write. Say why in the summary.`)
	}
	return `End with one JSON object, and leave out the keys that you have no use for:

    {"summary": "what you did, in a few sentences, with the names that later work will need",
     "deviations": ["where you departed from the plan, and why"],
     "discoveries": ["what you noticed outside your work that someone should know"]}

Add these only where they apply:

` + bullets(optional) + `
If you cannot finish, stop and add one of these keys. A person will read it, and your changes are dropped.

` + bullets(stops)
}

const openScope = `That list is a forecast. Write other files too where this work needs it, as for a caller, a fixture or an
export; reviewers will judge each. If you delete a file that is not listed, or write more than %d such files,
the work waits for a maintainer.`

// describeScope says what work on these lanes may write.
func (j *job) describeScope(ids []string) string {
	closed := "The plan, .github/ and agents' settings are closed to you."
	if allowed := j.Config.AllowProtected; len(allowed) > 0 {
		closed += " The exceptions are " + strings.Join(allowed, ", ") + "."
	}
	if frozen := j.Config.FrozenPaths; len(frozen) > 0 {
		closed += " These paths are frozen: " + strings.Join(frozen, ", ") + "."
	}
	var files []string
	for _, lane := range j.lanesNamed(ids) {
		if lane.Unscoped() {
			return "Any that the work needs. " + closed
		}
		files = slices.Concat(files, lane.Files, j.Order.Allowed()[lane.ID])
	}
	switch {
	case len(files) == 0:
		return "None. A change to any file stops the work."
	case run.MayStray(j.report, ids):
		return bullets(plan.Distinct(files)) + "\n" + fmt.Sprintf(openScope, ledger.MaxUnlisted) + "\n" + closed
	}
	return bullets(plan.Distinct(files)) + "\nA manifest's lock file counts with it. A change to any other file stops the work."
}

func (t *attempt) describeCommands() string {
	var parts []string
	commands := t.ownCommands()
	if len(commands) > 0 {
		parts = append(parts, "When you finish, each of these is run from the root of the repository, and must pass. "+
			"What they write is part of your work, except for new files that are not listed above.\n")
	}
	for _, command := range commands {
		if slices.Contains(t.report.ProjectCheck, command) {
			parts = append(parts, "The next one is the project's own check, and cannot be corrected:\n")
		}
		parts = append(parts, escape.Fence(command, "sh"))
	}
	if slices.ContainsFunc(t.corrected(t.earlier), func(command string) bool { return !slices.Contains(commands, command) }) {
		parts = append(parts, "The commands of earlier lanes are run again too. You will be told if one fails.\n")
	}
	return strings.Join(parts, "\n")
}

func describeNetwork(cfg *config.Config) string {
	var services string
	if len(cfg.Services) > 0 {
		services = "These services are up on localhost, so do not start or stop them: " + cfg.DescribeServices() + ".\n"
	}
	if cfg.Jail == config.JailNone {
		return services + "It is not restricted."
	}
	downloads := cfg.PresetHosts()
	for _, registry := range cfg.Registries {
		downloads = append(downloads, registry.URL)
	}
	reach := "You can reach loopback, and only these hosts, through the proxy in HTTPS_PROXY.\n"
	if len(downloads) > 0 {
		reach += "For downloads only, with any token added for you: " + strings.Join(downloads, ", ") + ".\n"
	}
	if open := cfg.OpenHosts(); len(open) > 0 {
		reach += "For any request: " + strings.Join(open, ", ") + ".\n"
	}
	if len(cfg.Network)+len(cfg.Registries) == 0 {
		reach = "There is none, but for loopback, so you cannot install or download anything. "
	}
	return reach + services + "Docker and other services are out of reach. Do not spend time on getting round that."
}

func describeOutput(command, output string) (text string) {
	if command != "" {
		text = "\nThe command:\n\n" + escape.Fence(command, "sh")
	}
	if output != "" {
		text += "\nThe end of its output:\n\n" + escape.Fence(output, "text")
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
