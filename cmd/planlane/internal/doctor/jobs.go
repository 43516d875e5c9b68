package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"planlane/cmd/planlane/internal/install"
)

const (
	checkoutAction = "actions/checkout"
	uploadAction   = "actions/upload-artifact"
	downloadAction = "actions/download-artifact"
	// claimDuty is the step that stops a run which does not own its order.
	claimDuty = "claim"
)

// actionOf is a step's action without its version, which is the user's to choose.
func actionOf(step install.Step) string {
	name, _, _ := strings.Cut(step.Uses, "@")
	return strings.ToLower(name)
}

func stepUsing(job install.Job, name string) int {
	return slices.IndexFunc(job.Steps, func(s install.Step) bool { return actionOf(s) == name })
}

func (c *comparison) compareJob(id string, want install.Job, duty string) {
	have := c.have.Jobs[id]
	worker := stepUsing(want, checkoutAction) >= 0
	c.comparePermissions(id, want, worker)
	if group := want.Concurrency.Group; group != "" && (!sameText(have.Concurrency.Group, group) || cmp.Or(have.Concurrency.Cancels, "false") != "false") {
		c.at(Fail, have.Line, "the job "+id+" could run beside another pass over the same pull request, or be cut off by one", "give it only the concurrency group "+group)
	}
	for _, needed := range want.Needs {
		job := c.want.Jobs[needed]
		if lost := missing(c.have.JobsWith(job.Steps[mainStep(job)].Duty()), have.Needs); lost != "" {
			c.at(Fail, have.Line, "the job "+id+" does not wait for "+lost, "add that to its `needs:`")
		}
	}
	for _, step := range want.Steps {
		if step.Uses != "" {
			c.compareStep(id, step)
		}
	}
	if worker {
		c.checkOrderOfSteps(have)
		c.checkKeys(have, have.Steps[have.StepWith(duty)], want.Steps[mainStep(want)].Env)
	} else if i := stepUsing(have, checkoutAction); i >= 0 {
		c.at(Warn, have.Steps[i].Line, "the job "+id+" can write to the repository, and checks out code", "remove the checkout; Planlane reads through the API")
	}
}

func (c *comparison) comparePermissions(id string, want install.Job, worker bool) {
	job := c.have.Jobs[id]
	have := job.Permissions
	if have == nil {
		have = c.have.Permissions
	}
	for _, scope := range slices.Sorted(maps.Keys(want.Permissions)) {
		if level := want.Permissions[scope]; have.Level(scope) != level && have.Level(scope) != "write" {
			c.at(Fail, job.Line, fmt.Sprintf("the job %s lacks the permission `%s: %s`", id, scope, level), "add it to the job's `permissions:`")
		}
	}
	for _, scope := range slices.Sorted(maps.Keys(have)) {
		granted := strings.Replace(scope+": write", "*: write", "write-all", 1)
		switch {
		// OIDC is how a job gets short-lived cloud keys. It writes nothing to the repository.
		case have[scope] != "write" || want.Permissions[scope] == "write" || scope == "id-token":
		case worker:
			c.at(Fail, job.Line, fmt.Sprintf("the job %s handles a pull request's files, and has `%s`", id, granted), "remove that permission")
		default:
			c.at(Warn, job.Line, fmt.Sprintf("the job %s has `%s`, which Planlane does not need", id, granted), "remove that permission")
		}
	}
}

// compareStep finds the user's counterpart of a generated step, and checks its inputs.
func (c *comparison) compareStep(id string, want install.Step) {
	job := c.have.Jobs[id]
	name := actionOf(want)
	if want.Duty() != "" {
		name = "Planlane with `job: " + want.Duty() + "`"
	}
	var closest *install.Step
	for _, step := range job.Steps {
		counterpart := step.Duty() == want.Duty() && (want.Duty() != "" || actionOf(step) == actionOf(want))
		if counterpart && (closest == nil || len(differences(step, want)) < len(differences(*closest, want))) {
			closest = &step
		}
	}
	if closest == nil {
		c.at(Fail, job.Line, "the job "+id+" has no step that uses "+name, "put it back"+seeInit)
		return
	}
	for _, input := range differences(*closest, want) {
		c.at(Fail, closest.Line, "the step that uses "+name+" has a wrong or no input "+input, fmt.Sprintf("write `%s: %s` under `with:`", input, want.With[input]))
	}
	switch {
	case want.Duty() == "":
	case install.IsPlaceholder(closest.Uses) || install.IsPlaceholder(closest.With["app"]):
		c.at(Fail, 1, "it still has the example's placeholders", "fill them in, or run `planlane init --action OWNER/REPO@REF --force`")
	case strings.HasPrefix(closest.Uses, "./"):
		c.at(Fail, closest.Line, "Planlane's action is taken from the checkout, which a pull request controls", "name it as OWNER/REPO@REF")
	case c.options.Uses != "" && closest.Uses != c.options.Uses:
		c.at(Fail, closest.Line, "this step uses "+closest.Uses+", and the lane job "+c.options.Uses, "use one version everywhere")
	}
}

// differences names the inputs that the step does not give as wanted.
func differences(step, want install.Step) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(want.With)), func(input string) bool {
		// Whom to sign in as is the user's choice, wherever they write it.
		isOwnChoice := input == "retention-days" || input == "if-no-files-found" || strings.Contains(want.With[input], "vars.")
		return isOwnChoice || sameText(step.With[input], want.With[input])
	})
}

// checkOrderOfSteps looks for ways in which a pull request's files could run outside the jail.
func (c *comparison) checkOrderOfSteps(job install.Job) {
	checkout := stepUsing(job, checkoutAction)
	if checkout < 0 {
		return
	}
	if claim := job.StepWith(claimDuty); claim > checkout {
		c.at(Fail, job.Steps[claim].Line, "the commit is checked out before the run is known to own its order", "move this step to the top of the job")
	}
	for _, step := range job.Steps[checkout+1:] {
		switch {
		case step.Duty() != "" || slices.Contains([]string{checkoutAction, uploadAction, downloadAction}, actionOf(step)):
		case strings.HasPrefix(step.Uses, "./"):
			c.at(Fail, step.Line, step.Uses+" is the pull request's own code, and runs outside the jail", "do this under `setup:` in the config")
		default:
			// Even an action that only installs a toolchain may run what a file such as .yarnrc names.
			c.at(Warn, step.Line, cmp.Or(step.Uses, "this command")+" runs outside the jail, among the pull request's files", "move it above the checkout, or if it needs those files, to `setup:` in the config")
		}
	}
}

// checkKeys holds a step to the keys and tokens that it should get, and no others.
func (c *comparison) checkKeys(job install.Job, step install.Step, wanted install.Values) {
	keys := slices.AppendSeq(slices.Clone(c.options.Secrets), maps.Keys(wanted))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		switch given := valueOf(key, c.have, job, step) != ""; {
		case wanted[key] != "" && !given:
			needer := "the config"
			if slices.Contains(c.options.Secrets, key) {
				needer = "a selected model"
			}
			c.at(Fail, step.Line, needer+" needs "+key+", which this step does not get", fmt.Sprintf("add `%s: %s` under its `env:`, or run `planlane init`", key, wanted[key]))
		case wanted[key] == "" && given:
			c.at(Warn, step.Line, "this step gets "+key+", and calls no model", "give the key only to the steps that run lanes and reviews")
		}
	}
}

func valueOf(variable string, w *install.Workflow, job install.Job, step install.Step) string {
	return cmp.Or(step.Env[variable], job.Env[variable], w.Env[variable])
}

// compareSetUp checks that verify has the toolchains that lanes were written with.
func (c *comparison) compareSetUp() {
	lanes := c.have.JobsWith("lane")
	verifies := c.have.JobsWith("verify")
	if len(lanes) == 0 || len(verifies) == 0 {
		return
	}
	verify := c.have.Jobs[verifies[0]]
	for _, step := range c.have.Jobs[lanes[0]].Steps {
		alike := func(other install.Step) bool { return other.Uses == step.Uses && maps.Equal(other.With, step.With) }
		if strings.Contains(actionOf(step), "/setup-") && !slices.ContainsFunc(verify.Steps, alike) {
			c.at(Warn, step.Line, "the job "+verifies[0]+" has no set-up step like this one, so its commands may fail", "give both jobs the same steps")
		}
	}
}

var secretExpression = regexp.MustCompile(`^\$\{\{\s*secrets\.(\w+)\s*\}\}$`)

// secretUse is a secret that a job reads.
type secretUse struct{ name, environment string }

// secretsOf lists the secrets behind the model keys. A key that comes from elsewhere, such as OIDC, has none.
func secretsOf(work *install.Workflow, keys []string) []secretUse {
	var uses []secretUse
	for _, duty := range []string{"lane", "review"} {
		for _, id := range work.JobsWith(duty) {
			job := work.Jobs[id]
			for _, key := range keys {
				match := secretExpression.FindStringSubmatch(cmp.Or(valueOf(key, work, job, job.Steps[job.StepWith(duty)]), "${{ secrets."+key+" }}"))
				if match != nil {
					uses = append(uses, secretUse{strings.ToUpper(match[1]), job.Environment.Name})
				}
			}
		}
	}
	return uses
}
