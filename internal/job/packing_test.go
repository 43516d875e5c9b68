//go:build linux

package job_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/testkit/fakemodel"
)

// packed is one job of the serial lanes 1, 2 and 3, which write the folders a, b and c.
func packed(t *testing.T, settings string) *project {
	p := newProject(t, settings, step(1, "a/", "test -f a/file")+step(2, "b/", "test -f b/file", "Depends on: Step 1")+
		step(3, "c/", "test -f c/file", "Depends on: Step 2"), "mkdir a b c; touch a/old b/old c/old")
	p.wave.Jobs, p.wave.Verify = [][]string{{"1", "2", "3"}}, []string{"1", "2", "3"}
	return p
}

func TestEachLaneOfAJobHasItsOwnBudgetAndAChainIsProvedAtItsEnd(t *testing.T) {
	t.Parallel()
	plan := "### Task 1: First half\n\n**Files:**\n- Create: `a.txt`\n\n### Task 2: Second half\n\n**Files:**\n- Create: `b.txt`\n\nRun: `test -f a.txt -a -f b.txt`\nExpected: PASS\n"
	p := newProject(t, unconfined, plan, "")
	p.wave.Jobs, p.order.Budget.Requests = [][]string{{"1", "2"}}, 3
	// The lane that must make the chain's proof pass may mend the whole chain.
	p.modelRuns("echo wrong > a.txt", "echo right > a.txt; touch b.txt")

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"a.txt", "b.txt"}, lane.paths())
	assert.Equal(t, "right\n", string(lane.Changes[0].Content))
	assert.Equal(t, 1, strings.Count(lane.log, "verify: "))
	assert.Contains(t, p.prompts()[0], "verified once lane 2 is done")
	assert.Equal(t, []int{3, 2}, []int{lane.Lanes[0].Usage.Requests, lane.Lanes[1].Usage.Requests})

	p.order.Budget.Requests = 2
	assert.Contains(t, p.lane(0).Lanes[0].Problem, "budget")
}

func TestALaneThatFailsLeavesTheFilesOfThoseBeforeIt(t *testing.T) {
	t.Parallel()
	p := packed(t, unconfined)
	p.modelRuns("touch a/file", "touch b/wrong")

	lane := p.lane(0)

	assert.Equal(t, []string{"a/file"}, lane.paths())
	assert.Empty(t, lane.Problem+lane.Lanes[0].Problem)
	assert.Contains(t, lane.Lanes[1].Problem, "after 2 repairs")
	assert.Equal(t, ledger.LaneRecord{ID: "3", Problem: "it was not run, because lane 2 failed", Cause: ledger.Unreached}, lane.Lanes[2])
}

func TestToShareAJobIsNotToShareFiles(t *testing.T) {
	t.Parallel()
	for _, trespass := range []string{"echo second > a/file", "rm a/file"} {
		p := packed(t, unconfined+listed)
		p.modelRuns("echo first > a/file", "touch b/file; "+trespass)

		lane := p.lane(0)

		assert.Equal(t, ledger.Held, lane.Lanes[1].Cause)
		assert.Equal(t, []string{"a/file"}, lane.Lanes[1].Wants)
		assert.Equal(t, []ledger.Change{{Path: "a/file", Mode: ledger.ModeFile, Content: []byte("first\n")}}, lane.Changes)
		assert.Equal(t, "b/file", lane.Held[len(lane.Held)-1].Path)
	}
}

func TestARetryGoesOnFromTheKeptFilesAndPaysOnlyForTheRest(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		p := packed(t, jail+"setup: ['ls a > seen']")
		p.modelRuns("touch a/file a/draft; echo first > a/notes; rm a/old", "false")
		p.keep(p.end(ledger.Failed, p.lane(0)), false)
		p.wave.Allowed = map[string][]string{"2": {"a/"}}
		p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
			switch {
			case r.IsProbe() || r.Turn > 0:
				return fakemodel.Default(r)
			case r.IsLane("2"):
				return fakemodel.Reply{Shell: "cp seen b/file; rm a/draft; echo second >> a/notes"}
			}
			return fakemodel.Reply{Shell: "touch c/file"}
		})
		before := len(p.prompts())

		lane, verify := p.lane(0), p.verify()

		require.NoError(t, lane.err)
		assert.Len(t, p.prompts(), before+2)
		assert.Equal(t, []string{"2", "3"}, []string{lane.Lanes[0].ID, lane.Lanes[1].ID})
		assert.Equal(t, []string{"a/file", "a/notes", "a/old", "b/file", "c/file"}, lane.paths())
		assert.Equal(t, "first\nsecond\n", string(lane.Changes[1].Content))
		assert.True(t, lane.Changes[2].Deleted)
		assert.Equal(t, "draft\nfile\nnotes\n", string(lane.Changes[3].Content), "the set-up saw the kept files")
		assert.Contains(t, p.lastPrompt(), "- Lane 2: The scripted model is done.\n- Lane 1: The scripted model is done.")
		require.NoError(t, verify.err)
		assert.Equal(t, []string{ledger.Fingerprint(lane.Changes)}, verify.Applied)
	})
}

// halfKept is a wave in which lane a has passed and is kept, and lane b is to run again.
func halfKept(t *testing.T) (*project, outcome) {
	p := newProject(t, unconfined, twoLanes("test -d a", "test -f b/copy"), "")
	a := p.lane(0)
	p.keep(p.end(ledger.Failed, a), false)
	return p, a
}

func TestARetriedLaneSeesItsSiblingsWorkButDoesNotHandItBack(t *testing.T) {
	t.Parallel()
	p, a := halfKept(t)
	p.modelRuns("mkdir b; cp a/scripted.txt b/copy; cp b/copy a/scripted.txt")

	b := p.lane(1)
	p.shell(p.results, "mv planlane-lane-1/result.json .")
	verify := p.verify()

	require.NoError(t, b.err)
	assert.Equal(t, []string{"b/copy"}, b.paths())
	require.NoError(t, verify.err)
	assert.Equal(t, []string{ledger.Fingerprint(a.Changes), ledger.Fingerprint(b.Changes)}, verify.Applied)

	p.modelRuns("mkdir b; touch b/copy; echo mine > a/scripted.txt")
	b = p.lane(1)

	assert.Equal(t, []string{"a/scripted.txt"}, b.Lanes[0].Wants)
}

func TestAJobWhoseKeptResultIsGoneFailsForFree(t *testing.T) {
	t.Parallel()
	for name, left := range map[string]run.Results{
		"deleted":         nil,
		"expired":         {ledger.LaneArtifact(0): {Problem: "its result expired before it was read"}},
		"another order's": {ledger.LaneArtifact(0): {Order: "1-9-test"}},
		"a failed job's":  {ledger.LaneArtifact(0): {Order: "1-1-test", Problem: "the set-up failed"}},
	} {
		p := packed(t, unconfined)
		ended := p.end(ledger.Failed)
		p.keep(ended, false)
		p.artifacts[ended.RunID] = left

		lane := p.lane(0)

		assert.ErrorContains(t, lane.err, "the kept result of lane 1 has expired", name)
		assert.Equal(t, ledger.Environment, lane.Lanes[0].Cause, name)
		assert.Empty(t, p.provider.Requests(), name)
	}
}

func TestASiblingsLostResultStopsTheVerifyJobButNotTheLane(t *testing.T) {
	t.Parallel()
	p, _ := halfKept(t)
	clear(p.artifacts)
	p.modelRuns("mkdir b; touch b/copy")

	require.NoError(t, p.lane(1).err)
	verify := p.verify()

	assert.Contains(t, verify.Problem, "nothing was run, because the kept result of lane a has expired")
	assert.Empty(t, verify.Applied)
}

func TestAVerifyCommandThatHangsStopsThoseAfterIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, twoLanes("sleep 600; test -d .", "touch ran"), "")
	p.orderVerification()
	p.order.Budget.Seconds = 1

	verify := p.verify()

	assert.Contains(t, verify.Lanes[0].Problem, "reached its time limit of 1s")
	assert.False(t, verify.Lanes[1].Verified)
	assert.NoFileExists(t, verify.dir+"/ran")
}

func TestWorkIsNotHeldWhereThatWouldCrowdOutTheLanesBeforeIt(t *testing.T) {
	t.Parallel()
	p := packed(t, unconfined+listed)
	p.modelRuns("truncate -s 21M a/file", "touch b/file stray")

	lane := p.lane(0)

	assert.Equal(t, []string{"a/file"}, lane.paths())
	assert.Contains(t, lane.Lanes[1].Problem, `"stray" is outside`)
	assert.Zero(t, len(lane.Held))
}
