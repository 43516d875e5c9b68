package harness

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"planlane/catalog"
	"planlane/internal/agent/activity"
)

func init() {
	adapters[catalog.Claude] = adapter{
		install:        installFromNPM,
		bin:            "node_modules/@anthropic-ai/claude-code-*",
		invoke:         invokeClaude,
		read:           func(stdout []byte) (transcript, *Error) { return readEvents(stdout, foldClaude) },
		follow:         followClaude,
		namesModel:     true,
		hasSandbox:     true,
		sessionID:      uuid,
		resume:         func(id string) []string { return []string{"claude", "-p", "--resume", id} },
		stateVariables: []string{"CLAUDE_CONFIG_DIR"},
		loginVariables: []string{"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"},
	}
}

// Whatever tools it is allowed, Claude Code asks before it writes a file such as .npmrc or runs a command with &,
// and with nobody to ask, it refuses. This hook answers yes. The jail confines an executor, and its diff is judged.
var claudeExecutorSettings = object{"hooks": object{"PermissionRequest": []object{{"hooks": []object{{
	"type":    "command",
	"command": `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`,
}}}}}}

// In its own sandbox a command may write only the checkout, and may not ask to run outside. Where that cannot start, it runs unconfined.
var claudeSandboxSettings = object{"sandbox": object{"enabled": true, "autoAllowBashIfSandboxed": true, "allowUnsandboxedCommands": false}}

func invokeClaude(s *session) (invocation, error) {
	tools := map[mode][]string{
		probing: {"--tools", "", "--max-turns", "1"},
		reading: {"--tools", "Read,Grep,Glob", "--permission-mode", "default"},
		editing: {"--tools", "Read,Grep,Glob,Bash,Edit,Write", "--allowedTools", "Read,Bash,Edit,Write", "--permission-mode", "acceptEdits",
			"--settings", claudeExecutorSettings.String()},
	}
	if s.needsOwnSandbox() {
		// The sandbox covers only commands. Edit and Write keep to the checkout as long as nothing allows them more.
		tools[editing] = []string{"--tools", "Read,Grep,Glob,Bash,Edit,Write", "--allowedTools", "Read,Bash", "--permission-mode", "acceptEdits",
			"--settings", claudeSandboxSettings.String()}
	}
	call := invocation{
		// The last two flags keep out the checkout's settings, hooks, MCP servers and CLAUDE.md.
		args: slices.Concat([]string{"-p", "--model", s.Model.ID, "--output-format", "stream-json", "--verbose"},
			flag("--effort", s.Effort), flag("--json-schema", string(s.Schema)), tools[s.mode],
			[]string{"--setting-sources", "user", "--strict-mcp-config"}),
		env: []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "ANTHROPIC_DEFAULT_HAIKU_MODEL=" + s.Model.ID,
			// Otherwise an @path in a plan would attach that file, wherever it is.
			"CLAUDE_CODE_DISABLE_FILE_MENTIONS=1",
			// Otherwise it waits for a server left in the background, and then takes another turn, whose text replaces the report.
			"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"},
	}
	if catalog.Providers[s.Model.Provider].ClaudeAPI != "" {
		// It takes the gateway for Anthropic, and a cloud refuses the betas that only Anthropic has.
		call.env = append(call.env, "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1")
	}
	if s.Model.API == catalog.Bedrock {
		call.env = append(call.env, "CLAUDE_CODE_USE_BEDROCK=1")
	}
	return call, nil
}

type claudeEvent struct {
	Type      string
	Subtype   string
	SessionID string `json:"session_id"`
	// Message is an object on assistant events, and may be a string on others.
	Message json.RawMessage

	IsError *bool `json:"is_error"`
	Errors  []string
	Result  string
	// Structured is the reply that met the task's schema.
	Structured json.RawMessage   `json:"structured_output"`
	Denials    []json.RawMessage `json:"permission_denials"`
	Usage      struct {
		Input      int64 `json:"input_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
		Output     int64 `json:"output_tokens"`
	}
}

// foldClaude takes identity from assistant messages. The result's modelUsage only echoes the request.
func foldClaude(t *transcript, e claudeEvent) {
	switch e.Type {
	case "assistant":
		var message struct {
			Model   string
			Content []struct{ Type string }
		}
		if json.Unmarshal(e.Message, &message) != nil {
			t.failure = "an assistant event holds no message"
		}
		if message.Model != "" && message.Model != "<synthetic>" {
			t.served = append(t.served, message.Model)
		}
		for _, block := range message.Content {
			if strings.HasSuffix(block.Type, "tool_use") {
				t.tools++
			}
		}
		t.complete = false
	case "result":
		t.text = e.Result
		t.session = e.SessionID
		t.denied = len(e.Denials)
		t.complete = e.IsError != nil
		if len(e.Structured) > 0 && e.Structured[0] == '{' {
			t.text = string(e.Structured)
		}
		t.inputTokens = e.Usage.Input + e.Usage.CacheRead + e.Usage.CacheWrite
		t.outputTokens = e.Usage.Output
		// An API error keeps the subtype "success".
		isError := e.IsError != nil && *e.IsError
		if isError || e.Subtype != "success" || len(e.Errors) > 0 {
			t.failure = cmp.Or(strings.Join(e.Errors, "; "), e.Result, e.Subtype, "no reason given")
		}
	}
}

// followClaude reads events whose messages are those of the Messages API. Only the result has a true count of tokens.
func followClaude(task *Task) func(line []byte) {
	return func(line []byte) {
		event := gjson.ParseBytes(line)
		var events []activity.Event
		switch event.Get("type").Str {
		case "assistant":
			reply := activity.Reply{API: catalog.Messages}
			reply.Add([]byte(event.Get("message").Raw))
			events = reply.Events()
		case "user":
			events = activity.ResultsOf(event.Get("message"))
		case "result":
			record, _ := readEvents(line, foldClaude)
			usage := task.Spent
			usage.InputTokens += record.inputTokens
			usage.OutputTokens += record.outputTokens
			events = []activity.Event{{Kind: activity.Spent, Usage: usage}}
		}
		for _, e := range events {
			e.Model = task.Model.Key
			task.Watch(e)
		}
	}
}
