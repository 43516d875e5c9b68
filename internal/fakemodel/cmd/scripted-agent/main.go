// Command scripted-agent is the stand-in for an agent CLI.
package main

import (
	"os"

	"planlane/internal/fakemodel/agent"
)

func main() { os.Exit(agent.Main()) }
