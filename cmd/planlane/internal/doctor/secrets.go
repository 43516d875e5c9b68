package doctor

import (
	"context"
	"slices"
	"strings"

	"planlane/action"
	"planlane/cmd/planlane/internal/install"
)

func (r *Repository) checkSecrets(ctx context.Context, report *report) error {
	work, err := install.ParseWorkflow(r.files[action.WorkWorkflowPath])
	keys := r.settings.Config.KeyEnvs()
	landing := r.files.Options().LandingApp
	if len(keys) == 0 && !landing {
		report.passed("no selected model needs a key")
		return nil
	} else if err != nil {
		return nil //nolint:nilerr // the check of the workflows reports it
	}
	shared, err := r.admin.SharedSecrets(ctx)
	if err != nil {
		return err
	}
	if landing && !slices.Contains(shared, install.LandingAppKey) {
		report.add(Warn, "there is no secret "+install.LandingAppKey+", so landings will not start your CI", "run `"+install.SecretCommand(install.LandingAppKey, "")+" < private-key.pem`")
	}
	inEnvironment := map[string][]string{"": nil}
	var names []string
	for _, use := range secretsOf(work, keys) {
		if strings.Contains(use.environment, "${{") {
			report.add(Unknown, "not checked: the name of the environment is an expression", "see that it holds "+use.name+", and admits only the default branch")
			continue
		}
		if _, read := inEnvironment[use.environment]; !read {
			if inEnvironment[use.environment], err = r.checkEnvironment(ctx, report, use.environment); err != nil {
				return err
			}
		}
		names = append(names, use.name)
		store := "`" + install.SecretCommand(use.name, use.environment) + "`"
		switch isShared := slices.Contains(shared, use.name); {
		case !isShared && !slices.Contains(inEnvironment[use.environment], use.name):
			report.add(Fail, "there is no secret "+use.name, "run "+store)
		case isShared && use.environment != "":
			report.add(Warn, use.name+" is a secret of the repository or its organization, which a workflow on any branch can read", "run "+store+", and delete that one")
		case isShared && r.settings.App != "":
			report.add(Warn, use.name+" is in no environment, so a workflow on any branch can read it", "run `planlane init --environment "+install.DefaultEnvironment+" --github`, and move the secret there")
		}
	}
	slices.Sort(names)
	if len(names) > 0 {
		report.passed("GitHub has %s; `planlane preflight` tries keys", strings.Join(slices.Compact(names), ", "))
	}
	return nil
}

// checkEnvironment returns the names of the environment's secrets.
func (r *Repository) checkEnvironment(ctx context.Context, report *report, name string) ([]string, error) {
	environment, err := r.admin.Environment(ctx, name)
	if err != nil {
		return nil, err
	}
	branch := r.admin.DefaultBranch
	page := " at " + r.admin.URL + "/settings/environments"
	switch {
	case environment == nil:
		report.add(r.openToWriters(), "there is no environment "+name, runInit+"; on a plan without environments, `planlane init --environment \"\"`")
		return nil, nil
	case environment.Bare:
		report.add(r.openToWriters(), "a workflow on any branch can use the environment "+name, runInit)
	case environment.Listed && !environment.Admits(branch):
		report.add(Fail, "the environment "+name+" does not admit "+branch+", where lanes and reviews run", "add that branch"+page)
	case !environment.ConfinedTo(branch):
		report.add(r.openToWriters(), "the environment "+name+" admits more than "+branch, "select only that branch"+page)
	}
	if environment.Delays {
		report.add(Warn, "each job waits for a reviewer or a timer of the environment "+name+", so orders may run out of time", "remove that rule"+page)
	}
	return r.admin.EnvironmentSecrets(ctx, name)
}
