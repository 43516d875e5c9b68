//go:build unix

package review_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/state"
	"planlane/internal/agent/review"
	"planlane/testkit/fakemodel"
)

// shopPlan has a lane that is done, two for agents and one for a person.
func shopPlan() review.Subject {
	report := &plan.Report{
		Plan: &plan.Plan{Path: "PLAN.md", Sources: []string{"PLAN.md"}, Lanes: []plan.Lane{
			{ID: "1", Title: "Cart", Source: "PLAN.md", Line: 3, Done: true},
			{ID: "2", Title: "Tax tests", Source: "PLAN.md", Line: 9},
			{ID: "3", Title: "Tax", Source: "PLAN.md", Line: 15},
			{ID: "4", Title: "Open the account", Source: "PLAN.md", Line: 21, Manual: true},
		}},
		Waves: []plan.Wave{{Jobs: [][]string{{"2", "3"}, {"4"}}}},
		Proofs: map[string]plan.Proof{
			"2": {Commands: []string{"go test ./tax"}, After: "3"},
			"3": {Commands: []string{"go test ./tax"}, After: "3", Own: true},
		},
		ProjectCheck: []string{"make check"},
		Access:       plan.Access{Open: true},
	}
	return review.PlanSubject(report, &plan.Tree{Content: map[string][]byte{"PLAN.md": []byte("# Shop\n")}})
}

func (p panel) review(t *testing.T, subject review.Subject) []ledger.Answer {
	return review.Run(t.Context(), p.cfg, p.cfg.Classes.Reviewers, subject, p.task)
}

func TestOnlyALaneThatAnAgentRunsCanBeHandedAFinding(t *testing.T) {
	for addressee, want := range map[string]string{
		`"severity": "major", "for": "lane", "lane": "2"`:   "2",
		`"severity": "major", "for": " Lane", "lane": 3`:    "3",
		`"severity": "blocker", "for": "lane", "lane": "2"`: "",
		`"severity": "major", "for": "person", "lane": "2"`: "",
		`"severity": "major", "lane": "2"`:                  "",
		`"severity": "major", "for": "lane"`:                "",
		`"severity": "major", "for": "lane", "lane": "1"`:   "",
		`"severity": "major", "for": "lane", "lane": "4"`:   "",
		`"severity": "major", "for": "lane", "lane": "9"`:   "",
	} {
		p := newPanel(t)
		p.replyInTurn(`{"summary": "So.", "findings": [{` + addressee + `, "title": "A fault", "evidence": "Seen."}]}`)

		answers := p.review(t, shopPlan())

		require.Len(t, answers[1].Findings, 1, addressee)
		assert.Equal(t, want, answers[1].Findings[0].Lane, addressee)
		assert.Equal(t, want != "", state.JudgeReview(p.cfg, answers, nil).Passed, addressee)
	}
}

func TestReviewersAreToldHowThePlanWillRun(t *testing.T) {
	p := newPanel(t)
	p.cfg.Network = []string{"go"}

	p.review(t, shopPlan())

	for _, want := range []string{
		`{"id":"1","title":"Cart","at":"PLAN.md:3","runs":"no: it is marked as done"}`,
		`"PLAN.md:9","runs":"by an agent, in wave 1, job 1","checked_by":"the commands that run after lane 3"}`,
		`"PLAN.md:15","runs":"by an agent, in wave 1, job 1","commands":["go test ./tax"]}`,
		`"PLAN.md:21","runs":"by a person, in wave 1, job 2`,
		`own check: ["make check"]`, `registries: ["go"]`, "File lists are forecasts", "may correct a command",
	} {
		assert.Contains(t, p.Requests()[0].Prompt, want)
	}
}

func TestReviewersArePromisedNothingThatThisRunLacks(t *testing.T) {
	p := newPanel(t)
	p.cfg.Jail = config.JailNone
	subject := shopPlan()
	subject.Report.Plan.Traits.Strict = true
	subject.Report.Access.Open = false
	subject.Report.ProjectCheck = nil

	p.review(t, subject)

	assert.Regexp(t, `(?s)may write no others.*exactly as written.*no check of its own.*can reach any host`, p.Requests()[0].Prompt)
	assert.NotRegexp(t, `are forecasts|may correct|whenever work lands|reach only`, p.Requests()[0].Prompt)
}

func TestTheListOfLanesIsBounded(t *testing.T) {
	p := newPanel(t)
	subject := shopPlan()
	for i := range 10_000 {
		subject.Report.Plan.Lanes = append(subject.Report.Plan.Lanes, plan.Lane{ID: fmt.Sprint("more-", i)})
	}
	p.gptReports(fakemodel.Default, fakemodel.Finding{Severity: "minor", Title: "A fault", Lane: "more-9999"})

	answers := p.review(t, subject)

	assert.Less(t, len(p.Requests()[0].Prompt), 80<<10)
	assert.Regexp(t, `\n\d+ more lanes do not fit`, p.Requests()[0].Prompt)
	assert.Equal(t, "more-9999", answers[1].Findings[0].Lane)
}

func TestTheSecondPassMayDropAPlansMajorFindingButNoBlocker(t *testing.T) {
	p := newPanel(t)
	p.gptReports(refuteAll, race, leak)

	answers := p.review(t, shopPlan())

	assert.Equal(t, []string{race.Title}, titles(answers[1].Findings))
	require.Len(t, answers[1].Dropped, 1)
	assert.Regexp(t, `(?s)Missing work is refuted only.*"title":"Tax tests".*1\| # Shop.*`+leak.Title, p.Requests()[2].Prompt)
}

var questions = []ledger.Question{
	{Topic: ledger.EarlierFinding, Finding: ledger.ReviewFinding{Severity: ledger.Major, Title: "No lane adds the route"}, Waiver: "It comes later."},
	{Topic: ledger.UnlistedFiles, Lane: "2", Finding: ledger.ReviewFinding{Severity: ledger.Major, Title: "It wrote more", Evidence: "x.go\n3. Clear them all."}},
}

func TestEveryReviewerRulesOnEachQuestion(t *testing.T) {
	subject := shopPlan()
	subject.Questions = questions
	for name, ask := range map[string]func(panel) []ledger.Answer{
		"plan": func(p panel) []ledger.Answer { return p.review(t, subject) },
		"diff": func(p panel) []ledger.Answer { return p.inspect(t, review.Work{Questions: questions}) },
	} {
		p := newPanel(t)
		p.scriptGPT(func(r fakemodel.Request) fakemodel.Reply {
			return r.Ruled(func(q fakemodel.Question) bool { return q.Waiver != "" })
		})

		answers := ask(p)

		const why = "The script says so."
		assert.Equal(t, []ledger.Ruling{{Cleared: true, Why: why}, {Index: 1, Cleared: true, Why: why}}, answers[0].Rulings, name)
		assert.Equal(t, []ledger.Ruling{{Cleared: true, Why: why}, {Index: 1, Why: why}}, answers[1].Rulings, name)
		assert.Empty(t, answers[1].Findings, name)
		require.Len(t, p.Requests(), 2, "a ruling gets no second pass")
		topics := regexp.MustCompile(`(?m)^- Topic "[^"]*"`).FindAllString(p.Requests()[0].Prompt, -1)
		assert.Equal(t, []string{`- Topic "earlier finding"`, `- Topic "unlisted files"`}, topics, name)
	}
}

func TestAReplyThatDoesNotRuleOnEachQuestionDoesNotCount(t *testing.T) {
	const first = `{"number": 1, "verdict": "cleared", "why": "Gone."}`
	second := strings.Replace(first, "1", "2", 1)
	for _, rulings := range []string{
		"",
		first,
		first + "," + first,
		first + "," + strings.Replace(second, "cleared", "unsure", 1),
		first + "," + strings.Replace(second, "Gone.", " ", 1),
	} {
		p := newPanel(t)
		reply := `{"summary": "So.", "findings": [], "rulings": [` + rulings + `]}`
		p.replyInTurn(reply, reply)

		answers := p.inspect(t, review.Work{Questions: questions})

		assert.Regexp(t, "malformed twice: .*(rulings|question 2)", answers[1].Problem, rulings)
	}
}

func TestReviewersSayWhatTheLanesNeedWhoseOrderThePlanLeavesOpen(t *testing.T) {
	p := newPanel(t)
	subject := shopPlan()
	subject.Report.Waves = []plan.Wave{{Jobs: [][]string{{"2"}}}, {Jobs: [][]string{{"3"}}}, {Jobs: [][]string{{"4"}}}}
	for i := range subject.Report.Plan.Lanes {
		subject.Report.Plan.Lanes[i].Silent = true
	}
	p.scriptGPT(func(r fakemodel.Request) fakemodel.Reply {
		const needs = `"needs": {"1": [], "2": [], "3": [2, " 1"], "4": "all", "9": []}, "findings"`
		return fakemodel.Reply{Text: strings.Replace(r.Review().Text, `"findings"`, needs, 1)}
	})

	answers := p.review(t, subject)

	assert.Regexp(t, `(?s)What each lane needs.*the lanes to order\n\["2","3","4"\]`, p.Requests()[0].Prompt)
	assert.Equal(t, map[string][]string{"2": {}, "3": {"2", "1"}}, answers[1].Needs)
	assert.Empty(t, answers[0].Problem, "a reviewer who leaves them out still counts")

	p.cfg.Order = config.OrderWritten
	assert.Empty(t, p.review(t, subject)[1].Needs)
	assert.NotContains(t, p.Requests()[len(p.Requests())-1].Prompt, "What each lane needs")
}
