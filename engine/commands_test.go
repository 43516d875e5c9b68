package engine_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"planlane/catalog/config"
	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/state"
)

// give returns what is recorded when an admin gives the command on a revision that was shown.
func give(verb command.Verb) ledger.Command {
	s := snapshot("head", engine.Decide(snapshot("head", nil)).Record)
	s.People["admin"] = state.Person{Role: config.RoleAdmin}
	s.ShownAt = s.Now.Add(1)
	s.Events = []command.Event{{ID: "c", Via: command.ViaComment, Actor: "admin", At: s.ShownAt, Commands: []command.Command{{Verb: verb}}}}
	return engine.Decide(s).Record.Commands[0]
}

func TestEveryVerbHasAHandlerAndOneWithoutIsRefused(t *testing.T) {
	const unhandled = "cannot carry it out"
	for _, spec := range command.Specs {
		assert.NotContains(t, give(spec.Verb).Reply, unhandled, spec.Verb)
	}

	known := command.Specs
	t.Cleanup(func() { command.Specs = known })
	command.Specs = append(slices.Clip(known), command.Spec{Verb: "deploy"})
	recorded := give("deploy")

	assert.Equal(t, ledger.Refused, recorded.Effect)
	assert.Contains(t, recorded.Reply, unhandled)
}
