package bench

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"planlane/action"
	"planlane/testkit/sandbox"
)

// planInWaves has waves of these sizes. Each lane needs the whole wave before it, so that it has a job of its own.
func planInWaves(sizes ...int) string {
	var text strings.Builder
	needs := []string{"none"}
	lane := 0
	for _, size := range sizes {
		var wave []string
		for range size {
			lane++
			wave = append(wave, fmt.Sprint("Task ", lane))
			fmt.Fprintf(&text, "### Task %d: Write part %[1]d\n\n**Blocked by:** %s\n\n**Files:** Create: `parts/%[1]d.txt`\n\n- [ ] Write it\n\nRun: `test -s parts/%[1]d.txt`\nExpected: PASS\n\n",
				lane, strings.Join(needs, ", "))
		}
		needs = wave
	}
	return text.String()
}

// measureCost plays plans in the sandbox, where the real workflows start the real jobs.
func measureCost(ctx context.Context, env *Env, out *report) error {
	// The sandbox's own tests play a plan.
	for _, host := range pick(env, []string{"action", "app"}, nil) {
		if err := measureCostOn(ctx, host, out); err != nil {
			return err
		}
	}
	minutes, err := idleMinutes()
	out.costs = append(out.costs, Row{Name: "action: billed minutes a month when idle", Target: "150", Measured: fmt.Sprint(minutes), Met: minutes <= 150})
	return err
}

func measureCostOn(ctx context.Context, host string, out *report) error {
	var played []sandbox.Costs
	for _, waves := range [][]int{{2, 1}, {3, 2}, {3, 3, 3, 3, 3, 3, 3, 3, 3, 3}} {
		costs, err := sandbox.Measure(ctx, host, planInWaves(waves...))
		if err != nil {
			return fmt.Errorf("waves of %v lanes, with the %s: %w", waves, host, err)
		}
		played = append(played, costs)
	}
	three, five, thirty, push := played[0].Run, played[1].Run, played[2].Run, played[2].Push
	out.costs = append(out.costs,
		Row{Name: host + ": five lanes in two waves", Target: "80 REST, 45 writes", Measured: five.String(), Met: five.REST <= 80 && five.Writes <= 45},
		Row{Name: host + ": 30 lanes in ten waves", Target: "250 REST, 150 writes", Measured: thirty.String(), Met: thirty.REST <= 250 && thirty.Writes <= 150},
		Row{Name: host + ": a later push to those 30", Target: "15 writes", Measured: push.String(), Met: push.Writes <= 15},
		Row{Name: host + ": three lanes in two waves", Target: "12 jobs", Measured: fmt.Sprint(three.Jobs, " jobs"), Met: three.Jobs <= 12})
	return nil
}

var dailyCron = regexp.MustCompile(`cron: "([\d,]+) ([\d,]+|\*) \* \* \*"`)

// idleMinutes counts the scheduled runs in a month of 31 days. Each is one short job, and billed as a minute.
func idleMinutes() (minutes int, _ error) {
	files, err := action.Workflows(action.WorkflowOptions{Uses: "owner/planlane@v1"})
	for name, text := range files {
		schedules := dailyCron.FindAllStringSubmatch(string(text), -1)
		if len(schedules) != strings.Count(string(text), "cron:") {
			return 0, fmt.Errorf("%s has a schedule that is not a list of times of day", name)
		}
		for _, schedule := range schedules {
			hours := strings.Count(schedule[2], ",") + 1
			if schedule[2] == "*" {
				hours = 24
			}
			minutes += 31 * hours * (strings.Count(schedule[1], ",") + 1)
		}
	}
	return minutes, err
}
