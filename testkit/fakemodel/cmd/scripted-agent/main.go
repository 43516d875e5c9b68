// Command scripted-agent is the stand-in for an agent CLI.
package main

import (
	"os"

	"planlane/testkit/fakemodel/agent"
)

func main() { os.Exit(agent.Main()) }
