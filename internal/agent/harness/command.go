package harness

import (
	"strconv"
	"unicode/utf8"
)

// command is any program that reads a prompt, calls the gateway, prints its answer and exits 0.
var command = adapter{
	invoke: func(s *session) (invocation, error) {
		return invocation{
			args: s.Model.Command[1:],
			env: append(s.providerEnv(),
				"PLANLANE_GATEWAY_URL="+s.url(),
				"PLANLANE_GATEWAY_TOKEN="+s.gateway.Token,
				"PLANLANE_API="+string(s.Model.API),
				"PLANLANE_MODEL="+s.Model.ID,
				"PLANLANE_EFFORT="+s.Effort,
				"PLANLANE_READ_ONLY="+strconv.FormatBool(s.mode != editing),
			),
		}, nil
	},
	read: func(stdout []byte) (transcript, *Error) {
		if !utf8.Valid(stdout) {
			return transcript{}, notUTF8()
		}
		return transcript{text: string(stdout), complete: true}, nil
	},
}
