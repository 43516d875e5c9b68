// Package harness drives agent CLIs through the gateway, and reads strictly
// whether they finished and which model answered.
package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/internal/agent/activity"
	"planlane/internal/agent/gateway"
	"planlane/internal/folder"
)

// Task is one prompt for one model.
type Task struct {
	Model  catalog.Model
	Prompt string
	// Dir is the checkout to work in.
	Dir      string
	ReadOnly bool
	// Effort overrides the model's own, if it is one of catalog.Efforts.
	Effort string
	// Schema is a JSON Schema in OpenAI's strict form, or empty. Claude Code and Codex
	// hold the reply to it. Other harnesses ignore it, so the caller must still check the reply.
	Schema json.RawMessage

	Budget ledger.Budget
	// Spent is what earlier runs took from the same budget. The usage that Run returns includes it.
	Spent ledger.Usage

	// Getenv supplies the key and PATH. The harness never inherits the environment.
	Getenv func(string) string
	// Env holds further NAME=value pairs for the harness and the commands it runs.
	Env []string
	// Home, if set, is HOME for the commands that an executor runs.
	Home string
	// Tools is the folder given to Install. When it is empty, harnesses are looked for on PATH.
	Tools string
	// Launch confines the harness. When it is nil, the harness is a plain child process.
	Launch Launcher
	// Login lets a model with no key use the CLI's own login. There is then no
	// gateway, and so no cap but the deadline.
	Login bool
	// Local is set in a run on a person's machine. Outside the jail, an executor then gets the CLI's own sandbox.
	// Such a run opens no gate, so on a login a CLI that does not name its model is taken to use the one asked for.
	Local bool
	// Watch, if set, is told what the model does. Only the model's own key is masked in what it gets.
	Watch activity.Watcher

	skill *loadedSkill
}

// Launcher returns an unstarted command that runs the process in a jail, and
// what to call once it has ended. The caller sets its standard streams.
type Launcher func(context.Context, Process) (cmd *exec.Cmd, cleanup func(), err error)

// Process is a harness, or a job's command, to start. Its paths and its gateways' addresses are the same inside a jail.
type Process struct {
	Argv []string
	// Env is the whole environment. It holds no key.
	Env []string
	// Dir is the working directory: the task's, or a folder in Home.
	Dir      string
	ReadOnly bool
	// Home is a harness's own. It is new, writable, and removed afterwards.
	Home string
	// Visible are the files and folders that it is run from.
	Visible []string
	// Blanked are files that must look empty to it.
	Blanked []string
	// Gateways are the hosts and ports, on loopback, for its own model and then for its subagents'.
	Gateways []string

	// follow, if set, is given each line of the standard output as it comes.
	follow func(line []byte)
}

// Run gives a prompt to a model and returns its final text. It fails, with an
// *Error, unless the harness finished and the selected model is proven to have
// answered. The usage is valid either way. A harness that dies of a broken reply is started again.
func Run(ctx context.Context, t Task) (string, ledger.Usage, error) {
	mode := editing
	if t.ReadOnly {
		mode = reading
	}
	out := attempt(ctx, t, mode)
	return out.text, out.usage, out.err()
}

// WithDeadline returns a context that ends once the budget's time, if it has any, is up.
func WithDeadline(ctx context.Context, budget ledger.Budget) (context.Context, context.CancelFunc) {
	if budget.Seconds <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(budget.Seconds)*time.Second)
}

// mode is what a harness may do.
type mode int

const (
	probing mode = iota
	reading
	editing
)

// outcome is all that is known about one run.
type outcome struct {
	harness catalog.Harness
	text    string
	session string
	usage   ledger.Usage
	failure *Error
}

func (o outcome) err() error {
	if o.failure == nil {
		return nil
	}
	return o.failure
}

func attempt(ctx context.Context, t Task, mode mode) outcome {
	out := outcome{usage: t.Spent}
	out.usage.Model = t.Model.Key
	out.usage.Requested = t.Model.ID
	out.usage.Observed = ""
	s := &session{Task: t, mode: mode}
	out.failure = s.locateWithAccess()
	out.harness = s.harness
	if out.failure == nil {
		out.failure = s.run(ctx, &out)
	}
	if out.failure != nil {
		out.text = ""
	}
	return out
}

// Choice is how a task would be run.
type Choice struct {
	Harness catalog.Harness
	// HasSandbox is set if the CLI can confine an executor's commands by itself.
	HasSandbox bool
}

// Choose returns the harness that would run the task, or why none could. It starts nothing.
func Choose(t Task) (Choice, error) {
	s := &session{Task: t, mode: editing}
	out := outcome{failure: s.locateWithAccess()}
	return Choice{Harness: s.harness, HasSandbox: adapters[s.harness].hasSandbox}, out.err()
}

// locateWithAccess fails unless a harness is installed, and has a key or may use its login.
func (s *session) locateWithAccess() *Error {
	missing := s.locate()
	// A job installs no harness for a model without a key, so the key is the cause to name.
	mayUseLogin := s.Login && (missing != nil || s.canLogIn())
	usesLogin := mayUseLogin && !s.Model.HasKey(s.Getenv)
	if err := CheckCredential(s.Model, s.Getenv); err != nil && !usesLogin {
		return failure(ProcessError, "%v", err)
	}
	return missing
}

func (s *session) run(ctx context.Context, out *outcome) *Error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := WithDeadline(ctx, s.Budget)
	defer cancel()
	if !s.Model.HasKey(s.Getenv) {
		return s.runOnLogin(ctx, out)
	}
	var err error
	s.gateway, err = gateway.Start(ctx, s.gatewayOptions(stop))
	if err != nil {
		return failure(ProcessError, "%v", err)
	}
	failed := s.runWithRestarts(ctx, out)
	trouble := s.gateway.Trouble()
	out.usage, err = s.gateway.Close()

	// What made the gateway stop the run explains it better than the harness's death does.
	if err != nil && (failed == nil || errors.Is(err, context.Cause(ctx))) {
		failed = s.gatewayFailure(err)
	}
	if failed != nil && trouble != "" {
		failed.Message += "; " + trouble
	}
	return failed
}

// maxStarts bounds how often a harness is started for one task.
const maxStarts = 4

const restartNote = `An earlier attempt at this task was cut off by a network fault. Any edits that it made are still in the repository.
Look at them first, with git status and git diff, and go on from there. Report on the whole task, those edits included.

`

// runWithRestarts starts the harness again when it dies of a broken reply.
// The tree, the gateway, and so the budget and the deadline, stay the same.
func (s *session) runWithRestarts(ctx context.Context, out *outcome) *Error {
	for start := 1; ; start++ {
		_, failed := s.runOnce(ctx, out)
		if failed == nil || ctx.Err() != nil {
			return failed
		}
		died := failed.Reason == ProcessExit || failed.Reason == TerminalError || failed.Reason == MissingCompletion
		if !died || !s.gateway.Interrupted() {
			return failed
		}
		if start == maxStarts {
			return failure(s.unavailable(), "a reply broke off in each of %d starts; %v", maxStarts, failed)
		}
		if start == 1 && s.mode == editing {
			s.Prompt = restartNote + s.Prompt
		}
	}
}

// unavailable is the reason for an outage. A probe keeps to the reasons that preflight publishes.
func (s *session) unavailable() Reason {
	if s.mode == probing {
		return TerminalError
	}
	return ProviderUnavailable
}

func (t *Task) gatewayOptions(stop func(error)) gateway.Options {
	return connect(gateway.Options{Model: t.Model, Budget: t.Budget, Spent: t.Spent, Watch: t.Watch, Stop: stop}, t.Getenv)
}

// runOnLogin runs without the gateway, so only the CLI's output can show who answered.
func (s *session) runOnLogin(ctx context.Context, out *outcome) *Error {
	// The login lies in the user's home and needs the network, and a jail has neither.
	s.Launch = nil
	s.Env = nil
	record, failed := s.runOnce(ctx, out)
	out.usage.InputTokens += record.inputTokens
	out.usage.OutputTokens += record.outputTokens
	for _, served := range record.served {
		if !s.Model.IsNamedBy(served) {
			out.usage.Observed = fmt.Sprintf("%.100s", catalog.Redact(served))
			return failure(ModelMismatch, "%q answered in place of %s", out.usage.Observed, s.Model.ID)
		}
	}
	switch {
	case failed != nil:
		failed.Message += fmt.Sprintf("; %s is not set, so the login of %s was used", s.Model.KeyEnv, s.harness)
		return failed
	case s.Local && !adapters[s.harness].namesModel:
		record.served = []string{s.Model.ID}
	case !adapters[s.harness].namesModel || len(record.served) == 0:
		return failure(IdentityUnavailable, "%s did not say which model answered; set %s, so that the gateway can see it", s.harness, s.Model.KeyEnv)
	}
	out.usage.Observed = record.served[0]
	return nil
}

// runOnce runs the harness and reads its output.
func (s *session) runOnce(ctx context.Context, out *outcome) (transcript, *Error) {
	// Each start has a new home. Settings written into a used one could follow a link that the agent left there.
	home, err := os.MkdirTemp("", "planlane-harness-")
	if err != nil {
		return transcript{}, failure(ProcessError, "%v", err)
	}
	defer func() { _ = folder.Remove(home) }()
	s.home = home
	process, prompt, err := s.prepare(ctx)
	if err != nil {
		return transcript{}, failure(ProcessError, "prepare %s: %v", s.harness, err)
	}
	adapter := adapters[s.harness]
	if s.gateway == nil && s.Watch != nil && adapter.follow != nil {
		process.follow = adapter.follow(&s.Task)
	}
	limit := maxOutputBytes
	if s.mode == probing {
		limit = maxProbeOutputBytes
	}
	ended, failed := execute(ctx, s.Launch, process, prompt, limit)
	if failed != nil {
		failed.Message = string(s.harness) + " " + failed.Message
		return transcript{}, failed
	}
	record, failed := adapter.read(ended.stdout)
	out.text = strings.TrimSpace(record.text)
	if adapter.sessionID != nil && adapter.sessionID.MatchString(record.session) {
		out.session = record.session
	}
	switch {
	case ended.exit != nil && !record.recovered:
		failed = failure(ProcessExit, "%s ended with %v: %s", s.harness, ended.exit, excerpt(cmp.Or(record.failure, ended.stderr, "it gave no reason")))
	case failed != nil:
		failed.Message = string(s.harness) + " " + failed.Message
	case record.failure != "":
		failed = failure(TerminalError, "%s reported an error: %s", s.harness, excerpt(record.failure))
	case s.mode == probing && record.tools > 0:
		failed = failure(ToolActivity, "%s used a tool, and the probe asks for none", s.harness)
	case !record.complete:
		failed = failure(MissingCompletion, "%s stopped before it finished its turn", s.harness)
	case s.mode == editing && record.tools > 0 && record.denied >= record.tools:
		failed = failure(TerminalError, "%s could use none of the tools that it tried", s.harness)
	case s.mode == probing && !strings.EqualFold(out.text, "pong"):
		failed = failure(UnexpectedResponse, "%s did not answer the probe with pong", s.harness)
	}
	return record, failed
}

func (s *session) gatewayFailure(err error) *Error {
	switch {
	case errors.Is(err, gateway.ErrSubstituted):
		return failure(ModelMismatch, "%v", err)
	case errors.Is(err, gateway.ErrUnverified) && s.Model.API == catalog.Bedrock:
		return failure(IdentityUnavailable, "%v; Bedrock's Converse API never does, so set models.%s.harness to claude, which uses InvokeModel", err, s.Model.Key)
	case errors.Is(err, gateway.ErrUnverified), errors.Is(err, gateway.ErrUnused):
		return failure(IdentityUnavailable, "%v, so nothing shows that %s answered", err, s.Model.ID)
	case errors.Is(err, gateway.ErrBudget) && s.mode == probing:
		return failure(TerminalError, "no answer came in %d requests, or the budget was already spent", maxProbeRequests)
	case errors.Is(err, gateway.ErrBudget):
		return failure(BudgetSpent, "%v", err)
	case errors.Is(err, gateway.ErrUnavailable):
		return failure(s.unavailable(), "%v", err)
	default:
		return failure(TerminalError, "%v", err)
	}
}
