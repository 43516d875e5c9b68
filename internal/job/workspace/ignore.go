package workspace

import (
	"context"
	"errors"
	"os/exec"
	"strings"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// ignoreRules reads the .gitignore files among these, by path.
func (w *Workspace) ignoreRules(files listing) (rules map[string][]byte, err error) {
	const base = ".gitignore"
	rules = map[string][]byte{}
	for prefix, folder := range files {
		if s := folder.stamps[base]; s.isFile() && s.mode() != ledger.ModeSymlink && s.size <= plan.MaxFileBytes {
			if rules[prefix+base], err = w.read(prefix+base, s.mode()); err != nil {
				return nil, err
			}
		}
	}
	return rules, nil
}

// ignoredAmong asks git which of the paths the rules ignore, in a new folder that holds those rules and nothing else.
func (w *Workspace) ignoredAmong(ctx context.Context, paths []string, rules map[string][]byte) (map[string]bool, error) {
	ignored := map[string]bool{}
	if len(paths) == 0 || len(rules) == 0 {
		return ignored, nil
	}
	r, err := w.scratch(rules)
	if err != nil {
		return nil, err
	}
	defer r.remove()

	var question strings.Builder
	for _, name := range paths {
		// The prefix keeps a leading colon from being read as pathspec magic.
		question.WriteString("./" + name + "\x00")
	}
	answer, err := r.git(ctx, question.String(), "check-ignore", "--no-index", "--stdin", "-z")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return ignored, nil // None is ignored.
	}
	for name := range strings.FieldsFuncSeq(answer, isNUL) {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return ignored, err
}
