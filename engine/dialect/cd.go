package dialect

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// writersFolders is what it takes to read "cd /Users/me/shop/web" as "cd web".
type writersFolders struct {
	// known holds the paths of the tree, and the folders that the first scanned sources name.
	known   pathSet
	scanned int
	// reading says how the first such cd was read, or is "".
	reading string
}

// plainFolder matches a short name that needs no quotes in a command.
var plainFolder = regexp.MustCompile(`^[\pL\d_.][\pL\d_./-]*$`)

// maxFolderBytes is not in the expression, which would then add milliseconds to the start of every jailed command.
const maxFolderBytes = 200

// folderOf returns the longest end of a folder on the writer's machine that is a folder of the
// repository or of the plan. With none it is the checkout itself, and the result is "".
func (r *reading) folderOf(target, statement string) string {
	known := r.knownFolders()
	target = strings.ReplaceAll(strings.Trim(target, `"'`), `\`, "/")
	rest := strings.Trim(target[len(homeFolder.FindString(target)):], "/")
	for range maxAncestors {
		_, rest, _ = strings.Cut(rest, "/")
		isFolder := known[rest] && r.tree.Kinds[rest] == 0
		if !isFolder || len(rest) > maxFolderBytes || !plainFolder.MatchString(rest) {
			continue
		}
		// A checkout may hold a folder of its own name. The command's paths then tell which was meant.
		onlyAtRoot := func(word string) bool {
			return strings.ContainsAny(word, "./") && known[path.Clean(word)] && !known[path.Join(rest, word)]
		}
		if slices.ContainsFunc(strings.Fields(statement), onlyAtRoot) {
			continue
		}
		if r.folders.reading == "" {
			r.folders.reading = fmt.Sprintf("`cd %.200s` is read as `cd %.200s`", target, rest)
		}
		return rest
	}
	return ""
}

func (r *reading) knownFolders() pathSet {
	if r.folders == nil {
		r.folders = &writersFolders{known: r.treePaths()}
	}
	for _, source := range r.plan.Sources[r.folders.scanned:] {
		for name := range namesIn(r.texts[source]) {
			if strings.Count(name, "/") <= maxAncestors {
				r.folders.known.add(path.Dir(name))
			}
		}
	}
	r.folders.scanned = len(r.plan.Sources)
	return r.folders.known
}
