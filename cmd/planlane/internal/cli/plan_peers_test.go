//go:build linux

package cli_test

import (
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"planlane/testkit/fakemodel"
)

var twoLanes = fakemodel.Plan("Add coupons", []fakemodel.PlanLane{{ID: "cart", Files: []string{"cart.go"}}, {ID: "tax", Files: []string{"tax.go"}}})

// machine is a fresh home and a repository, with the real peers installed beside them.
type machine struct {
	*testing.T
	*fakemodel.Provider
	modules, url, dir string
	env               []string
}

func newMachine(t *testing.T) *machine {
	folder := os.Getenv("PLANLANE_PEERS")
	if folder == "" {
		t.Skip("run .ci/peers")
	}
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, each := range interfaces {
		require.True(t, each.Flags&net.FlagLoopback != 0 || each.Flags&net.FlagUp == 0, "real agents run only where loopback is the one network")
	}
	m := &machine{T: t, Provider: fakemodel.New(), modules: filepath.Join(folder, "node_modules"), dir: t.TempDir()}
	server := httptest.NewServer(m.Provider)
	t.Cleanup(server.Close)
	openCode, _ := filepath.Glob(filepath.Join(m.modules, "opencode-linux-*", "bin"))
	require.NotEmpty(t, openCode)
	m.url = server.URL
	m.env = []string{"HOME=" + t.TempDir(), fakemodel.KeyEnv + "=" + fakemodel.Key, "PATH=" + strings.Join([]string{os.Getenv("PATH"), openCode[0], filepath.Join(m.modules, ".bin")}, ":")}
	return m
}

func (m *machine) sh(script string) string {
	m.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = m.dir, m.env
	output, err := cmd.CombinedOutput()
	require.NoError(m, err, string(output))
	return string(output)
}

func (m *machine) configure(settings, pin string) {
	m.sh(fmt.Sprintf("git init -q && mkdir .github && cat > .github/planlane.yml <<'END'\n%sEND\nplanlane plan --pin %s >> .github/planlane.yml", settings, pin))
	m.sh(trustConfig)
}

func TestRealPeersOhMyOpenAgentPlansInOpenCode(t *testing.T) {
	m := newMachine(t)
	m.configure(fmt.Sprintf(`models:
  lead: {id: claude-lead, provider: anthropic, base_url: "%[1]s", key_env: %[2]s, harness: opencode}
  hand: {id: claude-hand, provider: anthropic, base_url: "%[1]s", key_env: %[2]s}
  judge: {id: gpt-judge, provider: openai, base_url: "%[1]s/v1", key_env: %[2]s}
classes: {planner: lead, executors: [hand], reviewers: [hand, judge]}
budget: {timeout: 3m}
`, m.url, fakemodel.KeyEnv), "omo="+filepath.Join(m.modules, "oh-my-openagent"))
	consult := func(agent string) fakemodel.Reply {
		return fakemodel.Reply{Tool: "task", Input: fmt.Sprintf(`{"subagent_type": %q, "description": "Look", "prompt": "Look at it.", "load_skills": [], "run_in_background": false}`, agent)}
	}
	var results []string
	m.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Model != "claude-lead" {
			return fakemodel.Reply{Text: "Seen by " + r.Model}
		}
		_, repository, _ := strings.Cut(r.Prompt, "The repository is at ")
		repository, _, _ = strings.Cut(repository, ",")
		results = r.Results
		return []fakemodel.Reply{
			{Tool: "skill", Input: `{"name": "ulw-plan"}`}, consult("explore"), consult("oracle"),
			{Shell: fmt.Sprintf("cd %s && node %s/oh-my-openagent/dist/skills/ulw-plan/scripts/scaffold-plan.mjs scripted --clear", repository, m.modules) +
				"\nprintf '\\n```json\\n%s\\n```\\n' '" + strings.ReplaceAll(twoLanes, "'", "") + "' >> .omo/plans/scripted.md" +
				"\n" + `sed -i "3s/.*/status: approved\nplan_sha256: $(sha256sum < .omo/plans/scripted.md | cut -c-64)/" .omo/drafts/scripted.md`},
			{Text: "The plan is written."},
		}[min(r.Turn, 4)]
	})
	t.Log(m.sh(`planlane plan "Add coupons"`))

	assert.Contains(t, results[0], "ULW-PLAN MODE ENABLED", "the host loaded the pinned skill")
	assert.Contains(t, results[1], "Seen by claude-hand")
	assert.Contains(t, results[2], "Seen by gpt-judge")
	written := m.sh("cat docs/plans/add-coupons/plan.json")
	assert.Equal(t, `["4.19.4",["claude-lead","claude-hand","gpt-judge"]]`, gjson.Get(written, "[native_plan.package_version,model_contract.observed.#.model_id]|@ugly").Raw)
	assert.Regexp(t, "^ses_", gjson.Get(written, "native_plan.session_id").Str)
	assert.Equal(t, 1, strings.Count(m.sh("planlane check"), ": ready"), "the artifact is no second plan")
}

// Hermes itself is not run: the scripted agent hosts the skill.
func TestRealPeersOhMyHermesRecordsAndAcceptsAPlan(t *testing.T) {
	m := newMachine(t)
	m.sh("omh setup --full --yes --no-interactive --no-menubar --scope user")
	m.configure(fakemodel.Config(m.url, "scripted-agent"), "omh=~/.omh")
	lanes := func(text string) string {
		return "printf '\\n```json\\n%s\\n```\\n' '" + strings.ReplaceAll(text, "'", "") + "' >> .omh/plans/*.md\nomh hermes plan-accept .omh/plans/*.md"
	}
	script := `test -f "$PLANLANE_SKILL/SKILL.md" && omh hermes plan --record "Add coupons"` + "\n" + lanes(twoLanes)
	m.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Turn > 0 {
			return fakemodel.Reply{Text: r.Results[0][max(len(r.Results[0])-300, 0):]}
		}
		return fakemodel.Reply{Shell: "bash <<'END'\n" + script + "\nEND"}
	})
	t.Log(m.sh(`planlane plan "Add coupons" && planlane check`))

	script = "sleep 1 && sed -i '/^```json/,$d' .omh/plans/*.md\n" + lanes(strings.ReplaceAll(twoLanes, "tax", "vat"))
	assert.Contains(t, m.sh(`planlane plan --revise docs/plans/add-coupons "Call it VAT"`), "wave 1: cart, vat")
}
