// Package native decides whether oh-my-openagent or oh-my-hermes writes a plan in
// Planlane's place, runs the one that does, and records who planned.
package native

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/planning"
	"planlane/internal/agent/harness"
)

// Sandbox is a throwaway checkout in a jail.
type Sandbox struct {
	Task harness.Task
	// Written lists the paths that have changed in it, less those that git ignores.
	Written func(context.Context) ([]string, error)
}

// Artifact is a native planner's approved plan.
type Artifact struct {
	// Lanes is its JSON block. Files holds its bytes, and those of the file that records its approval.
	Lanes string
	Files map[string][]byte

	path, status, session string
}

// Repairable is a fault in a plan that another try could put right.
type Repairable struct{ error }

func repairablef(format string, arguments ...any) error {
	return Repairable{fmt.Errorf(format, arguments...)}
}

// Planner is a native planner at work in its sandbox.
type Planner struct {
	target  *Target
	skill   harness.Skill
	sandbox *Sandbox
	// revises is the path of the plan to revise, or "".
	revises string
	// first holds the plans that the sandbox began with, and latest those that the last try left.
	first, latest map[string][]byte
}

// Start prepares the planner of a route whose decision is Delegate. The sandbox's task has its budget.
func Start(cfg *config.Config, host Host, route Route, revises string, sandbox *Sandbox) (*Planner, error) {
	ecosystem := route.Target.Ecosystem
	root := host.expand(cfg.Delegation.Peers[ecosystem].Root)
	skill := harness.Skill{Name: skillName, Root: root, Folder: filepath.Join(root, peers[ecosystem].skill)}
	for _, role := range route.Bindings.Effective[1:] {
		skill.Roles = append(skill.Roles, harness.Role{Name: role.Slot, Model: cfg.Models[role.Model]})
	}
	plans, err := markdownIn(sandbox.Task.Dir, planning.Plans(ecosystem))
	return &Planner{target: route.Target, skill: skill, sandbox: sandbox, revises: revises, first: plans, latest: plans}, err
}

// Handoff ends the prompt, up to the format of the lanes.
func (p *Planner) Handoff() string {
	target := p.target
	text := fmt.Sprintf("\n## Handoff\n\nLoad the skill %s of %s, and plan by its workflow. Write only under .%s/ in the repository.\n", target.Selector, target.Package, target.Ecosystem)
	if p.revises != "" {
		text += fmt.Sprintf("Revise %s where it is, and have the new text approved anew.\n", p.revises)
	}
	text += "Leave exactly one plan. Do not commit, push or start any execution. The person who asked for this gives their okay\nto write the plan; people and other models review it afterwards. "
	return text + peers[target.Ecosystem].howToApprove + "\nThe plan's file must hold its lanes in one fenced json block of this form:\n"
}

// Try gives the planner one try. The run's usage is valid either way.
func (p *Planner) Try(ctx context.Context, prompt string, spent ledger.Usage) (*Artifact, harness.SkillRun, error) {
	task := p.sandbox.Task
	task.Prompt = prompt
	task.Spent = spent
	run, err := harness.RunSkill(ctx, task, p.skill)
	if err != nil {
		return nil, run, fmt.Errorf("%s did not return, so nothing of its work is used and no other planner takes over: %w", p.target.Package, err)
	}
	if err := p.checkContained(ctx); err != nil {
		return nil, run, err
	}
	artifact, err := p.readArtifact(run)
	return artifact, run, err
}

func (p *Planner) checkContained(ctx context.Context) error {
	written, err := p.sandbox.Written(ctx)
	for _, name := range written {
		if own := "." + string(p.target.Ecosystem) + "/"; !strings.HasPrefix(name, own) {
			return fmt.Errorf("%s wrote %.200q, which is outside %s, so all of its work was dropped", p.target.Package, name, own)
		}
	}
	return err
}

// writtenPlan returns the path of the one plan that the planner has written.
func (p *Planner) writtenPlan() (string, error) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(p.latest)), func(name string) bool {
		old, existed := p.first[name]
		return existed && bytes.Equal(old, p.latest[name])
	})
	switch {
	case len(names) == 0:
		return "", repairablef("no plan was written in %s", planning.Plans(p.target.Ecosystem))
	case len(names) > 1:
		return "", repairablef("both %s and %s were written; leave one plan", names[0], names[1])
	case names[0] == p.revises:
	case p.first[p.revises] != nil:
		return "", repairablef("%s was written in place of %s; remove it, and revise that", names[0], p.revises)
	case p.first[names[0]] != nil && !isDraft(p.first[names[0]]):
		return "", fmt.Errorf("%s holds another plan, and %s wrote over it, so all of its work was dropped; plan again, or move that file", names[0], p.target.Package)
	}
	return names[0], nil
}

// readArtifact takes approval only from the peer's own record, and only for these bytes.
func (p *Planner) readArtifact(run harness.SkillRun) (_ *Artifact, err error) {
	dir := p.sandbox.Task.Dir
	before := p.latest
	if p.latest, err = markdownIn(dir, planning.Plans(p.target.Ecosystem)); err != nil {
		return nil, fmt.Errorf("%s left no usable plan: %w", p.target.Package, err)
	}
	name, err := p.writtenPlan()
	if err != nil {
		return nil, err
	}
	read, err := dialect.ReadNative(p.latest[name])
	if err != nil {
		return nil, repairablef("%s cannot be read: %w", name, err)
	}
	a := &Artifact{path: name, session: run.Session, Files: map[string][]byte{name: p.latest[name]}}
	unapproved, err := peers[p.target.Ecosystem].readApproval(dir, a, before[name])
	switch {
	case err != nil:
		return nil, err
	case unapproved != "":
		// This is no fault to send back: that would ask the planner for an approval that it withheld.
		return nil, fmt.Errorf("%s is not approved: %s. The planner ended with: %.300s", name, unapproved, catalog.Redact(run.Text))
	case len(read.Layers) != 1:
		return nil, repairablef("%s has %d fenced json blocks of lanes, and must have one", name, len(read.Layers))
	}
	a.Lanes = read.Layers[0]
	return a, nil
}
