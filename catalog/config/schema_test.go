package config_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"planlane/catalog/config"
)

const schemaPath = "../../docs/planlane.schema.json"

type schema struct {
	Description          string
	Properties           map[string]*schema
	AdditionalProperties json.RawMessage
	Enum                 []string
	Default              json.RawMessage
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// walk visits the schema's root and every key in it. A model's key is written KEY.
func walk(t *testing.T, visit func(path []string, s *schema)) {
	var step func([]string, *schema)
	step = func(path []string, s *schema) {
		visit(path, s)
		for name, child := range s.Properties {
			step(append(slices.Clip(path), name), child)
		}
		if each := new(schema); json.Unmarshal(s.AdditionalProperties, each) == nil {
			step(append(slices.Clip(path), "KEY"), each)
		}
	}
	root := new(schema)
	require.NoError(t, json.Unmarshal([]byte(readFile(t, schemaPath)), root))
	step(nil, root)
}

// setting is a config that holds one value.
func setting(path []string, value string) []byte {
	for _, name := range slices.Backward(path) {
		value = fmt.Sprintf("{%s: %s}", strings.ToLower(name), value)
	}
	return []byte(value)
}

// choices returns what Load offers in place of a bad value.
func choices(t *testing.T, yml []byte) []string {
	_, err := config.Load(yml, nil)
	var fault *config.Error
	require.ErrorAs(t, err, &fault, string(yml))
	return strings.Split(strings.TrimPrefix(fault.Next, "use one of: "), ", ")
}

func TestTheSchemaHasTheKeysChoicesAndDefaultsOfTheCode(t *testing.T) {
	walk(t, func(path []string, s *schema) {
		assert.NotEmpty(t, s.Description, path)
		if s.Properties != nil {
			assert.ElementsMatch(t, choices(t, setting(path, "{bogus: 1}")), slices.Collect(maps.Keys(s.Properties)), path)
		}
		if s.Enum != nil {
			assert.ElementsMatch(t, choices(t, setting(path, "bogus")), s.Enum, path)
		}
		if s.Default != nil {
			assert.Equal(t, config.Default(), load(t, string(setting(path, string(s.Default)))), path)
		}
	})
}

func TestTheManualHasARowForEveryKey(t *testing.T) {
	rows := map[string]string{}
	for _, match := range regexp.MustCompile("(?m)^\\| `([\\w.]+)` \\|.*").FindAllStringSubmatch(readFile(t, "../../docs/configuration.md"), -1) {
		rows[match[1]] = match[0]
	}
	walk(t, func(path []string, s *schema) {
		if s.AdditionalProperties != nil {
			return
		}
		key := strings.Join(path, ".")
		require.Contains(t, rows, key)
		for _, value := range s.Enum {
			assert.Contains(t, rows[key], "`"+value+"`")
		}
		if s.Default != nil {
			assert.Contains(t, rows[key], "| `"+strings.Trim(string(s.Default), `"`)+"` |")
		}
		delete(rows, key)
	})
	assert.Empty(t, rows, "the manual lists keys that do not exist")
}

func TestTheSchemaAndTheCodeAgreeOnExamples(t *testing.T) {
	compiled, err := jsonschema.NewCompiler().Compile(schemaPath)
	require.NoError(t, err)
	examples := map[string]bool{
		everyKey: true, "classes: {reviewers: all}": true, "models: {sol: {harness: [codex, opencode]}}": true,
		"review_families_min: 1": false, "approve: {count: 0}": false, "max_layers: -1": false, "budget: {timeout: 45}": false,
		"verify: {a: b}": false, "classes: {executors: []}": false, "classes: {reviewers: [sol, sol]}": false,
		"models: {sol: {harness: vim}}": false, "models: {Sol: {}}": false, "models: {sol: {price: {input: 1}}}": false,
	}
	for _, page := range []string{"configuration.md", "models.md"} {
		blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readFile(t, "../../docs/"+page), -1)
		require.NotEmpty(t, blocks)
		for _, block := range blocks {
			examples[block[1]] = true
		}
	}
	for yml, valid := range examples {
		var document any
		require.NoError(t, yaml.Unmarshal([]byte(yml), &document))
		_, loadErr := config.Load([]byte(yml), nil)
		schemaErr := compiled.Validate(document)
		assert.Equal(t, []bool{valid, valid}, []bool{loadErr == nil, schemaErr == nil}, "%s\n%v\n%v", yml, loadErr, schemaErr)
	}
}
