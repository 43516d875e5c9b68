package fakemodel

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// IsReview reports whether the request asks for a review of a plan or a diff.
func (r Request) IsReview() bool { return r.hasLine("# Independent review\n") }

// IsSecondPass reports whether the request asks for a verdict on another reviewer's findings.
func (r Request) IsSecondPass() bool { return r.hasLine("# Second pass\n") }

// Finding is a scripted reviewer's finding.
type Finding struct {
	Severity string
	Path     string
	Line     int
	Title    string
	Evidence string
	// Lane addresses a finding on a plan to that lane. Without it, the finding is for a person.
	Lane string
	// Criterion is the number of the failed criterion that the finding explains.
	Criterion int
}

const scriptedEvidence = "The script says so."

// Review is a well-formed review with these findings, which grades nothing and rules on nothing.
func Review(findings ...Finding) Reply { return Graded(nil, findings...) }

// Review is a well-formed review with these findings, which passes each criterion and clears each question of the request.
func (r Request) Review(findings ...Finding) Reply {
	return r.Ruled(func(Question) bool { return true }, findings...)
}

// Graded is a well-formed review that gives the criteria these grades, in order.
func Graded(grades []string, findings ...Finding) Reply {
	return Request{}.review(grades, nil, findings)
}

// Graded is a well-formed review that gives the criteria these grades, and clears each question of the request.
func (r Request) Graded(grades []string, findings ...Finding) Reply {
	return r.review(grades, slices.Repeat([]bool{true}, len(r.Questions())), findings)
}

// Question is a point that a reviewer is asked to rule on.
type Question struct {
	Topic    string `json:"topic"`
	Lane     string `json:"lane"`
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Title    string `json:"title"`
	Evidence string `json:"evidence"`
	Waiver   string `json:"waiver"`
}

// Questions returns those that the request asks.
func (r Request) Questions() []Question {
	var questions []Question
	for _, line := range r.listed("Questions to rule on") {
		_, encoded, _ := strings.Cut(line, " ")
		var question Question
		if err := json.Unmarshal([]byte(encoded), &question); err != nil {
			panic("fakemodel: a question cannot be read: " + line)
		}
		questions = append(questions, question)
	}
	return questions
}

// Ruled is Review, but clears only the questions for which clears is true.
func (r Request) Ruled(clears func(Question) bool, findings ...Finding) Reply {
	var cleared []bool
	for _, question := range r.Questions() {
		cleared = append(cleared, clears(question))
	}
	return r.review(slices.Repeat([]string{"PASS"}, len(r.listed("Criteria to grade"))), cleared, findings)
}

// review has just the keys that the request's schema wants.
func (r Request) review(grades []string, cleared []bool, findings []Finding) Reply {
	listed := make([]object, len(findings))
	for i, f := range findings {
		entry := object{"severity": f.Severity, "path": f.Path, "line": f.Line, "title": f.Title, "evidence": cmp.Or(f.Evidence, scriptedEvidence)}
		if f.Lane != "" {
			entry["for"] = "lane"
			entry["lane"] = f.Lane
		} else if r.hasLine("## Findings for a person\n") {
			entry["for"] = "person"
			entry["lane"] = ""
		}
		if len(grades) > 0 {
			entry["criterion"] = f.Criterion
		}
		listed[i] = entry
	}
	reply := object{"id": r.replyID(), "summary": "This reviewer is scripted and read nothing.", "findings": listed}
	if r.hasLine(`- The object also has "unread"`) {
		reply["unread"] = []int{}
	}
	if r.hasLine("## What each lane needs\n") {
		reply["needs"] = r.noNeeds()
	}
	if len(grades) > 0 {
		criteria := make([]object, len(grades))
		for i, grade := range grades {
			criteria[i] = object{"number": i + 1, "grade": grade, "evidence": scriptedEvidence}
		}
		reply["criteria"] = criteria
	}
	if len(cleared) > 0 {
		rulings := make([]object, len(cleared))
		for i := range cleared {
			rulings[i] = object{"number": i + 1, "verdict": "stands", "why": scriptedEvidence, "line": 0}
			if cleared[i] {
				rulings[i]["verdict"] = "cleared"
			}
		}
		reply["rulings"] = rulings
	}
	return Reply{Text: encode(reply)}
}

// noNeeds says of each lane to order that it needs no other.
func (r Request) noNeeds() map[string][]string {
	var lanes []string
	if err := json.Unmarshal([]byte(r.listed("What each lane needs")[0]), &lanes); err != nil {
		panic("fakemodel: the lanes to order cannot be read: " + err.Error())
	}
	needs := map[string][]string{}
	for _, lane := range lanes {
		needs[lane] = []string{}
	}
	return needs
}

// Verdicts answers a second pass with these verdicts, in order. The last one serves for all that remain.
func (r Request) Verdicts(verdicts ...string) Reply {
	list := make([]object, len(r.listed("Findings to check")))
	for i := range list {
		list[i] = object{"number": i + 1, "verdict": verdicts[min(i, len(verdicts)-1)], "why": scriptedEvidence}
	}
	return Reply{Text: encode(object{"id": r.replyID(), "verdicts": list})}
}

// replyID returns the id that the prompt's last example asks the reply to bear.
func (r Request) replyID() string {
	examples := strings.Split(r.Prompt, `    {"id": "`)
	if len(examples) == 1 {
		return ""
	}
	id, _, _ := strings.Cut(examples[len(examples)-1], `"`)
	return id
}

// listed returns the lines that are quoted under the prompt's last heading of this name.
func (r Request) listed(heading string) []string {
	at := strings.LastIndex(r.Prompt, "\n## "+heading+"\n")
	if at < 0 {
		return nil
	}
	_, quoted, _ := strings.Cut(r.Prompt[at:], "\n<<<")
	marker, quoted, _ := strings.Cut(quoted, " ")
	quoted, _, _ = strings.Cut(quoted, "\n"+marker+">>>")
	// The first line is the rest of the label.
	return strings.Split(quoted, "\n")[1:]
}
