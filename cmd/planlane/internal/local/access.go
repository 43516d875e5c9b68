package local

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/internal/agent/harness"
	"planlane/internal/job/jail"
)

// access is how this machine reaches the models, and what confines them.
type access struct {
	// noJail says why nothing is jailed, or is "". chosen is set if the config asks for that.
	noJail string
	chosen bool
	// models holds, by key, the executors and those of the reviewers that can run here.
	models map[string]modelAccess
}

type modelAccess struct {
	catalog.Model
	harness.Choice
	// onLogin is set if the model has no key, and so runs on its CLI's own login.
	onLogin bool
}

// CanRun returns why a model cannot run on this machine, or nil.
func CanRun(model catalog.Model) error {
	_, err := reach(model)
	return err
}

func reach(model catalog.Model) (modelAccess, error) {
	choice, err := harness.Choose(harness.Task{Model: model, Getenv: os.Getenv, Login: true, Local: true})
	failed, _ := errors.AsType[*harness.Error](err)
	if unset := model.UnsetVariable(os.Getenv); failed != nil && failed.Reason != harness.ExecutableMissing && unset != "" {
		// A job's own message speaks of workflows.
		err = fmt.Errorf("%s is not set, and it cannot use a CLI's own login", unset)
	}
	return modelAccess{Model: model, Choice: choice, onLogin: !model.HasKey(os.Getenv)}, err
}

func checkAccess(cfg *config.Config) (access, error) {
	a := access{noJail: "the config says `jail: none`", chosen: true, models: map[string]modelAccess{}}
	if cfg.Jail != config.JailNone {
		a.noJail = jail.Obstacle()
		a.chosen = false
	}
	for _, key := range plan.Distinct(slices.Concat(cfg.Classes.Executors, cfg.Classes.Reviewers)) {
		model, err := reach(cfg.Models[key])
		switch {
		case err == nil:
			a.models[key] = model
		case cfg.Classes.Required(key):
			return a, fmt.Errorf("model %s cannot run here: %w", key, err)
		}
	}
	return a, nil
}

// onLogin returns, in order, the models that run on a CLI's own login.
func (a access) onLogin() (keys []string) {
	for key, model := range a.models {
		if model.onLogin {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Unconfined reports whether agents or commands would run outside the jail, though the config does not ask for that.
func (p *Proposal) Unconfined() bool {
	a := p.host.access
	return !a.chosen && (a.noJail != "" || len(a.onLogin()) > 0)
}
