package fakemodel

import (
	"cmp"
	"slices"
	"strings"
)

// IsReview reports whether the request asks for a review of a plan or a diff.
func (r Request) IsReview() bool { return r.hasLine("# Independent review\n") }

// IsSecondPass reports whether the request asks for a verdict on another reviewer's findings.
func (r Request) IsSecondPass() bool { return r.hasLine("# Second pass\n") }

// Finding is a scripted reviewer's finding.
type Finding struct {
	Severity string `json:"severity"`
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Title    string `json:"title"`
	Evidence string `json:"evidence"`
	// Criterion is the number of the failed criterion that the finding explains.
	Criterion int `json:"criterion,omitempty"`
}

const scriptedEvidence = "The script says so."

// Review is a well-formed review with these findings, which grades nothing.
func Review(findings ...Finding) Reply { return Graded(nil, findings...) }

// Review is a well-formed review with these findings, which passes each criterion that the request lists.
func (r Request) Review(findings ...Finding) Reply {
	return Graded(slices.Repeat([]string{"PASS"}, r.listed("Criteria to grade")), findings...)
}

// Graded is a well-formed review that gives the criteria these grades, in order.
func Graded(grades []string, findings ...Finding) Reply {
	listed := make([]Finding, len(findings))
	for i, finding := range findings {
		finding.Evidence = cmp.Or(finding.Evidence, scriptedEvidence)
		listed[i] = finding
	}
	reply := object{"summary": "This reviewer is scripted and read nothing.", "findings": listed}
	if len(grades) > 0 {
		criteria := make([]object, len(grades))
		for i, grade := range grades {
			criteria[i] = object{"number": i + 1, "grade": grade, "evidence": scriptedEvidence}
		}
		reply["criteria"] = criteria
	}
	return Reply{Text: encode(reply)}
}

// Verdicts answers a second pass with these verdicts, in order. The last one serves for all that remain.
func (r Request) Verdicts(verdicts ...string) Reply {
	list := make([]object, r.listed("Findings to check"))
	for i := range list {
		list[i] = object{"number": i + 1, "verdict": verdicts[min(i, len(verdicts)-1)], "why": scriptedEvidence}
	}
	return Reply{Text: encode(object{"verdicts": list})}
}

// listed counts the lines that are quoted under the prompt's last heading of this name.
func (r Request) listed(heading string) int {
	at := strings.LastIndex(r.Prompt, "\n## "+heading+"\n")
	if at < 0 {
		return 0
	}
	_, quoted, _ := strings.Cut(r.Prompt[at:], "\n<<<")
	marker, quoted, _ := strings.Cut(quoted, " ")
	quoted, _, _ = strings.Cut(quoted, "\n"+marker+">>>")
	return strings.Count(quoted, "\n")
}
