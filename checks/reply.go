package checks

import (
	"fmt"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/ledger"
)

// NoPlanEvent stands for every command on a pull request with no plan, so that they get one reply in all.
const NoPlanEvent = "no-plan"

const replyMarkerStart = "<!-- reply to "

// ReplyMarker ends the reply to an event, so that it is posted once.
func ReplyMarker(event string) string { return replyMarkerStart + event + " -->" }

// NoPlanReply answers commands on a pull request with no plan.
func NoPlanReply() string {
	return "This pull request adds or changes no plan, so there is nothing for the command to act on. Push a plan first, or a maintainer can comment " +
		escape.Code(command.Plan.With()) + " to have one written, or " + escape.Code(command.Use.With("PATH")) + " to run one from the base branch.\n\n" + ReplyMarker(NoPlanEvent)
}

// Reply answers the commands of one event. It is "" if they need no words.
func Reply(commands []ledger.Command) string {
	var body page
	for _, c := range commands {
		switch {
		case c.Reply != "":
			what := "command"
			if c.Verb != "" {
				what = escape.Code(string(c.Verb))
			}
			// The login is GitHub's word, not the user's, and they asked.
			body.block(fmt.Sprintf("@%s, your %s was refused. %s", c.Actor, what, escape.Phrase(c.Reply)))
			if c.Retry != "" {
				body.block(escape.Fence(c.Retry, "text"))
			}
		case c.Verb == command.Help && c.Effect == ledger.Accepted:
			body.block(help())
		}
	}
	if body.Len() == 0 {
		return ""
	}
	return body.String() + ReplyMarker(commands[0].Event)
}

// ReplyInWords is Reply for commands that get no reaction, so it also names those that were accepted.
func ReplyInWords(commands []ledger.Command) string {
	if len(commands) == 0 {
		return ""
	}
	var body page
	for _, c := range commands {
		if c.Effect == ledger.Accepted {
			body.block(fmt.Sprintf("@%s, your %s was accepted.", c.Actor, escape.Code(string(c.Verb))))
		}
	}
	if rest := Reply(commands); rest != "" {
		return body.String() + rest
	}
	return body.String() + ReplyMarker(commands[0].Event)
}

// Reaction is the reaction to a comment with these commands.
func Reaction(commands []ledger.Command) string {
	for _, c := range commands {
		if c.Effect != ledger.Accepted {
			return "confused"
		}
	}
	return "+1"
}

func help() string {
	var writers, maintainers strings.Builder
	for _, spec := range command.Specs {
		list := &writers
		if spec.Maintainer {
			list = &maintainers
		}
		fmt.Fprintf(list, "- `%s` %s", spec.Usage(), spec.Summary)
		if spec.Labelled {
			fmt.Fprintf(list, " Label: `%s`.", spec.Verb.Label())
		}
		list.WriteString("\n")
	}
	return "**With write access**\n\n" + writers.String() + "\n**For maintainers**\n\n" + maintainers.String()
}
