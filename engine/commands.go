package engine

import (
	"fmt"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// maxOutsiderRefusals keeps someone with no rights from flooding the pull request and the ledger.
const maxOutsiderRefusals = 3

// applyCommands records each new command with its effect.
func (p *pass) applyCommands() {
	handled := p.Record.Handled()
	for _, event := range p.snapshot.Events {
		if handled[event.ID] {
			continue
		}
		handled[event.ID] = true
		for _, c := range event.Commands {
			if p.ignores(event.Actor) {
				break
			}
			entry := ledger.Command{
				Event: event.ID, Via: event.Via, Actor: event.Actor, At: event.At,
				Verb: c.Verb, Target: catalog.Redact(c.Target), Reason: catalog.Redact(c.Reason),
				Revision: p.Record.Current().Number, Effect: ledger.Accepted,
			}
			for _, name := range c.Names {
				entry.Names = append(entry.Names, catalog.Redact(name))
			}
			if p.apply(&entry, event, c); event.Via == command.ViaReview {
				// A native review may not be meant for Planlane at all.
				entry.Reply, entry.Retry = "", ""
			}
			p.Record.Commands = append(p.Record.Commands, entry)
			if entry.Verb == command.Use && entry.Effect == ledger.Accepted {
				p.observe()
			}
		}
	}
}

func refuse(entry *ledger.Command, format string, arguments ...any) {
	entry.Effect, entry.Reply = ledger.Refused, catalog.Redact(fmt.Sprintf(format, arguments...))
}

func (p *pass) apply(entry *ledger.Command, event command.Event, c command.Command) {
	if c.Problem != "" {
		refuse(entry, "%s", c.Problem)
		return
	}
	if why := p.mayGive(entry); why != "" {
		refuse(entry, "%s", why)
		return
	}
	// These only hold work back, so they count whenever they were given.
	switch c.Verb {
	case command.Help, command.Stop:
		return
	case command.Revoke:
		p.revoke(entry)
		return
	}
	switch {
	case p.Pull.Closed:
		refuse(entry, "This pull request is closed. Reopen it, then repeat the command.")
	case event.Via == command.ViaButton && p.countermanded(event):
		refuse(entry, "This was pressed before the last stop or revoke, and arrived after it. Press it again if you still mean it.")
	case c.Verb == command.Approve:
		p.approve(entry, event)
	case c.Verb == command.Plan && gate.Unplanned(p.facts):
		// No revision has been shown, as there has been none to show.
		p.plan(entry, event)
	case !p.givenOnRevision(event):
		refuse(entry, "This was given before Planlane showed %s, the current revision. Look it over, then repeat the command.", wording.Short(p.Record.Current().Commit()))
		entry.Retry = entry.Spell()
	case c.Verb == command.Review:
		p.review(entry)
	case c.Verb == command.Waive:
		p.waive(entry)
	case c.Verb == command.Use:
		if p.PlanAt(c.Target) == nil {
			refuse(entry, "%s is not one of this pull request's plans: %s.", c.Target, p.PlanPaths())
		}
	case c.Verb == command.Wave || c.Verb == command.Run || c.Verb == command.Verify:
		p.request(entry, event)
	case c.Verb == command.Retry || c.Verb == command.Skip || c.Verb == command.Done || c.Verb == command.Allow:
		p.recover(entry)
	case c.Verb == command.Plan:
		p.plan(entry, event)
	}
}

// countermanded reports whether a brake came after the event. A click's webhook can arrive days late.
func (p *pass) countermanded(event command.Event) bool {
	brake := p.Record.Last(command.Stop, command.Revoke)
	return brake != nil && event.At.Before(brake.At)
}

// mayGive returns why the actor may not give the command, or "".
func (p *pass) mayGive(entry *ledger.Command) string {
	spec, _ := entry.Verb.Spec()
	role := p.People[entry.Actor].Role
	switch {
	case entry.Verb == command.Approve:
		return gate.MayApprove(p.facts, entry.Actor)
	case entry.Verb == command.Revoke && gate.MayApprove(p.facts, entry.Actor) == "":
	case spec.Maintainer && role < p.Config.Dispatch:
		return fmt.Sprintf("The command %s needs %s access or higher, and %s lacks that permission. Ask %s.", entry.Verb, p.Config.Dispatch, entry.Actor, p.Maintainer())
	case role < config.RoleWrite:
		return fmt.Sprintf("The command %s needs write access, and %s lacks that permission. Ask someone who has it.", entry.Verb, entry.Actor)
	}
	return ""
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
	if p.People[actor].Role >= config.RoleWrite || gate.MayApprove(p.facts, actor) == "" {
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
