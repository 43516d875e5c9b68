//go:build linux

package job_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/internal/job"
	"planlane/testkit/fakemodel"
)

func TestALaneEditsProvesAndHandsBackItsFiles(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		p := newProject(t, jail, step(1, "src/a.txt", "grep -q scripted src/a.txt"), "")

		lane := p.lane(0)

		require.NoError(t, lane.err, lane.log)
		assert.Equal(t, []ledger.Change{{Path: "src/a.txt", Mode: ledger.ModeFile, Content: []byte("scripted edit\n")}}, lane.Changes)
		assert.Positive(t, lane.Lanes[0].Seconds)
		assert.Equal(t, []ledger.LaneRecord{{ID: "1", Summary: "The scripted model is done.", Seconds: lane.Lanes[0].Seconds, Diff: lane.Lanes[0].Diff, Usage: ledger.Usage{
			Model: "scripted-claude", Requested: "claude-scripted", Observed: "claude-scripted",
			Requests: 3, InputTokens: 3 * fakemodel.InputTokens, OutputTokens: 3 * fakemodel.OutputTokens,
		}}}, lane.Lanes)
	})
}

func TestThePromptCarriesTheLaneAndWhatItMustRespect(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, "# Coupons\n\n**Goal:** Sell more.\n\n## Constraints\n\n- Keep the API stable.\n\n"+
		step(1, "cart.go, docs/", "test -f cart.go", "Skill: money-maths", "Acceptance: Totals round down.")+step(2, "other.go", "test -f other.go"), "")

	require.NoError(t, p.lane(0).err)

	prompt := p.prompts()[0]
	for _, want := range []string{
		"# Lane 1: Part 1\n", "## Files you may write\n\n- cart.go\n- docs/\n", "## Goal of the plan\n\nSell more.", "- Keep the API stable.",
		"if you have it: money-maths", "Do part 1.", "Totals round down.", "```sh\ntest -f cart.go\n```",
	} {
		assert.Contains(t, prompt, want)
	}
	assert.NotContains(t, prompt, "other.go")
}

func TestATagOrHintChoosesTheExecutorAndOtherwiseTheCriticalPathDoes(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "aside.txt", "test -f aside.txt")+step(2, "first.txt", "test -f first.txt")+
		step(3, "tagged.txt", "test -f tagged.txt", "Model: scripted-claude", "Effort: high")+
		step(4, "second.txt", "test -f second.txt", "Depends on: Step 2"), "")
	p.withBothExecutors()
	assert.Equal(t, "gpt-scripted", p.lane(0).Lanes[0].Usage.Observed)
	assert.Equal(t, "claude-scripted", p.lane(1).Lanes[0].Usage.Observed)
	p.modelRuns("printf $PLANLANE_MODEL/$PLANLANE_EFFORT > tagged.txt")
	assert.Equal(t, "claude-scripted/high", string(p.lane(2).Changes[0].Content))

	for hint, want := range map[string]string{"breadth": "gpt-scripted", "something clever": "claude-scripted"} {
		p = newProject(t, unconfined, strings.Replace(oneLane("a", "test -d ."), `"id"`, `"model_hint": "`+hint+`", "id"`, 1), "")
		p.withBothExecutors()
		assert.Equal(t, want, p.lane(0).Lanes[0].Usage.Observed, hint)
	}
}

func TestAFailedProofGetsTwoRepairs(t *testing.T) {
	t.Parallel()
	plan := oneLane("a", "cat a && grep -q right a")
	p := newProject(t, unconfined, plan, "")
	p.modelRuns("echo first-guess > a", "echo second-guess > a", "echo right > a")

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Equal(t, "right\n", string(lane.Changes[0].Content))
	assert.Contains(t, p.prompts()[1], "first-guess")
	assert.Contains(t, p.prompts()[2], "second-guess")

	p = newProject(t, unconfined, plan, "")
	p.modelRuns("echo wrong > a")

	lane = p.lane(0)

	assert.EqualError(t, lane.err, "lane 1: the verify command failed (exit status 1) after 2 repairs")
	assert.Equal(t, "cat a && grep -q right a", lane.Lanes[0].Command)
	assert.Equal(t, "wrong\n", lane.Lanes[0].Output)
	assert.Len(t, p.prompts(), 3)
	assert.Empty(t, lane.Changes)
}

func TestAMissingToolGetsNoRepairButAMissingScriptDoes(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, twoLanes("absent-linter a", "./b/check.sh"), "")

	lane := p.lane(0)

	assert.ErrorContains(t, lane.err, "needs absent-linter, which is not installed; add it to the set-up steps")
	assert.Equal(t, ledger.Environment, lane.Lanes[0].Cause)
	assert.Empty(t, p.provider.Requests())

	assert.ErrorContains(t, p.lane(1).err, "after 2 repairs")
}

func TestNoModelIsPaidUntilTheJobIsKnownToBeSound(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*project){
		"but the order is for 0000":          func(p *project) { p.order.Commit = "0000" },
		"but the order is for sha256:00":     func(p *project) { p.order.Digest = "sha256:00" },
		"config on the default branch chang": func(p *project) { p.config.Setup = []string{"true"} },
		`names lane "9"`:                     func(p *project) { p.wave.Jobs[0][0] = "9" },
		"has no lane job 0":                  func(p *project) { p.order.Work = ledger.PlanReview{} },
		"no model may run lanes":             func(p *project) { p.configure(unconfined) },
		"SCRIPTED_MODEL_KEY is not set":      func(p *project) { p.env[fakemodel.KeyEnv] = "" },
		"the setup command failed":           func(p *project) { p.configure(p.scriptedModels() + unconfined + "setup: ['true', 'false']") },
		"default branch cannot be read":      func(p *project) { p.defaultHead = strings.Repeat("1", 40) },
		"holds the value of INPUT_TOKEN":     func(p *project) { p.env["PLANLANE_PASS_ENV"] = "INPUT_TOKEN" },
	} {
		p := newProject(t, unconfined, oneLane("a", "test -f a"), "")
		spoil(p)

		lane := p.lane(0)

		assert.ErrorContains(t, lane.err, want)
		assert.Contains(t, lane.Problem, want)
		for _, record := range lane.Lanes {
			assert.Equal(t, ledger.Environment, record.Cause, want)
		}
		assert.Empty(t, p.provider.Requests(), want)
	}
}

func TestAFailedPreflightStopsTheJobAfterOneWord(t *testing.T) {
	t.Parallel()
	for want, reply := range map[string]fakemodel.Reply{
		"claude-cheaper": {Text: "pong", Model: "claude-cheaper"},
		"401":            {Status: http.StatusUnauthorized},
	} {
		p := newProject(t, unconfined, oneLane("a", "test -f a"), "")
		p.provider.Script(func(fakemodel.Request) fakemodel.Reply { return reply })

		lane := p.lane(0)

		assert.ErrorContains(t, lane.err, "model scripted-claude failed its preflight")
		assert.Contains(t, lane.Lanes[0].Problem, want)
		assert.Empty(t, p.prompts())
	}
}

func TestAModelThatIsDownStopsTheOtherJobsOfItsWaveToo(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "a", "test -f a", "Model: scripted-claude")+step(2, "b", "test -f b", "Model: scripted-gpt"), "")
	p.withBothExecutors()
	p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Model == "gpt-scripted" {
			return fakemodel.Reply{Status: http.StatusUnauthorized}
		}
		return fakemodel.Default(r)
	})

	assert.ErrorContains(t, p.lane(0).err, "model scripted-gpt failed its preflight")
	assert.Empty(t, p.prompts())
}

func TestAModelThatChangesNothingDoesNotFinishALane(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "test -f a"), "touch a")
	p.modelSays("", fakemodel.Reply{Text: "Which database should I use?"})

	lane := p.lane(0)

	assert.ErrorContains(t, lane.err, "the model changed no file, and gave no reason")
	assert.Equal(t, "Which database should I use?", lane.Lanes[0].Output)
}

func TestWhatSetUpAndProofsLeaveBehindIsNotTheLanes(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		p := newProject(t, jail+"setup: ['echo x >> lock; touch installed']\ndiscard: ['**/*.tmp', scratch/]",
			twoLanes("touch coverage.out a/generated; grep -q right a/file", "date +%N >> lock"), "touch lock; echo '*.log' > .gitignore")
		p.modelRuns("mkdir -p a scratch; touch a/file a/x.tmp debug.log scratch/notes", "echo right > a/file", "mkdir b; touch b/file")

		lane := p.lane(0)

		require.NoError(t, lane.err)
		assert.Equal(t, []string{"a/file", "a/generated"}, lane.paths())
		assert.Equal(t, []string{"b/file"}, p.lane(1).paths())
	})
}

func TestThePlanIsReadFromTheCommitWhateverTheCheckoutMadeOfIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "test -f a"), "echo '*.json eol=crlf' > .gitattributes")
	spec := p.spec(job.Lane, 0)
	p.shell(spec.Dir, "echo rewritten by a set-up step > plan.json")

	lane := p.run(spec)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"a"}, lane.paths())
}

func TestEveryKindOfFileReachesTheVerifyJobByteForByte(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		p := newProject(t, jail, step(1, "src/", "./src/run.sh"),
			"mkdir -p src/folder; for f in old gone plain folder/inner file; do echo $f > src/$f; done; echo '*.md text=auto eol=lf' > .gitattributes")
		p.modelRuns(`cd src; printf '\000\377\r\n' > data.bin; printf 'a\r\nb' > crlf.txt; : > empty
			printf '#!/bin/sh\n' > run.sh; chmod +x run.sh plain; mv old new; rm gone; ln -s new link
			echo 1 > 'naïve 文件 "q".txt'; echo 2 > ./-rf; rm -r folder file; echo 3 > folder; mkdir file; echo 4 > file/inner`)
		file := func(path, mode, content string) ledger.Change {
			return ledger.Change{Path: "src/" + path, Mode: mode, Content: []byte(content)}
		}
		deleted := func(path string) ledger.Change { return ledger.Change{Path: "src/" + path, Deleted: true} }

		lane := p.lane(0)
		verify := p.verify()

		require.NoError(t, lane.err)
		assert.Equal(t, []ledger.Change{
			file("-rf", ledger.ModeFile, "2\n"), file("crlf.txt", ledger.ModeFile, "a\r\nb"), file("data.bin", ledger.ModeFile, "\x00\xff\r\n"),
			{Path: "src/empty", Mode: ledger.ModeFile}, deleted("file"), file("file/inner", ledger.ModeFile, "4\n"),
			file("folder", ledger.ModeFile, "3\n"), deleted("folder/inner"), deleted("gone"), file("link", ledger.ModeSymlink, "new"),
			file(`naïve 文件 "q".txt`, ledger.ModeFile, "1\n"), file("new", ledger.ModeFile, "old\n"), deleted("old"),
			file("plain", ledger.ModeExecutable, "plain\n"), file("run.sh", ledger.ModeExecutable, "#!/bin/sh\n"),
		}, lane.Changes)
		require.NoError(t, verify.err)
		assert.Equal(t, []string{ledger.Fingerprint(lane.Changes)}, verify.Applied)
		p.shell(verify.dir, "diff -r --no-dereference src "+lane.dir+"/src")
	})
}

func TestALaneCannotWriteTheFileThatMarksItDone(t *testing.T) {
	t.Parallel()
	const phase = ".planning/phases/01-start"
	p := newProject(t, unconfined, oneLane("unused", "test -d ."), "mkdir -p "+phase+"; cat > "+phase+`/01-01-PLAN.md <<'END'
---
phase: 01-start
plan: 01
wave: 1
depends_on: []
files_modified: [src/a.txt]
---
<tasks><task type="auto"><name>Write a</name><action>Write it.</action><verify>test -f src/a.txt</verify></task></tasks>
END`)
	p.order.Plan = phase
	p.configure(p.scriptedModels() + unconfined)
	p.modelRuns("mkdir src; touch src/a.txt " + phase + "/01-01-SUMMARY.md")

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"src/a.txt"}, lane.paths())
}
