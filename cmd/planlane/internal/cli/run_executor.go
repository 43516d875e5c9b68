package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/local"
)

// offeredModels are those that an installed CLI is offered with, where the config selects no executor.
var offeredModels = []string{"opus", "gpt", "gemini"}

// chooseExecutor sets the config's executor from the flag or, if it has none, from the agent CLIs that are installed.
func chooseExecutor(cfg *config.Config, options runOptions, person prompter) error {
	if key := options.executor; key != "" {
		if _, known := cfg.Models[key]; !known {
			return fmt.Errorf("%q is not a model\n  use one of %s", key, strings.Join(cfg.Models.Keys(), ", "))
		}
		cfg.Classes.Executors = []string{key}
	}
	if len(cfg.Classes.Executors) > 0 {
		return nil
	}
	offers := installedExecutors(cfg)
	if len(offers) == 0 {
		return errors.New("no executor is selected, and no agent CLI is on PATH\n  install Claude Code, Codex, Gemini CLI or OpenCode, or set classes.executors in " + config.Path)
	}
	chosen := offers[0]
	if len(offers) > 1 && !options.yes && person.present() {
		var err error
		if chosen, err = askForExecutor(offers, person); err != nil {
			return errFailed
		}
	} else {
		fmt.Fprintf(os.Stderr, "No executor is selected, so %s runs the lanes with %s. For another, add --executor MODEL.\n", chosen.Harnesses[0], chosen.Key)
	}
	cfg.Models[chosen.Key] = chosen
	cfg.Classes.Executors = []string{chosen.Key}
	return nil
}

// installedExecutors returns a model for each agent CLI on PATH. Those whose key is set come first.
func installedExecutors(cfg *config.Config) []catalog.Model {
	var models []catalog.Model
	for _, key := range offeredModels {
		models = append(models, cfg.Models[key])
	}
	withKeyFirst(models)
	var offers []catalog.Model
	for _, harness := range catalog.Harnesses() {
		for _, model := range models {
			model.Harnesses = []catalog.Harness{harness}
			if !harness.IsCustom() && slices.Contains(catalog.Harnesses(model.API), harness) && local.CanRun(model) == nil {
				offers = append(offers, model)
				break
			}
		}
	}
	withKeyFirst(offers)
	return offers
}

func withKeyFirst(models []catalog.Model) {
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(models, func(a, b catalog.Model) int { return rank[a.HasKey(os.Getenv)] - rank[b.HasKey(os.Getenv)] })
}

func askForExecutor(offers []catalog.Model, person prompter) (catalog.Model, error) {
	question := "No executor is selected. These agent CLIs are installed:\n"
	for i, model := range offers {
		paidBy := "on your login"
		if model.HasKey(os.Getenv) {
			paidBy = "with " + model.KeyEnv
		}
		question += fmt.Sprintf("  %d  %s: %s, %s\n", i+1, model.Harnesses[0], model.ID, paidBy)
	}
	question += "Which one runs the lanes? [1]"
	for {
		answer, err := person.ask(question)
		if err != nil || answer == "" {
			return offers[0], err
		}
		if number, _ := strconv.Atoi(answer); number >= 1 && number <= len(offers) {
			return offers[number-1], nil
		}
		question = "Type one of the numbers:"
	}
}
