package schema

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	jsonType = "application/json"
	// base is where the compiler believes that the schemas are.
	base = "github:///"
)

// openAPI is a description of REST or of webhooks. Its JSON schemas stay
// unparsed until they are used, since tests use few of them.
type openAPI struct {
	Version    string `json:"openapi"`
	Paths      map[string]map[string]*endpoint
	Webhooks   map[string]struct{ Post endpoint }
	Components struct {
		Schemas    map[string]json.RawMessage
		Parameters map[string]parameter
		Responses  map[string]message
	}

	mu       sync.Mutex
	compiler *jsonschema.Compiler
	compiled map[string]*jsonschema.Schema
	// passed holds each pairing that fits. Scenarios repeat most of their traffic.
	passed sync.Map
}

type pairing struct {
	schema *jsonschema.Schema
	body   [sha256.Size]byte
}

type endpoint struct {
	Parameters  []parameter
	RequestBody message
	Responses   map[string]message
}

type parameter struct {
	Ref          string `json:"$ref"`
	Name, In     string
	Required     bool
	MultiSegment bool `json:"x-multi-segment"`
	Schema       json.RawMessage
}

// message is a request's body or a response.
type message struct {
	Ref      string `json:"$ref"`
	Required bool
	Content  map[string]struct{ Schema json.RawMessage }
}

func newOpenAPI(source []byte) (*openAPI, error) {
	api := &openAPI{compiler: jsonschema.NewCompiler(), compiled: map[string]*jsonschema.Schema{}}
	if err := json.Unmarshal(source, api); err != nil {
		return nil, err
	}
	if strings.HasPrefix(api.Version, "3.0.") {
		api.compiler.DefaultDraft(jsonschema.Draft4)
	}
	api.compiler.AssertFormat()
	api.compiler.UseLoader(api)
	return api, nil
}

// Load hands the compiler a named schema that another refers to.
func (api *openAPI) Load(address string) (any, error) {
	return toJSONSchema(api.Components.Schemas[path.Base(address)])
}

func (api *openAPI) compile(source json.RawMessage) (*jsonschema.Schema, error) {
	api.mu.Lock()
	defer api.mu.Unlock()
	if schema := api.compiled[string(source)]; schema != nil {
		return schema, nil
	}
	document, err := toJSONSchema(source)
	if err != nil {
		return nil, err
	}
	address := fmt.Sprint(base, len(api.compiled))
	if err := api.compiler.AddResource(address, document); err != nil {
		return nil, err
	}
	schema, err := api.compiler.Compile(address)
	api.compiled[string(source)] = schema
	return schema, err
}

func (api *openAPI) check(source json.RawMessage, body []byte) error {
	schema, err := api.compile(source)
	if err != nil {
		return err
	}
	key := pairing{schema, sha256.Sum256(body)}
	if _, seen := api.passed.Load(key); seen {
		return nil
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	if err = schema.Validate(value); err == nil {
		api.passed.Store(key, true)
	}
	return err
}

func toJSONSchema(source json.RawMessage) (any, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	return translate(document), err
}

// translate rewrites the two things that OpenAPI spells in its own way: references and "nullable".
func translate(value any) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = translate(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = translate(item)
		}
		if ref, ok := value["$ref"].(string); ok {
			value["$ref"] = base + path.Base(ref)
		}
		if value["nullable"] == true {
			return map[string]any{"anyOf": []any{value, map[string]any{"type": "null"}}}
		}
	}
	return value
}
