package fakemodel

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// Default answers a probe with pong, finds nothing in a review, and otherwise
// appends a line to each file that the lane names.
func Default(r Request) Reply {
	switch {
	case r.IsReview():
		return Review()
	case r.IsProbe():
		return Reply{Text: "pong"}
	case r.Turn > 0 || len(r.Files()) == 0:
		return Reply{Text: "The scripted model is done."}
	}
	var script strings.Builder
	for _, file := range r.Files() {
		fmt.Fprintf(&script, "mkdir -p -- %s && echo 'scripted edit' >> %s\n", quote(path.Dir(file)), quote(file))
	}
	return Reply{Shell: script.String()}
}

// IsProbe reports whether the request is the one-word probe.
func (r Request) IsProbe() bool {
	return strings.HasSuffix(strings.TrimSpace(r.Prompt), "Reply with exactly one word: pong")
}

// IsReview reports whether the request asks for a review.
func (r Request) IsReview() bool { return strings.Contains(r.Prompt, "# Independent review\n") }

// Files returns a file for each entry of the lane's scope: the file itself, or one inside a folder or glob.
func (r Request) Files() []string {
	_, section, _ := strings.Cut(r.Prompt, "## Files you may write\n")
	var files []string
	for line := range strings.Lines(section) {
		if strings.HasPrefix(line, "#") {
			break
		}
		if file, ok := strings.CutPrefix(strings.TrimSpace(line), "- "); ok {
			if strings.HasSuffix(file, "/") {
				file += "scripted.txt"
			}
			files = append(files, strings.NewReplacer("**/", "", "**", "scripted.txt", "*", "scripted", "?", "x").Replace(file))
		}
	}
	return files
}

// Finding is a scripted reviewer's finding.
type Finding struct {
	Severity string `json:"severity"`
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Title    string `json:"title"`
	Evidence string `json:"evidence"`
}

// Review is a well-formed review with these findings.
func Review(findings ...Finding) Reply {
	listed := make([]Finding, len(findings))
	for i, finding := range findings {
		finding.Evidence = cmp.Or(finding.Evidence, "The script says so.")
		listed[i] = finding
	}
	return Reply{Text: encode(object{"summary": "This reviewer is scripted and read nothing.", "findings": listed})}
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
