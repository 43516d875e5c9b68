package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
	"planlane/engine/plan/scope"
)

// protectedPaths control workflows, Planlane or an agent CLI, so a lane that
// writes them could change how it is itself run or judged.
var protectedPaths = append([]string{".github", config.ThunderkitPath}, catalog.HarnessSettings()...)

// scopes is every path that the plan and the config name, resolved in the tree.
type scopes struct {
	layout *scope.Layout
	index  scope.Index
	// claims and unusable are indexed by lane.
	claims   [][]claim
	unusable [][]unusableFile
	// frozen and protected give the entry that each of their scopes comes from.
	frozen, protected map[scope.ID]string
	allowed, sources  []scope.Pattern
	// refusal is why overlap cannot be decided, if it cannot.
	refusal error
}

// claim is one thing that a lane can write.
type claim struct {
	id scope.ID
	// file is the index of the entry of the lane's Files that it comes from.
	file int32
	via  route
}

// route says how an entry of Files leads to a claim.
type route uint8

const (
	asWritten route = iota
	viaSymlink
	viaManifest
	// viaNumber claims a number in a folder of numbered files, and no path.
	viaNumber
)

type unusableFile struct {
	file  int
	cause error
}

func (r *repository) resolveScopes(p *plan.Plan, cfg *config.Config) *scopes {
	s := &scopes{layout: r.layout, index: r.layout.NewIndex(), claims: make([][]claim, len(p.Lanes)), unusable: make([][]unusableFile, len(p.Lanes))}
	for lane := range p.Lanes {
		for file, written := range p.Lanes[lane].Files {
			s.resolve(lane, file, written)
		}
	}
	s.frozen, s.protected = s.indexed(cfg.FrozenPaths), s.indexed(protectedPaths)
	for _, entry := range cfg.AllowProtected {
		s.allowed = append(s.allowed, s.region(entry)...)
	}
	for _, source := range slices.Concat(p.Sources, p.Records) {
		s.sources = append(s.sources, scope.Literal(source))
	}
	for _, glob := range p.Traits.FolderGlobs {
		s.sources = append(s.sources, scope.Pattern(path.Join(string(scope.Literal(p.Path)), glob)))
	}
	return s
}

func layoutOf(tree *plan.Tree) *scope.Layout {
	var symlinks []string
	paths := slices.AppendSeq(make([]string, 0, len(tree.Kinds)), maps.Keys(tree.Kinds))
	for name, kind := range tree.Kinds {
		switch kind {
		case plan.Symlink:
			symlinks = append(symlinks, name)
		case plan.Submodule:
			paths = append(paths, name+"/.git")
		}
	}
	return scope.NewLayout(paths, symlinks, func(link string) (string, bool) {
		target, loaded := tree.Content[link]
		return string(target), loaded
	})
}

func (s *scopes) resolve(lane, file int, written string) {
	patterns, err := s.layout.Resolve(written)
	if errors.Is(err, scope.ErrTooComplex) {
		s.refusal = err
		return
	}
	if err != nil {
		s.unusable[lane] = append(s.unusable[lane], unusableFile{file, err})
		return
	}
	for i, pattern := range patterns {
		via := asWritten
		if i > 0 {
			via = viaSymlink
		}
		s.claims[lane] = append(s.claims[lane], claim{s.index.Add(pattern), int32(file), via})
		if number := numberOf(pattern); number != "" && !s.layout.Exists(pattern) {
			s.claims[lane] = append(s.claims[lane], claim{s.index.Add(number), int32(file), viaNumber})
		}
		for _, lock := range s.layout.Locks(pattern) {
			s.claims[lane] = append(s.claims[lane], claim{s.index.Add(lock), int32(file), viaManifest})
		}
	}
}

// region resolves an entry of the config. If it cannot, the check fails: the
// entry may be all that keeps a lane from a path.
func (s *scopes) region(entry string) []scope.Pattern {
	alternatives, err := scope.ExpandBraces(entry)
	var region []scope.Pattern
	for _, alternative := range alternatives {
		patterns, failure := s.layout.Region(alternative)
		region = append(region, patterns...)
		err = cmp.Or(err, failure)
	}
	if errors.Is(err, scope.ErrTooComplex) {
		s.refusal = err
	} else if err != nil {
		s.refusal = fmt.Errorf("the config's %.80s %w", entry, err)
	}
	return region
}

func (s *scopes) indexed(entries []string) map[scope.ID]string {
	origins := map[scope.ID]string{}
	for _, entry := range entries {
		for _, pattern := range s.region(entry) {
			origins[s.index.Add(pattern)] = entry
		}
	}
	return origins
}

// link finds the overlaps. It returns nil, and sets refusal, if it cannot.
func (s *scopes) link() *schedule.Writes {
	if s.refusal == nil {
		s.refusal = s.index.Link()
	}
	if s.refusal != nil {
		return nil
	}
	ids := make([][]scope.ID, len(s.claims))
	for lane, claims := range s.claims {
		ids[lane] = make([]scope.ID, len(claims))
		for i, c := range claims {
			ids[lane][i] = c.id
		}
	}
	writes := schedule.NewWrites(&s.index, ids)
	if !s.index.Spend(writes.Steps()) {
		s.refusal = scope.ErrTooComplex
		return nil
	}
	return writes
}

// reaching maps each scope that overlaps one of these to that one's entry.
func (s *scopes) reaching(origins map[scope.ID]string) map[scope.ID]string {
	reached := map[scope.ID]string{}
	for _, id := range slices.Sorted(maps.Keys(origins)) {
		for _, other := range s.index.Neighbours(id) {
			reached[other] = origins[id]
		}
	}
	maps.Copy(reached, origins)
	return reached
}

func (s *scopes) access(lanes []plan.Lane) plan.Access {
	access := plan.Access{
		Lanes: make(map[string][]scope.Pattern, len(lanes)), Plan: s.sources,
		Frozen: s.patterns(s.frozen), Protected: s.patterns(s.protected), Allowed: s.allowed,
	}
	for i, claims := range s.claims {
		patterns := make([]scope.Pattern, 0, len(claims))
		for _, c := range claims {
			if c.via != viaNumber {
				patterns = append(patterns, s.index.Pattern(c.id))
			}
		}
		if lanes[i].Unscoped() {
			patterns = []scope.Pattern{scope.Everything}
		}
		access.Lanes[lanes[i].ID] = patterns
	}
	return access
}

func (s *scopes) patterns(origins map[scope.ID]string) []scope.Pattern {
	var patterns []scope.Pattern
	for _, id := range slices.Sorted(maps.Keys(origins)) {
		patterns = append(patterns, s.index.Pattern(id))
	}
	return patterns
}

// describe names a claim as the plan writes it, and says where that leads.
func (s *scopes) describe(lane *plan.Lane, c claim) string {
	written := lane.Files[c.file]
	switch c.via {
	case viaSymlink:
		return s.index.Pattern(c.id).String() + " (through a symlink, as " + written + ")"
	case viaManifest:
		return s.index.Pattern(c.id).String() + " (the lock file of " + written + ")"
	}
	return written
}

// fileLine is the line that names one of a lane's Files.
func fileLine(lane *plan.Lane, file int) int {
	if file < len(lane.FileLines) {
		return lane.FileLines[file]
	}
	return lane.Line
}
