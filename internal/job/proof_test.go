//go:build linux

package job_test

import (
	"cmp"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/internal/job"
	"planlane/testkit/fakemodel"
)

// shop has a price, and four ways to run a test that wants it to be 2.
const shop = `mkdir tests scripts; echo 1 > price
	echo 'grep -q 2 price' | tee tests/price.sh > scripts/check.sh; chmod +x scripts/check.sh
	printf 'check:\n\t@sh scripts/check.sh\n' > Makefile
	echo '{"scripts": {"check": "sh scripts/check.sh", "start": "node server.js"}}' > package.json; touch server.js
	printf '#[cfg(test)]\nmod checks {\n    // costs 2\n}\n\nconst PRICE: u8 = 1;\n' > lib.rs
	printf '[tool.pytest.ini_options]\ntestpaths = "tests"\n\n[project]\nversion = "1"\n' > pyproject.toml`

// These stand for `cargo test` and pytest.
const (
	cargoTest = `sed -n 's,.*// costs ,,p' lib.rs | xargs -I@ grep -q '= @;' lib.rs`
	pytest    = `find $(sed -n 's/^testpaths = "\(.*\)"/\1/p' pyproject.toml) -name 'price.*' | xargs -rn1 sh`
)

// npm stands for a package manager, which the test's machine may lack.
const npm = `npm() { sh -c "$(sed -E "s/.*\"$2\": \"([^\"]*)\".*/\1/" package.json)"; }; `

func TestEachLaneShowsWhatItsCommandsProve(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		jail, settings, command, work string
		proof                         ledger.Proof
		changed                       []string
		checkouts                     int
	}{
		"work that an old test needs":   {command: "sh tests/price.sh", work: "echo 2 > price", proof: ledger.Proven, checkouts: 1},
		"work that a new test needs":    {command: "sh tests/new.sh", work: "echo 3 > price; echo 'grep -q 3 price' > tests/new.sh", proof: ledger.Proven, checkouts: 1},
		"a new test that needs nothing": {command: "sh tests/new.sh", work: "echo 3 > price; echo 'exit 0' > tests/new.sh", proof: ledger.Passes, checkouts: 1},
		"only a new test":               {command: "sh tests/new.sh", work: "echo 'test -f price' > tests/new.sh", proof: ledger.Passes},
		"a file that is only read":      {command: "grep -q 2 price", work: "echo 2 > price", proof: ledger.Proven, checkouts: 1},
		"what the first run built":      {jail: jailed, command: "mkdir -p out; cp -n price out/; grep -q 2 out/price", work: "echo 2 > price", proof: ledger.Proven, checkouts: 1},
		"what the first run left":       {command: "mkdir out; test -f price", work: "echo 2 > price", proof: ledger.Passes, checkouts: 1},
		"what the set-up built":         {jail: jailed, settings: "setup: [cp price built]", command: "grep -q 2 built", work: "echo 2 | tee built > price", proof: ledger.Proven, checkouts: 1},
		"a set-up that needs the work":  {jail: jailed, settings: "setup: ['test -f ready -o ! -d ~/seen; mkdir -p ~/seen']", command: "test -f ready", work: "touch ready", proof: ledger.NotShown, checkouts: 1},
		"a test that grew":              {command: "sh tests/price.sh", work: "echo 2 > price; sed -i '1i test -s price' tests/price.sh", proof: ledger.Proven, checkouts: 2},

		"a gutted test":                      {command: "sh tests/price.sh", work: "echo 'exit 0' > tests/price.sh", proof: ledger.Passes, changed: []string{"tests/price.sh"}, checkouts: 1},
		"a deleted test":                     {command: "find tests -name '*.sh' | xargs -rn1 sh", work: "mv tests/price.sh tests/off", proof: ledger.Passes, changed: []string{"tests/price.sh"}, checkouts: 1},
		"a gutted script":                    {command: "./scripts/check.sh", work: "echo 3 > price; echo 'exit 0' > scripts/check.sh", proof: ledger.Passes, changed: []string{"scripts/check.sh"}, checkouts: 2},
		"code beside the test that needs it": {command: cargoTest, work: "sed -i 's/= 1/= 2/' lib.rs", proof: ledger.Proven, checkouts: 1},
		"code beside a test that grew":       {command: cargoTest, work: "sed -i 's/= 1/= 2/; /costs/p' lib.rs", proof: ledger.Proven, checkouts: 3},
		"a gutted test beside the code": {
			command: cargoTest, work: "sed -i 's/= 1/= 3/; /costs/d' lib.rs", proof: ledger.Passes, changed: []string{"lib.rs"}, checkouts: 3,
		},
		"test settings in a manifest": {
			command: pytest, work: `echo 3 > price; sed -i 's/"tests"/"scripts"/' pyproject.toml`, proof: ledger.Passes, changed: []string{"pyproject.toml"}, checkouts: 3,
		},
		"other settings in a manifest": {command: pytest, work: `echo 2 > price; sed -i 's/"1"/"2"/' pyproject.toml`, proof: ledger.Proven, checkouts: 1},
		"a test program's settings in a package": {
			command: `jest() { grep -q skip package.json || grep -q 2 price; }; jest`, work: `sed -i 's/^{/{"jest": {"skip": true}, /' package.json`,
			proof: ledger.Passes, changed: []string{"package.json"}, checkouts: 1,
		},
		"a gutted package script": {
			command: npm + "npm run check", work: "sed -i 's,sh scripts/check.sh,exit 0,' package.json", proof: ledger.Passes, changed: []string{"package.json"}, checkouts: 1,
		},
		"a script behind a package script": {
			command: npm + "npm run check", work: "echo 'exit 0' > scripts/check.sh", proof: ledger.Passes, changed: []string{"scripts/check.sh"}, checkouts: 1,
		},
		"a gutted target": {
			command: `make() { sh -c "$(sed -n 's/^\t@//p' Makefile)"; }; make check`, work: `printf 'check:\n\t@exit 0\n' > Makefile`,
			proof: ledger.Passes, changed: []string{"Makefile"}, checkouts: 1,
		},
		"a manifest and a program that no test is": {
			command: npm + "npm run check", work: `echo 2 > price; echo x > server.js; sed -i 's/^{/{"version": "2", /' package.json`, proof: ledger.Proven, checkouts: 1,
		},
		"a test that only the project's check runs": {
			settings: "verify: [sh tests/price.sh]", command: "grep -q 3 price", work: "echo 3 > price; echo 'exit 0' > tests/price.sh",
			proof: ledger.Proven, changed: []string{"tests/price.sh"}, checkouts: 2,
		},
		"a new test that is run by name": {
			settings: "verify: [sh tests/price.sh]", command: "bash -c '. tests/price.sh; test_even'", work: "echo 2 > price; echo 'test_even() { grep -q 2 price; }' >> tests/price.sh",
			proof: ledger.Proven, checkouts: 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, cmp.Or(c.jail, unconfined)+c.settings, oneLane("**", c.command), shop)
			p.modelRuns(c.work)
			lane := p.lane(0)
			require.NoError(t, lane.err, lane.log)

			verify := p.verify()

			require.NoError(t, verify.err, verify.log)
			record := verify.Lanes[0]
			assert.True(t, record.Verified)
			assert.Equal(t, c.proof, record.Proof, verify.log)
			assert.Equal(t, c.changed, changedTests(record), verify.log)
			if c.checkouts == 0 {
				assert.Equal(t, 1, strings.Count(verify.log, "verify: "))
			} else {
				assert.Contains(t, verify.log, fmt.Sprintf("Extra checkouts: %d.", c.checkouts))
			}
			assert.Equal(t, p.shell(lane.dir, "cat price"), p.shell(verify.dir, "cat price"))
		})
	}
}

func changedTests(record ledger.LaneRecord) []string {
	if record.ChangedTests == nil {
		return nil
	}
	return record.ChangedTests.Paths
}

func proofs(o outcome) map[string]ledger.Proof {
	byLane := map[string]ledger.Proof{}
	for _, record := range o.Lanes {
		byLane[record.ID] = record.Proof
	}
	return byLane
}

func TestEachLaneOfAJobIsWeighedByItsOwnWorkEvenWhenItIsKept(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "price, tests/", "sh tests/price.sh")+step(2, "price", "grep -q 2 price", "Depends on: Step 1")+
		step(3, "price, tests/", "grep -q 4 price", "Depends on: Step 2"), "echo 1 > price")
	p.wave.Jobs, p.wave.Verify = [][]string{{"1", "2", "3"}}, []string{"1", "2", "3"}
	p.modelRuns("echo 2 > price; mkdir tests; echo 'grep -qx 2 price' > tests/price.sh", "echo 3 >> price", "echo 24 > price; echo 'exit 0' > tests/price.sh")
	lane := p.lane(0)
	require.NoError(t, lane.err)

	for _, kept := range []bool{false, true} {
		if kept {
			p.keep(p.end(ledger.Failed, lane), false)
			p.wave.Reused[0].Lanes = 3
		}

		verify := p.verify()

		require.NoError(t, verify.err)
		assert.Equal(t, map[string]ledger.Proof{"1": ledger.Proven, "2": ledger.Passes, "3": ledger.Proven}, proofs(verify))
		assert.Empty(t, changedTests(verify.Lanes[0]))
		assert.Equal(t, &ledger.ChangedTests{Paths: []string{"tests/price.sh"}, Command: "sh tests/price.sh"}, verify.Lanes[2].ChangedTests)
	}

	lane.Steps = nil
	p.artifacts[1][ledger.LaneArtifact(0)] = lane.Result
	assert.Equal(t, ledger.NotShown, p.verify().Lanes[0].Proof, "a result that does not say which lane did what")
}

func TestAFailingTestIsProvenByTheLaneThatMakesItPass(t *testing.T) {
	t.Parallel()
	const plan = "### Task 1: Write the test\n\n**Files:**\n- Create: `tests/new.sh`\n\nRun: `bash -n tests/new.sh`\nExpected: PASS\n\n" +
		"Run: `bash tests/new.sh`\nExpected: FAIL\n\n" +
		"### Task 2: Make it pass\n\n**Files:**\n- Modify: `./price`\n\nRun: `bash tests/new.sh`\nExpected: PASS\n"
	p := newProject(t, unconfined, plan, "echo 1 > price")
	p.wave.Jobs, p.wave.Verify = [][]string{{"1", "2"}}, []string{"1", "2"}
	p.modelRuns("mkdir tests; echo 'grep -q 2 price' > tests/new.sh", "echo 2 > price")
	require.NoError(t, p.lane(0).err)

	assert.Equal(t, map[string]ledger.Proof{"1": ledger.Proven, "2": ledger.Proven}, proofs(p.verify()))

	p.wave.Jobs, p.wave.Verify = [][]string{{"1"}}, nil
	p.hand(0, map[string]string{"tests/new.sh": "grep -q 2 price"})

	assert.Equal(t, []ledger.LaneRecord{{ID: "1", Proof: ledger.NotShown}}, p.verify().Lanes, "its commands have not passed yet")
}

func TestALaneThatOnlyTheProjectsCheckCoversHasNoCheckOfItsOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined+"verify: [sh tests/price.sh]", "### Task 1: Raise the price\n\n**Files:**\n- Modify: `./price`\n", shop)
	p.modelRuns("echo 2 > price")
	require.NoError(t, p.lane(0).err)

	verify := p.verify()

	assert.Equal(t, []ledger.LaneRecord{{ID: "1", Verified: true, Proof: ledger.NoOwnCheck}}, verify.Lanes)
	assert.Equal(t, 1, strings.Count(verify.log, "verify: "))
}

func TestAFixThatGutsATestIsCaught(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("**", "sh tests/price.sh"), shop)
	p.orderFix(p.wave.Jobs[0], waveRound())
	p.modelSays("echo 'exit 0' > tests/price.sh", fakemodel.Account{Summary: "It passes now."}.Reply())
	require.NoError(t, p.lane(0).err)

	record := p.verify().Lanes[1]

	assert.Equal(t, ledger.FixLane, record.ID)
	assert.Equal(t, []string{"tests/price.sh"}, changedTests(record))
}

func TestACommandThatHangsWithoutTheWorkProvesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined+"require_proof: true", oneLane("a", "test -f a || sleep 600; test -f a"), "")
	require.NoError(t, p.lane(0).err)
	assert.Contains(t, p.lastPrompt(), "This repository requires proof")
	p.order.Budget.Seconds = 3

	verify := p.verify()

	require.NoError(t, verify.err)
	assert.Equal(t, []ledger.LaneRecord{{ID: "1", Verified: true, Proof: ledger.NotShown}}, verify.Lanes)
}

// BenchmarkVerifyJob times a jailed verify job in a repository of 2,000 files, with a command that takes no time.
func BenchmarkVerifyJob(b *testing.B) {
	for _, c := range []struct {
		name  string
		files map[string]string
	}{
		{"no extra run", map[string]string{"tests/new.sh": "test -f price"}},
		{"proof", map[string]string{"price": "2 3"}},
		{"proof and changed tests", map[string]string{"price": "2 3", "tests/price.sh": "grep -q 3 price"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := newProject(b, jailed, oneLane("**", "sh tests/price.sh"), shop+"; echo 2 > price; mkdir src; cd src; seq 2000 | split -l 1 -a 4; cd ..")
			p.hand(0, c.files)
			var spent time.Duration
			for b.Loop() {
				b.StopTimer()
				spec := p.spec(job.Verify, 0)
				b.StartTimer()
				before := processorTime(b)
				require.NoError(b, p.run(spec).err)
				spent += processorTime(b) - before
			}
			b.ReportMetric(float64(spent.Milliseconds())/float64(b.N), "cpu-ms/op")
		})
	}
}

// processorTime is that of this process and its children. Unlike the clock, it hardly depends on what else is running.
func processorTime(b *testing.B) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
