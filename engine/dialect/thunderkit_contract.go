package dialect

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/plan"
)

var wholeCommitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// readContract takes what plan.json records of the commit and the config that it was made under.
// A reader has no history, so it cannot tell whether the branch holds that commit.
func (r *reading) readContract(name string, root *jsondoc.Value) {
	doubt := func(line int, message, next string) {
		r.report(plan.Finding{Rule: "stale-input", Severity: plan.Warning, Path: name, Line: line, Message: message, Next: next})
	}
	base := root.Get("base_commit")
	commit := strings.ToLower(base.String())
	mapped := r.mappedCommit()
	switch {
	case !base.Present():
	case !wholeCommitID.MatchString(commit) || strings.Trim(commit, "0") == "":
		doubt(base.Line, fmt.Sprintf(`"base_commit" is %.60q, which does not identify a commit`, base.String()), "record the commit's hash, or null")
	case root.Get("map_is_current").String() == "true":
		// The planner has compared the two commits.
	case !strings.HasPrefix(commit, mapped) && !strings.HasPrefix(mapped, commit):
		doubt(base.Line, fmt.Sprintf(`"base_commit" is %.12s, but the plan's map was made at %.12s`, commit, mapped), "refresh the map, then make the plan again")
	}
	recorded := root.Get("model_contract")
	if !recorded.Is(jsondoc.Object) {
		native := root.Get("native_plan")
		if recorded.Present() {
			doubt(recorded.Line, `"model_contract" is not an object, so it cannot be compared with the config`, "derive the lanes again, with their contract")
		} else if native.Present() {
			doubt(native.Line, `the plan comes from a native planner, but has no "model_contract" to say which models made it`, "derive the lanes again, with their contract")
		}
		return
	}
	r.plan.Contract = &plan.Contract{Line: recorded.Line, Settings: map[string][]string{}}
	record := func(key string, value *jsondoc.Value) {
		if value != nil {
			r.plan.Contract.Settings[key] = value.Strings()
		}
	}
	for _, key := range []string{"review_families_min", "max_layers", "frozen_paths"} {
		record(key, recorded.Get(key))
	}
	for _, class := range []string{"planner", "executors", "reviewers"} {
		record("classes."+class, recorded.Get("requested").Get(class))
	}
}

// mappedCommit returns the commit that the map among the plan's inputs says it was made at, or "".
func (r *reading) mappedCommit() string {
	at := slices.IndexFunc(r.plan.Inputs, func(name string) bool { return path.Base(name) == "MAP.md" })
	if at < 0 {
		return ""
	}
	text := r.texts[r.plan.Inputs[at]]
	// A map that cannot be read names no commit.
	input, _ := ReadInput([]byte(text[:min(len(text), maxSummaryHead)]))
	return input.Commit
}
