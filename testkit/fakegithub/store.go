package fakegithub

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/memory"
)

// bareConfig keeps pushed objects loose, where the storer finds them without
// reading pack indexes again, and hides refs as GitHub does.
const bareConfig = `[core]
	repositoryformatversion = 0
	bare = true
[http]
	receivepack = true
[receive]
	unpackLimit = 2000000000
	autogc = false
	hideRefs = refs/pull
[transfer]
	hideRefs = refs/forks
[uploadpack]
	allowAnySHA1InWant = true
	allowFilter = true
`

// store holds the git objects and refs of the repository and its forks.
// Objects never change, so each is decoded once.
type store struct {
	storer  storage.Storer
	refs    map[string]plumbing.Hash
	commits map[plumbing.Hash]*object.Commit
	trees   map[plumbing.Hash]*object.Tree
	blobs   map[plumbing.Hash][]byte
	signed  map[plumbing.Hash]bool
	// moves counts the moves of refs, and movedAt numbers the last of each.
	moves   int
	movedAt map[string]int
	// refFiles keeps a fetch from reading a ref that is half written.
	refFiles sync.RWMutex
}

// entry is a file or a folder in a tree. The zero entry is absent.
type entry struct {
	mode filemode.FileMode
	hash plumbing.Hash
}

func newStore(dir string) *store {
	s := &store{
		storer:  memory.NewStorage(),
		refs:    map[string]plumbing.Hash{},
		commits: map[plumbing.Hash]*object.Commit{},
		trees:   map[plumbing.Hash]*object.Tree{},
		blobs:   map[plumbing.Hash][]byte{},
		signed:  map[plumbing.Hash]bool{},
		movedAt: map[string]int{},
	}
	if dir != "" {
		disk := filesystem.NewStorage(osfs.New(dir), cache.NewObjectLRUDefault())
		check(disk.Init())
		check(os.WriteFile(filepath.Join(dir, "config"), []byte(bareConfig), 0o600))
		check(disk.SetReference(plumbing.NewSymbolicReference(plumbing.HEAD, headsPrefix+DefaultBranch)))
		s.storer = disk
	}
	return s
}

// setRef deletes the ref when hash is zero.
func (s *store) setRef(name string, hash plumbing.Hash) {
	s.refFiles.Lock()
	defer s.refFiles.Unlock()
	s.moves++
	s.movedAt[name] = s.moves
	if hash.IsZero() {
		delete(s.refs, name)
		check(s.storer.RemoveReference(plumbing.ReferenceName(name)))
		return
	}
	s.refs[name] = hash
	check(s.storer.SetReference(plumbing.NewHashReference(plumbing.ReferenceName(name), hash)))
}

// commit, tree and blob return nil for a hash that is not one.
func (s *store) commit(hash plumbing.Hash) *object.Commit {
	if _, cached := s.commits[hash]; !cached {
		if commit, err := object.GetCommit(s.storer, hash); err == nil {
			s.commits[hash] = commit
		}
	}
	return s.commits[hash]
}

func (s *store) tree(hash plumbing.Hash) *object.Tree {
	if _, cached := s.trees[hash]; !cached {
		if tree, err := object.GetTree(s.storer, hash); err == nil {
			s.trees[hash] = tree
		}
	}
	return s.trees[hash]
}

func (s *store) blob(hash plumbing.Hash) []byte {
	if _, cached := s.blobs[hash]; !cached {
		if blob, err := object.GetBlob(s.storer, hash); err == nil {
			reader := must(blob.Reader())
			defer reader.Close()
			s.blobs[hash] = must(io.ReadAll(reader))
		}
	}
	return s.blobs[hash]
}

func (s *store) entries(tree plumbing.Hash) []object.TreeEntry {
	if tree.IsZero() {
		return nil
	}
	return s.tree(tree).Entries
}

func (s *store) putBlob(content []byte) plumbing.Hash {
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(plumbing.BlobObject)
	must(encoded.Write(content))
	hash := must(s.storer.SetEncodedObject(encoded))
	s.blobs[hash] = append([]byte{}, content...)
	return hash
}

func (s *store) put(value object.Object) plumbing.Hash {
	encoded := &plumbing.MemoryObject{}
	check(value.Encode(encoded))
	return must(s.storer.SetEncodedObject(encoded))
}

func (s *store) putCommit(commit *object.Commit) plumbing.Hash {
	commit.Hash = s.put(commit)
	s.commits[commit.Hash] = commit
	return commit.Hash
}

// edit returns the tree with these paths replaced, or deleted by a zero entry.
func (s *store) edit(tree plumbing.Hash, changes map[string]entry) plumbing.Hash {
	entries := map[string]entry{}
	for _, e := range s.entries(tree) {
		entries[e.Name] = entry{e.Mode, e.Hash}
	}
	below := map[string]map[string]entry{}
	for path, change := range changes {
		name, rest, nested := strings.Cut(path, "/")
		if !nested {
			entries[name] = change
			continue
		}
		if below[name] == nil {
			below[name] = map[string]entry{}
		}
		below[name][rest] = change
	}
	for name, inner := range below {
		var folder plumbing.Hash
		if entries[name].mode == filemode.Dir {
			folder = entries[name].hash
		}
		if edited := s.edit(folder, inner); len(s.entries(edited)) > 0 {
			entries[name] = entry{filemode.Dir, edited}
		} else if !folder.IsZero() {
			delete(entries, name)
		}
	}
	maps.DeleteFunc(entries, func(_ string, e entry) bool { return e == entry{} })

	edited := &object.Tree{Entries: make([]object.TreeEntry, 0, len(entries))}
	for name, e := range entries {
		edited.Entries = append(edited.Entries, object.TreeEntry{Name: name, Mode: e.mode, Hash: e.hash})
	}
	slices.SortFunc(edited.Entries, func(a, b object.TreeEntry) int { return cmp.Compare(sortName(a), sortName(b)) })
	edited.Hash = s.put(edited)
	s.trees[edited.Hash] = edited
	return edited.Hash
}

// sortName gives git's order, in which a folder's name ends in a slash.
func sortName(e object.TreeEntry) string {
	if e.Mode == filemode.Dir {
		return e.Name + "/"
	}
	return e.Name
}

// find returns the entry at path, or the tree itself for an empty path.
func (s *store) find(tree plumbing.Hash, path string) entry {
	found := entry{filemode.Dir, tree}
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if found.mode != filemode.Dir {
			return entry{}
		}
		entries := s.entries(found.hash)
		i := slices.IndexFunc(entries, func(e object.TreeEntry) bool { return e.Name == name })
		if i < 0 {
			return entry{}
		}
		found = entry{entries[i].Mode, entries[i].Hash}
	}
	return found
}

// walk visits each folder and then what is in it, in git's order.
func (s *store) walk(tree plumbing.Hash, prefix string, visit func(path string, e entry)) {
	for _, e := range s.entries(tree) {
		visit(prefix+e.Name, entry{e.Mode, e.Hash})
		if e.Mode == filemode.Dir {
			s.walk(e.Hash, prefix+e.Name+"/", visit)
		}
	}
}

func (e entry) kind() string {
	switch e.mode {
	case filemode.Dir:
		return "tree"
	case filemode.Submodule:
		return "commit"
	}
	return "blob"
}

// octal is the mode as the API writes it, in six digits.
func (e entry) octal() string { return e.mode.String()[1:] }
