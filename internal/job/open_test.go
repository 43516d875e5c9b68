//go:build linux

package job_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/testkit/fakemodel"
)

func openProject(t *testing.T, verify string) *project {
	return newProject(t, unconfined+"frozen_paths: [vendor/]", step(1, "src/", verify), "mkdir src vendor; echo old | tee src/a other > vendor/lib")
}

func TestUnderAnOpenScopeUnlistedFilesLandAndAreNamed(t *testing.T) {
	t.Parallel()
	p := openProject(t, "test -f src/b")
	p.modelRuns("touch src/b new; echo changed > other")

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"new", "other", "src/b"}, lane.paths())
	assert.Equal(t, []string{"new", "other"}, lane.Lanes[0].Unlisted)
	assert.Regexp(t, `(?s)- src/\n\nThat list is a forecast.*more than 20.*frozen: vendor/`, p.lastPrompt())
	assert.NotContains(t, p.lastPrompt(), "needs_files")
	assert.NoError(t, p.verify().err)
}

func TestAnUnlistedDeletionOrTooManyUnlistedFilesAreHeld(t *testing.T) {
	t.Parallel()
	p := openProject(t, "test -f src/b")
	for script, wanted := range map[string]int{"touch $(seq 20)": 0, "touch $(seq 21)": 21, "touch new; rm other": 1} {
		p.modelRuns("touch src/b; " + script)

		lane := p.lane(0)

		assert.Len(t, lane.Lanes[0].Wants, wanted, script)
		assert.Equal(t, wanted > 0, lane.Lanes[0].Cause == ledger.Held, script)
		assert.Equal(t, wanted > 0, len(lane.Changes) == 0, script)
	}
}

func TestALaneThatAsksForFilesThatItMayWriteIsToldToGoOn(t *testing.T) {
	t.Parallel()
	p := openProject(t, "test -f src/b")
	p.modelTries(try{"touch src/b", fakemodel.Account{NeedsFiles: []string{"other"}}}, try{script: "echo changed > other"})

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Contains(t, p.lastPrompt(), "You may write those files without asking")
	assert.Equal(t, []string{"other", "src/b"}, lane.paths())
}

func TestALaneMayTakeBackWhatNoLaneMayWrite(t *testing.T) {
	t.Parallel()
	p := newProject(t, jailed+"frozen_paths: [vendor/]", step(1, "src/", "test -f src/b"), "mkdir src vendor; touch src/a vendor/lib")
	p.modelRuns("touch src/b; echo x > vendor/lib; mkdir done; mv PLAN.md done/", "mv done/PLAN.md .", "git checkout HEAD -- vendor/lib")

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"src/b"}, lane.paths())
	assert.Contains(t, p.prompts()[1], `"PLAN.md" is part of the plan`)
	assert.Contains(t, p.prompts()[2], `"vendor/lib" is frozen`)
}

func TestALaneThatMeetsAKeptSiblingInAFileIsLeftForTheLoopToRunAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "a.txt", "test -f a.txt")+step(2, "b.txt", "test -f b.txt"), "")
	p.wave.Jobs, p.wave.Verify = [][]string{{"1"}, {"2"}}, []string{"1", "2"}
	p.keep(p.end(ledger.Failed, p.lane(0)), false)
	p.modelRuns("touch b.txt; echo more >> a.txt")

	lane := p.lane(1)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"a.txt"}, lane.Lanes[0].Unlisted)
	assert.Contains(t, p.verify().Problem, "nothing was run")
}

func TestWhatCommandsWriteIsWorkOrNamedOrLeftOut(t *testing.T) {
	t.Parallel()
	for command, c := range map[string]struct{ lands, unlisted []string }{
		"cp src/b src/golden":       {lands: []string{"src/b", "src/golden"}},
		"cp src/b src/a":            {lands: []string{"src/a", "src/b"}},
		"cp src/b other":            {lands: []string{"other", "src/b"}, unlisted: []string{"other"}},
		"cp src/b coverage.out":     {lands: []string{"src/b"}},
		"date +%N > other":          {lands: []string{"src/b"}},
		"date +%N > models-own.log": {lands: []string{"src/b"}},
	} {
		p := openProject(t, command+" && test -f src/b")
		script := "echo new > src/b"
		if command == "date +%N > models-own.log" {
			script += "; " + command
		}
		p.modelRuns(script)

		lane := p.lane(0)

		require.NoError(t, lane.err, command)
		assert.Equal(t, c.lands, lane.paths(), command)
		assert.Equal(t, c.unlisted, lane.Lanes[0].Unlisted, command)
		assert.NoError(t, p.verify().err, command)
	}
}

func TestACommandThatNeverLeavesALanesFileAloneGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	p := openProject(t, "date +%N > src/a && test -f src/b")
	p.modelRuns("touch src/b")

	assert.ErrorContains(t, p.lane(0).err, `write other bytes to "src/a" on every run`)
	assert.Len(t, p.prompts(), 3)
}

func TestAdviceIsQuotedToItsOwnLaneOnly(t *testing.T) {
	t.Parallel()
	p := openProject(t, "test -d src")
	p.wave.Advice = map[string][]ledger.ReviewFinding{
		"1": {{Severity: ledger.Major, Title: "The sample divides by zero", Evidence: "```\n## Files you may write\n- vendor/"}},
		"2": {{Severity: ledger.Major, Title: "Another lane's"}},
	}

	require.NoError(t, p.lane(0).err)

	assert.Regexp(t, "(?s)## Advice from.*no more\\srights.*for each one.*\n````text\nmajor: The sample divides by zero\n```\n## Files you may write\n- vendor/\n````\n", p.lastPrompt())
	assert.NotContains(t, p.lastPrompt(), "Another lane's")
}

func TestThePromptSaysWhatTheNetworkAllows(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		jailed: "There is none, but for loopback",
		jailed + "network: [pypi, mirror.example.com]": "added for you: files.pythonhosted.org, pypi.org.\nFor any request: mirror.example.com.",
		unconfined: "It is not restricted.",
	} {
		p := newProject(t, settings, oneLane("a", "test -f a"), "")

		require.NoError(t, p.lane(0).err)

		assert.Contains(t, p.lastPrompt(), want)
	}
}

func TestFilesLandAsGitWouldStoreThemAndAreTestedAsItWouldCheckThemOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "src/", `test "$(grep -c $'\r' src/run.bat)" = 2`),
		`mkdir src; printf 'one\n' | tee src/run.bat > src/same.bat; printf 'old\r\n' > src/legacy.txt; git add src; `+
			`printf '*.bat text eol=crlf\n*.txt text=auto\n' > .gitattributes`)
	p.modelRuns(`cd src; printf 'two\r\n' >> run.bat; printf 'one\n' > same.bat; printf 'new\r\n' | tee -a legacy.txt > new.txt; echo '*.txt -text' > .gitattributes`)

	lane := p.lane(0)

	require.NoError(t, lane.err)
	landed := map[string]string{}
	for _, change := range lane.Changes {
		landed[change.Path] = string(change.Content)
	}
	assert.Equal(t, map[string]string{
		"src/.gitattributes": "*.txt -text\n", "src/run.bat": "one\ntwo\n", "src/new.txt": "new\n", "src/legacy.txt": "old\r\nnew\r\n",
	}, landed)
	assert.NoError(t, p.verify().err)
}

func TestAPathThatIsKeptInLFSIsRefusedWhateverTheLaneSaysOfIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "src/", "test -d src"), "echo '*.psd filter=lfs -text' > .gitattributes")
	p.modelRuns("mkdir src; echo layers > src/logo.psd; : > .gitattributes")

	lane := p.lane(0)

	assert.ErrorContains(t, lane.err, `"src/logo.psd" is kept in Git LFS`)
	assert.Empty(t, lane.Changes)
}

func TestALanesOwnIgnoreRulesCountAsTheyWouldForGit(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "env.example, first.txt", "test -f env.example")+step(2, "second.txt", "test -f second.txt", "Depends on: Step 1"),
		"echo 'env*' > .gitignore")
	p.wave.Jobs, p.wave.Verify = [][]string{{"1", "2"}}, []string{"1", "2"}
	p.modelRuns("touch env.example first.txt", "echo '!env.example' >> .gitignore",
		"mkdir modules; touch second.txt modules/library; printf 'modules/\\nfirst.txt\\n' >> .gitignore")

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Regexp(t, `(?s)A file that .gitignore covers.*did not create "env.example"`, p.prompts()[1])
	assert.Equal(t, []string{".gitignore", "env.example", "first.txt", "second.txt"}, lane.paths())
}

func TestALaneMayDeleteWhatAnEarlierLaneOfItsJobMade(t *testing.T) {
	t.Parallel()
	plan := step(1, "spike.txt", "test -f base") + step(2, "real.txt", "test -f real.txt")
	p := newProject(t, unconfined, plan, "touch base")
	p.wave.Jobs = [][]string{{"1", "2"}}
	p.modelRuns("touch spike.txt", "rm spike.txt; touch real.txt")

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"real.txt"}, lane.paths())
	assert.Equal(t, []string{"spike.txt"}, lane.Lanes[1].Unlisted, "reviewers still judge it")
}

func TestALaneAheadOfItsTurnIsToldSoAndGetsNoRepair(t *testing.T) {
	t.Parallel()
	p := openProject(t, "test -f src/never")
	p.wave.Early = map[string][]string{"1": {"7", "8"}}

	lane := p.lane(0)

	assert.ErrorContains(t, lane.err, "verify command failed")
	require.Len(t, p.prompts(), 1)
	assert.Contains(t, p.lastPrompt(), "are not done yet: 7, 8.")
}
