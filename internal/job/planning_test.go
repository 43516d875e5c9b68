//go:build linux

package job_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/planning"
	"planlane/internal/agent/planner/native"
	"planlane/testkit/fakemodel"
)

var cartPlan = fakemodel.Plan("Add a cart", []fakemodel.PlanLane{{ID: "cart", Files: []string{"cart.txt"}}})

// planOrder turns the project's order into one for a new plan.
func (p *project) planOrder(recorded ledger.Planning) {
	p.order.Work, p.order.Plan, p.order.Digest = recorded, "", ""
}

var newPlan = ledger.Planning{Path: "docs/plans/cart/plan.json", Brief: "Add a cart\n"}

func TestAPlannerCannotWriteInTheJailAndRunsNoSetUp(t *testing.T) {
	t.Parallel()
	p := newProject(t, jailed+"setup: exit 1\n", step(1, "a.txt", "test -d ."), "")
	p.planOrder(newPlan)
	p.modelSays("echo edit > stray.txt", fakemodel.Reply{Text: cartPlan})

	o := p.lane(0)
	require.NoError(t, o.err, o.log)
	assert.Contains(t, p.modelSaw(), "Read-only file system")
	assert.Equal(t, []string{"docs/plans/cart/BRIEF.md", "docs/plans/cart/PLAN.md", "docs/plans/cart/plan.json"}, o.paths())
	assert.Equal(t, "claude-scripted", o.Lanes[0].Usage.Observed)
	assert.NoError(t, p.verify().err)
}

func TestAPlanThatHoldsAKeyIsDropped(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "a.txt", "test -d ."), "")
	p.planOrder(newPlan)
	p.modelSays("", fakemodel.Reply{Text: strings.Replace(cartPlan, "Add a cart", jobToken, 1)})
	o := p.lane(0)
	assert.ErrorContains(t, o.err, "the plan holds the value of INPUT_TOKEN")
	assert.Empty(t, o.Changes)
}

func TestAJobFetchesAMapsCommitToSeeWhetherItIsStale(t *testing.T) {
	t.Parallel()
	p := newProject(t, unconfined, step(1, "a.txt", "test -d ."), "")
	p.commit("mkdir .thunderkit; echo {} > .thunderkit/config.json; echo 'Add a cart' > .thunderkit/BRIEF.md; echo \"HEAD: $(git rev-parse HEAD)\" > .thunderkit/MAP.md")
	p.planOrder(ledger.Planning{Path: planning.ThunderkitPlan})
	o := p.lane(0)
	require.NoError(t, o.err, o.log)
	assert.Contains(t, string(o.Changes[1].Content), `"map_is_current": true`)

	p.commit("echo new > moved.txt")
	assert.ErrorContains(t, p.lane(0).err, "moved.txt has changed since")
	assert.Len(t, p.prompts(), 1)
}

func TestANativePlannerInAJobMayWriteOnlyItsOwnFolder(t *testing.T) {
	eachJail(t, func(t *testing.T, jail string) {
		// Projects often have git ignore a peer's folder.
		p := newProject(t, jail, step(1, "a.txt", "test -d ."), "echo .omo/ > .gitignore")
		root := t.TempDir()
		for name, text := range fakemodel.Peer("omo") {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
		}
		pin, err := native.Pin(native.Host{}, config.OMO, root)
		require.NoError(t, err)
		pins, _ := json.Marshal(pin.Files)
		p.configure(fmt.Sprintf("%s%speers: {omo: {root: %q, version: %s, files: %s}}\n", p.scriptedModels(), jail, root, pin.Version, pins))
		p.planOrder(newPlan)
		script := `cat "$PLANLANE_SKILL/SKILL.md" && ` + fakemodel.NativePlan("omo", cartPlan)

		p.modelSays(script, fakemodel.Reply{Text: "Done."})
		o := p.lane(0)
		require.NoError(t, o.err, o.log)
		assert.Equal(t, []string{".omo/drafts/scripted.md", ".omo/plans/scripted.md"}, o.paths()[:2])

		p.modelSays(script+" && echo begun > cart.txt", fakemodel.Reply{Text: "Done."})
		o = p.lane(0)
		assert.ErrorContains(t, o.err, `oh-my-openagent wrote "cart.txt", which is outside .omo/`)
		assert.Empty(t, o.Changes)
	})
}

func TestALanesAgentAndItsReviewersArePointedToThePlansDocument(t *testing.T) {
	t.Parallel()
	bound := fmt.Sprintf(`{"inputs": [{"path": "design.md", "sha256": "%x"}],`, sha256.Sum256([]byte("A cart.\n")))
	lanes := fakemodel.Plan("Add a cart", []fakemodel.PlanLane{{ID: "1", Files: []string{"cart.txt"}}})
	p := newProject(t, unconfined, bound+lanes[1:], "echo 'A cart.' > design.md")
	const pointer = "(?s)## What the plan was made from\n.*- `design.md`\n"

	require.NoError(t, p.lane(0).err)
	assert.Regexp(t, pointer, p.lastPrompt())

	inspecting(p, "echo done > cart.txt")
	require.NoError(t, p.review().err)
	assert.Regexp(t, pointer, p.lastPrompt())
}
