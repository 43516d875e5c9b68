package harness

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"planlane/catalog"
)

func init() {
	adapters[catalog.Codex] = adapter{
		install: installFromNPM,
		bin:     "node_modules/.bin",
		invoke:  invokeCodex,
		read:    readCodex,
		// It loads a project's skills, trusted or not, and a $name in the prompt runs one.
		startsOutside: true,
		hasSandbox:    true,
		// Its own default for some models is low, which is too little for unattended work.
		effort:         "high",
		sessionID:      uuid,
		resume:         func(id string) []string { return []string{"codex", "exec", "resume", id, "--skip-git-repo-check"} },
		loginVariables: []string{"CODEX_HOME"},
		providerNames:  map[string]string{"openai": "openai-codex"},
	}
}

// A provider of its own keeps Codex from trying a WebSocket first.
const codexSettings = `model_provider = "gateway"
approval_policy = "never"
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
skills.include_instructions = false
# A login shell would reset PATH, and so lose the toolchains.
allow_login_shell = false
%s
[model_providers.gateway]
name = "gateway"
base_url = %q
env_key = "OPENAI_API_KEY"
wire_api = "responses"
`

func invokeCodex(s *session) (invocation, error) {
	// Codex's own sandbox cannot nest in the jail. Without one, it is what keeps a reviewer from writing.
	sandbox := "danger-full-access"
	switch {
	case s.needsOwnSandbox():
		sandbox = "workspace-write"
	case s.Launch == nil && s.mode != editing:
		sandbox = "read-only"
	}
	call := invocation{
		args:  []string{"exec", "--json", "--skip-git-repo-check", "--ignore-rules", "--sandbox", sandbox, "-m", s.Model.ID},
		files: map[string]string{},
	}
	if len(s.Schema) > 0 {
		call.files["schema.json"] = string(s.Schema)
		call.args = append(call.args, "--output-schema", filepath.Join(s.home, "schema.json"))
	}
	settings := []string{"project_doc_max_bytes = 0"}
	if s.Effort != "" {
		settings = append(settings, fmt.Sprintf("model_reasoning_effort = %q", s.Effort))
	}
	if s.mode == editing {
		// Its models patch by relative paths, so an executor must start in the checkout.
		skillsOff, err := codexSkillsOff(s.Dir)
		if err != nil {
			return call, err
		}
		settings = append(settings, skillsOff)
		call.inCheckout = true
	}
	if s.sharesHome() {
		// It runs the account's own shell, which may not be bash.
		settings = append(settings, fmt.Sprintf("shell_environment_policy.set.HOME = %q", s.Home))
	}
	if s.gateway != nil {
		call.files[".codex/config.toml"] = fmt.Sprintf(codexSettings, strings.Join(settings, "\n"), s.url())
	} else {
		// On a login the home is the user's own, and its config is not Planlane's to write.
		for _, setting := range settings {
			call.args = append(call.args, "-c", setting)
		}
	}
	call.args = append(call.args, "-")
	return call, nil
}

// codexSkillsOff returns the setting that turns off each skill in the checkout. Codex has no one switch for them all.
func codexSkillsOff(checkout string) (string, error) {
	skills, err := filesNamed(checkout, "SKILL.md")
	if err != nil {
		return "", err
	}
	var entries []string
	for _, path := range skills {
		if !utf8.ValidString(path) {
			return "", fmt.Errorf("the skill %q cannot be turned off, because its path is not UTF-8; rename it", path)
		}
		entries = append(entries, fmt.Sprintf("{path = %q, enabled = false}", path))
	}
	return "skills.config = [" + strings.Join(entries, ", ") + "]", nil
}

type codexEvent struct {
	Type     string
	ThreadID string `json:"thread_id"`
	Message  string
	Error    struct{ Message string }
	Item     struct{ Type, Text, Message, Status string }
	Usage    *struct{}
}

var codexReroute = regexp.MustCompile(`^model rerouted: \S+ -> (\S+)`)

func readCodex(stdout []byte) (transcript, *Error) {
	var started, inTurn, failed bool
	return readEvents(stdout, func(t *transcript, e codexEvent) {
		switch e.Type {
		case "thread.started":
			t.session = e.ThreadID
			started = true
		case "turn.started":
			t.text = ""
			t.complete = false
			inTurn = started
		case "error":
			t.failure = cmp.Or(e.Message, e.Type)
		case "turn.failed":
			t.failure = cmp.Or(e.Error.Message, e.Type)
			failed = true
		case "turn.completed":
			t.complete = inTurn && e.Usage != nil
			inTurn = false
			// Errors before a completed turn were retried and overcome.
			if t.complete && !failed {
				t.failure = ""
			}
		case "item.started", "item.completed":
			foldCodexItem(t, e, inTurn)
		}
	})
}

func foldCodexItem(t *transcript, e codexEvent, inTurn bool) {
	done := e.Type == "item.completed"
	switch {
	case e.Item.Type == "agent_message":
		if done && inTurn {
			t.text = e.Item.Text
		}
	case e.Item.Type == "error":
		if match := codexReroute.FindStringSubmatch(e.Item.Message); match != nil {
			t.served = append(t.served, match[1])
		}
	case slices.Contains([]string{"reasoning", "todo_list"}, e.Item.Type):
	case !done:
		t.tools++
	default:
		t.tools = max(t.tools, 1)
		if e.Item.Type == "file_change" && e.Item.Status == "failed" {
			t.denied++
		}
	}
}
