package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/catalog/textfile"
	"planlane/cmd/planlane/internal/stack"
)

// Models are the keys that a user chose for each class.
type Models struct {
	Planner              string
	Executors, Reviewers []string
	// Provider is to serve them all, if it is set. It is one of Providers.
	Provider string
}

// None reports whether no model was chosen.
func (m Models) None() bool {
	return m.Planner+m.Provider == "" && len(m.Executors)+len(m.Reviewers) == 0
}

// over returns the classes with these choices in place of their own.
func (m Models) over(classes config.Classes) Models {
	if m.Planner == "" {
		m.Planner = classes.Planner
	}
	if len(m.Executors) == 0 {
		m.Executors = classes.Executors
	}
	if len(m.Reviewers) == 0 && classes.AllReviewers {
		m.Reviewers = []string{"all"}
	} else if len(m.Reviewers) == 0 {
		m.Reviewers = classes.Reviewers
	}
	return m.withProviderClasses()
}

// In reports whether the config already has each choice that was made.
func (m Models) In(cfg *config.Config) bool {
	return m.hasClasses(cfg) && len(m.elsewhere(cfg)) == 0
}

func (m Models) hasClasses(cfg *config.Config) bool {
	return m.over(cfg.Classes).text() == Models{}.over(cfg.Classes).text()
}

// exampleClasses holds the place of the classes in a config that has none.
const exampleClasses = "# classes:\n#   executors: [opus]\n#   reviewers: [opus, gpt]\n"

// text is the config's key classes.
func (m Models) text() string {
	if m.None() {
		return exampleClasses
	}
	text := "classes:\n"
	if m.Planner != "" {
		text += "  planner: " + inline(m.Planner)
	}
	if len(m.Executors) > 0 {
		text += "  executors: " + inline(m.Executors)
	}
	if slices.Equal(m.Reviewers, []string{"all"}) {
		text += "  reviewers: all\n"
	} else if len(m.Reviewers) > 0 {
		text += "  reviewers: " + inline(m.Reviewers)
	}
	return text
}

// inline writes text as one line of YAML.
func inline[T string | []string](value T) string {
	// Text always encodes.
	var node yaml.Node
	_ = node.Encode(value)
	node.Style |= yaml.FlowStyle
	text, _ := yaml.Marshal(&node)
	return string(text)
}

const configLayout = `# Planlane's settings. On GitHub, they take effect once they are on the default branch.

# Executors write the code, and reviewers review it. The reviewers must come from two vendors.
# No model is used unless you name it. Built in: %s.
%s
# Commands that install the project's dependencies.
%s
# Commands that test the project. Agents' work is committed only if they pass.
%s
# The package registries and hosts that agents and these commands may reach.
%s
# What a plan must be before its pull request may merge: checked, approved or executed.
merge: checked
`

// NewConfig returns a short config. It refuses models that could never work.
func NewConfig(models Models, found stack.Stack) ([]byte, error) {
	text := fmt.Appendf(nil, configLayout, strings.Join(catalog.Builtin().Keys(), ", "), models.withProviderClasses().text(),
		cmp.Or(listKey("setup", found.Setup()), "# setup: [make deps]\n"),
		cmp.Or(listKey("verify", found.Verify()), "# verify: [make test]\n"),
		cmp.Or(listKey("network", found.Network()), "# network: [npm, example.com]\n"))
	return models.withProvider(text)
}

// StackLines are the lines of a config that come from the repository's projects.
func StackLines(found stack.Stack) []string {
	text := listKey("setup", found.Setup()) + listKey("verify", found.Verify()) + listKey("network", found.Network())
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// listKey gives each of several commands a line of its own. It is "" for an empty list.
func listKey(key string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	if len(values) == 1 || !strings.Contains(strings.Join(values, ""), " ") {
		return key + ": " + inline(values)
	}
	text := key + ":\n"
	for _, value := range values {
		text += "  - " + inline(value)
	}
	return text
}

// classesKey matches the key at the top level, with the lines under it.
var classesKey = regexp.MustCompile(`(?m)^classes\s*:.*(?:\n(?:[ \t]*\n)*[ \t]+\S.*)*\n?`)

// WithModels returns a config's text with other classes. The rest of it stays as the user wrote it.
func WithModels(text []byte, models Models) ([]byte, error) {
	before, err := config.Load(text, nil)
	if err != nil {
		return nil, err
	}
	old := textfile.Text(text)
	classes := models.over(before.Classes).text()
	edited := classesKey.ReplaceAllLiteralString(old, classes)
	if !classesKey.MatchString(old) {
		head, tail, _ := strings.Cut(strings.TrimSuffix(old, "\n")+"\n", exampleClasses)
		edited = head + classes + tail
	}
	if bytes.Contains(text, []byte("\r\n")) {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	after, err := loadChosen([]byte(edited))
	if err == nil {
		before.Classes = after.Classes
		if models.hasClasses(after) && reflect.DeepEqual(before, after) {
			return models.withProvider([]byte(edited))
		}
		err = errors.New("its layout is not one that init can edit")
	}
	return nil, fmt.Errorf("the classes of %s stay as they are: %w", config.Path, err)
}

func loadChosen(text []byte) (*config.Config, error) {
	cfg, err := config.Load(text, nil)
	if fault, ok := errors.AsType[*config.Error](err); ok {
		// Its line is in a file that does not exist.
		return nil, fmt.Errorf("%s\n  %s; or edit %s, where `models:` adds others", fault.Message, fault.Next, config.Path)
	}
	if problem := ReviewProblem(cfg); problem != "" {
		return nil, fmt.Errorf("%s\n  choose reviewers from different vendors, such as opus,gpt", problem)
	}
	return cfg, nil
}

// ReviewProblem says why no review could ever pass, or is "".
func ReviewProblem(cfg *config.Config) string {
	families := map[string]bool{}
	for _, key := range cfg.Classes.Reviewers {
		// An id that names no family may be an alias, which only the provider's reply resolves.
		families[cmp.Or(catalog.Family(cfg.Models[key].ID), "unknown: "+key)] = true
	}
	if len(families) == 0 || len(families) >= cfg.ReviewFamiliesMin {
		return ""
	}
	return fmt.Sprintf("a review needs %d model families, and the reviewers (%s) have %d", cfg.ReviewFamiliesMin, strings.Join(cfg.Classes.Reviewers, ", "), len(families))
}
