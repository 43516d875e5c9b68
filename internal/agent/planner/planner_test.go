//go:build unix

package planner_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/internal/agent/planner/native"
	"planlane/testkit/fakemodel"
)

const lanesFile = home + "plan.json"

var coupons = planning.Wish{Goal: goal}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func TestAPlanRecordsWhatItWasMadeFromAndGoesStaleWithIt(t *testing.T) {
	p := newProject(t, files{"vendor/modules.txt": ""})
	p.settings = "frozen_paths: vendor\n"
	p.answers("Here it is:\n```json\n" + with(sound, `"inputs": [], "base_commit": "forged", "native_plan": {"approval_status": "approved"}`) + "\n```")
	outcome := p.mustPlan("", coupons)

	assert.Equal(t, []any{plan.Ready, 0, 1}, []any{p.check(lanesFile).Status, outcome.Repairs, outcome.Usage.Requests})
	assert.Equal(t, goal+"\n", p.file(home+"BRIEF.md"))
	assert.JSONEq(t, `[{"path": "`+home+`BRIEF.md", "sha256": "`+sum(goal+"\n")+`"}]`, p.member(lanesFile, "inputs"))
	assert.Equal(t, `["`+commit+`","owned",["map","spec","discuss"]]`, p.member(lanesFile, "[base_commit,native_plan,routing.decision,omitted_stages.#.stage]"))
	assert.JSONEq(t, `{
		"requested": {"planner": "scripted-claude", "executors": ["scripted-claude"], "reviewers": ["scripted-claude", "scripted-gpt"]},
		"effective": [{"slot": "root", "class": "planner", "model": "scripted-claude", "provider": "anthropic", "model_id": "claude-scripted", "effort": null}],
		"observed": [{"model": "scripted-claude", "model_id": "claude-scripted", "family": "anthropic", "witness": "gateway"}],
		"review_families_min": 2, "max_layers": null, "frozen_paths": ["vendor"]}`, p.member(lanesFile, "model_contract"))

	p.write(p.dir, files{home + "BRIEF.md": "Add vouchers\n"})
	assert.Equal(t, []string{"stale-input"}, rulesOf(p.check(lanesFile)))
	p.mustPlan(lanesFile, planning.Wish{})
	assert.Contains(t, p.lastPrompt(), "Add vouchers")
	assert.Equal(t, plan.Ready, p.check(lanesFile).Status)
}

func TestOverlappingLanesGoBackToThePlannerAndAreSaidToBeSerial(t *testing.T) {
	p := newProject(t, nil)
	p.answers(overlapping, inTurn)
	outcome := p.mustPlan("", coupons)

	assert.Equal(t, []any{plan.Ready, 1, 2}, []any{p.check(lanesFile).Status, outcome.Repairs, outcome.Usage.Requests})
	assert.Contains(t, p.lastPrompt(), "lanes cart and tax are both in layer 0 and both write shop/cart.go [overlap]")
	assert.Contains(t, p.file(home+"PLAN.md"), "## Serial work\n\n- One after the other, `cart`, `tax`: both write shop/cart.go\n")
}

func TestAPlanThatTwoRepairsDoNotMendIsShownAsNotReady(t *testing.T) {
	for name, c := range map[string]struct {
		settings, rule string
		answers        []string
	}{
		"it keeps overlapping":        {"", "overlap", []string{overlapping}},
		"it raises max_layers itself": {"max_layers: 1\n", "max-layers", []string{with(inTurn, `"max_layers": 9`)}},
		"it writes a frozen path":     {"frozen_paths: shop/tax.go\n", "frozen-path", []string{sound}},
		"its repairs cannot be read":  {"", "overlap", []string{overlapping, "I give up."}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, nil)
			p.settings = c.settings
			p.answers(c.answers...)
			p.mustPlan("", coupons)
			assert.Len(t, p.Requests(), 3)
			assert.Equal(t, []string{c.rule}, rulesOf(p.check(lanesFile)))
			assert.Regexp(t, `(?s)## Not ready.*\[`+c.rule+`\].*## Layer 0`, p.file(home+"PLAN.md"))
		})
	}
}

func TestThePlannersOwnBlockerBlocksThePlanAndIsNotSentBack(t *testing.T) {
	p := newProject(t, nil)
	p.answers(with(sound, `"blockers": ["None.", "No, nothing says which currency to round to."]`))
	p.mustPlan("", coupons)
	assert.Len(t, p.Requests(), 1)
	assert.Equal(t, plan.Blocked, p.check(lanesFile).Status)
	assert.Equal(t, []string{"open-blocker"}, rulesOf(p.check(lanesFile)))
	assert.Contains(t, p.file(home+"PLAN.md"), "which currency to round to")
}

func TestAnAnswerThatCannotLandWritesNothing(t *testing.T) {
	for want, answer := range map[string]string{
		"does not end with a valid JSON object":  "I would start with the cart.",
		`"criteria" in the answer is a JSON str`: with(sound, `"criteria": "it works"`),
		`needs a "goal" and "layers"`:            `{"plan": []}`,
		"would run side by side in layer 0":      with(sound, `"entangled": [{"lanes": ["cart", "tax"], "why": "one type"}]`),
		`names "api", which is no lane`:          with(sound, `"entangled": [{"lanes": ["api"], "why": ""}]`),
		"lane cart is marked as done":            strings.Replace(sound, `"id":"cart"`, `"id":"cart","Status":"done"`, 1),
		"is not a short name":                    strings.Replace(sound, `"id":"cart"`, `"id":"the cart"`, 1),
		"could make no lanes: There is no shop.": `{"goal": "x", "layers": [], "blockers": ["There is no shop."]}`,
	} {
		t.Run(want, func(t *testing.T) {
			p := newProject(t, nil)
			p.answers(answer)
			outcome, err := p.plan("", coupons)
			assert.ErrorContains(t, err, want)
			assert.Empty(t, outcome.Changes)
			assert.Equal(t, len(p.Requests()), outcome.Usage.Requests, "what was spent is still accounted for")
		})
	}
}

func TestOnlyTheSelectedModelMayPlanAndWithinOneBudget(t *testing.T) {
	p := newProject(t, nil)
	p.Script(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Text: sound, Model: "gpt-cheap"} })
	_, err := p.plan("", coupons)
	assert.ErrorContains(t, err, `served "gpt-cheap" in place of claude-scripted`)

	p.settings = "budget: {requests: 2}\n"
	p.answers(overlapping)
	outcome, err := p.plan("", coupons)
	assert.ErrorContains(t, err, "the budget is spent")
	assert.Equal(t, 2, outcome.Usage.Requests)
	assert.NoDirExists(t, filepath.Join(p.dir, home))
}

var finding = ledger.ReviewFinding{Severity: ledger.Major, Path: lanesFile, Line: 3, Title: "No lane tests rounding", Evidence: "Add one."}

func TestARevisionAnswersTheFindingsAndKeepsWhatHasLanded(t *testing.T) {
	p := newProject(t, nil)
	p.answers(sound)
	p.mustPlan("", coupons)
	_, err := p.plan(lanesFile, planning.Wish{})
	require.ErrorIs(t, err, planning.ErrNothingToRevise)
	wish := planning.Wish{Findings: []ledger.ReviewFinding{finding}, Goal: "Keep it small"}
	_, err = p.plan(lanesFile, wish)
	require.ErrorContains(t, err, "nothing in the plan changed", "the same lanes must not buy a new review")

	done := func(text string) string { return strings.Replace(text, `"cart",`, `"cart", "done": true,`, 1) }
	p.write(p.dir, files{lanesFile: done(p.file(lanesFile))})
	before := p.check(lanesFile).Plan.Digest
	moved := fakemodel.PlanLane{ID: "cart", Files: []string{"shop/other.go"}}
	round := fakemodel.PlanLane{ID: "round", Files: []string{"shop/round_test.go"}}
	p.answers(done(fakemodel.Plan(goal, lanes{moved, tax})), done(fakemodel.Plan(goal, lanes{cart, tax, round})))
	assert.Equal(t, 1, p.mustPlan(lanesFile, wish).Repairs)

	for _, told := range []string{"No lane tests rounding", "Keep it small", `"done": true`, "no such lane had landed"} {
		assert.Contains(t, p.lastPrompt(), told)
	}
	assert.Equal(t, []string{"tax", "round"}, p.check(lanesFile).Waves[0].Lanes())
	assert.Equal(t, `["`+before+`","Keep it small"]`, p.member(lanesFile, "[revises,guidance]"))
}

func TestAPlanInAnotherFormatIsEditedWhereItIs(t *testing.T) {
	const name = "docs/plans/coupons.md"
	text := strings.ReplaceAll("\ufeff### Task 1: Cart\n**Files:** Modify: `shop/cart.go`\n- [ ] Write it\n\nRun: `true`\n", "\n", "\r\n")
	edit := func(path, old, replacement string) string {
		return fmt.Sprintf(`{"edits": [{"path": %q, "old": %q, "new": %q}]}`, path, old, replacement)
	}
	p := newProject(t, files{name: text})
	wish := planning.Wish{Findings: []ledger.ReviewFinding{finding}}
	for want, answer := range map[string]string{
		"not one of the plan's files": edit("shop/cart.go", "shop", "store"),
		"occurs 0 times":              edit(name, "Task 9", "Task 2"),
		"marked as done":              edit(name, "[ ] Write it", "[x] It is written"),
	} {
		p.answers(answer)
		_, err := p.plan(name, wish)
		assert.ErrorContains(t, err, want)
	}
	p.answers(edit(name, "it\n\nRun: `true`", "it\n\nRun: `go test ./shop`"))
	p.install(config.OMO)
	outcome := p.mustPlan(name, wish)
	assert.Equal(t, []any{1, native.Owned, native.OwnedPolicy}, []any{len(outcome.Changes), outcome.Route.Decision, outcome.Route.Reason})
	assert.Equal(t, strings.Replace(text, "true", "go test ./shop", 1), p.file(name))
}

func thunderkit(more files) files {
	all := files{
		".thunderkit/config.json": "{}\n",
		".thunderkit/BRIEF.md":    "| Key | Answer |\n|---|---|\n| goal | add coupons |\n| unknowns | `none` |\n\nSkip spec: it is two files\n",
		".thunderkit/MAP.md":      "# Map\n\nHEAD: `0123abc`\n\n## Shape\n\n- `shop/cart.go` sha256:" + sum("package shop\n") + "\n",
	}
	for name, text := range more {
		if all[".thunderkit/"+name] = text; text == "absent" {
			delete(all, ".thunderkit/"+name)
		}
	}
	return all
}

func TestAThunderkitProjectIsPlannedFromItsOwnInputs(t *testing.T) {
	const name = planning.ThunderkitPlan
	p := newProject(t, thunderkit(nil))
	p.changed = []string{".thunderkit/MAP.md"}
	p.mustPlan("", planning.Wish{Description: "Ignored here."})
	assert.NotContains(t, p.lastPrompt(), "Ignored here")
	assert.Equal(t, `[[".thunderkit/BRIEF.md",".thunderkit/MAP.md",".thunderkit/config.json"],true]`, p.member(name, "[inputs.#.path,map_is_current]"))
	assert.JSONEq(t, `[{"stage": "spec", "on_purpose": true, "reason": "it is two files"}, {"stage": "discuss", "on_purpose": null, "reason": null}]`, p.member(name, "omitted_stages"))

	// The plan's own lanes outdate the map, which must not stand in the way of a revision.
	p.changed = []string{"shop/cart.go"}
	p.write(p.dir, files{"shop/cart.go": "package cart\n", ".thunderkit/CONTEXT.md": "Round half up.\n"})
	p.mustPlan(name, planning.Wish{Goal: "Heed the context"})
	assert.Contains(t, p.lastPrompt(), "Round half up.")
	assert.Equal(t, plan.Ready, p.check(name).Status)

	p.write(p.dir, files{".thunderkit/BRIEF.md": "Add tax too\n"})
	_, err := p.plan(name, planning.Wish{})
	assert.ErrorContains(t, err, "MAP.md is stale", "new work needs a current map")

	require.NoError(t, os.Remove(filepath.Join(p.dir, ".thunderkit/CONTEXT.md")))
	_, err = p.plan(name, planning.Wish{})
	assert.ErrorContains(t, err, "CONTEXT.md is missing; the plan was made from it")
}

func TestAFinishedThunderkitPlanGivesWayToTheNextBrief(t *testing.T) {
	const name = planning.ThunderkitPlan
	p := newProject(t, thunderkit(files{"SPEC.md": "Coupons.\n"}))
	p.answers(fakemodel.Plan(goal, lanes{cart}))
	p.mustPlan("", planning.Wish{})
	assert.Equal(t, "null", p.member(name, "map_is_current"))
	p.write(p.dir, files{name: strings.Replace(p.file(name), `"cart",`, `"cart", "done": true,`, 1), ".thunderkit/BRIEF.md": "Add tax\n"})
	require.NoError(t, os.Remove(filepath.Join(p.dir, ".thunderkit/SPEC.md")))

	p.answers(fakemodel.Plan("Add tax", lanes{tax}))
	p.mustPlan(name, planning.Wish{})
	assert.NotContains(t, p.lastPrompt(), "A plan is already there")
	assert.Equal(t, []string{"tax"}, p.check(name).Waves[0].Lanes())
}

func TestAnUnsoundInputStopsPlanningBeforeAnyModelIsPaid(t *testing.T) {
	for want, spoil := range map[string]files{
		".thunderkit/BRIEF.md is missing":                    {"BRIEF.md": "absent"},
		".thunderkit/MAP.md is missing":                      {"MAP.md": "absent"},
		".thunderkit/config.json is missing":                 {"config.json": "absent"},
		"MAP.md is empty":                                    {"MAP.md": " \n"},
		"line 2 of .thunderkit/BRIEF.md leaves a question":   {"BRIEF.md": "goal: coupons\nunknowns: retry-policy\n"},
		"it was made at 0123abc, and shop/tax.go has change": nil,
		"shop/cart.go no longer has the SHA-256 on its line": {"MAP.md": "A map.\n", "SPEC.md": "From `shop/cart.go`: `" + sum("older") + "`\n"},
		"SPEC.md is a symlink":                               nil,
		"past 512 KiB":                                       {"CONTEXT.md": strings.Repeat("word ", 110_000)},
	} {
		t.Run(want, func(t *testing.T) {
			p := newProject(t, thunderkit(spoil))
			if p.changed = []string{"shop/tax.go"}; strings.Contains(want, "symlink") {
				require.NoError(t, os.Symlink("../../outside.md", filepath.Join(p.dir, ".thunderkit/SPEC.md")))
			}
			_, err := p.plan("", planning.Wish{})
			assert.ErrorContains(t, err, want)
			assert.Empty(t, p.Requests())
		})
	}
}

func TestARevisionMayNotLoseALaneThatHasLanded(t *testing.T) {
	p := newProject(t, nil)
	p.answers(sound)
	p.mustPlan("", coupons)
	p.write(p.dir, files{lanesFile: strings.Replace(p.file(lanesFile), `"cart",`, `"cart", "done": true,`, 1)})
	for _, answer := range []string{inTurn, fakemodel.Plan(goal, lanes{tax})} {
		p.answers(answer)
		_, err := p.plan(lanesFile, planning.Wish{Goal: "Round up"})
		assert.ErrorContains(t, err, "lane cart has landed")
	}
	p.answers(strings.Replace(strings.Replace(sound, `"cart",`, `"cart", "done": true,`, 1), "test -s", "test -e", 1))
	_, err := p.plan(lanesFile, planning.Wish{Goal: "Round up"})
	assert.ErrorContains(t, err, "no such lane had landed")
}

func TestARecordedInputOutsideTheRepositoryStopsARevision(t *testing.T) {
	p := newProject(t, files{lanesFile: with(sound, `"inputs": [{"path": "../notes.md", "sha256": "`+sum("")+`"}]`)})
	_, err := p.plan(lanesFile, planning.Wish{})
	assert.ErrorContains(t, err, `"../notes.md" lies outside the repository`)
	assert.Empty(t, p.Requests())
}

func TestPlanningAgainMendsASummaryThatHasDrifted(t *testing.T) {
	p := newProject(t, nil)
	p.answers(sound)
	p.mustPlan("", coupons)
	p.write(p.dir, files{lanesFile: strings.ReplaceAll(p.file(lanesFile), "tax.go", "vat.go")})
	require.Equal(t, []string{"plan-drift"}, rulesOf(p.check(lanesFile)))

	p.answers(strings.ReplaceAll(sound, "tax.go", "vat.go"))
	p.mustPlan(lanesFile, planning.Wish{})
	assert.Equal(t, plan.Ready, p.check(lanesFile).Status)
}

func TestAStagesFileThatComesAfterThePlanMakesItStale(t *testing.T) {
	const name = planning.ThunderkitPlan
	p := newProject(t, thunderkit(nil))
	p.changed = []string{".thunderkit/MAP.md"}
	p.mustPlan("", planning.Wish{})
	require.Empty(t, rulesOf(p.check(name)))
	p.write(p.dir, files{".thunderkit/SPEC.md": "Coupons never stack.\n"})
	require.Equal(t, []string{"stale-input"}, rulesOf(p.check(name)))

	p.mustPlan(name, planning.Wish{})
	assert.Contains(t, p.lastPrompt(), "Coupons never stack.")
	assert.Equal(t, plan.Ready, p.check(name).Status)
}
