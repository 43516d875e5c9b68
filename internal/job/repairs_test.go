//go:build linux

package job_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/testkit/fakemodel"
)

func corrects(command, corrected string) fakemodel.Account {
	return fakemodel.Account{Summary: "Done.", Corrections: []fakemodel.Correction{{Command: command, Corrected: corrected, Reason: "It cannot pass."}}}
}

func TestACorrectedCommandRunsInPlaceOfThePlansInBothJobs(t *testing.T) {
	t.Parallel()
	const wrong, worse, right = "grep --bogus x a.txt", "grep --worse x a.txt", "grep -q x a.txt"
	p := newProject(t, unconfined, step(1, "a.txt", wrong)+step(2, "b.txt", wrong, "Depends on: Step 1"), "")
	p.wave.Jobs, p.wave.Verify = [][]string{{"1", "2"}}, []string{"1", "2"}
	p.modelTries(try{"echo x > a.txt", corrects(wrong, worse)}, try{"", corrects(worse, right)}, try{script: "touch b.txt"})
	want := []ledger.Correction{{Was: wrong, Now: right, Why: "It cannot pass."}}

	lane, verify := p.lane(0), p.verify()

	require.NoError(t, lane.err)
	assert.Equal(t, want, lane.Lanes[0].Corrections)
	assert.Contains(t, p.lastPrompt(), "```sh\n"+right+"\n```")
	require.NoError(t, verify.err)
	assert.Equal(t, want, verify.Corrections)
}

func TestTheFirstOfTwoJobsCorrectionsStandsAndAnOrdersComeBeforeBoth(t *testing.T) {
	t.Parallel()
	const wrong = "grep --bogus x a.txt"
	p := newProject(t, unconfined, step(1, "a.txt", wrong)+step(2, "b.txt", wrong), "")
	p.wave.Jobs, p.wave.Verify = [][]string{{"1"}, {"2"}}, []string{"1", "2"}
	p.modelTries(try{"touch a.txt", corrects(wrong, "test -f a.txt")}, try{"touch b.txt", corrects(wrong, "test -f b.txt")})
	require.NoError(t, p.lane(0).err)
	require.NoError(t, p.lane(1).err)

	verify := p.verify()

	require.NoError(t, verify.err)
	require.Len(t, verify.Corrections, 1)
	assert.Equal(t, "test -f a.txt", verify.Corrections[0].Now)

	p.wave.Corrections = verify.Corrections
	p.modelRuns("touch a.txt")
	assert.NoError(t, p.lane(0).err)
	assert.Empty(t, p.verify().Corrections)
}

func TestARefusedCorrectionGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	const check = "test -f checked"
	for want, c := range map[string]struct {
		plan string
		says fakemodel.Account
	}{
		"the project's own check":  {step(1, "a.txt", "test -f a.txt"), corrects(check, "test -d .")},
		"word for word":            {step(1, "a.txt", "test -f a.txt"), corrects("test a.txt", "test -d .")},
		"plan.json run as written": {oneLane("a.txt", "test -f a.txt"), corrects("test -f a.txt", "test -d .")},
	} {
		p := newProject(t, unconfined+"verify: ["+check+"]", c.plan, "touch checked")
		p.modelTries(try{"touch a.txt", c.says}, try{})

		lane := p.lane(0)

		require.NoError(t, lane.err, want)
		assert.Regexp(t, "(?s)A correction is refused.*"+want, p.lastPrompt())
		assert.Empty(t, lane.Lanes[0].Corrections, want)
	}
}

func TestAMissingProgramGetsOneRepairInCaseTheCommandIsWrong(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"pytest-absent a.txt", "/Users/author/bin/pytest a.txt"} {
		p := newProject(t, unconfined, step(1, "a.txt", "test -d . && "+command), "mkdir -p .venv/bin; touch .venv/bin/pytest-absent")
		p.modelTries(try{script: "touch a.txt"}, try{"", corrects("test -d . && "+command, "test -f a.txt")})
		require.NoError(t, p.lane(0).err, command)

		for _, second := range []fakemodel.Account{{Summary: "No luck."}, {Blocker: "It needs that program."}} {
			before := len(p.prompts())
			p.modelTries(try{script: "touch a.txt"}, try{says: second})

			lane := p.lane(0)

			assert.ErrorContains(t, lane.err, "which is not installed", command)
			assert.Equal(t, ledger.Environment, lane.Lanes[0].Cause, command)
			assert.Len(t, p.prompts(), before+2, command)
		}
	}
}

func TestTheLastLaneOfAJobMeetsTheCommandsOfEarlierLanes(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "old.txt", "test -f old.txt")+step(2, "old.txt, new.txt", "test -f new.txt", "Depends on: Step 1")+
		step(3, "aside.txt", "test -f aside.txt"), "touch old.txt")
	p.wave.Jobs, p.wave.Verify = [][]string{{"2"}, {"3"}}, []string{"1", "2", "3"}
	p.modelTries(try{script: "mv old.txt new.txt"}, try{"", corrects("test -f old.txt", "test -e new.txt")}, try{script: "touch aside.txt"})

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Regexp(t, "(?s)A command of an earlier lane failed.*test -f old.txt", p.lastPrompt())
	assert.NotContains(t, lane.log, "aside.txt", "that needs the other job's work")
	require.NoError(t, p.lane(1).err)
	assert.NoError(t, p.verify().err)
}

func TestTheLastRepairGoesToTheStrongestExecutorIfItAnswers(t *testing.T) {
	t.Parallel()
	for _, down := range []bool{false, true} {
		p := newProject(t, unconfined, step(1, "a.txt", "test -s a.txt", "Model: scripted-gpt"), "")
		p.withBothExecutors()
		p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
			switch {
			case down && r.Model == "claude-scripted":
				return fakemodel.Reply{Status: http.StatusUnauthorized}
			case r.IsProbe() || r.Turn > 0:
				return fakemodel.Default(r)
			case len(p.prompts()) < 3:
				return fakemodel.Reply{Shell: "touch a.txt"}
			}
			return fakemodel.Reply{Shell: "printf $PLANLANE_MODEL > a.txt"}
		})

		lane := p.lane(0)

		require.NoError(t, lane.err)
		record := lane.Lanes[0]
		want := map[bool]string{false: "claude-scripted", true: "gpt-scripted"}[down]
		assert.Equal(t, want, string(lane.Changes[0].Content))
		assert.Equal(t, want, record.Usage.Observed)
		assert.Equal(t, len(p.provider.Requests()), record.Usage.Requests)
		assert.Equal(t, !down, strings.Contains(strings.Join(record.Deviations, ""), "scripted-gpt began this work"))
	}
}

// modelLoops has the model run the script until it is stopped, from this try on.
func (p *project) modelLoops(from int, script string) {
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if !r.IsProbe() && len(p.prompts()) >= from {
			return fakemodel.Reply{Shell: script}
		}
		return fakemodel.Default(r)
	})
}

func TestALaneThatIsCutShortIsNotDoneButItsRetryStartsFromItsEdits(t *testing.T) {
	t.Parallel()
	for script, budget := range map[string]ledger.Budget{"echo half > a": {Requests: 4}, "echo half > a; sleep 600": {Seconds: 5}} {
		p := newProject(t, unconfined, oneLane("a", "test -f a"), "echo old > a")
		p.order.Budget = budget
		p.modelLoops(1, script)

		cut := p.lane(0)

		assert.ErrorContains(t, cut.err, "a retry starts from its edits")
		assert.Empty(t, cut.Changes)

		p.end(ledger.Failed, cut)
		p.order.Budget = ledger.Budget{}
		p.modelRuns("echo rest >> a")
		retry := p.lane(0)

		require.NoError(t, retry.err)
		assert.Equal(t, "half\nrest\n", string(retry.Changes[0].Content))
		assert.Contains(t, p.lastPrompt(), "## Unfinished work")

		p.commit("echo newer > a")
		assert.Equal(t, "newer\nrest\n", string(p.lane(0).Changes[0].Content), "old edits never replace newer work")
	}
}

func TestARepairThatIsCutShortCountsIfTheCommandsThenPass(t *testing.T) {
	t.Parallel()
	for script, passes := range map[string]bool{"echo right > a": true, "echo wrong > a": false} {
		p := newProject(t, unconfined, oneLane("a", "grep -q right a"), "")
		p.order.Budget.Requests = 6
		p.modelLoops(2, script)

		lane := p.lane(0)

		assert.Equal(t, passes, lane.err == nil, script)
		assert.Equal(t, passes, lane.Draft == nil, script)
	}
}

func TestAFixPassesUnchangedWithARebuttalOrACorrection(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "a.txt", "test -f a.txt"), "touch a.txt")
	p.orderFix(p.wave.Jobs[0], waveRound())
	p.modelTries(try{says: fakemodel.Account{Rebuttal: "Line 3 counts from 0."}}, try{says: corrects("test -f a.txt", "test -e a.txt")})

	rebutted, corrected := p.lane(0), p.lane(0)

	require.NoError(t, rebutted.err)
	assert.Equal(t, "Line 3 counts from 0.", rebutted.Lanes[0].Rebuttal)
	require.NoError(t, corrected.err)
	assert.Len(t, p.verify().Corrections, 1)
}

func TestALaneThatLeavesWorkOutMustSayWhy(t *testing.T) {
	t.Parallel()
	const creates = "### Task 1: Two files\n\n**Files:**\n- Create: `One.txt`\n- Create: `Two.txt`\n- Modify: `old.txt`\n\nVerify: `test -f old.txt`\n"
	const noList = "### Task 1: Tidy up\n\nMake it neat.\n\nVerify: `test -f old.txt`\n"
	for _, c := range []struct {
		plan, script, problem string
		unchanged             bool
		missing               []string
	}{
		{plan: creates, script: "touch One.txt", problem: `did not create "Two.txt"`, missing: []string{"Two.txt"}},
		{plan: noList, problem: "changed no file", unchanged: true},
	} {
		p := newProject(t, unconfined, c.plan, "touch old.txt")
		p.modelTries(try{script: c.script})
		assert.ErrorContains(t, p.lane(0).err, c.problem)

		p.modelTries(try{script: c.script}, try{says: fakemodel.Account{NotNeeded: "It is there already."}})
		lane := p.lane(0)

		require.NoError(t, lane.err)
		assert.Contains(t, p.lastPrompt(), c.problem)
		assert.Equal(t, c.unchanged, lane.Lanes[0].Unchanged)
		assert.Equal(t, c.missing, lane.Lanes[0].Missing)
		assert.Equal(t, "It is there already.", lane.Lanes[0].Excuse)
	}
}

func TestTheProjectsOwnCheckRunsInBothJobsUnlessItIsPutOff(t *testing.T) {
	t.Parallel()
	const check = "test ! -f broken"
	p := newProject(t, unconfined+"verify: ['"+check+"']", step(1, "a.txt", "test -f a.txt"), "")
	p.modelRuns("touch a.txt broken", "rm broken")

	require.NoError(t, p.lane(0).err)
	assert.Contains(t, p.lastPrompt(), "The command:\n\n```sh\n"+check)
	assert.Equal(t, &ledger.LaneRecord{Verified: true}, p.verify().ProjectCheck)

	p.hand(0, map[string]string{"a.txt": "", "broken": ""})
	p.wave.Verify = nil
	verify := p.verify()

	assert.Error(t, verify.err)
	assert.Equal(t, &ledger.LaneRecord{Problem: "the verify command failed (exit status 1)", Command: check}, verify.ProjectCheck)

	p.wave.CheckPutOff = "1"
	verify = p.verify()

	assert.NoError(t, verify.err)
	assert.Nil(t, verify.ProjectCheck)
}

func TestAProjectCheckThatAlreadyFailsCostsNothing(t *testing.T) {
	t.Parallel()
	const settings = unconfined + "verify: ['date +%N | tee stamp > litter; cat state; grep -q sound state']"
	p := newProject(t, settings, step(1, "a.txt", "test -f a.txt"), "touch stamp; echo broken > state")
	p.wave.CheckFirst = true

	record := p.lane(0).Lanes[0]

	assert.Equal(t, ledger.FailedBefore, record.Cause)
	assert.Contains(t, record.Command, "grep -q sound")
	assert.Equal(t, "broken\n", record.Output)
	assert.Empty(t, p.provider.Requests())

	p.commit("echo sound > state")
	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"a.txt"}, lane.paths())
	assert.NoError(t, p.verify().err)
}
