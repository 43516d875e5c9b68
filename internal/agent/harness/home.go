package harness

import (
	"fmt"
	"path/filepath"
	"strings"
)

// bashSettings is read by each bash that the CLI starts. Only a command string is the
// model's: a script may be the CLI's own launcher. What the command starts is left alone.
const bashSettings = `if [ -n "${BASH_EXECUTION_STRING-}" ]; then export HOME='%s'; unset BASH_ENV; fi` + "\n"

// sharesHome reports whether the model's commands get the task's home. On a login, they and the CLI have the user's.
func (s *session) sharesHome() bool {
	return s.Home != "" && s.mode == editing && s.gateway != nil && s.skill == nil
}

// shareHome gives the model's commands the task's home, with the caches and settings that a project's set-up left
// there. The CLI keeps its own state in a new one, so that nothing which the set-up wrote becomes its settings.
func (s *session) shareHome(call *invocation) {
	if variables := adapters[s.harness].stateVariables; variables != nil || s.harness.IsCustom() {
		for _, name := range variables {
			call.env = append(call.env, name+"="+filepath.Join(s.home, strings.ToLower(name)))
		}
		call.env = append(call.env, "HOME="+s.Home)
		return
	}
	if call.files == nil {
		call.files = map[string]string{}
	}
	call.files["bash-env"] = fmt.Sprintf(bashSettings, strings.ReplaceAll(s.Home, `'`, `'\''`))
	call.env = append(call.env, "BASH_ENV="+filepath.Join(s.home, "bash-env"), "SHELL="+FindProgram("bash", s.Getenv("PATH")))
}
