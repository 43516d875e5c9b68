package doctor

import (
	"context"
	"strings"

	"planlane/engine/command"
	"planlane/internal/gh"
)

// checkAction looks at whether GitHub will let the workflows use the repository that holds Planlane's action.
func (r *Repository) checkAction(ctx context.Context, report *report) error {
	location, _, _ := strings.Cut(r.files.Options().Uses, "@")
	parts := strings.Split(location, "/")
	if len(parts) < 2 || parts[0] == "." {
		// The check of the workflows reports it.
		return nil
	}
	name := parts[0] + "/" + parts[1]
	if strings.EqualFold(name, r.ledger.FullName()) {
		report.passed("it is in this repository")
		return nil
	}
	source, err := r.admin.Source(ctx, name)
	if err != nil {
		return err
	}
	const move = "make it public, or give `planlane init --action` a copy that this repository may use"
	switch {
	case source == nil:
		report.add(Unknown, "not checked: GitHub shows this token no repository "+name, "check the name in the workflows; if it is private, use the token of one of its admins")
		return nil
	case source.Visibility == "public":
		report.passed("%s is public", name)
		return nil
	case r.admin.Visibility != "private" && r.admin.Visibility != source.Visibility:
		report.add(Fail, name+" is "+source.Visibility+", so its action cannot run in a repository that is "+r.admin.Visibility, move)
		return nil
	}
	page := "under Access, at " + source.URL + "/settings/actions"
	sharedWith, err := r.admin.SharedWith(ctx, source)
	_, refused := gh.Refusal(err)
	switch {
	case refused:
		report.add(Unknown, "not checked: only an admin of "+name+" can see whether it shares its action", "have one look "+page)
	case err != nil:
		return err
	case sharedWith == "none":
		report.add(Fail, name+" is "+source.Visibility+", and shares its action with no other repository", "share it "+page)
	case strings.EqualFold(source.Owner, r.admin.Owner):
		report.passed("%s shares it with this repository", name)
	case sharedWith == "enterprise":
		report.add(Unknown, "not checked: whether "+r.admin.Owner+" is in the enterprise that "+name+" shares its action with", "run `planlane doctor --live`")
	default:
		report.add(Fail, name+" is "+source.Visibility+", and shares its action only within "+source.Owner, move)
	}
	return nil
}

// checkIssues looks at what planning from an issue needs without the App.
func (r *Repository) checkIssues(ctx context.Context, report *report) error {
	if r.settings.App != "" || r.settings.Config.Classes.Planner == "" {
		return nil
	}
	allowed, err := r.admin.ActionsMayOpenPulls(ctx)
	if err != nil {
		return err
	}
	if !allowed {
		report.add(Warn, "workflows may not open pull requests, so `"+command.Plan.With()+"` on an issue is refused",
			`turn on "Allow GitHub Actions to create and approve pull requests" at `+r.admin.URL+"/settings/actions")
	}
	report.passed("workflows may open a pull request for an issue")
	return nil
}
