package dialect

import (
	"regexp"
	"strings"

	"planlane/engine/dialect/internal/jsondoc"
	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
)

// wave is a declared wave or layer.
type wave struct {
	name string
	// number is nil for a wave that has a letter for a name.
	number *int
	// rank orders waves, 2 before 2b before 3.
	rank int
	// at is where its name is, in the text that it was read from.
	at span
}

const (
	maxWave = 999_999
	// subWaves is the room that each number leaves for "2a" or "2.5".
	subWaves = 100
)

const waveName = `((\d{1,6})(?:\.(\d\d?)|([a-zA-Z]))?|([A-Z]))(?:$|[^A-Za-z\d])`

var (
	waveTitle = regexp.MustCompile(`^(?:[^\pL\d]|\d+[.)] |(?i:phase \w+|todos?|tasks|parallel|execution)\W+)*(?:(?i:wave)[\s#*-]*|波次\s*)` + waveName)
	waveWord  = regexp.MustCompile(`(?:\b(?i:wave)[\s#*:-]*)` + waveName)
	waveValue = regexp.MustCompile(`^\W*(?i:w(?:ave)?)?\W*` + waveName)
)

func numberedWave(number int) *wave { return &wave{number: &number, rank: number * subWaves} }

func parseWave(pattern *regexp.Regexp, text string) *wave {
	text = text[:min(len(text), maxTitle)]
	match := pattern.FindStringSubmatchIndex(text)
	if match == nil {
		return nil
	}
	group := func(n int) string { return text[max(match[2*n], 0):max(match[2*n+1], 0)] }
	w := numberedWave(atoi(group(2)))
	w.name = group(1)
	w.at = span{match[2], match[3]}
	w.rank += atoi(group(3))
	if letter := strings.ToLower(group(4)); letter != "" {
		w.rank += int(letter[0]-'a') + 1
	}
	if letter := group(5); letter != "" {
		w.number = nil
		w.rank = int(letter[0]-'A'+1) * subWaves
	}
	return w
}

func parseWaveTitle(text string) *wave {
	head := strings.ToLower(text[:min(len(text), 48)])
	if !strings.Contains(head, "wave") && !strings.Contains(head, "波次") {
		return nil
	}
	return parseWave(waveTitle, text)
}

var inSequence = regexp.MustCompile(`(?i)\b(sequential|serial)(ly)?\b|\bin (order|sequence)\b|\bone (at a time|by one|after)\b|\b(not?|non)[ -]parallel|\d ?(→|->) ?T?\d|串行|顺序`)

// noteSerial records a wave whose title, or the line below that, says that its lanes do not run together.
func (r *reading) noteSerial(w *wave, title string) {
	if inSequence.MatchString(title[:min(len(title), maxTitle)]) {
		r.serialWaves[w.rank] = true
	}
}

func isWaveHeading(b *markdown.Block) bool {
	return b.Kind == markdown.Heading && parseWaveTitle(b.Text) != nil
}

func isWaveLine(b *markdown.Block) bool {
	return b.Kind == markdown.Text && b.Depth == 0 && parseWaveTitle(b.Text) != nil
}

// waveIn reads a lane's own wave from a field. With bare set, a number alone is one.
func (d *describer) waveIn(b *markdown.Block, f field, bare bool) {
	pattern := waveWord
	if bare {
		pattern = waveValue
	}
	// "After wave 2" is not wave 2.
	w := parseWave(pattern, f.value)
	if w == nil || strings.Contains(strings.ToLower(f.value[:w.at.start]), "after") {
		return
	}
	d.lane.wave = w
	line := d.doc.Source[b.Offset:d.doc.LineStart(b.Line+1)]
	if at := strings.LastIndex(line, f.value[:w.at.end]); at >= 0 {
		d.movers = append(d.movers, renumber(d.lane, span{b.Offset + at + w.at.start, b.Offset + at + w.at.end}))
	}
}

// newLineGroup describes the section from blocks[start] to blocks[end], whose
// heading has a wave's number at an offset.
func newLineGroup(doc *markdown.Document, start, end, number, offset int) *lineGroup {
	p := page{Document: doc}
	heading := doc.Blocks[start]
	section := p.extent(start, p.trimRules(start, end))
	content := withoutTrailingBlanks(doc.Source[section.start:section.end])
	last := section.start + len(content)
	return &lineGroup{number: number, title: doc.Source[doc.LineStart(heading.Line):min(offset, last)], end: last, after: last, spaced: true}
}

// add records that the blocks from start to end are a lane of this wave.
func (g *lineGroup) add(doc *markdown.Document, lane *draft, start, end int) {
	extent := page{Document: doc}.extent(start, end)
	content := withoutTrailingBlanks(doc.Source[extent.start:extent.end])
	g.members = append(g.members, member{lane, extent})
	g.end = extent.start + len(content)
}

// readWaveHeadings puts each lane in the wave whose heading it is below.
func (r *reading) readWaveHeadings(p page, candidates []candidate) {
	var groups []*lineGroup
	var current *wave
	at, end := 0, 0
	for i, c := range candidates {
		for ; at < c.start; at++ {
			b := &p.Blocks[at]
			isBoldTitle := at+1 == c.start && strings.HasPrefix(b.Text, "**") && isWaveLine(b)
			if isBoldTitle || isWaveHeading(b) {
				current = parseWaveTitle(b.Text)
				end = endOfWave(p, at)
				r.noteSerial(current, b.Text)
				if below := &p.Blocks[at+1]; below.Kind == markdown.Text && !below.Item && at+1 < c.start {
					r.noteSerial(current, below.Text)
				}
				groups = append(groups, newLineGroup(p.Document, at, end, current.rank/subWaves, b.Offset+current.at.start))
			}
		}
		if c.start < end {
			r.lanes[i].wave = current
			groups[len(groups)-1].add(p.Document, r.lanes[i], c.start, c.end)
		}
		at = c.end
	}
	if len(groups) > 0 {
		r.movers = append(r.movers, moveLines(p.name, p.Source, groups))
	}
}

// endOfWave ends a wave at the next heading of its level that is not a task's.
func endOfWave(p page, start int) int {
	level := p.Blocks[start].Level
	for i := start + 1; i < len(p.Blocks); i++ {
		b := &p.Blocks[i]
		switch {
		case level == 0 && isWaveLine(b):
			return i
		case b.Kind != markdown.Heading:
		case isWaveHeading(b), strings.Contains(b.Label, "final") && strings.Contains(b.Label, "wave"):
			return i
		case (b.Level <= level || level == 0) && !taskHeading.MatchString(headOf(b)):
			return i
		}
	}
	return len(p.Blocks)
}

func isWaveGraph(b *markdown.Block) bool {
	return b.Kind == markdown.Fence && strings.HasPrefix(strings.TrimSpace(b.Text), "{") && strings.Contains(b.Text, `"waves"`)
}

// readWaveGraphs reads the waves that are listed as JSON or drawn as a tree, outside the lanes.
func (r *reading) readWaveGraphs(p page, blocks []markdown.Block) {
	tree := waveTree{reading: r, page: p}
	for i := range blocks {
		switch b := &blocks[i]; {
		case r.plan.Oversized:
			return
		case isWaveGraph(b):
			r.readWaveJSON(p, b)
		case b.Kind == markdown.Fence && prose.IsPlainText(b.Label):
			tree.read(b.Line+1, b.LastLine-1)
		case b.Line > 0 && (b.Kind == markdown.Text || b.Kind == markdown.Heading):
			tree.read(b.Line, b.LastLine)
		default:
			tree.current = nil
		}
	}
	tree.finish()
}

func (r *reading) readWaveJSON(p page, fence *markdown.Block) {
	root, err := jsondoc.Parse(fence.Text)
	if err != nil {
		r.syntaxWarning(p.name, fence.Line, "the wave graph was not used: "+err.Error(), "correct it, or the tasks run one at a time")
		return
	}
	var groups []jsonGroup
	for position, object := range root.Get("waves").List() {
		group := jsonGroup{number: position, object: object, counter: object.Get("id"), list: object.Get("tasks"), lanes: map[*jsondoc.Value]*draft{}}
		if object.Kind == jsondoc.Array {
			group.list = object
		}
		if group.counter == nil {
			group.counter = object.Get("wave")
		}
		if w := parseWave(waveValue, group.counter.String()); w != nil && w.number != nil {
			group.number = *w.number
		}
		if !group.list.Is(jsondoc.Array) {
			continue
		}
		for _, item := range group.list.Items {
			lanes := r.known([]prose.Reference{{First: item.String()}})
			assign(lanes, numberedWave(group.number))
			if len(lanes) == 1 {
				group.lanes[item] = lanes[0]
			}
		}
		groups = append(groups, group)
	}
	if len(groups) == 0 || len(groups) < len(root.Get("waves").List()) {
		r.noteUnread(p.name, fence.Line, "not every wave of this graph was understood, so the tasks of those run one at a time",
			`write each wave as {"id": 0, "tasks": ["1.1", "1.2"]}`)
		return
	}
	r.movers = append(r.movers, moveJSON(p.name, p.Source, fence.Offset, groups))
}

// assign puts lanes in a wave, unless something nearer to them already has.
func assign(lanes []*draft, w *wave) {
	for _, lane := range lanes {
		if lane.wave == nil {
			lane.wave = w
		}
	}
}
