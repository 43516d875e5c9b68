package local

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"planlane/checks"
	"planlane/engine/escape"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/run"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// text gathers lines for a terminal. Whatever is put into one stays text.
type text struct{ strings.Builder }

func (t *text) line(format string, arguments ...any) {
	t.WriteString(escape.LogLine(fmt.Sprintf(format, arguments...)) + "\n")
}

// block shows every line of a text, the first after lead and the others below it.
func (t *text) block(lead, lines string) {
	for line := range strings.Lines(lines) {
		t.line("%s%s", lead, strings.TrimRight(line, "\r\n"))
		lead = strings.Repeat(" ", len(lead))
	}
}

func (t *text) commands(commands []string) {
	for _, command := range commands {
		t.block("      $ ", command)
	}
}

// section is left out if it has no commands.
func (t *text) section(heading string, commands []string) {
	if len(commands) > 0 {
		t.line("%s", heading)
		t.commands(commands)
	}
}

// Text says what the run would do, for the person to agree to.
func (p *Proposal) Text() (string, error) {
	var t text
	if err := p.describeStart(&t); err != nil {
		return "", err
	}
	t.line("")
	p.describeLanes(&t)
	t.line("")
	p.describeModels(&t)
	p.describeCost(&t)
	p.describeConfinement(&t)
	return t.String(), nil
}

func (p *Proposal) describeStart(t *text) error {
	h := p.host
	from := "HEAD"
	if h.start.resumes {
		from = "where it stopped"
	}
	t.line("%s runs on the branch %s, from %s (%s).", h.plan.Plan.Path, h.branch, from, wording.Short(h.head.id))
	if h.start.addsPlan {
		t.line("The plan is taken as it is in your work tree, and committed to that branch.")
	}
	if h.start.resumes && !h.repository.Contains(h.head.id, h.start.userHead) {
		t.line("Your HEAD has commits that the branch lacks. To use them, merge them into it, or delete it to start again.")
	}
	changed, err := h.repository.Uncommitted()
	changed = slices.DeleteFunc(changed, func(name string) bool { return slices.Contains(h.plan.Plan.Sources, name) })
	if len(changed) > 0 {
		t.line("You have uncommitted changes, which the lanes will not see: %s.", wording.List(changed))
	}
	return err
}

// describeLanes shows every command that the run may start with no agent.
func (p *Proposal) describeLanes(t *text) {
	s := p.state
	t.section("Set-up, before each job", s.Config.Setup)
	shown := slices.Clone(s.Plan.ProjectCheck)
	for title, wave := range checks.Stages(s) {
		if !s.Lane(wave.Jobs[0][0]).Wanted {
			t.line("%s: %s", title, wording.List(wave.Lanes()))
			continue
		}
		t.line("%s", title)
		for _, id := range wave.Lanes() {
			lane := s.Lane(id)
			t.line("  %s  %s", id, lane.Title)
			t.commands(lane.Commands)
			shown = append(shown, lane.Commands...)
		}
	}
	var again []string
	for _, lane := range s.Lanes {
		if lane.Done && lane.Wanted || lane.Landed {
			again = append(again, lane.Commands...)
		}
	}
	again = slices.DeleteFunc(plan.Distinct(again), func(command string) bool { return slices.Contains(shown, command) })
	t.section("Done already, and verified again: "+wording.List(s.IDs(func(l *state.Lane) bool { return l.Done })), again)
	t.section("The project's own check", s.Plan.ProjectCheck)
	if s.Reviewing() && !s.PlanReview.Verdict.Complete && len(rules.Unordered(s.Plan, s.Config)) > 0 {
		t.line("The plan does not say what every lane needs, so its reviewers may let more of them run side by side.")
	}
}

func (p *Proposal) describeModels(t *text) {
	describe := func(key string) string {
		model, found := p.host.access.models[key]
		switch {
		case !found:
			return key + " (cannot run here)"
		case model.onLogin:
			return fmt.Sprintf("%s (%s, on your login to %s)", key, model.ID, model.Harness)
		case model.KeyEnv == "":
			return fmt.Sprintf("%s (%s, by %s)", key, model.ID, model.Harness)
		}
		return fmt.Sprintf("%s (%s, by %s with %s)", key, model.ID, model.Harness, model.KeyEnv)
	}
	classes := p.state.Config.Classes
	t.block("Executors: ", strings.Join(wording.Each(classes.Executors, describe), "\n"))
	if !p.state.Reviewing() {
		t.line("Reviewers: none, so nothing will be reviewed.")
		return
	}
	t.block("Reviewers: ", strings.Join(wording.Each(classes.Reviewers, describe), "\n"))
}

func (p *Proposal) describeConfinement(t *text) {
	a := p.host.access
	logins := a.onLogin()
	if a.noJail == "" && len(logins) == 0 {
		t.line("Agents and commands run in the jail, and see no key.")
		return
	}
	if a.noJail != "" {
		t.line("")
		t.line("There is no jail: %s.", a.noJail)
		t.line("  - The set-up and the verify commands run as you, with your files and your network, and they run what the agents wrote.")
	}
	if len(logins) > 0 {
		t.line("")
		t.line("With no key, %s will run on the CLI's own login, which Planlane never reads. That gives up:", wording.List(logins))
		t.line("  - the caps on requests, tokens and dollars: only the time limit holds;")
		t.line("  - proof of which model answered: the CLI is taken at its word;")
		t.line("  - the jail around the agent, which gets your CLI's settings and can read its login.")
	}
	for _, key := range p.state.Config.Classes.Executors {
		switch model := a.models[key]; {
		case a.noJail == "" && !model.onLogin:
		case model.HasSandbox:
			t.line("  - %s can read all your files. Its own sandbox limits what it writes and its commands' network, if that can start here.", model.Harness)
		default:
			t.line("  - Nothing confines %s (%s): it can read and change all your files, and use the network.", key, model.Harness)
		}
	}
}

// describeCost promises a sum only for the models that the gateway meters in dollars.
func (p *Proposal) describeCost(t *text) {
	s := p.state
	limits := run.CurrentLimits(s)
	var inDollars, inTokens []string
	for _, key := range slices.Sorted(maps.Keys(p.host.access.models)) {
		switch model := p.host.access.models[key]; {
		case model.onLogin:
		case model.HasPrice():
			inDollars = append(inDollars, key)
		default:
			inTokens = append(inTokens, key)
		}
	}
	var lines []string
	if limits.Spent > 0 {
		lines = append(lines, wording.Dollars(limits.Spent)+" so far.")
	}
	if len(inDollars) > 0 {
		lines = append(lines, "The run "+checks.LimitWords(limits))
	}
	if len(inTokens) > 0 {
		caps := "no cap"
		if tokens := s.Config.PullBudget.Tokens; tokens > 0 {
			caps = "a cap of " + wording.Thousands(tokens) + " tokens"
		}
		lines = append(lines, fmt.Sprintf("No price is known for %s. The run has %s.", wording.List(inTokens), caps))
	}
	if logins := p.host.access.onLogin(); len(logins) > 0 {
		lines = append(lines, fmt.Sprintf("Nothing caps what %s uses on your login, but the %s that each lane may take.", wording.List(logins), wording.Span(s.Config.Budget.Timeout)))
	}
	t.block("Cost:      ", strings.Join(lines, "\n"))
}
