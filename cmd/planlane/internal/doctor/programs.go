package doctor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/install"
	"planlane/cmd/planlane/internal/stack"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

const tryRehearsal = "`planlane run --rehearse` tries the commands in the jail"

// notOnRunners are the toolchains that GitHub's Ubuntu runners lack, each with a step that installs it.
var notOnRunners = map[string]string{
	"bun":    "run: npm install --global bun",
	"bunx":   "run: npm install --global bun",
	"deno":   "run: npm install --global deno",
	"pnpm":   "run: npm install --global pnpm",
	"poetry": "run: pipx install poetry",
	"uv":     "run: pipx install uv",
	"uvx":    "run: pipx install uv",
}

// anyToolchain matches a set-up step that may bring any program.
var anyToolchain = regexp.MustCompile(`\b(mise|asdf|nix|devbox|corepack)\b|(^|\s)\./|\.sh\b`)

// Programs checks that the jobs will have what the config's commands, and those of the lanes still to do, need.
// A workflow that does not load is for Files to report.
func Programs(files install.Files, cfg *config.Config, plans []*plan.Report, projects []stack.Project) []Finding {
	work, err := install.ParseWorkflow(files[action.WorkWorkflowPath])
	if err != nil {
		return nil
	}
	r := &report{check: "programs"}
	sources := []commandSource{{files.ConfigPath(), slices.Concat(cfg.Setup, cfg.Verify)}}
	for _, checked := range plans {
		source := commandSource{path: checked.Plan.Path}
		for _, lane := range checked.Plan.Lanes {
			if !lane.Done && !lane.Manual {
				source.commands = append(source.commands, checked.Proofs[lane.ID].Commands...)
			}
		}
		sources = append(sources, source)
	}
	for _, source := range sources {
		for _, program := range rules.Programs(slices.Concat(cfg.Setup, plan.Distinct(source.commands))) {
			for _, id := range plan.Distinct(append(work.JobsWith("lane"), work.JobsWith("verify")...)) {
				checkToolchain(r, source.path, program, id, work.Jobs[id])
			}
			checkDependencies(r, source, program, cfg, projects)
		}
		if len(r.findings) > 0 && source.path == files.ConfigPath() {
			// Each plan's commands include the config's.
			break
		}
	}
	r.passed("no toolchain is seen to be missing; %s", tryRehearsal)
	return r.findings
}

// commandSource is a file, and the commands that jobs take from it.
type commandSource struct {
	path     string
	commands []string
}

func checkToolchain(r *report, source, program, id string, job install.Job) {
	step, isKnown := notOnRunners[program]
	if !isKnown {
		return
	}
	tool := regexp.MustCompile(`\b` + step[strings.LastIndexByte(step, ' ')+1:] + `\b`)
	texts := ""
	for _, s := range job.Steps {
		if s.Duty() == "" {
			texts += s.Uses + " " + s.Run + " " + s.With["tool"] + "\n"
		}
	}
	message := fmt.Sprintf("%s needs %s, which no step of the job %s installs", source, program, id)
	next := fmt.Sprintf("add `- %s` to its set-up steps in %s", step, action.WorkWorkflowPath)
	isHosted := len(job.RunsOn) == 1 && strings.HasPrefix(job.RunsOn[0], "ubuntu-") && job.Container.IsZero()
	switch {
	case tool.MatchString(texts):
	case isHosted && !anyToolchain.MatchString(texts):
		r.add(Fail, message, next)
	default:
		r.add(Unknown, message+" by name", "unless the runner or another step provides it, "+next)
	}
}

var installsItself = regexp.MustCompile(`\b(install|ci|sync)\b`)

// checkDependencies looks for a test runner that comes with a project's dependencies, where nothing installs those.
func checkDependencies(r *report, source commandSource, program string, cfg *config.Config, projects []stack.Project) {
	if len(cfg.Setup) > 0 || slices.ContainsFunc(source.commands, installsItself.MatchString) {
		return
	}
	for _, project := range projects {
		if slices.Contains(project.NeedSetup, program) && len(project.Setup) > 0 {
			r.add(Fail, fmt.Sprintf("%s runs %s, and no `setup:` installs the dependencies of %s", source.path, program, project.Name()),
				fmt.Sprintf("add `setup: %q` and `network: %s` to %s; %s", project.Setup[0], project.Network[0], config.Path, tryRehearsal))
		}
	}
}
