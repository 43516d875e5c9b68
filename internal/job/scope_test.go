//go:build linux

package job_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/testkit/fakemodel"
)

func guardedProject(t *testing.T) *project {
	return newProject(t, unconfined+listed+"frozen_paths: [vendor/]", step(1, "src/", "test -d src"),
		"mkdir src vendor .github; touch src/a other vendor/lib .github/CODEOWNERS")
}

func TestAWriteOutsideTheLanesScopeIsHeldHoweverItIsMade(t *testing.T) {
	t.Parallel()
	p := guardedProject(t)
	for script, wants := range map[string][]string{
		"echo x > other; touch new src/b": {"new", "other"},
		"rm other":                        {"other"},
		"mv src/a moved":                  {"moved"},
		"mv other src/":                   {"other"},
		"chmod +x other":                  {"other"},
		"ln -s src/a link":                {"link"},
		"ln -s ../other src/l; echo x > src/l; rm src/l":                  {"other"},
		"ln other src/l; echo x > src/l":                                  {"other"},
		"touch new; echo new > .git/info/exclude":                         {"new"},
		"echo x > other; git update-index --assume-unchanged other":       {"other"},
		"echo x > other; git -c user.name=a -c user.email=a commit -am x": {"other"},
	} {
		p.modelRuns(script)

		lane := p.lane(0)

		assert.ErrorContains(t, lane.err, `it wrote outside its files: "`+wants[0], script)
		assert.Equal(t, ledger.Held, lane.Lanes[0].Cause, script)
		assert.Equal(t, wants, lane.Lanes[0].Wants, script)
		assert.Empty(t, lane.Changes, script)
		assert.NotEmpty(t, lane.Held, script)
	}
}

func TestAWriteThatNoMaintainerCouldAllowIsRefusedAndNotHeld(t *testing.T) {
	t.Parallel()
	p := guardedProject(t)
	for script, want := range map[string]string{
		"echo x > other; echo x > vendor/lib":   `"vendor/lib" is frozen`,
		"rm -r vendor; ln -s src vendor":        `"vendor" is frozen`,
		"chmod +x vendor/lib":                   `"vendor/lib" is frozen`,
		"mv .github/CODEOWNERS src/":            `".github/CODEOWNERS" is protected`,
		"echo x >> PLAN.md":                     `"PLAN.md" is part of the plan`,
		"mkdir src/.git; touch src/.git/config": `is one of git's own files`,
		"ln -s ../../outside src/l":             `src/l points outside`,
		"ln -s ../outside l":                    `l points outside`,
		// Its scope is not its only fault.
		"echo x > other; rm -r src": "after 2 repairs",
	} {
		p.modelRuns(script)

		lane := p.lane(0)

		assert.ErrorContains(t, lane.err, want, script)
		assert.Empty(t, lane.Lanes[0].Cause, script)
		assert.Empty(t, lane.Lanes[0].Wants, script)
		assert.Empty(t, append(lane.Changes, lane.Held...), script)
	}
}

func TestHeldWorkIsVerifiedUnpaidOnceItIsAllowed(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "test -f a -a -f extra"), "")
	p.modelRuns("touch a extra")
	held := p.lane(0)
	p.keep(p.end(ledger.Failed, held), true)
	paid := len(p.provider.Requests())

	assert.ErrorContains(t, p.verify().err, `"extra" is outside the files of lane 1`)

	p.wave.Allowed = map[string][]string{"1": held.Lanes[0].Wants}
	verify := p.verify()

	require.NoError(t, verify.err)
	assert.Equal(t, []string{ledger.Fingerprint(held.Held)}, verify.Applied)
	assert.ErrorContains(t, p.lane(0).err, "has no lane job 0")
	assert.Len(t, p.provider.Requests(), paid)
}

func TestALaneIsToldOfAndMayWriteWhatAMaintainerAllowed(t *testing.T) {
	t.Parallel()
	p := guardedProject(t)
	p.wave.Allowed = map[string][]string{"1": {"docs/"}}

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"docs/scripted.txt", "src/scripted.txt"}, lane.paths())
	assert.NoError(t, p.verify().err)
}

func TestALaneThatStopsShortSaysWhyAndGetsNoRepair(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		said    fakemodel.Account
		cause   ledger.Cause
		problem string
		wants   []string
	}{
		"a question": {said: fakemodel.Account{Question: "Round up or down?"}, cause: ledger.Asked, problem: "Round up or down?"},
		"a blocker":  {said: fakemodel.Account{Blocker: "There is no such API."}, cause: ledger.Blocked, problem: "There is no such API."},
		"more files": {
			said:  fakemodel.Account{NeedsFiles: []string{"./other", "src/a", "docs/", "other"}},
			cause: ledger.NeedsScope, problem: `it asks to write more files: "other", "docs/"`, wants: []string{"other", "docs/"},
		},
		"a frozen file": {said: fakemodel.Account{NeedsFiles: []string{"other", "vendor/lib"}}, cause: ledger.Blocked, problem: `"vendor/lib" is frozen`},
		"no real path":  {said: fakemodel.Account{NeedsFiles: []string{"../up"}}, cause: ledger.Blocked, problem: "is not a plain path"},
	} {
		p := guardedProject(t)
		c.said.Summary = "Half of it is done."
		// The proof would fail.
		p.modelSays("rm -r src", c.said.Reply())

		lane := p.lane(0)

		record := lane.Lanes[0]
		assert.Equal(t, c.cause, record.Cause, name)
		assert.Contains(t, record.Problem, c.problem, name)
		assert.Equal(t, c.wants, record.Wants, name)
		assert.Equal(t, "Half of it is done.", record.Summary, name)
		assert.Len(t, p.prompts(), 1, name)
		assert.Empty(t, append(lane.Changes, lane.Held...), name)
	}
}

func TestAskingForFilesThatALaneHasStopsNothing(t *testing.T) {
	t.Parallel()
	p := guardedProject(t)
	p.modelSays("touch src/b; mkdir .pytest_cache; touch .pytest_cache/README.md; echo '*' > .pytest_cache/.gitignore", fakemodel.Account{NeedsFiles: []string{"src/b", "src/"}}.Reply())

	lane := p.lane(0)

	require.NoError(t, lane.err)
	assert.Equal(t, []string{"src/b"}, lane.paths())
}

// A folder is allowed with its trailing slash, which would never satisfy a request without one.
func TestAFolderThatALaneAsksForIsOneThatAllowCanGive(t *testing.T) {
	t.Parallel()
	p := guardedProject(t)
	p.commit("mkdir docs; touch docs/guide")
	p.modelSays("touch src/b", fakemodel.Account{NeedsFiles: []string{"docs", "src"}}.Reply())

	assert.Equal(t, []string{"docs/"}, p.lane(0).Lanes[0].Wants)

	p.wave.Allowed = map[string][]string{"1": {"docs/"}}
	require.NoError(t, p.lane(0).err)
}

func TestWhatAVerifyCommandWritesOutsideAListedScopeIsHeld(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "cp a other"), "touch other")

	held := p.lane(0)

	assert.Equal(t, []string{"other"}, held.Lanes[0].Wants)

	p.keep(p.end(ledger.Failed, held), true)
	p.wave.Allowed = map[string][]string{"1": {"other"}}
	assert.NoError(t, p.verify().err)
}
