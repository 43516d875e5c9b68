package checks

import (
	"fmt"

	"planlane/engine/escape"
	"planlane/engine/ledger"
)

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
