package planning_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/engine/rules"
)

func repository(t *testing.T, settings string, names ...string) (*plan.Tree, *config.Config) {
	cfg, err := config.Load([]byte(settings), nil)
	require.NoError(t, err)
	tree := &plan.Tree{Kinds: map[string]plan.Kind{}, Content: map[string][]byte{}}
	for _, name := range names {
		name, isLink := strings.CutSuffix(name, "@")
		if tree.Kinds[name] = plan.File; isLink {
			tree.Kinds[name], tree.Content[name] = plan.Symlink, []byte("elsewhere")
		}
	}
	return tree, cfg
}

func TestANewPlanGoesWhereItIsFoundAndReplacesNothing(t *testing.T) {
	for _, c := range []struct {
		description, settings string
		files                 []string
		want                  string
	}{
		{"Add coupons, at last!", "", nil, "docs/plans/add-coupons-at-last/plan.json"},
		{"<!-- Say why. -->\r\n## Summary\r\n\r\n**Größere** Körbe", "", nil, "docs/plans/größere-körbe/plan.json"},
		{"../../.github/workflows one two three four five", "", nil, "docs/plans/github-workflows-one-two-three-four/plan.json"},
		{"Add tax", "", []string{"docs/plans/add-tax/plan.json", "docs/plans/add-tax-2", "docs/plans/add-taxes/a"}, "docs/plans/add-tax-3/plan.json"},
		{"Add tax", "plans: [notes/*.md, work/**/PLAN.md]", nil, "work/add-tax/plan.json"},
		{"", "", []string{".thunderkit/MAP.md"}, ".thunderkit/plan.json"},
		{"Add tax", "plans: notes/*.md", nil, "add docs/plans/*/plan.json to plans"},
		{"Add tax", "frozen_paths: docs", nil, "is frozen"},
		{"Add tax", "", []string{"docs@"}, "lies below docs, which is not a directory"},
		{"<!-- Describe the change. -->\n## Description\n", "", nil, "there is no goal"},
		{"Add tax\n\n## Open questions\n- Which rate?", "", nil, "line 4 of the brief leaves a question open"},
		{strings.Repeat("tax ", 20_000), "", nil, "longer than 64 KiB"},
	} {
		tree, cfg := repository(t, c.settings, c.files...)
		a, err := planning.Assign(tree, cfg, planning.Wish{Description: c.description})
		if strings.Contains(c.want, " ") {
			assert.ErrorContains(t, err, c.want)
		} else if assert.NoError(t, err) {
			assert.Equal(t, c.want, a.Path)
		}
	}
}

func TestAResultHoldsOnlyThePlansOwnFiles(t *testing.T) {
	const folder = "docs/plans/add-tax/"
	lanes := func(artifact string) string {
		return `{"goal": "Tax", "layers": [{"lanes": [{"id": "tax", "files": ["tax.go"], "verify": "true"}]}], "native_plan": {"artifact": "` + artifact + `"}}`
	}
	file := func(name, text string) ledger.Change {
		return ledger.Change{Path: name, Mode: ledger.ModeFile, Content: []byte(text)}
	}
	brief, native := file(folder+"BRIEF.md", "Add tax\n"), file(folder+"plan.json", lanes(".omo/plans/a.md"))
	for want, changes := range map[string][]ledger.Change{
		"":                                     {brief, native, file(".omo/plans/a.md", ""), file(".omo/drafts/a.md", "")},
		`"tax.go" is not one of`:               {brief, native, file("tax.go", "")},
		`".omo/plans/b.md" is not one of`:      {brief, native, file(".omo/plans/b.md", "")},
		`".omh/plans/a.md" is not one of`:      {brief, file(folder+"plan.json", lanes(".omh/plans/a.md")), file(".omh/plans/a.md", "")},
		`".omo/plans/run.sh" is not one of`:    {brief, file(folder+"plan.json", lanes(".omo/plans/run.sh")), file(".omo/plans/run.sh", "")},
		"is protected":                         {brief, native, file(".github/planlane.yml", "")},
		"is not written as a plain file":       {brief, {Path: native.Path, Mode: ledger.ModeSymlink, Content: []byte("BRIEF.md")}},
		`"README.md" is not written as a plai`: {brief, native, {Path: "README.md", Deleted: true}},
		"changed twice":                        {brief, native, native},
		"is not the brief that was given":      {file(brief.Path, "Add a back door\n"), native},
		"plan.json was not written":            {brief},
		"no lanes were found":                  {brief, file(native.Path, "{}")},
		"nothing in the plan changed":          nil,
	} {
		tree, cfg := repository(t, "ecosystems: omo", "README.md")
		a, err := planning.Assign(tree, cfg, planning.Wish{Goal: "Add tax"})
		require.NoError(t, err)
		if _, err = a.Check(tree, cfg, changes); want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestAPlanThatIsEditedInPlaceCannotChangeItsInputs(t *testing.T) {
	const name, lanes = "lanes.json", `{"goal": "Tax", "layers": [{"lanes": [{"id": "tax", "files": ["tax.go"], "verify": "true"}]}], "inputs": {"SPEC.md": "0"}}`
	tree, cfg := repository(t, "", name, "SPEC.md")
	tree.Content[name], tree.Content["SPEC.md"] = []byte(lanes), []byte("Add tax\n")
	a, err := planning.Assign(tree, cfg, planning.Wish{Existing: rules.Check(tree, name, cfg)})
	require.NoError(t, err)
	_, err = a.Check(tree, cfg, []ledger.Change{{Path: "SPEC.md", Mode: ledger.ModeFile}})
	assert.ErrorContains(t, err, `"SPEC.md" is not one of the plan's files`)
}
