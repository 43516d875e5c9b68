package activity

import (
	"fmt"
	"strings"
	"sync"

	"planlane/engine/escape"
	"planlane/engine/wording"
)

// A transcript fits the 1 MiB that GitHub shows of a step's summary. A longer one loses its middle.
const (
	maxStartBytes = 200 << 10
	maxEndBytes   = 550 << 10
	maxEntryBytes = 4 << 10
	// MaxDiffBytes is how much of a diff is shown.
	MaxDiffBytes = 200 << 10
)

// Transcript writes events down as Markdown, with each tool's output folded. The zero value is ready.
type Transcript struct {
	mu    sync.Mutex
	start strings.Builder
	// end holds the latest entries once start is full, and leftOut counts those that it has dropped.
	end      []string
	endBytes int
	leftOut  int
	// speaker is the model of the latest entry.
	speaker string
}

// Add is a Watcher.
func (t *Transcript) Add(e Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry := entryFor(e)
	if entry == "" {
		return
	}
	// Reviewers work at the same time.
	if e.Model != "" && e.Model != t.speaker {
		t.speaker = e.Model
		if e.Kind != Began {
			entry = "**" + escape.Name(e.Model) + "**\n\n" + entry
		}
	}
	if t.start.Len() < maxStartBytes {
		t.start.WriteString(entry)
		return
	}
	t.end = append(t.end, entry)
	t.endBytes += len(entry)
	for t.endBytes > maxEndBytes {
		t.endBytes -= len(t.end[0])
		t.end = t.end[1:]
		t.leftOut++
	}
}

// Markdown returns the transcript so far, or "" if nothing has happened.
func (t *Transcript) Markdown() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	gap := ""
	if t.leftOut > 0 {
		gap = fmt.Sprintf("*Left out here for size: %s.*\n\n", wording.Count(t.leftOut, "step"))
	}
	return t.start.String() + gap + strings.Join(t.end, "")
}

func entryFor(e Event) string {
	text := Abridge(e.Text, maxEntryBytes)
	switch e.Kind {
	case Began:
		return "### " + escape.Title(text, escape.MaxPhrase) + "\n\n"
	case Said:
		lines := wording.Each(strings.Split(text, "\n"), func(line string) string { return escape.Title(line, maxEntryBytes) })
		return "> " + strings.Join(lines, "<br>") + "\n\n"
	case Called, Ran:
		return escape.Phrase(e.Tool) + ":\n\n" + escape.Fence(text, "text") + "\n" + folded("Arguments", Abridge(e.Details, maxEntryBytes), "text")
	case Returned:
		return folded("Output", text, "text")
	case Changed:
		shown, left := wording.Fit(strings.Split(e.Text, "\n"), MaxDiffBytes)
		if left > 0 {
			shown += "\n… the rest is too large to show"
		}
		return folded("Diff", shown, "diff")
	}
	return ""
}

func folded(title, text, language string) string {
	if text == "" {
		return ""
	}
	return "<details><summary>" + title + "</summary>\n\n" + escape.Fence(text, language) + "\n</details>\n\n"
}

// Abridge keeps the start and the end of a text, in about limit bytes. It masks keys first, as a cut could hide one.
func Abridge(text string, limit int) string {
	text = strings.TrimRight(escape.Plain(text), " \t\n")
	if len(text) <= limit {
		return text
	}
	start := text[:limit/2]
	end := text[len(text)-limit/2:]
	// The marks keep the rest of a cut line from starting one.
	return strings.ToValidUTF8(start+"…\n…"+end, "")
}
