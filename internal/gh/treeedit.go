package gh

import (
	"cmp"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"planlane/engine/ledger"
)

// Edited works out the directories that the changes make of the tree's, by their ids, and which of them is the root.
func (t *Tree) Edited(changes []ledger.Change) (root string, made map[string]Directory) {
	made = map[string]Directory{}
	directory := t.edit(t.directories[t.commit], changes, made)
	root = ledger.ObjectID("tree", []byte(directory))
	made[root] = directory
	return root, made
}

// edit applies changes whose paths start at the directory.
func (t *Tree) edit(directory Directory, changes []ledger.Change, made map[string]Directory) Directory {
	// Git sorts a directory as if its name ended in a slash, so that is its key.
	children := map[string]child{}
	for c := range directory.children() {
		if c.isDirectory() {
			children[c.name+"/"] = c
		} else {
			children[c.name] = c
		}
	}
	below := map[string][]ledger.Change{}
	for _, change := range changes {
		name, rest, nested := strings.Cut(change.Path, "/")
		switch {
		case nested:
			change.Path = rest
			below[name] = append(below[name], change)
		case change.Deleted:
			delete(children, name)
		default:
			children[name] = newChild(change.Mode, name, ledger.ObjectID("blob", change.Content))
		}
	}
	for name, inner := range below {
		edited := t.edit(t.directories[children[name+"/"].sha()], inner, made)
		delete(children, name+"/")
		if edited != "" {
			id := ledger.ObjectID("tree", []byte(edited))
			made[id] = edited
			children[name+"/"] = newChild(modeDirectory, name, id)
		}
	}
	var encoded []byte
	for _, key := range slices.SortedFunc(maps.Keys(children), cmp.Compare) {
		encoded = appendChild(encoded, children[key].mode, children[key].name, children[key].sha())
	}
	return Directory(encoded)
}

func newChild(mode, name, sha string) child {
	// ObjectID gives valid hex.
	id, _ := hex.DecodeString(sha)
	return child{mode, name, string(id)}
}
