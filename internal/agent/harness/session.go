package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planlane/catalog"
	"planlane/internal/agent/gateway"
)

// session is a task being run.
type session struct {
	Task
	mode    mode
	harness catalog.Harness
	program string
	home    string
	// gateway is nil when the CLI's own login is used.
	gateway  *gateway.Gateway
	deadline time.Time
}

// Variables that pass to every harness, and those that any CLI may need to find its own login.
var (
	basicVariables = strings.Fields("PATH LANG LC_ALL TZ SYSTEMROOT COMSPEC PATHEXT")
	proxyVariables = strings.Fields("HTTPS_PROXY HTTP_PROXY NO_PROXY https_proxy http_proxy no_proxy SSL_CERT_FILE NODE_EXTRA_CA_CERTS")
	loginVariables = strings.Fields(`HOME USER LOGNAME USERPROFILE APPDATA LOCALAPPDATA TMPDIR XDG_CONFIG_HOME XDG_DATA_HOME
		XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS AWS_PROFILE AWS_REGION GOOGLE_CLOUD_PROJECT`)
)

// noMetadata keeps the clouds' libraries from asking the machine's metadata address for a credential.
var noMetadata = []string{"AWS_EC2_METADATA_DISABLED=true", "METADATA_SERVER_DETECTION=none"}

// canLogIn is false where a login would reach another endpoint, or pay for work that could never count.
func (s *session) canLogIn() bool {
	couldCount := s.mode == probing || s.Local || adapters[s.harness].namesModel
	return s.Model.BaseURL == "" && !s.harness.IsCustom() && couldCount
}

// needsOwnSandbox reports whether nothing else stands between an executor and a person's files.
func (s *session) needsOwnSandbox() bool { return s.Local && s.Launch == nil && s.mode == editing }

// locate chooses the first of the model's harnesses that is installed.
func (s *session) locate() *Error {
	for _, s.harness = range s.Model.Harnesses {
		switch {
		case s.harness.IsCustom():
			s.program = FindProgram(s.Model.Command[0], s.Getenv("PATH"))
		case s.Tools != "":
			s.program = FindProgram(string(s.harness), installedPath(s.Tools, s.harness))
		default:
			s.program = FindProgram(string(s.harness), s.Getenv("PATH"))
		}
		if s.program != "" {
			return nil
		}
	}
	s.harness = s.Model.Harnesses[0]
	if s.harness.IsCustom() {
		return failure(ExecutableMissing, "the command %q of model %s was not found; give an absolute path or a name on PATH", s.Model.Command[0], s.Model.Key)
	}
	return failure(ExecutableMissing, "%s is not installed; install %s", s.harness, s.harness.Release())
}

// FindProgram returns a program's path, or "". It never follows a relative path, which would lead into the checkout.
func FindProgram(name, searchPath string) string {
	candidates := []string{name}
	if filepath.Base(name) == name {
		for _, folder := range filepath.SplitList(searchPath) {
			candidates = append(candidates, filepath.Join(folder, name))
		}
	}
	for _, candidate := range candidates {
		if program, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(candidate) {
			return program
		}
	}
	return ""
}

// programFiles returns what a program is run from. Installers put a link on PATH, and npm's lead into a folder of packages.
func programFiles(program string) []string {
	target, err := filepath.EvalSymlinks(program)
	if err != nil || target == program {
		return []string{program}
	}
	if prefix, _, isPackage := strings.Cut(target, "/node_modules/"); isPackage {
		target = prefix + "/node_modules"
	}
	return []string{program, target}
}

// prepare fills the home with the harness's settings, and returns the process and its prompt.
func (s *session) prepare(ctx context.Context) (Process, string, error) {
	workspace, err := filepath.Abs(s.Dir)
	if err != nil {
		return Process{}, "", err
	}
	s.Dir = workspace
	s.deadline, _ = ctx.Deadline()
	adapter := adapters[s.harness]
	s.Effort = s.chooseEffort()
	call, err := adapter.invoke(s)
	if err != nil {
		return Process{}, "", err
	}
	p := Process{Dir: workspace, ReadOnly: s.mode != editing, Home: s.home, Visible: programFiles(s.program)}
	if s.Tools != "" && !s.harness.IsCustom() {
		p.Visible = []string{filepath.Dir(installFolder(s.Tools, s.harness))}
	}
	own := inherit(s.Getenv, slices.Concat(loginVariables, adapter.loginVariables, proxyVariables))
	if s.gateway != nil {
		p.Gateways = []string{s.gateway.Addr}
		own = append(s.providerEnv(), "HOME="+s.home, "USERPROFILE="+s.home, "TMPDIR="+filepath.Join(s.home, "tmp"))
	}
	// A write to a relative path must fail in the start folder, or the model would believe that it had edited the checkout.
	startMode := fs.FileMode(0o500)
	if s.skill != nil {
		// A skill keeps its own state there.
		startMode = 0o700
		adapter.loadSkill(s, &call)
		s.skill.show(&p)
	}
	if s.sharesHome() {
		s.shareHome(&call)
	}
	p.Argv = append([]string{s.program}, call.args...)
	p.Env = slices.Concat(inherit(s.Getenv, basicVariables), s.Env, own, noMetadata, call.env)

	if err := errors.Join(os.Mkdir(filepath.Join(s.home, "tmp"), 0o700), os.Mkdir(filepath.Join(s.home, "start"), startMode)); err != nil {
		return Process{}, "", err
	}
	for name, content := range call.files {
		path := filepath.Join(s.home, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return Process{}, "", err
		}
	}

	prompt := s.Prompt
	if adapter.instructionFile != "" && s.mode == editing && s.Launch != nil {
		if p.Blanked, err = filesNamed(workspace, adapter.instructionFile); err != nil {
			return Process{}, "", err
		}
		if len(p.Blanked) > 0 {
			prompt = fmt.Sprintf("Each %s looks empty here, and git may call it modified. Leave it alone.\n\n%s", adapter.instructionFile, prompt)
		}
	}
	if adapter.startsOutside && !call.inCheckout {
		p.Dir = filepath.Join(s.home, "start")
		if s.mode != probing {
			prompt = fmt.Sprintf("The repository is at %s, which is not your working directory. Every path below is relative to it. Give tools absolute paths, and run commands there.\n\n%s", workspace, prompt)
		}
	}
	return p, prompt, nil
}

// chooseEffort prefers the task's effort to the model's, and that to the harness's. A probe needs none.
func (s *session) chooseEffort() string {
	asked := strings.ToLower(s.Effort)
	switch {
	case s.mode == probing:
		return ""
	case slices.Contains(catalog.Efforts, asked):
		return asked
	}
	return cmp.Or(s.Model.Effort, adapters[s.harness].effort)
}

// filesNamed returns the real paths of the files of this name, at any depth.
func filesNamed(root, name string) (found []string, _ error) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != name {
			return err
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			target, err := filepath.EvalSymlinks(path)
			found = append(found, target)
			return err
		}
		return nil
	})
	return found, err
}

func inherit(getenv func(string) string, names []string) []string {
	var env []string
	for _, name := range names {
		if value := getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// url is the gateway's base URL in the form that the API's own clients take.
func (s *session) url() string {
	if s.Model.API == catalog.Responses || s.Model.API == catalog.Chat {
		return "http://" + s.gateway.Addr + "/v1"
	}
	return "http://" + s.gateway.Addr
}

// providerEnv points the API's own clients at the gateway.
func (s *session) providerEnv() []string {
	provider := catalog.Providers[map[catalog.API]string{
		catalog.Messages:        "anthropic",
		catalog.Responses:       "openai",
		catalog.Chat:            "openai",
		catalog.GenerateContent: "google",
		catalog.Bedrock:         "bedrock",
		catalog.CopilotAPI:      "copilot",
	}[s.Model.API]]
	env := []string{provider.BaseURLEnv + "=" + s.url(), provider.KeyEnv + "=" + s.gateway.Token}
	if s.Model.API == catalog.Bedrock {
		// Clients insist on a region. The gateway's own URL decides the real one.
		env = append(env, "ANTHROPIC_BEDROCK_BASE_URL="+s.url(), "AWS_REGION=us-east-1")
	}
	return env
}
