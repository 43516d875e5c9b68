package plan

import (
	"maps"
	"strings"
)

// Kind is what a path in a repository is.
type Kind uint8

// Directories are not listed: they follow from the paths below them.
const (
	File Kind = iota + 1
	Symlink
	Submodule
)

// Tree is a repository at one commit, loaded ahead so that reading and
// checking a plan do no I/O.
type Tree struct {
	// Kinds lists every path, slash-separated and relative to the root.
	Kinds map[string]Kind
	// Content holds the bytes of the paths loaded so far. A symlink's content
	// is its target.
	Content map[string][]byte
}

// HasFolder reports whether any path lies below this one.
func (t *Tree) HasFolder(name string) bool {
	prefix := name + "/"
	for file := range t.Kinds {
		if strings.HasPrefix(file, prefix) {
			return true
		}
	}
	return false
}

// With returns a copy in which these plain files are added or replaced.
func (t *Tree) With(files map[string][]byte) *Tree {
	edited := &Tree{Kinds: maps.Clone(t.Kinds), Content: maps.Clone(t.Content)}
	for name, content := range files {
		edited.Kinds[name] = File
		edited.Content[name] = content
	}
	return edited
}
