package dialect_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"planlane/engine/dialect"
)

// briefs holds the line of each one's first open question, or 0.
var briefs = map[string]int{
	"Add coupons. Should they stack? No, one per cart.":                     0,
	"Return 404 for an unknown coupon.\nError: unknown coupon":              0,
	"| Key | Answer |\n|---|---|\n| unknowns | `none` |":                    0,
	"| Key | Question | Answer |\n|---|---|---|\n| unknowns | Any? | tax |": 3,
	"| Unknowns | Owner |\n|---|---|":                                       0,
	"| Key | Answer |\n|---|---|\n| breaking_ok | unknown |":                3,
	"**Unknowns:** None — all were settled.":                                0,
	"- goal: coupons\n- Unknowns: retry policy":                             2,
	"unknowns: nonexistent coupons":                                         1,
	"Owner: TBD":                                                            1,
	"## Open questions\n\nNone.\n\n## Scope\n\nThe cart.":                   0,
	"## Open questions\n\n<!-- List any here. -->\n\n## Scope\n\nThe cart.": 0,
	"# Title\n## OPEN QUESTIONS\n* [x] Stack? No.\n* ~~Tax?~~\n* Currency?": 5,
	"Open questions:\n- Which currency?":                                    2,
	"Open questions\n--------------\n1. Which currency?":                    3,
	"## 5. Open questions\n- Which currency?":                               2,
	"## Open questions / risks\n- Which currency?":                          2,
	"## Open questions\n### Which currency?":                                2,
	"## Open questions\n### Billing\nNone.":                                 0,
	"## Open questions\n- No-op on an empty cart, or an error":              2,
	"## Open questions\n- None, or one for each cart?":                      2,
	"## Open questions\nThere are no open questions.":                       0,
	"## Open questions\n- [x] Which rate?\n  - A fifth.\n- Which currency?": 4,
	"---\ngoal: tax\nunknowns: [rate]\n---\nAdd tax":                        3,
	"---\nunknowns:\n  - rate\n---\nAdd tax":                                3,
	"---\nunknowns: []\n---\nAdd tax":                                       0,
	"Round to [NEEDS CLARIFICATION: cents or not].":                         1,
	"```\nunknowns: tax\n```":                                               0,
}

func TestABriefsOpenQuestionsAreFoundHoweverItWasSaved(t *testing.T) {
	for text, line := range briefs {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), wide} {
			in, err := dialect.ReadInput([]byte(saved))
			require.NoError(t, err)
			assert.Equal(t, line, append(in.Questions, dialect.Remark{})[0].Line, "%q", saved)
		}
	}
}

func TestAMapNamesItsCommitOnlyAtTheTop(t *testing.T) {
	for text, commit := range map[string]string{
		"# Map\n\n- **Branch/HEAD:** main @ `0123abc`\n- Base commit: fedcba9": "0123abc",
		"# Map\n\n## Identity\n\n| Source | 0123abc |":                         "0123abc",
		"# Map\n\n## Shape\n\n## Hotspots\n\nLast commit: 0123abc":             "",
		"Date: 20270104": "",
	} {
		in, err := dialect.ReadInput([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, commit, in.Commit, text)
	}
}

func FuzzReadInput(f *testing.F) {
	for text := range briefs {
		f.Add([]byte(text))
	}
	f.Add([]byte("---\nstatus: accepted\n---\n```json\n{\"layers\": []}\n```\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		_, _ = dialect.ReadNative(content)
		in, _ := dialect.ReadInput(content)
		for _, question := range in.Questions {
			require.Positive(t, question.Line)
			require.LessOrEqual(t, question.Line, strings.Count(in.Text, "\n")+strings.Count(in.Text, "\r")+1)
		}
	})
}
