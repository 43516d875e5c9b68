package runner

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"planlane/testkit/fakegithub"
)

// workflow is what the runner itself acts on. Rest goes to act as it is.
type workflow struct {
	Name        string                 `yaml:"name"`
	On          map[string]yaml.Node   `yaml:"on"`
	Permissions fakegithub.Permissions `yaml:"permissions,omitempty"`
	Jobs        map[string]job         `yaml:"jobs"`
	Rest        map[string]yaml.Node   `yaml:",inline"`
}

type job struct {
	If          string                  `yaml:"if,omitempty"`
	Needs       names                   `yaml:"needs,omitempty"`
	Permissions *fakegithub.Permissions `yaml:"permissions,omitempty"`
	Concurrency concurrency             `yaml:"concurrency,omitempty"`
	Environment environment             `yaml:"environment,omitempty"`
	Steps       []yaml.Node             `yaml:"steps"`
	Rest        map[string]yaml.Node    `yaml:",inline"`
}

type concurrency struct{ Group, Queue string }

// environment is a name, or a mapping that may turn its deployments off.
type environment struct{ deploys bool }

func (e *environment) UnmarshalYAML(node *yaml.Node) (err error) {
	var settings struct{ Deployment string }
	if node.Kind == yaml.MappingNode {
		err = node.Decode(&settings)
	}
	e.deploys = settings.Deployment != "false"
	return err
}

// names is one name or a list of them.
type names []string

func (n *names) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*n = names{node.Value}
		return nil
	}
	return node.Decode((*[]string)(n))
}

func parseWorkflow(text string) (*workflow, error) {
	var w workflow
	if err := yaml.Unmarshal([]byte(text), &w); err != nil {
		return nil, err
	}
	// act rejects this key, and has no cache here.
	delete(w.Rest, "cache-mode")
	return &w, w.checkNeeds()
}

// checkNeeds refuses jobs that would wait for ever.
func (w *workflow) checkNeeds() error {
	reached := map[string]bool{}
	for range w.Jobs {
		for name, j := range w.Jobs {
			reached[name] = !slices.ContainsFunc(j.Needs, func(need string) bool { return !reached[need] })
		}
	}
	for name := range w.Jobs {
		if !reached[name] {
			return fmt.Errorf("the job %s needs a job that is missing or can never start", name)
		}
	}
	return nil
}

func (w *workflow) permissions(name string) fakegithub.Permissions {
	if own := w.Jobs[name].Permissions; own != nil {
		return *own
	}
	return w.Permissions
}

var statusFunction = regexp.MustCompile(`\b(always|success|failure|cancelled)\(\)`)

// condition returns the job's `if` with the status functions answered, since
// act never sees the jobs that this one needs. It reports false if those rule the job out.
func (j job) condition(needed []outcome, runCancelled bool) (string, bool) {
	answers := map[string]bool{
		"always()":    true,
		"success()":   !runCancelled && !slices.ContainsFunc(needed, func(o outcome) bool { return o != succeeded }),
		"failure()":   slices.Contains(needed, failed),
		"cancelled()": runCancelled,
	}
	if !statusFunction.MatchString(j.If) {
		return j.If, answers["success()"]
	}
	return statusFunction.ReplaceAllStringFunc(j.If, func(call string) string { return strconv.FormatBool(answers[call]) }), true
}

// admission is a first step that tells the runner that the job was not
// skipped, and waits until its concurrency group is free.
const admission = `
name: Wait for a runner
shell: bash
env:
  GROUP: %q
run: |
  exec 3<>"/dev/tcp/127.0.0.1/$SANDBOX_RUNNER_PORT"
  echo "$GROUP" >&3
  read -r <&3
`

// only returns the workflow cut down to one job. act has one token for all
// that it runs, so each job needs an act of its own.
func (w *workflow) only(name, condition string) ([]byte, error) {
	j := w.Jobs[name]
	var first yaml.Node
	if err := yaml.Unmarshal(fmt.Appendf(nil, admission, j.Concurrency.Queue+":"+j.Concurrency.Group), &first); err != nil {
		return nil, err
	}
	j.If, j.Needs, j.Steps = condition, nil, append([]yaml.Node{*first.Content[0]}, j.Steps...)
	// The runner sees to these two, whose keys queue and deployment act rejects.
	j.Concurrency = concurrency{}
	j.Environment = environment{}
	cut := *w
	cut.Jobs = map[string]job{name: j}
	return yaml.Marshal(cut)
}
