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

// maxFilterMatches bounds the work for one plan. Past it, an LFS path is refused only once a lane has written it.
const maxFilterMatches = 2_000_000

// lfsPaths knows which paths Git LFS stores, by the tree's own attributes.
type lfsPaths struct {
	tree *plan.Tree
	// filters holds, by folder, the lines of its attributes that set or unset a filter, last first.
	filters map[string][]filterLine
	matches int
	// unread lists the files of attributes that were needed and not loaded.
	unread []string
}

type filterLine struct {
	pattern gitattributes.Pattern
	isLFS   bool
}

func newLFSPaths(tree *plan.Tree) *lfsPaths {
	return &lfsPaths{tree: tree, filters: map[string][]filterLine{}}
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
		l.matches += len(lines)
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
	content, loaded := l.tree.Content[name]
	if !loaded {
		l.unread = append(l.unread, name)
	}
	for text := range strings.Lines(string(content)) {
		line, err := gitattributes.ParseAttributesLine(text, nil, false)
		// Git passes over a bad line, and matches no file with a pattern that ends in a slash.
		if err != nil || strings.HasSuffix(line.Name, "/") {
			continue
		}
		for _, attribute := range line.Attributes {
			if attribute.Name() == "filter" {
				lines = append(lines, filterLine{line.Pattern, attribute.Value() == "lfs"})
			}
		}
	}
	slices.Reverse(lines)
	l.filters[folder] = lines
	return lines
}

// unreadAttributes returns the files of attributes that bear on a plan and are not loaded.
func unreadAttributes(tree *plan.Tree, p *plan.Plan) []string {
	lfs := newLFSPaths(tree)
	for _, lane := range p.Lanes {
		for _, file := range lane.Files {
			lfs.holds(file)
		}
	}
	return lfs.unread
}
