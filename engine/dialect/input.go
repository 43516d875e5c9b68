package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"planlane/catalog/textfile"
	"planlane/engine/dialect/internal/markdown"
)

// Input is what a document that planning starts from, such as a brief or a map, says of itself.
type Input struct {
	// Text is the whole document as UTF-8.
	Text string
	// Questions are what it leaves open.
	Questions []Remark
	// Skipped holds the reason for each stage that it leaves out on purpose.
	Skipped map[string]string
	// Commit is the commit that it was made at, if it says so before its first section ends.
	Commit string
	// Fingerprints are the files that it names with their SHA-256.
	Fingerprints []Fingerprint
}

// Remark is some words of a document.
type Remark struct {
	Line int
	Text string
}

// Fingerprint is a path, and its SHA-256 in hex when the document was made.
type Fingerprint struct {
	Line         int
	Path, SHA256 string
}

const none = `(?:(?:there (?:are|is) )?(?:none|nothing|n/?a|no|no (?:open |unresolved )?(?:questions?|unknowns?|blockers?))(?: (?:left|open|remains?|remaining|so far|at (?:this time|present)))?|\[\]|0|)`

var (
	questionsLabel = regexp.MustCompile(`^(?:[\d.]+ )?(?:(?:open|unresolved|outstanding) questions?|unknowns?|open unknowns)(?: (?:/|&|and) .+)?$`)
	openValue      = regexp.MustCompile(`(?i)^(?:unknown|tbd|\?+)$`)
	noneValue      = regexp.MustCompile(`(?i)^` + none + `$`)
	noneWithRemark = regexp.MustCompile(`(?i)^` + none + `(?:(?:\s*[.;,(—–]|\s+-).*[^?])?$`)
	skipLabel      = regexp.MustCompile(`^(?:skip|skipped|omit|omitted) (\pL+)$`)
	commitLabel    = regexp.MustCompile(`\b(?:head|commit|source|revision)\b`)
	commitID       = regexp.MustCompile(`\b[0-9a-f]{7,40}\b`)
	fingerprinted  = regexp.MustCompile("`([^`\n]+)`[^`\n]{0,20}?`?(?:sha-?256:)?\\b([0-9a-f]{64})\\b")
)

// ReadInput reads a document in Markdown. Code blocks and HTML comments say nothing.
func ReadInput(content []byte) (Input, error) {
	in := Input{Text: textfile.Decode(content), Skipped: map[string]string{}}
	if strings.ContainsRune(in.Text, 0) {
		return in, fmt.Errorf("line %d holds a NUL byte, as a binary file does; save it as UTF-8 text", lineAt(in.Text, strings.IndexByte(in.Text, 0)))
	}
	doc, err := markdown.Parse(in.Text, nil)
	if err != nil {
		return in, err
	}
	if doc.FrontMatter != "" {
		// Its entries read as Markdown's do. The blank lines keep each on its own line number.
		if front, err := markdown.Parse(strings.Repeat("\n", doc.FrontLine-1)+doc.FrontMatter, nil); err == nil {
			in.scan(front)
		}
	}
	in.scan(doc)
	return in, nil
}

func (in *Input) scan(doc *markdown.Document) {
	questionsEnd := 0
	settledEnd := 0
	sections := 0
	for i := range doc.Blocks {
		b := &doc.Blocks[i]
		if b.Kind == markdown.Heading && b.Level > 1 {
			sections++
		}
		if b.Kind == markdown.Fence || b.Kind == markdown.Rule {
			continue
		}
		label, value := entryOf(doc.Blocks, i)
		asks := questionsLabel.MatchString(label)
		isQuestion := b.Kind != markdown.Heading || strings.HasSuffix(b.Text, "?")
		isInList := i < questionsEnd && !asks && isQuestion
		switch {
		case i < settledEnd || label == "" && value == "":
		case isSettled(b):
			if b.Item {
				settledEnd = markdown.End(doc.Blocks, i)
			}
		case asks && value == "":
			if i >= questionsEnd {
				questionsEnd = markdown.End(doc.Blocks, i)
			}
		case asks && !saysNone(value), openValue.MatchString(bare(value)) && label != "",
			strings.Contains(b.Text, "[NEEDS CLARIFICATION"),
			isInList && !saysNone(b.Text):
			in.Questions = append(in.Questions, Remark{b.Line, strings.Join(strings.Fields(b.Text), " ")})
		}
		if stage := skipLabel.FindStringSubmatch(label); stage != nil && value != "" {
			in.Skipped[stage[1]] = bare(value)
		}
		if sections <= 1 && commitLabel.MatchString(label) {
			in.Commit = cmp.Or(in.Commit, commitID.FindString(value))
		}
		for _, match := range fingerprinted.FindAllStringSubmatch(b.Text, -1) {
			in.Fingerprints = append(in.Fingerprints, Fingerprint{b.Line, match[1], match[2]})
		}
	}
}

// entryOf reads "name: value", or a table's row as its first and last cells. A table's head is no entry.
func entryOf(blocks []markdown.Block, i int) (label, value string) {
	b := &blocks[i]
	isRule := func(b *markdown.Block) bool { return b.Kind == markdown.Row && strings.Trim(b.Text, "|-: ") == "" }
	switch {
	case b.Kind != markdown.Row && b.Label != "":
		return b.Label, b.Value
	case b.Kind != markdown.Row:
		return "", b.Text
	case isRule(b) || i+1 < len(blocks) && isRule(&blocks[i+1]):
		return "", ""
	}
	cells := b.Cells()
	label, _ = markdown.SplitLabel(bare(cells[0]) + ":")
	return label, cells[len(cells)-1]
}

// isSettled is true of what is ticked or struck out.
func isSettled(b *markdown.Block) bool {
	return strings.HasPrefix(b.Text, "~~") || slices.ContainsFunc(b.Marks, func(m markdown.Mark) bool { return m.Done })
}

func saysNone(value string) bool { return noneWithRemark.MatchString(bare(value)) }

func bare(value string) string { return strings.Trim(value, "`*_ .\n") }
