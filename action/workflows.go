package action

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"planlane/engine/plan"
	"planlane/internal/gh"
)

// Where the generated workflows live in a repository.
const (
	LoopWorkflowPath  = ".github/workflows/" + gh.LoopWorkflow
	WorkWorkflowPath  = ".github/workflows/" + gh.WorkWorkflow
	SweepWorkflowPath = ".github/workflows/planlane-sweep.yml"
	BuildWorkflowPath = ".github/workflows/planlane-build.yml"
)

// WorkflowOptions are the choices that the generated workflows depend on.
type WorkflowOptions struct {
	// Uses names this action, as OWNER/REPO@REF.
	Uses string
	// AppSlug names the GitHub App that runs the loop. It is empty in Action-only mode.
	AppSlug string
	// Binary is the absolute path of a planlane binary on the runner.
	// When it is empty, the action downloads or builds one.
	Binary string
	// Cache adds the workflow that builds the action once for all jobs. A release needs none.
	Cache bool
	// Secrets name the model keys that the lane and review jobs get.
	Secrets []string
	// RegistrySecrets name the private registries' tokens, which the lane and verify jobs get.
	RegistrySecrets []string
	// SignIns name the providers that those jobs sign in to with no secret.
	SignIns []string
	// SeparateReviews keeps model keys out of the verify job, at the cost of two more jobs for each review.
	SeparateReviews bool
	// Environment names the GitHub environment that holds those keys, if one does.
	Environment string
	// RunsOn is the runner label. The default is ubuntu-latest.
	RunsOn string
	// Setup installs the project's toolchains, before the checkout, in each job that runs its commands.
	Setup []SetupStep
	// LandingApp has Action-only mode move branches as the App that the variable PLANLANE_APP_ID
	// and the secret PLANLANE_APP_KEY name, so that landings start the repository's own CI.
	LandingApp bool
}

// SignsInTo reports whether the jobs sign in to any of these providers.
func (o WorkflowOptions) SignsInTo(providers ...string) bool {
	return slices.ContainsFunc(providers, func(provider string) bool { return slices.Contains(o.SignIns, provider) })
}

// SignsInToCloud reports whether the jobs need GitHub's identity token.
func (o WorkflowOptions) SignsInToCloud() bool { return o.SignsInTo("azure", "bedrock", "vertex") }

// ForLane returns the options with all that the lane step gets as its Secrets.
func (o WorkflowOptions) ForLane() WorkflowOptions {
	o.Secrets = plan.Distinct(slices.Concat(o.Secrets, o.RegistrySecrets))
	return o
}

// ReviewsAhead reports whether the verify job goes on to review the work. With the App it never does: that job
// also runs what writers push, and the App keeps keys from writers. Without it, they can forge an order anyway.
func (o WorkflowOptions) ReviewsAhead() bool { return o.AppSlug == "" && !o.SeparateReviews }

// ForVerify returns the options with only the keys and sign-ins that the verify job gets.
func (o WorkflowOptions) ForVerify() WorkflowOptions {
	if o.ReviewsAhead() {
		return o.ForLane()
	}
	return WorkflowOptions{Secrets: o.RegistrySecrets}
}

// SetupStep is an action with its inputs, or else one line of shell.
type SetupStep struct {
	Uses string
	With map[string]string
	Run  string
}

//go:embed templates
var workflowTemplates embed.FS

// Workflows returns the workflow files to install, by path. With an App there
// is no loop or sweep workflow.
func Workflows(options WorkflowOptions) (map[string][]byte, error) {
	options.RunsOn = cmp.Or(options.RunsOn, "ubuntu-latest")
	if err := options.validate(); err != nil {
		return nil, err
	}
	templates, err := template.New("").Delims("<%", "%>").
		Funcs(template.FuncMap{"quote": strconv.Quote}).
		ParseFS(workflowTemplates, "templates/*.tmpl")
	if err != nil {
		return nil, err
	}

	paths := []string{WorkWorkflowPath}
	if options.AppSlug == "" {
		paths = append(paths, LoopWorkflowPath, SweepWorkflowPath)
	}
	if options.Cache {
		paths = append(paths, BuildWorkflowPath)
	}
	files := make(map[string][]byte, len(paths))
	for _, name := range paths {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, path.Base(name)+".tmpl", options); err != nil {
			return nil, err
		}
		files[name] = text.Bytes()
	}
	return files, nil
}

// validate keeps out any value that YAML or a workflow expression would read as more than text.
func (o WorkflowOptions) validate() error {
	type field struct{ name, value, pattern, want string }
	const (
		action = `[\w.-]+/[\w./-]+@[\w./+-]+`
		line   = `[^\pC]*`
	)
	if o.LandingApp && o.AppSlug != "" {
		return errors.New("a landing App is for Action-only mode; Planlane's own App already starts CI when it lands")
	}
	fields := []field{
		{"action", o.Uses, action, "OWNER/REPO@REF"},
		{"App slug", o.AppSlug, `[\w-]*`, "letters, digits and hyphens"},
		{"binary", o.Binary, `(/[^$\pC]+)?`, "an absolute path with no $ in it"},
		{"environment", o.Environment, `[^$\pC]*`, "a name with no $ in it"},
		{"runner label", o.RunsOn, `[A-Za-z][\w.-]*`, "one label, such as ubuntu-latest"},
	}
	for _, secret := range o.ForLane().Secrets {
		fields = append(fields, field{"secret", secret, `[A-Za-z_]\w*`, "a name such as ANTHROPIC_API_KEY"})
	}
	for _, step := range o.Setup {
		switch {
		case step.Uses != "" && step.Run == "":
			fields = append(fields, field{"set-up action", step.Uses, action, "OWNER/REPO@REF"})
		case step.Uses == "" && step.Run != "" && len(step.With) == 0:
			fields = append(fields, field{"set-up command", step.Run, line, "one line with no ${{ in it"})
		default:
			return errors.New("a set-up step is either an action with its inputs or a command")
		}
		for name, value := range step.With {
			fields = append(fields, field{"set-up input", name, `[A-Za-z_][\w-]*`, "a name such as go-version"},
				field{"value of " + name, value, line, "one line with no ${{ in it"})
		}
	}
	for _, f := range fields {
		if strings.Contains(f.value, "${{") || !regexp.MustCompile(`^(?:`+f.pattern+`)$`).MatchString(f.value) {
			return fmt.Errorf("the %s %q cannot go in a workflow: give %s", f.name, f.value, f.want)
		}
	}
	return nil
}
