package stack

import (
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"planlane/catalog/textfile"
	"planlane/engine/plan"
)

// maxManifestBytes is enough for any manifest, and for the head of a lock file.
const maxManifestBytes = 1 << 20

// repository is the files that a commit of everything would hold. What git ignores, and what is in a submodule, is not among them.
type repository struct {
	files fs.FS
	tree  *plan.Tree
	// names are sorted, and byBase holds them by their last part.
	names  []string
	byBase map[string][]string
}

func newRepository(files fs.FS, tree *plan.Tree) *repository {
	r := &repository{files: files, tree: tree, names: slices.Sorted(maps.Keys(tree.Kinds)), byBase: map[string][]string{}}
	for _, name := range r.names {
		r.byBase[path.Base(name)] = append(r.byBase[path.Base(name)], name)
	}
	return r
}

// named lists the files with any of these names, in any folder. A name may start with "*".
func (r *repository) named(patterns []string) []string {
	var found []string
	for _, pattern := range patterns {
		ending, isGlob := strings.CutPrefix(pattern, "*")
		if !isGlob {
			found = append(found, r.byBase[pattern]...)
			continue
		}
		for _, name := range r.names {
			if strings.HasSuffix(name, ending) {
				found = append(found, name)
			}
		}
	}
	return found
}

// below lists the files in a folder, at any depth.
func (r *repository) below(folder string) []string {
	if folder == "." {
		return r.names
	}
	// "0" is the character after "/".
	start, _ := slices.BinarySearch(r.names, folder+"/")
	end, _ := slices.BinarySearch(r.names, folder+"0")
	return r.names[start:end]
}

// has reports whether the folder has any of these files.
func (r *repository) has(folder string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return r.tree.Kinds[path.Join(folder, name)] != 0 })
}

// text joins those of the folder's files that can be read. Any other only goes undetected.
func (r *repository) text(folder string, names ...string) string {
	var texts []string
	for _, name := range names {
		if !r.has(folder, name) {
			continue
		}
		if file, err := r.files.Open(path.Join(folder, name)); err == nil {
			content, _ := io.ReadAll(io.LimitReader(file, maxManifestBytes))
			texts = append(texts, textfile.Text(content))
			file.Close()
		}
	}
	return strings.Join(texts, "\n")
}

// readTOML fills in what it can. A manifest that does not parse still shows a project.
func (r *repository) readTOML(folder, name string, into any) {
	_, _ = toml.Decode(r.text(folder, name), into)
}

// version looks in these files, in the folder and then in those above it, as version managers do.
func (r *repository) version(folder string, pattern *regexp.Regexp, names ...string) string {
	for {
		if version := find(pattern, r.text(folder, names...)); version != "" || folder == "." {
			return version
		}
		folder = path.Dir(folder)
	}
}

// find returns the first group of the first match, or "".
func find(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// sideName matches a folder that holds what a project is tried, shown or built with, and not the project: one that is
// hidden, as "." and "_" hide it from most build tools, or named for tests, examples, documentation or other people's code.
var sideName = regexp.MustCompile(`(?i)^[._]|^(.+[._-])?(tests?|e2e|fuzz|bench(marks?)?|examples?|samples|templates?)$|` +
	`^(testdata|(test-?)?fixtures?|demos?|playgrounds?|docs?|vendor(ed)?|third[_-]?party|node_modules)$`)

// sideFolder returns the outermost such folder on a path, or "".
func sideFolder(folder string) string {
	if folder == "." {
		return ""
	}
	parts := strings.Split(folder, "/")
	return path.Join(parts[:slices.IndexFunc(parts, sideName.MatchString)+1]...)
}

type folderSet map[string]bool

// around returns the nearest of the set that is this folder or above it, or "".
func (s folderSet) around(folder string) string {
	for !s[folder] {
		if folder == "." {
			return ""
		}
		folder = path.Dir(folder)
	}
	return folder
}

// group is a project's folder, and those of its members if it is a workspace.
type group struct {
	folder  string
	members []string
}

// groups gives each folder to the workspace around it, unless it has one of these lock files and so is installed by itself.
func (r *repository) groups(folders []string, isWorkspace func(folder string) bool, lockFiles ...string) []*group {
	var groups []*group
	byFolder := map[string]*group{}
	workspaces := folderSet{}
	for _, folder := range folders {
		if outer := workspaces.around(folder); outer != "" && !r.has(folder, lockFiles...) {
			byFolder[outer].members = append(byFolder[outer].members, folder)
			continue
		}
		workspaces[folder] = isWorkspace(folder)
		byFolder[folder] = &group{folder: folder}
		groups = append(groups, byFolder[folder])
	}
	return groups
}

// tool names what builds the group.
func (g *group) tool(name string) string {
	if len(g.members) > 0 {
		return name + " workspace"
	}
	return name
}

// relative returns the path of a member from the group's folder.
func (g *group) relative(member string) string { return strings.TrimPrefix(member, g.folder+"/") }
