package fakemodel

import (
	"net/http"
	"strings"
)

// copilotModels are the models that the provider lists as GitHub Copilot, each with the endpoints that serve it.
var copilotModels = map[string][]string{
	"claude-sonnet-5.5": {"/v1/messages", "/chat/completions"},
	"gpt-6.1-sol":       {"/responses", "ws:/responses"},
	"gemini-4-carbon":   {"/chat/completions"},
}

// addClouds serves the same models where Azure, Vertex and Copilot do, under /azure, /vertex and /copilot.
// Each takes a bearer token.
func (p *Provider) addClouds() {
	const bearer = "Authorization"
	p.mux.HandleFunc("POST /azure/openai/v1/responses", p.handle("responses", bearer, writeResponses))
	p.mux.HandleFunc("POST /azure/anthropic/v1/messages", p.handle("messages", bearer, writeMessages))

	const publishers = "/projects/{project}/locations/{location}/publishers/"
	p.mux.HandleFunc("POST /vertex/v1beta1"+publishers+"google/models/{model}", p.handle("gemini", bearer, writeGemini))
	p.mux.HandleFunc("POST /vertex/v1"+publishers+"anthropic/models/{model}", func(w http.ResponseWriter, r *http.Request) {
		model, _, _ := strings.Cut(r.PathValue("model"), ":")
		r.SetPathValue("model", model)
		p.handle("messages", bearer, writeMessages)(w, r)
	})

	p.mux.HandleFunc("GET /copilot/models", listCopilotModels)
	p.mux.HandleFunc("POST /copilot/v1/messages", p.handle("messages", bearer, writeMessages))
	p.mux.HandleFunc("POST /copilot/responses", p.handle("responses", bearer, writeResponses))
	p.mux.HandleFunc("POST /copilot/chat/completions", p.handle("chat", bearer, writeChat))
}

func listCopilotModels(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+Key {
		writeError(w, http.StatusUnauthorized, "bad credentials")
		return
	}
	var models []object
	for id, endpoints := range copilotModels {
		models = append(models, object{
			"id": id, "name": id, "object": "model", "model_picker_enabled": true, "policy": object{"state": "enabled"}, "supported_endpoints": endpoints,
			"capabilities": object{
				"family": id, "type": "chat",
				"limits":   object{"max_prompt_tokens": 900_000, "max_output_tokens": 64_000, "max_context_window_tokens": 1_000_000},
				"supports": object{"tool_calls": true, "streaming": true, "reasoning_effort": []string{"low", "medium", "high", "xhigh"}},
			},
		})
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": models})
}
