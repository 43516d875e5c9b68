package dialect

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"planlane/catalog/textfile"
	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/plan"
)

// recorded is a file that a thunderkit plan was made from, with its digest at the time.
type recorded struct {
	path, sha256 string
	line         int
	native       bool
}

func recordedIn(root *jsondoc.Value) []recorded {
	var all []recorded
	add := func(name string, v *jsondoc.Value, native bool) {
		digest := cmp.Or(v.Get("sha256").String(), v.Get("digest").String(), v.Get("hash").String())
		if v.Key != "" && v.Kind == jsondoc.String {
			digest = v.String()
		}
		all = append(all, recorded{path.Clean(name), strings.TrimPrefix(strings.ToLower(digest), "sha256:"), v.Line, native})
	}
	// Inputs are a list of {path, sha256}, or a map from path to digest.
	if inputs := root.Get("inputs"); inputs != nil {
		for _, input := range inputs.Items {
			add(cmp.Or(input.Get("path").String(), input.Key, input.String()), input, false)
		}
	}
	// An input with no digest records a stage that was left out on purpose.
	all = slices.DeleteFunc(all, func(file recorded) bool {
		return !isSHA256(file.sha256) && (file.sha256 == "" || !strings.Contains(file.path, "."))
	})
	if native := root.Get("native_plan"); native.Present() {
		add(native.Get("artifact").String(), native, true)
	}
	return all
}

func isSHA256(digest string) bool {
	raw, err := hex.DecodeString(digest)
	return err == nil && len(raw) == sha256.Size
}

// recordedPaths returns the files that a loaded plan.json records.
func recordedPaths(name string, content []byte) []string {
	if len(content) == 0 || len(content) > plan.MaxFileBytes || linesOf(name, content) > maxLines {
		return nil
	}
	text := textfile.Decode(content)
	if lower := strings.ToLower(text); !strings.Contains(lower, `"inputs"`) && !strings.Contains(lower, `"native_plan"`) {
		return nil
	}
	root, err := jsondoc.Parse(text)
	if err != nil || !isThunderkit(root) {
		return nil
	}
	var paths []string
	for _, file := range recordedIn(root) {
		paths = append(paths, file.path)
	}
	return paths[:min(len(paths), maxRecorded)]
}

// maxRecorded bounds the files that a plan can have its reader load.
const maxRecorded = 200

func (r *reading) checkRecorded(name string, root *jsondoc.Value) {
	files := recordedIn(root)
	if len(files) > maxRecorded {
		r.refuseOversized(name, files[maxRecorded].line, fmt.Sprintf("the plan records more than %d inputs", maxRecorded))
		return
	}
	for _, file := range files {
		stale := func(message, next string) {
			r.report(plan.Finding{Rule: "stale-input", Severity: plan.Error, Path: name, Line: file.line, Message: message, Next: next})
		}
		if !file.native {
			r.plan.Inputs = append(r.plan.Inputs, file.path)
		} else {
			r.plan.NativeArtifact = file.path
			if status := root.Get("native_plan").Get("approval_status").String(); !strings.EqualFold(status, "approved") && !strings.EqualFold(status, "accepted") {
				stale(fmt.Sprintf("the native plan's approval_status is %.40q, not \"approved\"", status), "approve it in its own planner, then derive the lanes again")
			}
			if !isNativeArtifact(file.path) {
				stale(fmt.Sprintf("the native plan %.200q is outside .omo/plans/ and .omh/plans/", file.path), "record the file that the native planner wrote")
				continue
			}
		}
		if r.tree.Kinds[file.path] != plan.File {
			stale(fmt.Sprintf("the plan was made from %.200q, which is not a regular file in the repository", file.path), "commit that file, or make the plan again")
			continue
		}
		text, ok := r.text(file.path)
		if !ok {
			continue
		}
		r.addToDigest(strings.ReplaceAll(text, "\r\n", "\n"))
		if !MatchesDigest(r.tree.Content[file.path], file.sha256) {
			r.plan.InputChanged = r.plan.InputChanged || !file.native
			stale(file.path+" has changed since the plan was made from it", "make the plan again from the current file; do not just update the digest")
		} else if file.native && root.Get("native_plan").Get("lanes").String() == CopiedLanes {
			r.checkCopied(name, root, file)
		}
	}
	r.plan.Sources = plan.Distinct(r.plan.Sources)
	r.checkOmitted(name, root)
}

// Stages are thunderkit's steps before planning, other than the brief, with the file that each leaves.
var Stages = []struct{ Name, File string }{{"map", "MAP.md"}, {"spec", "SPEC.md"}, {"discuss", "CONTEXT.md"}}

// checkOmitted finds an input that was written after the plan was made without it.
func (r *reading) checkOmitted(name string, root *jsondoc.Value) {
	omitted := root.Get("omitted_stages").List()
	for _, stage := range Stages {
		file := path.Join(thunderkitFolder, stage.File)
		at := slices.IndexFunc(omitted, func(v *jsondoc.Value) bool { return v.Get("stage").String() == stage.Name })
		if at >= 0 && path.Dir(name) == thunderkitFolder && r.tree.Kinds[file] != 0 {
			r.report(plan.Finding{
				Rule: "stale-input", Severity: plan.Error, Path: name, Line: omitted[at].Line,
				Message: "the plan was made without " + file + ", which is there now", Next: "make the plan again, or remove that file",
			})
		}
	}
}

// MatchesDigest reports whether content has this SHA-256, given in hex. It
// allows for the line endings that git converts on checkout.
func MatchesDigest(content []byte, want string) bool {
	unix := strings.ReplaceAll(string(content), "\r\n", "\n")
	return slices.ContainsFunc([]string{string(content), unix, strings.ReplaceAll(unix, "\n", "\r\n")}, func(form string) bool {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(form))) == want
	})
}

func isNativeArtifact(name string) bool {
	return strings.HasPrefix(name, ".omo/plans/") || strings.HasPrefix(name, ".omh/plans/")
}
