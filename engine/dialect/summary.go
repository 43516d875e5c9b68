package dialect

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sort"
	"strings"

	"planlane/catalog/textfile"
	"planlane/engine/plan"
)

// The lines around a Completion Summary. What lies between them is cut out of a file before it is parsed.
const (
	summaryOpens  = "<!-- planlane:summary Planlane rewrites this section, and reads no lanes from it. -->"
	summaryCloses = "<!-- /planlane:summary -->"
)

// Summarize puts a Completion Summary with this Markdown below its heading at the end of the
// plan, in place of any earlier one, and returns the file that it changes. The digest stays the same.
func Summarize(tree *plan.Tree, p *plan.Plan, markdown string) (map[string][]byte, error) {
	r, _, err := readForEdit(tree, p, nil)
	if err != nil {
		return nil, err
	}
	name := r.summaryFile
	if _, isSource := r.texts[name]; !isSource {
		content, loaded := tree.Content[name]
		isReadable := tree.Kinds[name] == plan.File && loaded && len(content) <= plan.MaxFileBytes
		if name == "" || tree.Kinds[name] != 0 && !isReadable {
			return nil, fmt.Errorf("%w: %s is no file that could hold its summary", ErrNoEdit, cmp.Or(name, p.Path))
		}
		r.texts[name], _ = cutSummaries(textfile.Decode(content))
	}
	if slices.Contains(r.plan.Inputs, name) {
		return nil, fmt.Errorf("%w: it records %s as an input, which must not change", ErrNoEdit, name)
	}
	section := summarySection(markdown)
	if rest, found := cutSummaries(section); rest != "" || len(found.sections) != 1 {
		return nil, fmt.Errorf("%w: its summary holds one of the lines that delimit it", ErrNoEdit)
	}
	r.summaries[name] = summaries{sections: []string{section}}
	// With the digest, the text that is parsed is the same, and so are the criteria and the findings.
	isSame := func(before, after *draft) bool { return reflect.DeepEqual(before.Lane, after.Lane) }
	return r.commit(change{edits: []edit{{source: name}}, intended: isSame, keepsDigest: true})
}

// SummaryHash is the Plan.Summary of a plan in whose own text Summarize has put this Markdown.
func SummaryHash(markdown string) string { return hashSections([]string{summarySection(markdown)}) }

func summarySection(markdown string) string {
	return summaryOpens + "\n\n## Completion Summary\n\n" + strings.TrimSpace(strings.ReplaceAll(markdown, "\r", "")) + "\n\n" + summaryCloses + "\n"
}

func hashSections(sections []string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(sections, ""))))
}

// summaries is what was cut out of one file.
type summaries struct {
	// sections have their delimiting lines, and Unix line endings.
	sections []string
	// shifts lead from the lines of what is left to those of the file, in order.
	shifts []shift
}

// shift says that, from a line on, the file's lines are further down.
type shift struct{ from, by int }

// cutSummaries undoes appendTo, wherever in the text a summary has come to lie.
func cutSummaries(text string) (string, summaries) {
	var found summaries
	if !strings.Contains(text, summaryOpens) {
		return text, found
	}
	var rest strings.Builder
	restLine := 1
	keep := func(piece string, line int) {
		if piece == "" {
			return
		}
		if rest.Len() > 0 && !strings.HasSuffix(rest.String(), "\n") {
			rest.WriteString(lineEnding(piece))
			restLine++
		}
		found.shifts = append(found.shifts, shift{restLine, line - restLine})
		rest.WriteString(piece)
		restLine += strings.Count(piece, "\n")
	}
	// The text from start, which is on startLine, is still to be kept.
	start := 0
	startLine := 1
	opened := -1
	offset := 0
	number := 0
	for line := range strings.Lines(text) {
		number++
		switch content := strings.TrimRight(line, "\r\n"); {
		case content == summaryOpens:
			opened = offset
		case content == summaryCloses && opened >= 0:
			keep(strings.TrimSuffix(text[start:opened], lineEnding(text[opened:offset])), startLine)
			found.sections = append(found.sections, strings.ReplaceAll(text[opened:offset], "\r\n", "\n")+summaryCloses+"\n")
			start = offset + len(line)
			startLine = number + 1
			opened = -1
		}
		offset += len(line)
	}
	keep(text[start:], startLine)
	return rest.String(), found
}

// appendTo puts the summaries at the end of a text.
func (s summaries) appendTo(text string) string {
	if len(s.sections) == 0 {
		return text
	}
	tail := strings.Join(s.sections, "\n")
	if text != "" {
		tail = "\n" + tail
	}
	return text + strings.ReplaceAll(tail, "\n", lineEnding(text))
}

func (s summaries) fileLine(line int) int {
	if after := sort.Search(len(s.shifts), func(i int) bool { return s.shifts[i].from > line }); after > 0 {
		return line + s.shifts[after-1].by
	}
	return line
}

// setSummariesAside keeps a source's summaries from the readers and from the digest.
func (r *reading) setSummariesAside(name string) {
	rest, found := cutSummaries(r.texts[name])
	if len(found.sections) > 0 {
		r.texts[name] = rest
		r.summaries[name] = found
	}
	if r.format == nil || r.format.folder == nil {
		r.summaryFile = name
	}
}

// accountForSummaries completes a plan that was read without them.
func (r *reading) accountForSummaries() {
	p := r.plan
	if r.summaryFile != "" && !slices.Contains(p.Sources, r.summaryFile) {
		p.Records = append(p.Records, r.summaryFile)
	}
	if len(r.summaries) == 0 {
		return
	}
	var sections []string
	for _, name := range slices.Sorted(maps.Keys(r.summaries)) {
		sections = append(sections, r.summaries[name].sections...)
	}
	p.Summary = hashSections(sections)
	for i := range p.Findings {
		p.Findings[i].Line = r.summaries[p.Findings[i].Path].fileLine(p.Findings[i].Line)
	}
	for i := range p.Lanes {
		lane := &p.Lanes[i]
		inFile := r.summaries[lane.Source].fileLine
		lane.Line = inFile(lane.Line)
		lane.DependsLine = inFile(lane.DependsLine)
		lane.VerifyLine = inFile(lane.VerifyLine)
		lane.FileLines = slices.Clone(lane.FileLines)
		for j, line := range lane.FileLines {
			lane.FileLines[j] = inFile(line)
		}
	}
}
