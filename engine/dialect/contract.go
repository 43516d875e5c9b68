package dialect

import (
	"fmt"
	"regexp"

	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/plan"
)

var wholeCommitID = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)

// readContract takes what plan.json records of the commit and the config that it was made under.
func (r *reading) readContract(name string, root *jsondoc.Value) {
	doubt := func(line int, message, next string) {
		r.report(plan.Finding{Rule: "stale-input", Severity: plan.Warning, Path: name, Line: line, Message: message, Next: next})
	}
	if base := root.Get("base_commit"); base.Present() && !wholeCommitID.MatchString(base.String()) {
		doubt(base.Line, fmt.Sprintf(`"base_commit" is %.60q, which does not identify a commit`, base.String()), "record the commit's hash, or null")
	}
	recorded := root.Get("model_contract")
	if !recorded.Is(jsondoc.Object) {
		if native := root.Get("native_plan"); native.Present() {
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
