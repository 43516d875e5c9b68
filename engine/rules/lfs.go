package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitattributes"

	"planlane/engine/plan"
	"planlane/engine/plan/scope"
)

const attributesFile = ".gitattributes"

// maxFilterMatches bounds the work for one tree. Past it, an LFS path is refused only once a lane has written it.
const maxFilterMatches = 2_000_000

// lfsPaths knows which paths Git LFS stores, by the tree's own attributes.
type lfsPaths struct {
	tree *plan.Tree
	// filters holds, by folder, the lines of its attributes that set or unset a filter, last first.
	filters map[string][]filterLine
	matches int
	// sizes holds, by folder, the length of those lines' patterns together.
	sizes map[string]int
}

type filterLine struct {
	pattern gitattributes.Pattern
	isLFS   bool
}

func newLFSPaths(tree *plan.Tree) *lfsPaths {
	return &lfsPaths{tree: tree, filters: map[string][]filterLine{}, sizes: map[string]int{}}
}

// holds lets the nearest folder's last matching line decide, as git does.
func (l *lfsPaths) holds(file string) bool {
	if _, err := scope.Parse(file); err != nil || strings.HasSuffix(file, "/") {
		return false
	}
	file = path.Clean(file)
	for folder := file; folder != "."; {
		folder = path.Dir(folder)
		lines := l.filtersIn(folder)
		l.matches += len(lines) + l.sizes[folder]*len(file)/128
		if len(lines) == 0 || l.matches > maxFilterMatches {
			continue
		}
		below := strings.Split(strings.TrimPrefix(file, folder+"/"), "/")
		for _, line := range lines {
			if line.pattern.Match(below) {
				return line.isLFS
			}
		}
	}
	return false
}

func (l *lfsPaths) filtersIn(folder string) []filterLine {
	name := path.Join(folder, attributesFile)
	lines, known := l.filters[folder]
	if known || l.tree.Kinds[name] != plan.File {
		return lines
	}
	for text := range strings.Lines(string(l.tree.Content[name])) {
		if !strings.Contains(text, "filter") {
			continue
		}
		line, err := gitattributes.ParseAttributesLine(text, nil, false)
		// Git passes over a bad line, and matches no file with a pattern that ends in a slash.
		if err != nil || strings.HasSuffix(line.Name, "/") {
			continue
		}
		for _, attribute := range line.Attributes {
			if attribute.Name() == "filter" {
				lines = append(lines, filterLine{line.Pattern, attribute.Value() == "lfs"})
				l.sizes[folder] += len(line.Name)
			}
		}
	}
	slices.Reverse(lines)
	l.filters[folder] = lines
	return lines
}

// unreadAttributes returns the files of attributes that bear on the plans and are not loaded.
func unreadAttributes(tree *plan.Tree, plans []*plan.Plan) []string {
	var unread []string
	seen := map[string]bool{}
	look := func(file string) {
		for folder := path.Dir(file); !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			name := path.Join(folder, attributesFile)
			if _, loaded := tree.Content[name]; !loaded && tree.Kinds[name] == plan.File {
				unread = append(unread, name)
			}
		}
	}
	for _, p := range plans {
		for _, lane := range p.Lanes {
			for _, file := range lane.Files {
				look(file[:min(len(file), scope.MaxPathBytes)])
			}
		}
	}
	return unread
}
