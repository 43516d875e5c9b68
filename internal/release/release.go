// Package release tells a program which build it is.
package release

import "runtime/debug"

// The release build sets these with the linker's -X flag: see .goreleaser.yaml.
var version, action string

// Version returns the release's tag, such as v1.2.3. For any other build it
// returns what the go command recorded about the checkout, or "(devel)".
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Action returns the address of this release's GitHub Action, as
// OWNER/REPO@REF. It is empty in any other build, because the source does not
// say where it is hosted, and a guess could name a repository that anyone may claim.
func Action() string { return action }
