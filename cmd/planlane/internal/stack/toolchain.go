package stack

import (
	"cmp"
	"regexp"

	"golang.org/x/mod/semver"

	"planlane/action"
)

// toolchain is a program that a workflow step installs. With no version, it is the current release.
type toolchain struct{ program, version string }

var versionNumber = regexp.MustCompile(`(\d+(?:\.\d+){0,2})`)

// newerThan counts any numbered version as newer than none, so that a project which states one gets it.
func (t toolchain) newerThan(other toolchain) bool {
	return semver.Compare("v"+find(versionNumber, t.version), "v"+find(versionNumber, other.version)) > 0
}

func (t toolchain) step() action.SetupStep {
	switch t.program {
	case "go":
		return action.SetupStep{Uses: "actions/setup-go@v6", With: map[string]string{"go-version": cmp.Or(t.version, "stable"), "cache": "false", "check-latest": "true"}}
	case "node":
		return action.SetupStep{Uses: "actions/setup-node@v6", With: map[string]string{"node-version": cmp.Or(t.version, "lts/*"), "package-manager-cache": "false"}}
	case "python":
		return action.SetupStep{Uses: "actions/setup-python@v6", With: map[string]string{"python-version": cmp.Or(t.version, "3.x")}}
	case "java":
		return action.SetupStep{Uses: "actions/setup-java@v5", With: map[string]string{"distribution": "temurin", "java-version": cmp.Or(t.version, "21")}}
	case "cargo":
		channel := cmp.Or(t.version, "stable")
		return action.SetupStep{Run: "rustup toolchain install " + channel + " --no-self-update && rustup default " + channel}
	case "uv", "poetry":
		return action.SetupStep{Run: "python -m pip install " + t.program}
	case "yarn":
		if isModernYarn(t.version) {
			return action.SetupStep{Run: "npm install --global @yarnpkg/cli-dist@" + t.version}
		}
	}
	return action.SetupStep{Run: "npm install --global " + t.program + "@" + cmp.Or(t.version, "latest")}
}
