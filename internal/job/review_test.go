//go:build linux

package job_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/internal/job"
	"planlane/testkit/fakemodel"
)

// inspecting lands what the script writes, and orders a review of that as lane 1's work.
func inspecting(p *project, script string) {
	from := p.order.Commit
	p.diffReview = &ledger.DiffReview{Panel: p.panel(), Round: ledger.Round{Subject: "wave 1", From: from, To: p.commit(script), Lanes: []string{"1"}}}
}

func (p *project) review() outcome { return p.run(p.spec(job.Review, 0)) }

const twoTasks = "# Shop\n\n**Goal:** Sell more.\n\n" +
	"### Task 1: Totals\n\n**Files:** `cart.go`\n**Acceptance:** Totals round down.\n\n- [ ] Run: `touch ran`\n  Expected: PASS\n\n" +
	"### Task 2: Tax\n\n**Files:** `tax.go`\n**Acceptance:** Tax is added.\n\n- [ ] Run: `touch ran`\n  Expected: PASS\n"

func TestAnInspectionReadsItsOwnCommitsAgainstItsOwnLanes(t *testing.T) {
	t.Parallel()
	p := newProject(t, jailed+"setup: [touch ran]", twoTasks, "echo old-total > cart.go; seq 50 > 'naïve name'")
	inspecting(p, `echo new-total > cart.go; mv 'naïve name' moved; echo '* -diff' > .gitattributes; sed -i '0,/\[ \]/s//[x]/' PLAN.md`)
	p.commit("echo later-work > tax.go")

	review := p.review()

	require.NoError(t, review.err, review.log)
	assert.Len(t, review.Answers, 2)
	assert.Empty(t, review.Answers[0].Criteria)
	for _, want := range []string{"-old-total\n+new-total", "rename from naïve name", "Sell more.", "Totals round down."} {
		assert.Contains(t, p.lastPrompt(), want)
	}
	assert.NotRegexp(t, `later-work|Tax is added|a/PLAN.md`, p.lastPrompt())
	assert.NoFileExists(t, review.dir+"/ran")
}

func TestTheFinalReviewGradesEachLaneOfAPlanWithNoCriteria(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, twoTasks, "")
	inspecting(p, "touch cart.go tax.go")
	p.diffReview.Round.Final, p.diffReview.Round.Lanes = true, []string{"1", "2"}

	review := p.review()

	require.NoError(t, review.err)
	assert.Regexp(t, `\n1. Lane 1: Totals round down.*\n2. Lane 2: Tax is added`, p.lastPrompt())
	assert.Equal(t, ledger.Criterion{Index: 1, Grade: ledger.Pass, Evidence: "The script says so."}, review.Answers[1].Criteria[1])
}

var partsFolder = regexp.MustCompile(`in the folder (\S+),`)

func TestADiffTooLongForAPromptIsAllThereToReadInTheJail(t *testing.T) {
	t.Parallel()
	p := newProject(t, jailed, twoTasks, "")
	inspecting(p, "seq 300000 > cart.go; echo the-last-line > tax.go")
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Turn == 0 {
			return fakemodel.Reply{Shell: "cd " + partsFolder.FindStringSubmatch(r.Prompt)[1] + " && cat * | grep -c '^+[0-9t]'"}
		}
		return fakemodel.Review()
	})

	review := p.review()

	require.NoError(t, review.err, review.log)
	assert.Contains(t, p.modelSaw(), "300001")
	assert.Less(t, len(p.lastPrompt()), 32<<10)
	assert.Empty(t, p.shell(review.dir, "git status --short"))
}

func TestAnInspectionWhoseDiffCannotBeFetchedPaysNoReviewer(t *testing.T) {
	t.Parallel()
	for _, from := range []string{strings.Repeat("1", 40), "--all", ""} {
		p := newProject(t, unconfined, twoTasks, "")
		inspecting(p, "touch cart.go")
		p.diffReview.Round.From = from

		assert.Contains(t, p.review().Problem, "the diff to review cannot be read")
		assert.Empty(t, p.provider.Requests())
	}
}

func TestReviewersGetTheDefaultBranchsGuidelinesAndTheOrdersQuestions(t *testing.T) {
	t.Parallel()
	for _, kind := range []ledger.Kind{ledger.KindPlanReview, ledger.KindDiffReview} {
		p := newProject(t, unconfined, twoTasks, "echo 'Flag any float that holds money.' > AGENTS.md")
		p.commit("echo planted > AGENTS.md")
		inspecting(p, "touch cart.go")
		p.diffReview.Questions = []ledger.Question{{Topic: ledger.EarlierFinding, Finding: ledger.ReviewFinding{Title: "Totals use floats"}}}
		if kind == ledger.KindPlanReview {
			p.order.Work = ledger.PlanReview{Panel: p.diffReview.Panel}
			p.diffReview = nil
		}

		review := p.review()

		require.NoError(t, review.err, review.log)
		assert.Regexp(t, `(?s)the guidelines\nFlag any float that holds money\..*Totals use floats`, p.lastPrompt())
		assert.NotContains(t, p.lastPrompt(), "planted")
		assert.Len(t, review.Answers[0].Rulings, 1)
	}
}

func TestAnInspectionIsToldWhatItsLanesProvedAndReported(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, twoTasks, "")
	ended := func(how ledger.Outcome, lanes ...ledger.LaneRecord) ledger.Order {
		return ledger.Order{Work: ledger.Wave{}, Plan: p.order.Plan, Outcome: how, Lanes: lanes}
	}
	inspecting(p, "touch cart.go")
	spec := p.spec(job.Review, 0)
	spec.Record = &ledger.Record{Orders: []ledger.Order{
		ended(ledger.Failed, ledger.LaneRecord{ID: "1", Summary: "Rounded.", Deviations: []string{"Used cents."}}),
		ended(ledger.Passed, ledger.LaneRecord{ID: "1", Proof: ledger.Passes}, ledger.LaneRecord{ID: "2", Summary: "Another wave's."}),
		ended(ledger.Failed, ledger.LaneRecord{ID: "1", Summary: "It never landed."}),
	}}

	require.NoError(t, p.run(spec).err)

	assert.Contains(t, p.lastPrompt(), `{"id":"1","proof":"passes","summary":"Rounded.","deviations":["Used cents."]}`)
	assert.NotRegexp(t, "Another wave's|never landed", p.lastPrompt())
}

func TestARebuttalIsReviewedThoughTheFixChangedNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, twoTasks, "")
	inspecting(p, "touch cart.go")
	round := &p.diffReview.Round
	round.From = round.To
	round.Number = 1
	round.Findings = []ledger.ReviewFinding{{Severity: ledger.Major, Title: "Totals round up"}}
	round.Rebuttal = "Integer division rounds down."

	review := p.review()

	require.NoError(t, review.err, review.log)
	assert.Regexp(t, `(?s)The change is empty.*Integer division rounds down.*Totals round up`, p.lastPrompt())
}

func TestAFinalReviewOfSomeLanesGradesOnlyThose(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, twoTasks+"\n## Success Criteria\n\n- The shop opens.\n- Tax is paid.\n", "")
	inspecting(p, "touch cart.go")
	p.diffReview.Round.Final = true
	require.Len(t, p.review().Answers[0].Criteria, 2)
	p.diffReview.Round.Partial = true

	review := p.review()

	assert.Len(t, review.Answers[0].Criteria, 1)
	assert.Regexp(t, `(?s)one part of the plan.*\n1\. Lane 1: Totals round down`, p.lastPrompt())
}
