package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"planlane/checks"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const quotaWords = "hourly API quota"

// isAlarm reports whether the event starts the job that waits for the quota.
func (w *world) isAlarm(e fakegithub.Event) bool {
	return e.Name == "workflow_dispatch" && strings.HasPrefix(w.Run(e.Run).Inputs["pr"], "after-")
}

// deliverButAlarms returns the events of alarms, whose jobs would move the clock on.
func (w *world) deliverButAlarms() (alarms []fakegithub.Event) {
	w.Helper()
	for events := w.takeEvents(); len(events) > 0; events = w.takeEvents() {
		for _, event := range events {
			if w.isAlarm(event) {
				alarms = append(alarms, event)
			} else {
				require.NoError(w, w.host.handle(event))
			}
		}
	}
	return alarms
}

// wantPlainPullPasses opens a pull request with no plan, which must get its status with no wait.
func (w *world) wantPlainPullPasses(name string) (alarms []fakegithub.Event) {
	w.Helper()
	head := w.writer.Push(name, fakegithub.Change{Files: map[string]string{"shop.txt": name}})
	w.writer.Open(fakegithub.NewPull{Head: name})
	before := w.now()
	alarms = w.deliverButAlarms()
	require.Equal(w, "success", w.Status(head, checks.StatusContext).State)
	require.Equal(w, before, w.now())
	return alarms
}

func TestNearALimitLanesWaitAndGoOnByThemselves(t *testing.T) {
	for _, resource := range []string{fakegithub.REST, fakegithub.GraphQL} {
		t.Run(resource, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.approved()
				w.LeaveQuota(w.host.bot(), resource, 100)
				w.maintainer.Label(w.pull, "planlane:run")
				alarms := w.deliverButAlarms()
				w.wantStatus("pending", quotaWords)
				assert.Regexp(w, `until 10:0[01] UTC\.\*\* The work then goes on by itself`, w.nextStep())
				assert.Zero(w, w.dispatched("lanes"))
				w.wantPlainPullPasses("plain")

				for _, alarm := range alarms {
					require.NoError(w, w.host.handle(alarm))
				}
				require.NoError(w, w.host.awaitQuota())
				w.settle()
				w.wantStatus("success", "Every lane")
			})
		})
	}
}

func TestAWaveOutlastsAQuotaThatOthersHaveUsedUp(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		w.LeaveQuota(fakegithub.ActionsBot, fakegithub.GraphQL, 0)
		run := w.queued()[0]
		w.runJobs(run)
		w.LeaveQuota(w.host.bot(), fakegithub.REST, 0)
		require.NoError(w, w.finish(run))
		w.settle()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, 2, w.dispatched("lanes"))
	})
}

func TestTenPlansInAnHourLeaveRoomForStatuses(t *testing.T) {
	largeInput(t)
	t.Parallel()
	w := newWorld(t, newAction, models, true)
	w.LimitBursts()
	start := w.now()
	var pulls []int
	var alarms []fakegithub.Event
	statusOf := func(pull int) fakegithub.Status { return w.Status(w.Pull(pull).Head, checks.StatusContext) }
	workAll := func() {
		for _, run := range w.queued() {
			require.NoError(t, w.workAsJobsDo(run))
		}
	}
	for round := 0; w.now().Sub(start) < 55*time.Minute; round++ {
		if len(pulls) < 10 {
			name := fmt.Sprint("plan-", round)
			w.author.Push(name, fakegithub.Change{Files: map[string]string{planPath: inWaves(100*(round+1), 3, 3, 3, 3)}})
			pulls = append(pulls, w.author.Open(fakegithub.NewPull{Head: name}))
		}
		workAll()
		for _, pull := range pulls {
			if strings.Contains(statusOf(pull).Description, "review passed") {
				w.maintainer.Comment(pull, "/planlane approve\n/planlane run")
			}
		}
		alarms = append(alarms, w.wantPlainPullPasses(fmt.Sprint("plain-", round))...)
		w.wait(time.Minute)
	}

	waiting := slices.DeleteFunc(slices.Clone(pulls), func(pull int) bool { return strings.Contains(statusOf(pull).Description, "Every lane") })
	require.NotEmpty(t, waiting, "the hour's quota was never near its end, so this shows nothing")
	for _, pull := range waiting {
		assert.Contains(t, statusOf(pull).Description, quotaWords)
	}
	t.Logf("%d of the plans wait, after %s", len(waiting), fakegithub.CostOf(w.Requests()))

	// The alarms share a concurrency group, so the first is enough.
	require.NoError(t, w.host.handle(alarms[0]))
	for w.deliver(); len(w.queued()) > 0; w.deliver() {
		workAll()
	}
	for _, pull := range pulls {
		assert.Contains(t, statusOf(pull).Description, "Every lane")
	}
	assert.Len(t, w.paid, 10*9, "each plan has a review, and four waves with theirs")
}

func TestASweepThatComesHoursLateStillFindsALostCommand(t *testing.T) {
	largeInput(t)
	t.Parallel()
	w := newWorld(t, newAction, models, true)
	var pulls []int
	for i := range 40 {
		w.wantPlainPullPasses(fmt.Sprint("plain-", i))
		pulls = append(pulls, i+1)
	}
	w.wait(48 * time.Hour)
	// These are more than a sweep's spot checks.
	for _, pull := range pulls[:12] {
		w.writer.Comment(pull, "/planlane approve")
	}
	w.takeEvents()
	w.wait(10 * time.Hour)
	w.sweep()
	for _, w.pull = range pulls[:12] {
		assert.Len(t, w.replies(), 1)
	}
}

func TestASweepSetsALostAlarmAnewThoughTheStatusIsRed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newAction, eager, true)
	w.jobs = failing("2")
	w.approved()
	w.maintainer.Label(w.pull, "planlane:run")
	w.deliver()
	w.LeaveQuota(w.host.bot(), fakegithub.REST, 200)
	for _, run := range w.queued() {
		require.NoError(t, w.work(run))
	}
	require.NotEmpty(t, w.deliverButAlarms())
	w.wantStatus("failure", "Lane 2")
	require.Contains(t, w.comment().Body, quotaWords)

	require.NoError(t, w.host.sweep())

	assert.NotEmpty(t, w.deliverButAlarms())
}
