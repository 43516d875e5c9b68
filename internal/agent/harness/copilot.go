package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"planlane/catalog"
)

func init() {
	adapters[catalog.Copilot] = adapter{
		install:        installFromNPM,
		bin:            "node_modules/@github/copilot-*",
		invoke:         invokeCopilot,
		read:           func(stdout []byte) (transcript, *Error) { return readEvents(stdout, foldCopilot) },
		sessionID:      uuid,
		resume:         func(id string) []string { return []string{"copilot", "--resume", id} },
		stateVariables: []string{"COPILOT_HOME", "COPILOT_CACHE_HOME"},
		loginVariables: []string{"COPILOT_HOME"},
	}
}

func invokeCopilot(s *session) (invocation, error) {
	// The tools left out call other models or GitHub, or load the checkout's skills.
	tools := map[mode][]string{
		probing: {"--available-tools=view"},
		reading: {"--available-tools=view,grep,rg,glob", "--deny-tool=write", "--deny-tool=shell"},
		editing: {"--available-tools=view,grep,rg,glob,create,edit,apply_patch,bash,read_bash,stop_bash,list_bash", "--allow-all-paths", "--allow-all-urls"},
	}
	// Without --trust-folder, it loads none of the checkout's hooks, MCP servers and settings.
	return invocation{args: slices.Concat(
		[]string{"--model", s.Model.ID, "--output-format", "json", "--allow-all-tools", "--no-ask-user"},
		[]string{"--no-custom-instructions", "--disable-builtin-mcps", "--no-auto-update", "--no-remote-export", "--disable-client-telemetry"},
		flag("--reasoning-effort", s.Effort), tools[s.mode],
	)}, nil
}

type copilotEvent struct {
	Type string
	// Data has a shape for each type.
	Data      json.RawMessage
	SessionID string
	ExitCode  int
}

func foldCopilot(t *transcript, e copilotEvent) {
	switch e.Type {
	case "assistant.message":
		var message struct {
			Content      string
			ToolRequests []json.RawMessage
		}
		if json.Unmarshal(e.Data, &message) != nil {
			t.failure = "an assistant event holds no message"
		}
		t.text = message.Content
		t.tools += len(message.ToolRequests)
		t.complete = false
	case "session.error":
		var problem struct{ Message string }
		_ = json.Unmarshal(e.Data, &problem) // The failure stands without its reason.
		t.failure = cmp.Or(problem.Message, "no reason given")
	case "result":
		t.session = e.SessionID
		t.complete = true
		if e.ExitCode != 0 {
			t.failure = cmp.Or(t.failure, fmt.Sprintf("exit code %d", e.ExitCode))
		}
	}
}
