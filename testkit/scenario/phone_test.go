package scenario

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// sixtyTasks has six waves of ten lanes.
func sixtyTasks() string {
	plan := "# Many\n\n"
	for i := 10; i < 70; i++ {
		needs := "none"
		if i >= 20 {
			needs = fmt.Sprint(i - 10)
		}
		plan += strings.Replace(task(fmt.Sprint(i), fmt.Sprint(i, ".txt"), needs), "Write", "Have `Cart.Total` write", 1)
	}
	return plan
}

var (
	foldedAway = regexp.MustCompile(`(?s)</summary>.*?</details>`)
	htmlTag    = regexp.MustCompile(`(?s)<.*?>`)
)

// phoneLines estimates how many lines a comment takes on a phone, which shows about 35 of 46 characters.
func phoneLines(t testing.TB, markdown string) (lines int) {
	for line := range strings.Lines(htmlTag.ReplaceAllString(foldedAway.ReplaceAllString(render(t, markdown), ""), "")) {
		lines += (len([]rune(strings.TrimSpace(line))) + 45) / 46
	}
	return lines
}

func TestAPlanOfSixtyTasksFitsAPhonesScreen(t *testing.T) {
	largeInput(t)
	t.Parallel()
	w := newWorld(t, newApp, priced, true)
	w.jobs = costing(0.5, 0.25)
	look := func(state string) {
		assert.LessOrEqual(t, phoneLines(t, w.comment().Body), 32, state)
		golden(t, "states/sixty-"+state+".md", steady(w.comment().Body)+"\n")
	}
	w.open(map[string]string{planPath: sixtyTasks()})
	w.settle()
	look("reviewed")
	w.maintainer.Comment(w.pull, "/planlane approve\n/planlane run")
	w.deliver()
	look("running")
	assert.Equal(t, 13, strings.Count(w.comment().Body, "[live log]"), "each lane has its link in the fold")
	w.settle()
	w.wantStatus("success", "Every lane")
	look("done")
}

func TestWhoeverEndsARunIsNamed(t *testing.T) {
	for given, want := range map[string]string{"stop": "Stopped by writer", "revoke": "Stopped by writer, who revoked the approval"} {
		w := newWorld(t, newApp, models, true)
		w.running()
		w.say(w.writer, "/planlane "+given)
		assert.Equal(t, want+".", w.check("lane 1").Title)
	}
}
