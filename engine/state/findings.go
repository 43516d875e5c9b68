package state

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"planlane/engine/escape"
	"planlane/engine/ledger"
)

// Finding is one fault, as every reviewer that reported it saw it.
type Finding struct {
	// ID follows from the first report's place and title, so later answers never change it.
	ID string `json:"id"`
	// Severity is the highest that any reviewer gave.
	Severity ledger.ReviewSeverity `json:"severity"`
	Path     string                `json:"path,omitempty"`
	Line     int                   `json:"line,omitempty"`
	Title    string                `json:"title"`
	// Lane is set if the finding is advice to that lane's agent, and empty if it is for a person.
	Lane string    `json:"lane,omitempty"`
	Said []Opinion `json:"said"`
	// Silent lists the reviewers that answered without reporting it.
	Silent []string `json:"silent,omitempty"`
	// Asked is set on the finding of a question that a reviewer did not clear.
	Asked bool `json:"-"`
}

// Opinion is one reviewer's report of a finding.
type Opinion struct {
	Model    string                `json:"model"`
	Severity ledger.ReviewSeverity `json:"severity"`
	Title    string                `json:"title"`
	Evidence string                `json:"evidence"`
	Lane     string                `json:"lane,omitempty"`
}

// Serious reports whether the finding is a blocker or major.
func (f Finding) Serious() bool { return rank(f.Severity) <= rank(ledger.Major) }

// Blocks reports whether the finding fails a review until it is waived. Advice to a lane does not.
func (f Finding) Blocks() bool { return f.Serious() && f.Lane == "" }

// addressee returns the lane that a finding is for. It is for a person if it is a blocker, or
// if a reviewer who takes it seriously says so or names another lane.
func addressee(f Finding) string {
	if rank(f.Severity) <= rank(ledger.Blocker) {
		return ""
	}
	var lanes []string
	for _, opinion := range f.Said {
		if opinion.Severity == f.Severity {
			lanes = append(lanes, opinion.Lane)
		}
	}
	if len(slices.Compact(lanes)) > 1 {
		return ""
	}
	return lanes[0]
}

// IsOpen reports whether the finding blocks, and is not among these Waivers.
func (f Finding) IsOpen(waivers map[string]string) bool {
	_, waived := waivers[f.ID]
	return f.Blocks() && !waived
}

// Reported gives a finding back as its first reviewer put it, at its highest severity.
func (f Finding) Reported() ledger.ReviewFinding {
	reported := ledger.ReviewFinding{Severity: f.Severity, Path: f.Path, Line: f.Line, Title: f.Title, Lane: f.Lane}
	if len(f.Said) > 0 {
		reported.Evidence = f.Said[0].Evidence
	}
	if f.Asked {
		reported.ID = f.ID
	}
	return reported
}

// nearbyLines is how far apart two reviewers may place one fault.
const nearbyLines = 3

type place struct {
	path string
	line int
}

// report is a merged finding with the words of its first title.
type report struct {
	Finding
	words map[string]bool
}

// MergeFindings joins the reports of one fault, most severe first. It skips failed answers.
func MergeFindings(answers []ledger.Answer) []Finding {
	var reports []*report
	var models []string
	byID := map[string]*report{}
	byPlace := map[place][]*report{}
	for _, answer := range answers {
		if answer.Problem != "" {
			continue
		}
		model := answer.Usage.Model
		models = append(models, model)
		for _, found := range answer.Findings {
			id := cmp.Or(found.ID, findingID(found))
			words := titleWords(found.Title)
			r := byID[id]
			if r == nil && found.ID == "" {
				r = duplicateOf(byPlace, found, words, model)
			}
			if r == nil {
				r = &report{Finding{ID: id, Severity: found.Severity, Path: found.Path, Line: found.Line, Title: found.Title, Asked: found.ID != ""}, words}
				at := place{found.Path, found.Line}
				reports = append(reports, r)
				byPlace[at] = append(byPlace[at], r)
			}
			byID[id] = r
			r.Said = append(r.Said, Opinion{model, found.Severity, found.Title, found.Evidence, found.Lane})
			if rank(found.Severity) < rank(r.Severity) {
				r.Severity = found.Severity
			}
		}
	}

	findings := make([]Finding, len(reports))
	for i, r := range reports {
		findings[i] = r.Finding
		findings[i].Lane = addressee(r.Finding)
		for _, model := range models {
			if !r.saidBy(model) {
				findings[i].Silent = append(findings[i].Silent, model)
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(rank(a.Severity), rank(b.Severity)), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	return findings
}

// duplicateOf finds another reviewer's report of the same fault: one close by,
// with most of its title in common. It errs toward two findings, because one
// waiver would cover two faults that were wrongly joined.
func duplicateOf(byPlace map[place][]*report, found ledger.ReviewFinding, words map[string]bool, model string) *report {
	var best *report
	bestLikeness := 0.5
	for offset := -nearbyLines; offset <= nearbyLines; offset++ {
		for _, r := range byPlace[place{found.Path, found.Line + offset}] {
			if l := likeness(words, r.words); l > bestLikeness && !r.saidBy(model) {
				best = r
				bestLikeness = l
			}
		}
	}
	return best
}

// likeness is the share of the two titles' words that they have in common.
// Titles with different numbers are about different lanes.
func likeness(a, b map[string]bool) float64 {
	shared := 0
	for word := range a {
		if b[word] {
			shared++
		}
	}
	if hasOwnNumber(a, b) && hasOwnNumber(b, a) {
		return 0
	}
	return 2 * float64(shared) / float64(max(len(a)+len(b), 1))
}

func hasOwnNumber(title, other map[string]bool) bool {
	for word := range title {
		if !other[word] && strings.ContainsAny(word, "0123456789") {
			return true
		}
	}
	return false
}

func (f Finding) saidBy(model string) bool {
	return slices.ContainsFunc(f.Said, func(o Opinion) bool { return o.Model == model })
}

// rank puts the most severe first. An unknown severity ranks above a blocker.
func rank(s ledger.ReviewSeverity) int {
	return slices.Index([]ledger.ReviewSeverity{ledger.Blocker, ledger.Major, ledger.Minor, ledger.Nit}, s)
}

func findingID(f ledger.ReviewFinding) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %q", f.Path, f.Line, splitWords(f.Title)))
	return fmt.Sprintf("f-%x", sum[:4])
}

var fillerWords = strings.Fields("a an the is are of to in on for and or it its that this has have lane lanes task step")

func titleWords(title string) map[string]bool {
	words := map[string]bool{}
	for _, word := range splitWords(title) {
		if !slices.Contains(fillerWords, word) {
			words[strings.TrimSuffix(word, "s")] = true
		}
	}
	return words
}

func splitWords(title string) []string {
	return strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Place is the path and line of the finding, for people to read.
func (f Finding) Place() string {
	if f.Line > 0 {
		return fmt.Sprintf("%s:%d", escape.ModelText(f.Path), f.Line)
	}
	return escape.ModelText(f.Path)
}
