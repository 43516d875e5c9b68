//go:build unix

package planner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/internal/agent/planner/native"
	"planlane/testkit/fakemodel"
)

// install lays a peer out in the home, and pins it.
func (p *project) install(ecosystem config.Ecosystem) (root string) {
	root = filepath.Join(p.env["HOME"], string(ecosystem))
	p.write(root, fakemodel.Peer(string(ecosystem)))
	pin, err := native.Pin(p.host(), ecosystem, "~/"+string(ecosystem))
	require.NoError(p, err)
	if !strings.Contains(p.settings, "peers:") {
		p.settings += "peers:\n"
	}
	p.settings += fmt.Sprintf("  %s: {root: %q, version: %q, files: %s}\n", ecosystem, pin.Root, pin.Version, encode(p, pin.Files))
	return root
}

// runs has the planner run these scripts, one in each try.
func (p *project) runs(scripts ...string) {
	tries := 0
	p.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Turn > 0 || !r.IsPlanning() {
			return fakemodel.Reply{Text: "Shall I go on?"}
		}
		tries++
		return fakemodel.Reply{Shell: scripts[min(tries, len(scripts))-1]}
	})
}

const (
	omoSkill = "dist/skills/ulw-plan/"
	omoPlan  = ".omo/plans/scripted.md"
	omhPlan  = ".omh/plans/scripted.md"
)

func TestEachRoutingDecisionHasItsReason(t *testing.T) {
	type setting struct {
		*project
		cfg  *config.Config
		host native.Host
		root string
	}
	harnesses := func(names ...catalog.Harness) func(*setting) {
		return func(s *setting) {
			model := s.cfg.Models["scripted-claude"]
			model.Harnesses = names
			s.cfg.Models["scripted-claude"] = model
		}
	}
	rewrite := func(name, text string) func(*setting) { return func(s *setting) { s.write(s.root, files{name: text}) } }
	remove := func(name string) func(*setting) {
		return func(s *setting) { require.NoError(s, os.RemoveAll(filepath.Join(s.root, name))) }
	}
	draft := func(s *setting) {
		s.write(s.dir, files{".omo/drafts/half.md": "---\nstatus: awaiting-approval\n---\n"})
	}
	for want, changes := range map[string][]func(*setting){
		"delegate compatible: oh-my-openagent 1.2.3":                  nil,
		"delegate compatible: oh-my-openagent 1.2.3 has its":          {draft},
		"owned disabled: delegation is off":                           {draft, func(s *setting) { s.cfg.Delegation.Mode = config.DelegationOff }},
		"owned owned_policy: no native planner is enabled":            {func(s *setting) { s.cfg.Delegation.Ecosystems = []config.Ecosystem{} }},
		"fallback unsupported_host: oh-my-openagent runs on opencode": {harnesses(catalog.Claude, catalog.Hermes)},
		"fallback peer_missing: oh-my-openagent is not installed":     {remove("")},
		"fallback peer_missing: oh-my-openagent in ~/omo lacks":       {remove(omoSkill + "SKILL.md")},
		"fallback version_mismatch: oh-my-openagent is at version":    {rewrite("package.json", `{"name": "oh-my-openagent", "version": "2.0.0"}`)},
		"fallback source_mismatch: the package.json in ~/omo is not":  {rewrite("package.json", `{"name": "lookalike", "version": "1.2.3"}`)},
		"fallback source_mismatch: dist/index.js of oh-my-openagent":  {rewrite("dist/index.js", "changed")},
		"fallback source_mismatch: dist/skills/ulw-plan/references":   {remove(omoSkill + "references")},
		"fallback source_mismatch: ~/omo is inside the repository":    {func(s *setting) { s.host.Dir = s.env["HOME"] }},
		"fallback missing_evidence: dist/skills/ulw-plan/extra.md":    {rewrite(omoSkill+"extra.md", "unpinned")},
		"fallback missing_evidence: peers.omh pins no files":          {func(s *setting) { s.cfg.Delegation.Ecosystems = []config.Ecosystem{config.OMH} }},
		"fallback missing_evidence: SCRIPTED_MODEL_KEY is not set":    {func(s *setting) { delete(s.env, fakemodel.KeyEnv) }},
		"fallback missing_evidence: OPENAI_API_KEY is not set":        {func(s *setting) { s.cfg.Classes.Executors = []string{"sol"} }},
		"fallback capability_missing: oh-my-openagent needs node":     {harnesses(catalog.OpenCode), func(s *setting) { s.env["PATH"] = s.dir }},
		"fallback capability_missing: a native planner runs commands": {func(s *setting) { s.host.Unconfined = "that needs Linux" }},
		"fallback model_mismatch: classes.reviewers selects":          {func(s *setting) { s.cfg.Classes.Reviewers = append(s.cfg.Classes.Reviewers, "sol") }},
		"fallback model_mismatch: classes.executors selects no model": {func(s *setting) { s.cfg.Classes.Executors = nil }},
		"blocked invalid_config: no planner is selected":              {func(s *setting) { s.cfg.Classes.Planner = "" }},
		"blocked peer_missing: .omo/drafts/ belongs to":               {remove(""), func(s *setting) { s.write(s.dir, files{".omo/drafts": "no folder"}) }},
		"blocked missing_evidence: .omh/plans/half.md belongs to": {func(s *setting) {
			s.cfg.Delegation.Ecosystems = config.Ecosystems
			s.write(s.dir, files{".omh/plans/half.md": "---\nstatus: draft\n---\n"})
		}},
		"blocked peer_missing: .omo/drafts/half.md belongs to": {draft, remove("")},
	} {
		t.Run(want, func(t *testing.T) {
			p := newProject(t, nil)
			s := &setting{project: p, root: p.install(config.OMO), host: p.host()}
			s.cfg = p.config()
			for _, change := range changes {
				change(s)
			}
			route := native.Resolve(s.cfg, s.host, planning.Assignment{})
			assert.Contains(t, fmt.Sprintf("%s %s: %s", route.Decision, route.Reason, route.Detail), want)
			assert.Equal(t, route.Decision == native.Delegate, route.Target != nil)
		})
	}
}

func TestTheNextEcosystemIsTriedAndAllReviewersStaysAll(t *testing.T) {
	p := newProject(t, nil)
	root := p.install(config.OMO)
	p.install(config.OMH)
	cfg := p.config()
	cfg.Classes.Reviewers, cfg.Classes.AllReviewers = cfg.Models.Keys(), true
	bindings := native.Resolve(cfg, p.host(), planning.Assignment{}).Bindings
	assert.Equal(t, "all", bindings.Requested.Reviewers)
	assert.Equal(t, []string{"scripted-claude", "scripted-gpt"}, []string{bindings.Effective[4].Model, bindings.Effective[5].Model})

	require.NoError(t, os.RemoveAll(root))
	route := native.Resolve(cfg, p.host(), planning.Assignment{})
	assert.Equal(t, []any{"ultrawork/ulw-plan", native.PeerMissing, 1}, []any{route.Target.Selector, route.NotAdmitted[0].Reason, len(route.Bindings.Effective)})
}

func TestAFallbackPlansWithoutNativeProvenance(t *testing.T) {
	p := newProject(t, nil)
	p.write(p.install(config.OMH), files{"skills/ultrawork/ulw-plan/SKILL.md": "changed"})
	p.mustPlan("", coupons)
	assert.NotContains(t, p.lastPrompt(), "Handoff")
	assert.Equal(t, `["fallback","source_mismatch"]`, p.member(lanesFile, "[routing.decision,routing.reason_code,native_plan]"))
}

func TestANativePlanIsBoundByItsBytesAndRepairedByItsOwner(t *testing.T) {
	for ecosystem, artifact := range map[config.Ecosystem]string{config.OMO: omoPlan, config.OMH: omhPlan} {
		t.Run(string(ecosystem), func(t *testing.T) {
			p := newProject(t, nil)
			p.install(ecosystem)
			bookkeeping := fmt.Sprintf("\necho '*' > .%s/.gitignore", ecosystem)
			p.runs(fakemodel.NativePlan(string(ecosystem), overlapping), fakemodel.NativePlan(string(ecosystem), inTurn)+bookkeeping)
			assert.Equal(t, 1, p.mustPlan("", coupons).Repairs)

			text := p.file(artifact)
			assert.Contains(t, text, inTurn)
			assert.Empty(t, p.file("."+string(ecosystem)+"/.gitignore"))
			assert.Equal(t, encode(t, []any{ecosystem, "1.2.3", artifact, sum(text), nil}), p.member(lanesFile, "native_plan.[ecosystem,package_version,artifact,sha256,session_id]"))
			assert.Equal(t, plan.Ready, p.check(lanesFile).Status)

			derived := p.file(lanesFile)
			p.write(p.dir, files{lanesFile: strings.Replace(derived, `"cart",`, `"cart", "done": true,`, 1)})
			assert.Equal(t, plan.Ready, p.check(lanesFile).Status)
			p.write(p.dir, files{lanesFile: strings.Replace(derived, "test -s", "test -e", 1)})
			assert.Equal(t, []string{"plan-drift"}, rulesOf(p.check(lanesFile)))

			p.write(p.dir, files{artifact: text + " ", lanesFile: derived})
			assert.Equal(t, []string{"stale-input"}, rulesOf(p.check(lanesFile)))
			p.runs(strings.ReplaceAll(fakemodel.NativePlan(string(ecosystem), sound), "scripted.md", "rival.md"))
			_, err := p.plan(lanesFile, planning.Wish{})
			assert.ErrorContains(t, err, "rival.md was written in place of "+artifact)
			p.runs(fakemodel.NativePlan(string(ecosystem), sound))
			p.mustPlan(lanesFile, planning.Wish{})
			assert.Contains(t, p.lastPrompt(), "Revise "+artifact)
			assert.Equal(t, plan.Ready, p.check(lanesFile).Status)

			paid := len(p.Requests())
			p.settings = "delegation: off\n"
			_, err = p.plan(lanesFile, planning.Wish{Findings: []ledger.ReviewFinding{finding}})
			assert.ErrorContains(t, err, "planning is blocked (missing_evidence): "+artifact+" belongs to")
			assert.Len(t, p.Requests(), paid)
		})
	}
}

func TestNothingOfAnUnsoundHandoffIsUsedAndNoOtherPlannerTakesOver(t *testing.T) {
	omo, omh := fakemodel.NativePlan("omo", sound)+"\n", fakemodel.NativePlan("omh", sound)+"\n"
	for want, scripts := range map[string][]string{
		`wrote "shop/cart.go", which is outside .omo/`:          {omo + "echo edit >> shop/cart.go"},
		`wrote ".thunderkit/plan.json", which is outside .omh/`: {omh + "mkdir .thunderkit && echo {} > .thunderkit/plan.json"},
		`wrote ".omo/drafts/scripted.md", which is outside`:     {omh + omo},
		"scripted.md\" is not a regular file":                   {omh + "mv " + omhPlan + " .omh/real.md && ln -s ../real.md " + omhPlan},
		".omh/plans is not a plain folder":                      {omh + "mv .omh/plans .omh/real && ln -s real .omh/plans"},
		`its status is "draft". The planner ended with: Shall`:  {strings.Replace(omh, "accepted\n", "draft\n", 1)},
		`the status in .omo/drafts/scripted.md is ""`:           {omo + "rm .omo/drafts/*"},
		"approves other bytes than the plan has":                {omo + "echo late >> " + omoPlan},
		"not accepted after it was last changed":                {fakemodel.NativePlan("omh", overlapping), "echo mended >> " + omhPlan},
		"no plan was written in .omo/plans/":                    {"true"},
		"leave one plan":                                        {omh + "cp " + omhPlan + " .omh/plans/other.md"},
		"has 0 fenced json blocks":                              {fakemodel.NativePlan("omo", "{}")},
		"oh-my-hermes did not return":                           {omh + "sleep 60"},
	} {
		t.Run(want, func(t *testing.T) {
			p := newProject(t, nil)
			if strings.Contains(want, "did not return") {
				p.settings = "budget: {timeout: 1s}\n"
			}
			p.install(map[bool]config.Ecosystem{true: config.OMH, false: config.OMO}[strings.Contains(scripts[0], ".omh")])
			p.runs(scripts...)
			outcome, err := p.plan("", coupons)
			assert.ErrorContains(t, err, want)
			assert.Equal(t, native.Delegate, outcome.Route.Decision)
			assert.Equal(t, files{"shop/cart.go": "package shop\n"}, p.read(p.dir))
			for _, request := range p.Requests() {
				assert.Contains(t, request.Prompt, "## Handoff")
			}
		})
	}
}

func TestEachSubagentIsBoundToItsOwnClassAndProven(t *testing.T) {
	// The script asks oracle's model, as a subagent would.
	self, err := os.Executable()
	require.NoError(t, err)
	oracle := func(field string) string {
		return fmt.Sprintf(`$(echo "$PLANLANE_ROLES" | sed 's/.*"oracle":{[^}]*"%s":"\([^"]*\)".*/\1/')`, field)
	}
	ask := fmt.Sprintf("echo Consult | PLANLANE_API=%s PLANLANE_MODEL=%s PLANLANE_GATEWAY_URL=%s PLANLANE_GATEWAY_TOKEN=%s %q %s\n",
		oracle("api"), oracle("model"), oracle("url"), oracle("token"), self, asAgent)
	p := newProject(t, nil)
	p.install(config.OMO)
	serve := func(served string) {
		p.Script(func(r fakemodel.Request) fakemodel.Reply {
			switch {
			case r.Model == "gpt-scripted":
				return fakemodel.Reply{Text: "It is sound.", Model: served}
			case r.Turn == 0:
				return fakemodel.Reply{Shell: ask + fakemodel.NativePlan("omo", sound)}
			}
			return fakemodel.Reply{Text: "Done."}
		})
	}

	serve("gpt-cheap")
	_, err = p.plan("", coupons)
	assert.ErrorContains(t, err, `model scripted-gpt: another model answered: the provider served "gpt-cheap"`)

	serve("")
	assert.Equal(t, 3, p.mustPlan("", coupons).Usage.Requests)
	assert.Equal(t, `[["root","explore","librarian","metis","momus","oracle"],["claude-scripted","gpt-scripted"]]`,
		p.member(lanesFile, "model_contract.[effective.#.slot,observed.#.model_id]"))

	p.settings += "budget: {requests: 1}\n"
	_, err = p.plan(lanesFile, planning.Wish{Goal: "Again"})
	assert.ErrorContains(t, err, "too little to share")
}

func TestANativePlannerLeavesAnotherPlanAloneButTakesUpItsDraft(t *testing.T) {
	p := newProject(t, files{omhPlan: "---\nstatus: accepted\n---\nAnother goal's plan.\n"})
	p.install(config.OMH)
	p.runs(fakemodel.NativePlan("omh", sound))
	_, err := p.plan("", coupons)
	assert.ErrorContains(t, err, omhPlan+" holds another plan")
	assert.Contains(t, p.file(omhPlan), "Another goal's plan")

	p.write(p.dir, files{omhPlan: "---\nstatus: draft\n---\n"})
	assert.Equal(t, plan.Ready, p.mustPlan("", coupons).Report.Status)
}

func TestAPeerThatLinksIntoTheRepositoryIsNotAdmitted(t *testing.T) {
	p := newProject(t, nil)
	root, inside := p.install(config.OMO), filepath.Join(p.dir, "peer")
	require.NoError(t, os.Rename(root, inside))
	require.NoError(t, os.Symlink(inside, root))
	assert.Contains(t, native.Resolve(p.config(), p.host(), planning.Assignment{}).Detail, "is inside the repository")
}
