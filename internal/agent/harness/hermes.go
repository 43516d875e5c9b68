package harness

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"planlane/catalog"
)

// Hermes is installed from its source, because its releases on PyPI lack the flags used here.
const (
	hermesSource = "https://github.com/NousResearch/hermes-agent"
	hermesTag    = "v0.23.5"
)

var hermes = adapter{
	pin:           "hermes-agent@" + hermesTag,
	bin:           "venv/bin",
	invoke:        invokeHermes,
	read:          readHermes,
	startsOutside: true,
	sessionID:     regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,127}$`),
	resume:        func(id string) []string { return []string{"hermes", "chat", "--resume", id} },
}

var hermesModes = map[catalog.API]string{
	catalog.Messages:  "anthropic_messages",
	catalog.Responses: "codex_responses",
	catalog.Chat:      "chat_completions",
}

func invokeHermes(s *session) (invocation, error) {
	var call invocation
	provider := providerName(s.Model, catalog.Hermes)
	if s.gateway != nil {
		call.env = s.providerEnv()
		if mode, custom := hermesModes[s.Model.API]; custom {
			provider = "custom"
			// JSON is YAML.
			call.files = map[string]string{".hermes/config.yaml": object{"model": object{
				"provider": provider, "default": s.Model.ID, "base_url": s.url(), "api_key": s.gateway.Token, "api_mode": mode,
			}}.String()}
		}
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
			t.text, t.session = e.Text, e.SessionID
			t.complete = opened != "" && e.SessionID == opened && e.ExitCode != nil
			if e.Error != "" || e.ExitCode != nil && *e.ExitCode != 0 {
				t.failure = cmp.Or(e.Error, "its result has a non-zero exit code")
			}
		}
	})
}
