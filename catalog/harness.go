package catalog

import "slices"

// Harness is an agent CLI, by the name of its program.
type Harness string

// Command is the user's own program, which reads a prompt and calls the gateway.
const (
	Claude   Harness = "claude"
	Codex    Harness = "codex"
	Gemini   Harness = "gemini"
	OpenCode Harness = "opencode"
	Hermes   Harness = "hermes"
	Copilot  Harness = "copilot"
	Command  Harness = "command"
)

// harnessTable has a row for each adapter in internal/agent/harness. The first row that speaks an API is its default.
var harnessTable = []struct {
	name Harness
	// release is the one that jobs install and that the tests run.
	release string
	apis    []API
	// settings are the paths in a repository that configure it.
	settings []string
}{
	{Claude, "@anthropic-ai/claude-code@2.1.358", []API{Messages, Bedrock}, []string{".claude", ".mcp.json"}},
	{Codex, "@openai/codex@0.177.4", []API{Responses}, []string{".codex"}},
	{Gemini, "@google/gemini-cli@0.72.0", []API{GenerateContent}, []string{".gemini"}},
	{OpenCode, "opencode-ai@1.19.5", APIs, []string{".opencode", "opencode.json", "opencode.jsonc"}},
	{Hermes, "hermes-agent@v0.23.5", []API{Messages, Responses, Chat, Bedrock}, []string{".hermes"}},
	{Copilot, "@github/copilot@1.0.102", []API{CopilotAPI}, []string{".copilot"}},
	{Command, "", APIs, nil},
}

// Harnesses returns the harnesses that speak all these APIs, the default first.
func Harnesses(apis ...API) (names []Harness) {
	for _, row := range harnessTable {
		if !slices.ContainsFunc(apis, func(api API) bool { return !slices.Contains(row.apis, api) }) {
			names = append(names, row.name)
		}
	}
	return names
}

// HarnessSettings returns the paths that configure any harness. Lanes may not write them.
func HarnessSettings() (paths []string) {
	for _, row := range harnessTable {
		paths = append(paths, row.settings...)
	}
	return paths
}

// IsCustom reports whether the program is the user's own, which Planlane neither installs nor configures.
func (h Harness) IsCustom() bool { return h == Command }

// Release returns the pinned release as PACKAGE@VERSION. It is empty for a custom harness.
func (h Harness) Release() string {
	for _, row := range harnessTable {
		if row.name == h {
			return row.release
		}
	}
	return ""
}
