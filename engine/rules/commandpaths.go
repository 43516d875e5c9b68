package rules

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planlane/engine/plan"
	"planlane/engine/plan/scope"
)

// commandPaths says whether the folders and programs that commands name can exist.
type commandPaths struct {
	layout *scope.Layout
	// made holds each path that a lane lists, with the folders above it. It is
	// true for a folder in which a glob could make anything.
	made map[scope.Pattern]bool
	// hasSetup is set when the config's setup may install or build programs.
	hasSetup bool
	// anything is set once a lane has been met that lists no files.
	anything bool
}

func (s *subject) newCommandPaths() *commandPaths {
	c := &commandPaths{layout: s.layout, made: map[scope.Pattern]bool{}, hasSetup: len(s.cfg.Setup) > 0}
	for id := range s.index.Len() {
		c.note(string(s.index.Pattern(scope.ID(id))))
	}
	return c
}

func (c *commandPaths) note(name string) {
	isOpen := false
	for !scope.Pattern(name).IsLiteral() {
		name = path.Dir(name)
		isOpen = true
	}
	for {
		wasOpen, seen := c.made[scope.Pattern(name)]
		c.made[scope.Pattern(name)] = wasOpen || isOpen
		if seen || name == "." {
			return
		}
		name = path.Dir(name)
		isOpen = false
	}
}

func (c *commandPaths) canExist(name string) bool {
	pattern := scope.Literal(name)
	if _, made := c.made[pattern]; made || name == "." || c.layout.Exists(pattern) {
		return true
	}
	for name = string(pattern); name != "."; {
		name = path.Dir(name)
		if c.made[scope.Pattern(name)] || c.layout.IsLink(scope.Pattern(name)) {
			return true
		}
	}
	return false
}

// firstAbsent names the first folder or program of a lane's scripts that cannot
// exist, if any. Call it for each lane in the plan's order.
func (c *commandPaths) firstAbsent(lane *plan.Lane, scripts []*syntax.File) string {
	writesAnything := lane.Unscoped() && !lane.Done && !lane.Manual
	c.anything = c.anything || writesAnything
	if c.anything {
		return ""
	}
	walk := pathWalk{commandPaths: c, mayBeBuilt: c.hasSetup}
	for _, script := range scripts {
		walk.folder = "."
		for node := range syntax.Preorder(script) {
			call, ok := node.(*syntax.CallExpr)
			if !ok || len(call.Args) == 0 {
				continue
			}
			words, _ := fixedWords(call.Args[:min(len(call.Args), 3)])
			if absent := walk.step(words); absent != "" {
				return absent
			}
		}
	}
	return ""
}

// interpreters take a script as their first argument.
var interpreters = []string{"bash", "sh", "python", "python3", "node", "ruby"}

// pathWalk follows the commands of one lane.
type pathWalk struct {
	*commandPaths
	// folder is where the script is, or "" if that cannot be told.
	folder string
	// mayBeBuilt is set once something has run that may have made a folder or a program.
	mayBeBuilt bool
}

// step takes a command's first three words, and names the one that cannot exist.
func (w *pathWalk) step(words []string) string {
	if words[0] == "cd" && len(words) == 2 {
		found := w.find(words[1])
		if !found && !w.mayBeBuilt {
			return "folder " + quote(words[1])
		}
		w.folder = w.resolve(words[1])
		if !found {
			w.folder = ""
		}
		return ""
	}
	entersFolder := len(words) == 3 && (words[1] == "-C" || words[1] == "--prefix") && !slices.Contains([]string{"grep", "rg"}, words[0])
	if entersFolder && !w.mayBeBuilt && !w.find(words[2]) {
		return "folder " + quote(words[2])
	}
	program := words[0]
	runsScript := len(words) > 1 && slices.Contains(interpreters, program) && path.Ext(words[1]) != "" && !strings.HasPrefix(words[1], "-")
	if runsScript {
		program = words[1]
	}
	// A build makes programs, but it does not write scripts.
	mayBeBuilt := w.mayBeBuilt && path.Ext(program) != ".sh"
	w.mayBeBuilt = true
	isFile := runsScript || strings.Contains(program, "/")
	if isFile && !mayBeBuilt && !w.find(program) {
		return "program " + quote(program)
	}
	return ""
}

// resolve returns a path from the root, or "" for one that cannot be judged.
func (w *pathWalk) resolve(name string) string {
	isExpanded := name == "" || name == "-" || strings.ContainsAny(name, `~*?{\`)
	if w.folder == "" || isExpanded || path.IsAbs(name) {
		return ""
	}
	if resolved := path.Join(w.folder, name); fs.ValidPath(resolved) && len(resolved) <= scope.MaxPathBytes {
		return resolved
	}
	return ""
}

// find also looks from the root, where a script is again after "(cd web && make)".
func (w *pathWalk) find(name string) bool {
	resolved := w.resolve(name)
	if resolved == "" || w.canExist(resolved) {
		return true
	}
	fromRoot := path.Clean(name)
	if w.folder != "." && fs.ValidPath(fromRoot) && w.canExist(fromRoot) {
		w.folder = "."
		return true
	}
	return false
}
