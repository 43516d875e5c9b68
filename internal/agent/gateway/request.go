package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"planlane/catalog"
)

// routes are the only paths that reach a provider, so the key opens no files, batches or account settings.
var routes = map[catalog.API]*regexp.Regexp{
	catalog.Messages:        regexp.MustCompile(`^(?P<version>/v1)/messages(?P<free>/count_tokens)?$`),
	catalog.Responses:       regexp.MustCompile(`^(?P<version>/v1)/responses$`),
	catalog.Chat:            regexp.MustCompile(`^(?P<version>/v1)/chat/completions$`),
	catalog.GenerateContent: regexp.MustCompile(`^(?P<version>/v1beta|/v1)/models/(?P<model>[^/]+):(?:generateContent|streamGenerateContent|(?P<free>countTokens))$`),
	catalog.Bedrock:         regexp.MustCompile(`^/model/(?P<model>[^/]+)/(?:invoke|invoke-with-response-stream|converse|converse-stream|(?P<free>count-tokens))$`),
}

// copilotRoutes are the paths at which GitHub Copilot serves each API.
var copilotRoutes = map[string]catalog.API{"/v1/messages": catalog.Messages, "/responses": catalog.Responses, "/chat/completions": catalog.Chat}

// route is a request's place at the provider.
type route struct {
	api     catalog.API
	path    string
	query   string
	version string
	// model is set for the APIs that name it in the path.
	model string
	// free is set for counting tokens, which no model answers.
	free bool
	// lists is set for the list of models, which no model answers either, but which a harness needs.
	lists bool
}

func findRoute(api catalog.API, r *http.Request) (route, bool) {
	if api == catalog.CopilotAPI {
		return findCopilotRoute(r)
	}
	pattern := routes[api]
	match := pattern.FindStringSubmatch(r.URL.EscapedPath())
	if r.Method != http.MethodPost || match == nil {
		return route{}, false
	}
	group := func(name string) string {
		if i := pattern.SubexpIndex(name); i > 0 {
			return match[i]
		}
		return ""
	}
	query := url.Values{}
	for _, name := range []string{"alt", "beta"} {
		if value := r.URL.Query().Get(name); value != "" {
			query.Set(name, value)
		}
	}
	model, err := url.PathUnescape(group("model"))
	return route{api: api, path: match[0], query: query.Encode(), version: group("version"), model: model, free: group("free") != ""}, err == nil
}

func findCopilotRoute(r *http.Request) (route, bool) {
	path := r.URL.EscapedPath()
	if r.Method == http.MethodGet && path == "/models" {
		return route{path: path, lists: true}, true
	}
	api, found := copilotRoutes[path]
	return route{api: api, path: path}, found && r.Method == http.MethodPost
}

// url joins the route to a base URL. OpenAI's style of base URL ends in its own
// version; the others' may.
func (r route) url(base string) string {
	base = strings.TrimRight(base, "/")
	path := r.path
	if r.api == catalog.Responses || r.api == catalog.Chat || strings.HasSuffix(base, r.version) {
		path = strings.TrimPrefix(path, r.version)
	}
	return strings.TrimSuffix(base+path+"?"+r.query, "?")
}

var (
	// These fields let another model answer, or have the provider work or browse where the gateway cannot see.
	refusedFields = regexp.MustCompile(`^(models|fallbacks|background|mcp_servers|web_search_options|plugins)$`)
	hostedTools   = regexp.MustCompile(`(?i)^(web_?search|web_?fetch|code_?execution|code_interpreter|mcp|file_?search|image_generation|google_?search|google_?maps|url_?context|advisor|openrouter:)`)
	// Google runs every other kind of tool itself, and Vertex has more of them than the Gemini API.
	geminiOwnTools = regexp.MustCompile(`^function(D|_d)eclarations$`)
)

// checkRequest returns the body to forward, or says why the request may not go.
func checkRequest(m catalog.Model, route route, body []byte) ([]byte, error) {
	if route.lists {
		return nil, nil
	}
	request := gjson.ParseBytes(body)
	if !json.Valid(body) || !request.IsObject() {
		return nil, errors.New("the request is not a JSON object")
	}
	fields := map[string]gjson.Result{}
	for key, value := range request.ForEach {
		// Providers differ on which of two spellings of a key wins.
		name := strings.ToLower(strings.ToUpper(key.Str))
		if _, twice := fields[name]; twice {
			return nil, fmt.Errorf("the request sets %.80q twice", name)
		}
		isOff := value.Type == gjson.Null || value.Type == gjson.False || value.Raw == "[]"
		if refusedFields.MatchString(name) && !isOff {
			return nil, fmt.Errorf("the request sets %s, which the gateway cannot account for", name)
		}
		fields[name] = value
	}
	asked := route.model
	if asked == "" {
		asked = fields["model"].Str
	}
	if asked != m.ID {
		return nil, fmt.Errorf("the request is for %.100q, and only %s is allowed", asked, m.ID)
	}
	// The Responses API also takes tools among the input.
	for _, tools := range append(fields["input"].Get("#.tools").Array(), fields["tools"]) {
		if name := hostedTool(route.api, tools); name != "" {
			return nil, fmt.Errorf("the request has the provider run the tool %.80q, outside the jail and the budget", name)
		}
	}
	if err := checkAddresses(request, 0); err != nil {
		return nil, err
	}
	if route.api == catalog.Chat && fields["stream"].Bool() {
		// Chat streams state their usage only when asked.
		return sjson.SetBytes(body, "stream_options.include_usage", true)
	}
	return body, nil
}

// hostedTool returns the first tool that the provider would run. Gemini names a tool by a key, the others by its type.
func hostedTool(api catalog.API, tools gjson.Result) string {
	// Array also takes one tool that is in no list.
	for _, tool := range tools.Array() {
		for key, value := range tool.ForEach {
			name := key.Str
			if name == "type" {
				name = value.Str
			}
			if hostedTools.MatchString(name) || api == catalog.GenerateContent && !geminiOwnTools.MatchString(key.Str) {
				return name
			}
		}
	}
	return ""
}
