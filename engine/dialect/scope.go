package dialect

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

// readFileList reads a "Files" field and the entries below it, and returns the
// number of blocks that belong to it.
func (r *reading) readFileList(lane *draft, list []markdown.Block, value string, exact bool) int {
	verb := strings.TrimPrefix(strings.TrimPrefix(list[0].Label, "files"), "file")
	r.addFiles(lane, list[0].Line, prose.ListedFiles(verb, splitQuotedList(value), exact))
	// verbs holds the verb of the entry at each depth, for entries that list paths below them.
	verbs := map[int]string{}
	for i := 1; i < len(list); i++ {
		b := &list[i]
		label, text := b.Label, b.Value
		if label == "" || b.Kind != markdown.Text {
			label = ""
			text = b.Text
		}
		switch {
		case b.Kind == markdown.Fence && i == 1 && value == "":
			for number, line := range strings.Split(text, "\n") {
				line, _, _ = strings.Cut(line, " #")
				r.addFiles(lane, b.Line+number+1, prose.ListedFiles(verb, strings.TrimLeft(line, " -*"), false))
			}
			continue
		case b.Kind == markdown.Row:
			text = strings.Join(b.Cells(), " — ")
		case b.Kind != markdown.Text, endsFileList(list, i, value != ""):
			return i
		}
		verbs[b.Depth] = ""
		outer, nested := verbs[b.Depth-1]
		isBelowPath := nested && outer == ""
		if isBelowPath && !isUnlabelledPath(b.Label, text) {
			// It is a note on that path.
			continue
		}
		if label == "" {
			label = outer + " " + verb
		}
		files := prose.ListedFiles(strings.TrimSpace(label), splitQuotedList(text), exact && b.Label == "")
		if len(files) == 0 && b.Label != "" && !prose.SaysNone(text) {
			if text == "" {
				verbs[b.Depth] = label
			} else if b.Kind == markdown.Text && strings.Contains(b.Label, ".") {
				// "cart.go: add the total" has the path for a label.
				files = prose.ListedFiles(verb, b.Text, exact)
			}
		}
		before := len(lane.Files)
		r.addFiles(lane, b.Line, files)
		isUnsure := len(files) == 0 || files[0].Doubtful
		isDropped := len(lane.Files) == before && isUnsure && strings.Contains(text, "`")
		if isDropped && lane.ID != "" && prose.IsWriteLabel(b.Label) && !prose.SaysNone(text) {
			r.noteUnread(lane.Source, b.Line, "no path could be read in this entry, so it adds nothing to the files of lane "+lane.ID, "start it with a path from the repository's root")
		}
	}
	return len(list)
}

func isUnlabelledPath(label, text string) bool {
	return label == "" && prose.IsPathList(text) && strings.Contains(text, "/")
}

// endsFileList finds where a list goes on to steps without a break.
func endsFileList(list []markdown.Block, i int, hasValue bool) bool {
	b := &list[i]
	if !slices.Contains([]fieldKind{otherField, asideField, filesField, verifyField}, kindOf(b.Label)) || isStep(*b) {
		return true
	}
	afterGap := b.Line > list[i-1].LastLine+1 && (i > 1 || hasValue)
	isPath := b.Label == "" && prose.StartsWithPath(b.Text)
	isEntry := prose.IsFileVerb(b.Label) || isPath || b.Item && len(entryFiles(b)) > 0
	if b.Item && !b.IsCheckbox() && !isEntry {
		// A list that had a gap before its last entry goes on after one, for as long as its items name files.
		isSpaced := i > 1 && list[i-1].Item && list[i-1].Line > list[i-2].LastLine+1
		goesOn := isSpaced && !prose.LeadsWithCheck(b.Text) && len(prose.ListedFiles("", b.Text, false)) > 0
		isEntry = goesOn || b.Label != "" && prose.StartsWithPath(b.Value)
	}
	isSetApart := afterGap || b.IsCheckbox() || hasValue && i == 1
	return isSetApart && !isEntry
}

// entryFiles reads a line that is built like an entry of a list of files, wherever it
// stands: a label or a single word, in any language, and then nothing but paths and notes.
func entryFiles(b *markdown.Block) []prose.File {
	if b.Kind != markdown.Text || kindOf(b.Label) != otherField || isStep(*b) {
		return nil
	}
	label, value := b.Label, b.Value
	if label == "" {
		label, value, _ = strings.Cut(b.Text, " ")
		label = strings.ToLower(plain(label))
	}
	if strings.ContainsAny(label, "./") || !prose.IsPathList(value) {
		return nil
	}
	return prose.ListedFiles(label, value, false)
}

// splitQuotedList opens up `a.go, b.go` and [a.go, b.go], where a code span or brackets hold the whole list.
func splitQuotedList(value string) string {
	if strings.HasPrefix(value, "[") && strings.IndexByte(value, ']') == len(value)-1 && strings.Contains(value, ", ") {
		return value[1 : len(value)-1]
	}
	isOneSpan := strings.Count(value, "`") == 2 && strings.HasPrefix(value, "`") && strings.HasSuffix(value, "`")
	if isOneSpan && strings.Contains(value, ", ") && !strings.ContainsAny(value, "{:") {
		return strings.Trim(value, "`")
	}
	return value
}

// inferWithTitle is inferFiles for a lane whose title is a heading, and so not in its body.
func (d *describer) inferWithTitle() {
	if title := withoutTags(d.lane.Title); prose.LeadsWithWrite(title) {
		d.work = slices.Insert(d.work, 0, sentence{title, d.lane.Line})
	}
	d.inferFiles(false, nil)
}

// inferFiles takes the scope of a lane that has no list of files from its
// commit, or else from its sentences. A commit that is shared with other lanes
// lists their files too, so it only helps to complete a name. The files in the
// title of its parent do that too, and serve if it names none.
func (d *describer) inferFiles(inherits bool, parent []prose.File) {
	lane := d.lane
	if d.declared {
		d.addUnlisted()
		d.reportNoted()
		lane.ReadOnly = lane.ReadOnly && len(lane.Files) == 0
		return
	}
	if len(d.committed) > 0 && !inherits && !d.sharesWork {
		d.addFiles(lane, d.commitLine, d.committed)
		return
	}
	lane.inferred = !lane.ReadOnly
	var mentions []mention
	onlyChecks := prose.LeadsWithCheck(lane.Title)
	implied := d.implied && !lane.ReadOnly
	for i, s := range d.work {
		for _, file := range prose.WrittenFiles(s.text, implied && (i == 0 || !onlyChecks)) {
			if !strings.Contains(file.Path, "/evidence/") || !strings.HasPrefix(file.Path, ".") {
				mentions = append(mentions, mention{file, s.line})
			}
		}
	}
	if !lane.ReadOnly && !onlyChecks {
		mentions = append(mentions, d.entries...)
		mentions = append(mentions, d.rareFiles()...)
	}
	if lane.ReadOnly || onlyChecks || slices.ContainsFunc(mentions, func(m mention) bool { return !m.Passing }) {
		mentions = slices.DeleteFunc(mentions, func(m mention) bool { return m.Passing })
	}
	full := d.citedPaths(mentions)
	for _, file := range slices.Concat(d.committed, parent) {
		if base := path.Base(file.Path); full[base] != base && !strings.Contains(file.Path, "*") {
			full[base] = file.Path
		}
	}
	for _, m := range mentions {
		if base := path.Base(m.Path); base != m.Path && !prose.IsRootFile(base) {
			full[base] = m.Path
		}
	}
	for _, m := range mentions {
		if longer := full[path.Base(m.Path)]; strings.HasSuffix(longer, "/"+m.Path) {
			m.Path = longer
		}
		d.addFiles(lane, m.line, []prose.File{m.File})
	}
	if len(lane.Files) == 0 {
		d.addFiles(lane, lane.Line, parent)
	}
	lane.ReadOnly = lane.ReadOnly && len(lane.Files) == 0
}

// rareFiles returns the files of the repository that the lane's sentences write under a name such as `Tiltfile`.
// One that does not exist yet may as well be a symbol, and is kept to be reported.
func (d *describer) rareFiles() []mention {
	var files []mention
	for _, s := range d.work {
		for _, name := range prose.WrittenNames(s.text) {
			found := mention{prose.File{Path: name.Text}, s.line}
			if d.tree.Kinds[name.Text] != 0 {
				files = append(files, found)
			} else if name.MayBeNewFile {
				d.lane.unknownNames = append(d.lane.unknownNames, found)
			}
		}
	}
	return files
}

// reportUnknownNames gives one note for the lanes that may write more files than were read.
func (r *reading) reportUnknownNames() {
	// A lane with no files runs alone and may write any.
	lanes := filter(r.lanes, func(l *draft) bool { return len(l.unknownNames) > 0 && len(l.Files) > 0 && !l.Done })
	if len(lanes) == 0 {
		return
	}
	var names []string
	for _, lane := range lanes {
		for _, name := range lane.unknownNames {
			names = append(names, name.Path+" (lane "+lane.ID+")")
		}
	}
	r.noteUnread(lanes[0].Source, lanes[0].unknownNames[0].line,
		fmt.Sprintf("these names may be files or symbols, and were not taken for files: %.300s", strings.Join(plan.Distinct(names), ", ")),
		"if one is a file, give its lane a `Files:` list")
}

// maxSingleFiles bounds the "File:" lines that are taken to leave other files open.
const maxSingleFiles = 32

// addUnlisted adds what a lane with a list plainly writes besides: an entry such as
// "Create: a.go" that has come adrift, a further field of paths, and any file, if it only has "File:" lines.
func (d *describer) addUnlisted() {
	lane := d.lane
	names := baseNames(lane.Files)
	add := func(m mention) {
		// A later mention may shorten a listed path.
		if !m.Passing && (strings.Contains(m.Path, "/") || !names[m.Path]) {
			d.addFiles(lane, m.line, []prose.File{m.File})
		}
	}
	for _, entry := range d.strayEntries {
		add(entry)
	}
	listed := len(lane.Files)
	for _, entry := range d.trailing {
		add(entry)
	}
	if !d.hasList && listed <= maxSingleFiles {
		for _, s := range d.work {
			for _, file := range prose.WrittenFiles(s.text, false) {
				add(mention{file, s.line})
			}
		}
		for _, m := range d.rareFiles() {
			add(m)
		}
	}
	if len(lane.Files) > listed {
		lane.inferred = true
		lane.Listed = slices.Clone(lane.Files[:listed])
	}
}

// reportNoted reports a path after a note, which may be a further file or only part of the note.
func (d *describer) reportNoted() {
	names := baseNames(d.lane.Files)
	for _, m := range d.noted {
		if !names[path.Base(m.Path)] && d.lane.ID != "" {
			message := fmt.Sprintf("%.100s comes after a note, so it is not among the files of lane %s", m.Path, d.lane.ID)
			d.noteUnread(d.lane.Source, m.line, message, "if the lane writes it, list it on a line of its own")
			return
		}
	}
}

func baseNames(files []string) map[string]bool {
	names := map[string]bool{}
	for _, file := range files {
		names[path.Base(file)] = true
	}
	return names
}

// citedPaths returns, by base name, the paths that start the lane's references,
// since "In cart.ts, add …" often leaves the folder to them.
func (d *describer) citedPaths(mentions []mention) map[string]string {
	cited := map[string]string{}
	if !slices.ContainsFunc(mentions, func(m mention) bool { return !strings.Contains(m.Path, "/") }) {
		return cited
	}
	for _, text := range d.background {
		if !prose.StartsWithPath(text) {
			continue
		}
		for _, file := range prose.ListedFiles("", text, true) {
			if base := path.Base(file.Path); cited[base] == "" && !prose.IsRootFile(base) {
				cited[base] = file.Path
			}
		}
	}
	return cited
}

// completeNames gives a bare name the folder that an earlier lane gave it, as
// when "Create api/chat.py" is followed by "Add sessions in chat.py".
func (r *reading) completeNames() {
	const ambiguous = "/"
	// maxSearched keeps the time linear in a lane of very many files.
	const maxSearched = 200
	full := map[string]string{}
	for _, lane := range r.lanes {
		for i, file := range lane.Files {
			base := path.Base(file)
			switch earlier := full[base]; {
			case earlier == "":
				full[base] = file
			case earlier == file || earlier == ambiguous:
			case base != file:
				full[base] = ambiguous
			case lane.inferred && !prose.IsRootFile(base) && !slices.Contains(lane.Files[:min(len(lane.Files), maxSearched)], earlier):
				lane.Files[i] = earlier
			}
		}
	}
}
