// Command planlane checks, reviews and runs implementation plans.
package main

import (
	"os"

	"planlane/cmd/planlane/internal/cli"
)

func main() { os.Exit(cli.Main()) }
