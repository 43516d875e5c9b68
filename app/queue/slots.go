package queue

import (
	"database/sql"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// These select the rows of the job $1, and of the jobs in the JSON array $1. SQLite uses the index only when it sees "job <> 0".
const (
	ofJob  = `job <> 0 AND job = $1`
	ofJobs = `job <> 0 AND job IN (SELECT CAST(value AS BIGINT) FROM {each})`
)

// maxListedJobs is the most that River lists at once.
const maxListedJobs = 10_000

// admit gives the free slots of the tenants in toAdmit to the first keys in their lines, and gives River a job for each.
func (tx *transaction) admit() error {
	keys, err := tx.firstInLine()
	if err != nil || len(keys) == 0 {
		return err
	}
	jobs := make([]river.InsertManyParams, len(keys))
	for i := range jobs {
		jobs[i].Args = slotJob{}
	}
	inserted, err := tx.db.river.InsertManyTx(tx.ctx, tx.sql, jobs)
	if err != nil {
		return err
	}
	type slot struct {
		Key string `json:"key"`
		Job int64  `json:"job"`
	}
	slots := make([]slot, len(keys))
	for i, key := range keys {
		slots[i] = slot{key, inserted[i].Job.ID}
	}
	return tx.exec(`UPDATE wakeups SET job = given.job, lease = $2
		FROM (SELECT value ->> 'key' AS key, CAST(value ->> 'job' AS BIGINT) AS job FROM {each}) AS given
		WHERE wakeups.key = given.key`, jsonArray(slots), tx.leaseEnd)
}

// firstInLine returns a key for each free slot. A paused tenant has none.
func (tx *transaction) firstInLine() (keys []string, err error) {
	if len(tx.toAdmit) == 0 {
		return nil, nil
	}
	err = tx.query(func(row *sql.Rows) error {
		var taken int
		var encoded []byte
		if err := row.Scan(&taken, &encoded); err != nil || encoded == nil {
			return err
		}
		var line []string
		err := json.Unmarshal(encoded, &line)
		keys = append(keys, line[:min(len(line), TenantSlots-taken)]...)
		return err
	}, `SELECT taken, (
			SELECT {array}(key) FROM (
				SELECT key FROM wakeups WHERE tenant = t.id AND woken = 1 AND job = 0 ORDER BY place LIMIT $2
			) AS line
		) FROM (
			SELECT id, (SELECT count(*) FROM wakeups WHERE tenant = given.id AND job <> 0) AS taken
			FROM (SELECT CAST(value AS BIGINT) AS id FROM {each}) AS given
		) AS t
		WHERE taken < $2 AND NOT EXISTS (SELECT 1 FROM pauses WHERE tenant = t.id)`,
		jsonArray(slices.Collect(maps.Keys(tx.toAdmit))), TenantSlots)
	return keys, err
}

// admitAll has every tenant's line looked at.
func (tx *transaction) admitAll() error {
	return tx.markToAdmit(`SELECT DISTINCT tenant FROM wakeups WHERE woken = 1 AND job = 0`)
}

func (tx *transaction) pause(tenant int64, length time.Duration) error {
	return tx.exec(`INSERT INTO pauses (tenant, until) VALUES ($1, $2)
		ON CONFLICT (tenant) DO UPDATE SET until = excluded.until WHERE pauses.until < excluded.until`, tenant, tx.now+length.Milliseconds())
}

func (tx *transaction) endPauses() error {
	return tx.markToAdmit(`DELETE FROM pauses WHERE until <= $1 RETURNING tenant`, tx.now)
}

// reclaimSlots frees the slots whose lease has run out: their replica died, or could not store their end.
func (tx *transaction) reclaimSlots() error {
	expired, err := column[int64](tx, `SELECT job FROM wakeups WHERE job <> 0 AND lease < $1 ORDER BY lease LIMIT $2`, tx.now, maxListedJobs)
	if err != nil || len(expired) == 0 {
		return err
	}
	// A job that still waits for a worker has nobody to renew its lease, so it is renewed here.
	unstarted, err := tx.db.river.JobListTx(tx.ctx, tx.sql, river.NewJobListParams().IDs(expired...).States(rivertype.JobStateAvailable).First(maxListedJobs))
	if err != nil {
		return err
	}
	waiting := []int64{}
	for _, job := range unstarted.Jobs {
		waiting = append(waiting, job.ID)
	}
	if err := tx.exec(`UPDATE wakeups SET lease = $2 WHERE `+ofJobs, jsonArray(waiting), tx.leaseEnd); err != nil {
		return err
	}
	return tx.markToAdmit(`UPDATE wakeups SET job = 0, woken = 1 WHERE `+ofJobs+` AND lease < $2 RETURNING tenant`, jsonArray(expired), tx.now)
}
