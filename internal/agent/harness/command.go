package harness

import (
	"strconv"
	"unicode/utf8"

	"planlane/catalog"
)

// A command is any program that reads a prompt, calls the gateway, prints its answer and exits 0.
func init() {
	adapters[catalog.Command] = adapter{invoke: invokeCommand, read: readCommand, loadSkill: loadSkillInCommand}
}

func invokeCommand(s *session) (invocation, error) {
	return invocation{args: s.Model.Command[1:], env: []string{
		"PLANLANE_GATEWAY_URL=" + s.url(),
		"PLANLANE_GATEWAY_TOKEN=" + s.gateway.Token,
		"PLANLANE_API=" + string(s.Model.API),
		"PLANLANE_MODEL=" + s.Model.ID,
		"PLANLANE_EFFORT=" + s.Effort,
		"PLANLANE_READ_ONLY=" + strconv.FormatBool(s.mode != editing),
	}}, nil
}

func loadSkillInCommand(s *session, call *invocation) {
	roles := object{}
	for _, role := range s.skill.Roles {
		bound := s.sessionOf(role)
		roles[role.Name] = object{"model": role.Model.ID, "api": role.Model.API, "url": bound.url(), "token": bound.gateway.Token}
	}
	call.env = append(call.env, "PLANLANE_SKILL="+s.skill.Folder, "PLANLANE_ROLES="+roles.String())
}

func readCommand(stdout []byte) (transcript, *Error) {
	if !utf8.Valid(stdout) {
		return transcript{}, notUTF8()
	}
	return transcript{text: string(stdout), complete: true}, nil
}
