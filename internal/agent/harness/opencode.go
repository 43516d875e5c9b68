package harness

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"

	"planlane/catalog"
)

func init() {
	adapters[catalog.OpenCode] = adapter{
		install: installFromNPM,
		bin:     "node_modules/opencode-*/bin",
		invoke:  invokeOpenCode,
		read:    readOpenCode,
		// It runs a project's plugins even with --pure and OPENCODE_DISABLE_PROJECT_CONFIG.
		startsOutside: true,
		sessionID:     regexp.MustCompile(`^ses_[A-Za-z0-9]{1,100}$`),
		resume:        func(id string) []string { return []string{"opencode", "run", "-s", id} },
		loadSkill:     loadSkillInOpenCode,
		providerNames: map[string]string{"bedrock": "amazon-bedrock"},
	}
}

// openCodeProviders holds OpenCode's name, client package and URL suffix for each API.
var openCodeProviders = map[catalog.API]struct{ name, npm, suffix string }{
	catalog.Messages:        {"anthropic", "@ai-sdk/anthropic", "/v1"},
	catalog.Responses:       {"openai", "@ai-sdk/openai", ""},
	catalog.Chat:            {"gateway", "@ai-sdk/openai-compatible", ""},
	catalog.GenerateContent: {"google", "@ai-sdk/google", "/v1beta"},
	catalog.Bedrock:         {"amazon-bedrock", "@ai-sdk/amazon-bedrock", ""},
}

func invokeOpenCode(s *session) (invocation, error) {
	permission := object{"*": "deny"}
	allowed := map[mode][]string{
		reading: {"read", "grep", "glob", "list"},
		editing: {"read", "grep", "glob", "list", "edit", "bash", "external_directory"},
	}
	if s.mode == reading {
		permission["external_directory"] = object{s.Dir + "/*": "allow"}
	}
	for _, tool := range allowed[s.mode] {
		permission[tool] = "allow"
	}
	settings := object{"share": "disabled", "snapshot": false, "formatter": false, "lsp": false, "permission": permission}
	call := invocation{files: map[string]string{}, env: []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_PROJECT_CONFIG=1"}}

	provider := openCodeProviders[s.Model.API]
	if s.gateway != nil {
		settings["provider"] = object{provider.name: s.openCodeProvider()}
		call.env = append(call.env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true")
	} else if s.Model.API == catalog.Chat {
		provider.name = s.Model.Provider
	}
	call.env = append(call.env, "OPENCODE_CONFIG_CONTENT="+settings.String())
	// With a title given, it does not ask a second model for one.
	call.args = append([]string{"run", "--format", "json", "--pure", "--title", "planlane", "-m", provider.name + "/" + s.Model.ID}, flag("--variant", s.Effort)...)
	return call, nil
}

// openCodeProvider is the entry of OpenCode's settings that leads to the session's model, through its gateway.
func (s *session) openCodeProvider() object {
	client := openCodeProviders[s.Model.API]
	return object{
		"npm":     client.npm,
		"options": object{"baseURL": s.url() + client.suffix, "apiKey": s.gateway.Token},
		"models":  object{s.Model.ID: s.openCodeModel()},
	}
}

// OpenCode shortens a conversation as it nears these limits. Most current models have at least this much.
const (
	assumedContextTokens = 200_000
	assumedOutputTokens  = 32_000
)

// openCodeModel describes the session's model. OpenCode has a catalog of its own for the makers' APIs,
// but knows nothing of a model behind the chat API.
func (s *session) openCodeModel() object {
	model := object{}
	if s.Effort != "" {
		// Without this, it drops --variant for a model that it does not know.
		model["reasoning"] = true
	}
	if s.Model.API != catalog.Chat {
		return model
	}
	if s.Effort != "" {
		model["variants"] = object{s.Effort: object{"reasoningEffort": s.Effort}}
	}
	// A reviewer gets no limit, so that a large diff is never replaced by a summary while it still fits.
	if s.mode == editing {
		model["limit"] = object{"context": assumedContextTokens, "output": assumedOutputTokens}
	}
	return model
}

// loadSkillInOpenCode loads oh-my-openagent's plugin, which brings the skill and its subagents.
func loadSkillInOpenCode(s *session, call *invocation) {
	providers := object{}
	agents := object{}
	for _, role := range s.skill.Roles {
		name := "planlane-" + role.Model.Key
		providers[name] = s.sessionOf(role).openCodeProvider()
		agent := object{"model": name + "/" + role.Model.ID}
		if role.Model.Effort != "" {
			agent["variant"] = role.Model.Effort
		}
		agents[role.Name] = agent
	}
	call.files[".config/opencode/opencode.json"] = object{"plugin": []string{"file://" + filepath.ToSlash(s.skill.Root) + "/dist/index.js"}, "provider": providers}.String()
	// Its fallbacks would choose models that nobody selected, and its servers need the network.
	call.files[".omo/omo.jsonc"] = object{"[opencode]": object{
		"agents": agents, "model_fallback": false, "runtime_fallback": false, "auto_update": false, "telemetry": false,
		"model_capabilities": object{"enabled": false}, "disabled_hooks": []string{"comment-checker", "auto-update-checker"},
		"disabled_mcps": []string{"websearch", "context7", "grep_app", "lsp", "codegraph"},
	}}.String()
	// The plugin brings tools of its own, and puts its rules before a wildcard that would then deny them. The jail confines it.
	call.env = append(call.env, "OPENCODE_PERMISSION="+object{"*": "allow", "question": "deny"}.String())
	call.args = slices.DeleteFunc(call.args, func(argument string) bool { return argument == "--pure" })
}

type openCodeEvent struct {
	Type      string
	SessionID string
	Error     struct {
		Name string
		Data struct{ Message string }
	}
	Part struct {
		MessageID, Text, Reason string
		Time                    struct{ End int64 }
	}
}

func readOpenCode(stdout []byte) (transcript, *Error) {
	var step string
	var overflowed bool
	var stopsSinceError int
	return readEvents(stdout, func(t *transcript, e openCodeEvent) {
		t.session = cmp.Or(t.session, e.SessionID)
		current := step != "" && e.Part.MessageID == step && e.SessionID == t.session
		switch e.Type {
		case "step_start":
			step = e.Part.MessageID
			t.text = ""
			t.complete = false
			t.recovered = false
		case "text":
			if current && e.Part.Time.End > 0 {
				t.text += e.Part.Text
			}
		case "tool_use":
			t.tools++
		case "step_finish":
			step = ""
			t.complete = current && e.Part.Reason == "stop"
			if t.complete {
				stopsSinceError++
			}
			// After an overflow it writes a summary, goes on from that to its answer, and yet exits with 1.
			if t.complete && overflowed && stopsSinceError >= 2 {
				t.failure = ""
				t.recovered = true
			}
		case "error":
			overflowed = e.Error.Name == "ContextOverflowError"
			stopsSinceError = 0
			t.recovered = false
			t.failure = cmp.Or(e.Error.Data.Message, e.Error.Name, e.Type)
		}
	})
}
