package review

import (
	"maps"
	"slices"
)

// schema is a JSON Schema in OpenAI's strict form: an object requires all its properties, and allows no others.
type schema struct {
	Type                 string     `json:"type"`
	Enum                 []string   `json:"enum,omitempty"`
	Items                *schema    `json:"items,omitempty"`
	Properties           properties `json:"properties,omitempty"`
	Required             []string   `json:"required,omitempty"`
	AdditionalProperties *bool      `json:"additionalProperties,omitempty"`
}

type properties map[string]schema

var (
	aString   = schema{Type: "string"}
	anInteger = schema{Type: "integer"}
)

func oneOf(words ...string) schema { return schema{Type: "string", Enum: words} }

func listOf(item schema) schema { return schema{Type: "array", Items: &item} }

func objectOf(fields properties) schema {
	return schema{Type: "object", Properties: fields, Required: slices.Sorted(maps.Keys(fields)), AdditionalProperties: new(false)}
}
