package gh

import (
	"encoding/hex"
	"iter"
	"strings"
)

const (
	modeDirectory = "40000"
	idBytes       = 20
)

// Entry is a file, symlink or submodule in a commit.
type Entry struct{ Mode, SHA string }

// Directory is one directory's entries, encoded as git hashes them. It takes about 35 bytes for each.
type Directory string

// child is an entry of a Directory. Its id is in bytes, not hex.
type child struct{ mode, name, id string }

func (c child) sha() string { return hex.EncodeToString([]byte(c.id)) }

func (c child) isDirectory() bool { return c.mode == modeDirectory }

func appendChild(encoded []byte, mode, name, sha string) []byte {
	// The fixed size keeps a malformed id from shifting the entries after it.
	var id [idBytes]byte
	_, _ = hex.Decode(id[:], []byte(sha[:min(len(sha), 2*idBytes)]))
	encoded = append(append(encoded, strings.TrimPrefix(mode, "0")...), ' ')
	return append(append(append(encoded, name...), 0), id[:]...)
}

func (d Directory) children() iter.Seq[child] {
	return func(yield func(child) bool) {
		for rest := string(d); rest != ""; rest = rest[idBytes:] {
			var c child
			c.mode, rest, _ = strings.Cut(rest, " ")
			c.name, rest, _ = strings.Cut(rest, "\x00")
			c.id = rest[:idBytes]
			if !yield(c) {
				return
			}
		}
	}
}

// Tree is every directory of a commit. Commits share the directories that they have in common.
type Tree struct {
	// Files counts the files, symlinks and submodules.
	Files int

	commit string
	// directories holds the root under the commit's id, and the others under their own.
	directories map[string]Directory
}

// Modes yields the path and the mode of each file, symlink and submodule.
func (t *Tree) Modes() iter.Seq2[string, string] {
	return func(yield func(path, mode string) bool) { t.walk(t.commit, "", yield) }
}

func (t *Tree) walk(id, prefix string, yield func(path, mode string) bool) bool {
	for c := range t.directories[id].children() {
		if c.isDirectory() {
			if !t.walk(c.sha(), prefix+c.name+"/", yield) {
				return false
			}
		} else if !yield(prefix+c.name, c.mode) {
			return false
		}
	}
	return true
}

// Entries returns the entries of those paths that are in the tree. It reads only the directories that lead to them.
func (t *Tree) Entries(paths []string) map[string]Entry {
	onTheWay := map[string]bool{}
	wanted := make(map[string]bool, len(paths))
	for _, name := range paths {
		wanted[name] = true
		for dir := range ancestors(name) {
			onTheWay[dir] = true
		}
	}
	entries := make(map[string]Entry, len(paths))
	var visit func(id, prefix string)
	visit = func(id, prefix string) {
		for c := range t.directories[id].children() {
			if c.isDirectory() && onTheWay[prefix+c.name] {
				visit(c.sha(), prefix+c.name+"/")
			} else if !c.isDirectory() && wanted[prefix+c.name] {
				entries[prefix+c.name] = Entry{c.mode, c.sha()}
			}
		}
	}
	visit(t.commit, "")
	return entries
}

// ancestors yields the directories that hold a path, less the root.
func ancestors(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := range len(name) {
			if name[end] == '/' && !yield(name[:end]) {
				return
			}
		}
	}
}

// Since maps each path that differs from base to whether it is new. It passes over the directories that are the same.
func (t *Tree) Since(base *Tree) map[string]bool {
	paths := map[string]bool{}
	var compare func(old, now Directory, prefix string)
	compare = func(old, now Directory, prefix string) {
		// A file and a directory of one name have nothing to do with each other.
		type key struct {
			name      string
			directory bool
		}
		pairs := map[key][2]child{}
		for side, directory := range [2]Directory{old, now} {
			for c := range directory.children() {
				pair := pairs[key{c.name, c.isDirectory()}]
				pair[side] = c
				pairs[key{c.name, c.isDirectory()}] = pair
			}
		}
		for k, pair := range pairs {
			switch {
			case pair[0] == pair[1]:
			case k.directory:
				compare(base.directories[pair[0].sha()], t.directories[pair[1].sha()], prefix+k.name+"/")
			default:
				paths[prefix+k.name] = pair[0] == child{}
			}
		}
	}
	compare(base.directories[base.commit], t.directories[t.commit], "")
	return paths
}
