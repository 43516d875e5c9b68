package install

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Workflow is the part of a workflow file that Planlane depends on, in any of the ways that YAML and GitHub let it be written.
type Workflow struct {
	Name        string
	RunName     string `yaml:"run-name"`
	On          Triggers
	Permissions Permissions
	Env         Values
	CacheMode   string `yaml:"cache-mode"`
	Jobs        map[string]Job
}

// Triggers are the events under `on`.
type Triggers map[string]Trigger

// Trigger holds one event's filters.
type Trigger struct {
	Types, Paths Words
	IgnoredPaths Words `yaml:"paths-ignore"`
	Inputs       map[string]struct {
		Required bool
		Default  *string
	}
}

// Job is one job of a workflow.
type Job struct {
	Line        int `yaml:"-"`
	Name        string
	Needs       Words
	RunsOn      Words `yaml:"runs-on"`
	Environment Named
	Concurrency Named
	// Permissions is nil if the job has the workflow's.
	Permissions Permissions
	Env         Values
	Container   yaml.Node
	Steps       []Step
	// Uses is the reusable workflow that the job calls, in place of steps.
	Uses string
}

// Step is one step of a job.
type Step struct {
	Line      int `yaml:"-"`
	ID        string
	Uses, Run string
	With, Env Values
}

// Words are a list, or one word. They are empty for a mapping.
type Words []string

// Values are a mapping. They are empty for an expression.
type Values map[string]string

// Permissions maps a scope to its level. The scope "*" stands for read-all and write-all.
type Permissions map[string]string

// Named is an environment or a concurrency group.
type Named struct {
	Name, Group string
	Cancels     string `yaml:"cancel-in-progress"`
}

// ParseWorkflow reads a workflow file.
func ParseWorkflow(source []byte) (*Workflow, error) {
	var w Workflow
	if err := yaml.Unmarshal(source, &w); err != nil {
		return nil, err
	}
	return &w, nil
}

// JobIDs returns the ids of the jobs, in order.
func (w *Workflow) JobIDs() []string { return slices.Sorted(maps.Keys(w.Jobs)) }

// JobsWith returns the ids of the jobs that have a step with this duty.
func (w *Workflow) JobsWith(duty string) []string {
	return slices.DeleteFunc(w.JobIDs(), func(id string) bool { return w.Jobs[id].StepWith(duty) < 0 })
}

// StepWith is the index of the first step with this duty, or -1.
func (j Job) StepWith(duty string) int {
	return slices.IndexFunc(j.Steps, func(s Step) bool { return s.Duty() == duty })
}

// Duty is the input `job` of a step that uses Planlane's action, and "" for any other step.
func (s Step) Duty() string {
	// The action can be hosted anywhere, so it is known by this input.
	if s.Uses == "" {
		return ""
	}
	return s.With["job"]
}

// Level is "read", "write", or "" for a scope that is not granted.
func (p Permissions) Level(scope string) string {
	if level := p[scope] + p["*"]; level != "none" {
		return level
	}
	return ""
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (t *Triggers) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode {
		return node.Decode((*map[string]Trigger)(t))
	}
	var events Words
	err := node.Decode(&events)
	*t = Triggers{}
	for _, event := range events {
		(*t)[event] = Trigger{}
	}
	return err
}

// UnmarshalYAML implements yaml.Unmarshaler. It skips a schedule, which is a list.
func (t *Trigger) UnmarshalYAML(node *yaml.Node) error {
	type plain Trigger
	return decodeMapping(node, (*plain)(t))
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (j *Job) UnmarshalYAML(node *yaml.Node) error {
	type plain Job
	j.Line = node.Line
	return node.Decode((*plain)(j))
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *Step) UnmarshalYAML(node *yaml.Node) error {
	type plain Step
	s.Line = node.Line
	return node.Decode((*plain)(s))
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (w *Words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode((*[]string)(w))
	}
	if node.Kind == yaml.ScalarNode {
		*w = Words{node.Value}
	}
	return nil
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (v *Values) UnmarshalYAML(node *yaml.Node) error {
	return decodeMapping(node, (*map[string]string)(v))
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *Permissions) UnmarshalYAML(node *yaml.Node) error {
	*p = Permissions{}
	if level, all := map[string]string{"read-all": "read", "write-all": "write"}[node.Value]; all {
		(*p)["*"] = level
	}
	return decodeMapping(node, (*map[string]string)(p))
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (n *Named) UnmarshalYAML(node *yaml.Node) error {
	type plain Named
	*n = Named{Name: node.Value, Group: node.Value}
	return decodeMapping(node, (*plain)(n))
}

func decodeMapping(node *yaml.Node, into any) error {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	return node.Decode(into)
}
