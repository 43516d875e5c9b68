package dialect

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

func (r *reading) readPhaseFiles(p page, lane *draft, front frontMatter) {
	declared, empty := false, true
	for _, key := range front.keys() {
		label := strings.ReplaceAll(key, "_", " ")
		if strings.HasPrefix(key, "files") && !prose.IsReadLabel(label) || prose.IsWriteLabel(label) {
			declared = true
			for _, item := range front[key].items {
				empty = empty && prose.SaysNone(item.text)
				r.addFiles(lane, item.line, prose.ListedFiles("", quoteUnlessNoted(item.text), true))
			}
		}
	}
	r.readTaskFiles(lane)
	lane.ReadOnly = declared && empty && len(lane.Files) == 0
	for i := 0; i < len(p.Blocks) && !declared; i++ {
		for _, f := range fieldsOf(&p.Blocks[i]) {
			if f.kind == filesField {
				r.readFileList(lane, p.Blocks[i:markdown.End(p.Blocks, i)], f.value, false)
			}
		}
	}
	if !hasFault(r.plan) {
		r.accountForHead(p, lane, declared)
	}
}

// readTaskFiles adds the files of each task, which the front matter often leaves out.
func (r *reading) readTaskFiles(lane *draft) {
	names := baseNames(lane.Files)
	for _, list := range slices.Concat(tagged(lane.Text, "files"), tagged(lane.Text, "file")) {
		for line := range strings.Lines(list) {
			files := prose.ListedFiles("", strings.TrimLeft(line, " -"), true)
			// A task may shorten a path that is already listed.
			r.addFiles(lane, lane.Line, slices.DeleteFunc(files, func(file prose.File) bool { return names[file.Path] }))
		}
	}
}

// quoteUnlessNoted keeps a path in one piece, unless a note follows it.
func quoteUnlessNoted(item string) string {
	if prose.ContainsAny(item, " (", " - ", ", ", "`") || prose.SaysNone(item) || len(severalPaths(item)) > 0 {
		return item
	}
	return "`" + item + "`"
}

// severalPaths returns the paths in a string that should hold one, or nil if it may be one name with spaces.
func severalPaths(text string) []string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == ';' || unicode.IsSpace(r) })
	if len(parts) < 2 || slices.ContainsFunc(parts, func(part string) bool { return !prose.IsPathList(part) }) {
		return nil
	}
	return parts
}

// accountForHead reports a path at the top of a file that should have been among the lane's: one
// under a key for files or, if no such key was found, under any.
func (r *reading) accountForHead(p page, lane *draft, declared bool) {
	number, isExpected := 0, !declared
	for line := range strings.Lines(p.Source[:min(len(p.Source), maxSummaryHead)]) {
		number++
		if bodyStart.MatchString(line) {
			return
		}
		list := line
		if key := topKey.FindString(line); key != "" {
			isExpected = !declared || strings.HasPrefix(key, "files_modified")
			list = line[len(key):]
		}
		list, _, _ = strings.Cut(list, " #")
		list = strings.Trim(list, " -\r\n")
		if strings.HasPrefix(list, "[") && strings.HasSuffix(list, "]") {
			list = list[1 : len(list)-1]
		}
		// Braces and backslashes are respelt on the way into a lane.
		isRespelt := strings.ContainsAny(list, `{\`)
		if !isExpected || isRespelt || !declared && !prose.IsPathList(list) {
			continue
		}
		for _, file := range prose.ListedFiles("", list, true) {
			if !slices.Contains(lane.Files, file.Path) {
				r.noteUnread(p.name, number, file.Path+" was not read as one of the files of lane "+lane.ID,
					"list it under `files_modified:`, in front matter between two lines of ---")
				return
			}
		}
	}
}

var (
	topKey = regexp.MustCompile(`^[\w-]+:`)
	// bodyStart matches a tag, a heading, or the key below which paths are criteria.
	bodyStart = regexp.MustCompile(`^(<\pL|#|must_haves)`)
)

// hasFault reports whether the last finding is an error, which says more than a note on the same lines could.
func hasFault(p *plan.Plan) bool {
	return len(p.Findings) > 0 && p.Findings[len(p.Findings)-1].Severity == plan.Error
}
