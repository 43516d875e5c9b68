package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan/scope"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
)

// The names that init gives.
const (
	DefaultEnvironment = "planlane"
	StatusRuleset      = "Planlane: required status"
	LedgerRuleset      = "Planlane: ledger"

	// The workflows read a landing App's id from this variable, and its key from this secret.
	LandingAppID  = "PLANLANE_APP_ID"
	LandingAppKey = "PLANLANE_APP_KEY"

	labelColour = "5319e7"
)

// Settings are what a repository needs on GitHub.
type Settings struct {
	Config *config.Config
	// App is the App's slug, or "" in Action-only mode. AppID is looked up if it is zero.
	App   string
	AppID int64
	// Environment holds the model keys, if one does.
	Environment string
}

// Setting is one of them.
type Setting struct {
	Name string
	// Effect tells someone who is asked for consent what will be different.
	Effect string
	// Ensure creates it, unless it is there. What is there stays as it is.
	Ensure func(context.Context, *admin.Client) (created bool, err error)
}

// List returns each setting.
func (s Settings) List() []Setting {
	ledgerEffect := "nobody can delete or rewind the branch " + ledger.Branch
	if s.App != "" {
		ledgerEffect = "only the App can change the branch " + ledger.Branch
	}
	gated := cmp.Or(strings.Join(s.Config.Branches, ", "), "the default branch")
	list := []Setting{
		{"labels " + strings.Join(Labels(), ", "), "they act as buttons on a pull request", ensureLabels},
		{
			fmt.Sprintf("ruleset %q", StatusRuleset), fmt.Sprintf("changes to %s need the status %s, so only admins can push there directly", gated, checks.StatusContext),
			ensureRuleset(StatusRuleset, s.statusRuleset),
		},
		{fmt.Sprintf("ruleset %q", LedgerRuleset), ledgerEffect, ensureRuleset(LedgerRuleset, s.ledgerRuleset)},
	}
	if s.Environment != "" {
		list = append(list, Setting{"environment " + s.Environment, "it keeps the model keys from every branch but the default one", s.ensureEnvironment})
	}
	return list
}

// Bot is the slug of the App that Planlane acts as.
func (s Settings) Bot() string { return cmp.Or(s.App, gh.ActionsApp) }

// Labels are the labels that stand for commands.
func Labels() []string {
	var labels []string
	for _, spec := range command.Specs {
		if spec.Labelled {
			labels = append(labels, spec.Verb.Label())
		}
	}
	return labels
}

func ensureLabels(ctx context.Context, github *admin.Client) (created bool, err error) {
	present, err := github.Labels(ctx)
	for _, spec := range command.Specs {
		if err == nil && spec.Labelled && !slices.Contains(present, spec.Verb.Label()) {
			created = true
			err = github.CreateLabel(ctx, spec.Verb.Label(), labelColour, spec.Summary)
		}
	}
	return created, err
}

func ensureRuleset(name string, build func(context.Context, *admin.Client) (admin.Ruleset, error)) func(context.Context, *admin.Client) (bool, error) {
	return func(ctx context.Context, github *admin.Client) (bool, error) {
		present, err := github.Rulesets(ctx)
		if err != nil || slices.ContainsFunc(present, func(r admin.Ruleset) bool { return r.Name == name }) {
			return false, err
		}
		ruleset, err := build(ctx, github)
		if err != nil {
			return false, err
		}
		return true, github.CreateRuleset(ctx, ruleset)
	}
}

// ErrNoAppID means that GitHub would not say which App a slug names.
var ErrNoAppID = errors.New("GitHub does not show the App to this token")

func (s Settings) botID(ctx context.Context, github *admin.Client) (int64, error) {
	if s.AppID != 0 {
		return s.AppID, nil
	}
	app, err := github.App(ctx, s.Bot())
	if app == nil || err != nil {
		return 0, cmp.Or(err, ErrNoAppID)
	}
	return app.ID, nil
}

// statusRuleset lets admins by, who could turn it off anyway. Otherwise it would
// refuse the very push that brings the workflows.
func (s Settings) statusRuleset(ctx context.Context, github *admin.Client) (admin.Ruleset, error) {
	id, err := s.botID(ctx, github)
	branches, badGlob := gatedBranches(s.Config)
	required := admin.Parameters{Checks: []admin.Check{{Context: checks.StatusContext, App: id}}, NotWhenCreated: true}
	return admin.NewRuleset(StatusRuleset, branches, []admin.Actor{admin.Admins()}, admin.Rule{Type: admin.RequiresChecks, Parameters: required}), cmp.Or(err, badGlob)
}

// gatedBranches writes the config's globs as GitHub's patterns, which have no braces and no trailing **.
func gatedBranches(cfg *config.Config) (admin.Branches, error) {
	const heads = "refs/heads/"
	if len(cfg.Branches) == 0 {
		return admin.Branches{Include: []string{"~DEFAULT_BRANCH"}}, nil
	}
	branches := admin.Branches{Exclude: []string{heads + ledger.Branch}}
	for _, written := range cfg.Branches {
		globs, err := scope.ExpandBraces(written)
		if err != nil {
			return branches, fmt.Errorf("branches: %s: %w", written, err)
		}
		for _, glob := range globs {
			if strings.HasSuffix("/"+glob, "/**") {
				glob += "/*"
			}
			branches.Include = append(branches.Include, heads+glob)
		}
	}
	return branches, nil
}

// LedgerRules are the rules that the state branch needs. GitHub Actions cannot
// bypass a ruleset, so without the App new commits must be let through.
func (s Settings) LedgerRules() []admin.RuleType {
	if s.App == "" {
		return []admin.RuleType{admin.NoDeletion, admin.NoForcePush}
	}
	return []admin.RuleType{admin.NoCreation, admin.NoUpdate, admin.NoDeletion, admin.NoForcePush}
}

func (s Settings) ledgerRuleset(ctx context.Context, github *admin.Client) (_ admin.Ruleset, err error) {
	var bypass []admin.Actor
	if s.App != "" {
		var id int64
		id, err = s.botID(ctx, github)
		bypass = append(bypass, admin.AppActor(id))
	}
	var rules []admin.Rule
	for _, kind := range s.LedgerRules() {
		rules = append(rules, admin.Rule{Type: kind})
	}
	return admin.NewRuleset(LedgerRuleset, admin.Branches{Include: []string{"refs/heads/" + ledger.Branch}}, bypass, rules...), err
}

// ensureEnvironment also finishes one that a workflow made by naming it, or that an earlier run left half made.
func (s Settings) ensureEnvironment(ctx context.Context, github *admin.Client) (bool, error) {
	found, err := github.Environment(ctx, s.Environment)
	switch {
	case err != nil:
		return false, err
	case found == nil || found.Bare:
		if err := github.CloseEnvironment(ctx, s.Environment); err != nil {
			return false, err
		}
	case !found.Listed || len(found.Patterns) > 0:
		return false, nil
	}
	return true, github.AdmitBranch(ctx, s.Environment, github.DefaultBranch)
}

// SecretCommand is how to store a model's key.
func SecretCommand(name, environment string) string {
	if environment == "" {
		return "gh secret set " + name
	}
	// Only a NUL cannot be quoted.
	quoted, _ := syntax.Quote(environment, syntax.LangBash)
	return "gh secret set " + name + " --env " + quoted
}
