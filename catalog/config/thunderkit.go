package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
)

const thunderkitMaxLayers = 3

func readThunderkit(c *Config, path string, root value) *Error {
	c.MaxLayers = thunderkitMaxLayers
	var classes, legacy, unusedValue value
	var unused string
	if err := c.Delegation.withKeys(fields{
		"classes":             readLater(&classes),
		"models":              readLater(&legacy),
		"review_families_min": whole(&c.ReviewFamiliesMin, 2),
		"max_layers":          whole(&c.MaxLayers, 1),
		"frozen_paths":        list(&c.FrozenPaths, insideRepository),
		"decided_at":          readLater(&unusedValue),
		"schema_version":      text(&unused, oneOf("2")),
	}).read(root); err != nil {
		return err
	}
	switch {
	case classes.present() && legacy.present():
		return legacy.fail("keep classes and remove models", "the config has both classes and the older models")
	case classes.present():
		return c.readEveryClass(classes, "planner", "executors", "reviewers")
	case legacy.present():
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s:%d: models is the older shape; plan, critical_path and review were read as classes.planner, executors and reviewers", path, legacy.node.Line))
		return c.readEveryClass(legacy, "plan", "critical_path", "review")
	default:
		return root.fail("add classes with a planner, executors and reviewers", "the config has no classes")
	}
}

func (c *Config) readEveryClass(v value, planner, executors, reviewers string) *Error {
	if err := c.classFields(planner, executors, reviewers).read(v); err != nil {
		return err
	}
	lacks := func(class string) *Error {
		return v.fail("no model is a default; "+useOneOf(c.Models.Keys()), "%s has no %s", v.key, class)
	}
	switch {
	case c.Classes.Planner == "":
		return lacks(planner)
	case c.Classes.Executors == nil:
		return lacks(executors)
	case c.Classes.Reviewers == nil:
		return lacks(reviewers)
	}
	return nil
}

// parseJSON reads strict JSON into the nodes that YAML is read into, with their lines and duplicate keys.
func parseJSON(text []byte) (*yaml.Node, *Error) {
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, &Error{Line: line, Message: "this is not valid JSON: " + syntax.Error(), Next: "JSON has no comments or trailing commas, and needs double quotes"}
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	open := []*yaml.Node{{}}
	line := 1
	counted := int64(0)
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		line += bytes.Count(text[counted:decoder.InputOffset()], []byte("\n"))
		counted = decoder.InputOffset()
		parent := open[len(open)-1]
		node := &yaml.Node{Line: line}
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			node.Kind = yaml.MappingNode
			open = append(open, node)
		case json.Delim('['):
			node.Kind = yaml.SequenceNode
			open = append(open, node)
		case nil:
			node.Kind = yaml.ScalarNode
			node.Tag = "!!null"
		default:
			node.Kind = yaml.ScalarNode
			node.Value = fmt.Sprint(token)
			if _, quoted := token.(string); !quoted {
				node.Tag = node.ShortTag()
			}
		}
		parent.Content = append(parent.Content, node)
	}
	return open[0].Content[0], nil
}
