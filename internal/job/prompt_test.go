//go:build linux

package job_test

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/testkit/fakemodel"
)

func TestALaneGetsTheDefaultBranchsInstructionsAndNeverTheCheckouts(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"echo use tabs > AGENTS.md; echo use spaces > CLAUDE.md":            "```markdown\nuse tabs\n```",
		"echo use spaces > CLAUDE.md":                                       "```markdown\nuse spaces\n```",
		"mkdir docs; echo linked > docs/rules; ln -s docs/rules AGENTS.md":  "```markdown\nlinked\n```",
		"ln -s /etc/hostname AGENTS.md; echo use spaces > CLAUDE.md":        "```markdown\nuse spaces\n```",
		"mkdir AGENTS.md; touch AGENTS.md/x; (seq 9000; echo) > CLAUDE.md ": "…\n```",
		"": "",
	} {
		p := newProject(t, unconfined, oneLane("a", "test -f a"), script)
		p.commit("rm -rf AGENTS.md CLAUDE.md docs; echo planted | tee AGENTS.md > CLAUDE.md")

		require.NoError(t, p.lane(0).err)

		assert.Contains(t, p.lastPrompt(), want, script)
		assert.Equal(t, want != "", strings.Contains(p.lastPrompt(), "instructions for agents"), script)
		assert.NotContains(t, p.lastPrompt(), "planted", script)
	}
}

func TestALaneGetsItsSkillFromTheDefaultBranch(t *testing.T) {
	t.Parallel()
	const file = ".claude/skills/money/SKILL.md"
	p := newProject(t, unconfined, step(1, "a.txt", "test -f a.txt", "Skill: money"), "mkdir -p $(dirname "+file+"); echo Count in cents. > "+file)
	p.commit("echo planted > " + file)

	require.NoError(t, p.lane(0).err)

	assert.Contains(t, p.lastPrompt(), "Use the skill money:\n\n```markdown\nCount in cents.\n```")
}

func TestAPrivateRepositoryIsReadWithTheJobsTokenWhichNoLaneFinds(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "test -f a"), "echo use tabs > AGENTS.md")
	p.commit("rm AGENTS.md")
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + p.origin, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != jobToken {
			http.NotFound(w, r)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	p.remote = server.URL + "/.git"

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Contains(t, p.lastPrompt(), "use tabs")
	assert.NotContains(t, p.shell(lane.dir, "cat .git/config"), "Authorization")
}

func TestALaneHearsWhatItsPredecessorsReported(t *testing.T) {
	t.Parallel()
	p := packed(t, unconfined)
	landed := ledger.Order{Plan: p.order.Plan, Outcome: ledger.Passed}
	record := func(order ledger.Order, id, summary string) {
		order.Work, order.Lanes = ledger.Wave{Jobs: [][]string{{id}}}, []ledger.LaneRecord{{ID: id, Summary: summary}}
		p.earlier = append(p.earlier, order)
	}
	record(landed, "1", "Added Cart.Total.")
	for i := range 300 {
		record(landed, fmt.Sprint("x", i), strings.Repeat("Long. ", 400))
	}
	record(ledger.Order{Plan: p.order.Plan, Outcome: ledger.Failed}, "y", "This never landed.")
	record(ledger.Order{Plan: "OTHER.md", Outcome: ledger.Passed}, "z", "This is another plan's.")
	p.wave.Jobs, p.wave.Verify = [][]string{{"2", "3"}}, []string{"2", "3"}
	said := fakemodel.Account{Summary: "Added Tax.", Deviations: []string{"Used cents."}, Discoveries: []string{"The key " + fakemodel.Key + " is in a test."}}
	p.modelSays("test -f b/file && touch c/file || touch b/file", said.Reply())

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"Used cents."}, lane.Lanes[0].Deviations)
	assert.Equal(t, []string{"The key [redacted] is in a test."}, lane.Lanes[0].Discoveries)
	assert.Contains(t, p.prompts()[0], "\n\n- Lane 1: Added Cart.Total.\n- Lane x299: Long.", "the lane that it names comes first, and then the latest")
	assert.Contains(t, p.prompts()[1], "\n\n- Lane 2: Added Tax. Departed from the plan: Used cents. Noticed: The key [redacted]")
	assert.Regexp(t, `The reports of 2\d\d more lanes are left out`, p.prompts()[0])
	assert.Less(t, len(p.prompts()[0]), 24<<10)
	assert.NotRegexp(t, "never landed|another plan's", p.prompts()[0])
}

func TestARetryIsToldOfTheLastTryAndTheMaintainersGuidance(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "cat a; grep -q right a"), "")
	p.modelRuns("echo off-by-one > a")
	p.end(ledger.Failed, p.lane(0))
	assert.NotContains(t, p.prompts()[0], "The last try")
	p.modelSays("", fakemodel.Account{Question: "Round up or down?"}.Reply())

	p.end(ledger.Failed, p.lane(0))

	assert.Regexp(t, `(?s)## The last try.*after 2 repairs.*grep -q right a.*off-by-one`, p.lastPrompt())

	// An order that paid no model does not hide the question.
	p.env[fakemodel.KeyEnv] = ""
	p.end(ledger.Failed, p.lane(0))
	delete(p.env, fakemodel.KeyEnv)
	p.wave.Guidance = map[string]string{"1": "Round down.", "2": "Another lane's."}
	p.modelRuns("echo right > a")

	require.NoError(t, p.lane(0).err)

	assert.Regexp(t, `(?s)this question:.*Round up or down\?.*## Guidance from a maintainer\n\nRound down\.\n`, p.lastPrompt())
	assert.NotRegexp(t, "off-by-one|Another lane's", p.lastPrompt())
}

func TestARetryIsToldOfTheLandedLaneThatItsWaveBroke(t *testing.T) {
	t.Parallel()
	p := packed(t, unconfined)
	p.wave.Jobs, p.wave.Verify = [][]string{{"3"}}, []string{"3"}
	p.order.Lanes = []ledger.LaneRecord{
		{ID: "3", Verified: true},
		{ID: "1", Cause: ledger.Rejected, Problem: "the verify command failed", Command: "test -f a/file", Output: "the cart is gone"},
	}
	p.end(ledger.Failed)
	p.modelRuns("touch c/file")

	require.NoError(t, p.lane(0).err)

	assert.Regexp(t, `(?s)## The last try.*lane 1.*test -f a/file.*the cart is gone`, p.lastPrompt())
}

func TestALaneStillHasTheAnswersToItsEarlierQuestions(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "test -f a"), "")
	for _, try := range [][2]string{{"", "Round up?"}, {"Yes.", "In cents?"}, {"No, in mills.", "By line?"}} {
		p.wave.Guidance = map[string]string{"1": try[0]}
		p.order.Lanes = []ledger.LaneRecord{{ID: "1", Cause: ledger.Asked, Problem: try[1]}}
		p.end(ledger.Failed)
	}
	p.earlier[2].Digest = "another plan"
	p.wave.Guidance = nil
	p.modelRuns("touch a")

	require.NoError(t, p.lane(0).err)

	assert.Regexp(t, `(?s)## Earlier guidance.*Round up\?.*Yes\.`, p.lastPrompt())
	assert.NotRegexp(t, "In cents|mills", p.lastPrompt())
}

func TestASkillsNameIsNoPath(t *testing.T) {
	t.Parallel()
	const folder = ".claude/skills/money/drafts"
	p := newProject(t, unconfined, step(1, "a.txt", "test -f a.txt", "Skill: money/drafts"), "mkdir -p "+folder+"; echo unfinished > "+folder+"/SKILL.md")

	require.NoError(t, p.lane(0).err)

	assert.Contains(t, p.lastPrompt(), "if you have it: money/drafts")
}
