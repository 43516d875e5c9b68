package scope

import (
	"fmt"
	"slices"
	"strings"
)

// maxHops is Linux's limit on the symlinks followed for one path.
const maxHops = 40

// links is a trie of a tree's symlinks.
type links struct {
	root   *linkNode
	nodes  map[Pattern]*linkNode
	dirs   map[Pattern]bool
	target func(link string) (string, bool)
	unread map[string]bool
	spent  budget
}

// linkNode is a symlink, or a directory that has one beneath it.
type linkNode struct {
	path     Pattern
	segment  string
	children []*linkNode
	// link is the symlink's path as the tree spells it, and "" for a directory.
	link string
}

// ending says how following a symlink ended.
type ending uint8

const (
	inside ending = iota
	outside
	// nowhere is a loop, or a target that is not at hand.
	nowhere
)

func newLinks(symlinks []string, target func(string) (string, bool), dirs map[Pattern]bool) *links {
	l := &links{root: &linkNode{}, dirs: dirs, target: target, unread: map[string]bool{}}
	l.nodes = map[Pattern]*linkNode{"": l.root}
	for _, link := range slices.Sorted(slices.Values(symlinks)) {
		l.add(Literal(link)).link = link
	}
	return l
}

func (l *links) add(p Pattern) *linkNode {
	node := l.nodes[p]
	if node == nil {
		parent := l.add(p.parent())
		node = &linkNode{path: p, segment: strings.TrimPrefix(string(p[len(parent.path):]), "/")}
		parent.children = append(parent.children, node)
		l.nodes[p] = node
	}
	return node
}

// follow returns the real path that a symlink leads to.
func (l *links) follow(node *linkNode, hops *int) (Pattern, ending) {
	target, known := l.target(node.link)
	if !known {
		l.unread[node.link] = true
		return "", nowhere
	}
	*hops++
	if *hops > maxHops || len(target) > MaxPathBytes {
		return "", nowhere
	}
	if absolute.MatchString(target) {
		return "", outside
	}
	at := node.path.parent()
	for segment := range strings.SplitSeq(string(Literal(target)), "/") {
		l.spent.spend(1 + len(at)/64)
		switch segment {
		case "", ".":
		case "..":
			if at == "" {
				return "", outside
			}
			at = at.parent()
		default:
			at = at.join(Pattern(segment))
			if next := l.nodes[at]; next != nil && next.link != "" {
				var end ending
				at, end = l.follow(next, hops)
				if end != inside {
					return "", end
				}
			}
		}
	}
	return at, inside
}

// through returns p and what p reaches through symlinks. It fails if a symlink
// that p names, rather than one that a wildcard happens on, leads outside.
func (l *links) through(p Pattern) ([]Pattern, error) {
	if len(l.root.children) == 0 {
		return []Pattern{p}, nil
	}
	w := linkWalk{links: l, segments: p.segments(nil), seen: map[linkStep]bool{}, found: []Pattern{p}}
	w.visit(l.root, 0, true)
	l.spent.spend(keepCost * (len(w.found) - 1))
	return w.found, w.err
}

// linkWalk matches one pattern against the trie.
type linkWalk struct {
	*links
	segments []string
	seen     map[linkStep]bool
	found    []Pattern
	err      error
}

type linkStep struct {
	node *linkNode
	used int
}

// visit goes on from a node that the first used segments have matched. named
// is set if none of them was a wildcard.
func (w *linkWalk) visit(node *linkNode, used int, named bool) {
	step := linkStep{node, used}
	if node == nil || w.seen[step] || w.err != nil {
		return
	}
	w.seen[step] = true
	switch {
	case !w.spent.spend(3 + len(node.path)/32):
		w.err = ErrTooComplex
	case node.link != "":
		w.cross(node, used, named)
	case used == len(w.segments):
	case w.segments[used] == "**":
		w.visit(node, used+1, false)
		for _, child := range node.children {
			w.visit(child, used, false)
		}
	case Pattern(w.segments[used]).IsLiteral():
		w.visit(w.nodes[node.path.join(Pattern(w.segments[used]))], used+1, named)
	default:
		for _, child := range node.children {
			if !w.spent.spend(meetCost(Pattern(w.segments[used]), Pattern(child.segment))) {
				w.err = ErrTooComplex
				return
			}
			if segmentsMeet(w.segments[used], child.segment) {
				w.visit(child, used+1, false)
			}
		}
	}
}

// cross carries the rest of the pattern over to where a symlink leads.
func (w *linkWalk) cross(node *linkNode, used int, named bool) {
	var hops int
	target, end := w.follow(node, &hops)
	rest := w.segments[used:]
	if end == outside && named {
		w.err = fmt.Errorf("%w through the symlink %s", ErrOutside, node.link)
	}
	if end != inside {
		return
	}
	whole := !slices.ContainsFunc(rest, func(segment string) bool { return segment != "**" })
	switch {
	case w.dirs[target] && len(rest) == 0:
		// A directory that is named stands for its contents. One that * matches does not.
		if named {
			w.found = append(w.found, target.beneath())
		}
	case w.dirs[target] && whole:
		w.found = append(w.found, target.beneath())
	case whole:
		w.found = append(w.found, target)
	case w.dirs[target] || rest[0] != "**":
		w.found = append(w.found, target.join(Pattern(strings.Join(rest, "/"))))
	}
	w.visit(w.nodes[target], used, named)
}
