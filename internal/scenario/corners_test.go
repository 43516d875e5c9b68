package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// These play, one at a time, the faults that only long random histories reach.

func TestASkipIsNotTakenBackUnderARunThatLeavesTheLaneOut(t *testing.T) {
	bothHosts(t, models+"schedule: eager\n", func(w *world) {
		w.jobs = broken("11")
		w.started(serial(2), "/planlane skip 10 later\n/planlane run 11")
		w.say(w.maintainer, "/planlane retry 10")
		w.wantReply("No run of this plan is under way that has lane 10")
		w.say(w.maintainer, "/planlane retry 11")
		w.wantStatus("success", "but for 1 skipped")
		assert.Equal(w, []string{"11", "11"}, w.ran())
	})
}
