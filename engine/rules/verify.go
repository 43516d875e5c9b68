package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planlane/catalog/config"
	"planlane/engine/plan"
)

// remark is what is wrong with one command of a lane.
type remark struct {
	lane, line int
	// text names the command and its fault.
	text string
}

// commandSurvey is what the lanes' commands can prove.
type commandSurvey struct {
	// own holds each lane's runnable commands, or nothing if none of them can fail.
	own [][]string
	// idle holds the commands that verify nothing, and absent those that need what will not be there.
	idle, absent []remark
	// docker holds the commands that need Docker's socket.
	docker []remark
}

// noVerify reports the lanes that no command covers, and returns every lane's proof.
func (s *subject) noVerify() map[string]plan.Proof {
	survey := s.surveyCommands()
	projectCheck := s.cfg.Verify
	if !slices.ContainsFunc(projectCheck, func(command string) bool { return CheckCommand(command) == nil }) {
		projectCheck = nil
	}
	proofs := s.Proofs(survey.own, projectCheck, !s.plan.Traits.Strict)
	s.uncovered(proofs, survey.idle)
	s.withoutOwnCheck(proofs)

	idle := slices.DeleteFunc(survey.idle, func(r remark) bool { return len(proofs[r.lane].Commands) == 0 })
	s.addRemarks(idle, warning, plan.Finding{
		Rule: "no-verify", Message: "verifying nothing",
		Next: "other commands cover the work; to have this one count, write it so that bash runs it and it fails when the work is wrong",
	})
	s.addRemarks(s.leftOut(), note, plan.Finding{
		Rule: "unread", Message: "not run as a verify command",
		Next: "run it yourself if it matters, or write a command that ends by itself and needs only the checkout",
	})
	s.addRemarks(survey.absent, warning, plan.Finding{
		Rule: "missing-file", Message: "not in the repository, and made by no lane",
		Next: "correct the path, list the file in a lane, or make it under setup in " + config.Path,
	})
	s.addRemarks(survey.docker, warning, plan.Finding{Rule: "needs-docker", Message: "needs Docker, which the jail keeps closed", Next: DockerWayRound})

	byID := make(map[string]plan.Proof, len(s.Lanes))
	for i, proof := range proofs {
		byID[s.Lanes[i].ID] = proof
	}
	return byID
}

func (s *subject) surveyCommands() commandSurvey {
	survey := commandSurvey{own: make([][]string, len(s.Lanes))}
	parser := syntax.NewParser()
	paths := s.newCommandPaths()
	for i := range s.Lanes {
		lane := &s.Lanes[i]
		isOpen := !lane.Done && !lane.Manual
		canFail := false
		var scripts []*syntax.File
		for _, command := range lane.Verify {
			script, err := parseCheck(parser, command)
			canFail = canFail || err == nil
			// One that cannot fail still runs: it may prepare the next.
			if script != nil {
				survey.own[i] = append(survey.own[i], command)
				scripts = append(scripts, script)
			}
			if isOpen && s.cfg.Jail != config.JailNone && NeedsDocker(command) {
				survey.docker = append(survey.docker, remark{i, lane.VerifyLine, quote(command)})
			}
			switch {
			case err == nil || !isOpen:
			case errors.Is(err, errCannotFail):
				survey.idle = append(survey.idle, remark{i, lane.VerifyLine, quote(command) + " cannot fail"})
			case s.plan.Traits.Strict:
				s.add(i, fault, plan.Finding{
					Rule: "no-verify", Line: lane.VerifyLine, Next: "write it as a command that bash can run, with no placeholders",
					Message: fmt.Sprintf("lane %s's verify command %.80q cannot be run: %v", lane.ID, command, err),
				})
			default:
				survey.idle = append(survey.idle, remark{i, lane.VerifyLine, fmt.Sprintf("%s cannot be run: %v", quote(command), err)})
			}
		}
		if !canFail {
			survey.own[i] = nil
		}
		if absent := paths.firstAbsent(lane, scripts); absent != "" && isOpen {
			survey.absent = append(survey.absent, remark{i, lane.VerifyLine, absent})
		}
	}
	return survey
}

// uncovered reports the lanes that nothing verifies. One finding serves a whole
// chain, since one command at its end mends it.
func (s *subject) uncovered(proofs []plan.Proof, idle []remark) {
	why := map[int]remark{}
	for _, r := range slices.Backward(idle) {
		why[r.lane] = r
	}
	chains := make([][]int, len(s.Lanes))
	for i, lane := range s.toDo() {
		_, isIdle := why[i]
		// A strict lane whose command does not parse has its finding already.
		isReported := len(lane.Verify) > 0 && !isIdle
		if len(proofs[i].Commands) == 0 && !lane.Manual && !isReported {
			end := s.ByID[proofs[i].After]
			chains[end] = append(chains[end], i)
		}
	}
	for end, chain := range chains {
		if len(chain) == 0 {
			continue
		}
		finding := plan.Finding{
			Rule: "no-verify", Lanes: s.IDs(chain), Message: "no command verifies " + lanesNamed(s.IDs(chain)),
			Next: fmt.Sprintf("give lane %s a verify command, or set verify in %s", s.Lanes[end].ID, config.Path),
		}
		if at := slices.IndexFunc(chain, func(lane int) bool { return why[lane].text != "" }); at >= 0 {
			finding.Message += ": " + why[chain[at]].text
		}
		if len(s.cfg.Verify) > 0 {
			finding.Next = fmt.Sprintf("give lane %s a verify command, or correct verify in %s, which cannot fail or cannot be run", s.Lanes[end].ID, config.Path)
		}
		s.add(end, s.inStrict(blocking), finding)
	}
}

// withoutOwnCheck applies require_proof: only a lane's own check can show that its work made a difference.
func (s *subject) withoutOwnCheck(proofs []plan.Proof) {
	if !s.cfg.RequireProof {
		return
	}
	var lanes []int
	for i, lane := range s.toDo() {
		if !proofs[i].Own && lane.NeedsProof() {
			lanes = append(lanes, i)
		}
	}
	if len(lanes) == 0 {
		return
	}
	s.add(lanes[0], blocking, plan.Finding{
		Rule: "no-verify", Lanes: s.IDs(lanes),
		Message: "require_proof is set, and there is no check of its own in " + lanesNamed(s.IDs(lanes)),
		Next:    "give each lane a command that fails without its work, or join it to the lane that has one",
	})
}

func (s *subject) leftOut() []remark {
	var remarks []remark
	for i, lane := range s.toDo() {
		for _, command := range lane.LeftOut {
			// The person who does a manual lane reads its commands there. And a command may fail first, to be run as a check later.
			if !lane.Manual && !slices.Contains(lane.Verify, command.Command) {
				remarks = append(remarks, remark{i, command.Line, quote(command.Command) + " " + command.Reason})
			}
		}
	}
	return remarks
}

// addRemarks makes one finding of all the remarks of a kind, at the first of them.
func (s *subject) addRemarks(remarks []remark, w weight, finding plan.Finding) {
	if len(remarks) == 0 {
		return
	}
	const shown = 8
	var texts, ids []string
	for n, r := range remarks {
		ids = append(ids, s.Lanes[r.lane].ID)
		if n < shown {
			texts = append(texts, fmt.Sprintf("lane %s's %s", s.Lanes[r.lane].ID, r.text))
		}
	}
	if len(remarks) > shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(remarks)-shown))
	}
	finding.Message += ": " + strings.Join(texts, "; ")
	finding.Lanes = plan.Distinct(ids)
	finding.Line = remarks[0].line
	s.add(remarks[0].lane, w, finding)
}

func quote(command string) string { return fmt.Sprintf("%.60q", command) }

func lanesNamed(ids []string) string {
	if len(ids) == 1 {
		return "lane " + ids[0]
	}
	return "lanes " + brief(ids, ", ")
}
