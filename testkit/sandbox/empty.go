package sandbox

import (
	"fmt"
	"strconv"

	"planlane/catalog"
	"planlane/testkit/fakemodel"
)

// keysEnvironment is the environment that `planlane init` names by default.
const keysEnvironment = "planlane"

// scriptedKeys are the built-in models that --empty can answer for.
var scriptedKeys = []string{"opus48", "sol"}

// newcomer is what --empty adds to the first line of --serve.
type newcomer struct {
	// Planlane is the program, and Action what to give init as --action.
	Planlane string `json:"planlane"`
	Action   string `json:"action"`
	// Config goes at the end of the config that init wrote.
	Config string `json:"config"`
}

func welcome(built tools, modelsURL string) *newcomer {
	const scripted = "models:\n" +
		"  opus48: {base_url: %[1]q, harness: command, command: [%[3]s]}\n" +
		"  sol: {base_url: %[2]q, api: chat, harness: command, command: [%[3]s]}\n"
	return &newcomer{built.planlane, actionName, fmt.Sprintf(scripted, modelsURL, modelsURL+"/v1", strconv.Quote(built.agent)) + noJail + shortTimeout}
}

// secrets are what jobs get, as NAME=VALUE. An empty repository has the built-in models' keys stored already.
func (s *sandbox) secrets() []string {
	if !s.empty {
		return []string{fakemodel.KeyEnv + "=" + fakemodel.Key}
	}
	var secrets []string
	for _, key := range scriptedKeys {
		name := catalog.Builtin()[key].KeyEnv
		s.github.SetSecret(keysEnvironment, name)
		secrets = append(secrets, name+"="+fakemodel.Key)
	}
	return secrets
}
