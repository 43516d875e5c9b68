package dialect_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"planlane/engine/dialect"
	"planlane/engine/plan"
)

var update = flag.Bool("update", false, "rewrite what the files in testdata expect")

// The other tests tick, edit and damage each of these examples, so a format that lacks one is refused.
func TestEveryFormatHasItsExamples(t *testing.T) {
	for where, examples := range map[string][]example{"manual": documentedExamples(t), "testdata": typicalExamples(t)} {
		var shown []string
		for _, e := range examples {
			tree, p := e.read()
			assert.Equal(t, e.want, summary(p))
			assert.Equal(t, []string{p.Path}, dialect.Find(tree, []string{e.path}, nil), "%s is in a usual place", e.path)
			shown = append(shown, p.Dialect)
		}
		assert.ElementsMatch(t, dialect.FormatNames(), shown, where)
	}
}

func TestTheManualHasARowForEveryFormat(t *testing.T) {
	manual, err := os.ReadFile("../../docs/formats.md")
	require.NoError(t, err)
	for _, name := range dialect.FormatNames() {
		assert.Contains(t, string(manual), "\n| [`"+name+"`](")
	}
}

func TestNumberedBoxesBelowAnotherAreLanesInAPageThatSpeaksOfWaves(t *testing.T) {
	p := readOne("PLAN.md", "- [ ] Outer\n  - [ ] 1. Inner\n\nWave 1\n")
	require.Len(t, p.Lanes, 1)
	assert.Equal(t, "Inner", p.Lanes[0].Title)
}

func TestRead(t *testing.T) {
	for _, e := range testdataExamples(t) {
		t.Run(e.name, func(t *testing.T) {
			_, p := e.read()
			if *update {
				name := "testdata/" + e.name + ".txtar"
				old, err := os.ReadFile(name)
				require.NoError(t, err)
				require.NoError(t, os.WriteFile(name, []byte(strings.TrimSuffix(string(old), e.want)+summary(p)), 0o644))
				return
			}
			assert.Equal(t, e.want, summary(p))
		})
	}
}

func TestANumberUsedTwiceInOneCountIsLeftForTheRules(t *testing.T) {
	for _, content := range []string{
		"## Phase 1\n### Task 1: Points\n### Task 2: Ledger\n## Phase 2\n### Task 2: Badge\n",
		"### Task 2: Points\n### Task 2: Ledger\n### Task 2: Badge\n",
	} {
		p := readOne("PLAN.md", content)
		require.Len(t, p.Lanes, 3)
		assert.Equal(t, p.Lanes[1].ID, p.Lanes[2].ID)
	}
}

func utf16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text))
		return encoded
	}
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// encodings change the bytes of a file, and not its text.
var encodings = map[string]func(string) string{
	"LF":       func(text string) string { return text },
	"CRLF":     crlf,
	"BOM":      func(text string) string { return "\ufeff" + text },
	"UTF-16LE": utf16(unicode.LittleEndian),
	"UTF-16BE": utf16(unicode.BigEndian),
}

func soundExamples(t testing.TB) []example {
	var sound []example
	for _, e := range allExamples(t) {
		if _, p := e.read(); p.Dialect != "" && !hasErrors(p) {
			sound = append(sound, e)
		}
	}
	return sound
}

func TestEncodingChangesNothing(t *testing.T) {
	for _, e := range soundExamples(t) {
		_, want := e.read()
		for name, save := range encodings {
			_, got := e.savedAs(save).read()
			assert.Equal(t, want, got, "%s as %s", e.name, name)
		}
	}
}

func TestTypingHabitsChangeNoLane(t *testing.T) {
	replace := func(pattern, with string) func(string) string {
		return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, with) }
	}
	upper := func(text string) string {
		return regexp.MustCompile(`\b(Task|Step|Wave|Files|Model|Verify|Depends on|Expected)\b`).ReplaceAllStringFunc(text, strings.ToUpper)
	}
	habits := map[string]func(string) string{
		"stars":             replace(`(?m)^( *)- (\[|\*\*|[A-Z_])`, "$1* $2"),
		"typographic":       replace(`(?m)^( *)- (\[|\*\*|[A-Z_])`, "$1• $2"),
		"trailing spaces":   replace(`\n`, "  \n"),
		"no final newline":  replace(`\n$`, ""),
		"no-break spaces":   replace(`(Task|Step|Wave|\[|\]) `, "$1\u00a0"),
		"full-width colons": replace(`(Files|Depends on|Verify|Task \d): ?`, "$1："),
		"old Mac endings":   replace(`\n`, "\r"),
		"capitals":          upper,
		"a title above":     replace(`^`, "Draft for review\n\n"),
	}
	lanes := func(e example) string {
		_, p := e.read()
		_, rest, _ := strings.Cut(summary(p), "\n")
		return rest
	}
	for _, e := range wellFormedExamples(t) {
		for name, habit := range habits {
			if strings.HasSuffix(e.path, ".md") {
				assert.Equal(t, lanes(e), lanes(e.savedAs(habit)), "%s with %s", e.name, name)
			}
		}
	}
}

func TestLanesKeepTheirTextAndPlaces(t *testing.T) {
	p := readOne("PLAN.md", `# Shop

**Goal:** Sell things.

## Global Constraints
- No new packages.

## Success criteria
- [ ] An order is saved.

### Task 1: Store

**Files:**
- Create: `+"`store.go`"+`
- Modify: `+"`main.go`"+`

**Interfaces:**
- Produces: Open()

- [x] Write it.

**Acceptance criteria:**
- It opens.

Run: `+"`go test .`"+`

---

### Task 2: Page

Depends on: Task 1
`)
	assert.Equal(t, []string{"No new packages."}, p.Constraints)
	assert.Equal(t, []string{"An order is saved."}, p.Criteria)
	assert.Equal(t, []string{"Lane 1: Produces: Open()"}, p.Interfaces)
	require.Len(t, p.Lanes, 2)
	store := p.Lanes[0]
	assert.Equal(t, "Store", store.Title)
	assert.Equal(t, "It opens.", store.Acceptance)
	assert.Equal(t, []string{"main.go"}, store.Existing)
	assert.Equal(t, []int{14, 15}, store.FileLines)
	assert.Equal(t, []int{11, 25, 31}, []int{store.Line, store.VerifyLine, p.Lanes[1].DependsLine})
	assert.Regexp(t, "(?s)^### Task 1: Store\n.*- \\[ \\] Write it.*`go test .`$", store.Text)
}

// Approvals are stored by digest, so a box that earlier releases did not read must not change it.
func TestAnOddBoxKeepsItsDigestUntilAndAfterItIsTicked(t *testing.T) {
	const digest = "sha256:307c42926fb56a104e9cf4241fbf657be5e491657e48d64700543535d0a851c7"
	for _, box := range []string{"[!]", "[x!]"} {
		p := readOne("PLAN.md", "- [x] T001 Send\n- "+box+" T002 Queue\n")
		assert.Equal(t, digest, p.Digest)
		require.Len(t, p.Lanes, 2)
		assert.Equal(t, box == "[x!]", p.Lanes[1].Done)
	}
}

func TestAChecklistOfCriteriaIsThePlansCriteria(t *testing.T) {
	p := readOne("PLAN.md", "### Task 1: Send\n\n## Final checklist\n\n- [ ] Update mails arrive once.\n")
	assert.Equal(t, []string{"Update mails arrive once."}, p.Criteria)
	assert.Empty(t, p.Findings)
}

func TestWhatCannotBeReadIsNeverNoPlan(t *testing.T) {
	unloaded := &plan.Tree{Kinds: map[string]plan.Kind{"PLAN.md": plan.File}}
	for name, p := range map[string]*plan.Plan{
		"not loaded":         dialect.Read(unloaded, "PLAN.md"),
		"UTF-16 with no BOM": readOne("PLAN.md", "#\x00 \x00T\x00"),
		"colour codes":       readOne("PLAN.md", "## Task 1\n## \x1b[1mTask 2\n"),
		"null dependency":    readOne("tasks.json", `{"tasks": [{"id": 1.0, "title": "Store", "dependencies": [null]}]}`),
		"no layers":          readOne(".thunderkit/plan.json", "{}"),
		"cut-off tasks":      readOne("tasks.json", `{"tasks": [{"id": 1, "title": "St`),
	} {
		assert.NotEmpty(t, p.Dialect, name)
		assert.NotEmpty(t, p.Digest, name)
		assert.True(t, hasErrors(p), name)
	}
}

func TestFind(t *testing.T) {
	files := map[string]string{}
	for _, name := range strings.Fields(`main.go README.md docs/plans/done/a.md web/PLAN.md .thunderkit/plan.json .thunderkit/PLAN.md
		.thunderkit/MAP.md .omh/plans/a.md .kiro/specs/a/tasks.md .kiro/specs/a/design.md roadmap/next.md
		.planning/phases/01-a/01-01-PLAN.md .planning/phases/01-a/01-RESEARCH.md`) {
		files[name] = ""
	}
	tree := treeOf(files)
	for changed, want := range map[string][]string{
		"main.go":                                nil,
		"README.md":                              nil,
		"roadmap/next.md":                        nil,
		".kiro/specs/a/design.md":                nil,
		"docs/plans/deleted.md":                  nil,
		".planning/phases/01-a/01-RESEARCH.md":   nil,
		"docs/plans/done/a.md":                   {"docs/plans/done/a.md"},
		".kiro/specs/a/tasks.md":                 {".kiro/specs/a/tasks.md"},
		"web/PLAN.md":                            {"web/PLAN.md"},
		"web/plan.json":                          {"web/PLAN.md"},
		".thunderkit/PLAN.md":                    {".thunderkit/plan.json"},
		".thunderkit/MAP.md":                     {".thunderkit/plan.json"},
		".omh/plans/a.md":                        {".thunderkit/plan.json"},
		".planning/phases/01-a/01-02-PLAN.md":    {".planning/phases/01-a"},
		".planning/phases/01-a/01-01-SUMMARY.md": {".planning/phases/01-a"},
	} {
		assert.Equal(t, want, dialect.Find(tree, []string{changed}, nil), changed)
		assert.True(t, want == nil || dialect.MayBelong(changed, nil), changed)
	}
	assert.False(t, dialect.MayBelong("README.md", nil))
	assert.Equal(t, []string{"roadmap/next.md"}, dialect.Find(tree, []string{"web/PLAN.md", "roadmap/next.md"}, []string{"roadmap/"}))
}
