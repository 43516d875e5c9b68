package action

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"text/template"
)

// Where the generated workflows live in a repository.
const (
	LoopWorkflowPath = ".github/workflows/planlane.yml"
	WorkWorkflowPath = ".github/workflows/planlane-work.yml"
)

// WorkflowOptions are the choices that the generated workflows depend on.
type WorkflowOptions struct {
	// Uses names this action, as OWNER/REPO@REF.
	Uses string
	// AppSlug names the GitHub App that runs the loop. It is empty in Action-only mode.
	AppSlug string
	// Binary is the absolute path of a planlane binary on the runner.
	// When it is empty, each job builds the action's source.
	Binary string
	// Secrets name the model keys that the lane and review jobs get.
	Secrets []string
	// Environment names the GitHub environment that holds those keys, if one does.
	Environment string
	// RunsOn is the runner label. The default is ubuntu-latest.
	RunsOn string
	// OmitCacheMode leaves out the cache-mode key, for runners that reject it,
	// such as act. Set-up steps can then write the default branch's caches.
	OmitCacheMode bool
}

//go:embed templates
var workflowTemplates embed.FS

// Workflows returns the workflow files to install, by path. With an App there
// is only the work workflow.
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
		paths = append(paths, LoopWorkflowPath)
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
	fields := []field{
		{"action", o.Uses, `[\w.-]+/[\w./-]+@[\w./+-]+`, "OWNER/REPO@REF"},
		{"App slug", o.AppSlug, `[\w-]*`, "letters, digits and hyphens"},
		{"binary", o.Binary, `(/[^$\pC]+)?`, "an absolute path with no $ in it"},
		{"environment", o.Environment, `[^$\pC]*`, "a name with no $ in it"},
		{"runner label", o.RunsOn, `[A-Za-z][\w.-]*`, "one label, such as ubuntu-latest"},
	}
	for _, secret := range o.Secrets {
		fields = append(fields, field{"secret", secret, `[A-Za-z_]\w*`, "a name such as ANTHROPIC_API_KEY"})
	}
	for _, f := range fields {
		if !regexp.MustCompile(`^(?:` + f.pattern + `)$`).MatchString(f.value) {
			return fmt.Errorf("the %s %q cannot go in a workflow: give %s", f.name, f.value, f.want)
		}
	}
	return nil
}
