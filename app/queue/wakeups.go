package queue

import (
	"cmp"
	"context"
	"time"
)

// backgroundDelay is how much later in line a background wake-up stands. It still gets its turn in a flood.
const backgroundDelay = 5 * time.Minute

// turn is a key's time in a slot, which River's job stands for.
type turn struct {
	job int64
	// held is false if the slot had been taken back before the turn began.
	held     bool
	work     Work
	lastNote int64

	result Result
	// unfinished puts the key back in line, as if the turn had not been.
	unfinished bool
}

type jobRow struct {
	Job int64 `json:"job"`
}

// ofJobs selects the keys that hold the slots of a list of jobRows.
const ofJobs = `job <> 0 AND job IN (SELECT CAST(value ->> 'job' AS BIGINT) FROM {each})`

// wake marks keys as woken. One that is being served goes back in line when its turn ends: since
// transactions never overlap, either that end sees the mark, or this sees that the turn is over.
func (c *change) wake(ctx context.Context, wakes []Wake) error {
	if len(wakes) == 0 {
		return nil
	}
	type row struct {
		Key    string `json:"key"`
		Tenant int64  `json:"tenant"`
		Hint   string `json:"hint"`
		Place  int64  `json:"place"`
	}
	rows, index := make([]row, 0, len(wakes)), make(map[string]int, len(wakes))
	for _, w := range wakes {
		place := c.now
		if w.Background {
			place += backgroundDelay.Milliseconds()
		}
		if i, seen := index[w.Key]; seen {
			rows[i].Hint, rows[i].Place = cmp.Or(w.Hint, rows[i].Hint), min(place, rows[i].Place)
		} else {
			index[w.Key], rows = len(rows), append(rows, row{w.Key, w.Tenant, w.Hint, place})
		}
		c.touched[w.Tenant] = true
		if err := c.leaveNote(ctx, w.Key, w.Note); err != nil {
			return err
		}
	}
	return c.exec(ctx, `
		INSERT INTO wakeups (key, tenant, hint, since, place)
		SELECT value ->> 'key', CAST(value ->> 'tenant' AS BIGINT), value ->> 'hint', CAST($2 AS BIGINT), CAST(value ->> 'place' AS BIGINT)
		FROM {each} WHERE true
		ON CONFLICT (key) DO UPDATE SET woken = 1, alarm = 0,
			hint = CASE WHEN excluded.hint = '' THEN wakeups.hint ELSE excluded.hint END,
			since = CASE WHEN wakeups.woken = 1 THEN wakeups.since ELSE excluded.since END,
			place = CASE WHEN wakeups.woken = 1 AND wakeups.place < excluded.place THEN wakeups.place ELSE excluded.place END`,
		list(rows), c.now)
}

func (c *change) leaveNote(ctx context.Context, key string, note []byte) error {
	if note == nil {
		return nil
	}
	return c.exec(ctx, `INSERT INTO notes (key, note) VALUES ($1, $2)`, key, note)
}

// begin fills in the work of each turn that still has its slot. One that has crashed before is marked as begun later, by call.
func (c *change) begin(ctx context.Context, turns []*turn) error {
	if len(turns) == 0 {
		return nil
	}
	byJob, jobs := map[int64]*turn{}, make([]jobRow, len(turns))
	for i, t := range turns {
		byJob[t.job], jobs[i] = t, jobRow{t.job}
	}
	type keyRow struct {
		Key string `json:"key"`
	}
	byKey := map[string]*turn{}
	var keys []keyRow
	err := c.query(ctx, func(row scanner) error {
		var job, since int64
		var work Work
		if err := row.Scan(&job, &work.Key, &work.Hint, &work.Failures, &work.Crashes, &since); err != nil {
			return err
		}
		work.Waited = time.Duration(c.now-since) * time.Millisecond
		t := byJob[job]
		t.held, t.work, byKey[work.Key], keys = true, work, t, append(keys, keyRow{work.Key})
		return nil
	}, `UPDATE wakeups SET woken = 0, lease = $2, crashes = crashes + begun, begun = CASE WHEN crashes + begun = 0 THEN 1 ELSE 0 END
		WHERE `+ofJobs+` RETURNING job, key, hint, failures, crashes, since`, list(jobs), c.leaseEnd)
	if err != nil || len(keys) == 0 {
		return err
	}
	return c.query(ctx, func(row scanner) error {
		var key string
		var id int64
		var note []byte
		if err := row.Scan(&key, &id, &note); err != nil {
			return err
		}
		t := byKey[key]
		t.lastNote, t.work.Notes = id, append(t.work.Notes, note)
		return nil
	}, `SELECT key, id, note FROM notes WHERE key IN (SELECT value ->> 'key' FROM {each}) ORDER BY key, id`, list(keys))
}

// end frees the turns' slots and stores their results. That of a turn whose slot was taken back is dropped.
func (c *change) end(ctx context.Context, turns []*turn) error {
	if len(turns) == 0 {
		return nil
	}
	jobs := make([]jobRow, len(turns))
	for i, t := range turns {
		jobs[i] = jobRow{t.job}
	}
	type slot struct{ tenant, woken int64 }
	held := map[int64]slot{}
	err := c.query(ctx, func(row scanner) error {
		var job int64
		var s slot
		err := row.Scan(&job, &s.tenant, &s.woken)
		held[job] = s
		return err
	}, `SELECT job, tenant, woken FROM wakeups WHERE `+ofJobs, list(jobs))
	if err != nil {
		return err
	}
	var spent []jobRow
	for _, t := range turns {
		s, ok := held[t.job]
		if !ok {
			continue
		}
		c.touched[s.tenant] = true
		if err := c.keepResult(ctx, t, s.tenant); err != nil {
			return err
		}
		if again := s.woken == 1 || t.unfinished; !again && t.result.Again <= 0 {
			spent = append(spent, jobRow{t.job})
		} else if err := c.vacate(ctx, t, again); err != nil {
			return err
		}
	}
	if len(spent) == 0 {
		return nil
	}
	return c.exec(ctx, `DELETE FROM wakeups WHERE `+ofJobs, list(spent))
}

// keepResult stores what a turn leaves outside its key's row.
func (c *change) keepResult(ctx context.Context, t *turn, tenant int64) error {
	if t.result.Pause > 0 {
		return c.exec(ctx, `INSERT INTO pauses (tenant, until) VALUES ($1, $2)
			ON CONFLICT (tenant) DO UPDATE SET until = excluded.until WHERE pauses.until < excluded.until`,
			tenant, c.now+t.result.Pause.Milliseconds())
	}
	if t.unfinished || t.result.Failed {
		return nil
	}
	if t.lastNote != 0 {
		if err := c.exec(ctx, `DELETE FROM notes WHERE key = $1 AND id <= $2`, t.work.Key, t.lastNote); err != nil {
			return err
		}
	}
	return c.leaveNote(ctx, t.work.Key, t.result.Note)
}

// vacate moves a key from its slot back into the line, or else sets its alarm.
func (c *change) vacate(ctx context.Context, t *turn, again bool) error {
	failures := t.work.Failures
	switch {
	case t.unfinished:
	case t.result.Failed:
		failures++
	default:
		failures = 0
	}
	// A key stays set aside until its handler has dealt with that.
	crashes := 0
	if t.work.SetAside() && (t.unfinished || t.result.Failed) {
		crashes = t.work.Crashes
	}
	if again {
		return c.exec(ctx, `UPDATE wakeups SET job = 0, begun = 0, woken = 1, failures = $2, crashes = $3 WHERE key = $1`, t.work.Key, failures, crashes)
	}
	// A hint outlasts only the work that failed to use it.
	hint := ""
	if t.result.Failed {
		hint = t.work.Hint
	}
	return c.exec(ctx, `UPDATE wakeups SET job = 0, begun = 0, failures = $2, alarm = $3, hint = $4, crashes = $5 WHERE key = $1`,
		t.work.Key, failures, c.now+t.result.Again.Milliseconds(), hint, crashes)
}
