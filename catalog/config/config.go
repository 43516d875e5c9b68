// Package config reads a repository's Planlane settings.
package config

import (
	"slices"
	"time"

	"planlane/catalog"
)

// The config files, in order of precedence.
const (
	Path           = ".github/planlane.yml"
	ThunderkitPath = ".thunderkit/config.json"
)

// Config is a repository's settings with defaults filled in.
type Config struct {
	// Plans are the globs where plans are looked for. Empty means the usual places.
	Plans []string
	// Branches are globs of the gated base branches. Empty means the default branch.
	Branches []string
	Merge    MergeMode
	Approve  Approve
	// Dispatch is the least role that may give a maintainer's commands.
	Dispatch Role

	// Verify is the project's own check. It runs on every landing, and serves lanes that have no command.
	Verify []string
	// RequireProof lets a lane land only if its commands fail without its work.
	RequireProof bool  `json:",omitzero"`
	Scope        Scope `json:",omitzero"`
	// Setup runs before any model is paid.
	Setup []string
	// FrozenPaths may never be written by a lane.
	FrozenPaths []string
	// AllowProtected lets lanes write these otherwise protected paths.
	AllowProtected []string
	// Discard are globs dropped from a lane's result.
	Discard []string
	// MaxLayers and MaxParallel are unlimited when zero.
	MaxLayers   int
	MaxParallel int

	// Models holds the built-in models and the repository's own.
	Models            catalog.Catalog
	Classes           Classes
	ReviewFamiliesMin int
	Budget            Budget
	// PullBudget caps all the work of one pull request.
	PullBudget PullBudget `json:",omitzero"`
	Schedule   Schedule   `json:",omitzero"`
	Order      Order      `json:",omitzero"`
	// Pack is the most serial lanes that share a job.
	Pack int `json:",omitzero"`

	Jail Jail
	// Network lists the hosts and presets that jailed code may reach.
	Network    []string
	Registries []Registry `json:",omitzero"`
	// Services start in this order, before Setup.
	Services []Service `json:",omitzero"`

	// Commits changes no file, so it is no part of the policy.
	Commits Commits `json:"-"`
	// Delegation is no part of the policy: whoever wrote a plan, it is reviewed and approved as it stands.
	Delegation Delegation `json:"-"`

	// Warnings are remarks on a config that still loaded.
	Warnings []string
}

// MergeMode says what the commit status waits for.
type MergeMode string

// Each mode asks for all that the one before it does.
const (
	MergeChecked  MergeMode = "checked"
	MergeApproved MergeMode = "approved"
	MergeExecuted MergeMode = "executed"
)

// Approve says whose approval counts.
type Approve struct {
	Count int
	// Users and Teams ("org/slug"), when either is set, replace "anyone with write access".
	Users  []string
	Teams  []string
	Author AuthorApproval
}

// AuthorApproval says when a pull request's author may approve it.
type AuthorApproval string

// The choices for approve.author.
const (
	AuthorNever  AuthorApproval = "never"
	AuthorAdmins AuthorApproval = "admins"
	AuthorAlways AuthorApproval = "always"
)

// Role is a person's access to a repository. Roles compare by order.
type Role int

// GitHub's roles. Read and triage access give no right here.
const (
	RoleNone Role = iota
	RoleWrite
	RoleMaintain
	RoleAdmin
)

func (r Role) String() string {
	return [...]string{"none", "write", "maintain", "admin"}[r]
}

// Classes selects models by their catalog keys.
type Classes struct {
	Planner   string
	Executors []string
	// Reviewers holds every catalog key when AllReviewers is set. Each is then optional.
	Reviewers    []string
	AllReviewers bool
}

// Selected returns each chosen key once: the planner, the executors, then the reviewers.
func (c Classes) Selected() []string {
	var keys []string
	for _, key := range slices.Concat([]string{c.Planner}, c.Executors, c.Reviewers) {
		if key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Required reports whether the key was chosen by name, and not only through "all".
func (c Classes) Required(key string) bool {
	namedReviewer := !c.AllReviewers && slices.Contains(c.Reviewers, key)
	return key == c.Planner || slices.Contains(c.Executors, key) || namedReviewer
}

// ClassNames is Classes as published JSON has it. Its lists are never null.
type ClassNames struct {
	Planner   *string  `json:"planner"`
	Executors []string `json:"executors"`
	// Reviewers is a list of keys, or the word "all".
	Reviewers any `json:"reviewers"`
}

// Names returns the classes as the config gives them.
func (c Classes) Names() ClassNames {
	names := ClassNames{Executors: append([]string{}, c.Executors...), Reviewers: append([]string{}, c.Reviewers...)}
	if c.Planner != "" {
		names.Planner = &c.Planner
	}
	if c.AllReviewers {
		names.Reviewers = allReviewers
	}
	return names
}

// Budget caps one model's work on one lane, fix or review. A zero cap is no cap.
type Budget struct {
	Requests int
	Tokens   int64
	USD      float64
	Timeout  time.Duration
}

// PullBudget caps what all of a pull request's orders spend together. A zero cap is no cap.
type PullBudget struct {
	Tokens int64
	USD    float64
}

// Schedule says when a lane may start.
type Schedule string

// The choices for schedule. Auto is eager for a plan that runs in its reviewers' order, and waves for any other.
const (
	ScheduleAuto  Schedule = "auto"
	ScheduleWaves Schedule = "waves"
	ScheduleEager Schedule = "eager"
)

// Order says who orders the lanes of which the plan does not say what they need.
type Order string

// The choices for order.
const (
	OrderReview  Order = "review"
	OrderWritten Order = "written"
)

// Scope says whether a lane may write files that it does not list.
type Scope string

// The choices for scope.
const (
	ScopeOpen   Scope = "open"
	ScopeListed Scope = "listed"
)

// Jail says what confines untrusted code.
type Jail string

// The choices for jail.
const (
	JailBubblewrap Jail = "bubblewrap"
	JailNone       Jail = "none"
)

// Default is the config of a repository that has none. It selects no model.
func Default() *Config {
	return &Config{
		Merge:             MergeChecked,
		Approve:           Approve{Count: 1, Author: AuthorAdmins},
		Dispatch:          RoleMaintain,
		Models:            catalog.Builtin(),
		ReviewFamiliesMin: 2,
		Budget:            Budget{Requests: 500, Tokens: 20_000_000, Timeout: 45 * time.Minute},
		PullBudget:        PullBudget{Tokens: 400_000_000},
		Schedule:          ScheduleAuto,
		Order:             OrderReview,
		Pack:              8,
		Scope:             ScopeOpen,
		Jail:              JailBubblewrap,
		Delegation:        Delegation{Mode: DelegationAuto},
	}
}

// Executor returns the executor for a lane's Model tag or hint, which may be empty.
func (c *Config) Executor(tag string) (catalog.Model, bool) {
	return c.Models.Resolve(c.Classes.Executors, tag)
}

// KeyEnvs returns, in order, the secrets that hold the selected models' keys.
func (c *Config) KeyEnvs() []string {
	var names []string
	for _, key := range c.Classes.Selected() {
		if model := c.Models[key]; model.KeyEnv != "" && !model.SignsIn() {
			names = append(names, model.KeyEnv)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// SignIns returns, in order, the selected models' providers that a job signs in to with no secret.
func (c *Config) SignIns() []string {
	var providers []string
	for _, key := range c.Classes.Selected() {
		if model := c.Models[key]; model.SignsIn() {
			providers = append(providers, model.Provider)
		}
	}
	slices.Sort(providers)
	return slices.Compact(providers)
}
