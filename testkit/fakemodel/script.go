package fakemodel

import (
	"fmt"
	"path"
	"strings"
)

// Default answers a probe with pong, plans three lanes, finds nothing in a review, confirms every
// finding in a second pass, and otherwise appends a line to each file that the
// lane or the fix may write.
func Default(r Request) Reply {
	switch {
	case r.IsPlanning():
		return r.plan()
	case r.IsReview():
		return r.Review()
	case r.IsSecondPass():
		return r.Verdicts("confirmed")
	case r.IsProbe():
		return Reply{Text: "pong"}
	case len(r.Files()) == 0:
		return Account{Summary: "The scripted model is done.", NotNeeded: "The lane names no file for the scripted model to write."}.Reply()
	case r.Turn > 0:
		return Account{Summary: "The scripted model is done.", Replies: r.threadReplies()}.Reply()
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

// IsLane reports whether the request asks for the lane with this id.
func (r Request) IsLane(id string) bool { return r.hasLine("# Lane " + id + ": ") }

// IsFix reports whether the request asks for a fix.
func (r Request) IsFix() bool { return r.hasLine("# Fix\n") }

// threadReplies answers each review thread that a fix is given.
func (r Request) threadReplies() (replies []ThreadReply) {
	for thread := 1; r.hasLine(fmt.Sprintf("Thread %d, on ", thread)); thread++ {
		replies = append(replies, ThreadReply{thread, fmt.Sprintf("The scripted model has dealt with thread %d.", thread)})
	}
	return replies
}

// hasLine reports whether a line of the prompt starts so. Some harnesses put text of their own first.
func (r Request) hasLine(start string) bool { return strings.Contains("\n"+r.Prompt, "\n"+start) }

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

// Account is how a scripted executor ends its turn.
type Account struct {
	Summary     string        `json:"summary"`
	Deviations  []string      `json:"deviations,omitempty"`
	Discoveries []string      `json:"discoveries,omitempty"`
	Question    string        `json:"question,omitempty"`
	Blocker     string        `json:"blocker,omitempty"`
	NeedsFiles  []string      `json:"needs_files,omitempty"`
	NotNeeded   string        `json:"not_needed,omitempty"`
	Rebuttal    string        `json:"rebuttal,omitempty"`
	Corrections []Correction  `json:"corrections,omitempty"`
	Replies     []ThreadReply `json:"replies,omitempty"`
}

// ThreadReply is what a fix says to the review thread of this number.
type ThreadReply struct {
	Thread int    `json:"thread"`
	Reply  string `json:"reply"`
}

// Correction is a command that an executor hands back in place of the plan's.
type Correction struct {
	Command   string `json:"command"`
	Corrected string `json:"corrected"`
	Reason    string `json:"reason"`
}

// Reply words the account as a lane's prompt asks.
func (a Account) Reply() Reply { return Reply{Text: encode(a)} }

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
