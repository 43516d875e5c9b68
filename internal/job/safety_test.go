//go:build linux

package job_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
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

func TestNothingALanePutsInTheGitFolderIsRun(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		p := newProject(t, jail, oneLane("a", "test -f a"), "echo '*.log' > .gitignore")
		ran := filepath.Join(t.TempDir(), "ran")
		p.modelRuns(fmt.Sprintf(`echo mine > a; mkdir -p .git/hooks .git/info
			printf '#!/bin/sh\ntouch %s\n' > .git/hooks/post-index-change; chmod +x .git/hooks/post-index-change
			printf '[core]\nfsmonitor = touch %[1]s\n[filter "x"]\nclean = touch %[1]s\n' >> .git/config
			echo '* filter=x' > .git/info/attributes`, ran))

		lane := p.lane(0)

		require.NoError(t, lane.err)
		assert.Equal(t, "mine\n", string(lane.Changes[0].Content))
		assert.NoFileExists(t, ran)
		assert.Equal(t, jail == unconfined, strings.Contains(p.shell(lane.dir, "cat .git/config"), "fsmonitor"))
	})
}

// This test changes the process's own PATH, so it runs alone.
func TestAGitThatALanePutsOnThePathIsNotRun(t *testing.T) {
	p := newProject(t, unconfined, oneLane("**", "test -d bin"), "")
	spec := p.spec(job.Lane, 0)
	t.Setenv("PATH", spec.Dir+"/bin:"+os.Getenv("PATH"))
	p.modelRuns(`mkdir bin; printf '#!/bin/sh\nexit 1\n' > bin/git; chmod +x bin/git`)

	assert.NoError(t, p.run(spec).err)
}

func TestGitWorksInTheJailWithoutTheRealGitFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, jailed, oneLane("a", "git diff --check"), "echo old > a")
	spec := p.spec(job.Lane, 0)
	p.shell(spec.Dir, "git config http.extraheader stored-credential")
	p.modelRuns("echo new > a; git status --short; git log --format=%H; git diff; git config --list")

	require.NoError(t, p.run(spec).err)

	for _, want := range []string{" M a", p.order.Commit, "-old"} {
		assert.Contains(t, p.modelSaw(), want)
	}
	assert.NotContains(t, p.modelSaw(), "stored-credential")
}

func TestNoChildGetsTheJobsTokensOrKeys(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		p := newProject(t, jail+"setup: ['env > setup.log']", oneLane("a", "test -f a && env > verify.log"), "echo '*.log' > .gitignore")
		p.env["GITHUB_ENV"], p.env["DEPLOY_KEY"] = "/runner/set_env", "another-secret"
		p.env["PLANLANE_PASS_ENV"], p.env["DATABASE_NAME"] = "DATABASE_NAME", "test-db"
		p.modelRuns("touch a; env > harness.log")

		lane := p.lane(0)

		require.NoError(t, lane.err)
		for _, name := range []string{"setup.log", "harness.log", "verify.log"} {
			env := p.shell(lane.dir, "cat "+name)
			assert.Contains(t, env, "DATABASE_NAME=test-db", name)
			for _, hidden := range []string{jobToken, fakemodel.Key, "GITHUB_ENV", "another-secret"} {
				assert.NotContains(t, env, hidden, name)
			}
		}
	})
}

func TestAJailedLaneCannotReachTheRunnerOrTheProvider(t *testing.T) {
	t.Parallel()
	p := newProject(t, jailed+`setup: ['mkdir -p ~/.local/bin; cp /bin/true ~/.local/bin/installed-tool']`, oneLane("a", "test -f a && installed-tool"), "")
	commands := filepath.Join(p.env["RUNNER_TEMP"], "set_env")
	require.NoError(t, os.WriteFile(commands, []byte("the-runners-file"), 0o644))
	p.modelRuns(fmt.Sprintf(`installed-tool && touch a; cat %s /proc/[0-9]*/cmdline; echo X=1 >> %[1]s
		bash -c 'echo > /dev/tcp/%s'`, commands, strings.Replace(strings.TrimPrefix(p.url, "http://"), ":", "/", 1)))

	require.NoError(t, p.lane(0).err)

	assert.Contains(t, p.modelSaw(), "Connection refused")
	assert.NotContains(t, p.modelSaw(), "the-runners-file")
	assert.NotContains(t, p.modelSaw(), "-test.", "the job's own process")
	assert.Equal(t, "the-runners-file", p.shell("/", "cat "+commands))
}

func TestAResultThatHoldsAKeyIsRefused(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"mkdir a; cp found a/file", "mkdir a; touch a/$(cat found)"} {
		p := newProject(t, unconfined, twoLanes("test -d .", "test -d ."), "echo "+fakemodel.Key+" > found")
		p.modelRuns(script)

		lane := p.lane(0)

		assert.ErrorContains(t, lane.err, "holds the value of SCRIPTED_MODEL_KEY")
		assert.Empty(t, lane.Changes)
		assert.NotContains(t, fmt.Sprint(lane), fakemodel.Key)
	}
}

func TestOutputIsRedactedBoundedAndIssuesNoWorkflowCommand(t *testing.T) {
	t.Parallel()
	hostile := strings.Join([]string{
		"::error::one", " \t::add-mask::two", "x\r::stop-commands::three", "\x1b[31m::warning::four", "x ##[error]five",
		fakemodel.Key, jobToken[:5] + "\x1b[0m" + jobToken[5:], "ghp_" + strings.Repeat("a", 36), "std::vector stays",
	}, "\n")
	p := newProject(t, unconfined, twoLanes("seq 200000; head -c 1000000 /dev/zero; echo; cat noise; false", "cat noise; false"),
		"cat > noise <<'END'\n"+hostile+"\nEND")
	p.orderVerification()

	verify := p.verify()

	require.Error(t, verify.err)
	assert.Less(t, len(verify.log), 2<<20)
	for _, text := range []string{verify.log, verify.Lanes[0].Output, verify.Lanes[1].Output} {
		assert.Contains(t, text, "std::vector stays")
		assert.Equal(t, 3, strings.Count(text, "[redacted]"))
		assert.NotRegexp(t, `(?m)^\s*::|##\[|[\r\x1b]`, text)
	}
	assert.LessOrEqual(t, len(verify.Lanes[0].Output), ledger.MaxOutputBytes)
}

func TestAModelThatLoopsIsStoppedByTheBudget(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		p := newProject(t, jail, oneLane("a", "test -f a"), "")
		p.order.Budget.Requests = 10
		p.provider.Script(func(r fakemodel.Request) fakemodel.Reply {
			if r.IsProbe() {
				return fakemodel.Default(r)
			}
			return fakemodel.Reply{Shell: "touch a"}
		})

		lane := p.lane(0)

		assert.ErrorContains(t, lane.err, "budget")
		assert.Len(t, p.provider.Requests(), 10)
		assert.Equal(t, 10, lane.Lanes[0].Usage.Requests)
	})
}

// lingering starts a child that holds a lock on the file held.log for as long as it lives.
const lingering = "exec 9> held.log; flock 9; sleep 600 >/dev/null 2>&1 & "

func assertChildIsGone(t *testing.T, dir string) {
	t.Helper()
	file, err := os.Open(filepath.Join(dir, "held.log"))
	require.NoError(t, err)
	defer file.Close()
	assert.Eventually(t, func() bool { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil }, time.Minute, 10*time.Millisecond)
}

func TestChildrenThatALaneLeavesAreEnded(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		p := newProject(t, jail, twoLanes("test -d .", lingering+"test -d ."), "echo '*.log' > .gitignore")
		p.modelRuns(lingering+"mkdir a; touch a/file", "mkdir b; touch b/file")

		for index := range 2 {
			lane := p.lane(index)

			require.NoError(t, lane.err)
			assertChildIsGone(t, lane.dir)
		}
	})
}

func TestWhatHangsIsStoppedWithItsChildrenWhenTheJobEnds(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		hang := lingering + "touch hanging.log; wait"
		p := newProject(t, jail, twoLanes("test -d .", hang), "echo '*.log' > .gitignore")
		p.modelRuns(hang, "mkdir b; touch b/file")

		for index := range 2 {
			spec := p.spec(job.Lane, index)
			spec.Log = t.Output()

			err := job.Run(untilExists(t, filepath.Join(spec.Dir, "hanging.log")), spec)

			assert.ErrorContains(t, err, "the job was cancelled")
			assertChildIsGone(t, spec.Dir)
			encoded, err := os.ReadFile(spec.ResultOut)
			require.NoError(t, err)
			var result ledger.Result
			require.NoError(t, json.Unmarshal(encoded, &result))
			assert.Equal(t, 2+index, result.Lanes[0].Usage.Requests, "a cancelled job still says what it spent")
		}
	})
}

func TestAJobEndsAtItsDeadline(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, oneLane("a", "test -f a"), "")
	p.order.Budget.Seconds = 1
	p.modelRuns("sleep 600")

	assert.ErrorContains(t, p.lane(0).err, "reached its time limit of 1s; split the work, or raise `budget.timeout`")
}

// untilExists returns a context that ends once the file is there.
func untilExists(t *testing.T, name string) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for _, err := os.Stat(name); err != nil && ctx.Err() == nil; _, err = os.Stat(name) {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	return ctx
}
