package gh_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"planlane/internal/gh"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type treeCache struct{ sync.Map }

func (c *treeCache) Directory(id string) (gh.Directory, bool) {
	kept, _ := c.Load(id)
	directory, found := kept.(gh.Directory)
	return directory, found
}

func (c *treeCache) PutDirectory(id string, directory gh.Directory) { c.Store(id, directory) }

// readTree returns a commit's tree, once it has checked its paths, and how many requests it took.
func readTree(t *testing.T, f *fixture, commit string, cache *treeCache, guess gh.TreeGuess) (*gh.Tree, int) {
	before := f.client.Requests()
	tree, err := f.client.Tree(t.Context(), commit, cache, guess)
	require.NoError(t, err)
	require.Equal(t, slices.Sorted(maps.Keys(f.Files(commit))), slices.Sorted(maps.Keys(maps.Collect(tree.Modes()))))
	require.Len(t, f.Files(commit), tree.Files)
	return tree, f.client.Requests() - before
}

func spread(count int, content string) map[string]string {
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("src/%d/%d/%d", i/2, i%2, i)] = content + fmt.Sprint(i)
	}
	return files
}

func TestATruncatedTreeIsListedWholeWhereverItIsCut(t *testing.T) {
	f, files := failing(t), spread(20, "")
	maps.Copy(files, map[string]string{"src.txt": "", "src-2/x": "", "z": ""})
	head := f.As("author").Push("topic", fakegithub.Change{Files: files})
	for limit := 1; limit < 57; limit++ {
		f.LimitTrees(limit)
		if _, requests := readTree(t, f, head, &treeCache{}, gh.TreeGuess{}); limit == 55 {
			assert.LessOrEqual(t, requests, 3, "only the last directory is asked for again")
		}
	}
}

func TestTheDirectoriesPastTheCutAreReadManyToARequest(t *testing.T) {
	f := failing(t)
	head := f.As("author").Push("topic", fakegithub.Change{Files: spread(600, "")})
	f.LimitTrees(10)
	_, requests := readTree(t, f, head, &treeCache{}, gh.TreeGuess{})
	assert.LessOrEqual(t, requests, 2+900/50)
}

func TestOnlyNewDirectoriesAreRead(t *testing.T) {
	f, cache := failing(t), &treeCache{}
	push := func(files map[string]string, guessed ...string) int {
		_, requests := readTree(t, f, f.As("author").Push("topic", fakegithub.Change{Files: files}), cache, gh.TreeGuess{MostlyCached: true, Changed: guessed})
		return requests
	}
	assert.LessOrEqual(t, push(spread(500, "a")), 3, "the root, src, and then all, as too much is new")
	assert.LessOrEqual(t, push(map[string]string{"src/7/1/new": "1"}), 4, "a request for each level")
	assert.LessOrEqual(t, push(map[string]string{"src/7/1/new": "2"}, "src/7/1/new", "gone/away", "a/is/a/file"), 1)
	_, again := readTree(t, f, f.Head("topic"), cache, gh.TreeGuess{})
	assert.Zero(t, again)
}

func TestOneCommitCannotChangeHowAnothersDirectoryIsCached(t *testing.T) {
	f, cache := failing(t), &treeCache{}
	honest := f.As("author").Push("topic", fakegithub.Change{Files: map[string]string{"docs/plan": "real"}})
	alike := f.As("stranger").Push("stranger:alike", fakegithub.Change{Files: map[string]string{"\xfe/planted": "", "\xff/plan": "real"}})
	_, err := f.client.Tree(t.Context(), alike, cache, gh.TreeGuess{})
	require.NoError(t, err)
	readTree(t, f, honest, cache, gh.TreeGuess{MostlyCached: true})
}

func TestTreesDifferAsTheirFilesDo(t *testing.T) {
	f, cache := failing(t), &treeCache{}
	root := f.Head("main")
	// Few names, so that files and directories take each other's places.
	paths := rapid.SliceOfN(rapid.SampledFrom([]string{"x", "x y", "é\""}), 1, 3)
	commit := func(r *rapid.T) string {
		files := map[string]string{}
		for _, parts := range rapid.SliceOfN(paths, 0, 8).Draw(r, "paths") {
			name := strings.Join(parts, "/")
			maps.DeleteFunc(files, func(other, _ string) bool {
				return strings.HasPrefix(name, other+"/") || strings.HasPrefix(other, name+"/")
			})
			files[name] = rapid.SampledFrom([]string{"1", "2"}).Draw(r, "content")
		}
		return f.As("author").Push("scratch", fakegithub.Change{Parent: root, Files: files})
	}
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(r *rapid.T) {
		from, to := commit(r), commit(r)
		old, now, want := f.Files(from), f.Files(to), map[string]bool{}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(now))) {
			if _, existed := old[name]; old[name] != now[name] {
				want[name] = !existed
			}
		}
		before, _ := readTree(t, f, from, cache, gh.TreeGuess{})
		after, _ := readTree(t, f, to, cache, gh.TreeGuess{MostlyCached: true})
		require.Equal(r, want, after.Since(before))
		entries := after.Entries(slices.Collect(maps.Keys(want)))
		for name := range want {
			_, kept := now[name]
			require.Equal(r, kept, entries[name].Mode == "100644", name)
		}
	})
}

func TestATreeThatUnfoldsToBillionsOfPathsIsRefused(t *testing.T) {
	cache, id := &treeCache{}, func(level int) string { return fmt.Sprintf("%020d", level) }
	for level := range 12 {
		var entries strings.Builder
		for name := range 10 {
			fmt.Fprintf(&entries, "%s %d\x00%s", map[bool]string{true: "100644", false: "40000"}[level == 11], name, id(level+1))
		}
		cache.PutDirectory(fmt.Sprintf("%x", id(level)), gh.Directory(entries.String()))
	}
	_, err := failing(t).client.Tree(t.Context(), fmt.Sprintf("%x", id(0)), cache, gh.TreeGuess{})
	assert.ErrorContains(t, err, "more than about half a million paths")
}
