package dialect

import (
	"regexp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/prose"
)

const treeGlyphs = " \t│├└─|+*-`\\"

var inlineWave = regexp.MustCompile(`^[^:(]*(?:\([^)]*\))?\s*[:：](.*)|^\s*\(((?i:tasks?) [^)]*)\)`)

// waveTree reads lines that name a wave, and the branches below each that name its lanes.
type waveTree struct {
	*reading
	page
	groups  []*lineGroup
	current *wave
	trees   int
}

func (t *waveTree) read(first, last int) {
	for number := first; number <= last; number++ {
		extent := span{t.LineStart(number), t.LineStart(number + 1)}
		line := t.Source[extent.start:extent.end]
		entry := strings.TrimLeft(line, treeGlyphs)
		w := parseWaveTitle(line)
		isBranch := len(entry) < len(line) && !strings.HasPrefix(line, "**")
		switch {
		case w != nil:
			t.open(w, line, extent.end)
		case strings.TrimSpace(entry) == "":
		case t.current == nil || !isBranch || containsAny(entry[:min(len(entry), 16)], "final"):
			t.current = nil
		default:
			group := t.groups[len(t.groups)-1]
			lanes := t.known(leadingReferences(strings.TrimSpace(entry)))
			assign(lanes, t.current)
			if len(lanes) == 1 {
				group.members = append(group.members, member{lanes[0], extent})
			}
			group.end, group.after = extent.end, extent.end
		}
	}
}

func (t *waveTree) open(w *wave, line string, end int) {
	t.noteSerial(w, line)
	number := w.rank / subWaves
	if len(t.groups) > 0 && number < t.groups[len(t.groups)-1].number {
		t.finish()
	}
	t.current = w
	t.groups = append(t.groups, &lineGroup{number: number, title: line[:w.at.start], end: end, after: end})
	if match := inlineWave.FindStringSubmatch(line[w.at.end:]); match != nil {
		listed, _, _ := strings.Cut(match[1]+match[2], "→")
		assign(t.known(referencesIn(listed)), w)
	}
}

// maxTrees bounds the drawings that a move keeps in step.
const maxTrees = 8

// finish ends one drawing: the numbers start again in the next.
func (t *waveTree) finish() {
	if t.trees < maxTrees && slices.ContainsFunc(t.groups, func(g *lineGroup) bool { return len(g.members) > 0 }) {
		t.movers = append(t.movers, moveLines(t.name, t.Source, t.groups))
		t.trees++
	}
	t.groups, t.current = nil, nil
}

// leadingReferences reads the lanes that a line starts with, as in "Task 3: title".
func leadingReferences(entry string) []prose.Reference {
	if id, title := splitItem(entry); id != "" && !strings.HasPrefix(title, ",") && !strings.HasPrefix(title, " +") {
		return []prose.Reference{{First: id}}
	}
	head, _, _ := strings.Cut(entry, ":")
	if first, _, _ := strings.Cut(head, " "); strings.ContainsAny(first, digits) || strings.HasPrefix(strings.ToLower(first), "task") {
		return referencesIn(head)
	}
	return nil
}
