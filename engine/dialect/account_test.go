package dialect_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const storeTask = "### Task 1: Store\nFiles: `store.go`\n\n"

func TestTheFinalReviewGradesWhatNoAgentIsGiven(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"checklist":   {"## Release checklist\n- [ ] Create db/x.sql\n- [x] Tag it\n- [ ] Manually test it\n", `Under "Release checklist": Create db/x.sql`},
		"stray box":   {"## Afterwards\n- [ ] Old rows get a date.\n", `Under "Afterwards": Old rows get a date.`},
		"overview":    {"## Files\n- Create: `x/never.go`\n", `Under "Files": x/never.go is changed, if line 5 of the plan asks for that`},
		"done parent": {"### [x] Task 2: Queue\n- [ ] Retry twice\n", `Under "Queue": Retry twice`},
	} {
		t.Run(name, func(t *testing.T) {
			p := readOne("PLAN.md", storeTask+c.text)
			assert.Equal(t, []string{"Lane 1: Store", c.want}, p.ReviewCriteria([]string{"1"}))
			require.Len(t, p.Findings, 1)
			assert.Equal(t, "unread", p.Findings[0].Rule)
			assert.False(t, p.Findings[0].Blocks)
		})
	}
}

func TestACommandThatIsOfferedAndNotRunIsListed(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"PowerShell":       {"Verify:\n```powershell\nnpm test\n# all\nInvoke-Pester\n```\n", "Invoke-Pester"},
		"long block":       {"Verify:\n```bash\n" + strings.Repeat("npm test\n", 8000) + "```\n", "npm test npm test"},
		"other language":   {"Verify:\n```sql\nselect 1\n```\n", "select 1"},
		"unknown program":  {"Run: `shopctl selftest`\n", "shopctl selftest"},
		"one word":         {"Run: `selftest`\n", "selftest"},
		"expected to fail": {"Run: `go run . --bad`\nExpected: FAIL with usage\n", "go run . --bad"},
		"whole plan":       {"## Validation Commands\n```bash\nmake test\nshopctl selftest\n```\n", "shopctl selftest"},
	} {
		t.Run(name, func(t *testing.T) {
			lane := readOne("PLAN.md", storeTask+c.text).Lanes[0]
			require.Len(t, lane.LeftOut, 1)
			assert.Contains(t, lane.LeftOut[0].Command, c.want)
		})
	}
}

func TestReviewersGetAnExpectationThatNoStatusShows(t *testing.T) {
	p := readOne("PLAN.md", storeTask+"Run: `go test .`\nExpected: PASS\n\nRun: `go run . --count`\nExpected: 3\n")
	assert.Equal(t, "Store, as the lane's text asks\n`go run . --count`: Expected: 3", p.Lanes[0].Acceptance)
}

func TestThePlansOwnCommandsRunAfterEveryLane(t *testing.T) {
	p := readOne("PLAN.md", storeTask+"Depends on: none\n\n### Task 2: Queue\nFiles: `queue.go`\n\nDepends on: none\n\n## Validation Commands\n- `make e2e`\n")
	assert.Equal(t, "tasks:\n1 writes store.go\n2 writes queue.go; follows 1; verify: make e2e\n", summary(p))
}

func TestANewFileWithARareNameIsReported(t *testing.T) {
	p := readOne("PLAN.md", "### Task 1: Build\nCreate `build.go`. Add `gradlew`. Add the service in `Tiltfile`.\n")
	require.Len(t, p.Findings, 1)
	assert.Contains(t, p.Findings[0].Message, "gradlew (lane 1), Tiltfile (lane 1)")
}

func TestADependencyOnAnotherPhaseIsReportedUntilThatHasASummary(t *testing.T) {
	const name = ".planning/phases/03-cart/03-01-PLAN.md"
	e := example{path: name, files: map[string]string{name: "---\nwave: 1\ndepends_on: [02-04]\nfiles_modified: [a.go]\n---\n"}}
	_, p := e.read()
	require.Len(t, p.Findings, 1)
	assert.Contains(t, p.Findings[0].Message, `waits for "02-04"`)

	_, p = e.with(map[string][]byte{".planning/phases/02-store/02-04-SUMMARY.md": []byte("Done.")}).read()
	assert.Empty(t, p.Findings)
}
