package local

import (
	"context"
	"slices"
	"strings"

	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/state"
)

// Choice is one way to go on from a stop.
type Choice struct {
	// Verb names it, and is also the flag that makes it.
	Verb command.Verb
	// Target is the lane or the finding. It is "" if the choice is to try again as before.
	Target string
	// Paths are those to allow.
	Paths []string
	// again holds the commands of a choice with no target.
	again []command.Command
}

// Asks names the words that a person may add, or is "".
func (c Choice) Asks() string {
	switch {
	case c.Target == "" || c.Verb == command.Allow:
		return ""
	case c.Verb == command.Retry:
		return "guidance"
	}
	return "reason"
}

// Flag spells the choice for a shell.
func (c Choice) Flag() string {
	words := command.Quote(append([]string{c.Target}, c.Paths...)...) + " " + strings.ToUpper(c.Asks())
	return "--" + string(c.Verb) + " '" + strings.ReplaceAll(strings.TrimSpace(words), "'", `'\''`) + "'"
}

// Commands returns the choice, with a person's words, as commands to give.
func (c Choice) Commands(words string) []command.Command {
	if c.Target == "" {
		return c.again
	}
	if words == "" && c.Asks() == "reason" {
		words = NoReason
	}
	return []command.Command{{Verb: c.Verb, Target: c.Target, Names: c.Paths, Reason: words}}
}

// NoReason goes on record where a person gave none.
const NoReason = "no reason given"

// choices returns the ways to go on that the engine would accept.
func (h *Host) choices(ctx context.Context, d *engine.Decision) []Choice {
	s := d.State
	if d.Status.Command == "" {
		return nil
	}
	suggested := parseSuggestion(d.Status.Command)
	target := suggested.Target
	var wants []string
	if len(s.Failures) > 0 && len(s.Failures[0].Lanes) > 0 {
		// Of several lanes that failed, each is asked about in turn.
		lane := s.Failures[0].Lanes[0]
		target = lane.ID
		wants = s.StillWanted(lane)
	}
	if target == "" {
		return []Choice{{Verb: command.Retry, again: startAgain(s, lanesAskedFor(s))}}
	}

	var choices []Choice
	if len(wants) > 0 {
		choices = append(choices, Choice{Verb: command.Allow, Target: target, Paths: wants})
	}
	if suggested.Verb == command.Done {
		choices = append(choices, Choice{Verb: command.Done, Target: target})
	}
	choices = append(choices, Choice{Verb: command.Retry, Target: target})
	if s.Lane(target).ToDo() {
		choices = append(choices, Choice{Verb: command.Skip, Target: target})
	}
	choices = append(choices, Choice{Verb: command.Waive, Target: target})
	return slices.DeleteFunc(choices, func(c Choice) bool {
		_, refusal := h.try(ctx, c.Commands(""))
		return refusal != nil
	})
}

// parseSuggestion reads the comment that a verdict offers. The parser refuses a bare placeholder such as REASON, but not one with more after it.
func parseSuggestion(comment string) command.Command {
	line := strings.TrimPrefix(comment, command.Prefix)
	if parsed := command.ParseLine(line); parsed.Problem == "" {
		return parsed
	}
	return command.ParseLine(line + " …")
}

func lanesAskedFor(s *state.State) []string {
	if s.Run.Command == nil {
		return nil
	}
	return s.Run.Command.Names
}
