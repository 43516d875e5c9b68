// Package fakemodel is a model provider with scripted replies. It speaks
// Anthropic Messages, OpenAI Responses and Chat, Gemini and Bedrock, streaming
// or not, and imports nothing of the product.
package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Key is the only key that the provider accepts, and KeyEnv is where Config looks for it.
const (
	Key    = "scripted-provider-key"
	KeyEnv = "SCRIPTED_MODEL_KEY"
)

// A reply states these token counts.
const (
	InputTokens  = 100
	OutputTokens = 20
)

// Request is one call to a model.
type Request struct {
	// API is messages, responses, chat, gemini, invoke or converse.
	API    string
	Model  string
	Stream bool
	// Prompt is the text of the user's messages.
	Prompt string
	// Results holds the output of each tool call so far, and Turn counts them.
	Results []string
	Turn    int
	// Tools names the tools on offer.
	Tools []string

	Header http.Header
	Body   string
}

// Reply is what a model does next. The zero value is an empty answer.
type Reply struct {
	Text string
	// Shell is run by the harness's shell tool, after which the model is asked again.
	Shell string
	// Tool calls any tool by name, with Input as its JSON arguments.
	Tool, Input string

	// Model is the id that the reply states, when it is not the one asked for.
	Model string
	// Anonymous leaves the id out.
	Anonymous bool
	// Status makes the reply an HTTP error with Text as its message.
	Status int
	// Fault breaks the reply on its way.
	Fault Fault
	// InputTokens is the count that the reply states, when it is not the usual one.
	InputTokens int
}

// Provider is an http.Handler that is safe for concurrent use.
type Provider struct {
	mux *http.ServeMux

	mu       sync.Mutex
	script   func(Request) Reply
	requests []Request
}

// New returns a provider that follows the Default script.
func New() *Provider {
	p := &Provider{mux: http.NewServeMux(), script: Default}
	p.mux.HandleFunc("POST /v1/messages", p.handle("messages", "X-Api-Key", writeMessages))
	p.mux.HandleFunc("POST /v1/responses", p.handle("responses", "Authorization", writeResponses))
	p.mux.HandleFunc("POST /v1/chat/completions", p.handle("chat", "Authorization", writeChat))
	p.mux.HandleFunc("POST /v1beta/models/{model}", p.handle("gemini", "X-Goog-Api-Key", writeGemini))
	for _, action := range []string{"invoke", "invoke-with-response-stream"} {
		p.mux.HandleFunc("POST /model/{model}/"+action, p.handle("invoke", "Authorization", writeMessages))
	}
	for _, action := range []string{"converse", "converse-stream"} {
		p.mux.HandleFunc("POST /model/{model}/"+action, p.handle("converse", "Authorization", writeConverse))
	}
	p.addClouds()
	return p
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.mux.ServeHTTP(w, r) }

// Script replaces the script. It may be called from several requests at once.
func (p *Provider) Script(script func(Request) Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.script = script
}

// Requests returns the calls that came with the right key, oldest first.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

func (p *Provider) handle(api, keyHeader string, write func(http.ResponseWriter, Request, Reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// Like real providers, it repeats a key that it rejects.
		if given := strings.TrimPrefix(r.Header.Get(keyHeader), "Bearer "); given != Key {
			writeError(w, http.StatusUnauthorized, "incorrect API key: "+given)
			return
		}
		body, err := io.ReadAll(r.Body)
		if err != nil || !json.Valid(body) {
			writeError(w, http.StatusBadRequest, "the body is not JSON")
			return
		}
		request := readRequest(api, r, string(body))
		if problem := strictSchemaProblem(request); problem != "" {
			writeError(w, http.StatusBadRequest, problem)
			return
		}
		p.mu.Lock()
		p.requests = append(p.requests, request)
		script := p.script
		p.mu.Unlock()

		reply := script(request)
		if reply.Status != 0 {
			writeError(w, reply.Status, cmp.Or(reply.Text, http.StatusText(reply.Status)))
			return
		}
		if reply.Model = cmp.Or(reply.Model, request.Model); reply.Anonymous {
			reply.Model = ""
		}
		if reply.Shell != "" {
			reply.Tool, reply.Input = shellCall(request.Tools, reply.Shell)
		}
		if reply.Tool == "" && fitsStructuredOutput(request, reply.Text) {
			reply.Tool = structuredOutputTool
			reply.Input = reply.Text
		}
		reply.InputTokens = cmp.Or(reply.InputTokens, InputTokens)
		write(reply.through(w), request, reply)
	}
}

func readRequest(api string, r *http.Request, body string) Request {
	parsed := gjson.Parse(body)
	request := Request{API: api, Model: cmp.Or(r.PathValue("model"), parsed.Get("model").Str), Header: r.Header, Body: body}
	request.Stream = parsed.Get("stream").Bool() || strings.HasSuffix(r.URL.Path, "-stream") || strings.HasSuffix(r.URL.Path, ":streamGenerateContent")
	if api == "gemini" {
		request.Model, _, _ = strings.Cut(request.Model, ":")
	}
	for _, path := range []string{"tools.#.name", "tools.#.function.name", "tools.#.functionDeclarations.#.name|@flatten", "toolConfig.tools.#.toolSpec.name", "input.0.tools.#.tools.#.name|@flatten"} {
		for _, name := range parsed.Get(path).Array() {
			request.Tools = append(request.Tools, name.Str)
		}
	}

	var prompt []string
	for _, list := range []string{"messages", "input", "contents"} {
		for _, message := range parsed.Get(list).Array() {
			parts := slices.Concat(message.Get("content").Array(), message.Get("parts").Array())
			switch role := message.Get("role").Str; {
			case role == "tool", strings.HasSuffix(message.Get("type").Str, "_call_output"):
				request.Results = append(request.Results, message.Get("content").String()+message.Get("output").String())
			case role == "user":
				for _, part := range parts {
					if part.Get("tool_use_id").Exists() || part.Get("functionResponse").Exists() || part.Get("toolResult").Exists() {
						request.Results = append(request.Results, part.Raw)
					} else {
						prompt = append(prompt, cmp.Or(part.Str, part.Get("text").Str))
					}
				}
			}
		}
	}
	request.Prompt, request.Turn = strings.Join(prompt, "\n"), len(request.Results)
	return request
}

// codeTool is how Codex offers its tools to newer models. It takes JavaScript, not JSON.
const codeTool = "exec"

// shellCall words a command for whichever shell tool the harness offers.
func shellCall(offered []string, command string) (tool, input string) {
	for _, tool := range offered {
		switch tool {
		case codeTool:
			return tool, "text(await tools.exec_command(" + encode(object{"cmd": command}) + "))"
		case "exec_command":
			return tool, encode(object{"cmd": command})
		case "Bash", "bash", "run_shell_command":
			return tool, encode(object{"command": command, "description": "scripted"})
		}
	}
	// A model can ask for a tool that it was not offered.
	return "bash", encode(object{"command": command})
}

// Config returns a Planlane config that selects two scripted families served at url.
// agent is the argv of the scripted agent.
func Config(url string, agent ...string) string {
	return fmt.Sprintf(`models:
  scripted-claude: {id: claude-scripted, provider: anthropic, base_url: "%[1]s", key_env: %[2]s, command: %[3]s}
  scripted-gpt: {id: gpt-scripted, provider: openai, api: chat, base_url: "%[1]s/v1", key_env: %[2]s, command: %[3]s}
classes:
  planner: scripted-claude
  executors: [scripted-claude]
  reviewers: [scripted-claude, scripted-gpt]
`, url, KeyEnv, encode(agent))
}
