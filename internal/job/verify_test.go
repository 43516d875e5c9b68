//go:build linux

package job_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/internal/job"
	"planlane/testkit/fakemodel"
)

func TestVerifyRunsEachCommandOnceOverAllTheLanesFiles(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		const both = "cat installed; test -d a -o -d b"
		p := newProject(t, jail+"setup: ['ls */ > installed || true']", twoLanes(both, both), "mkdir a b; touch a/old b/old")
		a, b := p.lane(0), p.lane(1)
		paid := len(p.provider.Requests())

		verify := p.verify()

		require.NoError(t, verify.err)
		assert.Equal(t, []ledger.LaneRecord{{ID: "a", Verified: true, Proof: ledger.Passes}, {ID: "b", Verified: true, Proof: ledger.Passes}}, verify.Lanes)
		assert.Equal(t, []string{ledger.Fingerprint(a.Changes), ledger.Fingerprint(b.Changes)}, verify.Applied)
		onWhatLands, _, _ := strings.Cut(verify.log, "without its work")
		assert.Equal(t, 1, strings.Count(onWhatLands, "verify: "))
		assert.Equal(t, 2, strings.Count(onWhatLands, "scripted.txt"), "the set-up saw the files of both")
		assert.Len(t, p.provider.Requests(), paid)
	})
}

func TestVerifyCatchesLanesThatPassOnlyApart(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, twoLanes("! ls b | cat", "test -d b"), "")
	require.NoError(t, p.lane(0).err)
	require.NoError(t, p.lane(1).err)

	verify := p.verify()

	assert.Error(t, verify.err)
	assert.Equal(t, []ledger.LaneRecord{
		{ID: "a", Problem: "the verify command failed (exit status 1)", Command: "! ls b | cat", Output: "scripted.txt\n"},
		{ID: "b", Verified: true},
	}, verify.Lanes)
}

func TestVerifyFindsALoneResultThatWasDownloadedFlat(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "test -f a"), "")
	require.NoError(t, p.lane(0).err)
	p.shell(p.results, "mv planlane-lane-0/result.json .")

	assert.NoError(t, p.verify().err)
}

func TestVerifyRunsNothingUnlessEveryResultIsSound(t *testing.T) {
	t.Parallel()
	good := map[string]string{"b/file": ""}
	with := func(changes ...ledger.Change) func(*project) {
		return func(p *project) { p.hand(1, nil, func(r *ledger.Result) { r.Changes = changes }) }
	}
	file := func(path string) ledger.Change { return ledger.Change{Path: path, Mode: ledger.ModeFile} }
	for want, leave := range map[string]func(*project){
		"job of lane b left no result": func(*project) {},
		"job of lane b failed":         func(p *project) { p.hand(1, good, func(r *ledger.Result) { r.Lanes[0].Problem = "no" }) },
		"result of another job":        func(p *project) { p.hand(1, good, func(r *ledger.Result) { r.Order = "1-0-old" }) },
		"cannot be read":               func(p *project) { p.hand(1, good); p.shell(p.results, "echo '{' > planlane-lane-1/result.json") },
		"is outside the files":         with(file("a/other")),
		"is not a plain path":          with(file("b/../../escaped")),
		"git's own files":              with(file(".git/hooks/pre-commit")),
		"changed twice":                with(file("b/file"), file("b/file")),
		"neither a file nor":           with(ledger.Change{Path: "b/module", Mode: "160000"}),
		"b/link would replace":         with(ledger.Change{Path: "b/link", Mode: ledger.ModeSymlink, Content: []byte("../a")}, file("b/link/file")),
	} {
		p := newProject(t, unconfined+"setup: [touch ran]", twoLanes("touch ran", "touch ran"), "")
		p.hand(0, map[string]string{"a/file": ""})
		leave(p)

		verify := p.verify()

		assert.ErrorContains(t, verify.err, want)
		assert.Contains(t, verify.Problem, "nothing was run", want)
		assert.Empty(t, verify.Applied, want)
		assert.Empty(t, p.shell(verify.dir, "git status --short"), want)
	}
}

func TestACommandThatRewritesFilesCannotMakeOtherBytesPass(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		for _, c := range []struct{ settings, command, want string }{
			{command: "echo right > a/file; grep -q right a/file", want: `a verify command rewrote "a/file"`},
			{command: "date +%N >> a/file", want: `rewrote "a/file"`},
			{command: "chmod +x a/file", want: `rewrote "a/file"`},
			{command: "rm a/file", want: `rewrote "a/file"`},
			{command: "mv a copy; ln -s copy a", want: `rewrote "a/file"`},
			{command: "touch a/old", want: `rewrote "a/old"`},
			{command: "ls a > tests", want: `rewrote "tests"`},
			{settings: "setup: ['echo right > a/file']", command: "grep -q right a/file", want: "`setup:` rewrote \"a/file\""},
		} {
			p := newProject(t, jail+c.settings, twoLanes(c.command, "test -f b/file"), "mkdir a; touch tests a/old")
			p.hand(0, map[string]string{"a/file": "wrong\n"}, func(r *ledger.Result) {
				r.Changes = append(r.Changes, ledger.Change{Path: "a/old", Deleted: true})
			})
			p.hand(1, map[string]string{"b/file": ""})

			verify := p.verify()

			assert.ErrorContains(t, verify.err, c.want, c.command)
			assert.False(t, verify.Lanes[0].Verified || verify.Lanes[1].Verified, c.command)
		}
	})
}

func TestAVerifyOrderTestsTheCommitAsItIs(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, twoLanes("echo same > done; touch coverage.out", "test -f absent | cat"), "echo same > done")
	p.wave.Verify = []string{"a", "b", "unknown"}
	p.orderVerification()

	verify := p.verify()

	assert.True(t, verify.Lanes[0].Verified, "no lane's file was written, and no other was changed")
	assert.Contains(t, verify.Lanes[1].Problem, "exit status 1", "a pipe does not hide a failure")
	assert.Contains(t, verify.Lanes[2].Problem, "no verify command covers the lane")
}

func reviewed(p *project) outcome {
	p.order.Work = ledger.PlanReview{Panel: p.panel()}
	return p.run(p.spec(job.Review, 0))
}

func TestReviewersReadThePlanAndRunNothingOfThePullRequests(t *testing.T) {
	t.Parallel()
	p := newProject(t, jailed+"setup: [touch ran]", oneLane("a", "touch ran"), "")
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Turn == 0 {
			return fakemodel.Reply{Shell: "touch ran"}
		}
		return fakemodel.Review(fakemodel.Finding{Severity: "major", Path: "plan.json", Line: 1, Title: "Seen by " + r.Model})
	})

	review := reviewed(p)

	require.NoError(t, review.err)
	require.Len(t, review.Answers, 2)
	assert.Equal(t, "Seen by claude-scripted", review.Answers[0].Findings[0].Title)
	assert.Equal(t, "gpt-scripted", review.Answers[1].Usage.Observed)
	assert.Contains(t, p.prompts()[0], "it works")
	assert.Contains(t, p.modelSaw(), "Read-only file system")
	assert.NoFileExists(t, review.dir+"/ran")
}

func TestAReviewerThatFailsLeavesTheOthersAnswers(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "test -f a"), "")
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if strings.HasPrefix(r.Model, "gpt") {
			return fakemodel.Reply{Status: 400, Text: "\n::error::bad key " + fakemodel.Key}
		}
		return fakemodel.Review()
	})

	review := reviewed(p)

	require.ErrorContains(t, review.err, "reviewer scripted-gpt")
	assert.Empty(t, review.Problem+review.Answers[0].Problem)
	assert.NotRegexp(t, `(?m)^\s*::|`+fakemodel.Key, review.log+review.err.Error()+review.Answers[1].Problem)
}

func TestCommandsSeeTheWorkAsCommittedAndARepairSeesItAsItsOwn(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		const command = `test -z "$(git status --porcelain)"; git diff-index --quiet HEAD; git show HEAD:a/count | grep 2; git diff --name-only HEAD^ | grep gone`
		p := newProject(t, jail, oneLane("a/", command), "mkdir a; echo 0 > a/count; touch a/gone; echo '*.bat eol=crlf' > .gitattributes")
		p.modelRuns(`echo 1 > a/count; rm a/gone; printf 'x\r\n' > 'a/"odd é.bat'; ln -s count a/link`, "echo 2 > a/count; git status --short")

		lane := p.lane(0)
		verify := p.verify()

		require.NoError(t, lane.err, lane.log)
		assert.Contains(t, p.modelSaw(), ` M a/count\n D a/gone\n`)
		require.NoError(t, verify.err, verify.log)
		assert.Equal(t, ledger.Proven, verify.Lanes[0].Proof)
	})
}

func TestACleanTreeProvesNothingAndAStaleFileIsCaught(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("**", "cp input generated; git diff --exit-code"), "echo 1 | tee input > generated")
	p.hand(0, map[string]string{"input": "2\n", "generated": "2\n"})
	verify := p.verify()
	require.NoError(t, verify.err, verify.log)
	assert.Equal(t, ledger.Passes, verify.Lanes[0].Proof)

	p.hand(0, map[string]string{"input": "2\n"})
	assert.Contains(t, p.verify().Lanes[0].Output, "+++ b/generated")
}

func TestAdviceAboutDockerNamesAWorkflowOnlyWhereThereIsOne(t *testing.T) {
	t.Parallel()
	p := newProject(t, jailed, oneLane("a", "docker compose run tests"), "")
	local := p.spec(job.Lane, 0)
	local.Local = true

	assert.ErrorContains(t, p.lane(0).err, "under `services:` in planlane-work.yml")
	assert.ErrorContains(t, p.run(local).err, "start the container yourself")
}
