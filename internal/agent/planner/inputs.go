package planner

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/catalog/textfile"
	"planlane/engine/dialect"
	"planlane/engine/plan"
	"planlane/engine/planning"
)

// maxInputBytes bounds all that is put before a planner. Reviewers later read the same, and the plan.
const maxInputBytes = 512 << 10

// inputs are what a plan is made from.
type inputs struct {
	files   []input
	omitted []omission
	// mapIsCurrent is nil where there is no map, or its commit cannot be compared.
	mapIsCurrent *bool
}

type input struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	// IsBrief marks a document that serves as the brief.
	IsBrief bool `json:"brief,omitempty"`
	text    string
}

// omission is a stage that left no file. That alone does not show that it was left out on purpose.
type omission struct {
	Stage     string  `json:"stage"`
	OnPurpose *bool   `json:"on_purpose"`
	Reason    *string `json:"reason"`
}

func sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// gather loads the inputs, and all else that checking a plan will need.
func (s *session) gather() (*inputs, error) {
	names, err := s.inputPaths()
	if err != nil {
		return nil, err
	}
	wanted := slices.Clone(names)
	for name, kind := range s.Tree.Kinds {
		if kind == plan.Symlink {
			wanted = append(wanted, name)
		}
	}
	if err := s.Fetch(wanted); err != nil {
		return nil, err
	}

	in := &inputs{}
	brief := s.Beside(planning.BriefFile)
	size := 0
	if s.Brief != "" {
		in.files = append(in.files, input{Path: brief, SHA256: sum([]byte(s.Brief)), text: s.Brief})
	}
	for _, name := range slices.Concat(names, s.previousFiles()) {
		size += len(s.Tree.Content[name])
		if size > maxInputBytes {
			return nil, fmt.Errorf("%s takes the planner's inputs past %d KiB; shorten it, or split the work", name, maxInputBytes>>10)
		}
	}
	var skipped map[string]string
	documents := s.documents()
	for _, name := range names {
		content := s.Tree.Content[name]
		isDocument := slices.Contains(documents, name)
		read, err := s.readInput(in, name, isDocument || name == brief)
		if err != nil {
			return nil, err
		}
		in.files = append(in.files, input{Path: name, SHA256: sum(content), IsBrief: isDocument, text: read.Text})
		if name == brief {
			skipped = read.Skipped
		}
	}
	for _, stage := range dialect.Stages {
		switch reason, stated := skipped[stage.Name]; {
		case slices.Contains(names, s.Beside(stage.File)):
		case s.Path != planning.ThunderkitPlan:
			in.omitted = append(in.omitted, omission{stage.Name, new(true), new("the planner worked from the brief and the repository alone")})
		case stated:
			in.omitted = append(in.omitted, omission{stage.Name, new(true), &reason})
		default:
			in.omitted = append(in.omitted, omission{Stage: stage.Name})
		}
	}
	return in, nil
}

// documents are the files that serve as the brief: the one that was named, and those of the plan to revise.
func (s *session) documents() []string {
	var names []string
	if s.Document != "" {
		names = append(names, s.Document)
	}
	var previous struct{ Inputs []input }
	// A plan that Planlane did not write marks no input.
	_ = json.Unmarshal([]byte(textfile.Text(s.Tree.Content[s.Revises])), &previous)
	for _, in := range previous.Inputs {
		if in.IsBrief {
			names = append(names, in.Path)
		}
	}
	return names
}

// inputPaths returns the inputs that the repository holds, each a regular file inside it.
func (s *session) inputPaths() ([]string, error) {
	// missing holds the next step for each input that must be there.
	missing := map[string]string{}
	var names []string
	if s.Brief == "" && !s.InPlace() {
		names = append(names, s.Beside(planning.BriefFile))
	}
	if s.Path == planning.ThunderkitPlan && planning.IsThunderkit(s.Tree) {
		for _, stage := range dialect.Stages {
			names = append(names, s.Beside(stage.File))
		}
		names = append(names, config.ThunderkitPath)
		if len(s.documents()) == 0 {
			missing[s.Beside(planning.BriefFile)] = "write it, or run thunderkit's tk-grill"
		}
		missing[planning.ThunderkitMap] = "write it, or run thunderkit's tk-map"
		if s.Tree.Kinds[config.Path] == 0 && s.Tree.Kinds[config.LongPath] == 0 {
			missing[config.ThunderkitPath] = "bring the branch up to date with the one that holds it"
		}
	}
	if s.Previous != nil && !s.InPlace() {
		for _, name := range s.Previous.Plan.Inputs {
			names = append(names, name)
			missing[name] = "the plan was made from it, so restore it, or delete " + s.Path + " and its " + planning.SummaryFile + " to plan afresh"
		}
	}
	if s.Document != "" {
		names = append(names, s.Document)
	}

	var present []string
	for _, name := range plan.Distinct(names) {
		switch link := s.linkOnTheWayTo(name); {
		case !fs.ValidPath(name):
			return nil, fmt.Errorf("the input %.200q lies outside the repository; remove it from %s", name, s.Path)
		case link != "":
			return nil, fmt.Errorf("%s is a symlink or a submodule, which can lead out of the repository; put the input %s there as a regular file", link, name)
		case s.Tree.Kinds[name] == plan.File:
			present = append(present, name)
		case missing[name] != "":
			return nil, fmt.Errorf("the input %.200s is missing; %s", name, missing[name])
		}
	}
	return present, nil
}

func (s *session) linkOnTheWayTo(name string) string {
	for ; fs.ValidPath(name) && name != "."; name = path.Dir(name) {
		if kind := s.Tree.Kinds[name]; kind == plan.Symlink || kind == plan.Submodule {
			return name
		}
	}
	return ""
}

// previousFiles are those of the plan that is revised, less what it was made from.
func (s *session) previousFiles() []string {
	if s.Previous == nil {
		return nil
	}
	p := s.Previous.Plan
	return slices.DeleteFunc(slices.Clone(p.Sources), func(name string) bool { return slices.Contains(p.Inputs, name) })
}

func (s *session) readInput(in *inputs, name string, isBrief bool) (read dialect.Input, err error) {
	content := s.Tree.Content[name]
	switch {
	case isBrief:
		read, err = planning.ReadBrief(name, content)
	case path.Ext(name) != ".md":
		return dialect.Input{Text: textfile.Text(content)}, nil
	default:
		if read, err = dialect.ReadInput(content); err != nil {
			err = fmt.Errorf("%s cannot be read: %w", name, err)
		}
	}
	switch {
	case err != nil:
		return read, err
	case strings.TrimSpace(read.Text) == "":
		return read, fmt.Errorf("the input %s is empty; write it", name)
	case s.Previous != nil && !s.Previous.Plan.InputChanged && slices.Contains(s.Previous.Plan.Inputs, name):
		// It was current when the plan was made, and the plan's own lanes change what it describes.
		return read, nil
	case name == planning.ThunderkitMap && read.Commit != "":
		if in.mapIsCurrent, err = s.checkMap(read.Commit); err != nil {
			return read, err
		}
	}
	return read, s.checkFingerprints(name, read.Fingerprints)
}

func (s *session) checkMap(commit string) (current *bool, err error) {
	changed, known := s.ChangedSince(commit)
	if !known {
		s.Log("%s was made at %s, which this checkout lacks, so only its fingerprints can show that it is stale.", planning.ThunderkitMap, commit)
		return nil, nil
	}
	for _, name := range changed {
		if folder, _, _ := strings.Cut(name, "/"); !slices.Contains([]string{planning.ThunderkitFolder, ".omo", ".omh"}, folder) {
			return nil, fmt.Errorf("%s is stale: it was made at %s, and %.200s has changed since; refresh it", planning.ThunderkitMap, commit, name)
		}
	}
	return new(true), nil
}

// checkFingerprints passes over a name that is no file here, which may be a package's or a download's.
func (s *session) checkFingerprints(name string, prints []dialect.Fingerprint) error {
	prints = slices.DeleteFunc(prints, func(f dialect.Fingerprint) bool { return s.Tree.Kinds[f.Path] != plan.File })
	paths := make([]string, len(prints))
	for i, f := range prints {
		paths[i] = f.Path
	}
	if err := s.Fetch(slices.Compact(slices.Sorted(slices.Values(paths)))); err != nil {
		return err
	}
	for _, f := range prints {
		if content := s.Tree.Content[f.Path]; len(content) <= plan.MaxFileBytes && !dialect.MatchesDigest(content, f.SHA256) {
			return fmt.Errorf("%s is stale: %s no longer has the SHA-256 on its line %d; refresh it", name, f.Path, f.Line)
		}
	}
	return nil
}
