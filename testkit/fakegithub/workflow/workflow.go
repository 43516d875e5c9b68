// Package workflow reads the part of a workflow file that a dispatch depends on.
package workflow

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Dir is where a repository keeps its workflows.
const Dir = ".github/workflows"

// Workflow is a parsed workflow file.
type Workflow struct {
	Name    string
	RunName string `yaml:"run-name"`
	On      map[string]trigger
}

type trigger struct {
	Inputs map[string]struct {
		Required bool
		Default  *string
	}
	Workflows []string
}

// UnmarshalYAML skips triggers that are lists, such as schedule.
func (t *trigger) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	type plain trigger
	return node.Decode((*plain)(t))
}

// Parse reads a workflow whose "on" is a mapping.
func Parse(source []byte) (*Workflow, error) {
	var w Workflow
	if err := yaml.Unmarshal(source, &w); err != nil {
		return nil, err
	}
	if slices.Contains(w.On["workflow_run"].Workflows, w.Name) {
		return nil, fmt.Errorf("workflow '%s' cannot listen to itself", w.Name)
	}
	return &w, nil
}

// DispatchInputs checks a dispatch's inputs and fills in the defaults.
func (w *Workflow) DispatchInputs(given map[string]string) (map[string]string, error) {
	dispatch, ok := w.On["workflow_dispatch"]
	if !ok {
		return nil, errors.New("workflow does not have 'workflow_dispatch' trigger")
	}
	inputs := map[string]string{}
	maps.Copy(inputs, given)
	for name := range given {
		if _, declared := dispatch.Inputs[name]; !declared {
			return nil, fmt.Errorf("unexpected inputs provided: [%q]", name)
		}
	}
	for name, input := range dispatch.Inputs {
		switch {
		case inputs[name] != "":
		case input.Default != nil:
			inputs[name] = *input.Default
		case input.Required:
			return nil, fmt.Errorf("required input '%s' not provided", name)
		}
	}
	return inputs, nil
}

// Context is what a run-name can see.
type Context struct {
	Event  string
	Inputs map[string]string
}

var expression = regexp.MustCompile(`\$\{\{\s*(?:inputs\.([\w-]+)|(github\.event_name)|(.*?))\s*\}\}`)

// Expand fills in a run-name. It knows only inputs and the event's name.
func Expand(text string, context Context) (expanded string, err error) {
	expanded = expression.ReplaceAllStringFunc(text, func(found string) string {
		switch parts := expression.FindStringSubmatch(found); {
		case parts[1] != "":
			return context.Inputs[parts[1]]
		case parts[2] != "":
			return context.Event
		}
		err = fmt.Errorf("cannot evaluate %s", found)
		return ""
	})
	return expanded, err
}
