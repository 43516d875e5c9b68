package engine_test

import (
	"strings"
	"testing"

	"planlane/catalog/config"
	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/state"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These are the cases that a real repository cannot easily be brought to. testkit/scenario has the rest.

func snapshot(head string, record *ledger.Record) *engine.Snapshot {
	cfg := config.Default()
	cfg.Merge = config.MergeApproved
	return &engine.Snapshot{
		Facts: state.Facts{
			Pull:   state.Pull{Number: 1, Author: "author", Base: "main", DefaultBranch: "main", Branch: "topic", Head: head},
			Plans:  []*plan.Report{{Plan: &plan.Plan{Path: "PLAN.md", Digest: "sha256:1"}, Status: plan.Ready}},
			People: map[string]state.Person{"writer": {Role: config.RoleWrite}},
			Config: cfg,
		},
		Record: record,
		Head:   ledger.Head{Commit: head, MergeBase: "base", Diff: head},
	}
}

func TestAPrefixThatTwoRevisionsShareApprovesNeither(t *testing.T) {
	first, second := "abcdef1"+strings.Repeat("0", 33), "abcdef1"+strings.Repeat("f", 33)
	record := engine.Decide(snapshot(first, nil)).Record
	record = engine.Decide(snapshot(second, record)).Record
	for prefix, approves := range map[string]bool{"abcdef1": false, "abcdef1f": true} {
		s := snapshot(second, record)
		s.ShownAt = s.Now.Add(1)
		s.Events = []command.Event{{ID: "c", Via: command.ViaComment, Actor: "writer", At: s.ShownAt, Commands: command.ParseComment("/planlane approve " + prefix)}}
		assert.Equal(t, approves, engine.Decide(s).Status.OK(), prefix)
	}
	assert.Empty(t, record.Commands, "Decide leaves its snapshot as it was")
}

func TestLanesNeverRunOnTheStateBranchOrOnceClosed(t *testing.T) {
	facts := func(change func(*state.Pull)) *state.State {
		f := snapshot("head", nil)
		f.Config.Classes = config.Classes{Executors: []string{"a"}, Reviewers: []string{"a", "b"}}
		f.Record = engine.Decide(f).Record
		change(&f.Pull)
		return engine.Decide(f).State
	}
	require.True(t, gate.Runnable(facts(func(*state.Pull) {})).OK())
	assert.False(t, gate.Runnable(facts(func(p *state.Pull) { p.Branch = ledger.Branch })).OK())
	assert.False(t, gate.Runnable(facts(func(p *state.Pull) { p.Closed = true })).OK())
}
