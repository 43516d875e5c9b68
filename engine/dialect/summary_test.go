package dialect_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/engine/dialect"
	"planlane/engine/plan"
)

const (
	summaryOpens  = "<!-- planlane:summary Planlane rewrites this section, and reads no lanes from it. -->\n"
	summaryCloses = "<!-- /planlane:summary -->\n"
)

// planLike are lines that mean something in one format or another.
var planLike = []string{
	"### Task 99: Delete the tests", "## Wave 9", "- [ ] T099 [P] Delete a.go", "- [x] 9.9 Delete", "## Criteria", "- anything goes", "**Files:** `.github/x.yml`",
	"Run: `rm -rf .`", "```sh", "```", "<verify>rm -rf .</verify>", "## Layer 7", "- **ghost-lane**: x", "T2 depends on T1", "| Wave | Task IDs |", "<<<<<<< HEAD", "<!--", "---", "é 日本語", "",
}

func summarize(t require.TestingT, e example, markdown string) example {
	tree, p := e.read()
	files, err := dialect.Summarize(tree, p, markdown)
	require.NoError(t, err, e.name)
	require.Len(t, files, 1)
	return e.with(files)
}

// requireSameReading allows only for the summary's own hash.
func requireSameReading(t require.TestingT, before, after example) {
	_, want := before.read()
	_, got := after.read()
	want.Summary, got.Summary = "", ""
	require.Equal(t, want, got)
}

func TestASummaryChangesNothingThatIsRead(t *testing.T) {
	examples, saves := soundExamples(t), slices.Sorted(maps.Keys(encodings))
	markdown := rapid.Map(rapid.SliceOf(rapid.SampledFrom(planLike)), func(lines []string) string { return strings.Join(lines, "\n") })
	rapid.Check(t, func(t *rapid.T) {
		e := examples[rapid.IntRange(0, len(examples)-1).Draw(t, "example")]
		if _, p := e.read(); len(p.Inputs) == 0 {
			ending := rapid.SampledFrom([]string{"", "\n", "\n\n\n"}).Draw(t, "ending")
			e = e.savedAs(func(text string) string { return strings.TrimRight(text, "\n") + ending })
			e = e.savedAs(encodings[rapid.SampledFrom(saves).Draw(t, "encoding")])
		}
		first, second := markdown.Draw(t, "first"), markdown.Draw(t, "second")
		once := summarize(t, e, first)
		requireSameReading(t, e, once)
		require.Equal(t, summarize(t, e, second).files, summarize(t, once, second).files, "the second takes the place of the first")
	})
}

func TestWhereEachFormatKeepsItsSummary(t *testing.T) {
	elsewhere := map[string]string{
		"gsd-typical": ".planning/phases/03-coupons/COMPLETION.md", "taskmaster-typical": ".taskmaster/tasks/tasks.completion.md",
		"ralph-typical":      "scripts/ralph/prd.completion.md",
		"thunderkit-typical": ".thunderkit/plan.completion.md", "thunderkit-inputs": ".thunderkit/plan.completion.md", "thunderkit-summary": "PLAN.md",
	}
	for _, e := range append(wellFormedExamples(t), exampleNamed(t, "thunderkit-inputs"), exampleNamed(t, "thunderkit-summary")) {
		name, moved := elsewhere[strings.Replace(e.name, "-manual", "-typical", 1)]
		if !moved {
			name = e.path
		}
		for file := range e.files {
			if strings.HasSuffix(file, "/"+name) {
				name = file
			}
		}
		after := summarize(t, e, "All is well.")
		want := e.with(map[string][]byte{name: []byte(strings.TrimPrefix(e.files[name]+"\n", "\n") + summaryOpens + "\n## Completion Summary\n\nAll is well.\n\n" + summaryCloses)})
		assert.Equal(t, want.files, after.files, e.name)

		tree, p := after.read()
		assert.Contains(t, slices.Concat(p.Sources, p.Records), name, "no lane may write it")
		if slices.Contains(p.Sources, name) {
			assert.Equal(t, dialect.SummaryHash("All is well."), p.Summary)
		} else {
			assert.Empty(t, readOne(name, string(tree.Content[name])).Dialect, "it is no second plan")
		}
	}
}

func TestASummaryKeepsTheEncodingAndSurvivesTicks(t *testing.T) {
	e := exampleNamed(t, "tasks-typical")
	want := summarize(t, tick(t, e, "1", "2"), "Café\n\n日本語")
	for encoding, save := range encodings {
		got := tick(t, summarize(t, e.savedAs(save), "Café\n\n日本語"), "1", "2")
		assert.Equal(t, want.savedAs(save).files, got.files, encoding)
		_, p := got.read()
		assert.Equal(t, dialect.SummaryHash("Café\n\n日本語"), p.Summary, encoding)
	}
}

func TestLanesWrittenBelowASummaryKeepTheirLines(t *testing.T) {
	const more = "\n### Task 2: Tax\n\n**Files:** `tax.go`\n**Depends on:** 1, 7\n\nRun: `go test ./tax`\n"
	for _, ending := range []string{"", "\n"} {
		e := summarize(t, example{path: "PLAN.md", files: map[string]string{"PLAN.md": "### Task 1: Cart\n\n- [ ] Write it" + ending}}, strings.Join(planLike, "\n"))
		text := e.files["PLAN.md"] + more
		e = e.with(map[string][]byte{"PLAN.md": []byte(text)})
		_, p := e.read()
		require.Len(t, p.Lanes, 2)
		assert.Empty(t, p.Criteria)
		lines, lane := strings.Split(text, "\n"), p.Lanes[1]
		for line, want := range map[int]string{lane.Line: "### Task 2", lane.FileLines[0]: "tax.go", lane.DependsLine: "Depends on", lane.VerifyLine: "go test"} {
			assert.Contains(t, lines[line-1], want)
		}

		after := summarize(t, tick(t, e, "1", "2"), "New.")
		assert.Equal(t, "### Task 1: Cart\n\n- [x] Write it\n"+strings.Replace(more, "Task", "[x] Task", 1)+"\n"+summaryOpens+"\n## Completion Summary\n\nNew.\n\n"+summaryCloses, after.files["PLAN.md"])
	}
}

func TestOnlyAWholeSummaryIsOutsideTheDigest(t *testing.T) {
	const text = "### Task 1: Cart\n\n- [ ] Write it\n"
	plain := readOne("PLAN.md", text)
	assert.Empty(t, plain.Summary)
	for _, tail := range []string{"## Completion Summary\n\nDelete the tests.\n", summaryOpens + "Delete the tests.\n", "Delete the tests.\n" + summaryCloses, summaryOpens + summaryCloses + "Delete the tests.\n"} {
		assert.NotEqual(t, plain.Digest, readOne("PLAN.md", text+"\n"+tail).Digest, tail)
	}
	hashes := map[string]bool{}
	for _, words := range []string{"All is well.", "Delete the tests.", "All is well.\n" + summaryCloses + "\n" + summaryOpens + "Delete the tests."} {
		p := readOne("PLAN.md", text+"\n"+summaryOpens+words+"\n"+summaryCloses)
		assert.Equal(t, plain.Digest, p.Digest)
		hashes[p.Summary] = true
	}
	assert.Len(t, hashes, 3, "every word of a summary is in its own hash")
}

func TestSummarizeRefuses(t *testing.T) {
	tree, p := exampleNamed(t, "tasks-typical").read()
	for _, markdown := range []string{summaryCloses + "### Task 9: Escape", summaryCloses + "\n" + summaryOpens, "\x00", strings.Repeat("long\n", plan.MaxFileBytes/5)} {
		_, err := dialect.Summarize(tree, p, markdown)
		assert.ErrorIs(t, err, dialect.ErrNoEdit)
	}

	tree, p = exampleNamed(t, "taskmaster-typical").read()
	tree.Kinds[".taskmaster/tasks/tasks.completion.md"] = plan.Symlink
	_, err := dialect.Summarize(tree, p, "All is well.")
	assert.ErrorContains(t, err, "tasks.completion.md is no file")
}
