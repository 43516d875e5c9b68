package fakemodel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// structuredOutputTool is how Claude Code takes a reply that must meet a schema.
const structuredOutputTool = "StructuredOutput"

// fitsStructuredOutput reports whether the request offers that tool, and the text is an input that it accepts.
// Any other text is sent as text, which Claude Code returns after it has asked once more.
func fitsStructuredOutput(r Request, text string) bool {
	if !slices.Contains(r.Tools, structuredOutputTool) {
		return false
	}
	offered := gjson.Get(r.Body, `tools.#(name=="`+structuredOutputTool+`").input_schema`)
	compiler := jsonschema.NewCompiler()
	if compiler.AddResource("offered.json", offered.Value()) != nil {
		return false
	}
	schema, err := compiler.Compile("offered.json")
	if err != nil {
		return false
	}
	input, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	return err == nil && schema.Validate(input) == nil
}

// strictSchemaProblem says why OpenAI would refuse the request's strict schema, or is empty.
func strictSchemaProblem(r Request) string {
	format := gjson.Get(r.Body, "text.format")
	if !format.Get("strict").Bool() {
		return ""
	}
	return looseness(format.Get("schema"))
}

func looseness(schema gjson.Result) string {
	properties := schema.Get("properties")
	if properties.Exists() && schema.Get("additionalProperties").Type != gjson.False {
		return "invalid schema: additionalProperties must be false"
	}
	required := schema.Get("required").Array()
	for name, property := range properties.ForEach {
		if !slices.ContainsFunc(required, func(entry gjson.Result) bool { return entry.Str == name.Str }) {
			return fmt.Sprintf("invalid schema: required must include %q", name.Str)
		}
		if problem := looseness(property); problem != "" {
			return problem
		}
	}
	if items := schema.Get("items"); items.Exists() {
		return looseness(items)
	}
	return ""
}
