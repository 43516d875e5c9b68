package planner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/catalog/textfile"
	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/internal/agent/planner/native"
)

// draft is the part of plan.json that a planner writes.
type draft struct {
	Goal        string     `json:"goal"`
	Criteria    []string   `json:"criteria,omitempty"`
	Constraints []string   `json:"constraints,omitempty"`
	NonGoals    []string   `json:"non_goals,omitempty"`
	Interfaces  []string   `json:"interfaces,omitempty"`
	Layers      []layer    `json:"layers"`
	Entangled   []entangle `json:"entangled,omitempty"`
	Blockers    []string   `json:"blockers,omitempty"`
}

type layer struct {
	Layer int `json:"layer"`
	// Lanes are left as written. The plan check is their one reader.
	Lanes []json.RawMessage `json:"lanes"`
}

// entangle names lanes that must run one after the other.
type entangle struct {
	Lanes []string `json:"lanes"`
	Why   string   `json:"why"`
}

// document is plan.json: the draft, what it was made from, and by whom. A planner has a say only in the draft.
type document struct {
	draft
	Inputs        []input    `json:"inputs"`
	OmittedStages []omission `json:"omitted_stages"`
	BaseCommit    *string    `json:"base_commit"`
	MapIsCurrent  *bool      `json:"map_is_current"`
	Guidance      string     `json:"guidance,omitempty"`
	Revises       string     `json:"revises,omitempty"`
	native.Provenance
}

// newDocument returns all of plan.json but the draft.
func (s *session) newDocument(artifact *native.Artifact) document {
	doc := document{
		Inputs: append([]input{}, s.inputs.files...), OmittedStages: append([]omission{}, s.inputs.omitted...),
		MapIsCurrent: s.inputs.mapIsCurrent, Guidance: s.Guidance,
		Provenance: s.Route.Provenance(s.Config, s.Host, s.observed, artifact),
	}
	if s.Commit != "" {
		doc.BaseCommit = &s.Commit
	}
	if s.Previous != nil {
		doc.Revises = s.Previous.Plan.Digest
	}
	return doc
}

// maxReplyBytes is what a reviewer can still read beside the inputs.
const maxReplyBytes = 1 << 20

// maxObjectStarts keeps the search linear in the reply's length.
const maxObjectStarts = 20

var objectStart = regexp.MustCompile("(?m)(?:^|[:`]|json) *(\\{)\\s*\"")

// decodeAnswer reads the JSON object that ends a model's text, after any prose and within any fence.
func decodeAnswer(text string, into any) error {
	if len(text) > maxReplyBytes {
		return faultf("the answer is longer than %d MiB", maxReplyBytes>>20)
	}
	text = strings.ToValidUTF8(strings.TrimRight(text, "` \t\r\n"), "\uFFFD")
	var first error
	for _, at := range objectStart.FindAllStringSubmatchIndex(text, maxObjectStarts) {
		err := json.Unmarshal([]byte(text[at[2]:]), into)
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return faultf("%q in the answer is a JSON %s, which the format does not have there", mistyped.Field, mistyped.Value)
		} else if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return faultf("the answer does not end with a valid JSON object: %w", cmp.Or(first, errors.New("it holds none")))
}

// composeLanes returns plan.json, PLAN.md and the files that they were made from, where those are new.
func (s *session) composeLanes(answer *proposal) (map[string][]byte, error) {
	doc := s.newDocument(answer.native)
	if err := decodeAnswer(answer.text, &doc.draft); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(doc.Layers, func(l layer) bool { return len(l.Lanes) > 0 }) && len(doc.Blockers) > 0 {
		return nil, fmt.Errorf("the planner could make no lanes: %s", catalog.Redact(strings.Join(doc.Blockers, "; ")))
	}
	if strings.TrimSpace(doc.Goal) == "" || len(doc.Layers) == 0 {
		return nil, faultf(`the answer needs a "goal" and "layers"`)
	}
	if answer.native == nil && s.repeats(doc.draft) {
		return nil, faultf("nothing in the plan changed")
	}
	files := map[string][]byte{}
	if s.Brief != "" {
		files[s.Beside(planning.BriefFile)] = []byte(s.Brief)
	}
	if answer.native != nil {
		maps.Copy(files, answer.native.Files)
	}

	// PLAN.md tells what the check found, so the lanes are checked first beside an empty one.
	summary := s.Beside(planning.SummaryFile)
	files[s.Path] = encode(doc)
	files[summary] = nil
	report, err := s.Check(s.Tree, s.Config, asChanges(files))
	if err != nil {
		return nil, fault{err}
	}
	serial, err := serialWork(report.Plan, doc.Entangled)
	files[summary] = []byte(render(doc, report, serial))
	return files, err
}

// repeats is true of lanes that are those of the plan to revise. With new provenance alone they would be reviewed afresh.
// Sound lanes may stay where it is the inputs' digests or PLAN.md that must be written again.
func (s *session) repeats(answer draft) bool {
	if s.Previous == nil || planning.IsStale(s.Previous) {
		return false
	}
	drifted := slices.ContainsFunc(s.Previous.Findings, func(f plan.Finding) bool { return f.Rule == "plan-drift" })
	var previous draft
	err := json.Unmarshal([]byte(textfile.Text(s.Tree.Content[s.Revises])), &previous)
	return err == nil && !drifted && bytes.Equal(encode(previous), encode(answer))
}

func encode(doc any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	// Every part of it came from valid JSON, or is a plain value.
	_ = encoder.Encode(doc)
	return b.Bytes()
}

var plainID = regexp.MustCompile(`^[\pL\d](?:[\pL\d_.-]{0,78}[\pL\d])?$`)

// serialWork checks what the planner calls entangled, and adds the lanes that write a file in turn.
func serialWork(p *plan.Plan, declared []entangle) ([]entangle, error) {
	layerOf := map[string]int{}
	explained := map[string]bool{}
	for _, lane := range p.Lanes {
		if !plainID.MatchString(lane.ID) {
			return nil, faultf("the id %.80q is not a short name of letters, digits and dashes", lane.ID)
		}
		layerOf[lane.ID] = *lane.DeclaredWave
	}
	for _, group := range declared {
		inLayer := map[int]string{}
		for _, id := range group.Lanes {
			layer, exists := layerOf[id]
			switch other := inLayer[layer]; {
			case !exists:
				return nil, faultf(`"entangled" names %.80q, which is no lane`, id)
			case other != "" && other != id:
				return nil, faultf("lanes %s and %s are entangled, but would run side by side in layer %d", other, id, layer)
			}
			inLayer[layer] = id
			explained[id] = true
		}
	}
	serial := slices.Clone(declared)
	lastWriter := map[string]string{}
	for _, lane := range p.Lanes {
		for _, file := range lane.Files {
			if earlier := lastWriter[file]; earlier != "" && layerOf[earlier] != layerOf[lane.ID] && !explained[lane.ID] {
				serial = append(serial, entangle{[]string{earlier, lane.ID}, "both write " + file})
				explained[lane.ID] = true
			}
			lastWriter[file] = lane.ID
		}
	}
	return serial, nil
}

// composeEdits returns the files of a plan in another format, with the planner's edits.
func (s *session) composeEdits(answer *proposal) (map[string][]byte, error) {
	var reply struct {
		Edits []struct{ Path, Old, New string }
	}
	if err := decodeAnswer(answer.text, &reply); err != nil {
		return nil, err
	}
	const maxEdits = 500
	if len(reply.Edits) > maxEdits {
		return nil, faultf("there are more than %d edits", maxEdits)
	}
	files := map[string][]byte{}
	sources := s.previousFiles()
	for i, edit := range reply.Edits {
		if !slices.Contains(sources, edit.Path) {
			return nil, faultf("edit %d is to %.200q, which is not one of the plan's files", i+1, edit.Path)
		}
		content, edited := files[edit.Path]
		if !edited {
			content = s.Tree.Content[edit.Path]
		}
		var err error
		if files[edit.Path], err = dialect.Replace(content, edit.Old, edit.New); err != nil {
			return nil, faultf("edit %d cannot be made: %w", i+1, err)
		}
	}
	return files, nil
}

func asChanges(files map[string][]byte) []ledger.Change {
	var changes []ledger.Change
	for _, name := range slices.Sorted(maps.Keys(files)) {
		changes = append(changes, ledger.Change{Path: name, Mode: ledger.ModeFile, Content: files[name]})
	}
	return changes
}
