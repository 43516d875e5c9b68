package install

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"planlane/action"
	"planlane/catalog/textfile"
)

// ownSetupComment starts the comment below which a job's set-up steps go.
const ownSetupComment = "# Your set-up steps"

// releasedTimeout is what the first release gave every job, so it is no choice of the user's.
const releasedTimeout = "20"

var (
	// wiringKeys say when a workflow or a job runs. They are always Planlane's.
	wiringKeys = []string{"on", "if", "needs", "strategy", "concurrency"}
	// settingKeys have values that are the user's to change.
	settingKeys = []string{"runs-on", "timeout-minutes", "retention-days", "uses", "deployment"}
)

// WithOwnEdits returns a new workflow with the user's own jobs, steps and settings, taken from the one that is there.
// before is what init would write from the earlier choices: what that has and the new one lacks is not the user's.
// The new one's toolchain steps, setup, give way in a job that has set-up steps already.
func (f Files) WithOwnEdits(path string, before, workflow []byte, setup []action.SetupStep) ([]byte, error) {
	have := rootOf([]byte(textfile.Text(f[path])))
	m := &merger{lines: strings.SplitAfter(string(workflow), "\n"), generated: string(workflow), setup: setup}
	m.mergeKeys("", have, rootOf(before), rootOf(workflow))
	merged := m.apply()
	if _, err := ParseWorkflow(merged); err != nil {
		return nil, fmt.Errorf("your edits to %s do not fit a new workflow: %w\n  move the file away, run this again, and copy them over", path, err)
	}
	if sameValue(have, rootOf(merged)) {
		// The user's layout and comments stay.
		return f[path], nil
	}
	return merged, nil
}

// merger edits the lines of a generated workflow, so that these keep their layout.
type merger struct {
	generated string
	lines     []string
	setup     []action.SetupStep
	edits     []lineEdit
}

// lineEdit puts text in place of the lines from start up to end, counted from 0.
type lineEdit struct {
	start, end int
	text       string
}

func (m *merger) apply() []byte {
	slices.SortStableFunc(m.edits, func(a, b lineEdit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var text strings.Builder
	next := 0
	for _, edit := range m.edits {
		text.WriteString(strings.Join(m.lines[next:edit.start], "") + edit.text)
		next = edit.end
	}
	return []byte(text.String() + strings.Join(m.lines[next:], ""))
}

// mergeKeys carries over what the user added to, or changed in, the mapping under the key parent.
func (m *merger) mergeKeys(parent string, have, before, want *yaml.Node) {
	if want.Kind != yaml.MappingNode || len(want.Content) == 0 {
		return
	}
	var added []*yaml.Node
	for key, value := range entries(have) {
		_, old := entry(before, key.Value)
		wantKey, wanted := entry(want, key.Value)
		isSetting := parent == "env" || slices.Contains(settingKeys, key.Value) && stepOf(want).Duty() == ""
		switch {
		case slices.Contains(wiringKeys, key.Value):
		case key.Value == "timeout-minutes" && value.Value == releasedTimeout && wanted != nil:
		case parent == "jobs" && wanted == nil && jobDuty(value) != "":
			// It is one of Planlane's: renamed, or no longer needed.
			for id, job := range entries(want) {
				if _, hasID := entry(have, id.Value); hasID == nil && jobDuty(job) == jobDuty(value) {
					_, old = entry(before, id.Value)
					m.mergeKeys(id.Value, value, old, job)
					have = withEntry(have, id, value)
				}
			}
		case wanted == nil:
			if own := without(value, old); own != nil {
				added = append(added, key, own)
			}
		case key.Value == "steps":
			m.mergeSteps(wantKey.Line, value, old, wanted)
		case isSetting && sameValue(old, wanted) && !sameValue(value, wanted):
			start := wantKey.Line - 1
			text := m.encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key.Value}, value}}, wantKey.Column)
			// The line may start with a step's dash.
			m.edits = append(m.edits, lineEdit{start, start + 1, m.lines[start][:wantKey.Column-1] + strings.TrimLeft(text, " ")})
		default:
			m.mergeKeys(key.Value, value, old, wanted)
		}
	}
	if len(added) == 0 {
		return
	}
	at := m.endOf(want)
	if last := want.Content[len(want.Content)-2]; last.Value == "jobs" || last.Value == "steps" {
		at = last.Line - 1
	}
	m.edits = append(m.edits, lineEdit{at, at, m.encode(&yaml.Node{Kind: yaml.MappingNode, Content: added}, want.Column)})
}

// mergeSteps puts each of the user's steps after the generated step that it followed. keyLine is that of `steps:`.
func (m *merger) mergeSteps(keyLine int, have, before, want *yaml.Node) {
	unmatched := slices.DeleteFunc(slices.Clone(want.Content), m.isToolchain)
	at := keyLine
	hasOwnSetup := false
	for _, node := range resolved(have).Content {
		step := stepOf(node)
		isCounterpart := func(other *yaml.Node) bool { return stepOf(other).identity() == step.identity() }
		var old *yaml.Node
		if before != nil {
			if i := slices.IndexFunc(before.Content, isCounterpart); i >= 0 {
				old = before.Content[i]
			}
		}
		if i := slices.IndexFunc(unmatched, isCounterpart); i >= 0 {
			m.mergeKeys("steps", node, old, unmatched[i])
			at = m.endOf(unmatched[i])
			unmatched = slices.Delete(unmatched, i, i+1)
			continue
		}
		if old != nil || step.Duty() != "" || strings.HasPrefix(step.ID, "planlane-") {
			continue
		}
		if len(node.Content) > 0 && node.HeadComment == "" {
			// The parser gives the comment above an anchored step to its first key.
			node.HeadComment = node.Content[0].HeadComment
			node.Content[0].HeadComment = ""
		}
		place := m.pastSetupComment(at)
		hasOwnSetup = hasOwnSetup || place != at
		m.edits = append(m.edits, lineEdit{place, place, m.encode(&yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}}, want.Column)})
	}
	for _, node := range want.Content {
		if hasOwnSetup && m.isToolchain(node) {
			m.edits = append(m.edits, lineEdit{node.Line - 1, m.endOf(node), ""})
		}
	}
}

func (m *merger) isToolchain(node *yaml.Node) bool {
	step := stepOf(node)
	return slices.ContainsFunc(m.setup, func(s action.SetupStep) bool { return s.Uses == step.Uses && s.Run == step.Run })
}

// identity is the same for a generated step and for the user's copy of it, in whatever version.
func (s Step) identity() string {
	if s.Duty() != "" {
		return "Planlane " + s.Duty()
	}
	if strings.HasPrefix(s.ID, "planlane-") {
		return s.ID
	}
	name, _, _ := strings.Cut(s.Uses, "@")
	return strings.Join(strings.Fields(name+s.ID+s.Run+s.With["ref"]+s.With["name"]+s.With["pattern"]), "")
}

// pastSetupComment returns the line below that comment, if it is the next thing from this line on.
func (m *merger) pastSetupComment(line int) int {
	if !strings.HasPrefix(strings.TrimSpace(strings.Join(m.lines[line:], "")), ownSetupComment) {
		return line
	}
	for strings.TrimSpace(m.lines[line]) == "" {
		line++
	}
	for strings.HasPrefix(strings.TrimSpace(m.lines[line]), "#") {
		line++
	}
	return line
}

// endOf returns the line after a generated mapping.
func (m *merger) endOf(mapping *yaml.Node) int {
	end := mapping.Line
	for line := end; line < len(m.lines); line++ {
		if strings.TrimSpace(m.lines[line]) == "" {
			continue
		}
		if !strings.HasPrefix(m.lines[line], strings.Repeat(" ", mapping.Column-1)) {
			break
		}
		end = line + 1
	}
	return end
}

// encode writes the user's YAML at a column, less the comments that came with the generated file.
func (m *merger) encode(node *yaml.Node, column int) string {
	var encoded bytes.Buffer
	encoder := yaml.NewEncoder(&encoded)
	encoder.SetIndent(2)
	// What was parsed always encodes.
	_ = encoder.Encode(node)
	var text strings.Builder
	for line := range strings.Lines(encoded.String()) {
		switch trimmed := strings.TrimLeft(line, " "); {
		case trimmed == "\n":
			text.WriteString(line)
		case !strings.HasPrefix(trimmed, "# ") || !strings.Contains(m.generated, trimmed):
			text.WriteString(strings.Repeat(" ", column-1) + line)
		}
	}
	return text.String()
}

// rootOf is an empty node for what cannot be read, which has nothing to keep.
func rootOf(source []byte) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal(source, &document) != nil || len(document.Content) == 0 {
		return &yaml.Node{}
	}
	return document.Content[0]
}

func resolved(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// entries yields the keys and values of a mapping, and nothing for any other node.
func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node == nil || resolved(node).Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(resolved(node).Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

func entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for key, value := range entries(mapping) {
		if key.Value == name {
			return key, value
		}
	}
	return nil, nil
}

func withEntry(mapping, key, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: slices.Concat(resolved(mapping).Content, []*yaml.Node{key, value})}
}

// without returns what a value has beyond a generated one, or nil.
func without(value, generated *yaml.Node) *yaml.Node {
	if generated == nil {
		return value
	}
	var own []*yaml.Node
	for key, item := range entries(value) {
		if _, found := entry(generated, key.Value); found == nil && generated.Kind == yaml.MappingNode {
			own = append(own, key, item)
		}
	}
	if own == nil {
		return nil
	}
	return &yaml.Node{Kind: yaml.MappingNode, Content: own}
}

func sameValue(a, b *yaml.Node) bool {
	var first, second any
	return a != nil && b != nil && a.Decode(&first) == nil && b.Decode(&second) == nil && reflect.DeepEqual(first, second)
}

// stepOf is empty for a node that is no step.
func stepOf(node *yaml.Node) Step {
	var step Step
	_ = node.Decode(&step)
	return step
}

// jobDuty is that of the job's last use of Planlane, or "" for a job of the user's.
func jobDuty(node *yaml.Node) (duty string) {
	var job Job
	_ = node.Decode(&job)
	for _, step := range job.Steps {
		duty = cmp.Or(step.Duty(), duty)
	}
	return duty
}
