// Package config reads a repository's Planlane settings.
package config

import "time"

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

	// Verify serves lanes and chains that have no verify command.
	Verify []string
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

	Classes           Classes
	ReviewFamiliesMin int
	Budget            Budget

	Jail Jail
	// Network lists the hosts and presets that jailed code may reach.
	Network []string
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

// Budget caps one model's work in one job. A zero cap is no cap.
type Budget struct {
	Requests int
	Tokens   int64
	USD      float64
	Timeout  time.Duration
}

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
		ReviewFamiliesMin: 2,
		Budget:            Budget{Requests: 500, Tokens: 20_000_000, Timeout: 45 * time.Minute},
		Jail:              JailBubblewrap,
	}
}
