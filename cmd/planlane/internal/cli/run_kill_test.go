//go:build linux

package cli_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/testkit/fakemodel"
)

// step signals planlane the first time that it is called with a name, in each state of the run: so many orders, landings, outcomes and ended jobs.
const step = `#!/bin/sh
PATH=/usr/bin:/bin; cd %s; run=repo/.git/planlane/PLAN
state=$(cat $run/ledger.json 2>/dev/null | grep -cE '"(id|landing|outcome)"')-$(ls $run/runs/*/*/ended 2>/dev/null | wc -l)
mkdir "steps/$1-$state" 2>/dev/null || exit 0
echo $$ >> signalled
kill -%s $(cat pid)
[ "$2" != lingers ] || exec sleep 600
`

// gitWithSteps has a step after each call that starts a pass, makes a landing or moves the branch, and one before that move.
const gitWithSteps = `#!/bin/sh
case "$*" in
*for-each-ref*worktreepath*) name=read;;
*fast-import*--force*) name=commit;;
*update-ref*) %[1]s/step before-move; kill -0 $PPID || exit 1; name=move;;
*) exec %[2]s "$@";;
esac
%[2]s "$@" && %[1]s/step $name
`

func TestARunThatIsKilledAtEachStepLosesNoLaneAndLeavesNoAgent(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a run some dozens of times")
	}
	t.Run("kill -9", func(t *testing.T) { signalAtEachStep(t, "KILL", 20) })
	t.Run("Ctrl-C", func(t *testing.T) { signalAtEachStep(t, "INT", 5) })
}

// signalAtEachStep runs three lanes, of which the first two share a job. INT comes only while a model is at work.
func signalAtEachStep(t *testing.T, signal string, leastStarts int) {
	dir := t.TempDir()
	write := func(name, content string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755))
	}
	shell := func(script string) (string, error) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = filepath.Join(dir, "repo")
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + filepath.Join(dir, "tmp"), fakemodel.KeyEnv + "=" + fakemodel.Key}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	provider := fakemodel.New()
	provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.IsReview() {
			_, _ = shell("../step review")
		}
		return obeyAgentLines(r)
	})
	server := httptest.NewServer(provider)
	defer server.Close()

	var plan strings.Builder
	for id := 1; id <= 3; id++ {
		fmt.Fprintf(&plan, "### Task %d: Write\n\n**Files:**\n- Create: `%[1]d.txt`\n\n- [ ] Agent: echo %[1]d >> %[2]s/tries; echo work >> %[1]d.txt; %[2]s/step lane%[1]d lingers\n"+
			"- [ ] Run: `test -s %[1]d.txt`\n\n", id, dir)
	}
	write("repo/PLAN.md", plan.String())
	config := "jail: none\npack: 2\norder: written\n" + fakemodel.Config(server.URL, "scripted-agent")
	write("step", fmt.Sprintf(step, dir, signal))
	if git, err := exec.LookPath("git"); assert.NoError(t, err) && signal == "KILL" {
		write("bin/git", fmt.Sprintf(gitWithSteps, dir, git))
		config += fmt.Sprintf("setup: ['%s/step setup lingers']\n", dir)
	}
	write("config.yml", config)
	_, err := shell("mkdir ../steps ../tmp; git init -q -b main; git -c user.name=Writer -c user.email=writer@example.com commit -q --allow-empty -m Start")
	require.NoError(t, err)

	starts := 1
	for ; ; starts++ {
		output, err := shell("echo $$ > ../pid; PATH=" + dir + "/bin:$PATH exec planlane run --yes --config ../config.yml")
		if err == nil {
			break
		}
		require.ErrorContains(t, err, map[string]string{"KILL": "signal: killed", "INT": "exit status 1"}[signal], output)
		require.Less(t, starts, 100, output)
		if signal == "INT" {
			require.Contains(t, output, "The run was interrupted.")
		}
	}

	assert.Greater(t, starts, leastStarts)
	landed, err := shell("git log --reverse --format=%s planlane/PLAN; git show planlane/PLAN:1.txt planlane/PLAN:2.txt planlane/PLAN:3.txt; cat ../tries; git status --short")
	require.NoError(t, err, landed)
	assert.Equal(t, `Start
plan(PLAN): Take the plan from the work tree
plan(PLAN): Wave 1 complete — 1, 2
plan(PLAN): Wave 2 complete — 3
plan(PLAN): Completion summary
work
work
work
1
1
2
2
3
3
?? PLAN.md
`, landed, "each lane is tried twice: once to be cut short, and once to its end")
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		left, _ := shell(`ls ../tmp; for pid in $(cat ../signalled); do grep -s '^State:.[^Z]' /proc/$pid/status || true; done`)
		assert.Empty(t, left)
	}, time.Minute, 20*time.Millisecond)
}
