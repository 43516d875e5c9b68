package review

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"planlane/catalog/config"
	"planlane/catalog/harness"
	"planlane/engine/ledger"
)

// Inspection is the review of work that has landed.
type Inspection struct {
	// Aims says what the plan asked of the work.
	Aims string
	// Diff may be of any length, and may be empty.
	Diff string
	// OfFix is set when the diff is a fix.
	OfFix bool
	// Earlier are findings to report again if they still hold.
	Earlier []ledger.ReviewFinding
	// Final is set for the review of a whole plan's work. It grades each of
	// Yardsticks, and puts its serious findings to a second pass.
	Final      bool
	Yardsticks []string
}

// Inspect is Run for landed work. A long diff is laid out in files in base.Dir for as long as it runs.
func Inspect(ctx context.Context, cfg *config.Config, reviewers []string, in Inspection, base harness.Task) []ledger.Answer {
	ctx, cancel := harness.WithDeadline(ctx, base.Budget)
	defer cancel()
	if !in.Final {
		in.Yardsticks = nil
	}
	diff, err := layOut(in.Diff, base.Dir)
	if err != nil {
		return refuse(cfg, reviewers, fmt.Errorf("the diff cannot be laid out for review: %w", err))
	}
	defer diff.remove()

	base.Prompt = in.prompt(diff)
	if err := checkSize(len(base.Prompt)); err != nil {
		return refuse(cfg, reviewers, err)
	}
	answers := askAll(ctx, cfg, reviewers, base, func(text string) (ledger.Answer, error) { return in.parse(text, base.Dir, diff) })
	if in.Final {
		secondPass{in, diff, cfg, base}.run(ctx, answers)
	}
	return answers
}

const (
	waveScope = `
The change is one part of the plan. Later lanes do the rest, so a criterion of the whole plan that
these lanes were not asked to meet is no fault. Work that goes against one is.
`
	fixScope = `
The change is a fix for earlier findings, and the work before it has had its review. Look above all
for regressions: what worked before the fix, and does not now.
`
	earlierBrief = `
## Earlier findings

Test each of these against the repository as it is now. Report every one that still holds, with the
same severity, path, line and title, word for word. One that you leave out counts as fixed.
`
	gradingBrief = `
## Criteria to grade

Grade each of these against the whole repository as it is now, not against the change alone.
`
	gradingFormat = `- The object also has "criteria", with one entry for each of the %d criteria:
  [{"number": 1, "grade": "PASS", "evidence": "one line: the file, test or gap that shows it"}]
  A grade is PASS, PARTIAL or FAIL. Give PASS only for what you saw to be true. Explain each FAIL in a
  major finding, and add "criterion": NUMBER to that finding.
`
)

func (in Inspection) prompt(diff *laidOut) string {
	brief := diffBrief
	switch {
	case in.OfFix:
		brief += fixScope
	case !in.Final:
		brief += waveScope
	}
	l := newLetter(reviewTitle, brief)
	in.quoteWork(l, diff)
	if len(in.Earlier) > 0 {
		l.WriteString(earlierBrief)
		l.quote("the earlier findings, one to a line", numbered(in.Earlier, encodeFinding))
	}
	if len(in.Yardsticks) > 0 {
		l.WriteString(gradingBrief)
		l.quote("the criteria", numbered(in.Yardsticks, func(text string) string { return strings.Join(strings.Fields(text), " ") }))
	}
	fmt.Fprintf(l, replyFormat, maxFindings)
	if len(in.Yardsticks) > 0 {
		fmt.Fprintf(l, gradingFormat, len(in.Yardsticks))
	}
	if len(diff.parts) > 0 {
		l.WriteString(unreadFormat)
	}
	return l.text()
}

func (in Inspection) quoteWork(l *letter, diff *laidOut) {
	l.quote("what the plan asks for", in.Aims)
	diff.quote(l)
}

func numbered[Item any](items []Item, line func(Item) string) string {
	var b strings.Builder
	for i, item := range items {
		fmt.Fprintf(&b, "%d. %s\n", i+1, line(item))
	}
	return b.String()
}

func encodeFinding(finding ledger.ReviewFinding) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(finding)
	return strings.TrimSpace(b.String())
}

func (in Inspection) parse(text, checkout string, diff *laidOut) (ledger.Answer, error) {
	reply, err := findObject(text, "findings")
	if err != nil {
		return ledger.Answer{}, err
	}
	answer, err := readAnswer(reply, checkout)
	if err != nil {
		return ledger.Answer{}, err
	}
	if answer.Criteria, err = readGrades(reply.Get("criteria"), len(in.Yardsticks)); err != nil {
		return ledger.Answer{}, err
	}
	explained := map[int]bool{}
	for i, item := range reply.Get("findings").Array() {
		finding := &answer.Findings[i]
		in.placeAsBefore(finding)
		if serious(*finding) {
			explained[int(item.Get("criterion").Int())-1] = true
		}
	}
	for _, criterion := range answer.Criteria {
		if criterion.Grade == ledger.Fail && !explained[criterion.Index] {
			answer.Findings = in.withUnmet(answer.Findings, criterion)
		}
	}
	answer.Findings = append(answer.Findings, diff.unread(reply.Get("unread"))...)
	return answer, nil
}

// placeAsBefore keeps a repeated finding's id, and so its waiver, when a fix has moved its line.
func (in Inspection) placeAsBefore(finding *ledger.ReviewFinding) {
	line, distance := finding.Line, -1
	for _, earlier := range in.Earlier {
		apart := max(earlier.Line-line, line-earlier.Line)
		if earlier.Path == finding.Path && strings.EqualFold(earlier.Title, finding.Title) && (distance < 0 || apart < distance) {
			finding.Line, distance = earlier.Line, apart
		}
	}
}

// withUnmet adds the finding that a failed criterion stands for, unless the reviewer repeated it from an earlier round.
func (in Inspection) withUnmet(findings []ledger.ReviewFinding, criterion ledger.Criterion) []ledger.ReviewFinding {
	const room = 40
	title := fmt.Sprintf("Criterion %d is not met: %s", criterion.Index+1, oneLine(in.Yardsticks[criterion.Index], maxTitle-room))
	if slices.ContainsFunc(findings, func(f ledger.ReviewFinding) bool { return f.Title == title && serious(f) }) {
		return findings
	}
	return append(findings, ledger.ReviewFinding{Severity: ledger.Major, Title: title, Evidence: criterion.Evidence})
}

const maxGradeEvidence = 300

var grades = []ledger.Grade{ledger.Pass, ledger.Partial, ledger.Fail}

// readGrades wants one grade for each criterion: one that is left out must not pass for met.
func readGrades(list gjson.Result, count int) ([]ledger.Criterion, error) {
	if count == 0 {
		return nil, nil
	}
	criteria := make([]ledger.Criterion, count)
	for _, item := range list.Array() {
		index := int(item.Get("number").Int()) - 1
		if index < 0 || index >= count || criteria[index].Grade != "" {
			return nil, fmt.Errorf("criteria must hold each number from 1 to %d once", count)
		}
		criteria[index] = ledger.Criterion{
			Index:    index,
			Grade:    ledger.Grade(strings.ToUpper(strings.TrimSpace(item.Get("grade").Str))),
			Evidence: oneLine(item.Get("evidence").Str, maxGradeEvidence),
		}
	}
	for i, criterion := range criteria {
		if !slices.Contains(grades, criterion.Grade) || criterion.Evidence == "" {
			return nil, fmt.Errorf("criterion %d lacks evidence, or a grade of PASS, PARTIAL or FAIL", i+1)
		}
	}
	return criteria, nil
}

func serious(finding ledger.ReviewFinding) bool {
	return finding.Severity == ledger.Blocker || finding.Severity == ledger.Major
}
