package app

import (
	"encoding/json"

	"planlane/app/queue"
	"planlane/internal/reconcile"
)

// task is a key in the queue, as JSON. Keys outlive a release, so their encoding must not change.
type task struct {
	Installation int64  `json:"installation,omitempty"`
	Repository   string `json:"repository,omitempty"`
	reconcile.Target
	// CatchUp lists the deliveries that failed, and Missed is GitHub's id of one to fetch.
	CatchUp bool  `json:"catch_up,omitempty"`
	Missed  int64 `json:"missed,omitempty"`
}

// kind names a task in logs and metrics.
type kind string

const (
	kindPull              kind = "pull"
	kindIssue             kind = "issue"
	kindMergeQueue        kind = "merge_queue"
	kindSweepRepository   kind = "sweep_repository"
	kindSweepInstallation kind = "sweep_installation"
	kindSweepAll          kind = "sweep_all"
	kindCatchUp           kind = "catch_up"
	kindMissedDelivery    kind = "missed_delivery"
)

func (t task) kind() kind {
	switch {
	case t.Pull != 0:
		return kindPull
	case t.Issue != 0:
		return kindIssue
	case t.Queue != "":
		return kindMergeQueue
	case t.Repository != "":
		return kindSweepRepository
	case t.Installation != 0:
		return kindSweepInstallation
	case t.CatchUp:
		return kindCatchUp
	case t.Missed != 0:
		return kindMissedDelivery
	}
	return kindSweepAll
}

// recurs reports whether nothing but the task itself would ever wake it again.
func (t task) recurs() bool { return t.kind() == kindSweepAll || t.kind() == kindCatchUp }

func (t task) key() string { return string(encode(t)) }

// wake makes each installation a tenant of the queue. Tenant 0 is the App itself, which has its own rate limit.
func (t task) wake() queue.Wake { return queue.Wake{Key: t.key(), Tenant: t.Installation} }

// ofPull is the task for a pull request of this task's repository.
func (t task) ofPull(number int) task {
	return task{Installation: t.Installation, Repository: t.Repository, Target: reconcile.Target{Pull: number}}
}

// background is a wake-up that nobody is watching for.
func (t task) background() queue.Wake {
	wake := t.wake()
	wake.Background = true
	return wake
}

// cause is the queue's hint: the newest of the deliveries that woke a task.
type cause struct {
	Delivery string `json:"delivery"`
	reconcile.Hint
}

// encode is for this package's own values, which always encode.
func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}
