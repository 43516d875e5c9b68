package install

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"planlane/action"
	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/catalog/textfile"
)

// Providers are those that serve the models of several makers with one key, or none.
var Providers = []string{"openrouter", "copilot"}

// servedAs holds what both providers call the built-in models. OpenRouter puts the maker first.
var servedAs = map[string]string{
	"fable":   "claude-fable-5.2",
	"opus":    "claude-opus-5.5",
	"sonnet":  "claude-sonnet-5.5",
	"haiku":   "claude-haiku-5.5",
	"gpt":     "gpt-6.1-sol",
	"gemini":  "gemini-4-carbon",
	"opus48":  "claude-opus-4.8",
	"opus5":   "claude-opus-5",
	"fable51": "claude-fable-5.1",
	"sol":     "gpt-5.6-sol",
}

// withProviderClasses fills the classes that neither the flags nor the config chose.
func (m Models) withProviderClasses() Models {
	if m.Provider == "" {
		return m
	}
	m.Planner = cmp.Or(m.Planner, "opus")
	if len(m.Executors) == 0 {
		m.Executors = []string{"opus"}
	}
	if len(m.Reviewers) == 0 {
		m.Reviewers = []string{"opus", "gpt"}
	}
	return m
}

// elsewhere returns the selected models that the chosen provider does not serve yet.
func (m Models) elsewhere(cfg *config.Config) []string {
	return slices.DeleteFunc(cfg.Classes.Selected(), func(key string) bool {
		return m.Provider == "" || cfg.Models[key].Provider == m.Provider
	})
}

// modelsKey matches the key at the top level, and the indentation of its first entry.
var modelsKey = regexp.MustCompile(`(?m)^(models[ \t]*:.*\n)((?:[ \t]*(?:#.*)?\n)*([ \t]*))`)

// withProvider returns a config's text with an entry under models for each selected model, at the chosen provider.
func (m Models) withProvider(text []byte) ([]byte, error) {
	if m.Provider != "" && !slices.Contains(Providers, m.Provider) {
		return nil, fmt.Errorf("--provider cannot be %q\n  use one of: %s; for another, add it under `models:` in %s", m.Provider, strings.Join(Providers, ", "), config.Path)
	}
	cfg, err := loadChosen(text)
	if err != nil || len(m.elsewhere(cfg)) == 0 {
		return text, err
	}
	edited := textfile.Text(text)
	var entries []string
	for _, key := range m.elsewhere(cfg) {
		id, known := servedAs[key]
		if !known {
			return nil, fmt.Errorf("init does not know what %s calls the model %s\n  set its id and provider under `models:` in %s", m.Provider, key, config.Path)
		}
		// An entry that init wrote for the other provider gives way. One of the user's own never does.
		for _, other := range Providers {
			edited = regexp.MustCompile(`(?m)^[ \t]+`+regexp.QuoteMeta(modelEntry(key, id, other))).ReplaceAllString(edited, "")
		}
		entries = append(entries, modelEntry(key, id, m.Provider))
	}
	edited = addModels(edited, entries)
	if bytes.Contains(text, []byte("\r\n")) {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	if after, err := config.Load([]byte(edited), nil); err != nil || len(m.elsewhere(after)) > 0 {
		return nil, fmt.Errorf("%s has its own settings for these models, and stays as it is\n  under `models:`, write\n    %s", config.Path, strings.TrimSpace(strings.Join(entries, "    ")))
	}
	return []byte(edited), nil
}

func modelEntry(key, id, provider string) string {
	if provider == "openrouter" {
		id = catalog.Family(id) + "/" + id
	}
	return fmt.Sprintf("%s: {id: %s, provider: %s}\n", key, id, provider)
}

// addModels puts the entries first under the key models, or in a new one after the classes.
func addModels(text string, entries []string) string {
	at := modelsKey.FindStringSubmatchIndex(text)
	if at == nil {
		end := len(text)
		if classes := classesKey.FindStringIndex(text); classes != nil {
			end = classes[1]
		}
		return strings.TrimSuffix(text[:end], "\n") + "\nmodels:\n  " + strings.Join(entries, "  ") + text[end:]
	}
	indent := text[at[6]:at[7]]
	if indent == "" {
		indent = "  "
	}
	return text[:at[3]] + indent + strings.Join(entries, indent) + text[at[3]:]
}

// SignsInToCloud reports whether a lane job may ask for GitHub's identity token.
func (f Files) SignsInToCloud() bool {
	work, err := ParseWorkflow(f[action.WorkWorkflowPath])
	return err == nil && slices.ContainsFunc(work.JobsWith("lane"), func(id string) bool { return work.Jobs[id].Permissions["id-token"] == "write" })
}
