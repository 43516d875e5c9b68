package reconcile

import (
	"context"
	"strconv"
	"strings"
	"time"

	"planlane/engine/gate"
	"planlane/internal/gh"
)

// Without a server, only a job can wake the loop. A run whose input pr is this prefix and a time waits until then, and sweeps.
// That input also names its concurrency group, so all the pull requests that wait for one time share a job.
const alarmPrefix = "after-"

// StartAlarm starts the run that will wake the pull requests which wait for the quota.
func (r *Reconciler) StartAlarm(ctx context.Context, defaultBranch string, at time.Time) error {
	return r.GitHub.DispatchAlarm(ctx, defaultBranch, alarmPrefix+strconv.FormatInt(at.Unix(), 10))
}

// setAlarm starts an alarm if the pull request waits for the quota, and no server will look again.
func (r *Reconciler) setAlarm(ctx context.Context, v *view) error {
	if !r.ActionOnly || v.QuotaReset.IsZero() {
		return nil
	}
	return r.StartAlarm(ctx, v.Pull.DefaultBranch, v.QuotaReset)
}

// AlarmIn returns the time that the loop workflow's input pr says to wait until, if it is no pull request.
func AlarmIn(input string) (time.Time, bool) {
	number, found := strings.CutPrefix(input, alarmPrefix)
	seconds, err := strconv.ParseInt(number, 10, 64)
	return time.Unix(seconds, 0), found && err == nil
}

func awaitsQuota(pull gh.OpenPull) bool {
	return strings.Contains(pull.Status.Description, gate.QuotaWait)
}
