package dialect

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planlane/engine/plan"
)

// placeFiles makes the lanes' paths and commands start at the repository's
// root, wherever the writer started them.
func (r *reading) placeFiles() {
	r.plan.Folder = r.subProject()
	if r.plan.Folder != "" {
		r.startAt(r.plan.Folder)
	}
	r.readAbsolutePaths()
	if r.folders != nil && r.folders.reading != "" {
		r.noteRoot(r.folders.reading)
	}
	for _, lane := range r.lanes {
		lane.Guessed = lane.inferred && len(lane.Files) > 0
	}
}

// rewriteFiles replaces each of a lane's paths, and drops those that become empty.
func (l *draft) rewriteFiles(rewrite func(file string) string) {
	files, lines := l.Files, l.FileLines
	existing := map[string]bool{}
	for _, file := range l.Existing {
		existing[file] = true
	}
	l.forgetFiles()
	for i, file := range files {
		l.addFile(rewrite(file), lines[i], existing[file])
	}
	listed := slices.Clone(l.Listed)
	for i, file := range listed {
		listed[i] = rewrite(file)
	}
	l.Listed = listed
}

// maxAncestors bounds the folders above a plan that are tried as its project.
const maxAncestors = 8

// subProject returns the folder that the plan's paths start at, or "" for the root.
func (r *reading) subProject() string {
	all := r.countFiles(func(string) bool { return true })
	segments := strings.Split(r.plan.Path, "/")
	var kinds map[fileKind]bool
	if len(segments) > 1 {
		kinds = r.kindsOfFiles()
	}
	// countFilesIn counts the plan's paths that have their like in the tree when they start at a folder.
	// A bare name such as README.md proves nothing.
	countFilesIn := func(folder string) int {
		return r.countFiles(func(file string) bool {
			return strings.Contains(file, "/") && kinds[kindOfFile(path.Join(folder, file))]
		})
	}
	folder := ""
	for i, segment := range segments[:min(len(segments)-1, maxAncestors)] {
		folder = path.Join(folder, segment)
		if r.isToolsProject(folder, segments[i+1]) {
			// A planning tool works from the folder that it was set up in, unless the paths say otherwise.
			fromRoot := r.countFiles(func(file string) bool { return strings.HasPrefix(file, folder+"/") })
			if fromRoot > 0 && 2*fromRoot >= all {
				return ""
			}
			return folder
		}
		if 2*countFilesIn(folder) > all && countFilesIn("") == 0 {
			return folder
		}
	}
	return ""
}

// isToolsProject reports whether a planning tool was set up in a folder, and keeps its plans in this child of it.
func (r *reading) isToolsProject(folder, child string) bool {
	return slices.ContainsFunc(formats, func(f *format) bool {
		setUp, keepsPlans := f.projectFolders[child]
		return keepsPlans && r.tree.HasFolder(folder+"/"+setUp)
	})
}

func (r *reading) countFiles(test func(file string) bool) int {
	count := 0
	for _, lane := range r.lanes {
		for _, file := range lane.Files {
			if test(file) {
				count++
			}
		}
	}
	return count
}

// fileKind is what the files of one folder and extension share.
type fileKind struct{ folder, extension string }

func kindOfFile(name string) fileKind {
	folder, base := path.Split(name)
	return fileKind{folder, path.Ext(base)}
}

func (r *reading) kindsOfFiles() map[fileKind]bool {
	kinds := map[fileKind]bool{}
	for name := range r.tree.Kinds {
		kinds[kindOfFile(name)] = true
	}
	return kinds
}

func (r *reading) startAt(folder string) {
	quoted, err := syntax.Quote(folder, syntax.LangBash)
	if err != nil {
		r.syntaxError(r.lanes[0].Source, 1, "the name of the plan's folder cannot be written in a command", "rename the folder")
		return
	}
	for _, lane := range r.lanes {
		lane.rewriteFiles(func(file string) string { return joinUnlessRooted(folder, file) })
		for i, command := range lane.Verify {
			if !namesFolder(command, folder) {
				lane.Verify[i] = "cd " + quoted + " && " + command
			}
		}
	}
	r.noteRoot(fmt.Sprintf("the plan belongs to the project in %.200s/, so its paths and commands start there", folder))
}

func joinUnlessRooted(folder, file string) string {
	if isAbsolute(file) || strings.HasPrefix(file, folder+"/") {
		return file
	}
	if strings.HasSuffix(file, "/") {
		return path.Join(folder, file) + "/"
	}
	return path.Join(folder, file)
}

// namesFolder reports whether a command spells out the folder, and so was written from the root.
func namesFolder(command, folder string) bool {
	words := strings.Fields(strings.ReplaceAll(command, " ./", " "))
	for i, word := range words {
		// A bare name may as well be a script's, as in "npm run web".
		isPlace := strings.Contains(word, "/") || i > 0 && slices.Contains([]string{"cd", "-C", "--prefix"}, words[i-1])
		if isPlace && strings.HasPrefix(word+"/", folder+"/") {
			return true
		}
	}
	return false
}

func (r *reading) noteRoot(message string) {
	r.report(plan.Finding{
		Rule: "path-root", Severity: plan.Note, Path: r.lanes[0].Source, Line: r.lanes[0].Line,
		Message: message, Next: "if that is wrong, write each path from the repository's root",
	})
}
