package queue

import (
	"database/sql"
	"time"
)

// attempt is one call of the handler. It holds a slot for as long as its key's row names its job.
type attempt struct {
	job    int64
	tenant int64
	// work has no key if the slot was reclaimed before the attempt began.
	work Work
	// lastNote is the id of the newest of the work's notes.
	lastNote int64

	result Result
	// unfinished puts the key back in line, as if the attempt had not been made.
	unfinished bool
}

// begin reads the work and starts the lease. It counts a crash if the last attempt began and never ended.
// After a crash, it is left to Queue.call to mark the attempt as begun.
func (a *attempt) begin(tx *transaction) error {
	err := tx.query(func(row *sql.Rows) error {
		var since int64
		err := row.Scan(&a.tenant, &a.work.Key, &a.work.Hint, &a.work.Failures, &a.work.Crashes, &since, &a.lastNote)
		a.work.Waited = time.Duration(tx.now-since) * time.Millisecond
		return err
	}, `UPDATE wakeups SET woken = 0, lease = $2, crashes = crashes + begun, begun = CASE WHEN crashes + begun = 0 THEN 1 ELSE 0 END
		WHERE `+ofJob+`
		RETURNING tenant, key, hint, failures, crashes, since, (SELECT coalesce(max(id), 0) FROM notes WHERE notes.key = wakeups.key)`,
		a.job, tx.leaseEnd)
	if err != nil || a.lastNote == 0 {
		return err
	}
	a.work.Notes, err = column[[]byte](tx, `SELECT note FROM notes WHERE key = $1 ORDER BY id`, a.work.Key)
	return err
}

// end stores the result and frees the slot. If the slot was reclaimed meanwhile, it changes nothing.
func (a *attempt) end(tx *transaction) error {
	woken, err := column[bool](tx, `SELECT woken FROM wakeups WHERE `+ofJob, a.job)
	if err != nil || len(woken) == 0 {
		return err
	}
	tx.toAdmit[a.tenant] = true
	if a.result.Pause > 0 {
		err = tx.pause(a.tenant, a.result.Pause)
	} else if a.succeeded() {
		err = a.replaceNotes(tx)
	}
	if err != nil {
		return err
	}

	failures, crashes := a.counts()
	switch {
	case woken[0] || a.unfinished:
		return tx.exec(`UPDATE wakeups SET job = 0, begun = 0, failures = $2, crashes = $3, woken = 1 WHERE key = $1`, a.work.Key, failures, crashes)
	case a.result.Again > 0:
		// A hint outlasts only the work that failed to use it.
		hint := ""
		if a.result.Failed {
			hint = a.work.Hint
		}
		return tx.exec(`UPDATE wakeups SET job = 0, begun = 0, failures = $2, crashes = $3, alarm = $4, hint = $5 WHERE key = $1`,
			a.work.Key, failures, crashes, tx.now+a.result.Again.Milliseconds(), hint)
	}
	return tx.exec(`DELETE FROM wakeups WHERE key = $1`, a.work.Key)
}

func (a *attempt) succeeded() bool { return !a.unfinished && !a.result.Failed }

// replaceNotes deletes the notes that the handler was given, and adds its own.
func (a *attempt) replaceNotes(tx *transaction) error {
	if a.lastNote != 0 {
		if err := tx.exec(`DELETE FROM notes WHERE key = $1 AND id <= $2`, a.work.Key, a.lastNote); err != nil {
			return err
		}
	}
	return tx.addNote(a.work.Key, a.result.Note)
}

// counts returns the failures and the crashes in a row that the next attempt starts with.
func (a *attempt) counts() (failures, crashes int) {
	if a.succeeded() {
		return 0, 0
	}
	failures = a.work.Failures
	if !a.unfinished {
		failures++
	}
	// A key stays set aside until its handler has dealt with that.
	if a.work.SetAside() {
		crashes = a.work.Crashes
	}
	return failures, crashes
}
