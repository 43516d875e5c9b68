package gate

import (
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// Ask is a maintainer's wave, run or verify command that still stands.
type Ask struct {
	*ledger.Command
	// Latest is that command, or the one that last resumed it after a setback.
	Latest *ledger.Command
	// Served is set, by NewProgress, once a wave command has had its wave. Its reviews and fixes may still follow.
	Served bool
}

// Serves reports whether lanes may start under the request.
func (a *Ask) Serves() bool { return a != nil && !a.Served && a.Verb != command.Verify }

// mayFix reports whether a model may be paid to mend what is there. Under verify, people wrote it, so only on a retry.
func (a *Ask) mayFix() bool {
	return a != nil && (a.Verb != command.Verify || a.Latest.Verb == command.Retry)
}

// asked returns the wave, run or verify command that no stop has followed, or nil.
func asked(f *Facts) *ledger.Command {
	if c := f.Record.Last(command.Wave, command.Run, command.Verify, command.Stop); c != nil && c.Verb != command.Stop {
		return c
	}
	return nil
}

// Resumable reports whether there is a request for this plan that a retry could take up again.
func Resumable(f *Facts) bool {
	c := asked(f)
	return c != nil && f.onThisPlan(c) && f.Record.Last(command.Wave, command.Run, command.Verify, command.Dismiss) == c
}

// LastRequest returns the latest command that makes or renews a request, or nil.
func LastRequest(record *ledger.Record) *ledger.Command {
	return record.Last(command.Wave, command.Run, command.Verify, command.Retry, command.Allow, command.Skip, command.Done)
}

// Request returns the request that stands on the current revision, or nil. It lapses with its
// revision, on stop and with its maker's role, and retry, allow, skip and done each renew it.
func Request(f *Facts) *Ask {
	if !Resumable(f) {
		return nil
	}
	ask := &Ask{Command: asked(f), Latest: LastRequest(f.Record)}
	if ask.Latest.Revision != f.Record.Current().Number || f.People[ask.Latest.Actor].Role < f.Config.Dispatch {
		return nil
	}
	return ask
}

func requested(f *Facts) Verdict {
	if NewProgress(f).request.Serves() {
		return verdict(Passed, "Dispatch was asked for.")
	}
	return unrequested(f)
}

func unrequested(f *Facts) Verdict {
	left := 0
	for _, wave := range NewProgress(f).Left(Any) {
		left += len(wave.Lanes())
	}
	if left == 0 {
		return verdict(Waiting, "Waiting for %s to verify the lanes.", f.Maintainer()).then("Comment", command.Verify.With())
	}
	return verdict(Waiting, "Waiting for %s to run %s.", f.Maintainer(), wording.Count(left, "lane")).
		then("Add the label "+command.Run.Label()+" ("+command.Wave.Label()+" for one wave), or comment", command.Run.With())
}

// again spells the command that repeats the last request.
func again(f *Facts) string {
	if c := asked(f); c != nil && f.onThisPlan(c) {
		return c.Spell()
	}
	return command.Verify.With()
}
