package harness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"planlane/catalog"
)

func init() {
	adapters[catalog.Gemini] = adapter{
		install: installFromNPM,
		bin:     "node_modules/.bin",
		invoke:  invokeGemini,
		read:    readGemini,
		// A .gemini/.env in its working directory can replace its system prompt.
		startsOutside:   true,
		instructionFile: "GEMINI.md",
		sessionID:       uuid,
		resume:          func(id string) []string { return []string{"gemini", "--resume", id} },
	}
}

func invokeGemini(s *session) (invocation, error) {
	call := invocation{args: []string{"-m", s.Model.ID, "-o", "stream-json"}}
	switch s.mode {
	case probing:
		call.args = append(call.args, "--skip-trust")
	case reading:
		// Only restricted mode leaves GEMINI.md unread. It would also deny an executor git and rm.
		call.env = []string{"GEMINI_RESTRICTED_MODE=true"}
	case editing:
		call.args = append(call.args, "--skip-trust", "--approval-mode", "yolo")
	}
	if s.gateway == nil {
		return call, nil
	}
	settings := object{
		// With folderTrust on, restricted mode refuses to start.
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}, "folderTrust": object{"enabled": false}},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
		"general":   object{"enableAutoUpdate": false},
		// These call other models, which the gateway would refuse.
		"tools": object{"exclude": []string{"google_web_search", "web_fetch", "invoke_agent", "enter_plan_mode"}},
		"model": object{"disableLoopDetection": true},
		// It would compress a long conversation, and mend an edit, with other models. Every call is in the scope "core".
		"modelConfigs": object{"customOverrides": []object{{"match": object{"overrideScope": "core"}, "modelConfig": object{"model": s.Model.ID}}}},
	}
	if s.mode != probing {
		// In a job, the ignore files are the pull request's, and must hide nothing from a reviewer.
		respectsIgnoreFiles := s.Launch == nil || s.mode == editing
		settings["context"] = object{
			"includeDirectories": []string{s.Dir},
			"fileFiltering":      object{"respectGitIgnore": respectsIgnoreFiles, "respectGeminiIgnore": respectsIgnoreFiles},
		}
	}
	call.files = map[string]string{".gemini/settings.json": settings.String()}
	return call, nil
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
			t.text = text.String()
			t.served = slices.Sorted(maps.Keys(e.Stats.Models))
			t.complete = true
			if e.Status != "success" {
				t.failure = cmp.Or(e.Error.Message, "no reason given")
			}
		}
	})
}
