package dialect

import (
	"strings"

	"planlane/engine/dialect/internal/markdown"
)

// waves is a page of boxes that headings, fields, tables or a tree put in waves.
var waves = format{
	name:           "waves",
	places:         []string{"**/plan-[0-9]*.md", "**/.sisyphus/plans/*.md", "**/.omo/plans/*.md"},
	projectFolders: map[string]string{".sisyphus": ".sisyphus", ".omo": ".omo"},
	markdown:       &markdownReader{detect: detectWaves, read: (*reading).readWaves},
	delay:          (*reading).moveToWaves,
	writeOrder:     needsLines(""),
}

func detectWaves(s *survey) match {
	if len(s.numbered) > 0 && !s.has(speaksOfWaves) {
		return match{}
	}
	saysWhatToDo := func(b *markdown.Block) bool { return b.Depth > 0 && strings.HasPrefix(b.Label, "what to do") }
	return match{likelihood: certain, lanes: wavedItems(s.page, s.boxes), outranksHeadings: s.has(saysWhatToDo)}
}

func (r *reading) readWaves(p page, items []candidate) []candidate {
	for i := range items {
		items[i].onlyChecks = isFinalCheck(items[i].id)
	}
	return r.readItems(p, items)
}

func speaksOfWaves(b *markdown.Block) bool {
	if b.Kind == markdown.Fence {
		return strings.Contains(b.Text, "Wave 1")
	}
	hasWaveLabel := kindOf(b.Label) == waveField || strings.HasPrefix(b.Label, "what to do") || b.Label == "parallel execution"
	return b.Kind != markdown.Row && parseWaveTitle(b.Text) != nil || hasWaveLabel
}

// wavedItems returns the lanes of a waves plan: items with an id, and any
// other item below a wave's heading.
func wavedItems(p page, items []candidate) []candidate {
	waveOf := map[int]string{}
	var kept []candidate
	current := ""
	end := 0
	at := 0
	for _, c := range outermost(items) {
		for ; at < c.start; at++ {
			if b := &p.Blocks[at]; isWaveHeading(b) {
				current = parseWaveTitle(b.Text).name
				end = markdown.End(p.Blocks, at)
			}
		}
		if c.id != "" || c.start < end {
			kept = append(kept, c)
			waveOf[c.start] = current + "."
		}
	}
	// Fields often follow an item without being indented under it.
	for i := range kept {
		c, limit := &kept[i], len(p.Blocks)
		if i+1 < len(kept) {
			limit = kept[i+1].start
		}
		for c.end < limit && continuesItem(&p.Blocks[c.end]) {
			c.end++
		}
	}
	return numberByPosition(kept, func(c candidate) string { return waveOf[c.start] })
}

func continuesItem(b *markdown.Block) bool {
	if b.Kind == markdown.Heading || b.Kind == markdown.Rule {
		return false
	}
	isField := kindOf(b.Label) != otherField || strings.HasPrefix(b.Label, "what to do")
	return isField || b.Depth > 0 || b.Kind == markdown.Fence
}
