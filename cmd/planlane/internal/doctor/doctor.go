// Package doctor checks how Planlane is set up in a repository, says how to
// mend what is wrong, tries it on a pull request, and restores a damaged ledger.
package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/install"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/internal/gh/admin"
)

// Level is how a check came out.
type Level string

// Only Fail means that Planlane cannot work as set up, or cannot keep a promise.
const (
	OK      Level = "ok"
	Warn    Level = "warn"
	Fail    Level = "fail"
	Unknown Level = "unknown"
)

// Finding is one result of a check.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	// Next is what to do about it.
	Next string `json:"next,omitempty"`
}

// Failed reports whether any finding is a failure.
func Failed(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == Fail })
}

// report collects the findings of one check.
type report struct {
	check    string
	findings []Finding
	seen     map[Finding]bool
}

func (r *report) add(level Level, message, next string) {
	if r.seen == nil {
		r.seen = map[Finding]bool{}
	}
	if finding := (Finding{r.check, level, message, next}); !r.seen[finding] {
		r.findings = append(r.findings, finding)
		r.seen[finding] = true
	}
}

// passed says what was found to be in order, unless there is something else to say.
func (r *report) passed(format string, args ...any) {
	if len(r.findings) == 0 {
		r.add(OK, fmt.Sprintf(format, args...), "")
	}
}

// unread records that GitHub would not answer, which is never taken for a pass.
func (r *report) unread(err error) {
	r.add(Unknown, "not checked: "+admin.Reason(err), "run this again; if GitHub refused, use the token of an admin of the repository")
}

// Files checks the config and the workflows.
func Files(files install.Files) []Finding {
	r := report{check: "config"}
	cfg := checkConfig(&r, files)
	return append(r.findings, checkWorkflows(files, cfg)...)
}

// FrozenPaths warns of each entry that matches no file. A config that does not load is for Files to report.
func FrozenPaths(files install.Files, tree *plan.Tree) []Finding {
	r := report{check: "config"}
	if cfg, err := files.Config(); err == nil {
		for _, entry := range rules.UnmatchedFrozen(tree, cfg) {
			r.add(Warn, fmt.Sprintf("%s: frozen_paths has %.200q, which matches no file", files.ConfigPath(), entry), "correct it, if it is mistyped")
		}
	}
	return r.findings
}

// checkConfig returns the defaults in place of a config that does not load.
func checkConfig(r *report, files install.Files) *config.Config {
	cfg, err := files.Config()
	if fault, ok := errors.AsType[*config.Error](err); ok {
		r.add(Fail, fmt.Sprintf("%s:%d: %s", fault.Path, fault.Line, fault.Message), fault.Next)
		return config.Default()
	}
	path := files.ConfigPath()
	for _, warning := range cfg.Warnings {
		message, next, _ := strings.Cut(warning, "\n")
		r.add(Warn, message, strings.TrimSpace(next))
	}
	if problem := install.ReviewProblem(cfg); problem != "" {
		r.add(Fail, path+": "+problem, "add a model from another maker to classes.reviewers")
	}
	if len(cfg.Approve.Teams) > 0 && files.Options().AppSlug == "" {
		r.add(Fail, path+": approve.teams admits nobody, as GITHUB_TOKEN cannot read teams", "name the people in approve.users, or use the App")
	}
	if cfg.Merge == config.MergeExecuted && len(cfg.Classes.Executors) == 0 {
		r.add(Warn, path+": merges wait for every lane to be run, and no model runs lanes", "set classes.executors, or choose another `merge:`")
	}
	if len(cfg.Classes.Executors) > 0 && len(cfg.Classes.Reviewers) == 0 {
		r.add(Warn, path+": lanes run only after a review, and no model reviews", "set classes.reviewers")
	}
	if cfg.Jail == config.JailNone {
		r.add(Warn, path+": with `jail: none`, agents and a pull request's code can read your model keys", "remove the line, unless your runners cannot start bubblewrap")
	}
	switch selected := cfg.Classes.Selected(); {
	case path == "":
		r.passed("there is none, so plans are only checked")
	case len(selected) == 0:
		r.passed("%s selects no model, so plans are only checked", path)
	default:
		r.passed("%s selects %s", path, strings.Join(selected, ", "))
	}
	return cfg
}
