package scenario

import (
	"testing"
	"time"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/require"
)

func TestAPlanCommandThatMayMeanAnotherPlanPaysNobody(t *testing.T) {
	const asked = "/planlane plan be exact"
	for want, meanwhile := range map[string]func(*world){
		"over a day ago": func(w *world) { w.wait(25 * time.Hour) },
		"given before Planlane showed": func(w *world) {
			w.push(map[string]string{planPath: twoWaves + task("10", "10.txt", "3")})
		},
		"has several plans": func(w *world) {
			w.push(map[string]string{"other/PLAN.md": twoWaves + task("10", "10.txt", "3")})
			w.settle()
			w.maintainer.Comment(w.pull, asked)
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, newApp, models, false)
			w.reviewed()
			w.maintainer.Comment(w.pull, asked)
			meanwhile(w)
			w.settle()
			w.wantReply(want)
			require.Zero(t, w.dispatched("plan"))
		})
	}
}

func TestNoLaneStartsWhileThePlannerRevises(t *testing.T) {
	w := newWorld(t, newApp, models+"schedule: eager\n", false)
	w.approved()
	w.maintainer.Comment(w.pull, "/planlane plan be exact\n/planlane run\n/planlane done 1 by hand")
	w.deliver()
	require.Equal(t, []int{1, 0}, []int{w.dispatched("plan"), w.dispatched("lanes")})
	require.Empty(t, w.landings(), "a tick would move the branch from under the planner")
}

func TestARevisionEndsWithADismissalOrAnUpdateFromTheBase(t *testing.T) {
	for want, interrupt := range map[string]func(*world){
		"Stopped by maintainer": func(w *world) { w.maintainer.Comment(w.pull, "/planlane dismiss done by hand") },
		"The pull request changed": func(w *world) {
			w.admin.Push("main", fakegithub.Change{Files: map[string]string{"news.txt": "news\n"}})
			w.author.Push(branch, fakegithub.Change{Merge: "main"})
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, newApp, models, false)
			w.reviewed()
			w.maintainer.Comment(w.pull, "/planlane plan be exact")
			w.deliver()
			interrupt(w)
			w.deliver()
			require.Contains(t, w.record(w.pull).Orders[1].Reason, want)
		})
	}
}
