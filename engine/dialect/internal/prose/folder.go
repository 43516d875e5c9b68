package prose

import (
	"path"
	"strings"
)

// scriptWriter joins statements, and keeps each in the folder that its writer had in mind.
type scriptWriter struct {
	text strings.Builder
	// gap goes before the next statement.
	gap string
	// skipped is set when nothing was written for the last statement.
	skipped bool
	// folder is where the script is, from the root.
	folder string
	// pending is a folder that only a statement which was left out went to.
	pending  string
	folderOf func(target, statement string) string
}

func (w *scriptWriter) add(gap, text string) {
	if w.text.Len() > 0 {
		w.text.WriteString(gap)
	}
	w.text.WriteString(text)
}

// follow writes text for a statement. With no text, it only notes the statement's cd.
func (w *scriptWriter) follow(s *statement, text string) {
	target, rest := leadingCD(s)
	isRelative := target != "" && !strings.ContainsAny(target[:1], `/~$"'-`) && !strings.Contains(target, ":")
	w.skipped = text == ""
	isWriters := isWritersFolder(target, w.text.String())
	switch {
	case text == "":
		if isRelative {
			w.pending = target
		} else if isWriters {
			w.pending = w.folderOf(target, s.text)
		}
		return
	case isWriters:
		w.moveTo("")
		w.folder = w.folderOf(target, s.text)
		if w.folder == "" {
			text = rest(text)
		} else {
			text = strings.Replace(text, target, w.folder, 1)
		}
	case isRelative && !strings.HasPrefix(target, ".."):
		// Plans write each cd as if from the root.
		w.moveTo("")
		w.folder = path.Clean(target)
	case isRelative:
		w.folder = path.Join(w.folder, target)
	case target != "":
		w.folder = ""
	case w.folder != "" && strings.Contains(text, " "+w.folder+"/"):
		// The writer is back at the root without having said so.
		w.moveTo("")
	case w.pending != "" && !strings.HasPrefix(w.pending, ".."):
		w.moveTo(path.Clean(w.pending))
	}
	w.pending = ""
	w.skipped = text == ""
	if !w.skipped {
		w.add(w.gap, text)
	}
}

// moveTo adds a cd to a folder that is given from the root.
func (w *scriptWriter) moveTo(folder string) {
	if w.folder == "." || strings.HasPrefix(w.folder, "..") {
		w.folder = ""
	}
	if folder == w.folder {
		return
	}
	up := ""
	if w.folder != "" {
		up = strings.Repeat("../", strings.Count(w.folder, "/")+1)
	}
	w.add("\n", "cd "+path.Clean(up+folder))
	w.gap = "\n"
	w.folder = folder
}

// leadingCD returns the folder of a statement's opening "cd", and a function that takes that off.
func leadingCD(s *statement) (target string, rest func(text string) string) {
	if len(s.calls) == 0 || len(s.calls[0].args) != 2 || !strings.HasPrefix(s.text, "cd ") {
		return "", nil
	}
	target = s.calls[0].args[1]
	return target, func(text string) string {
		_, after, _ := strings.Cut(text, target)
		if chained, ok := strings.CutPrefix(strings.TrimSpace(after), "&&"); ok {
			return strings.TrimLeft(chained, " \\\n")
		}
		return ""
	}
}

// isWritersFolder reports whether a cd names a folder on the writer's
// machine, which can only have been the checkout or a folder in it.
func isWritersFolder(target, scriptSoFar string) bool {
	bare := strings.Trim(target, `"'`)
	if variable, ok := strings.CutPrefix(bare, "$"); ok {
		name, _, _ := strings.Cut(strings.TrimPrefix(variable, "{"), "/")
		return !strings.HasPrefix(name, "(") && !strings.Contains(scriptSoFar, strings.TrimSuffix(name, "}")+"=")
	}
	isAbsolute := strings.HasPrefix(bare, "/") || strings.HasPrefix(bare, "~") || strings.Contains(bare, ":")
	return isAbsolute && !strings.HasPrefix(bare+"/", "/tmp/")
}
