package rules

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planlane/catalog/config"
	"planlane/engine/plan"
)

// maxCommandBytes also bounds how deep the shell parser can recurse.
const maxCommandBytes = 32 << 10

// noVerify reports the lanes that no command covers, and returns every lane's proof.
func (s *subject) noVerify() map[string]plan.Proof {
	own := s.runnableCommands()
	proofs := make(map[string]plan.Proof, len(s.Lanes))
	// One finding serves a whole chain, since one command at its end mends it.
	uncovered := make([][]int, len(s.Lanes))
	for i, proof := range s.Proofs(own, s.cfg.Verify, !s.strict) {
		lane := &s.Lanes[i]
		proofs[lane.ID] = proof
		if len(proof.Commands) == 0 && len(lane.Verify) == 0 && !lane.Done && !lane.Manual {
			end := s.ByID[proof.After]
			uncovered[end] = append(uncovered[end], i)
		}
	}
	for end, chain := range uncovered {
		if len(chain) == 0 {
			continue
		}
		ids := s.IDs(chain)
		message := fmt.Sprintf("no command verifies lane %s", ids[0])
		if len(ids) > 1 {
			message = "no command verifies lanes " + brief(ids, ", ")
		}
		s.add(end, s.inStrict(blocking), plan.Finding{
			Rule: "no-verify", Lanes: ids, Message: message,
			Next: fmt.Sprintf("give lane %s a verify command, or set verify in %s", s.Lanes[end].ID, config.Path),
		})
	}
	return proofs
}

// runnableCommands returns each lane's commands that parse, and reports the rest.
func (s *subject) runnableCommands() [][]string {
	parser := syntax.NewParser(syntax.Variant(syntax.LangBash))
	runnable := make([][]string, len(s.Lanes))
	for i, lane := range s.Lanes {
		var problem string
		for _, command := range lane.Verify {
			if err := parse(parser, command); err == nil {
				runnable[i] = append(runnable[i], command)
			} else if problem == "" {
				problem = fmt.Sprintf("lane %s's verify command %.80q cannot be run: %v", lane.ID, command, err)
			}
		}
		if problem == "" || lane.Done || lane.Manual {
			continue
		}
		w, next := s.inStrict(blocking), "write it as a command that bash can run, with no placeholders"
		if len(runnable[i]) > 0 && !s.strict {
			w, next = warning, "the lane's other commands verify it; to have this one run too, "+next
		}
		s.add(i, w, plan.Finding{Rule: "no-verify", Line: lane.VerifyLine, Message: problem, Next: next})
	}
	return runnable
}

// CheckCommand says why a command could not verify anything, if it could not.
func CheckCommand(command string) error {
	return parse(syntax.NewParser(syntax.Variant(syntax.LangBash)), command)
}

func parse(parser *syntax.Parser, command string) error {
	if len(command) > maxCommandBytes {
		return errors.New("it is longer than 32 KiB")
	}
	script, err := parser.Parse(strings.NewReader(command), "")
	if err == nil && len(script.Stmts) == 0 {
		return errors.New("it holds no command")
	}
	return err
}
