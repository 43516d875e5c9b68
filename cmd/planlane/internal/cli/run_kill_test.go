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
	"planlane/testkit/jailtest"
)

// step signals planlane the first time that it is called with a name, in each state of the run: so many orders, landings, outcomes and ended jobs.
// One that lingers has a child in a process group of its own, as agent CLIs do.
const step = `#!/bin/sh
PATH=/usr/bin:/bin; cd %s; run=repo/.git/planlane/PLAN
state=$(cat $run/ledger.json 2>/dev/null | grep -cE '"(id|landing|outcome)"')-$(ls $run/runs/*/*/ended 2>/dev/null | wc -l)
mkdir "steps/$1-$state" 2>/dev/null || exit 0
[ "$2" != lingers ] || setsid sleep 600 &
kill -%s $(cat pid)
wait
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

// verifyWithStep has a step in each verify job. In a lane's own job, that lane has yet to pass.
const verifyWithStep = `#!/bin/sh
for job in %[1]s/repo/.git/planlane/PLAN/runs/*/planlane-verify; do
	[ ! -d $job ] || [ -e $job/ended ] || %[1]s/step verify lingers
done
test -s $1.txt
`

func TestARunThatIsKilledAtEachStepLosesNoLaneAndLeavesNoAgent(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a run some dozens of times")
	}
	t.Run("kill -9", func(t *testing.T) {
		signalAtEachStep(t, "KILL", "read commit before-move move review setup lane1 lane2 lane3 verify")
	})
	t.Run("Ctrl-C", func(t *testing.T) { signalAtEachStep(t, "INT", "review lane1 lane2 lane3") })
}

// killSite is a folder with an empty repository, in which runs are killed.
type killSite struct {
	*testing.T
	dir string
}

func newKillSite(t *testing.T) killSite {
	s := killSite{t, t.TempDir()}
	require.NoError(t, os.Mkdir(filepath.Join(s.dir, "repo"), 0o755))
	_, err := s.shell("mkdir ../steps ../tmp; git init -q -b main; git -c user.name=Writer -c user.email=writer@example.com commit -q --allow-empty -m Start")
	require.NoError(t, err)
	return s
}

func (s killSite) write(name, content string) {
	require.NoError(s, os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o755))
	require.NoError(s, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o755))
}

func (s killSite) shell(script string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = filepath.Join(s.dir, "repo")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + filepath.Join(s.dir, "tmp"), fakemodel.KeyEnv + "=" + fakemodel.Key}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// run gives planlane a PATH that all its descendants inherit, and that no other process has.
func (s killSite) run() (string, error) {
	return s.shell("echo $$ > ../pid; PATH=" + s.dir + "/bin:$PATH exec planlane run --yes --config ../config.yml")
}

// assertNothingIsLeft waits until no run has a process or a checkout.
func (s killSite) assertNothingIsLeft() {
	assert.EventuallyWithT(s, func(t *assert.CollectT) {
		left, _ := s.shell("ls ../tmp; grep -lsF PATH=" + s.dir + "/bin: /proc/[0-9]*/environ")
		assert.Empty(t, left)
	}, time.Minute, 20*time.Millisecond)
}

func TestAJailedAgentEndsWithItsRun(t *testing.T) {
	jailtest.Require(t)
	s := newKillSite(t)
	provider := fakemodel.New()
	provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Turn > 0 {
			_, _ = s.shell("kill -KILL $(cat ../pid)")
		}
		return obeyAgentLines(r)
	})
	server := httptest.NewServer(provider)
	defer server.Close()
	s.write("config.yml", fakemodel.Config(server.URL, "scripted-agent"))
	s.write("repo/PLAN.md", "### Task 1: Write\n\n**Files:**\n- Create: `1.txt`\n\n- [ ] Agent: setsid -f sleep 600 > /dev/null 2>&1\n- [ ] Run: `test -s 1.txt`\n")

	output, err := s.run()

	require.ErrorContains(t, err, "signal: killed", output)
	s.assertNothingIsLeft()
}

// signalAtEachStep runs three lanes, of which the first two share a job. INT comes only while a model is at work.
func signalAtEachStep(t *testing.T, signal, steps string) {
	s := newKillSite(t)
	provider := fakemodel.New()
	provider.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.IsReview() {
			_, _ = s.shell("../step review")
		}
		return obeyAgentLines(r)
	})
	server := httptest.NewServer(provider)
	defer server.Close()

	var plan strings.Builder
	for id := 1; id <= 3; id++ {
		fmt.Fprintf(&plan, "### Task %d: Write\n\n**Files:**\n- Create: `%[1]d.txt`\n\n- [ ] Agent: echo %[1]d >> %[2]s/tries; echo work >> %[1]d.txt; %[2]s/step lane%[1]d lingers\n"+
			"- [ ] Verify: `sh %[2]s/verify %[1]d`\n\n", id, s.dir)
	}
	s.write("repo/PLAN.md", plan.String())
	config := "jail: none\npack: 2\norder: written\n" + fakemodel.Config(server.URL, "scripted-agent")
	s.write("step", fmt.Sprintf(step, s.dir, signal))
	s.write("verify", "#!/bin/sh\ntest -s $1.txt\n")
	if git, err := exec.LookPath("git"); assert.NoError(t, err) && signal == "KILL" {
		s.write("bin/git", fmt.Sprintf(gitWithSteps, s.dir, git))
		s.write("verify", fmt.Sprintf(verifyWithStep, s.dir))
		config += fmt.Sprintf("setup: ['%s/step setup lingers']\n", s.dir)
	}
	s.write("config.yml", config)

	for starts := 1; ; starts++ {
		output, err := s.run()
		if err == nil {
			break
		}
		require.ErrorContains(t, err, map[string]string{"KILL": "signal: killed", "INT": "exit status 1"}[signal], output)
		require.Less(t, starts, 100, output)
		if signal == "INT" {
			require.Contains(t, output, "The run was interrupted.")
		}
	}

	reached, _ := s.shell("ls ../steps | sed 's/-[0-9]*-[0-9]*$//' | uniq")
	assert.ElementsMatch(t, strings.Fields(steps), strings.Fields(reached))
	landed, err := s.shell("git log --reverse --format=%s planlane/PLAN; git show planlane/PLAN:1.txt planlane/PLAN:2.txt planlane/PLAN:3.txt; cat ../tries; git status --short")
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
	s.assertNothingIsLeft()
}
