package harness

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

var gemini = adapter{
	pin:       "@google/gemini-cli@0.72.0",
	invoke:    invokeGemini,
	read:      readGemini,
	sessionID: uuid,
	resume:    func(id string) []string { return []string{"gemini", "--resume", id} },
}

func invokeGemini(s *session) invocation {
	// Without a terminal, the default mode offers no tool that writes.
	approval := "default"
	if s.mode == editing {
		approval = "yolo"
	}
	call := invocation{args: []string{"-m", s.Model.ID, "-o", "stream-json", "--skip-trust", "--approval-mode", approval}}
	if s.gateway != nil {
		call.env = s.providerEnv()
		call.files = map[string]string{".gemini/settings.json": object{
			"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
			"privacy":   object{"usageStatisticsEnabled": false},
			"telemetry": object{"enabled": false},
			"general":   object{"enableAutoUpdate": false},
		}.String()}
	}
	return call
}

type geminiEvent struct {
	Type                  string
	SessionID             string `json:"session_id"`
	Role, Content, Status string
	Error                 struct{ Message string }
	Stats                 struct{ Models map[string]struct{} }
}

func readGemini(stdout []byte) (transcript, *Error) {
	var text strings.Builder
	return readEvents(stdout, func(t *transcript, e geminiEvent) {
		switch e.Type {
		case "init":
			t.session = e.SessionID
		case "message":
			if e.Role == "assistant" {
				text.WriteString(e.Content)
				t.complete = false
			}
		case "tool_use":
			text.Reset()
			t.tools++
		case "result":
			// These names fall back to the request, so they can show a swap but never prove there was none.
			t.text, t.served, t.complete = text.String(), slices.Sorted(maps.Keys(e.Stats.Models)), true
			if e.Status != "success" {
				t.failure = cmp.Or(e.Error.Message, "no reason given")
			}
		}
	})
}
