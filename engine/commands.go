package engine

import (
	"fmt"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// maxOutsiderRefusals keeps someone with no rights from flooding the pull request and the ledger.
const maxOutsiderRefusals = 3

// A handler checks a command that its giver may give. It refuses the entry, or leaves it accepted and may put it in its stored form.
// What an accepted command then means is for state.Build to say.
type handler func(p *pass, entry *ledger.Command, event command.Event)

// handlers has one for each of command.Specs. A verb with none is refused.
var handlers = map[command.Verb]handler{
	command.Help:    accept,
	command.Stop:    accept,
	command.Revoke:  (*pass).revoke,
	command.Approve: (*pass).approve,
	command.Plan:    onShownPlan((*pass).plan),
	command.Dismiss: onShownRevision(accept),
	command.Review:  onShownRevision((*pass).review),
	command.Waive:   onShownRevision((*pass).waive),
	command.Use:     onShownPlan((*pass).use),
	command.Wave:    onShownRevision((*pass).request),
	command.Run:     onShownRevision((*pass).request),
	command.Verify:  onShownRevision((*pass).request),
	command.Fix:     onShownRevision((*pass).fix),
	command.Retry:   onShownRevision((*pass).retry),
	command.Skip:    onShownRevision((*pass).skip),
	command.Done:    onShownRevision((*pass).done),
	command.Allow:   onShownRevision((*pass).allow),
}

func accept(*pass, *ledger.Command, command.Event) {}

// onShownRevision refuses a command that its giver may have meant for an earlier revision.
func onShownRevision(handle handler) handler {
	return func(p *pass, entry *ledger.Command, event command.Event) {
		if p.givenOnRevision(event) {
			handle(p, entry, event)
			return
		}
		refuse(entry, "This was given before Planlane showed %s, the current revision. Look it over, then repeat the command.", wording.Short(p.Record.Current().Commit()))
		entry.Retry = entry.Spell()
	}
}

// onShownPlan is onShownRevision for a command that may bring the first plan. Until then there is no revision to show.
func onShownPlan(handle handler) handler {
	return func(p *pass, entry *ledger.Command, event command.Event) {
		if p.state().NeverPlanned {
			handle(p, entry, event)
		} else {
			onShownRevision(handle)(p, entry, event)
		}
	}
}

// applyCommands records each new command with its effect.
func (p *pass) applyCommands() {
	handled := p.Record.Handled()
	for _, event := range p.snapshot.Events {
		if handled[event.ID] {
			continue
		}
		handled[event.ID] = true
		for _, c := range event.Commands {
			if !p.ignores(event.Actor) {
				p.record(event, c)
			}
		}
	}
}

func (p *pass) record(event command.Event, c command.Command) {
	entry := ledger.Command{
		Event: event.ID, Via: event.Via, Actor: event.Actor, At: event.At,
		Verb: c.Verb, Target: catalog.Redact(c.Target), Reason: catalog.Redact(c.Reason),
		Revision: p.Record.Current().Number, Effect: ledger.Accepted,
	}
	for _, name := range c.Names {
		entry.Names = append(entry.Names, catalog.Redact(name))
	}
	if why := p.whyRefused(event, c); why != "" {
		refuse(&entry, "%s", why)
	} else {
		handlers[c.Verb](p, &entry, event)
		p.allowSpending(&entry)
	}
	if event.Via == command.ViaReview {
		// A native review may not be meant for Planlane at all.
		entry.Reply = ""
		entry.Retry = ""
	}
	p.Record.Commands = append(p.Record.Commands, entry)
	p.recordChanged()
	if entry.Verb == command.Use && entry.Effect == ledger.Accepted {
		p.observe()
	}
}

func refuse(entry *ledger.Command, format string, arguments ...any) {
	entry.Effect = ledger.Refused
	entry.Reply = catalog.Redact(fmt.Sprintf(format, arguments...))
}

// passes refuses the command unless the gate is open.
func passes(entry *ledger.Command, v gate.Verdict) bool {
	if !v.OK() {
		refuse(entry, "%s %s", v.Reason, v.Next)
		entry.Retry = v.Command
	}
	return v.OK()
}

// whyRefused applies the rules that hold for every verb. It returns "" if the command's handler is to decide.
func (p *pass) whyRefused(event command.Event, c command.Command) string {
	switch lacksRight := p.whyMayNotGive(event.Actor, c.Verb); {
	case c.Problem != "":
		return c.Problem
	case handlers[c.Verb] == nil:
		return "This release of Planlane cannot carry it out."
	case lacksRight != "":
		return lacksRight
	case c.Verb == command.Help || c.Verb.Effect() == command.Brakes:
		return ""
	case p.Pull.Closed:
		return "This pull request is closed. Reopen it, then repeat the command."
	case event.Via == command.ViaButton && p.brakedSince(event):
		return "This was pressed before the last stop or revoke, and arrived after it. Press it again if you still mean it."
	}
	return ""
}

// brakedSince reports whether a stop or a revoke came after the event. A click's webhook can arrive days late.
func (p *pass) brakedSince(event command.Event) bool {
	brake := p.state().LastBrake
	return brake != nil && event.At.Before(brake.At)
}

func (p *pass) whyMayNotGive(actor string, verb command.Verb) string {
	spec, _ := verb.Spec()
	switch {
	case verb == command.Approve:
		return p.WhyMayNotApprove(actor)
	case verb == command.Revoke && p.WhyMayNotApprove(actor) == "":
		return ""
	case spec.Maintainer && !p.IsMaintainer(actor):
		return lacksRole(&p.Facts, actor, verb)
	case p.People[actor].Role < config.RoleWrite:
		return fmt.Sprintf("The command %s needs write access, and %s lacks that permission. Ask someone who has it.", verb, actor)
	}
	return ""
}

func lacksRole(f *state.Facts, actor string, verb command.Verb) string {
	return fmt.Sprintf("The command %s needs %s access or higher, and %s lacks that permission. Ask %s.", verb, f.Config.Dispatch, actor, f.Maintainer())
}

// givenOnRevision reports whether the person could have seen the current revision when they acted.
func (p *pass) givenOnRevision(event command.Event) bool {
	rev := p.Record.Current()
	switch {
	case event.OnEarlierBase, event.Commit != "" && !rev.Has(event.Commit):
		return false
	case event.Via == command.ViaButton:
		return event.Revision == p.Record.Key()
	}
	// An event in the very second of showing came later: an earlier one was in
	// the snapshot that recorded the revision, when it was not yet shown.
	return !rev.ShownAt.IsZero() && !event.At.Before(rev.ShownAt)
}

// ignores reports whether the actor has no right here, and has been told so often enough.
func (p *pass) ignores(actor string) bool {
	if p.People[actor].Role >= config.RoleWrite || p.WhyMayNotApprove(actor) == "" {
		return false
	}
	refusals := 0
	for _, c := range p.Record.Commands {
		if c.Actor == actor && c.Effect == ledger.Refused {
			refusals++
		}
	}
	return refusals >= maxOutsiderRefusals
}
