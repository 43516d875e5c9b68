package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/checks"
	"planlane/cmd/planlane/internal/install"
)

const (
	seeInit = "; `planlane init` shows the difference from a new file"
	maxJobs = 100
)

// comparison holds a user's workflow against the one that init would write.
// Only what Planlane depends on is compared, so the user's own edits pass.
type comparison struct {
	*report
	path       string
	have, want *install.Workflow
	options    action.WorkflowOptions
}

func (c *comparison) at(level Level, line int, message, next string) {
	c.add(level, fmt.Sprintf("%s:%d: %s", c.path, max(line, 1), message), next)
}

func checkWorkflows(files install.Files, cfg *config.Config) []Finding {
	r := &report{check: "workflows"}
	options := files.Options()
	options.Secrets = cfg.KeyEnvs()
	// Only these choices shape what is compared. The others need not be values that init would take.
	generated, err := action.Workflows(action.WorkflowOptions{
		Uses: "owner/action@ref", AppSlug: options.AppSlug, SeparateReviews: options.SeparateReviews,
		Secrets: options.Secrets, RegistrySecrets: cfg.RegistryTokens(), SignIns: cfg.SignIns(),
	})
	if err != nil {
		r.add(Fail, action.WorkWorkflowPath+": "+err.Error(), "correct it")
		return r.findings
	}
	for _, path := range slices.Sorted(maps.Keys(generated)) {
		c := comparison{report: r, path: path, options: options}
		c.want, _ = install.ParseWorkflow(generated[path])
		switch c.have, err = install.ParseWorkflow(files[path]); {
		case files[path] == nil && path == action.SweepWorkflowPath:
			if files.RunsLoop() {
				r.add(Warn, path+" is missing, which makes good the events that GitHub loses", "run `planlane init`")
			}
		case files[path] == nil:
			r.add(Fail, path+" is missing", "run `planlane init`, or with the App, `planlane init --app SLUG`")
		case err != nil:
			r.add(Fail, path+" is not a workflow: "+strings.TrimPrefix(err.Error(), "yaml: "), "correct it"+seeInit)
		case len(c.have.Jobs) > maxJobs:
			r.add(Unknown, fmt.Sprintf("not checked: %s has more than %d jobs", path, maxJobs), "move your own jobs to another workflow")
		default:
			c.compare()
		}
	}
	if options.AppSlug != "" && files.RunsLoop() {
		r.add(Fail, action.LoopWorkflowPath+" handles pull requests, and so does the App "+options.AppSlug, "delete that file")
	}
	if options.AppSlug != "" && files[action.SweepWorkflowPath] != nil {
		r.add(Warn, action.SweepWorkflowPath+" is not needed with the App", "delete that file")
	}
	checkBuild(r, files, options.Uses)
	host := "in Action-only mode"
	if options.AppSlug != "" {
		host = "for the App " + options.AppSlug
	}
	r.passed("they use %s, %s", options.Uses, host)
	return r.findings
}

// checkBuild looks at the optional workflow whose artifact other jobs run as Planlane.
// Any writer can dispatch it on a branch of their own, so nothing of that branch may reach it.
func checkBuild(r *report, files install.Files, uses string) {
	build, err := install.ParseWorkflow(files[action.BuildWorkflowPath])
	if err != nil {
		r.add(Warn, action.BuildWorkflowPath+" is not a workflow, so each job builds Planlane", "correct it"+seeInit)
		return
	}
	c := comparison{report: r, path: action.BuildWorkflowPath}
	const poisons = "a branch's code could replace the binary that jobs with keys and write tokens run"
	for _, id := range build.JobIDs() {
		job := build.Jobs[id]
		if job.Uses != "" {
			c.at(Fail, job.Line, poisons, "move the job "+id+" to another workflow")
		}
		for _, step := range job.Steps {
			switch name := actionOf(step); {
			case name == checkoutAction || name == downloadAction || strings.HasPrefix(name, "actions/cache"):
				c.at(Fail, step.Line, poisons, "remove "+name)
			case step.Duty() != "" && step.Uses != uses:
				c.at(Warn, step.Line, "it builds "+step.Uses+", which the other jobs do not use, so each builds its own", "use one version everywhere")
			case step.Duty() == "" && name != uploadAction && name != "actions/setup-go":
				c.at(Unknown, step.Line, "not checked: whether this step lets a branch change the binary that other jobs run", "remove it, or see that it reads nothing that a writer can change")
			}
		}
	}
}

func (c *comparison) compare() {
	if c.want.RunName != "" && !sameText(c.have.RunName, c.want.RunName) {
		c.at(Fail, 1, "run-name is changed, and Planlane finds an order's run by it", "write `run-name: "+c.want.RunName+"`")
	}
	// The work workflow listens for the loop's runs by name.
	if c.path == action.LoopWorkflowPath && c.have.Name != c.want.Name {
		c.at(Warn, 1, "the workflow is renamed, so pull requests from forks may wait for a sweep", "write `name: "+c.want.Name+"`")
	}
	if c.have.CacheMode != "read" && c.have.CacheMode != "none" {
		c.at(Warn, 1, "its steps may write caches that every branch restores", "add `cache-mode: read`")
	}
	c.compareTriggers()
	for _, id := range c.have.JobIDs() {
		job := c.have.Jobs[id]
		if name := cmp.Or(job.Name, id); name == checks.StatusContext || strings.HasPrefix(name, checks.StatusContext+" / ") {
			c.at(Fail, job.Line, fmt.Sprintf("the job %q would be taken for one of Planlane's own checks", name), "rename it")
		}
	}
	for _, id := range c.want.JobIDs() {
		want := c.want.Jobs[id]
		duty := want.Steps[mainStep(want)].Duty()
		found := c.have.JobsWith(duty)
		if len(found) == 0 {
			c.at(Fail, 1, fmt.Sprintf("no job runs Planlane with `job: %s`", duty), "put the job "+id+" back"+seeInit)
		}
		for _, have := range found {
			c.compareJob(have, want, duty)
		}
	}
	c.compareSetUp()
}

func (c *comparison) compareTriggers() {
	if _, ok := c.have.On["pull_request_target"]; ok {
		c.at(Fail, 1, "pull_request_target gives a fork's pull request your secrets and a write token", "remove it; Planlane reaches forks without it")
	}
	if _, scheduled := c.have.On["schedule"]; scheduled && c.path != action.SweepWorkflowPath {
		c.at(Warn, 1, "it has a schedule, so in a public repository GitHub turns all of it off after 60 quiet days", "remove `schedule`, which "+action.SweepWorkflowPath+" has")
	}
	for _, event := range slices.Sorted(maps.Keys(c.want.On)) {
		want := c.want.On[event]
		have, listens := c.have.On[event]
		// Without these, the sweep or the next event makes up for it.
		level := Fail
		if slices.Contains([]string{"schedule", "push", "merge_group", "workflow_run"}, event) {
			level = Warn
		}
		if !listens {
			c.at(level, 1, "it does not run on "+event+", so Planlane misses those events", "add it under `on:`"+seeInit)
			continue
		}
		if event == "pull_request" && have.Types == nil {
			have.Types = install.Words{"opened", "synchronize", "reopened"}
		}
		if lost := missing(want.Types, have.Types); have.Types != nil && lost != "" {
			c.at(level, 1, event+" lacks the types "+lost, "add them")
		}
		if event == "pull_request" && len(have.Paths)+len(have.IgnoredPaths) > 0 {
			c.at(Fail, 1, "pull_request is filtered by path, so other pull requests get no status and cannot merge", "remove the filter")
		}
		if lost := missing(slices.Sorted(maps.Keys(want.Inputs)), slices.Collect(maps.Keys(have.Inputs))); lost != "" {
			c.at(Fail, 1, event+" lacks the inputs "+lost+", so GitHub refuses Planlane's dispatches", "add them"+seeInit)
		}
		for _, name := range slices.Sorted(maps.Keys(have.Inputs)) {
			if _, sent := want.Inputs[name]; !sent && have.Inputs[name].Required && have.Inputs[name].Default == nil {
				c.at(Fail, 1, "the input "+name+" is required, and Planlane does not send it", "give it a default")
			}
		}
	}
}

// missing lists the wanted items that are not had.
func missing(want, have []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(want), func(item string) bool { return slices.Contains(have, item) }), ", ")
}

// sameText ignores the spacing of expressions.
func sameText(a, b string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	return squeeze(a) == squeeze(b)
}

// mainStep is the index of a job's last use of Planlane, or -1.
func mainStep(job install.Job) int {
	for i, step := range slices.Backward(job.Steps) {
		if step.Duty() != "" {
			return i
		}
	}
	return -1
}
