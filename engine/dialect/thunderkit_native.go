package dialect

import (
	"strings"

	"planlane/catalog/textfile"
	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/plan"
)

// Native is what Planlane reads in a file that a native planner wrote.
type Native struct {
	// Front holds the top-level keys of the front matter.
	Front map[string]string
	// Layers holds each fenced block of JSON that has a member "layers".
	Layers []string
}

// ReadNative reads a native planner's plan or draft.
func ReadNative(content []byte) (Native, error) {
	native := Native{Front: map[string]string{}}
	doc, err := markdown.Parse(textfile.Decode(content), nil)
	if err != nil {
		return native, err
	}
	// A draft's front matter holds free text, and so is often not valid YAML.
	for line := range strings.Lines(doc.FrontMatter) {
		if key, value, found := strings.Cut(line, ":"); found && key == strings.TrimSpace(key) {
			native.Front[key] = strings.Trim(value, "\"' \t\r\n")
		}
	}
	for _, b := range doc.Blocks {
		if b.Kind == markdown.Fence && b.Label == "json" && strings.Contains(b.Text, `"layers"`) {
			native.Layers = append(native.Layers, b.Text)
		}
	}
	return native, nil
}

// CopiedLanes is the value of native_plan.lanes where a plan's lanes are those in its artifact's block of JSON.
const CopiedLanes = "copied"

// checkCopied keeps derived lanes from being mended on their own, which would leave the approved plan saying otherwise.
func (r *reading) checkCopied(name string, root *jsondoc.Value, artifact recorded) {
	if native, _ := ReadNative(r.tree.Content[artifact.path]); len(native.Layers) == 1 {
		if original, err := jsondoc.Parse(native.Layers[0]); err == nil && workOf(original) == workOf(root) {
			return
		}
	}
	r.report(plan.Finding{
		Rule: "plan-drift", Severity: plan.Error, Path: name, Line: root.Get("layers").Line,
		Message: "the lanes are not those of " + artifact.path + ", which they are derived from", Next: "undo the edit, or have the planner revise that file",
	})
}

// workOf spells a plan's lanes, layer by layer, less their progress.
func workOf(root *jsondoc.Value) string {
	var work []byte
	for _, layer := range root.Get("layers").List() {
		for _, lane := range layer.Get("lanes").List() {
			work = lane.Canonical(work, progress{lane.Get("done"): true, lane.Get("status"): true})
		}
		work = append(work, '\n')
	}
	return string(work)
}
