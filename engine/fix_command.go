package engine

import (
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
)

// These bound the text of one fix, which all goes into the record and the prompt.
const (
	maxThreadsBytes  = 48 << 10
	maxGuidanceBytes = 16 << 10
)

// FixAskers lists those whose fix command has yet to be handled. Only for such a command are logs read.
func FixAskers(s *Snapshot) (logins []string) {
	if s.Record == nil {
		return nil
	}
	handled := s.Record.Handled()
	for _, event := range s.Events {
		asks := slices.ContainsFunc(event.Commands, func(c command.Command) bool { return c.Verb == command.Fix })
		if asks && !handled[event.ID] {
			logins = append(logins, event.Actor)
		}
	}
	return logins
}

// fix records with the command all that its job will be told, so that no later edit changes that.
func (p *pass) fix(entry *ledger.Command, event command.Event) {
	s := p.state()
	if !passes(entry, gate.Fixable(s)) {
		return
	}
	guidance := entry.Reason
	if s.Fix.Unmet() && !strings.Contains(guidance, s.Fix.Reason) {
		// A second try, or the answer to a question, adds to what was asked.
		guidance = strings.TrimSpace(s.Fix.Reason + "\n\n" + guidance)
	}
	threads := s.OpenThreads(event.At)
	feedback := ledger.Feedback{Threads: fitThreads(threads), Checks: fitChecks(s.Pull.FailedChecks)}
	edited := slices.IndexFunc(feedback.Threads, func(t ledger.Thread) bool { return !t.EditedAt.Before(event.At) })
	switch {
	case s.Fix.Unmet() && s.Fix.Order != nil && s.Fix.Order.Open():
		refuse(entry, "A fix is already running. Ask again once it has ended.")
	case edited >= 0:
		refuse(entry, "A review comment on %s was edited after this command. Read it, then repeat the command.", feedback.Threads[edited].Path)
		entry.Retry = entry.Spell()
	case len(guidance) > maxGuidanceBytes:
		refuse(entry, "With that of the earlier tries, the guidance is over %d KiB long. Comment %s to drop those, then ask again.", maxGuidanceBytes>>10, command.Stop.With())
	case len(threads) > 0 && len(feedback.Threads) == 0:
		refuse(entry, "The review thread on %s is over %d KiB long. Resolve it, and say what to change after the command.", threads[0].Path, maxThreadsBytes>>10)
	case guidance == "" && len(feedback.Threads)+len(feedback.Checks) == 0:
		refuse(entry, "No check fails, and no review thread on the code, by someone with write access, waits for an answer. Say what to change:")
		entry.Retry = command.Fix.With("GUIDANCE")
	default:
		entry.Reason = guidance
		entry.Feedback = feedback
	}
}

// fitThreads redacts the threads, and takes as many as fit. None is cut, as a part of a request could mean something else.
func fitThreads(threads []ledger.Thread) (taken []ledger.Thread) {
	room := maxThreadsBytes
	for _, thread := range threads {
		size := 0
		for i, comment := range thread.Comments {
			thread.Comments[i].Text = escape.Plain(comment.Text)
			size += len(thread.Comments[i].Text)
		}
		if size <= room && len(taken) < ledger.MaxFixThreads {
			room -= size
			taken = append(taken, thread)
		}
	}
	return taken
}

// fitChecks redacts each log before it keeps the end, so that no cut can leave a part of a key.
func fitChecks(failed []ledger.FailedCheck) (taken []ledger.FailedCheck) {
	for _, check := range failed[:min(len(failed), ledger.MaxFixChecks)] {
		log := escape.Plain(check.Log)
		if extra := len(log) - ledger.MaxOutputBytes; extra > 0 {
			log = "…" + strings.ToValidUTF8(log[extra:], "")
		}
		taken = append(taken, ledger.FailedCheck{Name: escape.Label(check.Name, escape.MaxPhrase), Log: log})
	}
	return taken
}
