package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"planlane/checks"
	"planlane/cmd/planlane/internal/install"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
)

// maxBranches is how many gated branches are checked, at two requests each, and one for each ruleset.
const maxBranches = 20

const giveAppID = "give the App's id with --app-id"

// letsWritesBy are the rules that pass any signed commit on top of a branch. Some others do too, by their parameters.
var letsWritesBy = []admin.RuleType{admin.NoDeletion, admin.NoForcePush, "required_linear_history", "required_signatures", "copilot_code_review"}

// createRuleset is the way to a sound ruleset. Init never changes one that exists.
func (r *Repository) createRuleset(name string) string {
	if !slices.ContainsFunc(r.rulesets, func(ruleset admin.Ruleset) bool { return ruleset.Name == name }) {
		return runInit
	}
	return fmt.Sprintf("correct the ruleset %q at %s/settings/rules, or delete it and %s", name, r.admin.URL, runInit)
}

func (r *Repository) gatedBranches(ctx context.Context) ([]string, error) {
	cfg := r.settings.Config
	if len(cfg.Branches) == 0 {
		return []string{r.admin.DefaultBranch}, nil
	}
	branches, err := r.admin.Branches(ctx)
	return slices.DeleteFunc(branches, func(branch string) bool { return branch == ledger.Branch || !(state.Pull{Base: branch}).Gated(cfg) }), err
}

func (r *Repository) checkStatus(ctx context.Context, report *report) error {
	branches, err := r.gatedBranches(ctx)
	switch {
	case err != nil:
		return err
	case len(branches) == 0:
		report.add(Warn, "no branch matches `branches:`, so nothing is gated", "correct it in the config")
	case len(branches) > maxBranches:
		report.add(Unknown, fmt.Sprintf("not checked: %d gated branches after the first %d", len(branches)-maxBranches, maxBranches), "see that one ruleset covers them all")
		branches = branches[:maxBranches]
	}
	for _, branch := range branches {
		protection, err := r.admin.Protection(ctx, branch)
		if err != nil {
			return err
		}
		r.checkRequired(report, branch, protection)
		r.checkBypass(report, protection)
		if r.settings.App != "" && branch == r.admin.DefaultBranch {
			if err := r.checkReviewed(ctx, report, protection); err != nil {
				return err
			}
		}
	}
	report.passed("%s is required on %s, from %s", checks.StatusContext, strings.Join(branches, ", "), r.settings.Bot())
	return nil
}

func (r *Repository) checkRequired(report *report, branch string, protection admin.Protection) {
	status := "the status " + checks.StatusContext
	bot := r.settings.Bot()
	var required, pinned bool
	for _, check := range protection.Checks {
		if strings.HasPrefix(check.Context, checks.StatusContext+" / ") {
			report.add(Fail, branch+" requires "+check.Context+", which a pull request with no plan never gets", "require only "+status)
		}
		if check.Context != checks.StatusContext {
			continue
		}
		required = true
		pinned = pinned || check.App != 0
		if check.App != 0 && r.settings.AppID == 0 {
			report.add(Unknown, fmt.Sprintf("not checked: whether App %d, to which %s is pinned, is %s", check.App, status, bot), giveAppID)
		} else if check.App != 0 && check.App != r.settings.AppID {
			report.add(Fail, fmt.Sprintf("%s wants %s from App %d, and it comes from %s, so nothing can merge", branch, status, check.App, bot), "delete the rule that says so at "+r.admin.URL+"/settings/rules, and "+runInit)
		}
	}
	if !required {
		report.add(Fail, branch+" does not require "+status+", so a pull request can merge past its gates", r.createRuleset(install.StatusRuleset))
	} else if !pinned {
		report.add(r.openToWriters(), branch+" takes "+status+" from anyone who can push", r.createRuleset(install.StatusRuleset))
	}
}

// checkBypass only warns, as an App or a team may be on the list for good reason.
func (r *Repository) checkBypass(report *report, protection admin.Protection) {
	for _, ruleset := range protection.Rulesets {
		gates := slices.ContainsFunc(ruleset.Checks(), func(check admin.Check) bool { return check.Context == checks.StatusContext })
		if gates && seesBypass(report, ruleset) && r.letsOthersBy(ruleset) {
			report.add(Warn, fmt.Sprintf("others than admins may bypass the ruleset %q, and so merge past the status", ruleset.Name), "take them off its list at "+r.admin.URL+"/settings/rules")
		}
	}
}

// checkReviewed looks for what keeps a writer from changing the default branch alone.
func (r *Repository) checkReviewed(ctx context.Context, report *report, protection admin.Protection) error {
	branch := r.admin.DefaultBranch
	for _, ruleset := range protection.Rulesets {
		if ruleset.NeedsApproval() && (!seesBypass(report, ruleset) || !r.letsOthersBy(ruleset)) {
			return nil
		}
	}
	if protection.Classic {
		if approvals, err := r.admin.ClassicApprovals(ctx, branch); approvals > 0 || err != nil {
			return err
		}
	}
	report.add(Warn, "a writer can merge a change to the config or the workflows into "+branch+" with no review", "require an approval of pull requests at "+r.admin.URL+"/settings/rules")
	return nil
}

// seesBypass reports whether GitHub shows who may bypass the ruleset, and says so if it does not.
func seesBypass(report *report, ruleset admin.Ruleset) bool {
	if ruleset.Bypass == nil {
		report.add(Unknown, fmt.Sprintf("not checked: who may bypass the ruleset %q", ruleset.Name), "use the token of someone who may edit it")
	}
	return ruleset.Bypass != nil
}

func (r *Repository) checkLedgerRules(ctx context.Context, report *report) error {
	rulesets, err := r.admin.RulesetsOn(ctx, ledger.Branch)
	if err != nil {
		return err
	}
	var wanted, held []string
	for _, kind := range r.settings.LedgerRules() {
		wanted = append(wanted, string(kind))
	}
	for _, ruleset := range rulesets {
		r.checkLetsBotWrite(report, ruleset)
		if r.letsOthersBy(ruleset) {
			continue
		}
		for _, rule := range ruleset.Rules {
			held = append(held, string(rule.Type))
		}
	}
	if slices.Contains(held, string(admin.NoUpdate)) {
		held = append(held, string(admin.NoForcePush))
	}
	if lost := missing(wanted, held); lost != "" {
		report.add(r.openToWriters(), "no ruleset holds writers to the rules "+lost+" on "+ledger.Branch+", so they can damage the ledger", r.createRuleset(install.LedgerRuleset))
	}
	if r.settings.App != "" {
		report.passed("of the writers, only the App can change %s", ledger.Branch)
	}
	report.passed("writers cannot delete or rewind %s", ledger.Branch)
	return nil
}

// mayBeBot gives any App the benefit of the doubt while the bot's id is unknown, which the checks report.
func (r *Repository) mayBeBot(actor admin.Actor) bool {
	idUnknown := r.settings.AppID == 0 && r.settings.App != ""
	return actor.AppID() != 0 && (actor.AppID() == r.settings.AppID || idUnknown)
}

// letsOthersBy passes over admins, who could turn the ruleset off anyway.
func (r *Repository) letsOthersBy(ruleset admin.Ruleset) bool {
	return slices.ContainsFunc(ruleset.Bypass, func(actor admin.Actor) bool {
		return !r.mayBeBot(actor) && !actor.Is(admin.Admins()) && actor.Type != "OrganizationAdmin"
	})
}

func (r *Repository) checkLetsBotWrite(report *report, ruleset admin.Ruleset) {
	if !seesBypass(report, ruleset) {
		return
	}
	for _, actor := range ruleset.Bypass {
		if r.settings.AppID == 0 && r.mayBeBot(actor) {
			report.add(Unknown, fmt.Sprintf("not checked: whether App %d, which may bypass the ruleset %q, is %s", actor.AppID(), ruleset.Name, r.settings.Bot()), giveAppID)
		}
	}
	if slices.ContainsFunc(ruleset.Bypass, func(actor admin.Actor) bool { return r.mayBeBot(actor) && actor.Mode != "pull_request" }) {
		return
	}
	next := "exclude that branch from it at " + r.admin.URL + "/settings/rules"
	if ruleset.Name == install.LedgerRuleset {
		next = r.createRuleset(ruleset.Name)
	}
	for _, rule := range ruleset.Rules {
		keeps := fmt.Sprintf("the rule %s of the ruleset %q keeps Planlane from writing to %s", rule.Type, ruleset.Name, ledger.Branch)
		if rule.Type == admin.NoCreation || gh.StopsPushes(string(rule.Type)) {
			report.add(Fail, keeps, next)
			return
		} else if !slices.Contains(letsWritesBy, rule.Type) {
			report.add(Unknown, "not checked: whether "+keeps, next)
		}
	}
}
