package doctor

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/install"
	"planlane/internal/gh"
	"planlane/internal/gh/admin"
)

const runInit = "run `planlane init --github`"

// Repository is a repository on GitHub, with the installation that is in force there.
type Repository struct {
	admin *admin.Client
	// ledger reads the ledger as Planlane's bot does, but with the person's token.
	ledger *gh.Client

	// pushed are the default branch's files. files are those too, once it has the workflows.
	local, pushed, files install.Files
	settings             install.Settings
	// badConfig is set if the config in force does not load, so that settings has the defaults.
	badConfig bool
	// app is nil if GitHub does not show Planlane's bot.
	app *admin.App
	// rulesets serve only to word advice. The checks report it if they cannot be read.
	rulesets []admin.Ruleset
}

// Open reads what every check needs. appID may be zero.
func Open(ctx context.Context, options gh.Options, repository string, local install.Files, appID int64) (_ *Repository, err error) {
	r := &Repository{local: local, files: local}
	if r.admin, err = admin.Open(ctx, options, repository); err != nil {
		return nil, err
	}
	if r.pushed, err = install.ReadFiles(func(path string) ([]byte, error) { return r.admin.File(ctx, path) }); err != nil {
		return nil, err
	}
	if r.pushed[action.WorkWorkflowPath] != nil {
		r.files = r.pushed
	}
	cfg, err := r.files.Config()
	if err != nil {
		r.badConfig = true
		cfg = config.Default()
	}
	r.settings = install.Settings{Config: cfg, App: r.files.Options().AppSlug, AppID: appID}
	if r.app, err = r.admin.App(ctx, r.settings.Bot()); err != nil {
		return nil, err
	} else if r.app != nil {
		r.settings.AppID = r.app.ID
	}
	r.rulesets, _ = r.admin.Rulesets(ctx)
	options.App = r.settings.Bot()
	r.ledger, err = gh.New(options, r.admin.Owner+"/"+r.admin.Name)
	return r, err
}

// Check checks the repository's settings and its ledger. It changes nothing.
func (r *Repository) Check(ctx context.Context) []Finding {
	all := []struct {
		name string
		run  remoteCheck
	}{
		{"pushed", r.checkPushed}, {"action", r.checkAction}, {"labels", r.checkLabels}, {"secrets", r.withConfig(r.checkSecrets)}, {"status", r.withConfig(r.checkStatus)},
		{"ledger", r.checkLedger}, {"ledger rules", r.checkLedgerRules}, {"issues", r.checkIssues}, {"app", r.checkApp},
	}
	findings := make([][]Finding, len(all))
	var running sync.WaitGroup
	for i, check := range all {
		running.Go(func() {
			report := &report{check: check.name}
			if err := check.run(ctx, report); admin.NeedsPaidPlan(err) {
				report.add(Warn, "GitHub has no rulesets for a private repository on the free plan, so nothing enforces this", "upgrade the plan, or make the repository public")
			} else if err != nil {
				report.unread(err)
			}
			findings[i] = report.findings
		})
	}
	running.Wait()
	return slices.Concat(findings...)
}

type remoteCheck func(context.Context, *report) error

// withConfig marks a check that only the config can give its subject.
func (r *Repository) withConfig(check remoteCheck) remoteCheck {
	if !r.badConfig {
		return check
	}
	return func(_ context.Context, report *report) error {
		report.add(Unknown, "not checked: the config does not load", "correct it, and push")
		return nil
	}
}

// openToWriters is the level of a way for a writer to get around Planlane. Action-only mode trusts writers anyway.
func (r *Repository) openToWriters() Level {
	if r.settings.App == "" {
		return Warn
	}
	return Fail
}

func (r *Repository) checkPushed(ctx context.Context, report *report) error {
	branch := r.admin.DefaultBranch
	var absent, different []string
	for _, name := range install.Paths {
		if r.pushed[name] == nil && r.local[name] != nil {
			absent = append(absent, name)
		} else if !r.pushed.Same(name, r.local[name]) {
			different = append(different, name)
		}
	}
	if len(absent) > 0 {
		report.add(Fail, branch+" lacks "+strings.Join(absent, ", "), "commit, and push or merge; GitHub and Planlane read these from the default branch")
	}
	if len(different) > 0 {
		report.add(Warn, branch+" has another "+strings.Join(different, ", ")+", which is the one in force", "push your changes, or pull those")
	}
	if len(absent)+len(different) > 0 && r.pushed[action.WorkWorkflowPath] != nil {
		known := map[Finding]bool{}
		for _, finding := range Files(r.local) {
			known[finding] = true
		}
		for _, finding := range Files(r.pushed) {
			if finding.Level == Fail && !known[finding] {
				report.add(Fail, "on "+branch+", "+finding.Message, finding.Next)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.pushed)) {
		if slices.Contains(config.Paths, name) {
			continue
		}
		level := Fail
		if name == action.BuildWorkflowPath || name == action.SweepWorkflowPath {
			// Without these, jobs are only slower, and a lost event waits for the next.
			level = Warn
		}
		switch state, err := r.admin.WorkflowState(ctx, path.Base(name)); {
		case err != nil:
			return err
		case state == "":
			report.add(level, "GitHub does not list "+name+" as a workflow", "allow Actions at "+r.admin.URL+"/settings/actions")
		case state != "active":
			report.add(level, name+" is "+state, "run `gh workflow enable "+path.Base(name)+"`")
		}
	}
	if len(r.pushed) > 0 {
		report.passed("%s has the same files", branch)
	}
	return nil
}

func (r *Repository) checkLabels(ctx context.Context, report *report) error {
	present, err := r.admin.Labels(ctx)
	if err != nil {
		return err
	}
	if lost := missing(install.Labels(), present); lost != "" {
		report.add(Warn, "the repository lacks "+lost+"; comments still work", runInit)
	}
	report.passed("%s", strings.Join(install.Labels(), ", "))
	return nil
}

func (r *Repository) checkApp(_ context.Context, report *report) error {
	slug := r.settings.App
	if slug == "" {
		return nil
	}
	needed := admin.AppPermissions(len(r.settings.Config.Approve.Teams) > 0)
	if r.app == nil {
		report.add(Unknown, "not checked: GitHub does not show the App "+slug+" to this token", "check the slug, and that the App is installed; for a private App, use the token of an owner of the organization")
		return nil
	}
	const page = "in the App's settings, under Permissions & events"
	if r.app.Suspended {
		report.add(Fail, "the installation of "+slug+" is suspended", "unsuspend it at "+r.app.Installation)
	}
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		if !r.app.Permissions.Allows(name, needed[name]) {
			report.add(Fail, fmt.Sprintf("%s lacks the permission %s: %s", slug, name, needed[name]), "grant it "+page+", and then accept the request on the installation")
		}
	}
	most := admin.AppPermissions(true)
	for _, name := range slices.Sorted(maps.Keys(r.app.Permissions)) {
		if level := r.app.Permissions[name]; !most.Allows(name, level) {
			report.add(Warn, fmt.Sprintf("%s has the permission %s: %s, which Planlane does not need", slug, name, level), "take it away "+page)
		}
	}
	if lost := missing(admin.AppEvents, r.app.Events); lost != "" {
		report.add(Fail, slug+" is not subscribed to "+lost, "subscribe it "+page)
	}
	if r.app.Installation == "" {
		report.passed("%s asks for the permissions and events that it needs; this token cannot see where it is installed", slug)
	}
	report.passed("%s is installed in %s with the permissions and events that it needs", slug, r.admin.Owner)
	return nil
}
