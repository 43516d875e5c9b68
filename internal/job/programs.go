package job

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/rules"
	"planlane/engine/state"
)

// requirePrograms stops the job, while that is free, if the commands that its work must pass could never run.
func (e *editJob) requirePrograms(ctx context.Context) error {
	var commands []string
	for _, a := range e.assignments {
		commands = slices.Concat(commands, e.commandsOf(slices.Concat(a.due, a.earlier)), a.projectCheck)
	}
	if err := e.runner.refuseDocker(commands); err != nil {
		return err
	}
	missing, err := e.runner.missingPrograms(ctx, rules.Programs(commands))
	if err != nil {
		return err
	}
	for _, program := range missing {
		needsIt := func(command string) bool { return slices.Contains(rules.Programs([]string{command}), program) }
		mayCorrect := state.MayCorrect(e.report.Plan) && !slices.ContainsFunc(e.report.ProjectCheck, needsIt)
		// If the project has it, as in .venv/bin, the model can say where.
		if !mayCorrect || !e.baseline.Has(func(name string) bool { return isProgramNamed(name, program) }) {
			return e.runner.lacksProgram("verify", commands[slices.IndexFunc(commands, needsIt)], program)
		}
	}
	return nil
}

func (r *runner) refuseDocker(commands []string) error {
	at := slices.IndexFunc(commands, rules.NeedsDocker)
	if at < 0 || r.jail == nil {
		return nil
	}
	return &failure{cause: ledger.Environment, lacksTool: true, command: commands[at], problem: "a verify command needs Docker, which the jail keeps closed; " + r.dockerWayRound()}
}

func isProgramNamed(file, program string) bool {
	return path.Base(file) == program && strings.HasSuffix(path.Dir(file), "bin")
}

// missingPrograms returns the names that a command would not find.
func (r *runner) missingPrograms(ctx context.Context, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	process := r.process(`for name; do command -v -- "$name" >/dev/null || printf '%s\0' "$name"; done`)
	process.Argv = slices.Concat(process.Argv, []string{"bash"}, names)
	var output strings.Builder
	if err := runProcess(ctx, r.launcher(), process, &output); err != nil {
		return nil, fmt.Errorf("the commands' programs cannot be looked for: %w", err)
	}
	missing := strings.Split(output.String(), "\x00")
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(missing, name) }), nil
}

func (r *runner) lacksProgram(purpose, command, program string) *failure {
	return &failure{cause: ledger.Environment, lacksTool: true, command: command, problem: fmt.Sprintf(
		"the %s command needs %.100s, which is not installed; %s, or add it to `setup:` in %s", purpose, program, r.howToInstall(), config.Path)}
}

func (r *runner) howToInstall() string {
	if r.local {
		return "put it on your PATH"
	}
	return "add it to the set-up steps of planlane-work.yml"
}
