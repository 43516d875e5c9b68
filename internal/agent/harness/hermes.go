package harness

import (
	"cmp"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/sjson"

	"planlane/catalog"
)

const hermesConfig = ".hermes/config.yaml"

func init() {
	adapters[catalog.Hermes] = adapter{
		install:       installHermes,
		bin:           "venv/bin",
		invoke:        invokeHermes,
		read:          readHermes,
		startsOutside: true,
		sessionID:     regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,127}$`),
		resume:        func(id string) []string { return []string{"hermes", "chat", "--resume", id} },
		loadSkill:     loadSkillInHermes,
		// It can take over the logins of Codex and Claude Code.
		loginVariables: []string{"HERMES_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"},
		providerNames:  map[string]string{"openai": "openai-codex"},
	}
}

// installHermes takes the source, because the releases on PyPI lack the flags used here.
func installHermes(folder, release string) [][]string {
	_, tag, _ := strings.Cut(release, "@")
	return [][]string{
		{"git", "clone", "--quiet", "--depth", "1", "--branch", tag, "https://github.com/NousResearch/hermes-agent", "."},
		{"python3", "-m", "venv", "venv"},
		{filepath.Join(folder, "venv", "bin", "pip"), "install", "--quiet", "--editable", ".[anthropic,bedrock]"},
	}
}

var hermesModes = map[catalog.API]string{
	catalog.Messages:  "anthropic_messages",
	catalog.Responses: "codex_responses",
	catalog.Chat:      "chat_completions",
}

func invokeHermes(s *session) (invocation, error) {
	call := invocation{files: map[string]string{}}
	provider := providerName(s.Model, s.harness)
	if mode, custom := hermesModes[s.Model.API]; custom && s.gateway != nil {
		provider = "custom"
		// JSON is YAML.
		call.files[hermesConfig] = object{"model": object{
			"provider": provider, "default": s.Model.ID, "base_url": s.url(), "api_key": s.gateway.Token, "api_mode": mode,
		}}.String()
	}
	if s.mode != editing {
		// Its file tools come as one set, so their writes are sent out of harm's way.
		call.env = append(call.env, "HERMES_WRITE_SAFE_ROOT="+s.home)
	}
	tools := map[mode][]string{
		probing: {"--max-turns", "1"},
		reading: {"--toolsets", "file"},
		editing: {"--toolsets", "file,terminal", "--yolo"},
	}
	call.args = slices.Concat([]string{"chat", "--query-file", "-", "--oneshot", "--format", "stream-json", "--source", "tool", "--ignore-rules", "--provider", provider, "-m", s.Model.ID},
		flag("--reasoning", s.Effort), tools[s.mode])
	if !s.deadline.IsZero() {
		call.args = append(call.args, "--run-budget", strconv.Itoa(max(int(math.Ceil(time.Until(s.deadline).Seconds())), 1)))
	}
	return call, nil
}

func loadSkillInHermes(s *session, call *invocation) {
	call.args = append(call.args, "--skills", s.skill.Name)
	call.args[slices.Index(call.args, "--toolsets")+1] += ",skills"
	// Hermes looks for skills only below folders that its config names. With a fixed path and a plain value, Set cannot fail.
	call.files[hermesConfig], _ = sjson.Set(call.files[hermesConfig], "skills.external_dirs", []string{filepath.Join(s.skill.Root, "skills")})
}

type hermesEvent struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	ExitCode      *int   `json:"exit_code"`
	Text, Error   string
}

// readHermes takes no identity from the init event, which is written before any request.
func readHermes(stdout []byte) (transcript, *Error) {
	var opened string
	return readEvents(stdout, func(t *transcript, e hermesEvent) {
		t.complete = false
		switch e.Type {
		case "system":
			if e.Subtype == "init" {
				opened = e.SessionID
			}
		case "tool_use", "tool_result":
			t.tools++
		case "result":
			t.text = e.Text
			t.session = e.SessionID
			t.complete = opened != "" && e.SessionID == opened && e.ExitCode != nil
			if e.Error != "" || e.ExitCode != nil && *e.ExitCode != 0 {
				t.failure = cmp.Or(e.Error, "its result has a non-zero exit code")
			}
		}
	})
}
