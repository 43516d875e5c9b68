// Command bench measures Planlane against the stand-ins. It is not part of a release.
package main

import (
	"os"

	"planlane/testkit/bench"
)

func main() { os.Exit(bench.Main(os.Args[1:], os.Stdout, os.Stderr)) }
