package dialect

import (
	"strings"

	"planlane/engine/dialect/internal/markdown"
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
	doc, err := markdown.Parse(decode(content), nil)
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
