// Package jsondoc reads JSON into a tree that keeps positions and order, and
// refuses duplicate keys.
package jsondoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxDepth  = 32
	maxValues = 1_000_000
)

// Kind is a JSON type.
type Kind uint8

// The JSON types.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Value is one JSON value. The methods of a nil *Value treat it as absent.
type Value struct {
	Kind Kind
	// Key is the value's name in its object, which starts at KeyStart.
	Key      string
	KeyStart int
	// Text is a string's content, or a number or a Boolean as written.
	Text string
	// Start and End are offsets in the source.
	Start, End, Line int
	// Items are the elements of an array or the members of an object.
	Items []*Value
}

// Error is a fault in the source.
type Error struct {
	Line  int
	Cause string
	// Limit is set when the source is too large or too deep, not malformed.
	Limit bool
}

func (e *Error) Error() string { return e.Cause }

// Parse reads source. Its only error is an *Error.
func Parse(source string) (*Value, error) {
	p := parser{source: source, line: 1}
	if data := []byte(source); !json.Valid(data) {
		err := json.Unmarshal(data, new(struct{}))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			p.advance(max(int(syntax.Offset)-1, 0))
		}
		return nil, &Error{Line: p.line, Cause: "the JSON is malformed: " + err.Error()}
	}
	trimmed := strings.TrimLeft(source, " \t\r\n")
	root := gjson.Parse(strings.TrimRight(trimmed, " \t\r\n"))
	root.Index = len(source) - len(trimmed)
	value := p.value(root, 0)
	if p.err != nil {
		return nil, p.err
	}
	return value, nil
}

type parser struct {
	source       string
	offset, line int
	values       int
	err          *Error
}

func (p *parser) advance(offset int) {
	p.line += strings.Count(p.source[p.offset:offset], "\n")
	p.offset = offset
}

func (p *parser) value(result gjson.Result, depth int) *Value {
	p.advance(result.Index)
	v := &Value{Start: result.Index, End: result.Index + len(result.Raw), Line: p.line}
	p.values++
	switch {
	case depth > maxDepth:
		p.err = &Error{p.line, fmt.Sprintf("the JSON is nested more than %d deep", maxDepth), true}
	case p.values > maxValues:
		p.err = &Error{p.line, fmt.Sprintf("the JSON has more than %d values", maxValues), true}
	case result.Type == gjson.String:
		v.Kind = String
		v.Text = result.Str
	case result.Type == gjson.Number:
		v.Kind = Number
		v.Text = result.Raw
	case result.IsBool():
		v.Kind = Bool
		v.Text = result.Raw
	case result.IsArray():
		v.Kind = Array
		p.items(v, result, depth)
	case result.IsObject():
		v.Kind = Object
		p.items(v, result, depth)
	}
	return v
}

func (p *parser) items(v *Value, result gjson.Result, depth int) {
	seen := map[string]bool{}
	result.ForEach(func(key, element gjson.Result) bool {
		if v.Kind == Object && seen[key.Str] {
			p.advance(key.Index)
			p.err = &Error{Line: p.line, Cause: fmt.Sprintf("the key %.60q appears twice in one object", key.Str)}
			return false
		}
		item := p.value(element, depth+1)
		if v.Kind == Object {
			seen[key.Str] = true
			item.Key = key.Str
			item.KeyStart = key.Index
		}
		v.Items = append(v.Items, item)
		return p.err == nil
	})
}

// Get returns an object's member, by its exact name or else in any letter case.
func (v *Value) Get(key string) *Value {
	if !v.Is(Object) {
		return nil
	}
	var folded *Value
	for _, member := range v.Items {
		if member.Key == key {
			return member
		}
		if folded == nil && strings.EqualFold(member.Key, key) {
			folded = member
		}
	}
	return folded
}

// Is reports whether the value is present and of this kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// Present reports whether there is a value other than null.
func (v *Value) Present() bool { return v != nil && v.Kind != Null }

// String returns a scalar's text without the space around it.
func (v *Value) String() string {
	if v == nil {
		return ""
	}
	if v.Kind == Number {
		// Some writers spell 2 as 2.0.
		return strings.TrimSuffix(v.Text, ".0")
	}
	return strings.TrimSpace(v.Text)
}

// List returns an array's elements, or any other value as a list of one.
func (v *Value) List() []*Value {
	switch {
	case !v.Present():
		return nil
	case v.Kind == Array:
		return v.Items
	}
	return []*Value{v}
}

// Strings returns the text of each scalar in List that has any.
func (v *Value) Strings() []string {
	var texts []string
	for _, item := range v.List() {
		if text := item.String(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// Canonical appends an encoding of v that does not depend on its layout and
// leaves out the values in omit.
func (v *Value) Canonical(out []byte, omit map[*Value]bool) []byte {
	out = fmt.Appendf(out, "(%d %d:%s %d:%s", v.Kind, len(v.Key), v.Key, len(v.Text), v.Text)
	for _, item := range v.Items {
		if !omit[item] {
			out = item.Canonical(out, omit)
		}
	}
	return append(out, ')')
}
