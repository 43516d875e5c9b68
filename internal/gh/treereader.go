package gh

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

const (
	directoriesPerQuery = 50
	// Past this many new directories on one level, or this many levels, listing a commit whole costs less than walking it.
	maxWalkWidth, maxWalkDepth = 200, 10
	// maxListings is the most directories that are listed with a request each.
	maxListings = 100
	// A few directories that hold each other over and over can stand for billions of paths.
	// A path is reckoned at its length plus pathWeight, which is near what it takes in memory. So this is about half a million.
	maxTreeWeight, pathWeight = 128 << 20, 200
)

// TreeCache keeps directories by their ids, and a commit's root by the commit's.
type TreeCache interface {
	Directory(id string) (Directory, bool)
	PutDirectory(id string, directory Directory)
}

// TreeGuess is what is known of a commit before it is read. A wrong guess costs only time.
type TreeGuess struct {
	// MostlyCached says that the cache has a large commit like this one. The
	// reader then walks down to the directories that are new, a level to a request.
	MostlyCached bool
	// Changed are paths that probably changed. The directories that lead to them come with the root.
	Changed []string
}

// treeReader gathers the directories of one commit.
type treeReader struct {
	*Client
	cache  TreeCache
	commit string

	mu sync.Mutex
	// read holds what came from GitHub, which the cache may have dropped already.
	read map[string]Directory
}

// Tree returns a commit's tree, and asks GitHub only for what the cache lacks.
func (c *Client) Tree(ctx context.Context, commit string, cache TreeCache, guess TreeGuess) (*Tree, error) {
	r := &treeReader{Client: c, cache: cache, commit: commit, read: map[string]Directory{}}
	tree := &Tree{commit: commit, directories: map[string]Directory{}}
	walking := guess.MostlyCached
	likely := guess.Changed
	missing := r.gather(tree, commit)
	for level := 0; len(missing) > 0; level++ {
		var err error
		switch {
		case walking && (len(missing) > maxWalkWidth || level == maxWalkDepth):
			err = r.list(ctx, []string{commit})
			walking = false
		case walking:
			err = r.open(ctx, missing, likely)
			likely = nil
		case len(missing) > concurrentRequests:
			err = r.listMany(ctx, missing)
		default:
			err = r.list(ctx, missing)
		}
		if err != nil {
			return nil, err
		}
		missing = r.gather(tree, missing...)
	}
	whole := tree.measure(commit, map[string]extent{})
	tree.Files = whole.files
	if whole.weight > maxTreeWeight {
		return nil, plan.LimitError(fmt.Sprintf("commit %.7s has more than about half a million paths", commit))
	}
	return tree, nil
}

// gather adds to the tree the directories at hand that are at or below ids. It returns those that are not at hand.
func (r *treeReader) gather(tree *Tree, ids ...string) (missing []string) {
	seen := map[string]bool{}
	for ids = slices.Clone(ids); len(ids) > 0; ids = ids[1:] {
		id := ids[0]
		if _, gathered := tree.directories[id]; gathered || seen[id] {
			continue
		}
		seen[id] = true
		directory, found := r.read[id]
		if !found {
			directory, found = r.cache.Directory(id)
		}
		if !found {
			missing = append(missing, id)
			continue
		}
		tree.directories[id] = directory
		for c := range directory.children() {
			if c.isDirectory() {
				ids = append(ids, c.sha())
			}
		}
	}
	return missing
}

// extent is how much lies below a directory.
type extent struct{ files, paths, weight int }

func (t *Tree) measure(id string, known map[string]extent) extent {
	e, found := known[id]
	if found {
		return e
	}
	for c := range t.directories[id].children() {
		below := extent{files: 1}
		if c.isDirectory() {
			below = t.measure(c.sha(), known)
		}
		e.files += below.files
		e.paths += below.paths + 1
		e.weight += below.weight + (below.paths+1)*(len(c.name)+1) + pathWeight
		if e.weight > maxTreeWeight {
			break
		}
	}
	known[id] = e
	return e
}

func (r *treeReader) store(id string, encoded []byte) {
	directory := Directory(encoded)
	r.cache.PutDirectory(id, directory)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.read[id] = directory
}

// list reads directories with all that is below them, as far as one reply each goes.
func (r *treeReader) list(ctx context.Context, ids []string) error {
	group, ctx := newGroup(ctx)
	for _, id := range ids {
		group.Go(func() error {
			cut, err := r.listOne(ctx, id, true)
			if err != nil {
				return err
			}
			return r.open(ctx, cut, nil)
		})
	}
	return group.Wait()
}

// listMany opens directories, as most hold no others, and lists those that do. If they are still too many, it leaves what is below them.
func (r *treeReader) listMany(ctx context.Context, ids []string) error {
	if err := r.open(ctx, ids, nil); err != nil {
		return err
	}
	var branching []string
	for _, id := range ids {
		if slices.ContainsFunc(slices.Collect(r.read[id].children()), child.isDirectory) {
			branching = append(branching, id)
		}
	}
	if len(branching) > maxListings {
		return nil
	}
	return r.list(ctx, branching)
}

// listOne stores the directories that came whole, and returns those that the end of the reply cut through.
func (r *treeReader) listOne(ctx context.Context, id string, recursive bool) (cut []string, err error) {
	url := fmt.Sprintf("repos/%s/git/trees/%s", r.FullName(), id)
	if recursive {
		url += "?recursive=1"
	}
	request, err := r.rest.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	// go-github's own type would also hold a URL and six pointers for each of up to 100,000 entries.
	var reply struct {
		Tree      []struct{ Path, Mode, Type, SHA string }
		Truncated bool
	}
	if _, err := r.rest.Do(ctx, request, &reply); err != nil {
		return nil, err
	} else if reply.Tree == nil {
		return nil, fmt.Errorf("GitHub's reply does not list the tree %s", id)
	} else if reply.Truncated && !recursive {
		return nil, fmt.Errorf("a directory in %s has more entries than GitHub will list", r.commit)
	}
	// These are by the directory's path. twice is set for a path that the reply lists more than once.
	ids := map[string]string{"": id}
	encoded := map[string][]byte{}
	twice := map[string]bool{}
	for _, entry := range reply.Tree {
		dir, name := path.Split(entry.Path)
		encoded[dir] = appendChild(encoded[dir], entry.Mode, name, entry.SHA)
		if entry.Type == "tree" && recursive {
			twice[entry.Path+"/"] = ids[entry.Path+"/"] != ""
			ids[entry.Path+"/"] = entry.SHA
		}
	}
	for dir, id := range ids {
		switch {
		case twice[dir]:
			// Names that are not UTF-8 can look alike in JSON, and their entries are then mixed.
		case !reply.Truncated, ledger.ObjectID("tree", encoded[dir]) == id:
			// GitHub does not say where it cut, but a directory's id is the hash of its entries.
			r.store(id, encoded[dir])
		case dir == "" || encoded[dir] != nil:
			cut = append(cut, id)
		}
	}
	return cut, nil
}

// open reads directories without what is below them, many to a request, and with them those that lead to the likely paths.
func (r *treeReader) open(ctx context.Context, ids, likely []string) error {
	// selectors maps what is asked of GraphQL to the id that it is needed under, if it is.
	selectors := map[string]string{}
	for _, name := range likely {
		for dir := range ancestors(name) {
			selectors[byPath(r.commit, dir)] = ""
		}
	}
	for _, id := range ids {
		if id == r.commit {
			selectors[byPath(id, "")] = id
		} else {
			selectors[byID(id)] = id
		}
	}
	group, ctx := newGroup(ctx)
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(selectors)), directoriesPerQuery) {
		group.Go(func() error { return r.openBatch(ctx, batch, selectors) })
	}
	return group.Wait()
}

func (r *treeReader) openBatch(ctx context.Context, batch []string, neededAs map[string]string) error {
	type directory struct {
		OID     string
		Entries []struct {
			Name, OID string
			Mode      int64
		}
	}
	type node struct {
		directory `graphql:"... on Tree"`
	}
	nodes, err := queryObjects[node](ctx, r.Client, "Directories", batch)
	for i := 0; i < len(batch) && err == nil; i++ {
		var encoded []byte
		for _, entry := range nodes[i].Entries {
			encoded = appendChild(encoded, strconv.FormatInt(entry.Mode, 8), entry.Name, entry.OID)
		}
		switch id := neededAs[batch[i]]; {
		case ledger.ObjectID("tree", encoded) == nodes[i].OID:
			r.store(cmp.Or(id, nodes[i].OID), encoded)
		case id != "":
			// GraphQL does not say when it leaves something out, and REST does.
			_, err = r.listOne(ctx, id, false)
		}
	}
	return err
}
