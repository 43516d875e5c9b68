// Command sandbox runs Planlane against a stand-in GitHub and scripted models.
package main

import (
	"os"

	"planlane/testkit/sandbox"
)

func main() { os.Exit(sandbox.Main(os.Args[1:], os.Stdout, os.Stderr)) }
