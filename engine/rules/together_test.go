package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/engine/plan"
)

// checkCopies checks a pull request that holds one plan under several names.
func checkCopies(count int, text string) ([]*plan.Report, error) {
	tree := &plan.Tree{Kinds: map[string]plan.Kind{}, Content: map[string][]byte{}}
	var names []string
	for i := range count {
		names = append(names, fmt.Sprintf("docs/plans/%d.md", i))
		tree.Kinds[names[i]] = plan.File
	}
	return CheckAll(tree, names, withProjectCheck(), func(paths []string) error {
		for _, name := range paths {
			tree.Content[name] = []byte(text)
		}
		return nil
	})
}

func numberedTasks(count int, body string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "### Task %d: Part\n%s\n", i+1, strings.ReplaceAll(body, "§", fmt.Sprint(i)))
	}
	return text.String()
}

func TestThePlansOfAPullRequestShareTheirLimits(t *testing.T) {
	for _, c := range []struct {
		copies     int
		text, want string
	}{
		{501, numberedTasks(1, ""), "501 files may be plans"},
		{4, numberedTasks(80, "Files: `d§/{1..200}.go`"), "docs/plans/3.md, read after 3 other plans whose size counts too: the plan names more than 60000 paths"},
		{5, numberedTasks(1, "```\n"+strings.Repeat("x", 1<<20)+"\n```"), "larger than 4 MiB together"},
		{9, numberedTasks(1, "```\n"+strings.Repeat("x", 1<<20)+"\n```"), "larger than 8 MiB together"},
		{20, numberedTasks(400, "Files: `src/*-§-*`"), "too many to compare"},
	} {
		reports, err := checkCopies(1, c.text)
		require.NoError(t, err)
		assert.Equal(t, plan.Ready, reports[0].Status, c.want)

		_, err = checkCopies(c.copies, c.text)
		require.ErrorAs(t, err, new(plan.LimitError), c.want)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestErrorsAreCapped(t *testing.T) {
	reports, err := checkCopies(1, numberedTasks(300, "Depends on: Task 9000"))
	require.NoError(t, err)
	require.Len(t, reports[0].Findings, 101, "the errors, and the note on lanes that name no files")
	assert.Contains(t, reports[0].Findings[100].Message, "and 200 more")
	assert.Equal(t, plan.Invalid, reports[0].Status)
}

func TestALargePlanIsNotRepaired(t *testing.T) {
	text := "## Wave 1\n- [ ] T1: Edit `a.go`\n- [ ] T2: Edit `a.go`\n\n```\n" + strings.Repeat("x", 1<<20) + "\n```\n"
	reports, err := checkCopies(1, text)
	require.NoError(t, err)
	_, err = Fix(nil, reports[0], config.Default())
	assert.ErrorContains(t, err, "too large")
}
