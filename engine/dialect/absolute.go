package dialect

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"planlane/engine/plan/scope"
)

var (
	// homeFolder matches the start of a path up to a user's own folder, or a drive.
	homeFolder = regexp.MustCompile(`^(?:~[^/]*|\$\{?HOME\}?|(?:[A-Za-z]:|/mnt/[a-z]|/[a-z])?/(?:Users|home)/[^/]+|/root|[A-Za-z]:)/`)
	// systemFolder matches the top folders that Unix and macOS keep for themselves.
	systemFolder = regexp.MustCompile(`^/(?:etc|usr|var|tmp|opt|srv|mnt|dev|proc|sys|run|boot|private|Library|Applications|Volumes)/`)
)

func isAbsolute(file string) bool {
	return strings.HasPrefix(file, "/") || homeFolder.MatchString(file)
}

// readAbsolutePaths reads /src/cart.ts and /Users/me/shop/src/cart.ts as the repository's own.
// Any other such path stays as it is if it is listed, and is dropped if a sentence only mentions it.
func (r *reading) readAbsolutePaths() {
	isOutside := func(file string) bool { return isAbsolute(file) || strings.HasPrefix(file, "../") }
	if r.countFiles(isOutside) == 0 {
		return
	}
	known := r.knownPaths()
	checkout := r.writersCheckout(known)
	if checkout != "" {
		r.noteRoot(fmt.Sprintf("%.200s is read as the writer's copy of this repository", checkout))
	}
	for _, lane := range r.lanes {
		lane.rewriteFiles(func(file string) string {
			if !isOutside(file) {
				return file
			}
			if inside, found := strings.CutPrefix(file, checkout); found && checkout != "" {
				return inside
			}
			isListed := !lane.inferred || slices.Contains(lane.Listed, file)
			if isFromRoot(file, known, isListed) {
				return joinUnlessRooted(cmp.Or(r.plan.Folder, "."), file[1:])
			}
			if !isListed {
				return ""
			}
			return file
		})
	}
}

// isFromRoot reports whether a path's leading slash stands for the repository's root.
func isFromRoot(file string, known pathSet, listed bool) bool {
	rest, rooted := strings.CutPrefix(file, "/")
	if !rooted || rest == "" || homeFolder.MatchString(file) {
		return false
	}
	if systemFolder.MatchString(file) {
		return known[path.Clean(rest)]
	}
	return listed || knownDepth(rest, known) > 0
}

// pathSet holds paths, and the folders above them.
type pathSet map[string]bool

func (s pathSet) add(name string) {
	if len(name) > scope.MaxPathBytes {
		return
	}
	for ; name != "." && !s[name]; name = path.Dir(name) {
		s[name] = true
	}
}

func (r *reading) treePaths() pathSet {
	known := make(pathSet, len(r.tree.Kinds))
	for name := range r.tree.Kinds {
		known.add(name)
	}
	return known
}

// knownPaths holds the files and folders of the tree, and those that the plan names from the root.
func (r *reading) knownPaths() pathSet {
	known := r.treePaths()
	for _, lane := range r.lanes {
		for _, file := range lane.Files {
			if !isAbsolute(file) {
				known.add(path.Clean(file))
			}
		}
	}
	return known
}

// knownDepth counts the leading segments of a path that are known.
func knownDepth(name string, known pathSet) int {
	depth, end := 0, 0
	for segment := range strings.SplitSeq(name, "/") {
		end += len(segment)
		if !known[name[:end]] || depth == maxAncestors {
			break
		}
		depth++
		end++
	}
	return depth
}

// writersCheckout returns the folder, with its last slash, below which the
// plan's absolute paths best match this repository. It is empty if none does.
func (r *reading) writersCheckout(known pathSet) string {
	matches := map[string]int{}
	for _, lane := range r.lanes {
		for _, file := range lane.Files {
			for _, folder := range possibleCheckouts(file, known) {
				matches[folder] += knownDepth(file[len(folder):], known)
			}
		}
	}
	best := ""
	for _, folder := range slices.Sorted(maps.Keys(matches)) {
		if matches[folder] > matches[best] {
			best = folder
		}
	}
	return best
}

// possibleCheckouts leaves out a home itself, its hidden folders and the system's.
func possibleCheckouts(file string, known pathSet) []string {
	inSystemFolder := systemFolder.MatchString(file) && !homeFolder.MatchString(file)
	if !isAbsolute(file) || inSystemFolder || isFromRoot(file, known, false) {
		return nil
	}
	var folders []string
	end := max(len(homeFolder.FindString(file)), 1)
	for range maxAncestors {
		segment, _, isFolder := strings.Cut(file[end:], "/")
		if !isFolder || strings.HasPrefix(segment, ".") {
			break
		}
		end += len(segment) + 1
		folders = append(folders, file[:end])
	}
	return folders
}
