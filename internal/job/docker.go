package job

import (
	"planlane/catalog/config"
	"planlane/engine/rules"
)

// dockerWayRound says what to do about a command that needs Docker.
func (r *runner) dockerWayRound() string {
	if r.local {
		return "start the container yourself with its port on localhost, add `services: {NAME: {ports: [PORT]}}` to " +
			config.Path + ", and take docker out of the command"
	}
	return rules.DockerWayRound
}
