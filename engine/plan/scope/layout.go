package scope

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
)

// Layout is what a repository's tree adds to the meaning of a written path:
// which names are directories, where symlinks lead, and which lock files exist.
type Layout struct {
	files, dirs map[Pattern]bool
	links       *links
	matched     map[Pattern]bool
}

// NewLayout takes every path of a tree, and those of them that are symlinks.
// target returns a symlink's content, or false if that is not at hand.
func NewLayout(paths, symlinks []string, target func(link string) (string, bool)) *Layout {
	l := &Layout{files: make(map[Pattern]bool, len(paths)), dirs: map[Pattern]bool{"": true}, matched: map[Pattern]bool{}}
	for _, name := range paths {
		file := Literal(name)
		l.files[file] = true
		for dir := file.parent(); !l.dirs[dir]; dir = dir.parent() {
			l.dirs[dir] = true
		}
	}
	l.links = newLinks(symlinks, target, l.dirs)
	return l
}

// Resolve returns what a lane can write by naming this path: the path itself,
// a directory's contents, and whatever they reach through symlinks.
func (l *Layout) Resolve(written string) ([]Pattern, error) {
	p, err := Parse(written)
	if err != nil {
		return nil, err
	}
	if !l.links.spent.spend(walkCost(p)) {
		return nil, ErrTooComplex
	}
	if l.dirs[p] {
		p = p.beneath()
	}
	return l.links.through(p)
}

// Region returns what an entry in the config covers. Unlike a lane's path, it
// takes in whatever is beneath it, unless it plainly names files.
func (l *Layout) Region(written string) ([]Pattern, error) {
	p, err := Parse(written)
	if err != nil {
		return nil, err
	}
	roots := []Pattern{p}
	last := path.Base(string(p))
	namesFiles := l.files[p] || !Pattern(last).IsLiteral() && strings.Contains(last[1:], ".")
	if !namesFiles && last != "**" {
		roots = append(roots, p.beneath())
	}
	var region []Pattern
	for _, root := range roots {
		reached, err := l.links.through(root)
		// A link that leaves the repository adds nothing inside it.
		if err != nil && !errors.Is(err, ErrOutside) {
			return nil, err
		}
		region = append(region, reached...)
	}
	slices.Sort(region)
	return slices.Compact(region), nil
}

// Exists reports whether p is a file or directory of the tree.
func (l *Layout) Exists(p Pattern) bool { return l.files[p] || l.dirs[p] }

// Unread lists the symlinks that were met so far, and whose targets are still not at hand.
func (l *Layout) Unread() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.links.unread)), func(link string) bool {
		_, known := l.links.target(link)
		return known
	})
}

// Spent returns the steps that have gone into the layout and its indexes.
func (l *Layout) Spent() int { return int(l.links.spent) }

// IsLink reports whether p is a symlink of the tree.
func (l *Layout) IsLink(p Pattern) bool {
	node := l.links.nodes[p]
	return node != nil && node.link != ""
}

// Holds reports whether p matches a file or directory of the tree. The answer for a glob is kept.
func (l *Layout) Holds(p Pattern) bool {
	if p.IsLiteral() {
		return l.Exists(p)
	}
	holds, known := l.matched[p]
	if known {
		return holds
	}
	start := head(string(p))
	for file := range l.files {
		if strings.HasPrefix(string(file), strings.TrimSuffix(start, "/")) && p.intersects(file) {
			holds = true
			break
		}
	}
	l.matched[p] = holds
	return holds
}
