package gate

import (
	"time"

	"planlane/engine/state"
)

// QuotaWait starts the reason of a verdict that waits for GitHub's quota.
const QuotaWait = "Waiting for GitHub's hourly API quota"

// Quota passes unless the work that is due is held back, so that other pull requests still get their statuses.
func Quota(s *state.State) Verdict {
	if s.QuotaReset.IsZero() {
		return Verdict{}
	}
	until := s.QuotaReset.Add(time.Minute - 1).UTC().Format("15:04 MST")
	return verdict(Waiting, "%s, until %s.", QuotaWait, until).then("The work then goes on by itself.", "")
}

// withinQuota says what a verdict that waits is really waiting for.
func withinQuota(s *state.State, v Verdict) Verdict {
	if quota := Quota(s); v.Outcome == Waiting && !quota.OK() {
		return quota
	}
	return v
}
