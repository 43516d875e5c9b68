// Command planlane-app runs Planlane as a GitHub App.
package main

import (
	"os"

	"planlane/app"
)

func main() { os.Exit(app.Main()) }
